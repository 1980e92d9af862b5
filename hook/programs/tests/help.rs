//! Holds the specs' flags to each installed program's own help. `--nocapture` prints the figures.

use std::collections::BTreeMap;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use balk_programs::{Program, Table};

/// Programs in which a value that is taken for an operand shifts a command or a target, so that
/// the spec must know most flags that have one. Like those below, each only prints when it is
/// asked for help. Try that before adding one. ncat's and micromamba's help hide their values.
const THOROUGH: &str = "
    aria2c, awk, base32, base64, basenc, bwrap, cat, chgrp, chmod, choom, chown, chroot, chrt, cp,
    cpio, csplit, curl, cut, docker exec, docker run, env, fd, fdfind, flock, fold, gawk, grep,
    gzip, head, iconv, install, ionice, jq, kubectl delete, kubectl drain, kubectl exec, ln,
    ltrace, mariadb, mkdir, mkfifo, mknod, mktemp, mv, nice, nl, nohup, objcopy, od, paste, patch,
    pg_dump, pg_restore, pixi run, prlimit, psql, pv, redis-cli, rg, rm, rmdir, rsync, runuser,
    script, sed, setfacl, setpriv, setsid, shred, shuf, sort, split, sqlite3, stdbuf, strace,
    strings, su, systemd-cat, systemd-inhibit, systemd-run, tac, tail, tar, taskset, tee, time,
    timeout, touch, truncate, uniq, unlink, unshare, uv run, uv tool run, uvx, watch, wget, xargs,
    xz, zstd, git-add, git-branch, git-checkout, git-checkout-index, git-clean, git-clone,
    git-commit, git-fetch, git-gc, git-ls-files, git-ls-remote, git-prune, git-pull, git-push,
    git-read-tree, git-rebase, git-reset, git-restore, git-rm, git-switch, git-update-ref";

/// Programs whose specs need only be right about the flags that they list.
const OTHERS: &str = "
    blkdiscard, bzip2, column, dmesg, docker, docker rm, docker volume prune, docker volume rm,
    dropdb, gpasswd, gpg, helm uninstall, hexdump, http, journalctl, just, kubectl apply,
    kubectl scale, ls, make, mkfs.btrfs, mkfs.fat, mkswap, node, nsenter, passwd, setarch,
    sha256sum, sysctl, systemctl, useradd, userdel, usermod, wipefs";

/// Where a spec differs from the help on purpose, by the program's usual name.
const DIFFERENCES: &[(&str, &str)] = &[
    // The help shows no value, but the program needs one.
    ("flock", "--wait"),
    ("redis-cli", "-X"),
    ("wget", "--hsts-file --max-redirect"),
    // The help shows a value, but it is optional and must be joined on.
    ("helm", "--wait"),
    ("kubectl", "--cascade --dry-run --validate"),
    ("strace", "-q --quiet"),
    ("wget", "--backups --report-speed --restrict-file-names"),
    ("xargs", "--max-lines"),
    // It stops there, with a topic or without.
    ("curl", "-h --help"),
    // The handler reads the command that follows.
    ("fd", "-x --exec -X --exec-batch"),
    // The spec is shared with age, and with nushell's command.
    ("gpg", "-i"),
    ("http", "-m --headers --raw"),
];

/// The share of a program's flags with a value that its spec must know. A newer release has more.
const KNOWN_PERCENT: usize = 75;
/// How many such flags any spec may lack, for programs that have few.
const SPARE_FLAGS: usize = 3;
/// Deeper lines continue a description.
const MAX_INDENT: usize = 8;

/// For each spelling, whether the next word is its value.
type Flags = BTreeMap<String, bool>;

fn find_program(name: &str) -> Option<PathBuf> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools");
    let tools = env::var_os("BALK_TEST_TOOLS").map_or_else(beside, PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain([tools.join("bin")]);
    folders.map(|folder| folder.join(name)).find(|program| program.is_file())
}

