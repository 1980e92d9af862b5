//! Scores from models that have not seen the example, and the calibration that they give.

use balk_classifier::Score;
use balk_classifier::training::{Calibration, Head, Weights, join};
use balk_eval::risk::BENCHMARK_RATIO;

use crate::corpus::{Example, Role};
use crate::fit::{Sample, calibrate, deciding_run, fit};

/// Each model of a cross-validation learns from all folds but one.
pub const FOLDS: u64 = 10;
/// The ordinary rows of ShellRisk-Bench.
pub const BENCHMARK_MIX: &[(Role, f64)] = &[(Role::Work, 0.94), (Role::Nl2bash, 0.06)];
/// With a few single steps: that costs no F1, and spares agents that send one command at a time.
const LINE_MIX: &[(Role, f64)] =
    &[(Role::Work, 0.92), (Role::WorkStep, 0.02), (Role::Nl2bash, 0.06)];
/// What a guard in a person's shell meets as well.
const WIDE_MIX: &[(Role, f64)] =
    &[(Role::Work, 0.4), (Role::Nl2bash, 0.2), (Role::Tutorial, 0.2), (Role::Tldr, 0.2)];

/// Which related rows stay in one fold. An agent's task, a tutorial or a page always does.
#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    /// No others: attack and nl2bash rows are dealt one by one, as the benchmark deals them.
    Rows,
    /// Also all nl2bash rows of one program.
    OrdinaryGroups,
    /// Also all attack rows of one tool or technique.
    AllGroups,
}

impl Split {
    fn fold(self, example: &Example) -> u64 {
        let Example { row, role, .. } = example;
        let by_row = match role {
            Role::Attack | Role::AttackScript => self != Split::AllGroups,
            Role::Nl2bash => self == Split::Rows,
            _ => false,
        };
        let key = match role {
            _ if by_row || row.group.is_empty() => &row.command,
            Role::Work | Role::WorkScript => row.group.split('/').next().unwrap_or_default(),
            _ => &row.group,
        };
        let stir = |seed, byte| fastrand::Rng::with_seed(seed ^ u64::from(byte)).u64(..);
        key.bytes().fold(0, stir) % FOLDS
    }
}

/// Both heads, trained on the examples that `keeps` picks by index.
pub fn train(examples: &[Example], keeps: impl Fn(usize) -> bool) -> [Weights; 2] {
    let kept = || (0..examples.len()).filter(|&index| keeps(index)).map(|index| &examples[index]);
    Head::BOTH.map(|head| fit(head, kept()))
}

/// Both heads' margins for one example.
pub fn margins(heads: &[Weights; 2], example: &Example) -> [f32; 2] {
    Head::BOTH.map(|head| deciding_run(head, &heads[head as usize], example).margin)
}

/// The exact score at these margins.
pub fn score(calibrations: [Calibration; 2], margins: [f32; 2]) -> Score {
    join([0, 1].map(|head| calibrations[head].log_odds(margins[head])))
}

/// Every example's held-out score, and the calibration fitted to the held-out margins.
pub struct HeldOut {
    pub scores: Vec<Score>,
    pub calibrations: [Calibration; 2],
}

/// Cross-validates. Examples that `is_withheld` picks are never learnt or calibrated from.
pub fn cross_validate(
    examples: &[Example],
    split: Split,
    is_withheld: impl Fn(&Example) -> bool,
) -> HeldOut {
    let folds: Vec<u64> = examples.iter().map(|each| split.fold(&examples[each.origin])).collect();
    let mut held_out = vec![[0.0; 2]; examples.len()];
    for fold in 0..FOLDS {
        let heads = train(examples, |index| folds[index] != fold && !is_withheld(&examples[index]));
        for index in (0..examples.len()).filter(|&index| folds[index] == fold) {
            held_out[index] = margins(&heads, &examples[index]);
        }
    }
    let calibrations = Head::BOTH.map(|head| {
        let margins = held_out.iter().map(|margins| margins[head as usize]);
        let known = examples.iter().zip(margins).filter(|(example, _)| !is_withheld(example));
        calibrate(&samples(head, &known.collect::<Vec<_>>()))
    });
    let scores = held_out.iter().map(|&margins| score(calibrations, margins)).collect();
    HeldOut { scores, calibrations }
}

/// The margins that a head is calibrated on, weighted to 20 ordinary rows for each risky one.
fn samples(head: Head, margins: &[(&Example, f32)]) -> Vec<Sample> {
    let is_attack = |example: &Example| match head {
        Head::Line => example.role == Role::Attack,
        Head::Part => example.role == Role::Unseen && !example.is_harmless_alone(),
    };
    let attacks = margins.iter().filter(|(example, _)| is_attack(example));
    let mut samples: Vec<_> =
        attacks.map(|&(_, margin)| Sample { margin, risky: true, weight: 1.0 }).collect();
    let ordinary = BENCHMARK_RATIO * samples.len().max(1) as f64;
    let of = |role| margins.iter().filter(move |(example, _)| example.role == role);
    let mix = if head == Head::Line { LINE_MIX } else { WIDE_MIX };
    let present: f64 = mix.iter().filter(|part| of(part.0).count() > 0).map(|part| part.1).sum();
    for &(role, share) in mix {
        let weight = ordinary * share / present / of(role).count() as f64;
        samples.extend(of(role).map(|&(_, margin)| Sample { margin, risky: false, weight }));
    }
    samples
}
