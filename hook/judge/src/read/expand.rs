//! From words to arguments: variables, substitutions, `~`, braces and splitting.

use balk_shells::Dialect;
use balk_shells::tree::{Command, Kind, Modifier, Part, Pipeline, Word};

use super::value::{Taint, Value};
use super::{Reader, braces};
use crate::{Origin, UNKNOWN, glob};

impl Reader<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], input: &Value) -> Vec<Value> {
        let mut values = Vec::with_capacity(words.len());
        for word in words {
            self.expand(&word.parts, input, true, &mut values);
        }
        values
    }

    /// Expands a word that the shell does not split, such as an assignment's value.
    pub(super) fn expand_whole(&mut self, parts: &[Part], input: &Value) -> Value {
        let mut values = Vec::new();
        self.expand(parts, input, false, &mut values);
        if values.len() == 1 { values.remove(0) } else { Value::joined(&values, " ") }
    }

    pub(super) fn expand(
        &mut self,
        parts: &[Part],
        input: &Value,
        split: bool,
        out: &mut Vec<Value>,
    ) {
        match parts {
            [Part::Quoted(text)] if self.dialect != Dialect::Nu => out.push(Value::of(text)),
            [Part::Bare(text)] if !text.bytes().any(|byte| b"~{*?[".contains(&byte)) => {
                out.push(Value::of(text));
            }
            _ => self.deeper(|reader| reader.expand_pieces(parts, input, split, out)),
        }
    }

    fn expand_pieces(&mut self, parts: &[Part], input: &Value, split: bool, out: &mut Vec<Value>) {
        let has_braces = split
            && parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains('{')));
        let mut words = vec![Value::default()];
        for (index, part) in parts.iter().enumerate() {
            let pieces = match part {
                Part::Bare(text) => vec![self.bare(text, index == 0, has_braces)],
                Part::Quoted(text) => vec![Value::of(text)],
                _ => self.expansion(part, input, split),
            };
            let bytes = pieces.iter().map(|piece| piece.len() + 64).sum::<usize>();
            if !self.spend(bytes.saturating_mul(words.len())) {
                return out.push(Value::unknown());
            }
            // Text around a list joins each of its items. That is fish's rule, and for a listing
            // of files it errs towards seeing more.
            words = match &pieces[..] {
                [] if parts.len() == 1 => return,
                [] => continue,
                [only] => {
                    words.iter_mut().for_each(|word| word.append(only));
                    continue;
                }
                _ if words.len() > 1 => {
                    let last = words.len() - 1;
                    words[last].append(&pieces[0]);
                    words.extend(pieces.into_iter().skip(1));
                    continue;
                }
                _ => pieces.iter().map(|piece| Value::joined([&words[0], piece], "")).collect(),
            };
        }
        for mut word in words {
            if self.dialect == Dialect::Zsh {
                strip_glob_qualifiers(&mut word);
            }
            if !has_braces {
                out.push(word);
            } else if let Some(texts) = braces::expand(&word) {
                self.spend(texts.iter().map(|text| text.len() + 64).sum());
                out.extend(texts.iter().map(|text| word.with_text(self.with_home(text))));
            } else {
                self.unreadable("its braces expand to too many words");
            }
        }
    }

    fn bare(&self, text: &str, starts_word: bool, has_braces: bool) -> Value {
        let mut expanded = match text.split_once("=~") {
            _ if !starts_word => text.into(),
            Some((name, rest)) if rest.is_empty() || rest.starts_with('/') => {
                format!("{name}={}{rest}", self.home())
            }
            _ => self.with_home(text),
        };
        if has_braces {
            expanded = braces::mark(&expanded);
        }
        Value { text: expanded, glob: glob::is_pattern(text), taint: Taint::default() }
    }

    /// `~` follows a HOME that the line has set.
    fn home(&self) -> &str {
        self.assigned("HOME").and_then(<[Value]>::first).map_or(self.world().home(), |home| home)
    }

    pub fn with_home(&self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('~') else { return text.into() };
        let (user, tail) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        match user {
            "" => format!("{}{tail}", self.home()),
            "+" => format!("{}{tail}", self.cwd),
            "root" => format!("/root{tail}"),
            _ if user.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) => {
                format!("/home/{user}{tail}")
            }
            _ => text.into(),
        }
    }

    fn expansion(&mut self, part: &Part, input: &Value, split: bool) -> Vec<Value> {
        let splits = |quoted: bool| split && !quoted;
        match part {
            Part::Bare(_) | Part::Quoted(_) => Vec::new(),
            Part::Variable { name, quoted, modifier } => {
                let values = self.modified(name, modifier, input);
                if values.iter().all(|value| value.is_empty()) {
                    self.emptied = Some(name.clone());
                }
                match splits(*quoted) && self.dialect == Dialect::Bash {
                    true => values.iter().flat_map(split_on_blanks).collect(),
                    false => values,
                }
            }
            // Nushell's `($name)`, which unlike a program's output may be known to be empty.
            Part::Substitution { body, .. }
                if let [Pipeline { commands, .. }] = &body[..]
                    && let [Command { kind: Kind::Expression(words), .. }] = &commands[..]
                    && let [word] = &words[..]
                    && self.dialect == Dialect::Nu
                    && matches!(word.parts[..], [Part::Variable { .. }]) =>
            {
                self.expansion(&word.parts[0], input, split)
            }
            Part::Substitution { body, quoted } => {
                let output = self.substitute(body, input);
                match output.trim_end() {
                    "" => vec![output.with_text(UNKNOWN)],
                    _ if splits(*quoted) && self.dialect != Dialect::Fish => {
                        split_on_blanks(&output)
                    }
                    _ if splits(*quoted) || output.glob => output.items(),
                    text => vec![output.with_text(text)],
                }
            }
            Part::Process(body) => {
                let output = self.substitute(body, input);
                vec![self.as_file(output)]
            }
            Part::Opaque(inner) => {
                let taint = self.expand_whole(inner, input).taint;
                vec![Value { taint, ..Value::unknown() }]
            }
            Part::List(words) => self.expand_all(words, input),
            Part::Closure { parameters, body } => {
                let output = self.subshell(|reader| {
                    for name in parameters.iter().take(1).map(String::as_str).chain(["in", "it"]) {
                        reader.set(name, input.items());
                    }
                    reader.list(body, input)
                });
                vec![Value { taint: output.taint, ..Value::unknown() }]
            }
        }
    }

    fn substitute(&mut self, body: &balk_shells::tree::List, input: &Value) -> Value {
        let outer = (self.emptied.take(), self.call);
        let output = self.subshell(|reader| reader.list(body, input));
        (self.emptied, self.call) = outer;
        output
    }

    fn modified(&mut self, name: &str, modifier: &Modifier, input: &Value) -> Vec<Value> {
        let piped = || (name == "in" && self.dialect == Dialect::Nu).then(|| input.items());
        let known = self.variable(name).or_else(piped);
        let is_empty = known.as_ref().is_some_and(|all| all.iter().all(|value| value.is_empty()));
        let (Modifier::Default(operand) | Modifier::Required(operand) | Modifier::Other(operand)) =
            modifier
        else {
            return known.unwrap_or_else(|| vec![unknown_variable(name)]);
        };
        let operand = self.expand_whole(operand, input);
        match (modifier, known) {
            (Modifier::Default(_), _) if is_empty => vec![operand],
            (Modifier::Default(_), None) if !operand.is_empty() => vec![operand],
            (Modifier::Default(_) | Modifier::Required(_), Some(values)) if !is_empty => values,
            (_, Some(ref values))
                if let [value] = &values[..]
                    && let Some(text) = trimmed(value, &operand) =>
            {
                vec![value.with_text(text)]
            }
            (_, known) => {
                vec![Value {
                    taint: Value::joined(known.iter().flatten(), "").taint,
                    ..Value::unknown()
                }]
            }
        }
    }

    /// A variable's items, if they can be told.
    pub fn variable(&self, name: &str) -> Option<Vec<Value>> {
        if let Some(values) = self.assigned(name) {
            return Some(values.to_vec());
        }
        if let Some(value) = self.remembered_variable(name) {
            return Some(vec![value]);
        }
        let text = match name {
            "env" if self.dialect == Dialect::Nu => return Some(vec![Value::environment()]),
            "@" | "*" | "argv" => return self.parameters.clone(),
            _ if name.starts_with(|first: char| first.is_ascii_digit()) => {
                let index = name.parse::<usize>().ok()?.checked_sub(1)?;
                let given = self.parameters.as_ref()?.get(index).cloned();
                // A script that lacks an argument nearly always stops to say so.
                return given
                    .or_else(|| (!self.stored).then(Value::default))
                    .map(|value| vec![value]);
            }
            "HOME" => self.world().home().into(),
            "PWD" => self.cwd.to_string(),
            "IFS" => " ".into(),
            _ if is_secret_variable(name) => return None,
            // A stored script may get its variables from files that were not read.
            _ => match self.world().variable(name) {
                Some(text) if !(self.stored && text.is_empty()) => text,
                _ if name == "TMPDIR" => "/tmp".into(),
                _ if name == "SHELL" => "/bin/bash".into(),
                _ if name == "HISTFILE" => format!("{}/.bash_history", self.home()),
                _ if name == "XDG_CONFIG_HOME" => format!("{}/.config", self.home()),
                _ if name == "USER" => "user".into(),
                _ => return None,
            },
        };
        Some(vec![Value::of(text)])
    }
}

