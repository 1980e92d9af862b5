//! The command line of `balk run`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use balk_shells::text;
use lexopt::{Arg, Parser, ValueExt};

use super::output::Expectation;
use crate::agent;
use crate::failure::Failure;

const MB: u64 = 1_000_000;

pub(super) struct Options {
    /// The line that is judged, and then given to the shell.
    pub command: String,
    pub intent: Option<String>,
    pub session: String,
    pub plan: Option<PathBuf>,
    pub timeout: Duration,
    pub max_concurrent: usize,
    pub limits: Limits,
    pub sandbox: bool,
    pub deny_tcp: bool,
    pub expectations: Vec<Expectation>,
    pub json: bool,
}

/// Limits on each process, in the units of `setrlimit`.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    pub memory: Option<u64>,
    pub cpu: Option<u64>,
    pub file_size: Option<u64>,
    pub processes: Option<u64>,
    pub open_files: Option<u64>,
}

impl Options {
    pub fn parse(args: &mut Parser) -> Result<Options, Failure> {
        let mut options = Options {
            command: String::new(),
            intent: None,
            session: agent::default_session(),
            plan: None,
            timeout: Duration::from_secs(600),
            max_concurrent: 8,
            limits: Limits::default(),
            sandbox: false,
            deny_tcp: false,
            expectations: Vec::new(),
            json: false,
        };
        let limits = &mut options.limits;
        while let Some(argument) = args.next()? {
            match argument {
                Arg::Long("intent") => options.intent = Some(args.value()?.string()?),
                Arg::Long("session") => options.session = args.value()?.string()?,
                Arg::Long("plan") => options.plan = Some(std::path::absolute(args.value()?)?),

                Arg::Long("timeout") => options.timeout = time(args, "timeout")?,
                Arg::Long("max-concurrent") => {
                    options.max_concurrent = count(args, "max-concurrent")?.min(4096) as usize;
                }
                Arg::Long("max-memory") => limits.memory = Some(count(args, "max-memory")? * MB),
                Arg::Long("max-cpu") => limits.cpu = Some(time(args, "max-cpu")?.as_secs().max(1)),
                Arg::Long("max-file-size") => {
                    limits.file_size = Some(count(args, "max-file-size")? * MB);
                }
                Arg::Long("max-processes") => {
                    limits.processes = Some(count(args, "max-processes")?)
                }
                Arg::Long("max-open-files") => {
                    limits.open_files = Some(count(args, "max-open-files")?);
                }
                Arg::Long("sandbox") => options.sandbox = true,
                Arg::Long("deny-tcp") => options.deny_tcp = true,
                Arg::Long("expect") => {
                    options.expectations.push(Expectation::parse(&args.value()?.string()?)?);
                }
                Arg::Long("json") => options.json = true,
                Arg::Value(first) => {
                    options.command =
                        line(&Vec::from_iter([first].into_iter().chain(args.raw_args()?)));
                }
                other => return Err(other.unexpected().into()),
            }
        }
        if options.command.trim().is_empty() {
            return Err(Failure::Usage(
                "run needs a command, as in `balk run -- make test`".into(),
            ));
        }
        Ok(options)
    }
}

/// One word is a line for the shell; several are a program and its arguments, as they are.
fn line(words: &[OsString]) -> String {
    let mut words = words.iter().map(|word| text::decode(word.as_bytes()));
    match words.len() {
        1 => words.next().unwrap_or_default().into(),
        _ => words.map(|word| text::quote(&word).into_owned()).collect::<Vec<_>>().join(" "),
    }
}

fn count(args: &mut Parser, flag: &str) -> Result<u64, Failure> {
    let value = args.value()?.string()?;
    let count = value.parse::<u32>().ok().filter(|count| *count > 0).map(u64::from);
    count.ok_or_else(|| {
        Failure::Usage(format!("--{flag} takes a whole number above 0, not `{value}`"))
    })
}

fn time(args: &mut Parser, flag: &str) -> Result<Duration, Failure> {
    let value = args.value()?.string()?;
    let seconds = value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let span = seconds.or_else(|| balk_ledger::time::parse_span(&value)).filter(|it| !it.is_zero());
    span.ok_or_else(|| {
        Failure::Usage(format!("--{flag} takes a time such as 30, 90s or 2h, not `{value}`"))
    })
}
