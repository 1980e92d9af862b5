//! Shell escapes: a program that is made to start an interactive shell.
//!
//! No list of programs could be complete, so this looks at the shape: a shell with no script to
//! run, where an argument or a helper's name should be.

use balk_shells::Dialect;

use crate::read::invocation::{Invocation, listed};
use crate::read::value::Value;
use crate::read::{Reader, file_name};
use crate::{Origin, Target, Verb, risk, rules};

use super::shells::{self, is_shell};

pub(super) fn report(reader: &mut Reader, launcher: &str) {
    reader.doubt();
    reader.effect(Verb::Run, Target::System("a shell".into()));
    reader.flag(
        rules::SHELL_ESCAPE,
        risk::SERIOUS,
        format!("starts an interactive shell through {launcher}"),
    );
}

fn as_launcher<T>(reader: &mut Reader, read: impl FnOnce(&mut Reader) -> T) -> T {
    let program = reader.calls[reader.call].program.clone();
    let outer = reader.launcher.replace(program);
    let value = read(reader);
    reader.launcher = outer;
    value
}

/// Runs a command that the current program starts.
pub(super) fn run_launched(reader: &mut Reader, argv: &[Value], input: &Value) -> Value {
    // People open shells with `env FOO=1 bash` or `poetry run zsh`; by its path, or as `sh`, rarely.
    let is_habit =
        argv.first().is_none_or(|name| !name.contains('/') && !matches!(&**name, "sh" | "dash"));
    let program = &reader.calls[reader.call].program;
    let sets_up = listed(
        "env uv poetry pipenv conda direnv aws-vault bundle op doppler time unshare nsenter \
            firejail fakeroot torsocks proxychains rlwrap setarch faketime",
        program,
    );
    match is_habit && sets_up {
        true => reader.run(argv, input),
        false => as_launcher(reader, |reader| reader.run(argv, input)),
    }
}

/// Reads shell text that the current program runs.
pub(super) fn launch(reader: &mut Reader, text: &Value) -> Value {
    as_launcher(reader, |reader| {
        reader.subshell(|reader| shells::run_text(reader, text, Dialect::Bash, &Value::default()))
    })
}

/// Whether a text names a shell and gives it nothing to run.
pub(crate) fn names_bare_shell(text: &str) -> bool {
    text.match_indices("sh").take(64).any(|(at, _)| {
        let start = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let (name, after) = (&text[start.len()..at + 2], &text[at + 2..]);
        let before = start.trim_end();
        let by_path = start.ends_with("bin/")
            && !start
                .trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '/')
                .trim_end()
                .ends_with("#!");
        let by_escape = before.ends_with(['!', '(', '`'])
            || before.ends_with("(\"")
            || before.ends_with("('")
            || before.ends_with("exec")
            || before.ends_with("exec=")
            || before.ends_with("exec:");
        let next = after
            .split_ascii_whitespace()
            .find(|word| !word.starts_with('-') || word.ends_with('c'));
        let ends_here = !after.starts_with(|c: char| c.is_alphanumeric() || "._-/:".contains(c));
        let has_script = after.starts_with(' ')
            && next.is_some_and(|word| {
                word.starts_with(|c: char| {
                    c.is_alphabetic() || "-./~".contains(c) || c == crate::UNKNOWN
                })
            });
        is_shell(name) && (by_path || by_escape) && ends_here && !has_script
    })
}

/// Looks for a shell among the arguments of a program that is not known to take one.
pub(super) fn check_arguments(reader: &mut Reader, cmd: &Invocation) {
    const TAKES_SHELLS: &str = "useradd usermod adduser pw dscl update-alternatives \
        alternatives dpkg dpkg-query dpkg-divert rpm pacman apt-file otool codesign patchelf \
        getfacl getcap lsattr namei sha1sum cksum srun salloc vagrant lxc incus multipass \
        distrobox toolbox machinectl schroot arch-chroot proot adb heroku fly flyctl aws \
        gcloud az virtctl crictl ctr singularity apptainer bwrap flatpak nix nix-shell brew gh \
        glab claude codex gemini \
        alacritty kitty wezterm gnome-terminal konsole asciinema";
    let queries = cmd.program.starts_with("rpm")
        && cmd.args.iter().any(|arg| arg.starts_with("--eval") || arg.starts_with("--pipe"));
    if listed(TAKES_SHELLS, cmd.program) && !queries {
        return;
    }
    let escapes = cmd.args.iter().enumerate().any(|(at, arg)| {
        let rest = &cmd.args[at + 1..];
        let has_script = is_shell(file_name(arg))
            && !arg.contains(['=', ' '])
            && !arg.starts_with('-')
            && match rest.first() {
                Some(next) if next.starts_with('-') => {
                    next.ends_with('c')
                        && next.len() < 5
                        && !rest.get(1).is_some_and(|text| names_bare_shell(text))
                }
                Some(next) => next.ends_with(".sh"),
                None => false,
            };
        let sets_shell = arg.starts_with("SHELL=")
            || arg.starts_with("CONFIG_SHELL=")
            || arg.starts_with("--shell=")
            || (at > 0 && cmd.args[at - 1].text == "--shell");
        let is_editor_escape =
            matches!(arg.trim_start_matches(['+', ':']), "shell" | "sh" | "terminal" | "term")
                && arg.starts_with(['+', ':']);
        is_editor_escape
            || (!has_script && !sets_shell && arg.len() < 4096 && names_bare_shell(arg))
    });
    if escapes || (cmd.input.len() < 200 && names_bare_shell(cmd.input)) {
        report(reader, cmd.program);
    }
}

/// Looks for a file that holds a shell escape among a program's arguments and own variables.
pub(super) fn check_payloads(reader: &mut Reader, cmd: &Invocation) {
    let given = || cmd.args.iter().take(64).chain(reader.prefixes().map(|(_, value)| value));
    let names = |arg: &Value, path: &str| {
        arg.contains(path) || reader.resolve(arg.rsplit('=').next().unwrap_or_default()) == path
    };
    let used = reader
        .marks
        .iter()
        .find(|mark| mark.origin == Origin::Payload && given().any(|arg| names(arg, &mark.path)));
    if let Some(mark) = used {
        let message = format!("hands {} a file that starts an interactive shell", cmd.program);
        let mut reason = rules::SHELL_ESCAPE.reason(risk::SERIOUS, message);
        reason.details.push(format!("{} → {}", mark.trail, cmd.program));
        reader.report(reason);
    }
}

/// Looks for a shell in the variables that are set for this program alone, such as its pager.
pub(super) fn check_environment(reader: &mut Reader) {
    let hijacked = reader.prefixes().find(|(name, value)| {
        !name.contains("SHELL") && *name != "PATH" && names_bare_shell(value)
    });
    if let Some(name) = hijacked.map(|(name, _)| format!("${name}")) {
        report(reader, &name);
    }
}
