//! What a command prints, for the few whose output follows from the line.

use std::rc::Rc;

use super::expand::Field;
use super::guesses::as_one_name;
use super::invocation::Invocation;
use super::selection::is_unknown;
use super::surroundings::{Input, SPLIT};

impl Invocation<'_> {
    /// `written` is the text of a file that it names, if the line has written that.
    pub fn note_output(&mut self, fields: &[Field], written: Option<Rc<str>>, is_guessing: bool) {
        let operands = || self.arguments.operands.iter().map(|&index| fields[index].text.as_str());
        let path = || Some(as_one_name(operands().next()?, is_guessing)?.trim_end_matches('/').to_owned());
        let input = &self.surroundings.input;
        let text = match self.program() {
            "echo" => {
                let text = operands().collect::<Vec<_>>().join(" ");
                // In `C:\new` it is no escape.
                let has_escapes =
                    !self.surroundings.is_like_windows() || self.arguments.options.iter().any(|it| it.name == "-e");
                Some(if has_escapes { text.replace("\\n", "\n") } else { text })
            }
            "printf" => {
                let pieces = operands().map(|piece| piece.replace("%s", "").replace("\\n", "\n"));
                Some(pieces.filter(|piece| !piece.trim().is_empty()).collect::<Vec<_>>().join("\n"))
            }
            "dirname" if self.arguments.operands.len() == 1 => {
                let folder = |path: String| path.rsplit_once('/').map_or(".", |(folder, _)| folder).to_owned();
                path().map(folder).filter(|folder| !folder.is_empty())
            }
            "basename" if self.arguments.options.is_empty() => {
                let ending = operands().nth(1).unwrap_or_default();
                let name = path().and_then(|path| Some(path.rsplit('/').next()?.to_owned()));
                let name = name.filter(|name| !name.is_empty() && !is_unknown(ending));
                name.map(|name| name.strip_suffix(ending).filter(|it| !it.is_empty()).unwrap_or(&name).to_owned())
            }
            "cat"
                if self.arguments.options.is_empty()
                    && self.arguments.operands.len() == 1
                    && operands().all(|it| it != "-") =>
            {
                let file =
                    operands().next().filter(|_| !self.surroundings.remote).map(|it| self.surroundings.resolve(it));
                self.output = Input { text: written, file, ..Input::default() };
                return;
            }
            "pwd" => Some(self.surroundings.cwd.clone()),
            "Join-Path" => Some(operands().collect::<Vec<_>>().join("/")),
            "Get-Item" => Some(operands().collect::<Vec<_>>().join(SPLIT)),
            "Split-Path" if self.arguments.options.iter().all(|option| option.name == "-Parent") => {
                operands().next().map(|path| format!("{path}/.."))
            }
            "which" | "command" if self.wrapper.is_none() => operands().next().map(str::to_owned),
            program if program == "tee" || (program == "cat" && operands().all(|operand| operand == "-")) => {
                self.output = Input { text: input.text.clone(), listed: input.listed, ..Input::default() };
                return;
            }
            // All but a few of a listing is as good as all.
            _ if input.listed && self.only_leaves_out() => {
                self.output = Input { text: input.text.clone(), listed: true, ..Input::default() };
                return;
            }
            _ => None,
        };
        self.output.text = text.map(Into::into);
    }
}