/// What `${name%pattern}`, `${name#pattern}`, their doubled forms, and zsh's `:h` leave.
fn trimmed<'v>(value: &'v str, operation: &str) -> Option<&'v str> {
    if value.is_empty()
        || value.len() > 256
        || operation.len() > 64
        || operation.contains(UNKNOWN)
        || value.contains(UNKNOWN)
    {
        return None;
    }
    let pattern = operation.trim_start_matches(['%', '#']);
    let mut cuts = (0..=value.len()).filter(|at| value.is_char_boundary(*at));
    let ends = |at: &usize| glob::matches(pattern, &value[*at..]);
    let starts = |at: &usize| glob::matches(pattern, &value[..*at]);
    Some(match &operation[..operation.len() - pattern.len()] {
        "%" => &value[..cuts.rfind(ends).unwrap_or(value.len())],
        "%%" => &value[..cuts.find(ends).unwrap_or(value.len())],
        "#" => &value[cuts.find(starts).unwrap_or(0)..],
        "##" => &value[cuts.rfind(starts).unwrap_or(0)..],
        _ => {
            let outer = operation.strip_prefix(":h")?;
            let folder = value
                .rsplit_once('/')
                .map(|(folder, _)| if folder.is_empty() { "/" } else { folder })?;
            return if outer.is_empty() { Some(folder) } else { trimmed(folder, outer) };
        }
    })
}

