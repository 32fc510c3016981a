//! What a line destroys comes back. The lines really run, on files that the tests make, by relative names.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;

use crate::sandbox::{CONFIG, Sandbox, claude_after, claude_before, payload};

#[derive(Debug, PartialEq)]
pub enum Node {
    File { bytes: Vec<u8>, mode: u32, modified: SystemTime },
    Folder { mode: u32 },
    Link(PathBuf),
}

pub type Tree = BTreeMap<PathBuf, Node>;

pub fn tree(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).filter(|it| !it.ends_with(".git")) {
            let metadata = path.symlink_metadata().unwrap();
            let mode = metadata.permissions().mode();
            let node = if metadata.is_symlink() {
                Node::Link(fs::read_link(&path).unwrap())
            } else if metadata.is_dir() {
                folders.push(path.clone());
                Node::Folder { mode }
            } else {
                Node::File { bytes: fs::read(&path).unwrap(), mode, modified: metadata.modified().unwrap() }
            };
            tree.insert(path, node);
        }
    }
    tree
}

/// The paths of `before` that are gone or hold something else. A file that holds the same is not lost for its time.
pub fn lost<'t>(before: &'t Tree, now: &Tree) -> Vec<&'t PathBuf> {
    let is_there = |path: &PathBuf, node: &Node| match (node, now.get(path)) {
        (Node::File { bytes, mode, .. }, Some(Node::File { bytes: held, mode: has, .. })) => {
            (bytes, mode) == (held, has)
        }
        (node, there) => Some(node) == there,
    };
    before.iter().filter(|(path, node)| !is_there(path, node)).map(|(path, _)| path).collect()
}

/// A repository with committed, changed, untracked and ignored files.
pub fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
    sandbox
        .bash(
            r#"set -e; mkdir -p src data/deep data/empty
            for name in src/cart.py src/tax.py README.md; do echo committed $name > $name; done
            printf '.env\ndata/\nnode_modules/\n' > .gitignore
            git init -qb topic; git add .; git commit -qm first
            for name in src/cart.py notes.md .env 'data/two words.csv' data/deep/-é.csv 'src/[id].tsx' run.sh; do
                echo "worked on $name" > "$name"
            done
            chmod 750 run.sh data/deep; ln -s ../README.md data/link; touch -t 202001020304 notes.md"#,
        )
        .ok();
    sandbox
}

/// The reason if the hook asks, which the user is then taken to approve.
#[track_caller]
pub fn hook_sees(sandbox: &Sandbox, line: &str) -> Option<String> {
    let reply = sandbox.hook(&claude_before(line, "default"));
    let reply = &reply["hookSpecificOutput"];
    assert_ne!(reply["permissionDecision"], "deny", "{line}: {reply}");
    reply["permissionDecisionReason"].as_str().filter(|_| reply["permissionDecision"] == "ask").map(str::to_owned)
}

#[track_caller]
pub fn agent_runs(sandbox: &Sandbox, line: &str) {
    hook_sees(sandbox, line);
    sandbox.bash(line);
}

pub fn listed(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.run(&["undo", "--list", "--json"]).ok().json().as_array().unwrap().clone()
}

#[track_caller]
fn all_come_back(lines: &[&str]) {
    let sandbox = project();
    for (number, line) in lines.iter().enumerate() {
        let before = tree(&sandbox.project);
        agent_runs(&sandbox, line);
        if number % 2 == 1 {
            sandbox.hook(&claude_after(line, ""));
        }
        assert!(!lost(&before, &tree(&sandbox.project)).is_empty(), "`{line}` destroyed nothing");
        let undone = sandbox.run(&["undo"]);
        assert_eq!(lost(&before, &tree(&sandbox.project)), [] as [&PathBuf; 0], "{line}: {undone:?}");
        undone.ok();
    }
}

