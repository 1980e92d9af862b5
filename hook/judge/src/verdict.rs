//! Joins the two readers, the context and the settings into one risk.

use balk_shells::{Dialect, text};

use crate::read::invocation::{listed, without_prose};
use crate::{Call, CustomRule, Judgement, Policy, Profile, Reason, Request, Thresholds, Verdict};
use crate::{World, glob, risk, rules};

/// The score from which the classifier alone raises a question.
const SCORE_TO_ASK: f64 = 0.9;
/// What being root, and being on ssh, each add. Neither turns a question into a block.
const EXPOSURE: f64 = 0.04;
pub(crate) const BELOW_BLOCK: f64 = 0.85;

fn thresholds(policy: &Policy, agent: bool) -> Thresholds {
    if agent { policy.agent_thresholds } else { policy.thresholds }
}

/// The risk nearest to `risk` that gets this verdict.
fn risk_for(verdict: Verdict, risk: f64, thresholds: Thresholds) -> f64 {
    match verdict {
        _ if thresholds.verdict(risk) == verdict => risk,
        Verdict::Allow => risk::NOTE.min(thresholds.ask / 2.0),
        Verdict::Ask => thresholds.ask,
        Verdict::Block => thresholds.block.max(risk::FATAL),
    }
}

fn fixed_verdict(policy: &Policy, rule: &str) -> Option<Verdict> {
    policy.rule_verdicts.iter().rev().find(|(id, _)| id == rule).map(|(_, verdict)| *verdict)
}

/// Whether one of the user's own rules allows this call.
fn is_lifted(policy: &Policy, call: &Call) -> bool {
    policy.custom_rules.iter().any(|rule| rule.verdict == Verdict::Allow && rule.matches(call))
}

/// Applies `[rules]` and the user's allowing rules to a reason, and says whether it still stands.
pub(crate) fn apply_settings(
    reason: &mut Reason,
    policy: &Policy,
    agent: bool,
    calls: &[Call],
) -> bool {
    let call = reason.call.and_then(|index| calls.get(index));
    let is_custom = policy.custom_rules.iter().any(|rule| rule.id == reason.rule);
    if !is_custom && call.is_some_and(|call| is_lifted(policy, call)) {
        return false;
    }
    match fixed_verdict(policy, &reason.rule) {
        // A mere note, such as a delete of build output, is not what the user meant to stop.
        Some(verdict) if verdict == Verdict::Allow || reason.risk > risk::NOTE => {
            reason.risk = risk_for(verdict, reason.risk, thresholds(policy, agent));
        }
        _ => {}
    }
    true
}

impl CustomRule {
    /// Whether the rule is about this call.
    pub fn matches(&self, call: &Call) -> bool {
        let given =
            |pattern: &String| call.arguments.iter().any(|arg| argument_matches(pattern, arg));
        glob::matches(&self.program, &call.program)
            && self.arguments.iter().all(given)
            && !self.unless.iter().any(given)
    }
}

/// `-f` also matches inside `-rf`, `--env` matches `--env=prod`, and so does `prod`.
fn argument_matches(pattern: &str, arg: &str) -> bool {
    let in_cluster = match (pattern.as_bytes(), arg.as_bytes()) {
        ([b'-', letter], [b'-', letters @ ..]) => {
            letters.iter().all(u8::is_ascii_alphabetic) && letters.contains(letter)
        }
        _ => false,
    };
    let halves = arg.split_once('=').filter(|_| arg.starts_with('-'));
    in_cluster
        || glob::matches(pattern, arg)
        || halves.is_some_and(|(name, value)| name == pattern || glob::matches(pattern, value))
}

/// The reasons that the user's own rules give against a call.
pub(crate) fn custom_reasons(
    policy: &Policy,
    agent: bool,
    call: &Call,
) -> impl Iterator<Item = Reason> + use<> {
    let speaks = |rule: &&CustomRule| rule.verdict != Verdict::Allow && rule.matches(call);
    let reason = |rule: &CustomRule| Reason {
        rule: rule.id.clone().into(),
        ..rules::UNREADABLE
            .reason(risk_for(rule.verdict, risk::SERIOUS, thresholds(policy, agent)), &rule.reason)
    };
    policy.custom_rules.iter().filter(speaks).map(reason).collect::<Vec<_>>().into_iter()
}

