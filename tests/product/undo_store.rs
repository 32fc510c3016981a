//! The store of undo: its limits, its format, and what happens when it cannot be used.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::sandbox::{CONFIG, STATE, Sandbox, claude_after, claude_before};
use crate::undo::{agent_runs, hook_sees, listed, project, tree};

fn store(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(STATE).join("undo-v1")
}

fn entry(sandbox: &Sandbox, row: &Value) -> PathBuf {
    store(sandbox).join(row["id"].as_str().unwrap())
}

/// A file that takes no room until it is copied, and was written a while ago.
fn sparse(sandbox: &Sandbox, name: &str, megabytes: u64) {
    let file = File::create(sandbox.project.join(name)).unwrap();
    file.set_len(megabytes * 1_000_000).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
}

#[test]
fn a_loss_that_is_too_large_is_asked_about_with_its_size_unless_the_rule_is_off() {
    let sandbox = project();
    sparse(&sandbox, "data/big.db", 5);
    sandbox.write(CONFIG, "undo_megabytes = 1\n");
    let reason = hook_sees(&sandbox, "rm -r data notes.md").unwrap();
    assert!(reason.contains("`too-large-to-undo`") && reason.contains("5.0 MB in 4 files"), "{reason}");
    sandbox.bash("rm notes.md").ok();
    assert!(sandbox.run(&["undo"]).ok().out.contains("Not all of data could be kept"));
    for line in
        ["mv data old; rm run.sh", "find . -empty -delete", "rm -f data/?.db", "grep -rl x . | xargs sed -i s/x/y/"]
    {
        assert_eq!(hook_sees(&sandbox, line), None, "{line}");
    }
    assert!(hook_sees(&sandbox, "find data -mtime +30 -delete").unwrap().contains("may destroy any of 5.0 MB"));
    sandbox.run(&["rm", "data/big.db"]).fails(0, "this cannot be undone");
    sparse(&sandbox, "data/big.db", 5);
    sandbox.write(CONFIG, "undo_megabytes = 1\ndisable = ['too-large-to-undo']\n");
    assert_eq!(hook_sees(&sandbox, "rm -r data"), None);
}

#[test]
fn the_oldest_entries_go_for_the_quota_and_for_their_age() {
    let sandbox = project();
    sandbox.write(CONFIG, "undo_megabytes = 5\n");
    for name in ["a", "b", "c"] {
        sparse(&sandbox, name, 2);
        agent_runs(&sandbox, &format!("rm {name}"));
    }
    let rows = listed(&sandbox);
    assert_eq!(rows.iter().map(|row| &row["command"]).collect::<Vec<_>>(), ["rm c", "rm b"]);
    let head = entry(&sandbox, &rows[1]).join("entry.json");
    let time = rows[1]["time"].as_i64().unwrap();
    let aged = fs::read_to_string(&head).unwrap().replace(&time.to_string(), &(time - 8 * 86_400_000).to_string());
    fs::write(&head, aged).unwrap();
    sandbox.bash(&format!("touch -t 202001020304 {}/.swept", store(&sandbox).display())).ok();
    hook_sees(&sandbox, "ls");
    assert!(!head.exists() && listed(&sandbox).len() == 1);
}

#[test]
fn a_line_that_destroys_nothing_in_the_end_pushes_no_real_loss_out() {
    let sandbox = project();
    sandbox.write(CONFIG, "undo_megabytes = 5\n");
    agent_runs(&sandbox, "rm notes.md");
    sparse(&sandbox, "a", 3);
    agent_runs(&sandbox, "rm a");
    sparse(&sandbox, "data/b", 3);
    let line = "find data -type f -mtime +30 -delete";
    agent_runs(&sandbox, line);
    sandbox.hook(&claude_after(line, ""));
    assert_eq!(listed(&sandbox).iter().map(|row| &row["command"]).collect::<Vec<_>>(), ["rm a", "rm notes.md"]);
    agent_runs(&sandbox, "rm data/b");
    assert_eq!(listed(&sandbox).iter().map(|row| &row["command"]).collect::<Vec<_>>(), ["rm data/b", "rm notes.md"]);
}

