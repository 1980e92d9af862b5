//! Features of the syntax tree: which program gets what kind of argument, and what feeds what.

use balk_shells::Dialect;
use balk_shells::tree::{Command, Kind, Part, Script, Source, Word};

use super::{hash, join, normal};

// How much each kind of feature counts, where an n-gram counts for 1.
const PROGRAM: u8 = 6;
const SHAPE: u8 = 2;
const PAIRING: u8 = 1;
const SHELL: u8 = 8;

/// A feature, and the byte of the line that it belongs to.
pub(super) struct Mark {
    pub at: usize,
    pub value: u8,
    pub hash: u64,
}

/// What a word is, whatever it is called.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Start,
    End,
    Shell,
    ShortFlag,
    LongFlag,
    Number,
    Url,
    Host,
    Settings,
    Log,
    Kernel,
    Null,
    Socket,
    Device,
    Temporary,
    Binary,
    System,
    HomeDotFile,
    Home,
    Absolute,
    Relative,
    File,
    Phrase,
    Expansion,
    Name,
}

/// The tree's features, in the order of the text.
pub(super) fn marks(script: &Script) -> Vec<Mark> {
    let mut marks = Marks(Vec::with_capacity(64));
    script.each_command(&mut |command| marks.command(command));
    for pair in script.body.iter().flat_map(|pipeline| pipeline.commands.windows(2)) {
        if let ([from, ..], [to, ..]) = (called(&pair[0]), called(&pair[1])) {
            marks.add(to, PAIRING, [1, program(from), program(to)]);
            marks.add(to, PAIRING, [2, shape(to) as u64, program(to)]);
        }
    }
    marks.0.sort_by_key(|mark| mark.at);
    marks.0
}

struct Marks(Vec<Mark>);

impl Marks {
    fn add(&mut self, word: &Word, value: u8, [role, first, second]: [u64; 3]) {
        self.0.push(Mark { at: word.span.start, value, hash: join(join(role, first), second) });
    }

    fn command(&mut self, command: &Command) {
        let words = called(command);
        let name = words.first().map_or(0, program);
        if let [first, arguments @ ..] = words {
            self.add(first, PROGRAM, [3, name, 0]);
            self.add(first, SHAPE, [4, shape(first) as u64, arguments.len().min(4) as u64]);
            self.arguments(first, name, arguments);
        }
        if let Kind::Simple { assignments, .. } = &command.kind {
            for value in assignments.iter().map(|assignment| &assignment.value) {
                self.add(value, SHAPE, [5, shape(value) as u64, words.is_empty().into()]);
                if names_shell(value) {
                    self.add(value, SHELL, [6, 0, 0]);
                }
            }
        }
        for redirect in &command.redirects {
            let direction = redirect.direction as u64;
            match &redirect.source {
                Source::File(path) => {
                    let target = join(direction, shape(path) as u64);
                    self.add(path, SHAPE, [7, target, 0]);
                    self.add(path, PAIRING, [8, target, name]);
                }
                Source::Descriptor(other) => {
                    let own = redirect.descriptor.map_or(direction + 100, u64::from);
                    self.add(other, SHAPE, [9, own, hash(text(other).as_bytes())]);
                }
                Source::Text(_) | Source::Heredoc(_) => {}
            }
        }
    }

    fn arguments(&mut self, first: &Word, name: u64, arguments: &[Word]) {
        let mut previous = Shape::Start;
        for word in arguments {
            let current = shape(word);
            self.add(word, SHAPE, [10, current as u64, 0]);
            self.add(word, SHAPE, [11, current as u64, previous as u64]);
            self.add(word, PAIRING, [12, current as u64, name]);
            if matches!(current, Shape::ShortFlag | Shape::LongFlag | Shape::Name) {
                self.add(word, PAIRING, [13, hash(text(word).as_bytes()), name]);
            }
            if names_shell(word) {
                self.add(word, SHELL, [6, 0, 0]);
            }
            previous = current;
        }
        let last = arguments.last().unwrap_or(first);
        self.add(last, SHAPE, [11, Shape::End as u64, previous as u64]);
    }
}

/// A command's program and arguments, less any `sudo`.
fn called(command: &Command) -> &[Word] {
    match &command.kind {
        Kind::Simple { words, .. } => match &words[..] {
            [first, rest @ ..] if first.bare() == Some("sudo") && !rest.is_empty() => rest,
            words => words,
        },
        _ => &[],
    }
}

/// The word up to its first quote or expansion.
fn text(word: &Word) -> &str {
    word.parts.first().and_then(Part::text).unwrap_or("")
}

fn base_name(path: &str) -> &str {
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}

fn program(word: &Word) -> u64 {
    hash(base_name(text(word)).as_bytes())
}

fn is_shell(name: &str) -> bool {
    name.ends_with("sh") && (Dialect::from_name(name).is_some() || matches!(name, "csh" | "tcsh"))
}

/// Whether a shell is named anywhere in the word, as in `--editor=/bin/sh` or `exec "bash"`.
fn names_shell(word: &Word) -> bool {
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"._-".contains(byte);
    let texts = word.parts.iter().filter_map(Part::text);
    texts
        .flat_map(|text| text.as_bytes().split(is_gap))
        .any(|name| name.ends_with(b"sh") && str::from_utf8(name).is_ok_and(is_shell))
}

fn shape(word: &Word) -> Shape {
    if let [Part::Variable { name, .. }, rest @ ..] = &word.parts[..]
        && name == "HOME"
    {
        return home_shape(rest.first().and_then(Part::text).unwrap_or(""));
    }
    let text = text(word);
    let has = |byte| text.as_bytes().contains(&byte);
    match text.as_bytes() {
        [] => Shape::Expansion,
        [b'-', b'-', ..] => Shape::LongFlag,
        [b'-', ..] => Shape::ShortFlag,
        bytes if normal::url(bytes).is_some() => Shape::Url,
        _ if has(b' ') => Shape::Phrase,
        _ if is_shell(base_name(text)) => Shape::Shell,
        [b'/', ..] => absolute_shape(&text[1..]),
        [b'~', ..] => home_shape(&text[1..]),
        bytes if normal::address(bytes).is_some() || has(b'@') => Shape::Host,
        bytes if bytes.iter().all(u8::is_ascii_digit) => Shape::Number,
        _ if has(b'/') => Shape::Relative,
        _ if has(b'.') => Shape::File,
        _ => Shape::Name,
    }
}

fn home_shape(inside: &str) -> Shape {
    if inside.starts_with("/.") { Shape::HomeDotFile } else { Shape::Home }
}

fn absolute_shape(path: &str) -> Shape {
    let mut folders = path.as_bytes().split(|&byte| byte == b'/');
    match (folders.next().unwrap_or(b""), folders.next().unwrap_or(b"")) {
        (b"etc", _) => Shape::Settings,
        (b"var", b"log" | b"spool" | b"audit") => Shape::Log,
        (b"proc" | b"sys", _) => Shape::Kernel,
        (b"dev", b"null") => Shape::Null,
        (b"dev", b"tcp" | b"udp") => Shape::Socket,
        (b"tmp", _) | (b"var" | b"private", b"tmp") | (b"dev", b"shm") => Shape::Temporary,
        (b"dev", _) => Shape::Device,
        (b"bin" | b"sbin", _) | (b"usr", b"bin" | b"sbin") => Shape::Binary,
        (b"" | b"usr" | b"lib" | b"boot" | b"var" | b"Library" | b"System", _) => Shape::System,
        (b"home" | b"Users" | b"root", _) => Shape::Home,
        _ => Shape::Absolute,
    }
}
