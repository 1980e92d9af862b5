//! `balk hook SHELL`: one process for each Enter.
//!
//! The exit code says what to do with the line, and [`init::reply`] what the shell should keep.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};

use balk_context::Live;
use balk_install::shell::{PROBE, PROBE_STOPPED};
use balk_judge::{Definition, Request, Verdict};
use balk_ledger::{Who, log};
use balk_shells::init::{self, Stage, Submission};
use balk_shells::tree::Problem;
use balk_shells::{Dialect, MAX_BYTES, text};

use crate::failure::{Failure, Outcome};
use crate::guard::{Assessment, Guard};
use crate::prompt::{Answer, Style, Terminal};

const REASONS_SHOWN: usize = 3;

pub fn hook(dialect: Dialect, args: &mut lexopt::Parser) -> Outcome {
    if let Some(extra) = args.next()? {
        return Err(extra.unexpected().into());
    }
    // Past the judge's limit the rest is not needed: the verdict is that it is too long.
    let mut bytes = Vec::with_capacity(1024);
    std::io::stdin().lock().take(2 * MAX_BYTES as u64).read_to_end(&mut bytes)?;
    let mut line =
        Submission::read(&text::decode(&bytes)).map_err(|e| Failure::Failed(e.into()))?;
    drop(bytes);

    let unfinished =
        matches!(line.stage, Stage::Line | Stage::Paste) && is_unfinished(&line.command);
    if unfinished && line.stage == Stage::Line {
        return Ok(init::UNFINISHED);
    }
    let aliases = line.aliases.drain(..).map(|(name, text)| Definition::Alias { name, text });
    let definitions: Vec<_> =
        aliases.chain(line.functions.drain(..).map(Definition::Functions)).collect();
    let variables = line.variables.drain(..).map(|(name, value)| (name, Some(value)));
    let guard = Guard::new(Live::new().with_variables(variables));
    let mut screen = Screen { line: &line, dialect, output: None };
    if line.command.trim() == PROBE {
        screen.say(|style| style.message(PROBE_STOPPED));
        return Ok(init::STOP);
    }
    let memo = warn_once(&guard, &mut screen);

    let who = Who::person(&line.session);
    let request = Request {
        command: &line.command,
        dialect,
        definitions: &definitions,
        ..Request::default()
    };
    let mut assessment = guard.assess(&who, request);
    let answer = (assessment.action != Verdict::Allow).then(|| screen.present(&assessment));
    let conclusion = assessment.conclude(answer);
    match (answer, &conclusion.code) {
        (Some(log::Answer::Refused), Some(code)) => {
            screen.say(|style| style.note(&format!("to run it anyway: balk allow {code}")));
        }
        (Some(log::Answer::Always), Some(code)) => screen
            .say(|style| style.note(&format!("to be asked again: balk allow --remove {code}"))),
        _ => {}
    }
    for warning in conclusion.failure.iter().chain(&conclusion.warnings) {
        screen.say(|style| style.message(warning));
    }

    let runs = answer.is_none_or(log::Answer::goes_ahead);
    let exits = guard.store().ok().map(|store| store.log().exits_path());
    let receipt = conclusion.receipt.filter(|_| runs).zip(exits.as_deref());
    if memo != 0 || receipt.is_some() {
        // The verdict stands even if nobody reads this.
        let _ = std::io::stdout().write_all(&init::reply(memo, receipt));
    }
    Ok(match answer {
        Some(log::Answer::Edit) => init::EDIT,
        _ if !runs => init::STOP,
        _ if unfinished => init::UNFINISHED,
        _ if screen.output.is_some() && line.stage == Stage::Buffer => init::REDRAW,
        _ => 0,
    })
}

/// Whether bash will ask for another line before it runs anything.
fn is_unfinished(command: &str) -> bool {
    let backslashes = command.len() - command.trim_end_matches('\\').len();
    let problem = balk_shells::parse(command, Dialect::Bash).problem;
    // In a comment a backslash joins nothing.
    let joins =
        backslashes % 2 == 1 && !command.rsplit('\n').next().is_some_and(|l| l.contains('#'));
    problem == Some(Problem::Unfinished) || joins
}

/// Shows faults in the settings unless this shell's last line did, and gives their digest.
fn warn_once(guard: &Guard, screen: &mut Screen) -> u64 {
    let warnings: Vec<String> = guard.settings.warnings.iter().map(ToString::to_string).collect();
    if warnings.is_empty() {
        return 0;
    }
    let mut hasher = DefaultHasher::new();
    warnings.hash(&mut hasher);
    if hasher.finish() != screen.line.memo {
        screen.say(|style| warnings.iter().take(5).map(|text| style.message(text)).collect());
    }
    hasher.finish()
}

/// The terminal, opened only once there is something to say.
struct Screen<'a> {
    line: &'a Submission,
    dialect: Dialect,
    /// The inner `None` is no terminal, and so standard error.
    output: Option<Option<Terminal>>,
}

impl Screen<'_> {
    fn say(&mut self, text: impl FnOnce(Style) -> String) {
        // fish leaves the cursor in the line, and nushell after a prompt that it has emptied.
        let leave_editor = match (&self.output, self.line.stage, self.dialect) {
            (None, Stage::Buffer, Dialect::Nu) => "\r\x1b[J",
            (None, Stage::Buffer, _) => "\n\x1b[J",
            _ => "",
        };
        match self.output.get_or_insert_with(Terminal::open) {
            Some(terminal) => {
                terminal.show(leave_editor);
                terminal.show(&text(terminal.style()));
            }
            None => {
                let mut errors = std::io::stderr();
                let _ = errors.write_all(text(Style::of(&errors)).as_bytes());
            }
        }
    }

    /// Shows why a line is stopped, and asks if it may be asked about.
    fn present(&mut self, assessment: &Assessment) -> log::Answer {
        let Submission { command, stage, .. } = self.line;
        let on_screen = matches!(self.dialect, Dialect::Zsh | Dialect::Fish);
        if !on_screen || command.chars().any(|c| text::is_invisible(c) && !matches!(c, '\n' | '\t'))
        {
            self.say(|style| style.command(command));
        }
        self.say(|style| style.judgement(&assessment.judgement, REASONS_SHOWN));
        if assessment.action == Verdict::Block {
            return log::Answer::Refused;
        }
        let notes = assessment.snapshot_notes();
        self.say(|style| notes.iter().map(|note| style.note(note)).collect());
        let Some(Some(terminal)) = &mut self.output else {
            self.say(|style| style.note("not run: there is no terminal to ask on"));
            return log::Answer::Refused;
        };
        let mut choices = vec![Answer::Yes, Answer::No, Answer::Edit, Answer::Always];
        choices.retain(|choice| *choice != Answer::Edit || *stage != Stage::Submitted);
        match terminal.ask("Run it?", &choices) {
            Answer::Yes => log::Answer::Yes,
            Answer::No => log::Answer::No,
            Answer::Edit => log::Answer::Edit,
            Answer::Always => log::Answer::Always,
        }
    }
}
