use serde_json::{Value, json};

use crate::sandbox::*;

fn received(session: &str, text: &str) -> Value {
    json!({"type": "message", "action": "received", "sessionKey": session, "context": {"content": text, "channelId": "chat"}})
}

#[test]
fn the_note_comes_once_a_session_and_again_after_compaction() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox.hook(&received("a", "hi"))["injection"]["systemPrompt"].as_str().unwrap().contains("rtk-like show ID")
    );
    assert_eq!(sandbox.hook(&received("a", "more")), Value::Null);
    assert_ne!(sandbox.hook(&received("b", "hi")), Value::Null);
    let events = ["session-start", "user-prompt-submit", "session-start-compact", "user-prompt-submit"];
    let notes = events.map(|name| {
        sandbox.hook(&payload(&format!("claude-code/{name}"), &[]))["hookSpecificOutput"]["additionalContext"]
            .is_string()
    });
    assert_eq!(notes, [true, false, true, false]);
}

#[test]
fn a_projects_note_and_context_need_trust_and_the_note_stays_within_80_tokens() {
    let sandbox = Sandbox::new();
    let note = "Run `just ci` before you push. ".repeat(30);
    sandbox.write(
        "project/.rtk-like/a.toml",
        format!("note = '{note}'\n[[context]]\nwhen = '(?i)deploy'\ntext = 'Deploys need a ticket.'"),
    );
    let untrusted = sandbox.hook(&received("a", "Deploy it")).to_string();
    assert!(!untrusted.contains("just ci") && !untrusted.contains("ticket"));
    sandbox.run(&["rules", "trust"]).ok();
    let injection = &sandbox.hook(&received("b", "Deploy it"))["injection"];
    let note = injection["systemPrompt"].as_str().unwrap();
    assert!(note.contains("just ci") && tiktoken_rs::o200k_base().unwrap().encode_ordinary(note).len() <= 80, "{note}");
    assert_eq!(injection["userContext"], "Deploys need a ticket.");
    assert_eq!(sandbox.hook(&received("b", "thanks")), Value::Null);
}

#[test]
fn injection_can_be_switched_off() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "inject = false");
    assert_eq!(sandbox.hook(&received("a", "hi")), Value::Null);
}

#[test]
fn a_sent_message_records_the_exchange() {
    let sandbox = Sandbox::new();
    sandbox.hook(&payload("openclaw/internal-message-received", &[]));
    assert_eq!(
        sandbox.hook(&payload("openclaw/internal-message-sent.documented", &[("/context/model", "small".into())])),
        Value::Null
    );
    let sent = sandbox.log(&[]).pop().unwrap();
    assert_eq!(
        json!(["event", "channel", "model", "bytes_before", "bytes_after"].map(|key| &sent[key])),
        json!(["sent", "telegram", "small", 11, 4])
    );
    assert!(sent["duration_ms"].is_u64());
}
