//! `balk freeze` and `balk resume`: the kill switch and its release.

use balk_context::Live;
use balk_shells::text::counted;
use lexopt::{Arg, Parser, ValueExt};

use super::summary::{Summary, find};
use crate::failure::{Failure, Outcome};
use crate::guard::Guard;
use crate::prompt;

pub fn freeze(args: &mut Parser) -> Outcome {
    if let Some(argument) = args.next()? {
        return Err(argument.unexpected().into());
    }
    let guard = Guard::new(Live::new());
    let store = guard.store()?;
    // The mark comes first, so that a run which starts now sees either it or the signal.
    let marked = store.sessions().freeze_all();
    let groups = store.running().groups()?;
    for group in &groups {
        crate::run::signal_group(*group, libc::SIGKILL);
    }
    marked.map_err(|error| Failure::of("could not freeze agents", error))?;
    let ended = counted(groups.len() as u64, "running command");
    guard.record("freeze", &format!("froze every agent and ended {ended}"));
    prompt::print(&format!("Every agent is frozen until `balk resume`. Ended {ended}.\n"))?;
    Ok(0)
}

pub fn resume(args: &mut Parser) -> Outcome {
    let mut wanted = None;
    while let Some(argument) = args.next()? {
        match argument {
            Arg::Value(session) if wanted.is_none() => wanted = Some(session.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let guard = Guard::new(Live::new());
    let sessions = guard.store()?.sessions();
    let mut frozen = sessions.list()?;
    frozen.retain(|session| session.frozen.is_some());
    let mut frozen: Vec<_> = frozen.into_iter().map(|session| session.who).collect();
    if let Some(wanted) = &wanted {
        frozen = vec![find(&frozen, wanted, "frozen session")?];
    }
    let everyone = sessions.all_frozen()?;
    let lifts_all = everyone.is_some() && wanted.is_none();
    if frozen.is_empty() && !lifts_all {
        return prompt::print("Nothing is frozen.\n").map(|()| 0);
    }
    let mut details = String::new();
    if let Some(freeze) = everyone.as_ref().filter(|_| lifts_all) {
        details =
            format!("Every agent is frozen since {}: {}\n", freeze.time.local(), freeze.cause);
    }
    for who in &frozen {
        details += &Summary::of(&guard, who, None)?.to_string();
    }
    if !prompt::confirm(&details, "Resume?")? {
        return prompt::print("Still frozen.\n").map(|()| 1);
    }
    if lifts_all {
        sessions.resume_all()?;
        guard.record("resume", "lifted the freeze of every agent");
    }
    for who in &frozen {
        sessions.resume(who)?;
        guard.record("resume", &format!("resumed {} session {}", who.name(), who.session()));
    }
    prompt::print(if everyone.is_some() && !lifts_all {
        "Resumed, but `balk freeze` still holds every agent: run `balk resume`.\n"
    } else {
        "Resumed.\n"
    })?;
    Ok(0)
}