/// What a program prints when it is asked for help, or `None` if it is missing.
fn help_of(name: &str, subcommand: &[&str]) -> Option<String> {
    let (program, arguments) = match name.strip_prefix("git-") {
        Some(subcommand) => ("git", vec![subcommand, "-h"]),
        None if name == "curl" => (name, vec!["--help", "all"]),
        None => (name, [subcommand, &["--help"]].concat()),
    };
    let home = tempfile::tempdir().unwrap();
    let output = Command::new(find_program(program)?)
        .args(arguments)
        .env_clear()
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        .env("HOME", home.path())
        .env("LC_ALL", "C")
        .current_dir(home.path())
        .stdin(Stdio::null())
        .output()
        .ok()?;
    Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// The words of a line up to the gap before its description.
fn heading(line: &str) -> Vec<String> {
    let line = line.trim().replace("[no-]", "").replace(",  ", ", ").replace("|--", " --");
    let heading = line.split("  ").flat_map(|part| part.split('\t')).next().unwrap_or_default();
    heading.split([' ', ',']).filter(|word| !matches!(*word, "" | "|")).map(String::from).collect()
}

/// Whether a word after a flag is its value. `None` if that cannot be told: it may be prose, or
/// an optional value, which parsers differ on.
fn is_value(word: &str, is_last: bool) -> Option<bool> {
    let is_capitals = word.contains(char::is_uppercase) && !word.contains(char::is_lowercase);
    match word.chars().next()? {
        '<' | '{' => Some(true),
        '(' => Some(word.contains('|')),
        '[' | '.' => None,
        _ if is_last || (is_capitals && word.len() > 1) => Some(true),
        // One capital may be a value or an article.
        _ if is_capitals => None,
        first if first.is_uppercase() => Some(false),
        _ => None,
    }
}

/// The flags that one line introduces: `-o, --out=FILE`, `-o FILE`, `--out <file>` or `--out[=X]`.
/// `None` if the line is unclear.
fn flags_of_line(line: &str) -> Option<Vec<(String, bool)>> {
    let words = heading(line);
    // `None` while nothing is said of a spelling's own value.
    let mut found: Vec<(&str, Option<bool>)> = Vec::new();
    for (at, word) in words.iter().enumerate() {
        if word.starts_with('-') {
            let is_name = |c: char| c.is_ascii_alphanumeric() || "-_.#?".contains(c);
            let (name, rest) = word.split_at(word.find(|c| !is_name(c)).unwrap_or(word.len()));
            let takes_next = match rest.strip_prefix('=') {
                // kubectl shows each flag with its default.
                Some("false:" | "true:") => Some(false),
                // `-p, --style=slash` says what `-p` stands for.
                Some(value) if value.starts_with(char::is_lowercase) => return None,
                Some(_) => Some(true),
                None => (!rest.is_empty()).then_some(false),
            };
            found.push((name.trim_end_matches('.'), takes_next));
        } else if let Some((_, takes_next @ None)) = found.last_mut()
            && is_value(word, at + 1 == words.len())?
        {
            *takes_next = Some(true);
        } else {
            break;
        }
    }
    let is_valued = found.iter().any(|(_, takes_next)| *takes_next == Some(true));
    found.retain(|(name, _)| !name.trim_start_matches('-').is_empty());
    Some(found.into_iter().map(|(name, own)| (name.into(), own.unwrap_or(is_valued))).collect())
}

/// The flags that a help text lists, but for those that it shows both with and without a value.
fn flags_of_help(help: &str) -> Flags {
    let introduces = |line: &&str| {
        line.trim_start().starts_with('-') && line.len() - line.trim_start().len() <= MAX_INDENT
    };
    let all: Vec<_> = help.lines().filter(introduces).filter_map(flags_of_line).flatten().collect();
    let is_clear =
        |(name, takes_next): &&(String, bool)| !all.contains(&(name.clone(), !takes_next));
    all.iter().filter(is_clear).cloned().collect()
}

/// The flags that a spec knows once a subcommand has been read.
fn flags_of_spec(program: Program, subcommand: &[&str]) -> Flags {
    let on_the_way = program
        .uses()
        .filter(|each| each.subcommand().is_some_and(|path| subcommand.starts_with(&path)));
    let mut flags: Flags =
        on_the_way.flat_map(|each| each.flags()).map(|(name, _, it)| (name.into(), it)).collect();
    // A path with a pattern has no subcommand to show, but the parser knows where it applies.
    let reading = program.read(subcommand, false);
    let matched = reading.uses().filter(|(each, _)| each.subcommand().is_none());
    flags.extend(matched.flat_map(|(each, _)| each.flags()).map(|(name, _, it)| (name.into(), it)));
    flags
}

/// Compares one call's help with its spec, and returns how many flags both have. `None` if the
/// program is missing, or is a kind that lists no flags, as BSD's tools are.
fn compare(call: &str, is_thorough: bool, faults: &mut Vec<String>) -> Option<usize> {
    let words: Vec<&str> = call.split(' ').collect();
    let (name, subcommand) = words.split_first()?;
    let program = Table::built_in().find(name).unwrap_or_else(|| panic!("{name} has no spec"));
    let mut real = flags_of_help(&help_of(name, subcommand)?);
    real.retain(|flag, _| {
        let excuses = |(name, flags): &(&str, &str)| {
            *name == program.name() && flags.split(' ').any(|each| each == flag)
        };
        !DIFFERENCES.iter().any(excuses)
    });
    let ours = flags_of_spec(program, subcommand);
    let (mut shared, mut lacking) = (0, Vec::new());
    for (flag, takes_next) in &real {
        match ours.get(flag) {
            Some(ours) if ours == takes_next => shared += 1,
            Some(true) => faults.push(format!("{call} {flag} takes no value by its help")),
            Some(false) => faults.push(format!("{call} {flag} takes a value by its help")),
            None if *takes_next => lacking.push(flag.as_str()),
            None => {}
        }
    }
    let valued = real.values().filter(|takes_next| **takes_next).count();
    let most_lacking = SPARE_FLAGS.max(valued * (100 - KNOWN_PERCENT) / 100);
    if is_thorough && lacking.len() > most_lacking {
        faults.push(format!("{call} lacks flags that take a value: {}", lacking.join(" ")));
    }
    println!("{call}: {shared} of {} flags; {} with a value lacking", real.len(), lacking.len());
    (!real.is_empty()).then_some(shared)
}

#[test]
fn flags_take_values_as_the_help_says() {
    let (mut faults, mut skipped) = (Vec::new(), Vec::new());
    let (mut calls, mut flags) = (0, 0);
    for (list, is_thorough) in [(THOROUGH, true), (OTHERS, false)] {
        for call in list.split(',').map(str::trim) {
            match compare(call, is_thorough, &mut faults) {
                Some(shared) => (calls, flags) = (calls + 1, flags + shared),
                None => skipped.push(call),
            }
        }
    }
    if !skipped.is_empty() {
        // Past the test runner's capture, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "skipped: no help from {}", skipped.join(", "));
    }
    println!("{flags} flags of {calls} programs and subcommands");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // Any machine has git, and Linux has GNU's tools too.
    let (least_calls, least_flags) = if cfg!(target_os = "linux") { (60, 1200) } else { (15, 300) };
    assert!(calls >= least_calls && flags >= least_flags, "too few programs: run scripts/tools");
}

#[test]
fn each_style_of_help_is_read() {
    for (line, valued, plain) in [
        ("  -k, --key=KEYDEF    words", "--key -k", ""),
        ("  -w,  --wait=SECONDS    words", "--wait -w", ""),
        ("--rsh=COMMAND, -e    words", "--rsh -e", ""),
        ("  -o FILE, --output=FILE", "--output -o", ""),
        (" -d, --data <data> Some words", "--data -d", ""),
        ("  -e, --env list    Words", "--env -e", ""),
        ("    -s, --[no-]source <tree-ish>", "--source -s", ""),
        ("  -p DIR, --tmpdir[=DIR]  words", "-p", "--tmpdir"),
        (" -f, --force Some words", "", "--force -f"),
        ("  -p, --style=slash", "", ""),
        ("  --arg a v    words", "", ""),
        ("    -A, --all-namespaces=false:", "", "--all-namespaces -A"),
        ("                 --other=X is meant here", "", ""),
    ] {
        let flags = flags_of_help(line);
        let those = |wanted: bool| {
            let names = flags.iter().filter(|(_, it)| **it == wanted).map(|(name, _)| &**name);
            names.collect::<Vec<_>>().join(" ")
        };
        assert_eq!((&*those(true), &*those(false)), (valued, plain), "{line}");
    }
}