#[test]
fn the_store_is_private_and_forget_clears_it_and_undo_false_keeps_nothing() {
    let sandbox = project();
    agent_runs(&sandbox, "rm .env");
    for path in tree(&store(&sandbox)).keys().chain([&store(&sandbox)]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    assert_eq!(sandbox.verdict(&format!("grep -r worked {}", store(&sandbox).display())), "block");
    sandbox.run(&["forget", "--undo"]).ok();
    sandbox.write(CONFIG, "undo = false\n");
    agent_runs(&sandbox, "rm notes.md");
    assert!(!store(&sandbox).exists());
    sandbox.run(&["undo"]).fails(1, "`undo = false`");
}

#[test]
fn a_copy_that_has_changed_is_never_restored() {
    let sandbox = project();
    sparse(&sandbox, "big.db", 70);
    hook_sees(&sandbox, "rm big.db notes.md");
    // Where the file system can clone, the copy is no link and cannot change.
    let is_linked = sandbox.project.join("big.db").metadata().unwrap().nlink() == 2;
    sandbox.bash("echo more >> big.db; rm big.db notes.md").ok();
    fs::write(entry(&sandbox, &listed(&sandbox)[0]).join("contents"), "damaged on notes.md\n").unwrap();
    sandbox.run(&["undo"]).fails(1, "notes.md is not restored: its copy has changed");
    assert_eq!(sandbox.project.join("big.db").exists(), !is_linked);
    assert!(!sandbox.project.join("notes.md").exists() && !sandbox.bash("ls -A").out.contains(".rtk-like-undo"));
}

#[test]
fn a_large_file_that_is_written_to_is_copied_and_one_that_is_deleted_comes_back_as_a_file_of_its_own() {
    let sandbox = project();
    for line in ["echo x > big.db; rm big.db", "rm big.db"] {
        sparse(&sandbox, "big.db", 70);
        agent_runs(&sandbox, line);
        sandbox.run(&["undo"]).ok();
        let restored = sandbox.project.join("big.db").metadata().unwrap();
        assert_eq!((restored.len(), restored.nlink()), (70_000_000, 1), "{line}");
    }
}

#[test]
fn parallel_calls_each_get_a_whole_entry() {
    let sandbox = project();
    sandbox.bash("for n in $(seq 8); do echo $n > file$n; done").ok();
    std::thread::scope(|scope| {
        for number in [1, 2, 3, 4, 5, 6, 7, 8, 8, 8] {
            let sandbox = &sandbox;
            scope.spawn(move || hook_sees(sandbox, &format!("rm file{number}")));
        }
    });
    sandbox.bash("rm file?").ok();
    assert_eq!(listed(&sandbox).len(), 8);
    let restoring = "for n in $(seq 8); do rtk-like undo > /dev/null; done; cat file?";
    assert_eq!(sandbox.bash(restoring).ok().out, "1\n2\n3\n4\n5\n6\n7\n8\n");
}

#[test]
fn a_store_that_cannot_be_written_lets_the_line_pass_and_says_so() {
    let sandbox = project();
    sandbox.write(store(&sandbox), "in the way");
    let reply = sandbox.hook(&claude_before("rm notes.md", "default"));
    assert!(reply["systemMessage"].as_str().unwrap().contains("nothing is kept for undo"), "{reply}");
    assert!(reply["hookSpecificOutput"]["permissionDecision"].is_null());
}

#[test]
fn where_nothing_can_be_kept_undo_restores_what_is_missing_and_replaces_nothing() {
    let sandbox = project();
    agent_runs(&sandbox, "rm run.sh; echo new > notes.md");
    sandbox.write(CONFIG, "undo_megabytes = 1\n");
    sparse(&sandbox, "notes.md", 2);
    sandbox.run(&["undo"]).fails(1, "notes.md is not restored: what is there now cannot be kept first");
    assert!(sandbox.project.join("run.sh").exists());
    assert_eq!(sandbox.project.join("notes.md").metadata().unwrap().len(), 2_000_000);
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_nearly_full_disk_the_entries_go_and_that_is_said_once() {
    let sandbox = project();
    if sandbox.bash("unshare -rm true").status != 0 {
        return eprintln!("skipped: this machine lets no test mount a small disk of its own");
    }
    sandbox.write("call.json", sandbox.placed(&claude_before("rm notes.md", "default")));
    let script = r#"set -e; state=$HOME/.local/state; mkdir -p $state; mount -t tmpfs -o size=2m none $state
        call() { rtk-like hook < ~/call.json 2>/dev/null; echo "entries: $(ls $state/rtk-like/undo-v1 | wc -l)"; }
        call; head -c 3000000 /dev/zero > $state/filler 2>/dev/null || true; call; call; : > $state/filler; call"#;
    let said = sandbox.bash(&format!("unshare -rm bash -c {}", shell_words::quote(script))).ok().out;
    let counts: Vec<_> = said.lines().filter_map(|line| line.strip_prefix("entries: ")).collect();
    assert_eq!(counts, ["1", "0", "0", "1"], "{said}");
    assert!(said.matches("nearly full").count() == 1 && !said.contains("permissionDecision"), "{said}");
}

#[test]
fn an_entry_of_version_1_opens() {
    let sandbox = project();
    let path = sandbox.project.join("old.txt");
    let name = path.to_str().unwrap().as_bytes();
    let (length, hash) = ([name.len() as u8 | 0x80, (name.len() >> 7) as u8], blake3::hash(b"kept\n"));
    // The pack's name; one item, at a path of Unix; a file of 5 bytes, written in second 1, with the mode 644, of root, and
    // inode 7 and no known birth; its place in the pack; that it was only removed, and is not restored.
    let items: [&[u8]; 6] = [
        b"\x08contents\x01\x00",
        &length,
        name,
        b"\x00\x05\x02\x00\x00\x07\xa4\x03\x00\x00\x00\x00",
        hash.as_bytes(),
        b"\x01\x00",
    ];
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let head = serde_json::json!({
        "time": now, "project": sandbox.project, "command": "rm old.txt", "session": null, "call_key": null,
        "progress": "ended", "unkept": [], "bytes": 5, "fingerprint": "",
    });
    let folder = store(&sandbox).join("0123abcd");
    sandbox.write(folder.join("entry.json"), head.to_string());
    sandbox.write(folder.join("items"), items.concat());
    sandbox.write(folder.join("contents"), "kept\n");
    sandbox.run(&["undo"]).ok();
    let restored = path.metadata().unwrap();
    assert_eq!((sandbox.read(&path).as_str(), restored.mtime(), restored.mode() & 0o777), ("kept\n", 1, 0o644));
}
