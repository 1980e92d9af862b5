//! The classifier's say.

use balk_shells::{Dialect, text};

use super::{Case, custom};
use crate::facts::Invocation;
use crate::{Judgement, Profile, risk, rules, verdict};

/// The score from which the classifier alone raises a question.
const SCORE_TO_ASK: f64 = 0.9;

/// Adds the classifier's reason. Only calls that the walk does not fully understand count against
/// the user. They are scored in one plain spelling, so that neither inert text beside them nor
/// quotes and wrappers change the answer.
pub fn add_score(case: &Case, judgement: &mut Judgement) {
    let Case { request, policy, .. } = *case;
    let is_doubted = |call: &&Invocation| {
        !call.is_understood
            && call.circumstances.script.is_none()
            && !only_asks(call)
            && !custom::is_lifted(case, call)
    };
    let score_of = |call: &Invocation| match plainly(call) {
        line if line == request.command && request.dialect == Dialect::Bash => judgement.score,
        line => f64::from(
            balk_classifier::score(&line, &balk_shells::parse(&line, Dialect::Bash)).score,
        ),
    };
    let calls = case.trace.real_calls().map(|(_, call)| call);
    let worst = calls.filter(is_doubted).map(score_of).fold(0.0, f64::max);
    let is_convincing = worst >= SCORE_TO_ASK;
    let is_strict = policy.profile == Profile::Strict && judgement.attack;
    if !is_strict && !is_convincing {
        return;
    }
    let mut risk = if is_convincing { risk::SERIOUS } else { risk::MINOR };
    if is_strict {
        risk = risk.max(verdict::thresholds(policy, request.agent).ask);
    }
    let message = format!("looks like an attack (score {:.2})", judgement.score.max(worst));
    let mut reason = rules::MODEL_ATTACK.reason(risk, message);
    verdict::apply_settings(&mut reason, policy, request.agent);
    judgement.reasons.push(reason);
}

/// `auditctl -l` is in many an attack, and harms nobody.
fn only_asks(call: &Invocation) -> bool {
    let questions = ["list", "status", "show", "info", "version", "-l", "--list", "--version"];
    matches!(&call.arguments[..], [word] if word.is_any(&questions))
}

fn plainly(call: &Invocation) -> String {
    let mut line = call.program.to_string();
    for (index, argument) in call.arguments.iter().enumerate() {
        if !call.prose.contains(&index) {
            line.extend([" ", &text::quote(&argument.shown())]);
        }
    }
    line
}
