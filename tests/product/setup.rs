//! `init` and `doctor`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::sandbox::*;

const SETTINGS: &str = ".claude/settings.json";
const HOSTS: [&str; 19] = [
    "claude", "codex", "gemini", "copilot", "opencode", "openclaw", "pi", "qwen", "vscode", "cursor", "droid",
    "windsurf", "cline", "crush", "hermes", "kilo", "kimi", "kiro", "vibe",
];
const OWN: &str = r#"{
    // Mine.
    "zebra": 1,
    "hooks": {
        "PreToolUse": [
            { "matcher": "Bash", "hooks": [{ "type": "command", "command": "rtk hook claude" }] }
        ]
    },
    "apple": 2
}"#;

fn files(sandbox: &Sandbox) -> String {
    sandbox.bash("cd; find . -path ./.local -prune -o -print | sort").out
}

#[test]
fn every_host_can_be_set_up_checked_and_undone_without_a_trace() {
    for (host, scope) in HOSTS.into_iter().flat_map(|host| [(host, "-g"), (host, "--project")]) {
        let sandbox = Sandbox::new();
        let before = files(&sandbox);
        if scope == "--project" && ["openclaw", "hermes", "kimi"].contains(&host) {
            sandbox.run(&["init", host, scope]).fails(1, "leave out --project");
            continue;
        }
        sandbox.run(&["init", host, scope]).ok();
        assert!(sandbox.run(&["init", host, scope]).ok().out.contains("already set up"), "{host}");
        let report = sandbox.run(&["doctor"]).ok().out;
        assert!(report.lines().any(|line| line.contains(host) && line.ends_with("answers")), "{report}");
        // Only Hermes itself can switch a plugin on.
        assert_eq!(report.contains("lacks"), host == "hermes", "{report}");
        assert_eq!(sandbox.log(&[]).len(), 0);
        sandbox.run(&["init", host, scope, "--uninstall"]).ok();
        assert_eq!(files(&sandbox), before, "{host}");
    }
}

#[test]
fn a_variable_moves_the_settings() {
    for (host, variable, file) in [
        ("cline", "CLINE_DIR=~/moved", "plugins/rtk-like.js"),
        ("copilot", "COPILOT_HOME=~/moved", "hooks/rtk-like.json"),
        ("crush", "CRUSH_GLOBAL_CONFIG=~/moved", "crush.json"),
        ("gemini", "GEMINI_CLI_HOME=~/moved", ".gemini/settings.json"),
        ("hermes", "HERMES_HOME=~/moved", "plugins/rtk-like/plugin.yaml"),
        ("kilo", "XDG_CONFIG_HOME=~/moved", "kilo/plugins/rtk-like.js"),
        ("kimi", "KIMI_CODE_HOME=~/moved", "config.toml"),
        ("openclaw", "OPENCLAW_HOME=~/moved", ".openclaw/openclaw.json"),
        ("openclaw", "OPENCLAW_CONFIG_PATH=~/moved/own.json", "own.json"),
        ("qwen", "QWEN_HOME=~/moved", "settings.json"),
        ("vibe", "VIBE_HOME=~/moved", "hooks.toml"),
        ("vscode", "COPILOT_HOME=~/moved", "../.copilot/hooks/rtk-like.json"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.bash(&format!("mkdir ~/moved; export {variable}; rtk-like init {host} && rtk-like doctor")).ok();
        assert!(sandbox.read(format!("moved/{file}")).contains("rtk-like"), "{host}");
    }
}

#[test]
fn doctor_fails_where_a_host_has_its_hooks_switched_off() {
    for (host, file, setting, key) in [
        ("copilot", ".copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("droid", ".factory/settings.json", r#"{"hooks": {"hooksDisabled": true}}"#, "hooks.hooksDisabled"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"disabled": ["rtk-like"]}}"#, "hooksConfig.disabled"),
        ("openclaw", ".openclaw/openclaw.json", r#"{"plugins": {"enabled": false}}"#, "plugins.enabled"),
        ("qwen", ".qwen/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        ("vscode", ".config/Code/User/settings.json", r#"{"chat.useHooks": false}"#, "chat.useHooks"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, setting);
        sandbox.run(&["init", host]).ok();
        let ran = sandbox.run(&["doctor"]);
        assert!(ran.status == 1 && ran.out.contains(&format!("`{key}` in")), "{ran:?}");
    }
}

#[test]
fn settings_keep_their_comments_order_link_and_mode_and_come_back_as_they_were() {
    let sandbox = Sandbox::new();
    let text = format!("\u{feff}{}", OWN.replace('\n', "\r\n"));
    let target = sandbox.write("dotfiles/claude.json", &text);
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude.json", sandbox.home.join(SETTINGS)).unwrap();
    let printed = sandbox.run(&["init"]).ok().out;
    assert!(printed.contains("RTK's hook is installed too"), "{printed}");
    assert_eq!(sandbox.read(printed.split_once("backup: ").unwrap().1.lines().next().unwrap()), text);
    let edited = sandbox.read(&target);
    let order = ["\u{feff}", "// Mine.", "zebra", "rtk hook claude", "rtk-like hook", "apple"]
        .map(|part| edited.find(part).unwrap());
    assert!(order.is_sorted() && !edited.replace("\r\n", "").contains('\n') && !edited.contains("allow"), "{edited}");
    assert!(
        sandbox.home.join(SETTINGS).is_symlink()
            && fs::metadata(&target).unwrap().permissions().mode() & 0o777 == 0o640
    );
    sandbox.run(&["init", "--uninstall"]).ok();
    assert_eq!(sandbox.read(SETTINGS), text);
}

#[test]
fn uninstalling_keeps_what_the_user_changed_since() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, OWN);
    sandbox.run(&["init", "claude", "--trace"]).ok();
    sandbox.write(SETTINGS, sandbox.read(SETTINGS).replace("zebra", "zebu"));
    sandbox.run(&["init", "claude", "--uninstall"]).ok();
    assert_eq!(sandbox.read(SETTINGS), OWN.replace("zebra", "zebu"));
}

#[test]
fn new_options_replace_the_earlier_hooks() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "claude"]).ok();
    sandbox.write(CONFIG, "# Mine.\nbudget = 900\n");
    sandbox.run(&["init", "claude", "--trace", "--redact"]).ok();
    let settings: serde_json::Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    assert!(
        settings["hooks"]["PreToolUse"].as_array().unwrap().len() == 1 && !settings.to_string().contains("matcher")
    );
    assert_eq!(sandbox.read(CONFIG), "# Mine.\nbudget = 900\nredact = true\ntrace = true\n");
}

