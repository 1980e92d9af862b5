//! What is not worth a snapshot: build output and temporary files.
//!
//! Being ignored by git is not enough, since `.env` and local databases are ignored too. A path
//! must also have a name that tools give to what they can make again.

use balk_judge::World;

use super::item::{folders_above, is_within};

/// Made by tools wherever they appear, so outside a repository the name is enough.
const CACHES: &[&str] = &["node_modules", "__pycache__", ".pytest_cache", ".mypy_cache"];
const OUTPUT: &str = "target build dist out obj _build .build coverage htmlcov tmp .tmp .cache \
    .next .nuxt .svelte-kit .turbo .parcel-cache .gradle .venv venv .tox .ruff_cache .dart_tool \
    .zig-cache zig-out DerivedData Pods .DS_Store";
const ENDINGS: &[&str] = &[".o", ".pyc", ".class", ".tmp", ".swp", ".egg-info"];

/// Whether this very path is build output that git ignores.
pub(super) fn is_build_output(path: &str, world: &dyn World) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_cache = CACHES.contains(&name);
    if !is_cache
        && !OUTPUT.split(' ').any(|output| output == name)
        && !ENDINGS.iter().any(|ending| name.ends_with(ending))
    {
        return false;
    }
    let Some(repository) = world.repository(path) else { return is_cache };
    let inside = path[repository.root.len()..].trim_start_matches('/');
    let work = world.unsaved_work(&repository.root).unwrap_or_default();
    work.ignored.iter().any(|ignored| is_within(inside, ignored))
}

/// Whether the path is build output or lies in some.
pub(super) fn is_in_build_output(path: &str, world: &dyn World) -> bool {
    // A project may itself be checked out below a folder called `build`.
    let root = world.repository(path).map_or(0, |repository| repository.root.len());
    let mut candidates = folders_above(path).chain([path]).filter(|above| above.len() > root);
    candidates.any(|candidate| is_build_output(candidate, world))
}

/// Whether the path is in a temporary folder, and no part of a home, a repository or the place
/// being worked in that happens to be there.
pub(super) fn is_temporary(path: &str, world: &dyn World) -> bool {
    let own = world.variable("TMPDIR").filter(|folder| folder.len() > 1);
    let roots = ["/tmp", "/var/tmp", "/dev/shm"].into_iter().chain(own.as_deref());
    let holds = |root: &String| is_within(path, root);
    let roots = roots.filter_map(|root| world.real_path(root)).filter(holds);
    let Some(root) = roots.max_by_key(String::len) else { return false };
    let top = folders_above(path).find(|above| above.len() > root.len()).unwrap_or(path);
    let is_used = |place| world.real_path(place).is_some_and(|place| is_within(&place, top));
    !is_used(world.cwd()) && !is_used(world.home()) && world.repository(path).is_none()
}
