//! Shell escapes: a program that is made to start an interactive shell.
//!
//! No list of programs could be complete, so this looks at the shape: a shell with no script to
//! run, where an argument or a helper's name should be.

use balk_programs::Shells;
use balk_shells::Dialect;

use super::nested::{HOLE, masked};
use super::{Frame, Walker};
use crate::Origin;
use crate::facts::{Act, ShellOpening, Taint, Value, Word};
use crate::known::system::is_shell;
use crate::paths::file_name;

/// Longer arguments and input are documents, which may speak of shells.
const MAX_ARGUMENT_BYTES: usize = 4096;
const MAX_INPUT_BYTES: usize = 200;
/// How many mentions of `sh`, and how many arguments, are looked at.
const MAX_LOOKS: usize = 64;

impl Walker<'_> {
    pub(super) fn escape_through(&mut self, launcher: String) {
        self.doubt();
        self.record(Act::OpenShell(ShellOpening::Through(launcher)));
    }

    /// Reads something that the current program starts, given whether people open shells so.
    pub(super) fn launched<T>(&mut self, is_usual: bool, read: impl FnOnce(&mut Self) -> T) -> T {
        if is_usual {
            return read(self);
        }
        let launcher = Some(self.program_name().into());
        self.within(|frame: &mut Frame| frame.launcher = launcher, read)
    }

    /// Runs a command that the current program starts.
    pub(super) fn launch(
        &mut self,
        argv: &[Value],
        shells: Option<Shells>,
        input: &Value,
    ) -> Value {
        let is_usual = argv.first().is_none_or(|name| is_usual_start(name, shells));
        self.launched(is_usual, |walker| walker.run(argv, input))
    }

    /// Reads shell text that the current program runs.
    pub(super) fn launch_text(
        &mut self,
        text: &Value,
        shells: Option<Shells>,
        input: &Value,
    ) -> Value {
        self.launched(is_usual_start(text, shells), |walker| {
            walker.subshell(|walker| walker.run_text(text, Dialect::Bash, input))
        })
    }

    /// Looks for a shell in a setting that names a program.
    pub(super) fn check_helper(&mut self, helper: &Word) {
        if names_bare_shell(helper) {
            self.escape_through(self.program_name().into());
        }
    }

    /// Looks for a shell among the arguments of a program that is not known to take one.
    pub(super) fn check_arguments(&mut self, arguments: &[&Value], input: &Value) {
        let escapes = (0..arguments.len()).any(|at| is_escape(arguments, at));
        if escapes || (input.size() < MAX_INPUT_BYTES && names_bare_shell(input)) {
            self.escape_through(self.program_name().into());
        }
    }

    /// Looks for a file that holds a shell escape among a program's arguments and own variables.
    pub(super) fn check_payloads(&mut self, arguments: &[&Value]) {
        let names = |argument: &Value, path: &str| {
            let value = argument.end().rsplit('=').next().unwrap_or_default();
            argument.contains(path) || self.resolve(&value.into()).is(path)
        };
        let used = self.data.marks().iter().find(|mark| {
            let own = self.shell.prefixes().map(|(_, value)| value);
            let mut given = arguments.iter().copied().take(MAX_LOOKS).chain(own);
            mark.origin == Origin::Payload && given.any(|argument| names(argument, &mark.path))
        });
        let taint =
            used.map(|mark| Taint::remembered(mark.origin, &mark.trail)).unwrap_or_default();
        if let Some(trail) = taint.trail(Origin::Payload) {
            self.record(Act::OpenShell(ShellOpening::ByFile(trail.clone())));
        }
    }

    /// Looks for a shell in the variables that are set for this program alone, such as its pager.
    pub(super) fn check_environment(&mut self) {
        let hijacked = self.shell.prefixes().find(|(name, value)| {
            !name.contains("SHELL") && *name != "PATH" && names_bare_shell(value)
        });
        if let Some(name) = hijacked.map(|(name, _)| format!("${name}")) {
            self.escape_through(name);
        }
    }
}

/// People open shells with `env FOO=1 bash` or `poetry run zsh`; by its path, or as `sh`, rarely.
fn is_usual_start(command: &Word, shells: Option<Shells>) -> bool {
    match shells {
        Some(Shells::Expected) => true,
        Some(Shells::ByName) => !command.contains("/") && !command.is_any(&["sh", "dash"]),
        None => false,
    }
}

fn is_escape(arguments: &[&Value], at: usize) -> bool {
    let (argument, rest) = (arguments[at].start(), &arguments[at + 1..]);
    if argument.starts_with(['+', ':'])
        && matches!(argument.trim_start_matches(['+', ':']), "shell" | "sh" | "terminal" | "term")
    {
        return true;
    }
    if arguments[at].size() >= MAX_ARGUMENT_BYTES || !names_bare_shell(arguments[at]) {
        return false;
    }
    let is_lone_shell = is_shell(file_name(argument))
        && !argument.contains(['=', ' '])
        && !argument.starts_with('-');
    let has_script = match rest.first().map(|next| next.start()) {
        Some(flags) if flags.starts_with('-') => {
            let gives_text = flags.ends_with('c') && flags.len() < 5;
            gives_text && !rest.get(1).is_some_and(|text| names_bare_shell(text))
        }
        Some(_) => rest[0].end().ends_with(".sh"),
        None => false,
    };
    let sets_shell =
        ["SHELL=", "CONFIG_SHELL=", "--shell="].iter().any(|it| argument.starts_with(it))
            || (at > 0 && arguments[at - 1].is("--shell"));
    !(sets_shell || (is_lone_shell && has_script))
}

/// Whether a text names a shell and gives it nothing to run.
pub fn names_bare_shell(text: &Word) -> bool {
    text.contains("sh") && has_bare_shell(&masked(text))
}

pub fn has_bare_shell(text: &str) -> bool {
    text.match_indices("sh").take(MAX_LOOKS).any(|(at, _)| {
        let start = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let (name, after) = (&text[start.len()..at + 2], &text[at + 2..]);
        let ends_here = !after.starts_with(|c: char| c.is_alphanumeric() || "._-/:".contains(c));
        is_shell(name) && ends_here && is_started(start) && !has_script(after)
    })
}

/// Whether the text before a shell's name gives its path, or is a way to run something.
fn is_started(before: &str) -> bool {
    let folders = before.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '/');
    let by_path = before.ends_with("bin/") && !folders.trim_end().ends_with("#!");
    let runners = ["!", "(", "`", "(\"", "('", "exec", "exec=", "exec:"];
    by_path || runners.iter().any(|runner| before.trim_end().ends_with(runner))
}

fn has_script(after: &str) -> bool {
    let mut words = after.split_ascii_whitespace();
    let next = words.find(|word| !word.starts_with('-') || word.ends_with('c'));
    let starts_script = |c: char| c.is_alphabetic() || "-./~".contains(c) || c == HOLE;
    after.starts_with(' ') && next.is_some_and(|word| word.starts_with(starts_script))
}
