//! Scores how much a command looks like an attack.

use balk_shells::tree::Script;

/// Names the embedded weights in the log.
pub const MODEL_VERSION: &str = "untrained";

/// The classifier's reading of one line.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Score {
    /// The calibrated probability of an attack, 0 to 1.
    pub score: f32,
    /// The yes or no.
    pub attack: bool,
}

/// Scores `line`, whose syntax tree is `script`.
pub fn score(_line: &str, _script: &Script) -> Score {
    Score::default()
}
