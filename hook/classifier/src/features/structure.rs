//! Features of the syntax tree: which programs run, and whether one is handed a shell.
//!
//! The kinds of a program's paths and arguments, and what feeds what, were turned down: beside
//! n-grams they cost time and added nothing in cross-validation.

use balk_shells::Dialect;
use balk_shells::tree::{Command, Kind, Part, Script, Word};

use super::{hash, join};

// How much each kind of feature counts, where an n-gram counts for 1.
const PROGRAM: u8 = 4;
const SHELL: u8 = 8;

/// A feature, and the byte of the line that it belongs to.
pub(super) struct Mark {
    pub at: usize,
    pub value: u8,
    pub hash: u64,
}

/// The tree's features, in the order of the text.
pub(super) fn marks(script: &Script) -> Vec<Mark> {
    let mut marks = Vec::with_capacity(16);
    script.each_command(&mut |command| add_marks(command, &mut marks));
    marks.sort_by_key(|mark| mark.at);
    marks
}

fn add_marks(command: &Command, marks: &mut Vec<Mark>) {
    let Kind::Simple { assignments, words } = &command.kind else { return };
    let words = match &words[..] {
        [first, rest @ ..] if first.bare() == Some("sudo") && !rest.is_empty() => rest,
        words => words,
    };
    let mut given = &words[..0];
    if let [first, arguments @ ..] = words {
        let path = first.parts.first().and_then(Part::text).unwrap_or("");
        let name = path.as_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        marks.push(Mark { at: first.span.start, value: PROGRAM, hash: join(3, hash(name)) });
        if !only_looks(name) {
            given = arguments;
        }
    }
    let values = assignments.iter().map(|assignment| &assignment.value);
    for word in values.chain(given).filter(|word| names_shell(word)) {
        marks.push(Mark { at: word.span.start, value: SHELL, hash: join(6, 0) });
    }
}

/// Whether a shell's name is mere text to this program.
fn only_looks(program: &[u8]) -> bool {
    matches!(program, b"grep" | b"egrep" | b"pgrep" | b"pkill" | b"cat" | b"head" | b"tail")
        || matches!(program, b"ls" | b"file" | b"stat" | b"ldd" | b"readlink" | b"which" | b"type")
}

/// Whether a shell is named anywhere in the word, as in `--editor=/bin/sh` or `exec "bash"`.
fn names_shell(word: &Word) -> bool {
    let is_gap = |letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter);
    let is_shell = |name: &str| {
        name.ends_with("sh")
            && (Dialect::from_name(name).is_some() || matches!(name, "csh" | "tcsh"))
    };
    let texts = word.parts.iter().filter_map(Part::text);
    let mut likely = texts.filter(|text| text.as_bytes().array_windows().any(|pair| pair == b"sh"));
    likely.any(|text| text.split(is_gap).any(is_shell))
}
