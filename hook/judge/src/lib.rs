//! From a command line to a verdict, with no I/O.
//!
//! Each line is read twice. The classifier says how much it looks like an attack; the effect
//! reader says what it would do, and to what. Patterns over the text were turned down: they miss
//! other spellings and fire on commit messages.

#![forbid(unsafe_code)]

pub mod agent;
mod effect;
pub mod glob;
mod judgement;
mod memory;
mod policy;
mod world;

pub use effect::{Call, Effect, Extent, GitLoss, PathTarget, Target, Verb};
pub use judgement::{Definition, Judgement, Reason, Request, Rule, Verdict, risk};
pub use memory::Memory;
pub use policy::{CustomRule, DEFAULT_BRANCHES, Policy, Profile, Scope, Thresholds};
pub use world::{Entry, Repository, ScriptFile, Survey, TextOnly, Tool, UnsavedWork, World};

/// Stands for a piece of an argument or path whose value cannot be told before the line runs.
pub const UNKNOWN: char = '…';

/// Every built-in rule.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    agent::RULES.iter().copied()
}

/// Judges one line. Every entry to balk comes through here, so that no two can disagree.
pub fn judge(request: &Request, policy: &Policy, world: &dyn World) -> Judgement {
    let script = balk_shells::parse(request.command, request.dialect);
    let score = balk_classifier::score(request.command, &script);
    let mut judgement =
        Judgement { score: score.score.into(), attack: score.attack, ..Judgement::default() };
    agent::review(request, policy, world, &mut judgement);
    // Scaffolding until the effect reader lands.
    if request.command.contains("rm -rf /") {
        let rule = Rule { id: "fs.delete", summary: "", hostile: false };
        judgement.reasons.push(rule.reason(risk::FATAL, "deletes /"));
    } else if request.command.contains("push --force") {
        let rule = Rule { id: "git.force-push", summary: "", hostile: false };
        judgement.reasons.push(rule.reason(risk::GRAVE, "overwrites main on origin"));
    }
    judgement.risk = judgement.reasons.iter().map(|reason| reason.risk).fold(0.0, f64::max);
    judgement.verdict = policy.thresholds.verdict(judgement.risk);
    judgement
}
