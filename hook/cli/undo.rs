//! `balk undo`: putting back what a command, or an agent's whole session, destroyed.

use balk_context::Live;
use balk_judge::World;
use balk_ledger::Who;
use balk_ledger::snapshots::{Change, Limits, Snapshot, Snapshots, Undo};
use balk_shells::text::{counted, size, visible};
use lexopt::{Arg, Parser, ValueExt};

use crate::failure::{Failure, Outcome};
use crate::guard::Guard;
use crate::log::{is_session, short_session};
use crate::prompt::{self, Style, print};
use crate::table;

/// The most changes, and the most problems, that are spelt out.
const SHOWN: usize = 15;

#[derive(Default)]
struct Options {
    id: Option<u64>,
    session: Option<String>,
    list: bool,
    purge: bool,
    yes: bool,
}

pub fn main(args: &mut Parser) -> Outcome {
    let mut options = Options::default();
    while let Some(arg) = args.next()? {
        match arg {
            Arg::Long("list") => options.list = true,
            Arg::Long("purge") => options.purge = true,
            Arg::Long("yes") | Arg::Short('y') => options.yes = true,
            Arg::Long("session") => options.session = Some(args.value()?.string()?),
            Arg::Value(word) if options.id.is_none() => {
                let wrong = format!("`{}` is not a snapshot's number", word.display());
                options.id = Some(word.parse().map_err(|_| Failure::Usage(wrong))?);
            }
            other => return Err(other.unexpected().into()),
        }
    }
    let Options { id, session, list: listing, purge: purging, yes } = options;
    if id.is_some() && (listing || session.is_some())
        || purging && (listing || id.is_some() || session.is_some())
    {
        return Err(Failure::Usage("choose one of an id, --session, --list and --purge".into()));
    }
    let guard = Guard::new(Live::new());
    let store = guard.store()?.snapshots();
    // Only age here: the snapshot that an undo took may have put the store over its size, and
    // must not cost the one that it came from. A store that cannot be pruned can still be read.
    let _ = store.prune(Limits { store_bytes: u64::MAX, ..guard.snapshot_limits() });
    let mut all = store.list()?;
    if let Some(session) = &session {
        all = of_session(all, session)?;
    }
    match (id, all.is_empty()) {
        (None, true) if listing || purging => print("There are no snapshots.\n").map(|()| 0),
        _ if listing => list(&all),
        _ if purging => purge(&guard, &store, &all, yes),
        (Some(id), _) => {
            all.retain(|snapshot| snapshot.id == id);
            let gone = format!("there is no snapshot {id}; see `balk undo --list`");
            restore(
                &guard,
                &store,
                Some(&all[..]).filter(|it| !it.is_empty()).ok_or(Failure::Failed(gone))?,
                yes,
            )
        }
        _ if session.is_some() => restore(&guard, &store, &all, yes),
        _ => {
            let latest = all.into_iter().rfind(|it| !it.about().is_ok_and(|about| about.by_undo));
            let latest = latest.ok_or(Failure::Failed("there is nothing to undo".into()))?;
            restore(&guard, &store, &[latest], yes)
        }
    }
}

fn of_session(all: Vec<Snapshot>, typed: &str) -> Result<Vec<Snapshot>, Failure> {
    let owner = |snapshot: &Snapshot| Some(snapshot.about().ok().filter(|it| !it.by_undo)?.who);
    let owned = all.into_iter().filter_map(|snapshot| Some((owner(&snapshot)?, snapshot)));
    let mut found: Vec<_> = owned.filter(|(who, _)| is_session(who, typed)).collect();
    let is_exact = |(who, _): &(Who, _)| who.session() == Who::stored_id(typed);
    if found.iter().any(is_exact) {
        found.retain(is_exact);
    }
    match &found[..] {
        [] => Err(Failure::Failed(format!("the session `{typed}` has no snapshots"))),
        [(first, _), rest @ ..] if rest.iter().any(|(who, _)| who.session() != first.session()) => {
            Err(Failure::Failed(format!(
                "several sessions start with `{typed}`; give more of the id"
            )))
        }
        _ => Ok(found.into_iter().map(|(_, snapshot)| snapshot).collect()),
    }
}

fn list(all: &[Snapshot]) -> Outcome {
    let row = |snapshot: &Snapshot| {
        let (who, session, files, command) = match snapshot.about() {
            Ok(about) => {
                let session = about.who.is_agent().then(|| short_session(&about.who));
                let who = about.who.name().into();
                (who, session.unwrap_or_default(), about.files.to_string(), about.command)
            }
            Err(error) => (String::new(), String::new(), String::new(), error.to_string()),
        };
        let time = snapshot.time.local()[5..16].into();
        vec![snapshot.id.to_string(), time, who, session, files, size(snapshot.bytes), command]
    };
    let header = ["ID", "TIME", "WHO", "SESSION", "FILES", "SIZE", "TAKEN BEFORE"];
    print(&table::render(&header, &all.iter().map(row).collect::<Vec<_>>()))?;
    Ok(0)
}

