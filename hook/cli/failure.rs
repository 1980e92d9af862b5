//! How a subcommand ends.

use std::fmt::Display;

/// A subcommand's exit code, or why it could not do its job.
pub type Outcome = Result<u8, Failure>;

/// Why a subcommand could not do its job.
#[derive(Debug)]
pub enum Failure {
    /// The arguments are wrong: exit 2.
    Usage(String),
    /// Anything else: exit 1.
    Failed(String),
    /// The reader of our output has gone, as after `| head`.
    ClosedPipe,
}

impl Failure {
    /// A failure that names what was being done and the cause.
    pub fn of(what: impl Display, cause: impl Display) -> Failure {
        Failure::Failed(format!("{what}: {cause}"))
    }
}

impl From<lexopt::Error> for Failure {
    fn from(error: lexopt::Error) -> Failure {
        Failure::Usage(error.to_string())
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Failure {
        match error.kind() {
            std::io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::Failed(error.to_string()),
        }
    }
}
