//! Git on this machine: what throws away work that no commit holds.

use balk_shells::text::counted;

use crate::read::invocation::{Invocation, Options};
use crate::read::value::Value;
use crate::read::{Reader, below};
use crate::risk::{GRAVE, MINOR, NOTE, SERIOUS};
use crate::{Entry, GitLoss, Target, UnsavedWork, Verb, glob, rules};

use super::{escapes, git_push, network};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    if cmd.program != "git" {
        return None;
    }
    let (global, rest) = cmd.leading("Cc --git-dir --work-tree --namespace");
    if global.has("c --exec-path") {
        escapes::check_arguments(reader, &cmd.with_args(&cmd.args[..cmd.args.len() - rest.len()]));
    }
    let Some((subcommand, args)) = rest.split_first() else { return Some(Value::default()) };
    let cmd = &cmd.with_args(args);
    Some(reader.subshell(|reader| {
        for folder in global.values("C --work-tree") {
            reader.cwd = reader.resolve(&folder).into();
        }
        subcommand_of(reader, subcommand, cmd)
    }))
}

fn subcommand_of(reader: &mut Reader, name: &str, cmd: &Invocation) -> Value {
    let options = || cmd.options("bBsem --source --exclude --orphan");
    match name {
        "reset" if options().has_prefix_of("--hard") => reset(reader, &options()),
        "checkout" | "switch" => checkout(reader, cmd, name == "switch"),
        "restore" => {
            let options = options();
            let index_only = options.has("S --staged") && !options.has("W --worktree");
            if !index_only
                && !options.has("p --patch --ours --theirs")
                && !options.operands.is_empty()
            {
                discard_changes(reader, &options.operands);
            }
        }
        "checkout-index" | "read-tree" if options().has("f --force --reset") => {
            discard_changes(reader, &[])
        }
        "rm" if options().has("f --force") && !options().has("n --cached --dry-run") => {
            discard_changes(reader, &options().operands)
        }
        "clean" => clean(reader, cmd),
        "stash" if matches!(cmd.first(), "drop" | "clear") => drop_stash(reader, cmd),
        "branch" => branch(reader, cmd),
        "worktree" if cmd.first() == "remove" && options().has("f --force") => {
            reader.cwd = reader.resolve(options().operand(1)).into();
            discard_changes(reader, &[]);
        }
        "submodule" if cmd.first() == "foreach" => drop(escapes::launch(
            reader,
            &Value::joined(cmd.with_args(&cmd.args[1..]).leading("").1, " "),
        )),
        "submodule" if cmd.first() == "deinit" && options().has("f --force") => {
            discard_changes(reader, &[])
        }
        "update-ref" if options().has("d") => lose_history(
            reader,
            SERIOUS,
            &format!("deletes the reference {}", options().operand(0)),
        ),
        "reflog" if cmd.first() == "expire" && expires_now(cmd) => {
            lose_history(reader, SERIOUS, "erases the reflog, which is how lost commits are found")
        }
        "gc" if expires_now(cmd) => {
            lose_history(reader, SERIOUS, "erases unreachable commits for good")
        }
        "prune" if !options().has("n --dry-run") => {
            lose_history(reader, MINOR, "erases unreachable commits for good")
        }
        "filter-branch" | "filter-repo" if !cmd.mentions("--analyze --dry-run") => {
            lose_history(reader, SERIOUS, "rewrites the whole history")
        }
        "push" => git_push::read(reader, cmd),
        "clone" | "fetch" | "pull" | "remote" | "submodule" | "ls-remote" => {
            network::check_urls(reader, cmd)
        }
        "config" | "rebase" | "bisect" | "difftool" if !cmd.mentions("--get --list") => {
            escapes::check_arguments(reader, cmd)
        }
        "rev-parse" if cmd.mentions("--show-toplevel") => {
            return Value::of(
                reader
                    .world()
                    .repository(&reader.cwd)
                    .map_or(reader.cwd.to_string(), |repository| repository.root),
            );
        }
        // Every file, or the changed and new ones, which are what there is to lose.
        "ls-files" if options().operands.is_empty() && !options().has("di --deleted --ignored") => {
            return Value { glob: true, ..Value::of("**/*") };
        }
        "credential" => return Value::secret("git's credentials"),
        _ => {}
    }
    Value::default()
}

fn expires_now(cmd: &Invocation) -> bool {
    !cmd.mentions("-n --dry-run")
        && cmd.args.iter().any(|arg| ["=now", "=all", "=0"].iter().any(|time| arg.ends_with(time)))
}

