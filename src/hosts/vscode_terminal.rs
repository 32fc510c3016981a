//! The terminals of VS Code's agent. Their shell puts the proxy into a line as it is entered, which is after VS Code
//! has judged it and where the user's aliases are known.

use std::path::{Path, PathBuf};

use super::host::login_shell;
use super::recipe::{Content, Edit};
use crate::decide::{Context, Judged, Rewrite};
use crate::store::recent::{self, About, Recent, State};
use crate::system;

pub const HOST: &str = "vscode";
struct Shell {
    name: &'static str,
    /// The variable that moves its start-up file out of the home folder.
    moved_by: Option<&'static str>,
    script: &'static str,
}

const SHELLS: [Shell; 2] = [
    Shell { name: "bash", moved_by: None, script: include_str!("../../plugins/vscode/rtk-like.bash") },
    Shell { name: "zsh", moved_by: Some("ZDOTDIR"), script: include_str!("../../plugins/vscode/rtk-like.zsh") },
];

impl Shell {
    /// From the home folder, so that a start-up file can be shared between machines.
    fn script_path(&self) -> String {
        format!(".copilot/hooks/rtk-like.{}", self.name)
    }

    fn start_up_file(&self, home: &Path) -> PathBuf {
        let folder = self.moved_by.and_then(system::folder_in).unwrap_or_else(|| home.to_owned());
        folder.join(format!(".{}rc", self.name))
    }

    fn is_used(&self, home: &Path) -> bool {
        match std::fs::read_to_string(self.start_up_file(home)) {
            Ok(_) => true,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => login_shell() == self.name,
            // A file that cannot be edited must not keep policy from being set up.
            Err(_) => false,
        }
    }

    fn edits(&self, home: &Path) -> [Edit; 2] {
        let path = self.script_path();
        let script = self.script.replace("command rtk-like", &format!("command {}", system::own_name()));
        let line = format!("[ -z \"${{COPILOT_AGENT-}}\" ] || [ ! -r ~/{path} ] || . ~/{path}");
        [Edit::file(home.join(path), &script), Edit { path: self.start_up_file(home), content: Content::Line(line) }]
    }
}

/// For each shell that the user has, its script and the line that reads it.
pub fn edits(home: &Path) -> Vec<Edit> {
    SHELLS.iter().filter(|shell| shell.is_used(home)).flat_map(|shell| shell.edits(home)).collect()
}

pub fn is_set_up(home: &Path) -> bool {
    SHELLS.iter().any(|shell| home.join(shell.script_path()).is_file())
}

/// The line with the proxy in it. A compact form would run something other than what was approved.
pub fn proxied(context: &Context, judged: &Judged, line: &str) -> Option<Rewrite> {
    let rewrite = judged.rewrite(Some(system::own_name()))?;
    let only_prefixed = context.judge(&rewrite.line).without_proxy().is_some_and(|bare| bare == line);
    only_prefixed.then_some(rewrite)
}

/// What the shell is to run for a line that was entered, if the hook has noted each of its proxies and none has run.
///
/// The commands are compared, not the line: VS Code takes a needless `cd` off its front.
pub fn noted_rewrite(context: &Context, line: &str) -> Option<Rewrite> {
    if line.ends_with('\\') {
        // The next line may hold a pipe.
        return None;
    }
    let mut rewrite = proxied(context, &context.judge(line), line)?;
    // VS Code takes the echo out of the result by looking for the text that it typed.
    if !rewrite.line.contains(line.trim()) && !line.contains('\n') {
        rewrite.line += &format!(" # {}", line.trim());
    }
    let keys: Vec<_> = rewrite.proxied.iter().map(|proxied| recent::proxy_key(&proxied.words, true)).collect();
    let recent = Recent::read(&context.folders);
    let is_noted = recent.notes(None).filter(|note| note.host == HOST).any(|note| match note.about {
        About::Call(call) => call.state == State::Waiting && keys.iter().all(|it| call.proxies_with(it).count() > 0),
        _ => false,
    });
    is_noted.then_some(rewrite)
}
