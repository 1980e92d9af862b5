//! The one reader of JSON Lines: streaming, and at ease with a BOM, CRLF and blank lines.

use std::fmt;
use std::io::{BufRead, Read};
use std::marker::PhantomData;

use serde::de::DeserializeOwned;

/// The longest row that is read. JSON escapes can make a command several times longer.
pub const MAX_ROW_BYTES: usize = 4 * balk_shells::MAX_BYTES;

/// A row that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadRow {
    /// Its line, from 1.
    pub line: usize,
    /// What is wrong with it.
    pub cause: String,
}

impl fmt::Display for BadRow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.cause)
    }
}

/// Yields each row with its line number.
pub struct Rows<R, T> {
    input: R,
    buffer: Vec<u8>,
    line: usize,
    ended: bool,
    row: PhantomData<T>,
}

impl<R: BufRead, T: DeserializeOwned> Rows<R, T> {
    /// Reads rows from `input`.
    pub fn new(input: R) -> Self {
        Rows { input, buffer: Vec::new(), line: 0, ended: false, row: PhantomData }
    }

    /// The underlying reader, to see whether more input is waiting.
    pub fn input(&self) -> &R {
        &self.input
    }

    fn read_row(&mut self) -> Result<Option<T>, String> {
        loop {
            self.buffer.clear();
            self.line += 1;
            let limit = MAX_ROW_BYTES as u64 + 1;
            match self.input.by_ref().take(limit).read_until(b'\n', &mut self.buffer) {
                Ok(0) => return Ok(None),
                Ok(_) => {}
                Err(error) => {
                    self.ended = true;
                    return Err(error.to_string());
                }
            }
            if self.buffer.len() > MAX_ROW_BYTES && !self.buffer.ends_with(b"\n") {
                self.ended = self.input.skip_until(b'\n').is_err();
                return Err(format!("the row is longer than {} MiB", MAX_ROW_BYTES >> 20));
            }
            if self.line == 1 && matches!(self.buffer[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
                self.ended = true;
                return Err("the file is UTF-16; save it as UTF-8".into());
            }
            let row = self.buffer.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&self.buffer);
            match row.trim_ascii() {
                [] => {}
                row @ [b'{', ..] => return parse_row(row).map(Some),
                [b'[', ..] => return Err("expected one object a line, not a JSON array".into()),
                _ => return Err("expected one JSON object on the line".into()),
            }
        }
    }
}

fn parse_row<T: DeserializeOwned>(row: &[u8]) -> Result<T, String> {
    let text = str::from_utf8(row).map_err(|error| {
        format!("byte {} is not UTF-8; save the file as UTF-8", error.valid_up_to() + 1)
    })?;
    serde_json::from_str(text).map_err(|error| {
        if text.contains("}\r{") {
            "lines end in a lone CR; save the file with LF or CRLF".into()
        } else {
            error.to_string().replace(" at line 1 column ", " at column ")
        }
    })
}

impl<R: BufRead, T: DeserializeOwned> Iterator for Rows<R, T> {
    type Item = Result<(usize, T), BadRow>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        match self.read_row() {
            Ok(row) => row.map(|row| Ok((self.line, row))),
            Err(cause) => Some(Err(BadRow { line: self.line, cause })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_keep_their_line_numbers_however_the_file_was_saved() {
        let file = b"\xEF\xBB\xBF{\"a\":1}\r\n\r\n[1]\r\n{\"a\":2}";
        let rows: Vec<_> = Rows::<_, serde_json::Value>::new(&file[..]).collect();
        assert_eq!(rows[0], Ok((1, serde_json::json!({"a": 1}))));
        assert_eq!(rows[1].as_ref().unwrap_err().line, 3);
        assert_eq!(rows[2], Ok((4, serde_json::json!({"a": 2}))));
        assert_eq!(rows.len(), 3);
        let old_mac = Rows::<_, serde_json::Value>::new(&b"{}\r{}\r"[..]).next().unwrap();
        assert!(old_mac.unwrap_err().cause.contains("lone CR"));
    }
}
