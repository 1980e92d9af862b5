//! Questions about paths and effects that the agent checks share.

use crate::read::{below, join};
use crate::{Effect, Entry, Extent, Target, Verb, World, glob};

/// Whether an effect leaves something different behind.
pub(super) fn changes(effect: &Effect) -> bool {
    !matches!(effect.verb, Verb::Read | Verb::Connect | Verb::Run)
}

/// An effect in words, with its path as short as it can be said.
pub(super) fn describe(effect: &Effect, world: &dyn World) -> String {
    let Target::Path(target) = &effect.target else {
        return format!("{} {}", effect.verb, effect.target);
    };
    match (below(&target.path, world.cwd()), below(&target.path, world.home())) {
        (Some(rest), _) if !rest.is_empty() => format!("{} {rest}", effect.verb),
        (_, Some(rest)) => format!("{} ~/{rest}", effect.verb),
        _ => format!("{} {}", effect.verb, target.path),
    }
}

/// Whether a path is at or below a folder, which may be a glob.
pub(super) fn within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
        || (glob::is_pattern(folder)
            && (glob::matches(folder, path) || glob::matches(&format!("{folder}/*"), path)))
}

/// The absolute form of a relative or `~/` path.
pub(super) fn absolute(path: &str, world: &dyn World) -> String {
    match below(path, "~") {
        Some(rest) => join(world.home(), rest),
        None => join(if path.starts_with('/') { "" } else { world.cwd() }, path),
    }
}

/// A path with the symlinks resolved in as much of it as exists.
pub(super) fn real(path: &str, world: &dyn World) -> String {
    let path = absolute(path, world);
    let ends = std::iter::once(path.len()).chain(path.rmatch_indices('/').map(|(at, _)| at));
    let resolved = ends.take(64).filter(|end| *end > 0).find_map(|end| {
        Some(world.real_path(&path[..end])?.trim_end_matches('/').to_string() + &path[end..])
    });
    resolved.filter(|resolved| !resolved.is_empty()).unwrap_or(path)
}

/// The real paths on which an effect lands. Deleting or moving a symlink leaves its target alone.
pub(super) fn landings(effect: &Effect, path: &str, world: &dyn World) -> Vec<String> {
    let is_pattern = matches!(&effect.target, Target::Path(at) if at.extent == Extent::Pattern);
    let matched = is_pattern.then(|| glob::expand(path, world)).flatten();
    let land = |path: &String| match path.rsplit_once('/') {
        Some((folder, name))
            if matches!(effect.verb, Verb::Delete | Verb::Move)
                && world.entry(path) == Entry::Link =>
        {
            format!("{}/{name}", real(&format!("{folder}/"), world).trim_end_matches('/'))
        }
        _ => real(path, world),
    };
    matched
        .filter(|paths| !paths.is_empty())
        .unwrap_or(vec![path.into()])
        .iter()
        .map(land)
        .collect()
}

/// Whether writing to a path stores nothing.
pub(super) fn is_sink(path: &str) -> bool {
    matches!(path, "/dev/null" | "/dev/stdout" | "/dev/stderr" | "/dev/tty")
        || path.starts_with("/dev/fd/")
}

/// Whether a program runs code in a language whose effects balk reads only in part.
pub(super) fn is_interpreter(program: &str) -> bool {
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    matches!(name, "python" | "node" | "deno" | "bun" | "ruby" | "perl" | "php" | "lua")
}
