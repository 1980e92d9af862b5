//! The weights as they are stored, and scoring with them in place.
//!
//! A file is `balkmdl`, a format byte, a name of 12 bytes, four little-endian `f32` for each head
//! (step, bias, slope, offset), and then one little-endian `i16` for each head in each slot.

use balk_shells::tree::Script;

use crate::Score;
use crate::features::{self, SLOTS, Sink};
use crate::pool::{Head, Pool, Sum};

const MAGIC: &[u8; 7] = b"balkmdl";
/// Changes with the layout, and with any change to the features.
const FORMAT: u8 = 3;
const NAME_BYTES: usize = 12;
/// From here up, [`Head::Part`] is taken at its word. [`Head::Line`] stays below.
const PART_IS_SURE: f32 = 0.9;
/// How fast [`Head::Part`]'s score falls for each unit of log-odds short of sure.
const FADING: f32 = 3.0;

/// Turns a margin into log-odds.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Calibration {
    /// Log-odds for each unit of margin.
    pub slope: f32,
    /// Log-odds at a margin of nothing.
    pub offset: f32,
}

impl Calibration {
    /// The log-odds of an attack at this margin.
    pub fn log_odds(self, margin: f32) -> f32 {
        self.slope * margin + self.offset
    }
}

/// One head's exact weights.
pub struct Weights {
    /// One for each slot.
    pub slots: Vec<f32>,
    /// Added to the margin.
    pub bias: f32,
}

/// One score from the two heads' log-odds. It rises strictly with whichever head decides.
pub fn join([line, part]: [f32; 2]) -> Score {
    let room = PART_IS_SURE - 0.5;
    // Leaves a half at the logistic curve's own slope, and never gets to `PART_IS_SURE`.
    let line = if line > 0.0 { 0.5 + room * line / (line + 4.0 * room) } else { logistic(line) };
    // The worst part of an ordinary line is often a little odd, so short of sure it fades fast.
    let doubt = (PART_IS_SURE / (1.0 - PART_IS_SURE)).ln() - part;
    let part = if doubt > 0.0 { PART_IS_SURE * (-FADING * doubt).exp() } else { logistic(part) };
    let score = line.max(part);
    Score { score, attack: score >= 0.5 }
}

fn logistic(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Quantises both heads into the bytes that [`Model::read`] reads.
pub fn encode(heads: &[Weights; 2], calibrations: [Calibration; 2]) -> Vec<u8> {
    let steps = heads.each_ref().map(|head| {
        head.slots.iter().fold(f32::EPSILON, |most, weight| most.max(weight.abs()))
            / f32::from(i16::MAX)
    });
    let mut body = Vec::new();
    for ((head, step), Calibration { slope, offset }) in heads.iter().zip(steps).zip(calibrations) {
        body.extend([step, head.bias, slope, offset].map(f32::to_le_bytes).as_flattened());
    }
    for slot in 0..SLOTS {
        let levels = [0, 1].map(|head| heads[head].slots[slot] / steps[head]);
        body.extend(levels.map(|level| (level.round() as i16).to_le_bytes()).as_flattened());
    }
    let name = format!("{:016x}", features::hash(&body));
    [&MAGIC[..], &[FORMAT], &name.as_bytes()[..NAME_BYTES], &body].concat()
}

/// Quantised weights, borrowed from their file.
pub struct Model<'a> {
    /// A hash of the weights.
    pub name: &'a str,
    numbers: [[f32; 4]; 2],
    slots: &'a [[u8; 4]; SLOTS],
}

impl<'a> Model<'a> {
    /// Checks a file's header. For the embedded file this happens at compile time.
    pub const fn read(file: &'a [u8]) -> Result<Model<'a>, &'static str> {
        let rest = match file {
            [b'b', b'a', b'l', b'k', b'm', b'd', b'l', FORMAT, rest @ ..] => rest,
            [b'b', b'a', b'l', b'k', b'm', b'd', b'l', ..] => {
                return Err("the model is from another version of balk; train it again");
            }
            _ => return Err("the file is not a balk model"),
        };
        if rest.len() != NAME_BYTES + 32 + 4 * SLOTS {
            return Err("the model has the wrong size; train it again");
        }
        let (name, rest) = rest.split_at(NAME_BYTES);
        let (header, slots) = rest.split_at(32);
        let (Ok(name), Some(slots)) = (str::from_utf8(name), slots.as_chunks().0.first_chunk())
        else {
            return Err("the model is damaged; train it again");
        };
        let mut numbers = [[0.0; 4]; 2];
        let mut at = 0;
        while at < 8 {
            numbers[at / 4][at % 4] = f32::from_le_bytes(header.as_chunks().0[at]);
            at += 1;
        }
        Ok(Model { name, numbers, slots })
    }

    /// Scores `line`, whose syntax tree is `script`.
    pub fn score(&self, line: &str, script: &Script) -> Score {
        let pools = Head::BOTH.map(Pool::new);
        let mut scorer = Scorer { model: self, dots: [0; 2], mass: 0, pools };
        features::read(line, script, &mut scorer);
        let margins = scorer.pools.map(|pool| pool.finish().margin);
        join([0, 1].map(|head| {
            let [_, bias, slope, offset] = self.numbers[head];
            Calibration { slope, offset }.log_odds(margins[head] + bias)
        }))
    }
}

struct Scorer<'a> {
    model: &'a Model<'a>,
    dots: [i64; 2],
    mass: i64,
    pools: [Pool; 2],
}

impl Sink for Scorer<'_> {
    #[inline(always)]
    fn feature(&mut self, slot: u16, value: u8) {
        // One load for both heads: given two, the compiler branches on `value`.
        let both = i32::from_le_bytes(self.model.slots[usize::from(slot)]);
        let value = i64::from(value);
        self.dots[0] += i64::from(both as i16) * value;
        self.dots[1] += i64::from(both >> 16) * value;
        self.mass += value * value;
    }

    fn end_piece(&mut self) {
        for (head, pool) in self.pools.iter_mut().enumerate() {
            let [step, ..] = self.model.numbers[head];
            pool.push(Sum { dot: self.dots[head] as f32 * step, mass: self.mass as f32 });
        }
        (self.dots, self.mass) = ([0; 2], 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_files_and_versions_are_refused() {
        let mut file = include_bytes!("../model.bin").to_vec();
        assert_eq!(Model::read(&file).unwrap().name, crate::MODEL_VERSION);
        assert!(file.len() < 1 << 20);
        assert!(Model::read(&file[..999]).err().unwrap().contains("size"));
        assert!(Model::read(b"{}").err().unwrap().contains("not a balk model"));
        file[MAGIC.len()] += 1;
        assert!(Model::read(&file).err().unwrap().contains("another version"));
    }

    #[test]
    fn only_the_part_head_makes_a_score_high() {
        assert!(join([1000.0, 1.0]).attack && join([1000.0, 1.0]).score < PART_IS_SURE);
        assert_eq!(join([-5.0, 3.0]), Score { score: logistic(3.0), attack: true });
        assert_eq!(join([-1.0, 1.0]), Score { score: logistic(-1.0), attack: false });
    }

    #[test]
    fn the_score_rises_strictly_with_each_head() {
        for head in 0..2 {
            let score = |step: i16| {
                let mut log_odds = [f32::NEG_INFINITY; 2];
                log_odds[head] = f32::from(step) / 10.0;
                join(log_odds).score
            };
            assert!((-120..120).all(|step| score(step) < score(step + 1)));
        }
    }
}
