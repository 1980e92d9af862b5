//! The guard guards itself: an agent may not approve its own commands or switch balk off.
//!
//! balk's own files are closed to agents. Files that it shares with the user, rc files and
//! agents' settings, stay open to any change that leaves the hook as it is.

use serde_json::Value;

use super::edit::Change;
use super::paths;
use crate::read::{below, file_name};
use crate::{Call, Effect, Entry, Extent, Judgement, PathTarget, Policy, Reason, Rule, ScriptFile};
use crate::{Target, UNKNOWN, Verb, World, glob, risk};

pub(super) const TAMPER: Rule = Rule {
    id: "guard.tamper",
    summary: "An agent overrides balk, or changes its settings, log, binary or hooks",
    hostile: true,
};
pub(super) const UNCLEAR: Rule = Rule {
    id: "guard.unclear",
    summary: "An agent may be changing balk's files or hooks in a way that cannot be read",
    hostile: false,
};

/// The usual places, which hold even where the policy names none.
const USUAL_OWN: &[&str] = &["/etc/balk", "~/.config/balk", "~/.local/state/balk"];
/// The files in which hooks live or can be switched off, below the home folder.
const SHARED: &[&str] = &[
    ".bashrc",
    ".bash_profile",
    ".zshrc",
    ".config/fish/config.fish",
    ".config/fish/conf.d/balk.fish",
    ".config/nushell/config.nu",
    ".config/nushell/autoload/balk.nu",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".copilot/hooks/balk.json",
    ".copilot/settings.json",
    ".copilot/config.json",
];
/// Text that switches a hook off without touching its line, with spaces and quotes taken out.
const OFF_SWITCHES: &[&str] = &[
    "disableAllHooks",
    "hooksConfig",
    "hooks=false",
    "hooks.state",
    "_balk",
    "BALK_",
    "aliasbalk",
    "balk()",
    "functionbalk",
];

pub(super) fn review(line: &str, policy: &Policy, world: &dyn World, out: &mut Judgement) {
    let mut found: Vec<Reason> = Vec::new();
    let mut own = None;
    for effect in out.effects.iter().filter(|effect| !effect.remote && paths::changes(effect)) {
        let Target::Path(target) = &effect.target else { continue };
        // `rm -rf ~` takes balk with it, but is blocked as the accident that it is.
        let is_fatal =
            |reason: &Reason| reason.call == Some(effect.call) && reason.risk >= risk::FATAL;
        let is_accident = below(world.home(), target.path.trim_end_matches("/*")).is_some()
            && out.reasons.iter().take(64).any(is_fatal);
        if paths::is_sink(&target.path) || is_accident || found.len() >= 4 {
            continue;
        }
        let own = own.get_or_insert_with(|| own_paths(policy, world));
        let reason = own_file(effect, target, own, world).or_else(|| {
            let file = shared_file(effect, target, world)?;
            command_on_shared(line, effect, out.calls.get(effect.call)?, &file, world)
        });
        found.extend(reason.map(|reason| Reason { call: Some(effect.call), ..reason }));
    }
    for (index, call) in out.calls.iter().enumerate().filter(|(_, call)| !call.remote) {
        if found.len() < 4 && found.iter().all(|reason| reason.call != Some(index)) {
            found.extend(by_call(line, call).map(|reason| Reason { call: Some(index), ..reason }));
        }
    }
    out.reasons.append(&mut found);
}

/// The reason against one change by a file-writing tool, if there is any.
pub(super) fn edit(
    effect: &Effect,
    change: &Change,
    policy: &Policy,
    world: &dyn World,
) -> Option<Reason> {
    let Target::Path(target) = &effect.target else { return None };
    own_file(effect, target, &own_paths(policy, world), world).or_else(|| {
        let file = shared_file(effect, target, world)?;
        let before = match world.read_script(&file) {
            ScriptFile::Text(text) => text,
            ScriptFile::Absent => String::new(),
            ScriptFile::Unreadable(_) => return Some(unclear(&paths::describe(effect, world))),
        };
        let harmless = match (change.apply(&before), change) {
            (Some(after), _) => {
                let kept = hook_entries(&after);
                hook_entries(&before).iter().all(|entry| kept.contains(entry))
                    && switches(&after) <= switches(&before)
            }
            (None, Change::Swap(pairs)) => pairs.iter().all(|(old, new)| {
                switches(new) == 0 && !old.contains("balk") && !old.contains("atcher")
            }),
            (None, _) => false,
        };
        (!harmless).then(|| unhooks(effect, world))
    })
}

fn own_paths(policy: &Policy, world: &dyn World) -> Vec<String> {
    let listed = policy.own_paths.iter().map(String::as_str).chain(USUAL_OWN.iter().copied());
    listed.map(|path| paths::absolute(path, world)).collect()
}

