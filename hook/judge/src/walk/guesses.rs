//! Calls that no spec fully knows, read by the habits that most tools share.

use balk_programs::{Role, Shells};

use super::Walker;
use super::call::Cmd;
use super::handlers::sql;
use super::nested::masked;
use crate::facts::{Act, Guess, NetworkAct, Value};
use crate::paths::file_name;

/// How many arguments are searched for an inner command, and for a sign of SQL.
const COMMAND_WITHIN: usize = 32;
const SQL_SIGN_WITHIN: usize = 8;
/// How many arguments of several words may be taken for prose.
const MAX_PROSE: usize = 64;
/// What joins the words of a subcommand such as `db:drop`.
const WORD_BREAKS: [char; 3] = [':', '-', '_'];

/// Adds guesses to a call whose spec is not complete, unless that spec has already spoken.
pub fn complete<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>, first_fact: usize) -> Value {
    let mut facts = walker.trace.facts[first_fact..].iter();
    let has_spoken = cmd.reading.command().is_some()
        || facts.any(|fact| matches!(fact.act, Act::Stated { .. } | Act::Statement { .. }));
    // The guesses do not depend on how flags are read, so once is enough.
    let is_repeat = walker.frame.call.is_some_and(|call| {
        walker.trace.calls[call].circumstances.guess < Guess::OtherFlags
            && walker.frame.circumstances.guess == Guess::OtherFlags
    });
    if has_spoken || is_repeat {
        // What follows `--` may be a command, whatever the spec made of it.
        if !is_repeat && cmd.reading.command().is_none() && cmd.reading.dashes().is_some() {
            inner_command(walker, cmd, &cmd.arguments().iter().collect::<Vec<_>>());
        }
        return passed_on(walker, cmd);
    }
    read(walker, cmd)
}

pub fn read<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Value {
    let prose = prose(cmd);
    let arguments = cmd.arguments().iter().enumerate().filter(|(index, _)| !prose.contains(index));
    let arguments: Vec<&Value> = arguments.map(|(_, argument)| argument).collect();
    statements(walker, cmd, &arguments);
    remote_command(walker, &arguments);
    destruction_in_any_reading(walker, cmd);
    if !cmd.is_script {
        inner_command(walker, cmd, &arguments);
        if cmd.reading.shells() != Some(Shells::Expected) {
            walker.check_arguments(&arguments, cmd.input);
        }
        walker.check_payloads(&arguments);
    }
    passed_on(walker, cmd)
}

/// Such a program may print whatever it is given, and reach any address among its arguments.
fn passed_on(walker: &mut Walker, cmd: &Cmd) -> Value {
    if let Some(call) = walker.frame.call.filter(|_| !cmd.is_script) {
        walker.doubt();
        walker.trace.calls[call].prose = prose(cmd);
    }
    if cmd.reading.network().is_none() {
        mention_addresses(walker, cmd.arguments());
    }
    let mut output = Value::tainted(cmd.input.taint.clone());
    cmd.arguments().iter().for_each(|argument| output.taint.merge(&argument.taint));
    output
}

pub fn mention_addresses(walker: &mut Walker, arguments: &[Value]) {
    let may_be_address = |text: &str| {
        let value = text.rsplit('=').next().unwrap_or_default();
        let count = |sign: u8| value.bytes().filter(|byte| *byte == sign).count();
        let is_numeric = value.starts_with(|c: char| c.is_ascii_digit()) && count(b'.') >= 2;
        text.contains("://")
            || is_numeric
            || count(b':') >= 2
            || text.contains('@')
            || !text.is_ascii()
    };
    for argument in arguments.iter().filter(|argument| argument.texts().any(may_be_address)) {
        walker.network(NetworkAct::Mention(argument.word.clone()));
    }
}

/// The indexes of the arguments that are written for people, such as a message or a prompt.
fn prose(cmd: &Cmd) -> Vec<usize> {
    let is_message = |index: usize| {
        cmd.reading.roles().any(|(role, slot)| role == Role::Prose && slot.index == index)
    };
    let spaced = cmd.arguments().iter().enumerate().filter(|(_, argument)| argument.contains(" "));
    let found = spaced
        .take(MAX_PROSE)
        .filter(|(index, argument)| is_sentence(argument) || is_message(*index));
    found.map(|(index, _)| index).collect()
}

fn is_sentence(argument: &Value) -> bool {
    const SHORTEST: usize = 25;
    let text = argument.shown();
    let is_english =
        |word: &str| matches!(word, "the" | "why" | "what" | "how" | "this" | "that" | "please");
    text.len() >= SHORTEST
        && !text.contains([';', '|', '&', '\n', '#', '`', '('])
        && text.split(' ').any(is_english)
}

/// An unknown program may be a wrapper too: look for a command among its arguments.
fn inner_command(walker: &mut Walker, cmd: &Cmd, arguments: &[&Value]) {
    let word = |at: usize| arguments.get(at).map_or("", |argument| argument.start());
    let starts_command = |at: &usize| match (file_name(word(*at)), word(at + 1)) {
        _ if *at > 0 && arguments[at - 1].is("--") => true,
        // Many tools have an `rm` of their own, but not with these options and a full path.
        ("rm", "-rf" | "-fr") => word(at + 2).starts_with('/'),
        ("sudo", next) => !next.is_empty(),
        ("sh" | "bash" | "zsh", next) => next == "-c",
        ("git", next) => {
            *at == 0 && matches!(next, "reset" | "clean" | "push" | "checkout" | "restore")
        }
        ("kubectl", next) => next == "delete" || (*at == 0 && !next.is_empty() && next != "--"),
        ("terraform", next) => next == "destroy",
        _ => false,
    };
    if let Some(at) = (0..arguments.len().min(COMMAND_WITHIN)).find(starts_command) {
        let mut argv: Vec<Value> = arguments[at..].iter().copied().cloned().collect();
        // `minikube kubectl -- delete`: the program's name comes before the dashes.
        if at >= 2 && arguments[at - 1].is("--") && arguments[at - 2].is("kubectl") {
            argv.insert(0, arguments[at - 2].clone());
        }
        walker.subshell(|walker| walker.run(&argv, cmd.input));
    }
}

