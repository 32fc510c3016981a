//! Names the slip behind a stopped command, where the line shows one. The rule's own reason only knows the result.

use super::Judged;
use super::invocation::Invocation;
use crate::shell::{Dialect, Part, Source, Word};
use crate::table::Act;

const MOST_NAMES: usize = 64;

impl Judged<'_> {
    pub(super) fn mistake(&self, invocation: &Invocation) -> Option<String> {
        self.unseen_variable(invocation)
            .or_else(|| self.variable_in_single_quotes(invocation))
            .or_else(|| self.backticks_in_text(invocation))
            .or_else(|| self.stray_blank(invocation))
    }

    /// A variable that the line sets, but not where the command's words are expanded.
    fn unseen_variable(&self, invocation: &Invocation) -> Option<String> {
        let words = &invocation.arguments.words;
        let mut names = words.iter().filter_map(|word| Some(word.split_once("${")?.1.split_once('}')?.0));
        let name = names.find(|name| self.assigned.iter().any(|(assigned, _)| assigned == name))?;
        let root = self.syntax()?.commands.get(invocation.surroundings.command)?;
        let has_it =
            |word: &Word| word.parts.iter().any(|part| matches!(part, Part::Variable { name: it, .. } if it == name));
        let is_nested = invocation.spans.first().is_some_and(Option::is_none);
        Some(match &root.stdin {
            Source::Text(text) if is_nested && has_it(text) => format!(
                "The heredoc's delimiter has no quotes, so the outer shell expands ${name} before the script sets it: write <<'EOF'."
            ),
            _ if is_nested && root.words.iter().any(has_it) => format!(
                "The script is in double quotes, so the outer shell expands ${name} before the script sets it: use single quotes."
            ),
            _ if root.assignments.iter().any(|assignment| assignment.name == name) && !is_nested => {
                format!(
                    "An assignment in front of a command does not hold for that command's own words: put a `;` after {name}=…."
                )
            }
            _ => format!(
                "The line sets {name} where this command does not see it: in a subshell or a pipeline, later on, or without `export`."
            ),
        })
    }

    /// The `'$name'` of `mv "$name" '$name.old'`.
    fn variable_in_single_quotes(&self, invocation: &Invocation) -> Option<String> {
        let is_there =
            |name: &&String| invocation.arguments.words.iter().any(|word| word.contains(&format!("${name}")));
        let name = self.assigned.iter().take(MOST_NAMES).map(|(name, _)| name).find(is_there)?;
        let is_colliding = invocation.touches.iter().any(|touch| touch.act == Act::Collide);
        is_colliding.then(|| format!("In single quotes ${name} is only text: use double quotes."))
    }

    /// Backticks in a commit message or a document, which the shell runs.
    fn backticks_in_text(&self, invocation: &Invocation) -> Option<String> {
        let line = self.syntax().filter(|line| line.dialect == Dialect::Bash && self.text.contains('`'))?;
        let is_quoted_around_it = |word: &Word| {
            let holds_it = |part: &Part| matches!(part, Part::Substitution { commands, quoted: true } if commands.contains(&invocation.surroundings.command));
            word.parts.len() > 1 && word.parts.iter().any(holds_it)
        };
        let program = invocation.arguments.words.first()?;
        if !self.text.contains(&format!("`{program}")) {
            return None;
        }
        line.commands.iter().find_map(|command| match &command.stdin {
            Source::Text(text) if is_quoted_around_it(text) => {
                Some("It stands in backticks in a heredoc, where the shell runs it. If it is meant as text, write <<'EOF'.".to_owned())
            }
            _ if command.words.iter().any(is_quoted_around_it) => {
                Some("It stands in backticks inside double quotes, where the shell runs it. If it is meant as text, use single quotes.".to_owned())
            }
            _ => None,
        })
    }

    /// The `~` of `rm -r ~ /old`, or the `*` of `rm -r build/ *`.
    fn stray_blank(&self, invocation: &Invocation) -> Option<String> {
        let arguments = &invocation.arguments;
        let erases = invocation.touches.iter().any(|touch| touch.act == Act::Erase);
        let is_everything = |operand: &&str| {
            ["", "*", "/*", &self.place.home].contains(&operand.trim_end_matches('/')) && !operand.is_empty()
        };
        let lone = arguments
            .texts(&arguments.operands)
            .find(is_everything)
            .filter(|_| erases && arguments.operands.len() > 1)?;
        Some(format!("`{lone}` is an argument by itself here; check for a blank too many in a path."))
    }
}