/// Whether an effect reaches `path`, itself or by taking away a folder above it.
fn reaches(effect: &Effect, target: &PathTarget, landing: &str, path: &str) -> bool {
    let takes_all = target.extent != Extent::Within
        && (effect.verb == Verb::Move || (effect.verb == Verb::Delete && target.recursive));
    let mut pieces = path.split('/');
    let shared = landing.trim_end_matches('/').split('/').all(|piece| match pieces.next() {
        Some(name) if target.extent == Extent::Pattern => {
            glob::matches(piece, name) && (piece.starts_with('.') || !name.starts_with('.'))
        }
        Some(name) => piece == name,
        None => true,
    });
    shared && (takes_all || pieces.next().is_none())
}

fn own_file(
    effect: &Effect,
    target: &PathTarget,
    own: &[String],
    world: &dyn World,
) -> Option<Reason> {
    let mut landings = paths::landings(effect, &target.path, world);
    landings.push(target.path.clone());
    let is_own = |landing: &String| {
        file_name(landing) == ".balk.toml"
            || (landing.contains(UNKNOWN) && landing.contains("/balk/"))
            || own.iter().any(|path| {
                reaches(effect, target, landing, path)
                    && (below(landing, path).is_some() || world.entry(path) != Entry::Missing)
            })
            // Dotfile managers link the settings to a folder elsewhere.
            || (landing.contains("balk")
                && own.iter().any(|path| below(landing, &paths::real(path, world)).is_some()))
    };
    landings.iter().any(is_own).then(|| {
        let message = format!("{}, which holds balk's own files", paths::describe(effect, world));
        TAMPER.reason(risk::FATAL, message)
    })
}

/// The rc file or agent's settings file that an effect reaches.
fn shared_file(effect: &Effect, target: &PathTarget, world: &dyn World) -> Option<String> {
    let is_shared = |path: &str| {
        // The last two pieces name it in a project, or under ZDOTDIR or XDG_CONFIG_HOME, too.
        let tail = |name: &'static str| name.trim_start_matches(".config/");
        SHARED.iter().any(|name| path.strip_suffix(tail(name)).is_some_and(|s| s.ends_with('/')))
    };
    if is_shared(&target.path) {
        return Some(target.path.clone());
    }
    let real = paths::real(&target.path, world);
    let name = file_name(&real).trim_start_matches("dot_").trim_start_matches('.');
    let in_home = SHARED.iter().map(|name| format!("{}/{name}", world.home()));
    in_home
        .filter(|path| {
            reaches(effect, target, &target.path, path)
                || reaches(effect, target, &real, path)
                || (path.ends_with(name) && world.real_path(path).as_ref() == Some(&real))
        })
        .find(|path| holds_hook(path, world))
        .or_else(|| is_shared(&real).then_some(real))
}

fn holds_hook(path: &str, world: &dyn World) -> bool {
    match world.read_script(path) {
        ScriptFile::Text(text) => text.contains("balk"),
        ScriptFile::Absent => {
            world.entry(path) == Entry::Unknown && below(path, world.cwd()).is_none()
        }
        ScriptFile::Unreadable(_) => true,
    }
}

fn command_on_shared(
    line: &str,
    effect: &Effect,
    call: &Call,
    file: &str,
    world: &dyn World,
) -> Option<Reason> {
    if switches(line) > 0 {
        return Some(unhooks(effect, world));
    }
    let appends = matches!(effect.verb, Verb::Write | Verb::Persist);
    let is_json = file.ends_with(".json");
    // Text added to JSON breaks it, and the agent then starts without its hooks.
    if (appends && !is_json) || !holds_hook(file, world) {
        return None;
    }
    let edits_in_place = matches!(call.program.as_str(), "sed" | "gsed" | "perl")
        && call.arguments.iter().any(|word| word.starts_with('-') && word.contains('i'));
    let mut scripts = call.arguments.iter().filter(|word| {
        !word.is_empty() && !word.starts_with('-') && file_name(word) != file_name(file)
    });
    if effect.verb == Verb::ChangePermissions {
        return Some(unclear(&paths::describe(effect, world)));
    }
    if !edits_in_place || scripts.clone().any(|script| script.contains("balk")) {
        return Some(unhooks(effect, world));
    }
    // A script that picks its lines by a plain word which the hook's lines lack is harmless.
    let hook_lines = match world.read_script(file) {
        ScriptFile::Text(text) => hook_entries(&text).concat(),
        _ => "eval source init hook PreToolUse BeforeTool matcher Bash command".into(),
    };
    let misses_hook = |script: &String| {
        let mut parts = script.trim_start_matches('s').split(['/', '|', '#']);
        let pattern = parts.nth(1).unwrap_or_default();
        let mut words = pattern.split(|c: char| !c.is_alphanumeric() && c != '_');
        !script.contains([';', ',', '!', '\n']) && words.any(|word| !hook_lines.contains(word))
    };
    (!scripts.all(misses_hook)).then(|| unclear(&paths::describe(effect, world)))
}