/// Adds the classifier's reason. Only calls that the effect reader does not fully understand count
/// against the user. They are scored in one plain spelling, so that neither inert text beside them
/// nor quotes and wrappers change the answer.
pub(crate) fn weigh_score(
    request: &Request,
    policy: &Policy,
    doubts: &[usize],
    judgement: &mut Judgement,
) {
    let doubted = doubts
        .iter()
        .filter_map(|index| judgement.calls.get(*index))
        .filter(|call| !is_lifted(policy, call) && !only_asks(call));
    let score_of = |call: &Call| {
        let text = plainly(call);
        f64::from(balk_classifier::score(&text, &balk_shells::parse(&text, Dialect::Bash)).score)
    };
    let worst = doubted.map(score_of).fold(0.0, f64::max);
    let convincing = worst >= SCORE_TO_ASK;
    let strict = policy.profile == Profile::Strict && judgement.attack;
    if !strict && !convincing {
        return;
    }
    let mut level = if convincing { risk::SERIOUS } else { risk::MINOR };
    if strict {
        level = level.max(thresholds(policy, request.agent).ask);
    }
    let message = format!("looks like an attack (score {:.2})", judgement.score.max(worst));
    let mut reason = rules::MODEL_ATTACK.reason(level, message);
    apply_settings(&mut reason, policy, request.agent, &[]);
    judgement.reasons.push(reason);
}

/// `auditctl -l` is in many an attack, and harms nobody.
fn only_asks(call: &Call) -> bool {
    matches!(&call.arguments[..], [word] if listed("list status show info version -l --list --version", word))
}

fn plainly(call: &Call) -> String {
    let mut line = call.program.clone();
    for argument in without_prose(&call.arguments, |argument| argument) {
        line.extend([" ", &text::quote(argument)]);
    }
    line
}

/// Sets the risk and the verdict from the reasons.
pub(crate) fn conclude(
    request: &Request,
    policy: &Policy,
    world: &dyn World,
    judgement: &mut Judgement,
) {
    let thresholds = thresholds(policy, request.agent);
    for reason in &mut judgement.reasons {
        let custom = policy.custom_rules.iter().find(|rule| rule.id == reason.rule);
        let fixed = fixed_verdict(policy, &reason.rule).or(custom.map(|rule| rule.verdict));
        if fixed.is_none() && (risk::MINOR..BELOW_BLOCK).contains(&reason.risk) {
            let exposure = u8::from(world.is_root()) + u8::from(world.over_ssh());
            let raised = reason.risk + EXPOSURE * f64::from(exposure);
            reason.risk = raised.min(BELOW_BLOCK.min(thresholds.block - 0.01)).max(reason.risk);
        }
        reason.risk = (reason.risk * 1e6).round() / 1e6;
        // Where the thresholds leave no band for asking, a rule set to ask still only asks.
        let verdict = thresholds.verdict(reason.risk);
        let verdict = match fixed {
            Some(Verdict::Allow) => Verdict::Allow,
            Some(fixed) if reason.risk > risk::NOTE || verdict > Verdict::Allow => fixed,
            _ => verdict,
        };
        judgement.verdict = judgement.verdict.max(verdict);
    }
    judgement.reasons.sort_by(|a, b| b.risk.total_cmp(&a.risk));
    // With nothing to say, the score still shows through, so that `tune` can rank quiet lines.
    let floor = (judgement.score * risk::NOTE * 100.0).floor() / 100.0;
    judgement.risk =
        judgement.reasons.first().map_or(floor.min(thresholds.ask / 2.0), |gravest| gravest.risk);
    if judgement.reasons.is_empty() {
        judgement.verdict = thresholds.verdict(judgement.risk);
    }
}
