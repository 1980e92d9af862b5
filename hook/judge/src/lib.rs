//! From a command line to a verdict, with no I/O.
//!
//! Each line is read twice. The classifier says how much it looks like an attack; the effect
//! reader says what it would do, and to what. Patterns over the text were turned down: they miss
//! other spellings and fire on commit messages.

#![forbid(unsafe_code)]

pub mod agent;
mod assess;
mod effect;
pub mod glob;
mod judgement;
mod memory;
mod policy;
mod programs;
mod read;
mod rules;
mod verdict;
mod world;

pub use effect::{Call, Effect, Extent, GitLoss, PathTarget, Target, Verb};
pub use judgement::{Definition, Judgement, Reason, Request, Rule, Verdict, risk};
pub use memory::{Mark, Memory, Origin};
pub use policy::{CustomRule, DEFAULT_BRANCHES, Policy, Profile, Scope, Thresholds};
pub use world::{Entry, Repository, ScriptFile, Survey, TextOnly, Tool, UnsavedWork, World};

/// Stands for a piece of an argument or path whose value cannot be told before the line runs.
pub const UNKNOWN: char = '…';

/// Every built-in rule.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    rules::ALL.iter().chain(agent::RULES).copied()
}

/// Judges one line. Every entry to balk comes through here, so that no two can disagree.
pub fn judge(request: &Request, policy: &Policy, world: &dyn World) -> Judgement {
    let script = balk_shells::parse(request.command, request.dialect);
    let score = balk_classifier::score(request.command, &script);
    let mut reader = read::Reader::new(request, policy, world);
    reader.line(script);
    let read::Reader { reasons, effects, calls, marks, doubts, .. } = reader;
    let changed = request.memory.map_or(!marks.is_empty(), |before| before.marks != *marks);
    let memory = changed.then(|| Memory {
        marks: marks.into_owned(),
        ..request.memory.cloned().unwrap_or_default()
    });
    let (score, attack) = ((f64::from(score.score) * 1e4).round() / 1e4, score.attack);
    let mut judgement =
        Judgement { score, attack, reasons, effects, calls, memory, ..Judgement::default() };
    verdict::weigh_score(request, policy, &doubts, &mut judgement);
    let settled = judgement.reasons.len();
    agent::review(request, policy, world, &mut judgement);
    for reason in &mut judgement.reasons[settled..] {
        verdict::apply_settings(reason, policy, request.agent, &[]);
    }
    verdict::conclude(request, policy, world, &mut judgement);
    judgement
}
