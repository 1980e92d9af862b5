//! One-liners and heredocs for Python, Node, Ruby, Perl and their kin.
//!
//! This is no parser for those languages. It tells string literals from code, finds the plain
//! calls that delete or shell out, and reads their first argument.

use std::ops::Range;

use crate::assess::{Change, Removal};
use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::{Origin, UNKNOWN};

use super::{escapes, shells, streams};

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
            super::table::read(reader, &Invocation { program, args: &rest[1..], input: cmd.input });
            if cmd.program == "bun" {
                super::table::read(reader, cmd);
            }
        }
        None if options.has("VvhS --version --help") => {}
        None => program_text(reader, cmd, cmd.input),
    }
    Some(Value::tainted(cmd.input.taint.clone()))
}

/// Source text with its string literals and comments told apart from the code.
struct Source<'t> {
    text: &'t str,
    /// The same bytes, with the insides of literals and all comments blanked.
    code: String,
    /// The insides of the literals.
    literals: Vec<Range<usize>>,
}

impl<'t> Source<'t> {
    fn new(text: &'t str, hash_comments: bool) -> Self {
        let bytes = text.as_bytes();
        let (mut code, mut literals, mut at) = (bytes.to_vec(), Vec::new(), 0);
        while let Some(skip) = bytes[at..].iter().position(|byte| b"'\"`#".contains(byte)) {
            at += skip;
            if bytes[at] == b'#' {
                let is_comment = hash_comments && (at == 0 || bytes[at - 1].is_ascii_whitespace());
                let length =
                    if is_comment { text[at..].find('\n').unwrap_or(text.len() - at) } else { 1 };
                code[at..at + length].fill(b' ');
                at += length;
                continue;
            }
            let quote =
                &bytes[at..at + if bytes[at..].starts_with(&[bytes[at]; 3]) { 3 } else { 1 }];
            let start = at + quote.len();
            let mut end = start;
            while end < bytes.len() && !bytes[end..].starts_with(quote) {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end = end.min(bytes.len());
            code[start..end].fill(b' ');
            literals.push(start..end);
            at = (end + quote.len()).min(bytes.len());
        }
        Source { text, code: String::from_utf8(code).unwrap_or_default(), literals }
    }

    /// Every name in the code, with where it ends.
    fn names(&self) -> impl Iterator<Item = (&str, usize)> {
        let mut end = 0;
        self.code
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .map(move |name| {
                let start = end;
                end += name.len()
                    + self.code[start + name.len()..].chars().next().map_or(0, char::len_utf8);
                (name, start + name.len())
            })
            .filter(|(name, _)| name.len() > 1)
    }

    /// The first argument of the call whose name ends at `at`, or all of its arguments.
    fn argument(&self, at: usize, all: bool) -> Range<usize> {
        let ahead = &self.code.as_bytes()[at..self.code.len().min(at + 2000)];
        let start = ahead.iter().position(|byte| *byte != b' ').unwrap_or(0);
        let start = start + usize::from(ahead.get(start) == Some(&b'('));
        let mut depth = 0;
        let length = ahead[start..].iter().position(|byte| {
            depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
            depth < 0 || (depth == 0 && (b";\n".contains(byte) || (*byte == b',' && !all)))
        });
        let end = at + start + length.unwrap_or(ahead.len() - start);
        at + start..self.code.floor_char_boundary(end).max(at + start)
    }

    fn literals_in(&self, span: &Range<usize>) -> impl Iterator<Item = &'t str> {
        let first = self.literals.partition_point(|literal| literal.start < span.start);
        let within = self.literals[first..].iter().take_while(|literal| literal.start <= span.end);
        within.filter_map(|literal| self.text.get(literal.clone()))
    }

    /// Follows a lone variable back to what it was last given.
    fn followed(&self, span: Range<usize>) -> Range<usize> {
        let name = self.code[span.clone()].trim();
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c)) {
            return span;
        }
        let from = self.code.ceil_char_boundary(span.start.saturating_sub(4000));
        let assignment = [" =", "="].iter().filter_map(|sign| {
            let whole = format!("{name}{sign}");
            let at = from + self.code[from..span.start].rfind(&whole)?;
            (!self.code[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_'))
                .then_some(at + whole.len())
        });
        assignment.max().map_or(span, |at| self.argument(at, false))
    }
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
    for (name, end) in source.names() {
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
                    || text.contains("subprocess")
                    || cmd.program == "julia" =>
            {
                starts_programs = true;
                shell_out(reader, &source, end);
            }
            "dup2" | "reopen" => redirects = true,
            _ => {}
        }
    }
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
    let span = source.followed(span);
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

fn names_home(expression: &str) -> bool {
    ["home()", "homedir", "Dir.home", "HOME"].iter().any(|name| expression.contains(name))
}

fn delete(reader: &mut Reader, source: &Source, at: usize, how: Removal) {
    let mut span = source.followed(source.argument(at, false));
    if source.code[span.clone()].trim().is_empty() {
        // `Path("x").unlink()`: the path comes before the call.
        let start = source.code[..at].rfind([';', '\n']).map_or(0, |before| before + 1);
        span = start.max(source.code.ceil_char_boundary(at.saturating_sub(300)))..at;
    }
    let (code, text) =
        (&source.code[span.clone()], source.text.get(span.clone()).unwrap_or_default());
    let mut pieces: Vec<String> = source
        .literals_in(&span)
        .filter(|piece| !matches!(*piece, "HOME" | "os" | "path" | "pathlib" | "node:os"))
        .map(|piece| {
            piece
                .replace("$ENV{HOME}", "")
                .replace("#{Dir.home}", "")
                .replace('{', &UNKNOWN.to_string())
        })
        .collect();
    let is_known_word = |word: &str| {
        word.len() < 2
            || crate::read::invocation::listed(
                "os path Path pathlib join expanduser expandvars expand_path home homedir Dir File ENV HOME env environ getenv get process require str resolve abspath getcwd cwd pwd glob unlink import",
                word,
            )
    };
    let has_variable =
        !code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').all(is_known_word);
    match pieces.first_mut() {
        _ if names_home(text) => pieces.insert(0, reader.world().home().into()),
        _ if code.contains("cwd") || code.contains("pwd") => pieces.insert(0, ".".into()),
        Some(first) if code.contains("expand") || code.contains("glob") => {
            *first = reader.with_home(first)
        }
        Some(_) if !has_variable => {}
        _ => pieces.insert(0, UNKNOWN.into()),
    }
    pieces.extend(has_variable.then(|| UNKNOWN.into()));
    reader.remove(&Value { glob: code.contains("glob"), ..Value::of(pieces.join("/")) }, how);
}