#[test]
fn invalid_settings_and_other_peoples_files_are_refused_and_left_untouched() {
    let sandbox = Sandbox::new();
    for (host, path, text, error) in [
        ("claude", SETTINGS, "{\n\"a\": 1\n\"b\": 2}", "settings.json:2: not valid JSON"),
        ("claude", SETTINGS, "{\n\"hooks\": []}", "settings.json:2: `hooks` is not an object"),
        ("cline", ".cline/plugins/rtk-like.js", "#!/bin/sh\nmine", "is not ours"),
    ] {
        sandbox.write(path, text);
        sandbox.run(&["init", host]).fails(1, error);
        sandbox.run(&["init", host, "--uninstall"]);
        assert_eq!(sandbox.read(path), text);
    }
}

#[test]
fn a_dry_run_shows_the_change_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run(&["init", "codex", "--dry-run", "--redact"]).ok().out;
    assert!(printed.contains("hook --host codex") && printed.contains("/hooks"), "{printed}");
    assert_eq!(sandbox.bash("find ~ -type f").out, "");
    sandbox.run(&["init"]).fails(1, "no agent was found");
}

#[test]
fn azure_gets_a_cautious_hook_to_paste() {
    let yaml = Sandbox::new().run(&["init", "azure"]).ok().out;
    for part in [
        "matcher: \"Bash|RunInTerminal|RunShellCommand|ExecuteShellCommand\"",
        "rtk-like hook --cautious",
        "timeout:",
        "failMode: allow",
        "Experimental",
    ] {
        assert!(yaml.contains(part), "{yaml}");
    }
}

#[test]
fn the_plugin_folder_in_the_repository_is_what_init_writes() {
    let sandbox = Sandbox::new();
    sandbox.run(&["init", "--plugin", "plugin"]).ok();
    sandbox.bash(&format!("diff -r plugin {ROOT}/plugins/claude-code")).ok();
}

#[test]
fn a_removed_binary_blocks_nothing_and_doctor_finds_it() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["doctor"]).out.contains("no agent has the hook"));
    sandbox.run(&["init", "gemini"]).ok();
    assert!(sandbox.run(&["doctor"]).ok().out.contains("never fired"));
    sandbox.hook(&payload("gemini-cli/before-tool", &[]));
    assert!(sandbox.run(&["doctor"]).ok().out.contains("last fired 0 minutes ago"));
    fs::remove_file(sandbox.outside("bin/rtk-like")).unwrap();
    let settings: serde_json::Value = serde_json::from_str(&sandbox.read(".gemini/settings.json")).unwrap();
    sandbox.bash(settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap()).ok();
    let report = sandbox.run(&["doctor"]);
    assert!(
        report.status == 1
            && report.out.contains("not on PATH")
            && report.out.contains("fix: run `rtk-like init gemini`"),
        "{report:?}"
    );
}

#[test]
fn init_refuses_a_copy_that_a_package_runner_may_clear_away() {
    let sandbox = Sandbox::new();
    let line = format!("mkdir -p ~/.npm/_npx/1 && cp {BINARY} ~/.npm/_npx/1 && ~/.npm/_npx/1/rtk-like init claude");
    sandbox.bash(&line).fails(1, "package runner's cache");
    assert!(!sandbox.home.join(".claude").exists());
}
