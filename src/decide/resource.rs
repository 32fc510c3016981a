//! What a subcommand's verb acts on, however the tool orders the two: `cluster delete`, `delete-cluster`, `delete cluster`.

use crate::table::{Arguments, Glob};

/// No subcommand has more words than this before its verb.
const LONGEST_SUBCOMMAND: usize = 6;

/// Whether the subcommand has one of the verbs, and the words of its object end in one of the nouns.
pub fn acts_on(arguments: &Arguments, verbs: &Glob, nouns: &[Glob]) -> bool {
    let is_plain =
        |word: &str| word.len() < 64 && word.bytes().all(|it| it.is_ascii_alphanumeric() || b"-:".contains(&it));
    let operands = &arguments.operands[..arguments.operands.len().min(LONGEST_SUBCOMMAND)];
    let pieces = |index: usize| {
        Some(arguments.words[index].as_str()).filter(|word| is_plain(word)).unwrap_or("?").split(['-', ':'])
    };
    let Some(at) = operands.iter().position(|&index| pieces(index).any(|piece| verbs.matches(piece))) else {
        return false;
    };
    let is_noun = |operands: &[usize]| {
        let words = operands.iter().flat_map(|&index| pieces(index)).filter(|piece| !verbs.matches(piece));
        let words: Vec<&str> = [arguments.program()].into_iter().chain(words).collect();
        (0..words.len()).map(|start| words[start..].join("-")).any(|object| {
            let forms = [Some(object.as_str()), object.strip_suffix('s'), object.strip_suffix("es")];
            forms.into_iter().flatten().any(|form| nouns.iter().any(|noun| noun.matches(form)))
        })
    };
    let leads = pieces(operands[at]).count() == 1 && operands[..at].iter().all(|&index| arguments.may_be_value(index));
    is_noun(&operands[..=at]) || (leads && operands.get(at + 1).is_some_and(|&next| is_noun(&[next])))
}
