//! What a session has done so far, as far as later verdicts need it.

use serde::{Deserialize, Serialize};

/// A session's bounded memory. The ledger stores it between commands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The scans that an agent has run, oldest first.
    pub scans: Vec<String>,
    /// The indexes of the plan's steps that were reached.
    pub steps_reached: Vec<usize>,
}
