"""Run pi offline against a scripted model and print what the model received."""

import chat


def prepare(args, home, url):
    folder = home / ".pi/agent"
    provider = {
        "baseUrl": f"{url}/v1",
        "apiKey": chat.FAKE_KEY,
        "api": "openai-completions",
        "models": [{"id": "mock"}],
    }
    chat.update_json(folder / "models.json", {"providers": {"mock": provider}})
    chat.update_json(folder / "settings.json", args.config)
    env = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    return ["--provider", "mock", "--model", "mock", "--print", "go"], env


if __name__ == "__main__":
    chat.main(__doc__, chat.ChatModel("bash"), prepare)
