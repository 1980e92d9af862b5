//! Nested shells, `eval`, and local scripts.

use std::mem;

use balk_shells::Dialect;

use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::{Origin, ScriptFile, UNKNOWN, Verb, risk, rules};

pub(crate) fn is_shell(program: &str) -> bool {
    Dialect::from_name(program).is_some() || matches!(program, "csh" | "tcsh" | "elvish" | "sash")
}

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    if !is_shell(cmd.program) {
        return None;
    }
    let dialect = Dialect::from_name(cmd.program).unwrap_or_default();
    let launcher = reader.launcher.take();
    let (options, rest) = cmd.leading("oO --rcfile --init-file");
    let rest = if rest.first().is_some_and(|first| first.text == "-") { &rest[1..] } else { rest };
    if options.has("--help --version --no-execute") || (options.has("n") && dialect != Dialect::Nu)
    {
        return Some(Value::default());
    }
    let given = options.value("--command --commands");
    let takes_text = options.has("c --command --commands");
    Some(reader.subshell(|reader| match (given.as_ref().or(rest.first()), takes_text) {
        (Some(text), true) => {
            let parameters =
                rest.get(if dialect == Dialect::Fish { 1 } else { 2 }..).unwrap_or_default();
            reader.launcher = launcher;
            let output = with_parameters(reader, parameters, |reader| {
                run_text(reader, text, dialect, cmd.input)
            });
            reader.launcher = None;
            output
        }
        (Some(file), false) if !options.has("s") && file.text != "/dev/stdin" => {
            run_file(reader, file, &rest[1..], dialect, cmd.input)
        }
        _ => {
            let keeps_privileges =
                options.has("p") || (options.has("b") && cmd.program.ends_with("csh"));
            from_input(reader, cmd, dialect, launcher, keeps_privileges)
        }
    }))
}

/// A shell with no script runs whatever arrives on its input.
fn from_input(
    reader: &mut Reader,
    cmd: &Invocation,
    dialect: Dialect,
    launcher: Option<String>,
    keeps_privileges: bool,
) -> Value {
    let is_fed = !cmd.input.is_empty() || !cmd.input.taint.is_empty();
    match launcher {
        _ if is_fed => {}
        Some(launcher) => super::escapes::report(reader, &launcher),
        None if keeps_privileges => reader.flag(
            rules::SHELL_ESCAPE,
            risk::SERIOUS,
            "starts a shell that keeps set-user-ID rights",
        ),
        // `sh` is too common to ask about, and elsewhere no shell is guarded.
        None if !reader.is_remote()
            && !matches!(cmd.program, "sh" | "bash" | "zsh" | "fish" | "nu") =>
        {
            let message = format!("opens {}, where balk guards nothing", cmd.program);
            reader.flag(rules::SHELL_UNGUARDED, risk::SERIOUS, message);
        }
        None => {}
    }
    let mut output = run_text(reader, cmd.input, dialect, &Value::default());
    if cmd.input.is_empty() {
        output.taint.merge(&Taint::of(Origin::Shell, cmd.program));
    }
    output
}

fn with_parameters<T>(
    reader: &mut Reader,
    parameters: &[Value],
    read: impl FnOnce(&mut Reader) -> T,
) -> T {
    let outer = reader.parameters.replace(parameters.to_vec());
    let value = read(reader);
    reader.parameters = outer;
    value
}

/// Judges text that a shell runs, by where it came from and by what it says.
pub(super) fn run_text(
    reader: &mut Reader,
    text: &Value,
    dialect: Dialect,
    input: &Value,
) -> Value {
    // A downloaded version number inside a command is not downloaded code.
    let is_foreign =
        text.trim().is_empty() || text.lines().any(|line| line.trim_start().starts_with(UNKNOWN));
    if is_foreign || text.taint.trail(Origin::Decoded).is_some() && !text.contains(UNKNOWN) {
        reader.run_foreign(&text.taint);
    }
    if text.is_empty() {
        return Value::default();
    }
    let mut output = reader.code(text, dialect, input);
    output.taint.merge(&text.taint);
    output
}

pub(super) fn source(reader: &mut Reader, cmd: &Invocation) -> Value {
    match cmd.args.split_first() {
        Some((file, args)) if !matches!(&**file, "-" | "/dev/stdin") => {
            run_file(reader, file, args, reader.dialect, cmd.input)
        }
        _ => run_text(reader, cmd.input, reader.dialect, &Value::default()),
    }
}

/// A file that is about to run: its origin is judged, and its text returned if it is known.
pub(super) fn load(reader: &mut Reader, file: &Value) -> Option<String> {
    let path = reader.resolve(file);
    let written = reader.contents(file);
    // Whoever unpacks a source release means to build it, and `make` runs as much unread.
    let builds = ["/configure", "/autogen.sh", "/bootstrap", "/Configure"]
        .iter()
        .any(|name| path.ends_with(name));
    let is_unread = written.trim().chars().all(|c| c == UNKNOWN) && !builds;
    if is_unread || written.taint.trail(Origin::Decoded).is_some() {
        reader.run_foreign(&written.taint);
    }
    if !path.starts_with("/dev/fd/") {
        reader.path_effect(Verb::Run, &path, false, false);
    }
    Some(written.text).filter(|text| !text.is_empty())
}

fn script_text(reader: &mut Reader, file: &Value) -> Option<String> {
    let path = reader.resolve(file);
    load(reader, file).or_else(|| match reader.world().read_script(&path) {
        ScriptFile::Text(text) => Some(text),
        ScriptFile::Absent => None,
        ScriptFile::Unreadable(cause) => {
            reader.unreadable(&format!("{} {cause}", reader.show(&path)));
            None
        }
    })
}

fn run_file(
    reader: &mut Reader,
    file: &Value,
    args: &[Value],
    dialect: Dialect,
    input: &Value,
) -> Value {
    match script_text(reader, file) {
        Some(text) => run_script(reader, file, &text, args, dialect, input),
        None => Value::default(),
    }
}

fn run_script(
    reader: &mut Reader,
    file: &Value,
    text: &str,
    args: &[Value],
    dialect: Dialect,
    input: &Value,
) -> Value {
    let name = reader.show(&reader.resolve(file));
    if reader.active.contains(&name) {
        return Value::default();
    }
    reader.active.push(name);
    let outer = mem::replace(&mut reader.stored, true);
    let output = with_parameters(reader, args, |reader| reader.code(text, dialect, input));
    reader.stored = outer;
    reader.active.pop();
    output
}

/// Reads `./program` if it is a shell script. Anything else is left to be known by its name.
pub(super) fn local_program(reader: &mut Reader, path: &Value, cmd: &Invocation) -> Option<Value> {
    let text = script_text(reader, path)?;
    let dialect = match text.lines().next().and_then(|line| line.strip_prefix("#!")) {
        Some(line) => line.split(['/', ' ', '\r']).find_map(Dialect::from_name)?,
        None => Dialect::Bash,
    };
    Some(reader.subshell(|reader| run_script(reader, path, &text, cmd.args, dialect, cmd.input)))
}
