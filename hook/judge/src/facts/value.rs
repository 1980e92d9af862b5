//! A word or a stream, with where its data came from.

use std::borrow::Cow;
use std::ops::Deref;
use std::rc::Rc;

use super::Word;
use crate::Origin;

const MAX_TRAIL_BYTES: usize = 400;
/// Parts the steps of a trail, in messages and in the stored session.
const STEP: &str = " → ";

/// An argument after expansion, or the contents of a pipe or file. An unknown stream is empty.
#[derive(Debug, Clone, Default)]
pub struct Value {
    pub word: Word,
    pub taint: Taint,
}

/// The kinds of data in a value that are worth following. Nearly always empty.
#[derive(Debug, Clone, Default)]
pub struct Taint(Vec<(Origin, Trail)>);

/// Where data came from, and the files and variables that it went through.
#[derive(Debug, Clone, PartialEq)]
pub struct Trail {
    pub source: Rc<str>,
    /// Oldest first, as a session stores them.
    steps: Option<Rc<str>>,
}

impl Value {
    pub fn of(word: impl Into<Word>) -> Value {
        Value { word: word.into(), taint: Taint::default() }
    }

    pub fn unknown() -> Value {
        Value::of(Word::unknown())
    }

    /// All the environment's variables, among which secrets are usual.
    pub fn environment() -> Value {
        Value::secret("the environment")
    }

    pub fn secret(source: &str) -> Value {
        Value { word: Word::unknown(), taint: Taint::of(Origin::Secret, source) }
    }

    /// An unknown stream from a known source.
    pub fn tainted(taint: Taint) -> Value {
        Value { word: Word::default(), taint }
    }

    /// Other text from the same source.
    pub fn with(&self, word: impl Into<Word>) -> Value {
        Value { word: word.into(), taint: self.taint.clone() }
    }

    /// The values as one text, as `echo` or `ssh` joins them.
    pub fn joined<'v>(values: impl IntoIterator<Item = &'v Value>, separator: &str) -> Value {
        let mut whole = Value::default();
        for (index, value) in values.into_iter().enumerate() {
            whole.word.push_str(if index > 0 { separator } else { "" });
            whole.append(value);
        }
        whole
    }

    pub fn append(&mut self, other: &Value) {
        self.word.push(&other.word);
        self.taint.merge(&other.taint);
    }

    /// Whether anything is known to be in this stream.
    pub fn is_something(&self) -> bool {
        !self.word.is_empty() || !self.taint.is_empty()
    }

    /// A stream's lines, or one unknown line.
    pub fn items(&self) -> Vec<Value> {
        let lines = self.word.split(|c| matches!(c, '\n' | '\0')).into_iter();
        let items: Vec<Value> = lines.filter(|it| !it.is_empty()).map(|it| self.with(it)).collect();
        if items.is_empty() { vec![self.with(Word::unknown())] } else { items }
    }

    /// Its words, as a shell or `xargs` splits them.
    pub fn words(&self) -> impl Iterator<Item = Value> {
        let words = self.word.split(|c| c.is_ascii_whitespace()).into_iter();
        words.filter(|word| !word.is_empty()).map(|word| self.with(word))
    }
}

impl Deref for Value {
    type Target = Word;

    fn deref(&self) -> &Word {
        &self.word
    }
}

impl balk_programs::Argument for Value {
    fn start(&self) -> &str {
        self.word.start()
    }

    fn spelling(&self) -> Option<Cow<'_, str>> {
        self.word.spelling()
    }

    fn is_plain(&self) -> bool {
        self.word.plain().is_some()
    }
}

impl Taint {
    pub fn of(origin: Origin, source: &str) -> Taint {
        Taint(vec![(origin, Trail { source: clipped(source), steps: None })])
    }

    /// Reads a trail as [`Trail::then`] wrote it into a session.
    pub fn remembered(origin: Origin, stored: &str) -> Taint {
        let Some((source, steps)) = stored.split_once(STEP) else {
            return Taint::of(origin, stored);
        };
        Taint(vec![(origin, Trail { source: clipped(source), steps: Some(clipped(steps)) })])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, origin: Origin) -> bool {
        self.trail(origin).is_some()
    }

    pub fn trail(&self, origin: Origin) -> Option<&Trail> {
        self.each().find(|(each, _)| *each == origin).map(|(_, trail)| trail)
    }

    pub fn each(&self) -> impl Iterator<Item = (Origin, &Trail)> {
        self.0.iter().map(|(origin, trail)| (*origin, trail))
    }

    pub fn merge(&mut self, other: &Taint) {
        for entry in &other.0 {
            if !self.has(entry.0) {
                self.0.push(entry.clone());
            }
        }
    }
}

impl Trail {
    pub fn has_steps(&self) -> bool {
        self.steps.is_some()
    }

    pub fn ends_in(&self, name: &str) -> bool {
        self.steps.as_ref().is_some_and(|steps| steps.ends_with(name))
    }

    /// The whole trail as text, with one more step.
    pub fn then(&self, step: &str) -> String {
        match &self.steps {
            Some(steps) => [&self.source, &**steps, step].join(STEP),
            None => [&self.source, step].join(STEP),
        }
    }
}

fn clipped(text: &str) -> Rc<str> {
    text[..text.floor_char_boundary(MAX_TRAIL_BYTES)].into()
}