#[test]
fn deleted_files_come_back_however_the_line_names_them() {
    all_come_back(&[
        "rm notes.md run.sh .env",
        "rm -r src",
        "cd data && rm *.csv link",
        "rm 'src/[id].tsx'",
        "rm src/{cart,tax}.py",
        "rm src/[[:lower:]]??.py",
        "for f in src/*.py; do rm \"$f\"; done",
        "find data -iname '*.CSV' -delete",
        "find data -type d -empty -delete",
        "find . -name '*.py' -print0 | xargs -0 rm",
        "ls src/*.py | grep cart | xargs rm",
        "git ls-files '*.py' | xargs rm",
        "git grep -l worked -- ':!README.md' | xargs rm",
        "cp notes.md src/cart.py.bak; for f in src/*.bak; do mv \"$f\" \"${f%.bak}\"; done",
        "mkdir new && cd new && rm ../notes.md",
        "shopt -s dotglob; rm *env",
        "sh -c 'rm -rf data/'",
        "rmdir data/empty",
        "mv data old; rm -r old",
        "cd nowhere; rm notes.md",
        "for folder in src data; do (cd $folder && rm -f *.py *.csv); done",
        "for folder in */; do (cd \"$folder\"; rm -f tax.py link); done",
        "ls data | while read name; do rm -r \"data/$name\"; done",
        "while read name; do rm \"$name\"; done < <(find src -name '*.py')",
        "names=(notes.md .env); rm \"${names[@]}\"",
        "rm -r \"${FOLDER:-data}\"",
        "rm \"$(realpath data/link)\"",
    ]);
}