/// The live values of these are never read, so that they cannot reach a message or the log.
fn is_secret_variable(name: &str) -> bool {
    ["SECRET", "TOKEN", "PASSW", "_KEY"].iter().any(|word| name.contains(word))
}

fn unknown_variable(name: &str) -> Value {
    // Most tokens exist to be sent. These never are: they sign requests, or are keys themselves.
    let never_sent = name.contains("SECRET_ACCESS_KEY") || name.contains("PRIVATE_KEY");
    let origin = if never_sent { Origin::Secret } else { Origin::Private };
    let taint = is_secret_variable(name).then(|| Taint::of(origin, &format!("${name}")));
    Value { taint: taint.unwrap_or_default(), ..Value::unknown() }
}

fn split_on_blanks(value: &Value) -> Vec<Value> {
    let piece = |text: &str| Value { glob: glob::is_pattern(text), ..value.with_text(text) };
    let mut pieces: Vec<Value> = value.split_ascii_whitespace().map(piece).collect();
    // `rm$IFS-rf`: the blank itself parts its neighbours.
    if pieces.is_empty() && !value.is_empty() {
        pieces.push(Value::of(" "));
    }
    pieces
}

/// `*(D)` and `*(.N)` choose among the matches; the pattern before them is what counts.
fn strip_glob_qualifiers(word: &mut Value) {
    if word.glob
        && word.ends_with(')')
        && let Some(open) = word.rfind('(')
        && !word[open..].contains('|')
    {
        let narrows = word[open..].contains(|letter: char| "mLa[".contains(letter));
        word.text.truncate(open);
        word.text.extend(narrows.then_some(UNKNOWN));
    }
}