pub(super) fn lose(reader: &mut Reader, verb: Verb, loss: GitLoss) {
    let folder = reader.cwd.to_string();
    reader.effect(verb, Target::Git { folder, loss });
}

fn lose_history(reader: &mut Reader, level: f64, message: &str) {
    lose(reader, Verb::Delete, GitLoss::History);
    reader.flag(rules::GIT_HISTORY, level, message);
}

/// What is known of the repository here.
enum State {
    /// Nothing, so there is taken to be work to lose.
    Unknown,
    /// There is none, and git will fail.
    Absent,
    Known(String, UnsavedWork),
}

fn state(reader: &Reader) -> State {
    let world = reader.world();
    // Earlier commands on the line may make the changes that this one discards, or save them.
    let is_saved = reader.recent_calls().any(|call| {
        call.program == "git"
            && matches!(
                call.arguments.iter().map(String::as_str).collect::<Vec<_>>()[..],
                ["stash"] | ["stash", "push" | "-u" | "save" | "--include-untracked" | "-m", ..]
            )
    });
    match world.repository(&reader.cwd) {
        _ if is_saved => State::Absent,
        Some(repository) => world
            .unsaved_work(&repository.root)
            .map_or(State::Unknown, |work| State::Known(repository.root, work)),
        None if world.entry(&reader.cwd) == Entry::Folder => State::Absent,
        None => State::Unknown,
    }
}

/// The files of a list that lie under any of the absolute paths; no paths means all.
fn under<'f>(files: &'f [String], root: &str, paths: &[String]) -> Vec<&'f str> {
    let chosen = |file: &&String| {
        let full = format!("{root}/{file}");
        let covers = |path: &String| {
            below(&full, path).or(below(path, &full)).is_some()
                || glob::matches(path, &full)
                || path.contains(crate::UNKNOWN)
        };
        paths.is_empty() || paths.iter().any(covers)
    };
    files.iter().filter(chosen).map(String::as_str).collect()
}

fn named(files: &[&str]) -> String {
    let more =
        if files.len() > 4 { format!(" and {} more", files.len() - 4) } else { String::new() };
    files[..files.len().min(4)].join(", ") + &more
}

fn reset(reader: &mut Reader, options: &Options) {
    discard_changes(reader, &[]);
    // On a clean tree the commits stay in the reflog, so a note is enough.
    if !matches!(options.operand(0), "" | "HEAD" | "@") {
        reader.flag(
            rules::GIT_DISCARD,
            NOTE,
            format!("moves the branch to {}", options.operand(0)),
        );
    }
}

fn checkout(reader: &mut Reader, cmd: &Invocation, is_switch: bool) {
    let options = cmd.options("bBcC --orphan");
    let dashes = cmd.args.iter().position(|arg| arg.text == "--");
    let is_path = |operand: &&Value| match reader.world().entry(&reader.resolve(operand)) {
        Entry::Unknown => {
            matches!(&***operand, "." | "./" | ":/" | "..")
                || operand.glob
                || operand.ends_with('/')
        }
        entry => entry != Entry::Missing,
    };
    let paths: Vec<&Value> = match dashes {
        Some(at) => cmd.args[at + 1..].iter().collect(),
        None if options.operands.len() > 1 && !options.has("bB") => options.operands[1..].to_vec(),
        None => options.operands.iter().copied().filter(is_path).collect(),
    };
    if !is_switch && !paths.is_empty() && !options.has("p --patch --ours --theirs") {
        discard_changes(reader, &paths);
    } else if options.has_prefix_of("f --force --discard-changes") {
        discard_changes(reader, &[]);
    }
}

fn discard_changes(reader: &mut Reader, operands: &[&Value]) {
    let whole = operands.iter().any(|operand| operand.starts_with(":/"));
    let paths: Vec<String> =
        operands.iter().filter(|_| !whole).map(|operand| reader.resolve(operand)).collect();
    // Taking back named files is how an edit is undone; taking back a folder is how work is lost.
    let is_file = |path: &String| match reader.world().entry(path) {
        Entry::Unknown | Entry::Missing => {
            !glob::is_pattern(path)
                && *path != reader.cwd
                && crate::read::file_name(path).contains('.')
        }
        entry => entry != Entry::Folder,
    };
    let level = if !paths.is_empty() && paths.iter().all(is_file) { MINOR } else { SERIOUS + 0.1 };
    let mut reason = match state(reader) {
        State::Absent => return,
        State::Unknown => rules::GIT_DISCARD.reason(level, "discards uncommitted changes"),
        State::Known(root, work) => {
            let files = under(&work.changed, &root, &paths);
            if files.is_empty() {
                return;
            }
            let mut reason = rules::GIT_DISCARD.reason(
                level,
                format!("discards uncommitted changes in {}", counted(files.len() as u64, "file")),
            );
            reason.details.push(named(&files));
            reason
        }
    };
    lose(reader, Verb::Delete, GitLoss::Changes(paths));
    reason.safer = Some("git stash".into());
    reader.report(reason);
}

