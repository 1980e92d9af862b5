//! Not built yet.

use crate::failure::{Failure, Outcome};

pub fn hook(_: balk_shells::Dialect, _: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}
