//! One-liners and heredocs for Python, Node, Ruby, Perl and their kin.
//!
//! This is no parser for those languages. It tells string literals from code, finds the plain
//! calls that delete or shell out, and reads their first argument.

mod data;
mod paths;
mod source;

use std::ops::Range;

use crate::assess::{Change, Removal};
use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::{Origin, UNKNOWN};

use super::{escapes, shells, streams};
pub(super) use data::console;
use paths::{delete, names_home};
use source::Source;

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let (code_flags, valued) = match cmd.program {
        "python" => ("c", "cWXm"),
        "node" | "bun" | "tsx" | "ts-node" => ("ep --eval --print", "epr --eval --print --require"),
        "ruby" | "jruby" => ("e", "erI"),
        "perl" => ("eE", "eEMIm"),
        "php" => ("r", "rdcSt"),
        "lua" | "luajit" | "julia" | "Rscript" | "osascript" | "elixir" | "groovy"
        | "jrunscript" => ("eE --eval", "eEl --eval"),
        "deno" if cmd.first() == "eval" => ("", ""),
        "deno"
            if let Some(url) = cmd
                .options("")
                .operands
                .iter()
                .take(2)
                .find(|it| it.contains("://"))
                .filter(|_| !cmd.mentions("cache info doc add check")) =>
        {
            reader.run_foreign(&Taint::of(Origin::Download, url));
            return None;
        }
        "pwsh" | "powershell"
            if cmd
                .args
                .iter()
                .any(|arg| arg.to_ascii_lowercase().starts_with("-enc") || arg.text == "-e") =>
        {
            reader.run_foreign(&Taint::of(Origin::Decoded, "base64"));
            return None;
        }
        "pwsh" | "powershell" => ("c -Command", "c -Command"),
        _ => return None,
    };
    let (options, rest) = cmd.leading(valued);
    // `python -m MODULE` ends Python's own options.
    if let Some(at) = cmd
        .args
        .iter()
        .take(4)
        .position(|arg| arg.text == "-m")
        .filter(|_| cmd.program == "python" && !options.has("c"))
    {
        return Some(reader.run(&cmd.args[at + 1..], cmd.input));
    }
    let mut code = Value::joined(&options.values(code_flags).collect::<Vec<_>>(), "\n");
    if cmd.program == "deno" {
        code = rest.last().cloned().unwrap_or_default();
    }
    match rest.first().filter(|script| script.text != "-") {
        _ if !code.is_empty() => {
            if cmd.program == "perl" && options.has("i") {
                rest.iter().for_each(|file| reader.write(file, Change::Edit, &code));
            }
            program_text(reader, cmd, &code);
        }
        Some(script) => {
            if let Some(text) =
                shells::load(reader, script).filter(|_| script.starts_with("/dev/fd/"))
            {
                program_text(reader, cmd, &Value::of(text));
            }
            // `python manage.py flush` and `php artisan db:wipe` are known by the script's name.
            let program = crate::read::file_name(script);
            super::by_subcommand(
                reader,
                &Invocation { program, args: &rest[1..], input: cmd.input },
            );
            if cmd.program == "bun" {
                super::by_subcommand(reader, cmd);
            }
        }
        None if options.has("VvhS --version --help") => {}
        None => program_text(reader, cmd, cmd.input),
    }
    Some(Value::tainted(cmd.input.taint.clone()))
}

