//! Bytes to shorter text. No I/O of its own.

use crate::table::{Format, Hint, Table};

pub struct Options<'a> {
    pub hint: &'a Hint,
    pub intent: Option<&'a str>,
    pub budget: usize,
}

pub struct Condensed {
    pub text: Vec<u8>,
    pub hidden_lines: u64,
}

/// Passes everything unchanged until it has stages.
pub struct Condenser<'a> {
    _table: &'a Table,
    _options: Options<'a>,
}

impl<'a> Condenser<'a> {
    pub fn new(table: &'a Table, options: Options<'a>) -> Self {
        Self { _table: table, _options: options }
    }

    pub fn push(&mut self, _bytes: &[u8]) {}

    pub fn flush(&mut self) -> Option<Condensed> {
        None
    }

    pub fn finish(self, _exit_code: Option<i32>) -> Option<Condensed> {
        None
    }
}

pub fn estimate_tokens(bytes: &[u8]) -> u64 {
    bytes.len() as u64 * 2 / 7
}

pub fn check_examples(_table: &Table, _format: &Format) -> Vec<String> {
    Vec::new()
}
