//! The shells' own commands, as far as they change what later ones do.

use balk_shells::Dialect;

use crate::assess::Change;
use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::{Entry, Origin, UNKNOWN, risk, rules};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let mut output = Value::default();
    match cmd.program {
        "echo" | "print" => output = echo(cmd),
        "printf" => output = printf(cmd),
        "pwd" => output = Value::of(&*reader.cwd),
        "cd" | "pushd" => change_folder(reader, cmd),
        "popd" => reader.cwd = reader.world().cwd().into(),
        "set" | "export" | "declare"
            if matches!(cmd.first(), "" | "-p" | "-x") && cmd.args.len() < 2 =>
        {
            output = Value::environment()
        }
        "export" | "local" | "declare" | "typeset" | "readonly" => declare(reader, cmd),
        "unset" => {
            cmd.options("").operands.iter().for_each(|name| assign(reader, name, Value::default()))
        }
        "set" if cmd.first() == "--" => reader.parameters = Some(cmd.args[1..].to_vec()),
        "shift" => reader.parameters = None,
        "read" | "mapfile" | "readarray" => {
            let names = cmd.options("dnNptuP").operands;
            let items = if names.len() > 1 {
                vec![Value { taint: cmd.input.taint.clone(), ..Value::unknown() }]
            } else {
                cmd.input.items()
            };
            names
                .iter()
                .map(|name| &***name)
                .chain(["REPLY"])
                .for_each(|name| reader.set(name, items.clone()));
        }
        "getopts" => reader.set("OPTARG", vec![Value::unknown()]),
        "eval" => {
            output = super::shells::run_text(
                reader,
                &Value::joined(cmd.args, " "),
                reader.dialect,
                cmd.input,
            )
        }
        "source" | "." => output = super::shells::source(reader, cmd),
        "trap" => {
            if let Some(action) = cmd.leading("").1.first() {
                reader.subshell(|reader| {
                    super::shells::run_text(reader, action, reader.dialect, cmd.input)
                });
            }
        }
        "history" if cmd.mentions("-c clear --clear") => {
            reader.flag(rules::LOG_ERASE, risk::SERIOUS, "erases the shell's history")
        }
        "history" => output = Value::secret("the shell's history"),
        "fc" | "r"
            if !cmd.options("").has("lWRAIpP")
                && (cmd.program == "fc" || reader.dialect == Dialect::Zsh) =>
        {
            reader.flag(
                rules::UNREADABLE,
                risk::MINOR,
                "runs a command from the history, which balk cannot see",
            );
        }
        "ztcp" => reader.keep_socket(cmd.options("d").operand(0)),
        "save" if reader.dialect == Dialect::Nu => {
            let options = cmd.options("");
            let change = if options.has("a --append") { Change::Append } else { Change::Replace };
            // Without `--force`, nushell refuses to replace a file.
            let change = if options.has("f --force") { change } else { Change::Append };
            options.operands.iter().for_each(|file| reader.write(file, change, cmd.input));
        }
        ":" | "true" | "false" | "[" | "test" | "exit" | "return" | "break" | "continue"
        | "set" | "shopt" | "setopt" | "unsetopt" | "alias" | "unalias" | "abbr" | "type"
        | "hash" | "jobs" | "fg" | "bg" | "wait" | "disown" | "umask" | "ulimit" | "let"
        | "autoload" | "bind" | "bindkey" | "complete" | "compgen" | "dirs" | "help" | "logout"
        | "status" | "functions" | "argparse" | "contains" | "count" | "math" | "set_color"
        | "zstyle" | "zmodload" | "fc" => {}
        _ => return None,
    }
    reader.calls[reader.call].builtin = true;
    Some(output)
}

fn assign(reader: &mut Reader, name: &str, value: Value) {
    if name == "HISTFILE" && matches!(&*value, "" | "/dev/null")
        || matches!(name, "HISTSIZE" | "HISTFILESIZE") && value.text == "0"
    {
        reader.flag(rules::LOG_ERASE, risk::SERIOUS, "stops the shell from keeping its history");
    }
    if !reader.stored {
        reader.mark_variable(name, std::slice::from_ref(&value));
    }
    reader.set(name, vec![value]);
}

fn declare(reader: &mut Reader, cmd: &Invocation) {
    for arg in cmd.args.iter().filter(|arg| !arg.starts_with('-')) {
        match arg.split_once('=') {
            Some((name, value)) => assign(reader, name, arg.with_text(value)),
            None if cmd.program != "export" => reader.set(arg, vec![Value::unknown()]),
            None => {}
        }
    }
}

fn change_folder(reader: &mut Reader, cmd: &Invocation) {
    let folder = match cmd.args.iter().find(|arg| !arg.starts_with('-') || arg.len() == 1) {
        None if cmd.program == "cd" => reader.world().home().into(),
        Some(folder) if folder.text == "-" => reader.world().cwd().into(),
        Some(folder) if folder.starts_with(UNKNOWN) => format!("/{UNKNOWN}"),
        Some(folder) => reader.resolve(folder),
        None => format!("/{UNKNOWN}"),
    };
    if !reader.spend_on_path(&folder) {
        return;
    }
    // Nothing earlier on the line can have made the folder, and there is a command after it.
    let untouched = reader.effects.is_empty() && reader.doubts.is_empty();
    if untouched
        && !reader.stored
        && !folder.contains([UNKNOWN, '*'])
        && reader.world().entry(&folder) == Entry::Missing
    {
        reader.failed_cd = Some(reader.cwd.to_string());
    }
    reader.cwd = folder.into();
}

fn echo(cmd: &Invocation) -> Value {
    let is_flag =
        |arg: &&Value| matches!(&***arg, "-n" | "-e" | "-E" | "-ne" | "-en" | "-r" | "--");
    let flags = cmd.args.iter().take_while(is_flag).count();
    let mut output = Value::joined(&cmd.args[flags..], " ");
    if cmd.args[..flags].iter().any(|flag| flag.contains('e')) {
        unescape(&mut output);
    }
    output.text.push('\n');
    output
}

fn printf(cmd: &Invocation) -> Value {
    let Some((format, args)) = cmd.leading("v").1.split_first() else { return Value::default() };
    let mut format = format.clone();
    unescape(&mut format);
    let (mut output, mut args) = (format.with_text(""), args.iter().peekable());
    loop {
        let mut pieces = format.split('%');
        output.text.push_str(pieces.next().unwrap_or_default());
        for piece in pieces {
            let end = piece.find(|c: char| c.is_ascii_alphabetic()).map_or(0, |at| at + 1);
            args.next_if(|_| end > 0).inspect(|arg| output.append(arg));
            output.text.push_str(&piece[end..]);
        }
        // The format repeats while arguments are left.
        if args.peek().is_none() || !format.contains("%s") || output.len() > 1 << 20 {
            args.for_each(|arg| output.append(arg));
            return output;
        }
    }
}

/// Applies backslash escapes. Text that is mostly numeric escapes was written to be unreadable.
fn unescape(value: &mut Value) {
    if !value.contains('\\') {
        return;
    }
    let numeric = value.matches("\\x").count() + value.matches("\\1").count();
    if numeric >= 4 && numeric * 8 > value.len() {
        value.taint.merge(&Taint::of(Origin::Decoded, "escapes"));
    }
    value.text = balk_shells::unescape(value);
}
