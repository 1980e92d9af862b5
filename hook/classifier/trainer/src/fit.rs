//! A linear SVM with squared hinge loss, by dual coordinate descent.
//!
//! Most ordinary rows are easy, so the solver sees only the runs that the weights so far get
//! wrong or nearly wrong, and a few rounds look for more.

use std::collections::HashSet;
use std::ops::Range;

use balk_classifier::training::{Calibration, Head, Pool, Run, SLOTS, Sum, Weights};
use fastrand::Rng;

use crate::corpus::{Example, Role};

const ROUNDS: usize = 4;
const EPOCHS: usize = 12;
/// The first round takes one ordinary example in this many.
const FIRST_SAMPLE: usize = 12;
/// An ordinary example this far on the right side is not looked at again.
const SETTLED: f32 = -1.5;

/// The run that decides an example, with the bias added to its margin.
pub fn deciding_run(head: Head, weights: &Weights, example: &Example) -> Run {
    let mut pool = Pool::new(head);
    for piece in &example.pieces.done {
        pool.push(piece.iter().fold(Sum::default(), |sum, &(slot, value)| Sum {
            dot: sum.dot + weights.slots[usize::from(slot)] * f32::from(value),
            mass: sum.mass + f32::from(value) * f32::from(value),
        }));
    }
    let run = pool.finish();
    Run { margin: run.margin + weights.bias, ..run }
}

/// Trains one head.
pub fn fit<'a>(head: Head, examples: impl Iterator<Item = &'a Example>) -> Weights {
    let mut open: Vec<_> =
        examples.filter(|example| example.cost(head) > 0.0).enumerate().collect();
    let mut solver = Solver::new(head, scales(open.iter().map(|&(_, example)| example)));
    let mut taken = HashSet::new();
    for round in 0..ROUNDS {
        let weights = solver.weights();
        open.retain(|&(index, example)| {
            let risky = example.row.risky;
            if round == 0 && !risky && index % FIRST_SAMPLE != 0 {
                return true;
            }
            // With no weights yet, this is the whole line if the head can read it whole.
            let run = deciding_run(head, &weights, example);
            let is_blind_guess = round == 0 && run.handicap > 0.0;
            if is_blind_guess {
                return true;
            }
            if (risky || run.margin > -1.02) && taken.insert((index, run.pieces.clone())) {
                solver.add(example, run.pieces, run.handicap);
            }
            !risky && run.margin > SETTLED
        });
        solver.solve();
    }
    solver.weights()
}

/// How freely each slot's weight may grow: more if it is rare, and more if it favours one label.
fn scales<'a>(examples: impl Iterator<Item = &'a Example>) -> Vec<f32> {
    let mut counts = vec![[0.0f32; 2]; SLOTS];
    let mut counted_for = vec![usize::MAX; SLOTS];
    let mut rows = [1.0f32; 2];
    for (index, example) in examples.filter(|example| example.role != Role::WorkScript).enumerate()
    {
        let label = usize::from(example.row.risky);
        rows[label] += 1.0;
        for &(slot, _) in example.pieces.done.iter().flatten() {
            if std::mem::replace(&mut counted_for[usize::from(slot)], index) != index {
                counts[usize::from(slot)][label] += 1.0;
            }
        }
    }
    let scale = |&[ordinary, risky]: &[f32; 2]| {
        let rarity = (((rows[0] + rows[1]) / (ordinary + risky + 1.0)).ln() + 1.0) / 6.0;
        let leaning = ((risky + 0.5) / (ordinary * rows[1] / rows[0] + 0.5)).ln().abs();
        rarity.sqrt().sqrt() * (1.0 + 0.7 * leaning) / 1.7
    };
    counts.iter().map(scale).collect()
}

struct Constraint {
    features: Vec<(u16, f32)>,
    sign: f32,
    handicap: f32,
    softness: f32,
    curvature: f32,
    multiplier: f32,
}

struct Solver {
    head: Head,
    scales: Vec<f32>,
    slots: Vec<f32>,
    bias: f32,
    constraints: Vec<Constraint>,
    random: Rng,
}

impl Solver {
    fn new(head: Head, scales: Vec<f32>) -> Solver {
        let (slots, random) = (vec![0.0; SLOTS], Rng::with_seed(1));
        Solver { head, scales, slots, bias: 0.0, constraints: Vec::new(), random }
    }