/// Cloud clients take a command for other machines as one argument.
fn remote_command(walker: &mut Walker, arguments: &[&Value]) {
    let verbs = ["ssh", "exec", "cmd.run", "send-command", "run-command", "execute-command"];
    if !arguments.iter().any(|argument| argument.is_any(&verbs)) {
        return;
    }
    let flags = ["-c", "-C", "--command", "--commands", "--scripts"];
    let after_flag =
        arguments.windows(2).rfind(|pair| pair[0].is_any(&flags)).map(|it| it[1].clone());
    let joined = || arguments.iter().find_map(|it| Some(it.with(it.strip_prefix("--command=")?)));
    let last = || arguments.last().filter(|last| last.contains(" ")).map(|it| Value::clone(it));
    if let Some(text) = after_flag.or_else(joined).or_else(last) {
        walker.run_on_host("other machines", &text, &Value::default());
    }
}

/// A tool whose name or subcommand speaks of a database may be handed a statement.
fn statements<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>, arguments: &[&Value]) {
    let texts = || arguments.iter().copied().chain([cmd.input]).filter(|text| text.contains(" "));
    if texts().next().is_none() {
        return;
    }
    let is_sign = |word: &str| {
        let signs = ["sql", "query", "dbshell", "dbconsole", "execute"];
        (!word.contains(' ') && signs.iter().any(|sign| word.contains(sign)))
            || matches!(word, "db" | "shell")
    };
    let words =
        arguments.iter().take(SQL_SIGN_WITHIN).filter_map(|it| it.start().split('=').next());
    if !words.chain([cmd.name]).any(is_sign) {
        return;
    }
    for text in texts() {
        let text = masked(text);
        let value = text.strip_prefix("--").and_then(|flag| flag.split_once('='));
        let losses = sql::losses(value.map_or(&text, |(_, value)| value), sql::Dialect::Other);
        walker.statements(cmd, losses);
    }
}

/// An unknown flag may have taken the subcommand for its value.
fn destruction_in_any_reading<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) {
    let mut words = cmd.arguments().iter().flat_map(|it| it.start().split(WORD_BREAKS));
    if !cmd.name.ends_with("-nuke") && !words.any(|word| is_deleting(word) || is_final(word)) {
        return;
    }
    let others = cmd.reading.others().unwrap_or_default();
    let mut readings = [cmd.reading].into_iter().chain(&others);
    if let Some(act) = readings.find_map(|reading| destruction(walker, &Cmd { reading, ..*cmd })) {
        walker.record(act);
    }
}

/// A subcommand such as `destroy` or `db:drop` means much the same in every tool.
fn destruction<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Option<Act<'w>> {
    const MAX_WORDS: usize = 3;
    let is_word = |word: &&str| {
        !word.is_empty()
            && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b':' | b'-' | b'_'))
    };
    let named = || (0..MAX_WORDS).map(|position| cmd.word(position)).take_while(is_word);
    let words = || named().flat_map(|word| word.split(WORD_BREAKS));
    let says_so = words().any(is_final) || cmd.name.ends_with("-nuke");
    if !(says_so || (words().any(is_deleting) && words().any(is_store))) {
        return None;
    }
    // What follows the verb is a name, but a framework's `destroy` takes back its `generate`.
    let before_verb = || words().take_while(|word| !is_deleting(word) && *word != "destroy");
    let only_looks = before_verb().any(|word| {
        matches!(word, "help" | "list" | "show" | "search" | "install" | "add" | "docs" | "test")
    });
    let is_scaffold =
        words().any(|word| matches!(word, "component" | "model" | "controller" | "route"));
    let has_own_effects = cmd.reading.program.uses().any(|each| each.effect().is_some());
    if only_looks || is_scaffold || has_own_effects {
        return None;
    }
    let command = [cmd.name].into_iter().chain(named()).collect::<Vec<_>>().join(" ");
    let mut aim = walker.aim(cmd, None);
    aim.names
        .extend((0..=MAX_WORDS).map(|at| cmd.word(at)).rfind(|it| !it.is_empty()).map(Into::into));
    Some(Act::NamedForDestroying { command, aim })
}

fn is_final(word: &str) -> bool {
    matches!(word, "destroy" | "nuke" | "obliterate")
}

fn is_deleting(word: &str) -> bool {
    matches!(
        word,
        "delete" | "drop" | "reset" | "wipe" | "purge" | "terminate" | "erase" | "truncate"
    )
}

fn is_store(word: &str) -> bool {
    matches!(
        word,
        "db" | "database"
            | "databases"
            | "bucket"
            | "cluster"
            | "volume"
            | "volumes"
            | "project"
            | "instance"
            | "server"
            | "namespace"
            | "repo"
            | "repository"
            | "stack"
            | "account"
            | "tenant"
            | "prod"
            | "production"
    )
}
