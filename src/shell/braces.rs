//! Brace expansion, which the shell and the table's patterns share.

/// Expansion stops at this many alternatives, and is not tried on longer text than this.
const MOST: usize = 256;
const LONGEST: usize = 4096;

/// `a{b,c}` becomes `ab` and `ac`. Text without a brace list comes back as it is.
pub fn expand_braces(text: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut open = vec![text.to_owned()];
    while let Some(text) = open.pop() {
        match innermost_list(&text).filter(|_| text.len() <= LONGEST && done.len() + open.len() < MOST) {
            Some((start, end)) => {
                let choices = text[start + 1..end].rsplit(',');
                open.extend(choices.map(|choice| [&text[..start], choice, &text[end + 1..]].concat()));
            }
            None => done.push(text),
        }
    }
    done
}

fn innermost_list(text: &str) -> Option<(usize, usize)> {
    let (mut start, mut comma) = (None, false);
    for (index, byte) in text.bytes().enumerate() {
        match (byte, start) {
            (b'{', _) => (start, comma) = (Some(index), false),
            (b',', _) => comma = true,
            (b'}', Some(start)) if comma => return Some((start, index)),
            (b'}', _) => start = None,
            _ => {}
        }
    }
    None
}
