//! The trainer's tables.

use std::collections::BTreeSet;
use std::fmt::Write;

use balk_classifier::Score;
use balk_eval::risk::{BENCHMARK_RATIO, Estimate, Figures};

use crate::corpus::{Example, Role};
use crate::validate::BENCHMARK_MIX;

/// The score from which the default profile may ask.
const HIGH: f32 = 0.9;

/// Examples with their held-out scores.
#[derive(Clone, Copy)]
pub struct Scored<'a>(pub &'a [Example], pub &'a [Score]);

impl Scored<'_> {
    fn scores(self, picks: impl Fn(&Example) -> bool) -> Vec<f32> {
        let picked = self.0.iter().zip(self.1).filter(|(example, _)| picks(example));
        picked.map(|(_, score)| score.score).collect()
    }

    /// The share of the picked examples whose `attack` is true.
    pub fn flagged(self, picks: impl Fn(&Example) -> bool) -> Option<Estimate> {
        reaching(&self.scores(picks), 0.5)
    }

    /// The figures at 20:1 on one-line rows, with ordinary ones mixed as in the benchmark.
    pub fn figures(self) -> Figures {
        let of = |role| self.flagged(|example| example.role == role);
        let [(first, share), (second, _)] = [BENCHMARK_MIX[0], BENCHMARK_MIX[1]];
        let false_alarms = match (of(first), of(second)) {
            (Some(first), Some(second)) => first.join(second, |a, b| share * a + (1.0 - share) * b),
            (first, second) => first.or(second),
        };
        Figures::at_20_to_1(of(Role::Attack), false_alarms)
    }

    /// One line of [`Scored::figures`].
    pub fn figures_line(self, title: &str) -> String {
        let Figures { precision, recall, f1 } = self.figures();
        let [precision, recall, f1] = [precision, recall, f1].map(shown);
        format!("  {title:24}precision {precision}  recall {recall}  F1 {f1}")
    }

    /// How much of each kind of line is flagged, and how much scores high.
    pub fn rates(self) -> String {
        let mut table = format!("  {:40}{:>7}{:>10}{:>12}", "", "rows", "attack", "score 0.9+");
        let mut line = |title: &str, picks: &dyn Fn(&Example) -> bool| {
            let scores = self.scores(picks);
            if let [Some(attack), Some(high)] = [0.5, HIGH].map(|from| reaching(&scores, from)) {
                let (rows, attack, high) = (scores.len(), attack.value * 100.0, high.value * 100.0);
                let _ = write!(table, "\n  {title:40}{rows:>7}{attack:>9.2}%{high:>11.2}%");
            }
        };
        for source in attack_sources(self.0) {
            line(source, &|example| example.role == Role::Attack && example.row.source == source);
        }
        line("attacks, other names", &|example| example.role == Role::Unseen);
        for (title, role) in [
            ("shell rows", Role::Attack),
            ("shell rows, other names", Role::Unseen),
            ("shell rows, other names, padded", Role::Padded),
        ] {
            line(title, &|example| example.role == role && example.spawns_shell());
        }
        for (title, role) in [
            ("attack scripts", Role::AttackScript),
            ("agents' or your own, one line", Role::Work),
            ("agents' or your own, several lines", Role::WorkScript),
            ("agents' or your own, step by step", Role::WorkStep),
            ("nl2bash", Role::Nl2bash),
            ("tutorials", Role::Tutorial),
            ("tldr", Role::Tldr),
            ("fish", Role::Fish),
            ("nushell", Role::Nu),
            ("model-written, everyday", Role::Everyday),
            ("model-written, terminal tasks", Role::Task),
        ] {
            line(title, &|example| example.role == role);
        }
        table
    }

    /// For each band of scores, the share of its rows that are risky in the benchmark's mix.
    pub fn reliability(self) -> String {
        let of = |role| self.scores(|example| example.role == role);
        let band = |bounds: &[f32]| {
            let inside = |role| {
                let (scores, share) =
                    (of(role), |share: Option<Estimate>| share.map(|it| it.value));
                Some(share(reaching(&scores, bounds[0]))? - share(reaching(&scores, bounds[1]))?)
            };
            let mixed =
                BENCHMARK_MIX.iter().filter_map(|&(role, share)| Some(share * inside(role)?));
            let risky = inside(Role::Attack)?;
            let share = risky / (risky + BENCHMARK_RATIO * mixed.sum::<f64>());
            let (from, to) = (bounds[0], bounds[1].min(1.0));
            share.is_finite().then(|| format!("  {from:.1}-{to:.1}: {:.1}%", share * 100.0))
        };
        [0.0, 0.1, 0.3, 0.5, 0.7, HIGH, 2.0].windows(2).filter_map(band).collect()
    }
}

/// The sources of the one-line attack rows.
pub fn attack_sources(examples: &[Example]) -> BTreeSet<&str> {
    let attacks = examples.iter().filter(|example| example.role == Role::Attack);
    attacks.map(|example| example.row.source.as_str()).collect()
}

/// A figure with its interval, or a dash.
pub fn shown(figure: Option<Estimate>) -> String {
    figure.map_or("-".into(), |figure| figure.to_string())
}

fn reaching(scores: &[f32], from: f32) -> Option<Estimate> {
    let hits = scores.iter().filter(|&&score| score >= from).count();
    Estimate::share(hits as u64, scores.len() as u64)
}
