"""Run one embedded OpenClaw turn against a scripted model and print what the model received."""

import chat


def prepare(args, home, url):
    provider = {
        "baseUrl": f"{url}/v1",
        "apiKey": chat.FAKE_KEY,
        "api": "openai-completions",
        "models": [{"id": "mock", "name": "mock", "contextWindow": 200000}],
    }
    config = {
        "models": {"mode": "replace", "providers": {"mock": provider}},
        "agents": {
            "defaults": {
                "model": {"primary": "mock/mock"},
                "skipBootstrap": True,
                "workspace": str(home.parent / "project"),
            }
        },
        "update": {"checkOnStart": False},
        "logging": {"file": str(home / "openclaw.log")},
        "tools": {
            "allow": ["exec", "process"],
            "exec": {
                "mode": "full" if args.approve == "all" else "allowlist",
                "pathPrepend": [str(p) for p in args.path],
            },
        },
    }
    chat.update_json(home / ".openclaw/openclaw.json", config, args.config)
    env = {"OPENCLAW_DISABLE_BONJOUR": "1", "OPENCLAW_NO_AUTO_UPDATE": "1"}
    return ["agent", "--local", "--agent", "main", "--message", "go"], env


if __name__ == "__main__":
    chat.main(__doc__, chat.ChatModel("exec"), prepare)
