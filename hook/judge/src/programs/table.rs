//! Matching a call against the tables of subcommands.
//!
//! A pattern is words and options. Words must come in order, with nothing but options and their
//! values between them; `..` lets other words come between. `a|b` gives a choice and `*` is a
//! wildcard. `-f|--force` must be present somewhere, and `!word` must not. `--name=value` also
//! matches the two apart. The first entry that matches decides.

use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::Value;
use crate::{Rule, Target, Verb, glob};

/// How many options may stand before a word. Backtracking over more would be slow.
const MAX_OPTIONS: usize = 100;

/// One use of a program.
pub(super) struct Entry {
    pub pattern: &'static str,
    pub rule: &'static Rule,
    pub risk: f64,
    /// What it does. `{}` stands for the names that follow the pattern's words.
    pub does: &'static str,
}

fn is_choice(choices: &str, word: &str) -> bool {
    choices.split('|').any(|choice| match choice.contains('*') {
        true => glob::matches(choice, word),
        false => choice.eq_ignore_ascii_case(word) && (choice == word || choice.len() > 2),
    })
}

fn has_option(choices: &str, args: &[Value]) -> bool {
    let in_cluster = |arg: &str, choice: &str| {
        choice.len() == 2
            && choice.starts_with('-')
            && arg.len() <= 5
            && arg.starts_with('-')
            && arg[1..].bytes().all(|byte| byte.is_ascii_alphabetic())
            && arg.contains(&choice[1..])
    };
    let is_apart = |choice: &str| {
        choice.split_once('=').is_some_and(|(name, value)| {
            args.windows(2).any(|pair| pair[0].text == name && is_choice(value, &pair[1]))
        })
    };
    choices.split('|').any(is_apart)
        || args.iter().any(|arg| {
            let name = arg.strip_suffix("=true").unwrap_or(arg);
            let name =
                if name.starts_with("--") && !name.ends_with("=false") && !choices.contains('=') {
                    name.split('=').next().unwrap_or(name)
                } else {
                    name
                };
            is_choice(choices, name) || choices.split('|').any(|choice| in_cluster(arg, choice))
        })
}

/// Matches the words of a pattern, and returns the arguments after the last of them.
fn match_words<'a>(words: &[&str], args: &'a [Value], after_option: bool) -> Option<&'a [Value]> {
    let Some((word, later)) = words.split_first() else { return Some(args) };
    if *word == ".." {
        return (0..=args.len()).find_map(|skip| match_words(later, &args[skip..], false));
    }
    let mut may_be_value = after_option;
    for (at, arg) in args.iter().enumerate().take(2 * MAX_OPTIONS + 1) {
        let is_option = arg.starts_with('-');
        // What matches may be an option's value, so a failure here is not the end.
        if !is_option
            && is_choice(word, arg)
            && let Some(rest) = match_words(later, &args[at + 1..], false)
        {
            return Some(rest);
        }
        if !is_option && !may_be_value {
            break;
        }
        may_be_value = is_option && !arg.contains('=');
    }
    None
}

impl Entry {
    /// The arguments after the pattern's words, if the entry matches.
    pub fn matches<'a>(&self, args: &'a [Value]) -> Option<&'a [Value]> {
        let (conditions, words): (Vec<&str>, Vec<&str>) =
            self.pattern.split_ascii_whitespace().partition(|token| token.starts_with(['-', '!']));
        let rest = match_words(&words, args, false)?;
        let holds = |condition: &&str| match condition.strip_prefix('!') {
            Some(forbidden) => !has_option(forbidden, args),
            None => has_option(condition, args),
        };
        conditions.iter().all(holds).then_some(rest)
    }

    fn effect(&self, subject: String) -> (Verb, Target) {
        match self.rule.id.split('.').next() {
            Some("db") => (Verb::Delete, Target::Database(subject)),
            Some("disk") => (Verb::Delete, Target::Disk(subject)),
            Some("control") => (Verb::Disable, Target::System(subject)),
            Some("persist") => (Verb::Persist, Target::System(subject)),
            Some("system" | "log" | "fs") => (Verb::Delete, Target::System(subject)),
            _ if self.rule.id.ends_with("expose") => {
                (Verb::ChangePermissions, Target::Cloud(subject))
            }
            _ => (Verb::Delete, Target::Cloud(subject)),
        }
    }
}

pub(super) fn is_rehearsal(cmd: &Invocation) -> bool {
    cmd.args
        .last()
        .is_some_and(|last| matches!(&**last, "-h" | "help") && cmd.program != "shutdown")
        || cmd.args.iter().any(|arg| {
            let name = arg.split('=').next().unwrap_or_default();
            let is_off = arg.ends_with("=none") || arg.ends_with("=false");
            !is_off
                && matches!(
                    name,
                    "--dry-run"
                        | "--dryrun"
                        | "--dry_run"
                        | "--what-if"
                        | "--pretend"
                        | "--preview-only"
                        | "--generate-cli-skeleton"
                        | "--dump-sql"
                )
        })
}

