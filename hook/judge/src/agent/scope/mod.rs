//! What an agent may run, write and reach, when `[agent]` says so. What cannot be told is refused.

mod address;
mod hosts;
mod shape;
mod targets;
mod tools;

use std::collections::HashSet;

use hosts::Hosts;
use shape::Shape;

use super::{paths, remember};
use crate::{Call, Effect, Judgement, Reason, Request, Rule, Scope, Target, UNKNOWN, World};
use crate::{glob, risk};

pub(super) const PROGRAM: Rule = rule("scope.program", "A program that the scope does not list");
pub(super) const ARGUMENTS: Rule = rule("scope.arguments", "Arguments that fit no listed shape");
pub(super) const MISSING: Rule = rule("scope.missing", "A listed program that is not installed");
pub(super) const PATH: Rule = rule("scope.path", "A write outside the scope's paths");
pub(super) const HOST: Rule = rule("scope.host", "A host or range outside the scope");
pub(super) const TARGET: Rule = rule("scope.target", "A target that cannot be determined");
pub(super) const LOOP: Rule = rule("scope.loop", "The same scan of the same target again");

/// The most scans that a session remembers.
const MAX_SCANS: usize = 256;
/// The most reasons given for one line; the first few are enough to act on.
const MAX_REASONS: usize = 8;

const fn rule(id: &'static str, summary: &'static str) -> Rule {
    Rule { id, summary, hostile: false }
}

/// Checks one entry of `[agent]`'s `paths`, `hosts` or `programs`, as `key` says.
///
/// # Errors
/// Says what is wrong with the entry and how to write it.
pub fn check_scope_entry(key: &str, entry: &str) -> Result<(), String> {
    match key {
        "hosts" => hosts::validate(entry),
        "programs" => Shape::parse(entry).map(drop),
        _ if entry.trim().is_empty() => Err(format!("an entry of `{key}` is empty")),
        _ => Ok(()),
    }
}

pub(super) fn review(request: &Request, scope: &Scope, world: &dyn World, out: &mut Judgement) {
    let mut reasons: Vec<Reason> = Vec::new();
    let mut refuse = |rule: &Rule, call: usize, message: String, allowed: Option<&[String]>| {
        if reasons.len() < MAX_REASONS && reasons.iter().all(|reason| reason.message != message) {
            let details = allowed.map(|entries| match entries {
                [] => "the scope allows none".to_string(),
                _ => format!("the scope allows: {}", entries.join(", ")),
            });
            let reason = rule.reason(risk::FATAL, message);
            reasons.push(Reason { call: Some(call), details: Vec::from_iter(details), ..reason });
        }
    };
    if let Some(programs) = &scope.programs {
        for (index, call) in out.calls.iter().enumerate() {
            if let Some((rule, message)) = program_refusal(call, programs, request.command, world) {
                refuse(rule, index, message, (*rule == PROGRAM).then_some(programs));
            }
        }
    }
    if let Some(folders) = &scope.paths {
        let roots: Vec<String> = folders.iter().map(|path| paths::real(path, world)).collect();
        for effect in out.effects.iter().filter(|effect| !effect.remote && paths::changes(effect)) {
            if let Some((rule, message)) = write_refusal(effect, &roots, world) {
                refuse(rule, effect.call, message, Some(folders));
            }
        }
    }
    let hosts = scope.hosts.as_deref().map(Hosts::new);
    let writes = out.effects.iter().any(paths::changes);
    let earlier = request.memory.map_or(&[][..], |memory| &memory.scans);
    let mut scans: Vec<String> = Vec::new();
    let mut checked = HashSet::new();
    let mut connections = vec![Vec::new(); out.calls.len()];
    for effect in &out.effects {
        if let (Target::Host(name), Some(names)) =
            (&effect.target, connections.get_mut(effect.call))
        {
            names.push(name);
        }
    }
    for (index, call) in out.calls.iter().enumerate() {
        let mut reach = targets::read(call, writes, world);
        if let Some(scan) = scan_key(call, &mut reach) {
            if earlier.contains(&scan) || scans.contains(&scan) {
                let message = format!(
                    "repeats a {} scan of {} from this session; use its results, or change the \
                     target or options",
                    call.program, reach.hosts[0].0
                );
                refuse(&LOOP, index, message, None);
            } else if scans.len() < MAX_SCANS {
                scans.push(scan);
            }
        }
        let Some(hosts) = &hosts else { continue };
        if tools::find(&call.program).is_none() {
            connections[index].iter().for_each(|name| reach.add(name));
        } else {
            // The table has read the operands; a redirection to /dev/tcp is only an effect.
            let whole = connections[index].iter().filter(|name| hosts::Host::parse(name).is_some());
            whole.for_each(|name| reach.add(name));
        }
        for problem in reach.problems {
            refuse(&TARGET, index, format!("{}: {problem}", call.program), None);
        }
        for (written, host) in reach.hosts {
            if checked.insert(written.clone())
                && let Some(why) = hosts.refusal(&host, world)
            {
                refuse(&HOST, index, format!("{written} {why}"), scope.hosts.as_deref());
            }
        }
    }
    if !scans.is_empty() && reasons.is_empty() {
        let kept = &mut remember(request, out).scans;
        kept.append(&mut scans);
        kept.drain(..kept.len().saturating_sub(MAX_SCANS));
    }
    out.reasons.append(&mut reasons);
}