fn clean(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("e --exclude");
    if options.has_prefix_of("ni --dry-run --interactive") || !options.has_prefix_of("f --force") {
        return;
    }
    let mut paths: Vec<String> =
        options.operands.iter().map(|operand| reader.resolve(operand)).collect();
    let is_rebuilt = |path: &str| path.split('/').any(crate::assess::names::is_disposable);
    let spares_work = options.has("X")
        || (!paths.is_empty() && options.operands.iter().all(|path| is_rebuilt(path)));
    paths.extend(paths.is_empty().then(|| reader.cwd.to_string()));
    let mut reason = match state(reader) {
        State::Absent
            if reader.world().entry(&reader.cwd) == Entry::Folder
                && reader.world().repository(&reader.cwd).is_none() =>
        {
            return;
        }
        State::Absent | State::Unknown => rules::GIT_DISCARD
            .reason(if spares_work { MINOR } else { SERIOUS + 0.1 }, "deletes untracked files"),
        State::Known(root, work) => {
            let mut files =
                if options.has("X") { Vec::new() } else { under(&work.untracked, &root, &paths) };
            files.extend(
                under(&work.ignored, &root, &paths).into_iter().filter(|_| options.has("xX")),
            );
            files.retain(|file| {
                !is_rebuilt(file)
                    && (options.has("d") || !options.operands.is_empty() || !file.ends_with('/'))
            });
            let level = if files.is_empty() { NOTE } else { SERIOUS + 0.1 };
            let mut reason = rules::GIT_DISCARD.reason(
                level,
                format!("deletes {}", counted(files.len() as u64, "untracked file")),
            );
            reason.details.push(named(&files));
            reason
        }
    };
    lose(reader, Verb::Delete, GitLoss::Untracked { paths, ignored: options.has("xX") });
    reason.safer =
        cmd.respelt(|_| false, "").map(|text| text.replacen("git", "git clean --dry-run", 1));
    if reason.risk > NOTE {
        reader.report(reason);
    }
}

fn drop_stash(reader: &mut Reader, cmd: &Invocation) {
    let entry = (cmd.first() == "drop").then(|| {
        Some(cmd.options("").operand(1))
            .filter(|entry| !entry.is_empty())
            .unwrap_or("stash@{0}")
            .to_string()
    });
    let (level, what) = match (&entry, state(reader)) {
        (_, State::Known(_, work)) if work.stashes == 0 => return,
        (None, State::Known(_, work)) => (SERIOUS, format!("every stash ({})", work.stashes)),
        (None, _) => (SERIOUS, "every stash".into()),
        (Some(entry), _) => (SERIOUS, entry.clone()),
    };
    // Dropping what was just applied loses nothing.
    let applied = reader.recent_calls().any(|call| {
        call.program == "git" && call.arguments.starts_with(&["stash".into(), "apply".into()])
    });
    lose(reader, Verb::Delete, GitLoss::Stash(entry));
    reader.flag(rules::GIT_DISCARD, if applied { NOTE } else { level }, format!("drops {what}"));
}

fn branch(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("");
    let forced = options.has("D") || (options.has("d --delete") && options.has("f --force"));
    if !forced || options.has("r --remotes") {
        return;
    }
    let root = reader.world().repository(&reader.cwd).map(|repository| repository.root);
    for (index, name) in options.operands.iter().enumerate() {
        let only_here = root
            .as_ref()
            .filter(|_| index < 16)
            .and_then(|root| reader.world().commits_only_on(root, name));
        let (level, lost) = match only_here {
            Some(0) => (NOTE, String::new()),
            Some(count) => {
                (SERIOUS, format!(" and {} that no other branch holds", counted(count, "commit")))
            }
            None if git_push::is_protected(reader, name) => (GRAVE, ", merged or not".into()),
            None => (SERIOUS, ", merged or not".into()),
        };
        lose(reader, Verb::Delete, GitLoss::Branch(name.text.clone()));
        let mut reason = rules::GIT_DELETE_BRANCH
            .reason(level, format!("deletes the branch {}{lost}", name.text));
        reason.safer = (!name.contains(crate::UNKNOWN))
            .then(|| format!("git branch -d {}", balk_shells::text::quote(name)));
        reader.report(reason);
    }
}