/// The names that a command is aimed at: its operands, or else the value of a naming option.
fn subject(program: &str, rest: &[Value]) -> String {
    let is_naming = |flag: &str| {
        ["name", "-id", "-ids", "identifier", "bucket", "-arn", "-url", "app", "domain"]
            .iter()
            .any(|end| flag.ends_with(end))
    };
    let named = rest
        .windows(2)
        .find(|pair| {
            pair[0].starts_with("--") && is_naming(&pair[0])
                || pair[0].text == "-n" && program == "az"
        })
        .map(|pair| pair[1].text.clone());
    let is_operand = |at: &usize| {
        !rest[*at].starts_with('-')
            && (*at == 0 || !rest[at - 1].starts_with('-') || at + 1 == rest.len())
    };
    let operands: Vec<&str> =
        (0..rest.len()).filter(is_operand).take(3).map(|at| &*rest[at]).collect();
    match rest.first() {
        Some(first) if first.starts_with('-') => named.unwrap_or(operands.join(" ")),
        _ => rest
            .iter()
            .take_while(|arg| !arg.starts_with('-'))
            .take(3)
            .map(|arg| &**arg)
            .collect::<Vec<_>>()
            .join(" "),
    }
}

/// "deletes the volume {}" reads well without the name; "deletes {} and its disks" does not.
fn without_subject(does: &str) -> String {
    let Some((before, after)) = does.split_once(" {}") else { return does.into() };
    match before.rsplitn(3, ' ').collect::<Vec<_>>()[..] {
        ["on", "{words}", ..] => before.trim_end_matches(" on").into(),
        [last, ..] if last.ends_with([':', '}']) => format!("{before}{after}"),
        [_, "the", ..] => format!("{before}{after}"),
        _ => format!("{before} its target{after}"),
    }
}

/// Reads a call of a program in the tables, and says whether an entry matched.
pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> bool {
    let entries = super::tables::entries(cmd.program);
    if !entries.is_empty()
        && cmd.args.iter().filter(|arg| arg.starts_with('-')).count() > MAX_OPTIONS
    {
        reader.unreadable("it has too many options");
        return true;
    }
    let Some((entry, rest)) =
        entries.iter().find_map(|entry| Some((entry, entry.matches(cmd.args)?)))
    else {
        return false;
    };
    if is_rehearsal(cmd) || entry.risk == 0.0 {
        return true;
    }
    let subject = subject(cmd.program, rest);
    let words = Value::joined(
        cmd.args[..cmd.args.len() - rest.len()].iter().filter(|arg| !arg.starts_with('-')),
        " ",
    );
    let does = match subject.is_empty() {
        true => without_subject(entry.does),
        false => entry.does.replace("{}", &subject),
    };
    let message = does
        .replace("runs {words}", &format!("runs {} {{words}}", cmd.program))
        .replace("{words}", &words);
    let (verb, target) = entry.effect(if subject.is_empty() {
        format!("{} {}", cmd.program, words.text)
    } else {
        subject
    });
    let is_local = matches!(target, Target::System(_) | Target::Disk(_));
    reader.effect(verb, target);
    let mut reason = entry.rule.reason(entry.risk, message.trim_end_matches([' ', ':']));
    reason.safer = super::tables::rehearsal(cmd);
    match is_local {
        true => reader.report(reason),
        false => reader.report_in_context(reason, cmd, super::tables::tool(cmd.program), ""),
    }
    true
}

#[cfg(test)]
mod tests {
    use super::super::tables::{PROGRAMS, entries};
    use crate::{Policy, Request, TextOnly, judge};

    /// Each pattern spells out its own example: its first choices must match, and not with `--help`.
    #[test]
    fn every_entry_matches_its_own_example_and_not_its_help() {
        for program in PROGRAMS.iter().copied().flatten() {
            for entry in entries(program).iter().filter(|entry| entry.risk > 0.0) {
                let tokens = entry
                    .pattern
                    .split(' ')
                    .filter(|token| !token.starts_with('!') && *token != "..");
                let words: Vec<String> = tokens
                    .map(|token| {
                        token
                            .split('|')
                            .next()
                            .unwrap()
                            .replace("[KMGT]", "G")
                            .replace("[*]", "\0")
                            .replace('*', "x")
                            .replace('\0', "'*'")
                    })
                    .collect();
                let line = format!("{program} {}", words.join(" "));
                let speaks = |command: &str| {
                    let judgement = judge(
                        &Request { command, ..Request::default() },
                        &Policy::default(),
                        &TextOnly::default(),
                    );
                    judgement.reasons.iter().any(|reason| reason.rule == entry.rule.id)
                };
                assert!(speaks(&line), "{line}");
                assert!(!speaks(&format!("{line} --help")), "{line} --help");
            }
        }
    }
}
