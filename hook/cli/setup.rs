//! Not built yet.

use crate::failure::{Failure, Outcome};

pub fn init(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn install(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn uninstall(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}

pub fn doctor(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}
