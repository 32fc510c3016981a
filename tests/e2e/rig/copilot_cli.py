"""Run GitHub Copilot CLI offline against a scripted model and print what the model received."""

import chat


def prepare(args, home, url):
    chat.update_json(home / ".copilot/config.json", {"trustedFolders": [str(home.parent)]})
    chat.update_json(home / ".copilot/settings.json", args.config)
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_MODEL": "mock",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": chat.FAKE_KEY,
    }
    approve = ["--allow-all-tools"] if args.approve == "all" else []
    return ["--prompt", "go", "--disable-builtin-mcps", *approve], env


if __name__ == "__main__":
    chat.main(__doc__, chat.ChatModel("bash", {"description": "test"}), prepare)
