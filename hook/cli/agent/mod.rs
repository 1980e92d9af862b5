//! Not built yet.

use crate::failure::{Failure, Outcome};

pub fn hook(_: &str, _: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn freeze(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn resume(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}
