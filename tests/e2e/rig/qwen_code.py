"""Run Qwen Code against a scripted model and print what the model received."""

import chat


def prepare(args, home, url):
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False},
    }
    chat.update_json(home / ".qwen/settings.json", settings, args.config)
    mode = "yolo" if args.approve == "all" else "default"
    env = {"OPENAI_API_KEY": chat.FAKE_KEY, "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "mock"}
    return ["--approval-mode", mode, "--prompt", "go"], env


if __name__ == "__main__":
    chat.main(__doc__, chat.ChatModel("run_shell_command"), prepare)
