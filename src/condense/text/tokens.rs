//! Estimates o200k_base tokens without its vocabulary, by splitting text the way that tokenizer
//! does and pricing each piece by its kind and length.

/// Prices are in hundredths of a token.
const TOKEN: u64 = 100;

pub fn estimate_tokens(bytes: &[u8]) -> u64 {
    let (mut total, mut at) = (0, 0);
    while at < bytes.len() {
        let (length, price) = piece(&bytes[at..], at > 0 && bytes[at - 1].is_ascii_digit());
        total += price;
        at += length;
    }
    total.div_ceil(TOKEN)
}

fn span(bytes: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| test(byte)).count()
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn is_symbol(byte: &u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() && !byte.is_ascii_whitespace()
}

/// The length and price of the piece at the front of `bytes`, which is not empty.
fn piece(bytes: &[u8], after_digit: bool) -> (usize, u64) {
    let (first, second) = (bytes[0], bytes.get(1).copied().unwrap_or(b'\n'));
    if first.is_ascii_alphabetic() {
        word(bytes, if after_digit { Lead::Digit } else { Lead::Nothing })
    } else if first.is_ascii_digit() {
        let length = span(bytes, u8::is_ascii_digit);
        (length, length.div_ceil(3) as u64 * TOKEN)
    } else if !first.is_ascii() {
        wide(bytes)
    } else if second.is_ascii_alphabetic() && !is_line_end(&first) {
        let lead = match first {
            b' ' => Lead::Space,
            b'.' | b'_' | b'(' | b'\t' => Lead::Joiner,
            b'/' | b'-' => Lead::Separator,
            _ => Lead::Symbol,
        };
        let (length, price) = word(&bytes[1..], lead);
        (length + 1, price)
    } else if is_symbol(&first) {
        symbols(bytes)
    } else if first == b' ' && is_symbol(&second) {
        let (length, price) = symbols(&bytes[1..]);
        (length + 1, price)
    } else if first == b' ' && !second.is_ascii() {
        (1, 10)
    } else {
        blanks(bytes)
    }
}

#[derive(Clone, Copy)]
enum Lead {
    Space,
    Nothing,
    Digit,
    Joiner,
    Separator,
    Symbol,
}

fn word(bytes: &[u8], lead: Lead) -> (usize, u64) {
    let capitals = span(bytes, u8::is_ascii_uppercase);
    let length = capitals + span(&bytes[capitals..], u8::is_ascii_lowercase);
    // The vocabulary holds most words with a space in front, fewer with a symbol, and no hashes.
    let (base, free, per_letter) = match lead {
        Lead::Space => (100, 6, 5),
        Lead::Nothing => (100, 5, 8),
        Lead::Digit => (100, 2, 35),
        Lead::Joiner => (103, 4, 10),
        Lead::Separator => (115, 3, 15),
        Lead::Symbol => (150, 4, 10),
    };
    let shouting = capitals.saturating_sub(3) * 12;
    let unlikely = length.saturating_sub(16) * 25;
    (length, (base + length.saturating_sub(free) * per_letter + shouting + unlikely) as u64)
}

fn symbols(bytes: &[u8]) -> (usize, u64) {
    let length = span(bytes, is_symbol);
    let (mut changes, mut price) = (0, TOKEN);
    for run in bytes[..length].chunk_by(|a, b| a == b) {
        changes += 1;
        price += match run[0] {
            b'-' | b'=' | b'*' | b'.' | b'_' | b'#' if run.len() > 4 => 40 + run.len() as u64,
            0..0x20 => run.len() as u64 * 70,
            _ => (run.len() as u64 - 1) * 14,
        };
        price += [0, 0, 6, 25, 55][changes.min(4)];
    }
    (length + span(&bytes[length..], is_line_end), price)
}

fn blanks(bytes: &[u8]) -> (usize, u64) {
    let all = span(bytes, u8::is_ascii_whitespace);
    let length = match bytes[..all].iter().rposition(is_line_end) {
        Some(end) => end + 1,
        // The last blank goes with what follows it.
        None => (all - 1).max(1),
    };
    (length, TOKEN + length as u64 / 80 * TOKEN)
}

fn wide(bytes: &[u8]) -> (usize, u64) {
    let length = 1 + span(&bytes[1..bytes.len().min(4)], |byte| byte & 0xc0 == 0x80);
    let repeats = bytes.chunks_exact(length).take_while(|next| *next == &bytes[..length]).count();
    let price = match bytes[0] {
        0xc2..=0xdf => 45,
        0xe2 => 115,
        0xe0..=0xef => 80,
        _ => 180,
    };
    (length * repeats, price + (repeats as u64 - 1) * 12)
}

/// The length of a text as hosts count it, in units of UTF-16.
pub fn characters(text: &[u8]) -> usize {
    String::from_utf8_lossy(text).encode_utf16().count()
}