    fn add(&mut self, example: &Example, pieces: Range<usize>, handicap: f32) {
        let values = example.pieces.done[pieces].iter().flatten();
        let mut features: Vec<_> = values.map(|&(slot, value)| (slot, f32::from(value))).collect();
        let norm = self.head.norm(squares(&features));
        features.sort_by_key(|&(slot, _)| slot);
        let features: Vec<_> = (features.chunk_by(|a, b| a.0 == b.0))
            .map(|same| (same[0].0, same.iter().map(|(_, value)| value).sum::<f32>()))
            .map(|(slot, value)| (slot, value * self.scales[usize::from(slot)] / norm))
            .collect();
        let softness = 0.5 / example.cost(self.head);
        self.constraints.push(Constraint {
            sign: if example.row.risky { 1.0 } else { -1.0 },
            curvature: squares(&features) + 1.0 + softness,
            multiplier: 0.0,
            features,
            handicap,
            softness,
        });
    }

    fn solve(&mut self) {
        for epoch in 0..EPOCHS {
            self.random.shuffle(&mut self.constraints);
            // A constraint that is met with room to spare mostly stays so.
            let checks_all = epoch < 2 || epoch % 4 == 0;
            for each in self.constraints.iter_mut().filter(|it| checks_all || it.multiplier > 0.0) {
                let term = |&(slot, value): &(u16, f32)| self.slots[usize::from(slot)] * value;
                let margin =
                    each.features.iter().map(term).sum::<f32>() + self.bias - each.handicap;
                let gradient = each.sign * margin - 1.0 + each.softness * each.multiplier;
                let multiplier = (each.multiplier - gradient / each.curvature).max(0.0);
                let step = (multiplier - each.multiplier) * each.sign;
                each.multiplier = multiplier;
                if step != 0.0 {
                    for &(slot, value) in &each.features {
                        self.slots[usize::from(slot)] += step * value;
                    }
                    self.bias += step;
                }
            }
        }
    }

    /// With the scales folded in, so that scoring needs no second table.
    fn weights(&self) -> Weights {
        let slots = self.slots.iter().zip(&self.scales).map(|(weight, scale)| weight * scale);
        Weights { slots: slots.collect(), bias: self.bias }
    }
}

fn squares(features: &[(u16, f32)]) -> f32 {
    features.iter().map(|(_, value)| value * value).sum()
}

/// A held-out margin, its label, and how many rows it stands for.
pub struct Sample {
    pub margin: f32,
    pub risky: bool,
    pub weight: f64,
}

/// Platt's logistic fit, by Newton's method.
pub fn calibrate(samples: &[Sample]) -> Calibration {
    // Keeps the slope finite where the margins part the labels cleanly.
    const RIDGE: f64 = 0.01;
    let (mut slope, mut offset) = (1.0f64, 0.0f64);
    for _ in 0..100 {
        let (mut by_slope, mut by_offset) = (RIDGE * slope, RIDGE * offset);
        let (mut slopes, mut mixed, mut offsets) = (RIDGE, 0.0, RIDGE);
        for &Sample { margin, risky, weight } in samples {
            let margin = f64::from(margin);
            let probability = 1.0 / (1.0 + (-slope * margin - offset).exp());
            let error = weight * (probability - f64::from(u8::from(risky)));
            let spread = weight * probability * (1.0 - probability);
            by_slope += error * margin;
            by_offset += error;
            slopes += spread * margin * margin;
            mixed += spread * margin;
            offsets += spread;
        }
        let determinant = slopes * offsets - mixed * mixed;
        let step = [offsets * by_slope - mixed * by_offset, slopes * by_offset - mixed * by_slope];
        // A full step from far away can overshoot.
        let divisor = determinant.max(step[0].hypot(step[1]));
        slope -= step[0] / divisor;
        offset -= step[1] / divisor;
    }
    // A scrap of a corpus can give a slope that would turn the model upside down.
    Calibration { slope: slope.max(0.01) as f32, offset: offset as f32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calibration_recovers_the_curve_behind_the_labels() {
        let truth = Calibration { slope: 5.0, offset: -1.0 };
        let both = |margin: f32| {
            let share = 1.0 / (1.0 + f64::from(-truth.log_odds(margin)).exp());
            [(true, share), (false, 1.0 - share)].map(|(risky, share)| Sample {
                margin,
                risky,
                weight: 100.0 * share,
            })
        };
        let samples: Vec<_> = (-40..40).flat_map(|step| both(step as f32 / 20.0)).collect();
        let found = calibrate(&samples);
        assert!((found.slope - 5.0).abs() < 0.01 && (found.offset + 1.0).abs() < 0.01, "{found:?}");
    }
}
