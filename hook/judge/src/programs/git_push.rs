//! Git towards a remote: pushes that overwrite or delete what others rely on.

use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::risk::{GRAVE, MINOR, NOTE, SERIOUS};
use crate::{GitLoss, Target, Verb, glob, rules};

use super::{git, network};

pub(super) fn is_protected(reader: &Reader, branch: &str) -> bool {
    reader.policy.protected_branches.iter().any(|pattern| glob::matches(pattern, branch))
}

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("o --push-option --repo --receive-pack");
    if options.has_prefix_of("n --dry-run") {
        return;
    }
    network::check_urls(reader, cmd);
    let remote = options.operand(0);
    let host = if remote.contains([':', '@']) { network::host_of(remote) } else { "" };
    if !host.is_empty() {
        reader.effect(Verb::Send, Target::Host(host.into()));
    }
    let place = if remote.is_empty() { "the remote" } else { remote };
    let forced = options.has("f --force");
    let leased = options.has_prefix_of("--force-with-lease") && !forced;
    if options.has("--mirror --prune")
        || ((forced || leased) && options.has("--all --branches --tags"))
    {
        git::lose(
            reader,
            Verb::Overwrite,
            GitLoss::RemoteBranch { remote: remote.into(), branch: String::new() },
        );
        let mut reason = rules::GIT_FORCE_PUSH.reason(
            GRAVE,
            format!("overwrites or deletes any branch or tag on {place} that differs"),
        );
        reason.safer = respelt(cmd, |_| false, "--dry-run");
        return reader.report(reason);
    }
    let mut refspecs: Vec<&str> =
        options.operands_from(1).iter().map(|refspec| &***refspec).collect();
    refspecs.extend(refspecs.is_empty().then_some("HEAD"));
    for refspec in refspecs {
        let deletes = options.has_prefix_of("d --delete") || refspec.starts_with(':');
        let forced = forced || refspec.starts_with('+');
        if !(deletes || forced || leased) {
            continue;
        }
        let named = refspec
            .rsplit(':')
            .next()
            .unwrap_or_default()
            .trim_start_matches('+')
            .trim_start_matches("refs/heads/");
        let branch = match named {
            "HEAD" | "@" => reader
                .world()
                .repository(&reader.cwd)
                .and_then(|repository| repository.branch)
                .unwrap_or_default(),
            _ => named.into(),
        };
        let protected = is_protected(reader, &branch) || branch.contains('*');
        let shown = if branch.is_empty() { "the current branch" } else { &branch };
        let mut reason = if deletes {
            rules::GIT_DELETE_BRANCH.reason(
                if protected {
                    GRAVE
                } else if branch.starts_with(crate::UNKNOWN) || is_tag(&branch) {
                    SERIOUS
                } else {
                    MINOR
                },
                format!("deletes {shown} on {place}"),
            )
        } else {
            let level = match (protected, forced) {
                (true, true) => GRAVE,
                (true, false) | (false, true) => SERIOUS,
                (false, false) => NOTE,
            };
            rules::GIT_FORCE_PUSH.reason(level, format!("overwrites {shown} on {place}"))
        };
        reason.details.extend(protected.then(|| format!("{shown} is a protected branch")));
        reason.safer = match protected || deletes || refspec.starts_with('+') {
            true => respelt(cmd, |_| false, "--dry-run"),
            false => respelt(cmd, |arg| matches!(arg, "-f" | "--force"), "--force-with-lease")
                .filter(|_| cmd.mentions("-f --force")),
        };
        git::lose(
            reader,
            if deletes { Verb::Delete } else { Verb::Overwrite },
            GitLoss::RemoteBranch { remote: remote.into(), branch },
        );
        reader.report(reason);
    }
}

fn is_tag(name: &str) -> bool {
    name.starts_with("refs/tags/")
        || name.trim_start_matches('v').split('.').all(|part| part.parse::<u32>().is_ok())
            && name.contains('.')
}

fn respelt(cmd: &Invocation, drop: impl Fn(&str) -> bool, flag: &str) -> Option<String> {
    cmd.respelt(drop, "").map(|text| text.replacen("git", &format!("git push {flag}"), 1))
}
