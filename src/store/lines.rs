//! Files of JSON lines that many processes append to at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::system;

/// Every record starts with its version, which also lets a reader find it after a torn one.
const RECORD_START: &[u8] = b"{\"v\":";

pub fn open_for_append(path: &Path) -> io::Result<File> {
    system::private_file().read(true).append(true).create(true).open(path)
}

/// Appends in a single write, which the kernel does not interleave with others. Gives the length before it.
pub fn append(file: &mut File, record: &impl Serialize) -> io::Result<u64> {
    let mut line = Vec::with_capacity(512);
    let mut last = [b'\n'];
    let length = match file.seek(SeekFrom::End(-1)) {
        Ok(at) => file.read_exact(&mut last).map(|()| at + 1)?,
        Err(_) => 0,
    };
    // A writer was killed, or met a full disk, in the middle of its line.
    if last != [b'\n'] {
        line.push(b'\n');
    }
    serde_json::to_writer(&mut line, record)?;
    line.push(b'\n');
    if file.write(&line)? < line.len() { Err(io::ErrorKind::StorageFull.into()) } else { Ok(length) }
}

/// The record in a line; if that is torn, the whole one that a parallel writer put right after it.
pub fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    let parse = |bytes: &'a [u8]| serde_json::from_str(std::str::from_utf8(bytes).ok()?).ok();
    parse(line).or_else(|| parse(&line[memchr::memmem::rfind(line, RECORD_START).filter(|&at| at > 0)?..]))
}
