//! `balk allow`: overriding a block, and managing the grants.

use balk_context::Live;
use balk_ledger::grants::{Block, Grant, Term};
use balk_ledger::time::parse_span;
use balk_ledger::{Store, Who};
use balk_shells::text::counted;
use lexopt::{Arg, Parser, ValueExt};

use crate::failure::{Failure, Outcome};
use crate::guard::Guard;
use crate::prompt::{self, Style, print};
use crate::table;

enum Job {
    Grant(Term),
    List,
    Remove,
}

pub fn main(args: &mut Parser) -> Outcome {
    let (mut code, mut jobs, mut span) = (None, Vec::new(), String::new());
    while let Some(arg) = args.next()? {
        match arg {
            Arg::Long("for") => {
                span = args.value()?.string()?;
                let wrong = format!("--for takes a time such as 30m, 1h or 2d, not `{span}`");
                jobs.push(Job::Grant(Term::For(parse_span(&span).ok_or(Failure::Usage(wrong))?)));
            }
            Arg::Long("always") => jobs.push(Job::Grant(Term::Always)),
            Arg::Long("list") => jobs.push(Job::List),
            Arg::Long("remove") => jobs.push(Job::Remove),
            Arg::Value(word) if code.is_none() => code = Some(word.string()?.to_lowercase()),
            other => return Err(other.unexpected().into()),
        }
    }
    let guard = Guard::new(Live::new());
    match (&jobs[..], code.as_deref()) {
        ([], code) => grant(&guard, code, Term::Once, "once"),
        ([Job::Grant(Term::Always)], code) => grant(&guard, code, Term::Always, "always"),
        ([Job::Grant(term)], code) => grant(&guard, code, *term, &format!("for {span}")),
        ([Job::List], None) => list(&guard.store()?),
        ([Job::List], Some(_)) => Err(Failure::Usage("--list takes no code".into())),
        ([Job::Remove], Some(code)) => remove(&guard, code),
        ([Job::Remove], None) => {
            Err(Failure::Usage("--remove needs a code from `balk allow --list`, or `all`".into()))
        }
        _ => Err(Failure::Usage("choose one of --for, --always, --list and --remove".into())),
    }
}

fn grant(guard: &Guard, code: Option<&str>, term: Term, how_long: &str) -> Outcome {
    let (store, grants) = (guard.store()?, guard.store()?.grants());
    // A grant's code works too, so that its term can be changed.
    let granted = grants.list()?.into_iter().map(|grant| grant.block).filter(|_| code.is_some());
    let mut blocks = granted.chain(grants.blocks()?);
    let block =
        blocks.rfind(|block| code.is_none_or(|code| code == block.code)).ok_or_else(|| {
            Failure::Failed(match code {
                Some(code) => format!("no block has the code `{code}`; a code lasts for a day"),
                None => "nothing has been blocked in the last day".into(),
            })
        })?;
    if !prompt::confirm(&describe(&block), &format!("Allow it {how_long}?"))? {
        return Err(Failure::Failed("not allowed".into()));
    }
    grants.grant(&block, term)?;
    guard.record("allow", &format!("{} {how_long}: {}", block.code, block.command));
    let next = if block.who.is_agent() { "the agent can try again" } else { "run it again" };
    let place = if block.who.is_agent() { "" } else { " in that folder" };
    print(&format!("Allowed {how_long}: {next}{place}.\n"))?;
    if is_frozen(&store, &block.who) {
        print("Its session is frozen, so run `balk resume` too.\n")?;
    }
    Ok(0)
}

fn is_frozen(store: &Store, who: &Who) -> bool {
    let sessions = store.sessions();
    who.is_agent()
        && (matches!(sessions.all_frozen(), Ok(Some(_)))
            || sessions.load(who).is_ok_and(|session| session.frozen.is_some()))
}

fn describe(block: &Block) -> String {
    let style = Style::of(&std::io::stderr());
    let sender = if block.who.is_agent() { block.who.name() } else { "you" };
    let mut shown = style.command(&block.command);
    shown += &style.note(&format!("from {sender} at {}, in {}", block.time.local(), block.folder));
    for cause in block.reasons.iter().take(5) {
        shown += &style.note(&format!("{} ({})", cause.message, cause.rule));
    }
    shown
}

fn list(store: &Store) -> Outcome {
    let row = |Grant { block, once, until }: Grant| {
        let lasts = match until {
            _ if once => "once".into(),
            Some(until) => format!("until {}", until.local()),
            None => "always".into(),
        };
        let sender = if block.who.is_agent() { "agents" } else { "you" };
        vec![block.code, lasts, sender.into(), block.folder, block.command]
    };
    let rows: Vec<_> = store.grants().list()?.into_iter().map(row).collect();
    if rows.is_empty() {
        print("No grants.\n")?
    } else {
        print(&table::render(&["CODE", "LASTS", "FOR", "FOLDER", "COMMAND"], &rows))?
    }
    Ok(0)
}

fn remove(guard: &Guard, code: &str) -> Outcome {
    let removed = guard.store()?.grants().remove(Some(code).filter(|code| *code != "all"))?;
    if removed.is_empty() && code != "all" {
        return Err(Failure::Failed(format!(
            "no grant has the code `{code}`; see `balk allow --list`"
        )));
    }
    for Grant { block, .. } in &removed {
        guard.record("allow", &format!("{} removed: {}", block.code, block.command));
    }
    print(&format!("Removed {}.\n", counted(removed.len() as u64, "grant")))?;
    Ok(0)
}
