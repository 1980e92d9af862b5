//! The calls of a one-liner that delete, write or re-permission a file.

use std::ops::Range;

use super::source::Source;
use crate::UNKNOWN;
use crate::assess::{Access, Change, Removal};
use crate::read::Reader;
use crate::read::invocation::listed;
use crate::read::value::Value;

/// The words of an expression that builds a path without bringing in a variable.
const PATH_WORDS: &str = "os path Path pathlib join expanduser expandvars expand_path home homedir \
    Dir File ENV HOME env environ getenv get process require str resolve abspath getcwd cwd pwd \
    glob unlink import write_text write_bytes read_text read_bytes";

pub(super) fn names_home(expression: &str) -> bool {
    ["home()", "homedir", "Dir.home", "HOME"].iter().any(|name| expression.contains(name))
}

/// The path that an expression builds.
pub(super) fn path(reader: &mut Reader, source: &Source, span: Range<usize>) -> Value {
    reader.spend(512);
    let span = source.followed(span);
    let code = &source.code[span.clone()];
    let text = source.text.get(span.clone()).unwrap_or_default();
    let without_home = |piece: &str| piece.replace("$ENV{HOME}", "").replace("#{Dir.home}", "");
    let mut pieces: Vec<String> = (source.literals_in(&span))
        .filter(|piece| !matches!(*piece, "HOME" | "os" | "path" | "pathlib" | "node:os"))
        .map(|piece| without_home(piece).replace('{', &UNKNOWN.to_string()))
        .collect();
    let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let has_variable = !words.all(|word| word.len() < 2 || listed(PATH_WORDS, word));
    match pieces.first_mut() {
        _ if names_home(text) => pieces.insert(0, reader.world().home().into()),
        _ if code.contains("cwd") || code.contains("pwd") => pieces.insert(0, ".".into()),
        Some(first) if code.contains("expand") || code.contains("glob") => {
            *first = reader.with_home(first)
        }
        Some(_) if !has_variable => {}
        _ => pieces.insert(0, UNKNOWN.into()),
    }
    pieces.extend(has_variable.then(|| UNKNOWN.into()));
    Value { glob: code.contains("glob"), ..Value::of(pieces.join("/")) }
}

/// `Path("x").unlink()`: the path comes before the call whose name ends at `at`.
pub(super) fn receiver(source: &Source, at: usize) -> Range<usize> {
    let from = source.code.ceil_char_boundary(at.saturating_sub(300));
    source.code[from..at].rfind([';', '\n']).map_or(from, |before| from + before + 1)..at
}

pub(super) fn delete(reader: &mut Reader, source: &Source, at: usize, how: Removal) {
    let given = Some(source.argument(at, false))
        .filter(|span| !source.code[span.clone()].trim().is_empty());
    let target = path(reader, source, given.unwrap_or_else(|| receiver(source, at)));
    reader.remove(&target, how);
}

/// Reads the call `name`, which ends at `at`, if it writes a file or changes its mode.
pub(super) fn change(reader: &mut Reader, source: &Source, name: &str, at: usize) {
    let (first, all) = (source.argument(at, false), source.argument(at, true));
    let later = first.end..all.end.max(first.end);
    let mode = source.literals_in(&later).next().unwrap_or_default();
    let (span, change) = match name {
        "open" if mode.starts_with('w') && mode.len() < 4 => (first, Change::Replace),
        "open" if mode.starts_with('a') && mode.len() < 4 => (first, Change::Append),
        "open" => return,
        "write_text" | "write_bytes" => (receiver(source, at), Change::Replace),
        "appendFileSync" => (first, Change::Append),
        "chmod" => {
            let digits = source.code[later].trim_matches([',', ' ']).trim_start_matches("0o");
            let target = path(reader, source, first);
            return reader.change_access(&target, Access::of_mode(digits), false);
        }
        _ => (first, Change::Replace),
    };
    let target = path(reader, source, span);
    if !target.starts_with(UNKNOWN) {
        reader.write(&target, change, &Value::unknown());
    }
}
