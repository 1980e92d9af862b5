//! What programs do, by field. Each reads a call into effects; `assess` weighs them.

mod builtins;
mod containers;
mod databases;
mod disks;
mod escapes;
mod files;
mod find;
mod git;
mod git_push;
mod guess;
mod interpreters;
mod network;
mod shells;
mod sql;
mod streams;
mod system;
mod table;
mod tables;
mod transfers;
mod wrappers;

pub(crate) use escapes::names_bare_shell;
pub(crate) use network::host_of;
pub(crate) use shells::is_shell;

use std::borrow::Cow;

use crate::read::Reader;
use crate::read::invocation::{Invocation, without_prose};
use crate::read::value::{Taint, Value};
use crate::{UNKNOWN, assess, risk, rules};

/// Reads a call and returns what it prints. `None` means that the program is not in this field.
type Field = fn(&mut Reader, &Invocation) -> Option<Value>;

/// Fields whose programs run other commands, so that a `--help` may not be their own.
const RUNNERS: [Field; 5] =
    [wrappers::read, shells::read, interpreters::read, find::read, containers::read];
const TOOLS: [Field; 6] =
    [git::read, network::read, transfers::read, databases::read, system::read, disks::read];

/// Reads one call, of the program at `path`, and returns what it prints.
pub(crate) fn read(reader: &mut Reader, path: &Value, cmd: &Invocation) -> Value {
    if !reader.marks.is_empty() {
        reader.check_safeguard(cmd.program);
    }
    if !path.is_ascii() {
        if path.starts_with(UNKNOWN) && !path.contains('/') {
            reader.run_foreign(&path.taint);
        } else if assess::is_deceptive(cmd.program) {
            reader.flag(
                rules::LOOKALIKE,
                risk::SERIOUS,
                "names a program with look-alike or invisible characters",
            );
        }
    } else if path.taint.trail(crate::Origin::Decoded).is_some() {
        reader.run_foreign(&path.taint);
    }
    escapes::check_environment(reader);
    if path.starts_with("https://") {
        reader.run_foreign(&Taint::of(crate::Origin::Download, path));
    }
    if !is_installed(path) {
        if let Some(output) = shells::local_program(reader, path, cmd) {
            return output;
        }
        // It may only share its name with a known program.
        reader.doubt();
    }
    if path.starts_with("/etc/init.d/") {
        return reader
            .run(&[&[Value::of("service"), Value::of(cmd.program)], cmd.args].concat(), cmd.input);
    }
    let cmd = &Invocation { program: canonical(cmd.program), ..*cmd };
    let plain: [Field; 3] = [builtins::read, streams::read, files::read];
    if let Some(output) = plain.iter().chain(&RUNNERS).find_map(|field| field(reader, cmd)) {
        return output;
    }
    if asks_for_help(cmd) {
        return Value::default();
    }
    if let Some(output) = TOOLS.iter().find_map(|field| field(reader, cmd)) {
        return output;
    }
    other(reader, cmd)
}

/// Whether a program came from a package, and so is known by its name and not by its text.
fn is_installed(path: &str) -> bool {
    let folders = ["/bin/", "/sbin/", "/usr/", "/opt/", "/nix/", "/snap/", "/etc/init.d/"];
    !path.contains('/')
        || folders.iter().any(|folder| path.starts_with(folder))
        || ["/.bin/", "venv/bin/", "vendor/bin/"].iter().any(|folder| path.contains(folder))
}

/// A program that no field reads in full: the tables may know some of its uses.
fn other(reader: &mut Reader, cmd: &Invocation) -> Value {
    let plain = || without_prose(cmd.args, |arg| arg);
    let args: Cow<[Value]> =
        if plain().count() < cmd.args.len() { plain().cloned().collect() } else { cmd.args.into() };
    let cmd = &cmd.with_args(&args);
    if !by_subcommand(reader, cmd) {
        guess::inner_command(reader, cmd);
        escapes::check_arguments(reader, cmd);
        escapes::check_payloads(reader, cmd);
        network::check_urls(reader, cmd);
    }
    reader.doubt();
    let mut taint = printed_secret(cmd).taint;
    taint.merge(&cmd.input.taint);
    cmd.args.iter().for_each(|arg| taint.merge(&arg.taint));
    Value::tainted(taint)
}

/// Reads a call by its subcommand, and says whether the tables know it.
fn by_subcommand(reader: &mut Reader, cmd: &Invocation) -> bool {
    if asks_for_help(cmd) || table::read(reader, cmd) {
        return true;
    }
    interpreters::console(reader, cmd);
    databases::guess(reader, cmd);
    guess::remote_command(reader, cmd);
    guess::destruction(reader, cmd);
    false
}

/// What a program prints when it is asked for a stored secret.
fn printed_secret(cmd: &Invocation) -> Value {
    let prints = match cmd.program {
        "kubectl" => {
            cmd.mentions("get") && cmd.mentions("secret secrets")
                || cmd.mentions("--raw") && cmd.mentions("view")
        }
        "aws" => {
            cmd.mentions("get-secret-value export-credentials --with-decryption get-session-token")
        }
        "gcloud" | "gh" => {
            cmd.mentions("access print-access-token")
                || cmd.mentions("auth") && cmd.mentions("token")
        }
        "security" => cmd.first().starts_with("find-") || cmd.first() == "dump-keychain",
        "vault" | "op" | "pass" | "sops" | "doppler" => {
            cmd.mentions("read get show export download -d --decrypt")
        }
        "heroku" | "terraform" => cmd.mentions("config pull"),
        "pg_dump" | "pg_dumpall" | "mysqldump" | "mongodump" => {
            return Value::tainted(Taint::of(crate::Origin::Private, "a database dump"));
        }
        _ => false,
    };
    if prints { Value::secret(&format!("secrets from {}", cmd.program)) } else { Value::default() }
}

/// `ssh host 'rm -rf /;' --help` asks nobody for help.
fn asks_for_help(cmd: &Invocation) -> bool {
    let mut own = cmd.args.iter().take_while(|arg| arg.text != "--" && !arg.contains([' ', ';']));
    cmd.first() == "help" || own.any(|arg| matches!(&**arg, "--help" | "-help"))
}

/// One name for a program's versions and twins.
fn canonical(program: &str) -> &str {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match (program, unversioned) {
        (_, "python" | "pypy" | "ipython") => "python",
        (_, "php" | "perl" | "ruby" | "lua" | "pip") => unversioned,
        (
            "grm" | "gsed" | "gfind" | "gchmod" | "gchown" | "gdd" | "gcp" | "gmv" | "gtar"
            | "gshred" | "gtimeout" | "gxargs",
            _,
        ) => &program[1..],
        ("nodejs", _) => "node",
        ("tofu" | "tf", _) => "terraform",
        ("oc" | "k" | "kubecolor", _) => "kubectl",
        ("podman" | "nerdctl", _) => "docker",
        ("podman-compose", _) => "docker-compose",
        ("netcat" | "ncat" | "nc.traditional" | "nc.openbsd", _) => "nc",
        _ if program.starts_with("mkfs.") || program.starts_with("newfs") => "mkfs",
        _ => program,
    }
}