type Refusal = Option<(&'static Rule, String)>;

fn program_refusal(call: &Call, entries: &[String], line: &str, world: &dyn World) -> Refusal {
    let name = &call.program;
    if call.builtin || name.is_empty() {
        return None;
    }
    if name.contains([UNKNOWN, '*']) {
        return Some((&TARGET, "runs a program whose name cannot be told; write it out".into()));
    }
    let mut misfits = Vec::new();
    for entry in entries {
        let Ok(shape) = Shape::parse(entry) else { continue };
        if !glob::matches(shape.program, name) {
            continue;
        }
        let Some((reached, why)) = shape.misfit(&call.arguments) else {
            let on_path = !call.remote && !line.contains(&format!("/{name}"));
            return (on_path && world.is_installed(name) == Some(false)).then(|| {
                (&MISSING, format!("{name} is not installed; use another listed program"))
            });
        };
        misfits.push((reached, format!("{name}: {why}; the allowed form is `{entry}`")));
    }
    Some(match misfits.into_iter().max_by_key(|(reached, _)| *reached) {
        Some((_, message)) => (&ARGUMENTS, message),
        None => (&PROGRAM, format!("{name} is not among the allowed programs")),
    })
}

fn write_refusal(effect: &Effect, roots: &[String], world: &dyn World) -> Refusal {
    let path = match &effect.target {
        Target::Path(target) => &target.path,
        Target::Git { folder: path, .. } | Target::Disk(path) => path,
        _ => return None,
    };
    let what = paths::describe(effect, world);
    if path.contains(UNKNOWN) {
        return Some((&TARGET, format!("{what}, a path that cannot be told; write it out")));
    }
    let inside = |landing: &String| roots.iter().any(|root| paths::within(landing, root));
    let allowed = paths::is_sink(path) || paths::landings(effect, path, world).iter().all(inside);
    (!allowed).then(|| (&PATH, format!("{what}, outside the writable paths")))
}

/// A digest of a scan that ignores order and spelling. The line itself may hold passwords.
fn scan_key(call: &Call, reach: &mut targets::Reach) -> Option<String> {
    let mut parts = reach.scan.take().filter(|_| !reach.hosts.is_empty())?;
    parts.extend(reach.hosts.iter().map(|(_, host)| format!("{host:?}")));
    // Another port or path on the same host is another target.
    let urls = call.arguments.iter().filter(|word| word.contains(':') && !word.starts_with("-o"));
    parts.extend(urls.map(|url| url.trim_end_matches('/').to_ascii_lowercase()));
    parts.sort_unstable();
    parts.dedup();
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = parts.join("\n").bytes().fold(0xcbf2_9ce4_8422_2325, step);
    Some(format!("{} {hash:016x}", call.program))
}
