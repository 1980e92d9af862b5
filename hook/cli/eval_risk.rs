//! `balk eval risk`: the classifier and the verdict against labelled commands.

use std::io::{self, Write};
use std::path::PathBuf;

use balk_eval::risk::{Evaluation, Figures, Reader};
use balk_judge::{Policy, Profile, Setup, TextOnly};
use lexopt::{Arg, Parser, ValueExt};

use crate::config::{self, shown};
use crate::eval_commands::open;
use crate::failure::{Failure, Outcome};

/// What `--min-…` can gate on.
const FIGURES: [&str; 3] = ["precision", "recall", "f1"];

#[derive(Default)]
struct Options {
    file: Option<PathBuf>,
    predictions: Option<PathBuf>,
    reader: Reader,
    profile: Option<Profile>,
    minimums: [Option<f64>; 3],
    json: bool,
}

fn options(args: &mut Parser) -> Result<Options, Failure> {
    let mut options = Options::default();
    while let Some(argument) = args.next()? {
        match argument {
            Arg::Long("json") => options.json = true,
            Arg::Long("predictions") => options.predictions = Some(args.value()?.into()),
            Arg::Long("min-precision") => options.minimums[0] = Some(minimum(args, FIGURES[0])?),
            Arg::Long("min-recall") => options.minimums[1] = Some(minimum(args, FIGURES[1])?),
            Arg::Long("min-f1") => options.minimums[2] = Some(minimum(args, FIGURES[2])?),
            Arg::Long("use") => {
                options.reader = match args.value()?.string()?.as_str() {
                    "attack" => Reader::Attack,
                    "verdict" => Reader::Verdict,
                    other => return Err(wrong("--use", "attack or verdict", other)),
                }
            }
            Arg::Long("profile") => {
                options.profile = Some(match args.value()?.string()?.as_str() {
                    "relaxed" => Profile::Relaxed,
                    "balanced" => Profile::Balanced,
                    "strict" => Profile::Strict,
                    other => return Err(wrong("--profile", "relaxed, balanced or strict", other)),
                })
            }
            Arg::Value(file) if options.file.is_none() => options.file = Some(file.into()),
            other => return Err(other.unexpected().into()),
        }
    }
    Ok(options)
}

fn minimum(args: &mut Parser, figure: &str) -> Result<f64, Failure> {
    let value = args.value()?.string()?;
    let number = value.parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or_else(|| wrong(&format!("--min-{figure}"), "a number from 0 to 1", &value))
}

fn wrong(flag: &str, expected: &str, given: &str) -> Failure {
    Failure::Usage(format!("{flag} takes {expected}, not `{given}`"))
}

pub fn main(args: &mut Parser) -> Outcome {
    let options = options(args)?;
    let Some(file) = &options.file else {
        return Err(Failure::Usage("eval risk needs a FILE of labelled commands".into()));
    };
    if let Some(Ok(output)) = options.predictions.as_ref().map(|output| output.canonicalize())
        && file.canonicalize().is_ok_and(|input| input == output)
    {
        let output = shown(&output);
        return Err(Failure::Usage(format!("{output} is the input, and would be overwritten")));
    }
    let (setup, policy) = match options.profile {
        Some(profile) => (Setup::default(), Policy::of(profile)),
        None => {
            let (settings, cwd) = config::load();
            let policy = settings.policy_in(&TextOnly::default(), &cwd);
            (settings.setup, policy)
        }
    };
    let evaluation = Evaluation::with(&setup, open(file)?, &policy)
        .map_err(|cause| Failure::of(shown(file), cause))?;
    if let Some(output) = &options.predictions {
        std::fs::write(output, evaluation.predictions(options.reader))
            .map_err(|cause| Failure::of(shown(output), cause))?;
    }
    let report = evaluation.report();
    let text = if options.json {
        serde_json::to_string_pretty(&report).map_err(io::Error::from)? + "\n"
    } else {
        report.to_string()
    };
    io::stdout().write_all(text.as_bytes())?;
    gate(report.figures(options.reader), options.minimums)
}

fn gate(Figures { precision, recall, f1 }: Figures, minimums: [Option<f64>; 3]) -> Outcome {
    let mut failed = Vec::new();
    for ((name, figure), minimum) in FIGURES.iter().zip([precision, recall, f1]).zip(minimums) {
        match (figure, minimum) {
            // Rounding must not fail a figure that is exactly its minimum.
            (Some(figure), Some(minimum)) if figure.value + 1e-12 < minimum => {
                failed.push(format!("{name} is {:.4}, below {minimum}", figure.value));
            }
            (None, Some(_)) => failed.push(format!("these rows give no {name}")),
            _ => {}
        }
    }
    if failed.is_empty() { Ok(0) } else { Err(Failure::of("gate failed", failed.join("; "))) }
}
