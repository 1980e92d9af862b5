//! Checks that need more than the command: intent, plan, scope, and the guard's own safety.

use crate::{Judgement, Policy, Request, Rule, World};

/// The rules of this module.
pub(crate) const RULES: &[&Rule] = &[];

/// Adds reasons to a judgement whose effects and calls are filled in.
pub(crate) fn review(_: &Request, _: &Policy, _: &dyn World, _: &mut Judgement) {}
