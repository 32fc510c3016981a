//! Finds a line's words, 64 bytes at a time: every line of a long log is read for them.

use std::ops::Range;

const BLOCK: usize = 64;

/// Where the runs of letters, digits and underscores are in the first `length` bytes. It is quicker if more follow.
pub fn words(bytes: &[u8], length: usize) -> Words<'_> {
    Words { bytes, length, block: 0, inside: inside(bytes, length) }
}

pub struct Words<'b> {
    bytes: &'b [u8],
    length: usize,
    /// Where the current block begins, and one bit for each of its bytes that is part of a word still to come.
    block: usize,
    inside: u64,
}

impl Iterator for Words<'_> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        while self.inside == 0 {
            self.next_block()?;
        }
        let start = self.block + self.inside.trailing_zeros() as usize;
        // Adding the lowest bit carries through the word, and sets the bit after it.
        let mut carried = self.inside.wrapping_add(self.inside & self.inside.wrapping_neg());
        while carried == 0 {
            if self.next_block().is_none() {
                return Some(start..self.length);
            }
            carried = self.inside.wrapping_add(1);
        }
        self.inside &= carried;
        Some(start..self.block + carried.trailing_zeros() as usize)
    }
}

impl Words<'_> {
    #[inline(always)]
    fn next_block(&mut self) -> Option<()> {
        self.inside = 0;
        if self.block + BLOCK >= self.length {
            return None;
        }
        self.block += BLOCK;
        self.inside = inside(&self.bytes[self.block..], self.length - self.block);
        Some(())
    }
}

/// One bit for each byte of the first block, set if it is part of a word within `length`.
fn inside(bytes: &[u8], length: usize) -> u64 {
    let mut block = [0; BLOCK];
    match bytes.first_chunk() {
        Some(whole) => block = *whole,
        None => block[..bytes.len()].copy_from_slice(bytes),
    }
    for byte in &mut block {
        *byte = u8::from(((*byte | 0x20).wrapping_sub(b'a') < 26) | byte.is_ascii_digit() | (*byte == b'_'));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gathered = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let bits = block.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | gathered(eight));
    if length < BLOCK { bits & ((1 << length) - 1) } else { bits }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_found_across_blocks_and_up_to_the_end() {
        for padding in 0..130 {
            let long = "x".repeat(padding + 1);
            let text = format!("{}a_1, é {long} be", " ".repeat(padding));
            let found: Vec<_> = super::words(text.as_bytes(), text.len() - 1).map(|word| &text[word]).collect();
            assert_eq!(found, ["a_1", &long, "b"]);
        }
    }
}