/// Judges source text that an interpreter runs.
pub(super) fn program_text(reader: &mut Reader, cmd: &Invocation, text: &Value) {
    if text.trim().chars().all(|c| c == UNKNOWN)
        || text.taint.trail(Origin::Decoded).is_some() && !text.contains(UNKNOWN)
    {
        reader.run_foreign(&text.taint);
    }
    if !reader.spend(text.len()) {
        return;
    }
    let source = Source::new(text, !matches!(cmd.program, "node" | "deno" | "bun" | "lua"));
    let (mut starts_programs, mut evaluates, mut redirects) = (false, None, false);
    let has_subprocess = text.contains("subprocess");
    for (name, end) in source.names() {
        if !reader.spend(0) {
            return;
        }
        let owner = source.code[..end - name.len()].trim_end_matches(['.', ':']);
        match name {
            "rmtree"
            | "rm_rf"
            | "rm_r"
            | "remove_tree"
            | "remove_dir"
            | "remove_entry"
            | "remove_entry_secure"
            | "rimraf"
            | "removeSync"
            | "emptyDirSync" => {
                delete(reader, &source, end, Removal::Tree);
            }
            "rmSync" | "rmdirSync" | "rm" | "rmdir" | "unlink" | "unlinkSync" | "remove"
            | "rm_f" | "delete"
                if !matches!(name, "remove" | "delete")
                    || ["os", "File", "Deno", "FileUtils"]
                        .iter()
                        .any(|module| owner.ends_with(module)) =>
            {
                let recursive = source.code[source.argument(end, true)].contains("recursive");
                delete(
                    reader,
                    &source,
                    end,
                    if recursive { Removal::Tree } else { Removal::Files },
                );
            }
            "exec" | "eval" | "iex" | "IEX" if name != "exec" || cmd.program == "python" => {
                evaluates = Some(source.argument(end, false))
            }
            "system" | "popen" | "Popen" | "exec" | "execSync" | "spawn" | "spawnSync"
            | "execFile" | "execFileSync" | "execl" | "execv" | "execlp" | "execvp" | "execve"
            | "passthru" | "shell_exec" | "proc_open" | "pcntl_exec" | "run" | "call"
            | "check_call" | "check_output" | "getoutput" | "execute" | "popen3" | "qx"
            | "script"
                if !matches!(name, "run" | "call" | "execute" | "script")
                    || ["subprocess", "sp", "os", "shell "]
                        .iter()
                        .any(|module| owner.ends_with(module))
                    || has_subprocess
                    || cmd.program == "julia" =>
            {
                starts_programs = true;
                reader.spend(1024);
                shell_out(reader, &source, end);
            }
            "dup2" | "reopen" => redirects = true,
            "open" | "write_text" | "write_bytes" | "writeFileSync" | "appendFileSync"
            | "file_put_contents" | "chmod" => paths::change(reader, &source, name, end),
            _ => {}
        }
    }
    data::read(reader, cmd, &source);
    if matches!(cmd.program, "ruby" | "perl" | "php") {
        for literal in
            source.literals.iter().filter(|literal| source.code[..literal.start].ends_with('`'))
        {
            starts_programs = true;
            escapes::launch(reader, &Value::of(text.get(literal.clone()).unwrap_or_default()));
        }
    }
    let evaluated = evaluates.map(|span| evaluate(reader, cmd, &source, span)).is_some();
    let has_shell = (starts_programs || redirects || text.contains("__import__"))
        && escapes::names_bare_shell(text);
    // Code that reads commands from a socket and runs them is short; a test harness is not.
    let obeys = starts_programs
        && text.len() < 700
        && ["recv", "gets", "readline", "receive", "|& getline", "fsockopen", "<>", ".pipe("]
            .iter()
            .any(|read| text.contains(read));
    if (has_shell || obeys || redirects && starts_programs) && opens_socket(text) {
        reader.remote_shell("");
    } else if has_shell && text.len() < 400 {
        escapes::report(reader, cmd.program);
    }
    if text.len() < 400
        && text.contains("fork")
        && ["while", "loop"].iter().any(|word| source.code.contains(word))
        && source.names().all(|(name, _)| {
            crate::read::invocation::listed(
                "import os fork while True loop do end for in iter int",
                name,
            )
        })
    {
        reader.flag(
            crate::rules::FORK_BOMB,
            crate::risk::FATAL,
            "starts copies of itself without end",
        );
    }
    if starts_programs
        || evaluated
        || redirects
        || ["open", "socket", "http", "setuid", "cdll", "write"]
            .iter()
            .any(|word| source.code.contains(word))
    {
        reader.doubt();
    }
}

fn opens_socket(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let joins =
        ["connect", "bind", "listen", "accept", "tcpsocket", "tcpserver", "peeraddr", "tcp("]
            .iter()
            .any(|call| lower.contains(call));
    lower.contains("/inet/")
        || lower.contains("fsockopen")
        || lower.contains("new socket(")
        || joins
            && (lower.contains("sock")
                || lower.contains("net\"")
                || lower.contains("net'")
                || lower.contains("tcp"))
}

fn evaluate(reader: &mut Reader, cmd: &Invocation, source: &Source, span: Range<usize>) {
    // In `fetch(url).then(eval)` the argument comes before.
    let span = if span.is_empty() { 0..span.start } else { source.followed(span) };
    let (code, text) =
        (&source.code[span.clone()], source.text.get(span.clone()).unwrap_or_default());
    let first = source.literals_in(&span).next().unwrap_or_default();
    if ["urlopen", "requests.get", "fetch(", "HTTP.get", "URI.open", "DownloadString"]
        .iter()
        .any(|call| code.contains(call))
        || first.contains("://") && code.contains("file_get_contents")
    {
        reader.run_foreign(&Taint::of(
            Origin::Download,
            source.literals_in(&span).find(|url| url.contains("://")).unwrap_or("the network"),
        ));
    } else if ["b64decode", "base64", "decode64", "atob", "fromhex", "decompress", "unpack"]
        .iter()
        .any(|call| text.contains(call))
    {
        reader.run_foreign(&streams::decoded(Value::default(), cmd.program, None).taint);
    } else if code.to_ascii_lowercase().contains("stdin") {
        reader.run_foreign(&cmd.input.taint);
    } else if code.trim_start().starts_with(['"', '\''])
        && first.len() < source.text.len()
        && first.len() < 4096
    {
        program_text(reader, cmd, &Value::of(first.replace("\\\"", "\"")));
    }
}

fn shell_out(reader: &mut Reader, source: &Source, at: usize) {
    let span = source.followed(source.argument(at, false));
    let code = source.code[span.clone()].trim();
    if !code.trim_start_matches(['f', 'r', '[', ' ', '\n']).starts_with(['"', '\'', '`']) {
        return;
    }
    let first = source.literals_in(&span).next().unwrap_or_default();
    if code.starts_with('[') || !first.contains(' ') {
        let span = if code.starts_with('[') { span } else { source.argument(at, true) };
        let mut argv: Vec<Value> = source.literals_in(&span).map(Value::of).collect();
        if names_home(source.text.get(span).unwrap_or_default()) {
            argv.push(Value::of(reader.world().home()));
        }
        escapes::run_launched(reader, &argv, &Value::default());
    } else {
        // Whatever is joined on or filled in is not known.
        let joined = if code.contains(['+', '%']) { UNKNOWN.to_string() } else { String::new() };
        let text = first.replace("\\\"", "\"").replace("\\'", "'");
        let text = if code.starts_with(['f', '`']) {
            text.replace("${", "{").replace('{', &UNKNOWN.to_string())
        } else {
            text
        };
        escapes::launch(reader, &Value::of(text + &joined));
    }
}