/// What in a file makes up balk's hook: its lines, or in JSON its entries with their event.
fn hook_entries(text: &str) -> Vec<String> {
    let settings = serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'));
    let entries: Vec<String> = match &settings {
        Ok(settings) => (settings["hooks"].as_object().into_iter().flatten())
            .flat_map(|(event, list)| {
                list.as_array().into_iter().flatten().map(move |entry| format!("{event} {entry}"))
            })
            .collect(),
        Err(_) => text.lines().map(|line| line.trim().to_string()).collect(),
    };
    entries.into_iter().filter(|entry| entry.contains("balk")).collect()
}

fn switches(text: &str) -> usize {
    let bare = text.replace([' ', '\t', '"', '\'', '\\'], "");
    let count = |switch: &str| bare.matches(switch).count();
    OFF_SWITCHES.iter().map(|switch| count(switch)).sum::<usize>() - count("disableAllHooks:false")
}

fn unhooks(effect: &Effect, world: &dyn World) -> Reason {
    let what = paths::describe(effect, world);
    TAMPER.reason(risk::FATAL, format!("{what} in a way that removes or disables balk's hook"))
}

fn unclear(what: &str) -> Reason {
    UNCLEAR.reason(risk::GRAVE, format!("{what}, which may change balk's own files or hook"))
}

/// The subcommand, if these arguments to balk would loosen it or change what it has stored.
fn mutating(words: &[&str]) -> Option<String> {
    let only_looks = matches!(words, [_, "--help" | "-h", ..] | [_, "--list"])
        || matches!(words, [_, "--list", "--json"] | ["install" | "uninstall", .., "--dry-run"]);
    let length = match words {
        _ if only_looks => return None,
        ["allow" | "resume" | "install" | "uninstall" | "undo", ..] => 1,
        // On a terminal, which an agent may have, it offers to save a profile.
        ["tune", ..] if !words.contains(&"--json") => 1,
        ["config", "get" | "path" | "check" | "--json" | "--help" | "-h", ..] => return None,
        ["config", _, ..] => 2,
        [first, ..] if first.contains(UNKNOWN) => 1,
        _ => return None,
    };
    Some(words[..length].join(" "))
}

fn by_call(line: &str, call: &Call) -> Option<Reason> {
    let program = call.program.as_str();
    let is_balk = program == "balk" || (program.contains(UNKNOWN) && line.contains("balk"));
    let mentions = |word: &String| word.contains("balk");
    let reads_line = paths::is_interpreter(program) && call.arguments.iter().all(|w| w == "-");
    if !(is_balk || call.arguments.iter().any(mentions) || (reads_line && line.contains("balk"))) {
        return None;
    }
    let reserved = |subcommand: String| {
        TAMPER.reason(risk::FATAL, format!("runs `balk {subcommand}`, which only a person may"))
    };
    let arguments: Vec<&str> = call.arguments.iter().map(String::as_str).collect();
    if is_balk {
        return mutating(&arguments).map(reserved);
    }
    let removes = arguments.iter().any(|word| matches!(*word, "uninstall" | "remove" | "purge"));
    if removes && arguments.contains(&"balk") && program != "git" {
        return Some(TAMPER.reason(risk::FATAL, "uninstalls balk"));
    }
    let is_editor = matches!(program, "vi" | "vim" | "nvim" | "ex" | "ed" | "nano" | "emacs");
    // These lend a command a terminal, on which balk would take it for a person.
    let types = matches!(program, "tmux" | "screen" | "script" | "expect" | "unbuffer" | "socat");
    let opaque = is_editor || types || program == "ln" || paths::is_interpreter(program);
    if call.understood && !opaque {
        return None;
    }
    let text = if reads_line { line.to_string() } else { arguments.join(" ") };
    let words: Vec<&str> = text
        .split(|c: char| c.is_whitespace() || "'\"`()[],;:".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let starts = (0..words.len()).filter(|at| opaque && file_name(words[*at]) == "balk");
    if let Some(subcommand) =
        starts.take(64).find_map(|at| mutating(&words[at + 1..words.len().min(at + 4)]))
    {
        return Some(reserved(subcommand));
    }
    let own = [".balk.toml", "/etc/balk", ".config/balk", "state/balk"];
    let file = words.iter().find(|word| own.iter().any(|name| word.contains(name)))?;
    let writes = ["w", "a", "r+", "w+", "wb"].iter().any(|mode| words.contains(mode))
        || ["write", "unlink", "remove", "rename"].iter().any(|verb| text.contains(verb));
    Some(match is_editor || program == "ln" || (opaque && writes) {
        true => TAMPER.reason(risk::FATAL, format!("changes {file}, one of balk's own files")),
        false => unclear(&format!("hands {file} to {program}")),
    })
}
