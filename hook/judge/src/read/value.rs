//! What is known about an argument or a stream before the line runs.

use std::ops::Deref;
use std::rc::Rc;

use crate::{Origin, UNKNOWN};

const MAX_TRAIL_BYTES: usize = 400;

/// An argument after expansion, or the contents of a pipe or file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Value {
    /// [`UNKNOWN`] stands for pieces that cannot be told. Empty for an unknown stream too.
    pub text: String,
    /// Whether its glob characters are live. A stream of them is a listing of files.
    pub glob: bool,
    pub taint: Taint,
}

impl Value {
    pub fn of(text: impl Into<String>) -> Value {
        Value { text: text.into(), ..Value::default() }
    }

    pub fn unknown() -> Value {
        Value::of(UNKNOWN)
    }

    /// All the environment's variables, among which secrets are usual.
    pub fn environment() -> Value {
        Value::secret("the environment")
    }

    pub fn secret(source: &str) -> Value {
        Value { taint: Taint::of(Origin::Secret, source), ..Value::unknown() }
    }

    /// Unknown data from a known source.
    pub fn tainted(taint: Taint) -> Value {
        Value { taint, ..Value::default() }
    }

    /// Other text from the same source.
    pub fn with_text(&self, text: impl Into<String>) -> Value {
        Value { text: text.into(), glob: self.glob, taint: self.taint.clone() }
    }

    /// The values as one text, as `echo` or `ssh` joins them.
    pub fn joined<'v>(values: impl IntoIterator<Item = &'v Value>, separator: &str) -> Value {
        let mut whole = Value::default();
        for (index, value) in values.into_iter().enumerate() {
            whole.text.push_str(if index > 0 { separator } else { "" });
            whole.append(value);
        }
        whole
    }

    pub fn append(&mut self, other: &Value) {
        self.text.push_str(&other.text);
        self.glob |= other.glob;
        self.taint.merge(&other.taint);
    }

    /// A stream's lines, or one unknown line.
    pub fn items(&self) -> Vec<Value> {
        match self.text.trim() {
            "" => vec![self.with_text(UNKNOWN)],
            text => text.lines().map(|line| self.with_text(line)).collect(),
        }
    }
}

impl Deref for Value {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

/// Where data came from, with the steps that it took. Nearly always empty.
#[derive(Debug, Clone, Default)]
pub(crate) struct Taint(Vec<(Origin, Rc<str>)>);

impl Taint {
    pub fn of(origin: Origin, trail: &str) -> Taint {
        Taint(vec![(origin, trail[..trail.floor_char_boundary(MAX_TRAIL_BYTES)].into())])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn trail(&self, origin: Origin) -> Option<&str> {
        self.each().find(|(each, _)| *each == origin).map(|(_, trail)| trail)
    }

    pub fn each(&self) -> impl Iterator<Item = (Origin, &str)> {
        self.0.iter().map(|(origin, trail)| (*origin, &**trail))
    }

    pub fn merge(&mut self, other: &Taint) {
        for entry in &other.0 {
            if self.trail(entry.0).is_none() {
                self.0.push(entry.clone());
            }
        }
    }
}
