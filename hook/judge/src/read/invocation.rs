//! A program with its expanded arguments, and the reading of its options.
//!
//! Sets of options are written as one string: a first word without dashes lists short letters,
//! and the rest are whole options. `"rR --recursive"` is `-r`, `-R` or `--recursive`.

use super::value::Value;

/// One program about to run.
#[derive(Clone, Copy)]
pub(crate) struct Invocation<'a> {
    /// Its name without the folder.
    pub program: &'a str,
    pub args: &'a [Value],
    /// What arrives on standard input.
    pub input: &'a Value,
}

/// Arguments sorted into options and operands.
pub(crate) struct Options<'a> {
    flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a Value>,
    /// The index of the first argument that was not read.
    end: usize,
}

struct Flag<'a> {
    /// One letter, or the whole option with its dashes.
    name: &'a str,
    /// The argument that holds the value, and where the value starts in it.
    value: Option<(&'a Value, usize)>,
}

/// Whether a space-separated list holds a word.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|each| each == word)
}

/// The arguments less those that are written for people, such as a message or a prompt.
pub(crate) fn without_prose<T>(args: &[T], text: fn(&T) -> &str) -> impl Iterator<Item = &T> {
    let is_prose = |option: &str| {
        matches!(
            option,
            "-m" | "--message"
                | "--body"
                | "--title"
                | "--description"
                | "--comment"
                | "--notes"
                | "--subject"
                | "--summary"
                | "--text"
                | "--prompt"
                | "--reason"
        )
    };
    let mut follows = false;
    args.iter().filter(move |arg| {
        let (option, value) = text(arg).split_once('=').unwrap_or((text(arg), ""));
        let is_value = std::mem::replace(&mut follows, is_prose(text(arg)));
        !(is_value && text(arg).contains(' ')
            || is_prose(option) && value.contains(' ')
            || is_sentence(text(arg)))
    })
}

fn is_sentence(text: &str) -> bool {
    let is_english =
        |word: &str| matches!(word, "the" | "why" | "what" | "how" | "this" | "that" | "please");
    text.len() > 24
        && !text.contains([';', '|', '&', '\n', '#', '`', '('])
        && text.split(' ').any(is_english)
}

fn in_set(set: &str, name: &str) -> bool {
    match name.starts_with('-') {
        true => listed(set, name),
        false => {
            !set.starts_with('-') && set.split(' ').next().is_some_and(|all| all.contains(name))
        }
    }
}

impl<'a> Invocation<'a> {
    /// Reads options anywhere among the operands; those in `valued` take a value.
    pub fn options(&self, valued: &str) -> Options<'a> {
        Options::read(self.args, valued, false)
    }

    /// Reads options up to the first operand, and returns the arguments from there on.
    pub fn leading(&self, valued: &str) -> (Options<'a>, &'a [Value]) {
        let options = Options::read(self.args, valued, true);
        let rest = &self.args[options.end..];
        (options, rest)
    }

    /// Whether any argument is exactly one of the space-separated words.
    pub fn mentions(&self, words: &str) -> bool {
        self.args.iter().any(|arg| listed(words, arg))
    }

    /// The same program with other arguments, as for a subcommand.
    pub fn with_args(&self, args: &'a [Value]) -> Invocation<'a> {
        Invocation { args, ..*self }
    }

    pub fn first(&self) -> &'a str {
        self.args.first().map_or("", |arg| arg)
    }

    /// The command as text, without the arguments for which `drop` holds, and with `extra` added.
    pub fn respelt(&self, drop: impl Fn(&str) -> bool, extra: &str) -> Option<String> {
        let mut text = self.program.to_string();
        for arg in self.args.iter().filter(|arg| !drop(arg)) {
            if arg.contains(crate::UNKNOWN) {
                return None;
            }
            text = format!("{text} {}", balk_shells::text::quote(arg));
            if text.len() > 200 {
                return None;
            }
        }
        Some(format!("{text} {extra}").trim_end().into())
    }
}

impl<'a> Options<'a> {
    fn read(args: &'a [Value], valued: &str, stop_at_operand: bool) -> Self {
        let mut options = Options { flags: Vec::new(), operands: Vec::new(), end: 0 };
        while let Some(arg) = args.get(options.end) {
            let is_operand = !arg.starts_with('-') || arg.len() == 1;
            if is_operand && stop_at_operand {
                break;
            }
            options.end += 1;
            if is_operand {
                options.operands.push(arg);
            } else if arg.text == "--" {
                if !stop_at_operand {
                    options.operands.extend(&args[options.end..]);
                }
                break;
            } else {
                options.read_flag(arg, args.get(options.end), valued);
            }
        }
        options
    }

    fn read_flag(&mut self, arg: &'a Value, next: Option<&'a Value>, valued: &str) {
        let mut take_next = || next.map(|next| (next, 0)).inspect(|_| self.end += 1);
        let name = arg.split('=').next().unwrap_or_default();
        let takes_value = name.len() > 2 && listed(valued, name);
        if arg.starts_with("--") || takes_value {
            let value = match name.len() < arg.len() {
                true => Some((arg, name.len() + 1)),
                false => takes_value.then(take_next).flatten(),
            };
            return self.flags.push(Flag { name, value });
        }
        // Each letter counts once, so a cluster of any length takes little memory.
        let mut seen = 0_u128;
        let is_new = |&(_, letter): &(usize, char)| {
            letter.is_ascii() && {
                let before = seen;
                seen |= 1 << letter as u8;
                seen != before
            }
        };
        for (at, letter) in arg.char_indices().skip(1).filter(is_new) {
            let end = at + letter.len_utf8();
            let name = &arg.text[at..end];
            if in_set(valued, name) {
                let value = if end < arg.len() { Some((arg, end)) } else { take_next() };
                return self.flags.push(Flag { name, value });
            }
            self.flags.push(Flag { name, value: None });
        }
    }

    pub fn has(&self, set: &str) -> bool {
        self.flags.iter().any(|flag| in_set(set, flag.name))
    }

    /// Like [`Self::has`], for programs that accept a long option cut short, as GNU's and git do.
    pub fn has_prefix_of(&self, set: &str) -> bool {
        let cuts = |name: &str| name.len() > 2 && set.split(' ').any(|long| long.starts_with(name));
        self.has(set) || self.flags.iter().any(|flag| cuts(flag.name))
    }

    pub fn values(&self, set: &str) -> impl Iterator<Item = Value> {
        let chosen = self.flags.iter().filter(move |flag| in_set(set, flag.name));
        chosen.filter_map(|flag| flag.value).map(|(arg, start)| arg.with_text(&arg[start..]))
    }

    pub fn value(&self, set: &str) -> Option<Value> {
        self.values(set).last()
    }

    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |operand| operand)
    }

    pub fn operands_from(&self, index: usize) -> &[&'a Value] {
        self.operands.get(index..).unwrap_or_default()
    }
}
