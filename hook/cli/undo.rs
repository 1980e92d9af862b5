//! Not built yet.

use crate::failure::{Failure, Outcome};

pub fn main(_: &mut lexopt::Parser) -> Outcome {
    Err(Failure::of("not built", "yet"))
}
