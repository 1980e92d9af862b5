//! Checks that need more than the command: intent, plan, scope, and the guard's own safety.

mod edit;
mod intent;
mod paths;
mod protocol;
mod scope;
mod tamper;

pub use edit::{Change, Edit};
pub use protocol::{Action, Agent, Reply, ToolCall};
pub use scope::check_scope_entry;

use crate::{Judgement, Memory, Policy, Request, Rule, Scope, World};

/// The rules of this module.
pub(crate) const RULES: &[&Rule] = &[
    &tamper::TAMPER,
    &tamper::UNCLEAR,
    &intent::MISMATCH,
    &intent::UNPLANNED,
    &scope::PROGRAM,
    &scope::ARGUMENTS,
    &scope::MISSING,
    &scope::PATH,
    &scope::HOST,
    &scope::TARGET,
    &scope::LOOP,
];

/// Adds reasons to a judgement whose effects and calls are filled in.
pub(crate) fn review(request: &Request, policy: &Policy, world: &dyn World, out: &mut Judgement) {
    if !request.edits.is_empty() {
        edit::review(request.edits, policy, world, out);
    } else if request.agent {
        tamper::review(request.command, policy, world, out);
    }
    if request.agent && policy.scope != Scope::default() {
        scope::review(request, &policy.scope, world, out);
    }
    if request.intent.is_some() || !request.plan.is_empty() {
        intent::review(request, world, out);
    }
}

/// The session's memory as this line leaves it.
fn remember<'a>(request: &Request, out: &'a mut Judgement) -> &'a mut Memory {
    out.memory.get_or_insert_with(|| request.memory.cloned().unwrap_or_default())
}
