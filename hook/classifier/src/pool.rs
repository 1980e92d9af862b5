//! From the sums of a line's pieces to one margin, the same way in scoring and in training.

use std::ops::Range;

/// The most pieces that [`Head::Part`] reads together.
const LONGEST_RUN: usize = 8;
/// What a run loses for being only part of its line, since a long line offers many runs.
const HANDICAP: f32 = 0.1;
/// About the mass of a line of 500 characters. Longer ones are read as a plain average.
const LONG_MASS: f32 = 2500.0;

/// The two models.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Head {
    /// Reads the whole line, and answers as the benchmark asks: an attack, or an agent at work?
    Line,
    /// Reads the worst run of pieces, so that padding hides nothing. It learns from attacks with
    /// their placeholders renamed, against people's commands as well as agents'.
    Part,
}

impl Head {
    /// Both, in the order of their weights.
    pub const BOTH: [Head; 2] = [Head::Line, Head::Part];

    /// What a dot product is divided by, so that length alone is no evidence.
    pub fn norm(self, mass: f32) -> f32 {
        match self {
            Head::Line => mass.sqrt().max(mass / LONG_MASS.sqrt()),
            Head::Part => mass.sqrt(),
        }
    }
}

/// What some features add up to.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum {
    /// Their values times their weights.
    pub dot: f32,
    /// Their values squared.
    pub mass: f32,
}

/// The pieces that decide a line's margin.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// Which they are.
    pub pieces: Range<usize>,
    /// Their normalised dot product, less the handicap.
    pub margin: f32,
    /// What they lost for not being the whole line.
    pub handicap: f32,
}

/// Takes pieces one by one, in constant memory.
pub struct Pool {
    head: Head,
    count: usize,
    whole: Sum,
    recent: [Sum; LONGEST_RUN],
    worst: Run,
}

impl Pool {
    /// A pool with no pieces.
    pub fn new(head: Head) -> Pool {
        let worst = Run { pieces: 0..0, margin: f32::NEG_INFINITY, handicap: HANDICAP };
        Pool { head, count: 0, whole: Sum::default(), recent: Default::default(), worst }
    }

    /// Adds the next piece.
    pub fn push(&mut self, piece: Sum) {
        self.whole = self.whole.plus(piece);
        self.recent[self.count % LONGEST_RUN] = piece;
        self.count += 1;
        if self.head == Head::Part {
            let mut run = Sum::default();
            for start in (self.count.saturating_sub(LONGEST_RUN)..self.count).rev() {
                run = run.plus(self.recent[start % LONGEST_RUN]);
                let margin = run.dot / self.head.norm(run.mass) - HANDICAP;
                if margin > self.worst.margin {
                    self.worst = Run { pieces: start..self.count, margin, handicap: HANDICAP };
                }
            }
        }
    }

    /// The deciding run. A line with no pieces has a margin of minus infinity.
    pub fn finish(self) -> Run {
        let margin = self.whole.dot / self.head.norm(self.whole.mass);
        let reads_whole = self.head == Head::Line || self.count <= LONGEST_RUN;
        if self.count > 0 && reads_whole && margin >= self.worst.margin {
            return Run { pieces: 0..self.count, margin, handicap: 0.0 };
        }
        self.worst
    }
}

impl Sum {
    fn plus(self, other: Sum) -> Sum {
        Sum { dot: self.dot + other.dot, mass: self.mass + other.mass }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(head: Head, dots: &[f32]) -> Run {
        let mut pool = Pool::new(head);
        dots.iter().for_each(|&dot| pool.push(Sum { dot, mass: 100.0 }));
        pool.finish()
    }

    #[test]
    fn padding_costs_no_more_than_the_handicap() {
        let padded = run(Head::Part, &[&[-9.0; 50][..], &[8.0, 7.0], &[-9.0; 50]].concat());
        assert_eq!(padded.pieces, 50..52);
        assert_eq!(padded.margin, run(Head::Part, &[8.0, 7.0]).margin - HANDICAP);
    }

    #[test]
    fn length_stops_adding_up() {
        for head in Head::BOTH {
            let [long, longer] = [200, 20_000].map(|count| run(head, &vec![1.0; count]).margin);
            assert!((long - longer).abs() < 1e-3, "{head:?}: {long} and {longer}");
        }
    }
}