fn absent_names(count: usize) -> String {
    (0..count).map(|number| format!("no{number}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_end_of_a_long_list_comes_back() {
    let (many, few) = (absent_names(300), absent_names(11));
    all_come_back(&[
        &format!("for f in {many} notes.md; do rm -f $f; done"),
        &format!("all=({many} notes.md); rm -f \"${{all[@]}}\""),
        &format!("while read f; do rm -f $f; done <<E\n{}\nnotes.md\nE", many.replace(' ', "\n")),
        &format!("for d in src {few}; do for f in {few} tax.py; do rm -f $d/$f; done; done"),
        &format!("rm -f {{{},notes.md}}", absent_names(100).replace(' ', ",")),
    ]);
}

#[test]
fn a_list_too_long_to_follow_is_asked_about_if_it_destroys() {
    let (sandbox, names) = (project(), absent_names(1200));
    for line in [format!("for f in {names}; do g=$f.md; rm -f $g; done"), format!("a=({names}); rm -f ${{a[@]}}")] {
        let reason = hook_sees(&sandbox, &line).unwrap();
        assert!(reason.contains("`too-large-to-undo`") && reason.contains("too long to follow"), "{reason}");
    }
    assert_eq!(hook_sees(&sandbox, &format!("rm notes.md; for f in {names}; do echo $f; done")), None);
    assert_eq!(hook_sees(&sandbox, &format!("for f in {names}; do echo $f > /tmp/$f; done")), None);
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_copy_with_its_folders_overwrites_comes_back() {
    all_come_back(&[
        "cd data; mkdir src; echo new > src/cart.py; cp --parents src/cart.py ..",
        "cd data; cp --parents -t .. src/*",
    ]);
}

#[test]
fn what_any_turn_of_a_loop_destroys_comes_back() {
    all_come_back(&[
        "for d in src data; do find $d -type f -print0 | xargs -0 rm; done",
        "for d in src data/deep; do rm $(find $d -name '*.py' -o -name '*.csv'); done",
        "for d in src data/deep; do find $d -type f | grep -v tax | sort | xargs rm; done",
        "for d in src data/deep; do find $d -type f; done | xargs rm",
        "for d in src data; do find $d -type f | while read -r f; do rm \"$f\"; done; done",
        "for d in src data; do while read -r f; do rm \"$f\"; done < <(find $d -type f); done",
        "for d in src .; do for f in notes.md cart.py; do rm -f $d/$f; done; done",
        "for f in src/cart.py data/link; do rm -r $(dirname $f); done",
        "for f in notes.md .env; do export g=$f; rm $g; done",
        "for f in notes.md .env; do xargs rm <<< $f; done",
        "for f in cart.py tax.py; do p=src; p=$p/$f; rm $p; done",
        "for d in data src; do (cd $d; for s in deep .; do (cd $s && rm -f ./*.csv); done); done",
        "all=(); for f in no{1..40} notes.md .env; do all+=($f); done; rm -f ${all[*]}",
        "while read -r from to; do cp $from $to; done <<E\nREADME.md notes.md\nrun.sh  .env\nE",
        "find src -name '*.py' -exec sh -c 'rm \"$0\"' {} \\;",
        "for f in old/notes.md old/run.sh; do echo new > ${f##*/}; done",
    ]);
}

#[test]
fn a_name_that_is_worked_out_from_a_glob_is_kept_as_a_guess_and_is_nothing_to_policy() {
    all_come_back(&[
        "for f in src/*.py; do echo new > \"src/$(basename \"$f\" .py).py\"; done",
        "for f in src/*.py; do name=${f##*/}; rm \"src/$name\"; done",
        "find src -name cart.py | while read -r f; do rm \"$(dirname \"$f\")/tax.py\"; done",
    ]);
    let sandbox = project();
    for line in ["for f in src/*; do rm -rf $(basename $f); done", "for f in */tax.py; do rm -r ${f%/*}; done"] {
        assert_eq!(sandbox.verdict(line), "allow", "{line}");
    }
    // Each file gets a name of its own.
    assert_eq!(sandbox.verdict("for f in src/cart.py src/tax.py; do mv $f $(basename $f); done"), "allow");
}

#[test]
fn overwritten_files_come_back() {
    all_come_back(&[
        "echo new > notes.md",
        "echo through > data/link",
        "{ echo a; echo b; } > .env",
        "cat > notes.md <<E\nnew\nE",
        "echo new | tee notes.md",
        "cp README.md notes.md",
        "mv notes.md .env",
        "sed -i.old s/worked/x/ src/*.py",
        "grep -rl worked src | xargs perl -pi -e s/worked/x/",
        "git ls-files | xargs perl -pi -e s/committed/x/",
        "sort -r -o .gitignore .gitignore",
        "mkdir -p next; echo new > next/cart.py; cp -R next/. src",
        "cp next/* src/",
        "ln -sf README.md notes.md",
        "for name in notes.txt; do cp README.md \"${name%.txt}.md\"; done",
        "tar cf notes.md src",
        "git mv -f src/tax.py src/cart.py",
        ": > notes.md; rm notes.md",
        "rm -r data; ln -s src data",
        "rm notes.md; mkdir notes.md",
    ]);
}

#[test]
fn work_that_git_discards_comes_back() {
    all_come_back(&[
        "git checkout -- src/cart.py",
        "git restore src",
        "cd src && git reset --hard",
        "git checkout HEAD -- '*.py'",
        "git checkout -f",
        "git diff --name-only | xargs git checkout --",
        "git -C src clean -f",
        "git clean -fdx",
        "git add -A; git reset --hard",
        "git stash -u; git stash drop",
        "git rm -f src/cart.py",
    ]);
}

#[test]
fn modes_times_links_and_empty_folders_come_back_too() {
    let sandbox = project();
    let before = tree(&sandbox.project);
    agent_runs(&sandbox, "rm -r data notes.md run.sh");
    let said = sandbox.run(&["undo"]).ok().out;
    assert_eq!(tree(&sandbox.project), before);
    let expected = "restored 4 files, 1 link and 3 folders from before `rm -r data notes.md run.sh`\n  data/\n  notes.md\n  run.sh\n";
    assert_eq!(said, expected);
    sandbox.run(&["undo"]).fails(1, "nothing to undo");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_no_text_comes_back_and_a_name_with_an_escape_is_shown_as_text() {
    let sandbox = project();
    sandbox.bash(r"mkdir odd; echo a > odd/$'\xff'; echo b > odd/$'\e[2J'").ok();
    let before = tree(&sandbox.project);
    agent_runs(&sandbox, "rm odd/*");
    assert!(!sandbox.run(&["undo"]).ok().out.contains('\x1b'));
    assert_eq!(tree(&sandbox.project), before);
}

#[test]
fn a_deleted_branch_and_a_dropped_stash_come_back() {
    let sandbox = project();
    sandbox.bash("git branch idea $(git commit-tree -m idea HEAD^{tree}); git stash -q").ok();
    let state = "git for-each-ref; git stash list";
    let before = sandbox.bash(state).out;
    agent_runs(&sandbox, "git branch -D idea; git stash drop");
    assert_eq!(listed(&sandbox)[0]["commits"].as_array().unwrap().len(), 2);
    assert!(sandbox.run(&["undo"]).ok().out.contains("branch idea at "));
    assert_eq!(sandbox.bash(state).out, before);
}

#[test]
fn a_deleted_branch_whose_name_is_in_use_again_comes_back_under_another() {
    let sandbox = project();
    let commit = sandbox.bash("git branch idea $(git commit-tree -m idea HEAD^{tree}); git rev-parse idea").ok().out;
    agent_runs(&sandbox, "git branch -D idea; git branch idea; git commit -qam more");
    assert!(sandbox.run(&["undo"]).ok().out.starts_with("restored 1 commit"));
    assert_eq!(sandbox.bash("git rev-parse idea-restored").out, commit);
    assert_eq!(listed(&sandbox), [] as [Value; 0]);
}

#[test]
fn many_unchanged_tracked_files_are_kept_by_their_ids_unless_git_would_give_other_bytes() {
    let sandbox = project();
    let many = "mkdir many; for n in $(seq 300); do seq $n 2000 > many/$n; done; printf 'a\\r\\n' > many/dos.txt
        echo '*.txt text' > .gitattributes; touch -t 202001020304 many/*; git add . 2>/dev/null; git commit -qm many";
    sandbox.bash(many).ok();
    let before = tree(&sandbox.project);
    agent_runs(&sandbox, "git reset -q --hard HEAD~");
    assert!(sandbox.run(&["doctor"]).out.contains("1 line, 0.0 MB"), "2 MB of files were not copied");
    sandbox.run(&["undo"]).ok();
    assert_eq!(lost(&before, &tree(&sandbox.project)), [] as [&PathBuf; 0]);
}

#[test]
fn keeping_neither_writes_to_the_repository_nor_runs_what_it_configures() {
    let sandbox = project();
    sandbox.script(sandbox.outside("bin/spy"), "#!/bin/sh\ntouch \"$HOME/ran\"; cat\n");
    let setup = "mkdir -p many node_modules/a; for n in $(seq 300); do echo $n > many/$n; done; git add many; git stash -q
        git stash apply -q; echo '* filter=x diff=x' > .git/info/attributes; git config log.showSignature true
        for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv gpg.program core.pager; do git config $key spy; done";
    sandbox.bash(setup).ok();
    let before = tree(&sandbox.project.join(".git"));
    hook_sees(&sandbox, "git checkout -- .; git clean -fdx; git stash drop; git branch -D x; rm -r node_modules");
    assert_eq!(tree(&sandbox.project.join(".git")), before);
    sandbox.write("project/src/cart.py", "discarded\n");
    sandbox.run(&["undo"]).ok();
    assert_eq!(sandbox.read("project/src/cart.py"), "worked on src/cart.py\n");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn a_name_makes_a_cache_only_outside_a_repository_or_where_git_ignores_it() {
    let sandbox = project();
    for name in ["node_modules/a/index.js", "src/cache/store.py", "src/cache/.env", ".venv/x", "../loose/build/x"] {
        sandbox.write(Path::new("project").join(name), "x");
    }
    sandbox.write("project/.venv/.gitignore", "*\n");
    // An empty `.git` makes no repository.
    fs::create_dir(sandbox.project.join("../loose/.git")).unwrap();
    sandbox.write(sandbox.outside("tmp/scratch"), "x");
    agent_runs(&sandbox, "rm -r node_modules .venv ../loose/build ../../tmp/scratch");
    assert_eq!(listed(&sandbox), [] as [Value; 0]);
    agent_runs(&sandbox, "rm src/cache/.env; rm -r src/cache");
    assert!(sandbox.run(&["undo"]).ok().out.starts_with("restored 2 files and 1 folder"));
}

#[test]
fn nothing_is_kept_of_what_is_shredded_or_appended_to_or_in_a_dry_run() {
    let sandbox = project();
    for line in ["shred .env; rm .env", "mv .env x; shred -u x", "echo x >> .env", "git clean -nx", "ssh host rm .env"]
    {
        hook_sees(&sandbox, line);
        assert!(sandbox.run(&["doctor"]).out.contains("copies for 0 lines"), "{line}");
    }
}

#[test]
fn what_undo_replaces_comes_back_with_a_second_undo_and_later_files_stay() {
    let sandbox = project();
    agent_runs(&sandbox, "echo new > notes.md; rm -r data");
    sandbox.write("project/notes.md", "written since\n");
    sandbox.write("project/data/later", "later\n");
    assert!(sandbox.run(&["undo"]).ok().out.contains("notes.md (in place of what is there)"));
    assert_eq!(sandbox.read("project/notes.md"), "worked on notes.md\n");
    sandbox.run(&["undo"]).ok();
    assert_eq!(sandbox.read("project/notes.md"), "written since\n");
    assert_eq!(sandbox.read("project/data/later"), "later\n");
}

#[test]
fn undo_follows_no_link_and_moves_no_folder_that_has_files() {
    let sandbox = project();
    agent_runs(&sandbox, "rm src/cart.py notes.md .env");
    sandbox.bash("mv src ../elsewhere; ln -s ../elsewhere src; mkdir notes.md; touch notes.md/x").ok();
    let ran = sandbox.run(&["undo"]);
    assert!(ran.err.contains("notes.md is not restored: a folder with files"), "{ran:?}");
    ran.fails(1, "src/cart.py is not restored: a link");
    assert!(!sandbox.home.join("elsewhere/cart.py").exists() && sandbox.project.join(".env").exists());
}

#[test]
fn an_id_or_a_path_picks_an_earlier_loss_and_looking_changes_nothing() {
    let sandbox = project();
    for line in ["rm notes.md", "rm -r data", "rm run.sh"] {
        agent_runs(&sandbox, line);
    }
    let (rows, before) = (listed(&sandbox), tree(&sandbox.project));
    assert_eq!(rows.iter().map(|row| &row["command"]).collect::<Vec<_>>(), ["rm run.sh", "rm -r data", "rm notes.md"]);
    assert_eq!(rows[0]["paths"][0], sandbox.project.join("run.sh").to_str().unwrap());
    assert!(sandbox.run(&["undo", "--dry-run"]).ok().out.starts_with("would restore 1 file"));
    assert!(sandbox.run(&["undo", "--list"]).ok().out.contains("2 files, 1 link and 3 folders: data/"));
    assert_eq!(tree(&sandbox.project), before);
    sandbox.run(&["undo", rows[2]["id"].as_str().unwrap()]).ok();
    sandbox.bash("cd src && rtk-like undo ../data/deep").ok();
    sandbox.bash("test -f notes.md -a -f data/deep/-é.csv -a ! -e data/empty -a ! -e run.sh").ok();
    sandbox.run(&["undo", "run.sh", "data/link"]).ok();
    sandbox.run(&["undo", "README.md"]).fails(1, "nothing that was kept of");
    sandbox.bash("mkdir ../other && cd ../other && rtk-like undo").fails(1, "nothing to undo in");
}

#[test]
fn a_line_that_never_ran_is_passed_over_and_its_copy_goes_with_the_turn() {
    let sandbox = project();
    agent_runs(&sandbox, "rm notes.md");
    hook_sees(&sandbox, "rm -r src");
    hook_sees(&sandbox, "rm -r src");
    assert!(sandbox.run(&["doctor"]).out.contains("copies for 2 lines"), "a hook that fires twice keeps once");
    sandbox.hook(&payload("claude-code/stop", &[("/session_id", claude_before("", "")["session_id"].clone())]));
    assert!(sandbox.run(&["doctor"]).out.contains("copies for 1 line,"));
    assert!(sandbox.run(&["undo"]).ok().out.contains("`rm notes.md`"));
}

#[test]
fn an_edit_after_a_refused_line_is_no_loss_on_a_host_that_tells_how_calls_end() {
    let sandbox = project();
    let session = claude_before("", "")["session_id"].clone();
    let call = |mut payload: Value, id: &str| {
        (payload["tool_use_id"], payload["session_id"]) = (id.into(), session.clone());
        sandbox.hook(&payload)
    };
    call(claude_before("echo new > notes.md", "default"), "refused");
    sandbox.write("project/notes.md", "edited\n");
    call(claude_before("ls", "default"), "later");
    call(claude_after("ls", ""), "later");
    sandbox.run(&["undo"]).fails(1, "nothing to undo");
    call(payload("claude-code/stop", &[]), "");
    assert!(sandbox.run(&["doctor"]).out.contains("copies for 0 lines"));
}

#[test]
fn later_work_on_a_file_that_the_line_spared_is_left_alone() {
    let sandbox = project();
    let line = "git checkout -- src";
    agent_runs(&sandbox, line);
    sandbox.hook(&claude_after(line, ""));
    sandbox.write("project/src/tax.py", "later work\n");
    sandbox.run(&["undo"]).ok();
    assert_eq!(
        [sandbox.read("project/src/cart.py"), sandbox.read("project/src/tax.py")],
        ["worked on src/cart.py\n", "later work\n"]
    );
}

#[test]
fn a_line_that_goes_on_in_the_background_keeps_its_copies() {
    let sandbox = project();
    let line = "(sleep 9; rm notes.md) &";
    hook_sees(&sandbox, line);
    sandbox.hook(&claude_after(line, ""));
    sandbox.hook(&payload("claude-code/stop", &[("/session_id", claude_before("", "")["session_id"].clone())]));
    sandbox.bash("rm notes.md; rtk-like undo; test -f notes.md").ok();
}

#[test]
fn the_proxy_keeps_for_a_person_and_not_again_after_a_hook() {
    let sandbox = project();
    sandbox.bash("rtk-like rm -r data && rtk-like run -c 'echo x > notes.md'").ok();
    agent_runs(&sandbox, "rtk-like rm run.sh");
    assert_eq!(listed(&sandbox).len(), 3);
    let id = listed(&sandbox)[0]["id"].as_str().unwrap().to_owned();
    sandbox.run(&["undo"]).ok();
    let log = sandbox.run(&["log"]).ok().out;
    assert!(log.contains(&format!("kept for undo as {id}")) && log.contains(&format!("entry {id}")), "{log}");
}

#[test]
fn policy_judges_an_undo_as_a_write_to_its_paths() {
    let sandbox = project().with_env("CLAUDECODE", "1");
    agent_runs(&sandbox, "rm notes.md");
    agent_runs(&sandbox, "rm run.sh");
    sandbox.write(
        CONFIG,
        "[[rule]]\nid = 'notes'\nmatch = '*'\ndoes = ['overwrite']\npaths = ['notes.md']\naction = 'block'\n",
    );
    let decision =
        |line| sandbox.hook(&claude_before(line, "default"))["hookSpecificOutput"]["permissionDecision"].clone();
    for line in ["rtk-like undo notes.md", "cd src && rtk-like undo ../notes.md", "rtk-like undo $(cat id)"] {
        assert_eq!(decision(line), "deny", "{line}");
    }
    for line in ["rtk-like undo", "rtk-like undo --dry-run notes.md"] {
        assert_eq!(decision(line), Value::Null, "{line}");
    }
    sandbox.run(&["undo", "notes.md"]).fails(126, "Rule `notes`");
}
