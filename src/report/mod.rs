//! Figures from the ledger and from agents' transcripts.

pub mod discover;
mod filtered;
pub mod gain;
pub mod stops;
pub mod trail;
mod transcripts;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};

/// Calls `visit` on a file's whole lines from `offset` on, a stretch at a time, and gives the offset after them.
fn read_lines(path: &Path, mut offset: u64, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<u64> {
    let unreadable = || format!("cannot read {}", path.display());
    let mut file = File::open(path).with_context(unreadable)?;
    file.seek(SeekFrom::Start(offset)).with_context(unreadable)?;
    let mut held = Vec::new();
    loop {
        let searched = held.len();
        if (&mut file).take(1 << 20).read_to_end(&mut held).with_context(unreadable)? == 0 {
            return Ok(offset);
        }
        if let Some(end) = memchr::memrchr(b'\n', &held[searched..]).map(|last| searched + last + 1) {
            visit(&held[..end])?;
            held.drain(..end);
            offset += end as u64;
        }
    }
}
