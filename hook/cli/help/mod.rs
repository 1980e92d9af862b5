//! Not built yet.

use crate::failure::{Failure, Outcome};

pub fn main(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn completions(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn version() -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn print(_: &str) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn unknown_command(name: &str) -> Failure {
    Failure::Usage(format!("unknown command `{name}`"))
}