/// Shows `details`, and asks unless `yes`.
fn agree(details: &str, question: &str, yes: bool) -> Result<(), Failure> {
    if yes {
        return print(details);
    }
    match prompt::confirm(details, question) {
        Ok(true) => Ok(()),
        Ok(false) => Err(Failure::Failed("nothing was changed".into())),
        Err(_) => {
            print(details)?;
            Err(Failure::Failed("there is no terminal to confirm on; add --yes".into()))
        }
    }
}

fn purge(guard: &Guard, store: &Snapshots, all: &[Snapshot], yes: bool) -> Outcome {
    let bytes = size(all.iter().map(|snapshot| snapshot.bytes).sum());
    let held = format!("{}, {bytes}", counted(all.len() as u64, "snapshot"));
    agree(&format!("{held}\n"), "Delete them for good?", yes)?;
    store.purge()?;
    guard.record("undo", &format!("--purge: {held}"));
    print("Purged.\n")?;
    Ok(0)
}

fn restore(guard: &Guard, store: &Snapshots, chosen: &[Snapshot], yes: bool) -> Outcome {
    let undo = store.undo(chosen)?;
    let details = describe(chosen, &undo, &guard.world)?;
    if undo.changes().is_empty() {
        print(&details)?;
        if !undo.problems.is_empty() {
            return Err(Failure::Failed("nothing can be brought back".into()));
        }
        print("Everything is already as it was. `balk undo --list` shows other snapshots.\n")?;
        return Ok(0);
    }
    agree(&details, "Bring it back?", yes)?;
    let ids: Vec<String> = chosen.iter().map(|snapshot| snapshot.id.to_string()).collect();
    let done = undo.apply(&Who::person(""), &format!("balk undo {}", ids.join(" ")))?;
    let count = counted(done.count, "item");
    guard.record("undo", &format!("{}: restored {count}", ids.join(" ")));
    let mut said = format!("Restored {count}.");
    said.extend(
        done.replaced.map(|id| format!(" `balk undo {id}` brings back what was replaced.")),
    );
    said.extend(done.notes.iter().map(|note| format!("\nIn git, {}.", visible(note))));
    print(&(said + "\n"))?;
    if done.problems.is_empty() {
        Ok(0)
    } else {
        Err(Failure::of("not everything is as it was", few(done.problems).join("\n")))
    }
}

fn describe(chosen: &[Snapshot], undo: &Undo, world: &dyn World) -> Result<String, Failure> {
    let (style, mut shown, mut lacks) = (Style::of(&std::io::stdout()), String::new(), Vec::new());
    for (index, snapshot) in chosen.iter().enumerate() {
        let about = snapshot.about()?;
        if index < 5 {
            let sender =
                if about.who.is_agent() { visible(about.who.name()) } else { "you".into() };
            let (id, time) = (snapshot.id, snapshot.time.local());
            shown += &format!("Snapshot {id}, from {time}, before {sender} ran:\n");
            shown += &style.command(&about.command);
        } else if index == 5 {
            shown += &format!("and {}\n", counted(chosen.len() as u64 - 5, "later snapshot"));
        }
        lacks.extend(about.gaps.iter().map(|gap| format!("not saved: {gap}")));
    }
    let here = format!("{}/", world.cwd().trim_end_matches('/'));
    let line = |(change, what, within): (Change, String, u64)| {
        let what = what.strip_prefix(&here).filter(|rest| !rest.is_empty()).unwrap_or(&what);
        match change {
            Change::Return if within > 0 => {
                format!("comes back   {what} with {}", counted(within, "item"))
            }
            Change::Return => format!("comes back   {what}"),
            Change::Replace => format!("is replaced  {what}"),
            Change::Reset => format!("mode, times  {what}"),
        }
    };
    lacks.extend(undo.problems.iter().cloned());
    let lines =
        few(folded(undo.changes()).into_iter().map(line).collect()).into_iter().chain(few(lacks));
    shown.extend(lines.map(|line| format!("  {}\n", visible(&line))));
    Ok(shown)
}

/// A folder that comes back whole stands once, with a count of what is in it.
fn folded(mut changes: Vec<(Change, String)>) -> Vec<(Change, String, u64)> {
    // What would be replaced matters most, so it is never the part that is left out.
    changes.sort_unstable_by(|a, b| {
        (a.0 != Change::Replace, &a.1).cmp(&(b.0 != Change::Replace, &b.1))
    });
    let mut lines: Vec<(Change, String, u64)> = Vec::new();
    for (change, what) in changes {
        match lines.last_mut() {
            Some((Change::Return, folder, within))
                if folder.ends_with('/') && what.starts_with(&**folder) =>
            {
                *within += 1
            }
            _ => lines.push((change, what, 0)),
        }
    }
    lines
}

fn few(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > SHOWN + 1 {
        let more = lines.split_off(SHOWN).len() as u64;
        lines.push(format!("and {} more", balk_shells::text::thousands(more)));
    }
    lines
}
