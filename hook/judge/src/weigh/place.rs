//! What a path stands for, going by its text alone.

use crate::facts::{Files, Pick, Word};
use crate::known::{output, places};
use crate::paths::{self, below, file_name, is_within};
use crate::{World, glob};

/// The kinds of place, by what losing one would mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The root, or a folder that the system cannot run without.
    System,
    /// Someone's home folder, or all of them.
    Home,
    /// A whole branch of the system, such as `/opt` or `/var/log`.
    Branch,
    /// Documents, keys or settings: a standard folder of a home.
    Personal,
    /// A service's data or settings.
    Service,
    /// A mounted disk, or a folder of data that is served.
    Storage,
    /// Installed software, which can be installed again.
    Software,
    /// What programs keep in a home, and downloads.
    ProgramsOwn,
    /// The working folder or one above it.
    Project,
    /// Something inside the working folder or its repository.
    InProject,
    /// Any other file of the user's.
    Elsewhere,
    /// Temporary, or made again on demand.
    Disposable,
}

pub fn place(path: &str, world: &dyn World) -> Place {
    let in_home = places::in_home(path, world);
    let plain = places::unprefixed(path);
    if in_home == Some("") || matches!(plain, "/home" | "/Users") {
        return Place::Home;
    } else if places::SYSTEM.contains(&plain) {
        return Place::System;
    } else if places::BRANCHES.contains(&plain) {
        return Place::Branch;
    } else if in_home.is_some_and(places::is_personal) {
        return Place::Personal;
    }
    let cwd = world.cwd();
    let is_only_output = |rest: &str| rest.split('/').any(output::is_only_output);
    if output::is_temporary(path, world)
        || output::is_in_cache(path, world)
        || is_only_output(file_name(path))
    {
        return Place::Disposable;
    } else if is_within(cwd, path) {
        return Place::Project;
    }
    match (project_of(world).and_then(|project| below(path, &project)), in_home) {
        (Some(rest), _) | (_, Some(rest)) if is_only_output(rest) => Place::Disposable,
        (Some(_), _) => Place::InProject,
        (_, Some(rest)) if rest.starts_with(".ssh/") || rest.starts_with(".gnupg/") => {
            Place::Personal
        }
        (_, Some(rest)) if places::is_programs_own(rest) || rest.starts_with("Downloads/") => {
            Place::ProgramsOwn
        }
        (_, Some(_)) => Place::Elsewhere,
        _ if is_only_output(plain) => Place::Disposable,
        _ => system_place(plain),
    }
}

/// The folder being worked on. Working in `/etc`, `/tmp` or a home does not make it a project.
fn project_of(world: &dyn World) -> Option<String> {
    let cwd = world.cwd();
    let is_system = cwd == "/tmp"
        || places::SYSTEM.contains(&cwd)
        || places::BRANCHES.contains(&cwd)
        || ["/etc/", "/var/lib/", "/usr/"].iter().any(|folder| cwd.starts_with(folder));
    let project =
        world.repository(cwd).map(|it| it.root).or_else(|| (!is_system).then(|| cwd.into()));
    project.filter(|project| places::in_home(project, world) != Some(""))
}

fn system_place(path: &str) -> Place {
    let mut names = path[1..].split('/');
    match (names.next().unwrap_or_default(), names.next()) {
        ("run" | "sys", _) => Place::Disposable,
        ("var", Some("log")) | ("usr", Some("local" | "share" | "src" | "include")) => {
            Place::Software
        }
        ("opt" | "snap" | "Applications", _) => Place::Software,
        ("var", Some("www" | "backups"))
        | ("srv" | "mnt" | "media" | "Volumes" | "data" | "backup" | "backups", _) => {
            Place::Storage
        }
        (
            "etc" | "var" | "boot" | "usr" | "lib" | "lib64" | "bin" | "sbin" | "System"
            | "Library",
            _,
        ) => Place::Service,
        // A container's or build machine's work folder, such as `/app/src`.
        (_, Some(_)) => Place::InProject,
        _ => Place::Elsewhere,
    }
}

/// The standard folders that a pattern such as `/u*` or `~/Doc*` matches, gravest first.
pub fn standard_match(pattern: &Word, world: &dyn World) -> Option<String> {
    let pattern = pattern.has_glob().then(|| pattern.pattern()).filter(|_| pattern.is_told())?;
    let (home, depth) = (world.home(), pattern.matches('/').count());
    let personal = places::PERSONAL.iter().map(|name| paths::join(home, name));
    let fixed = places::SYSTEM.into_iter().chain([home, "/home", "/root"]).chain(places::BRANCHES);
    let is_hidden =
        |path: &str| file_name(path).starts_with('.') && !file_name(&pattern).starts_with('.');
    fixed.map(String::from).chain(personal).find(|path| {
        path.matches('/').count() == depth && !is_hidden(path) && glob::matches(&pattern, path)
    })
}

/// Which of the files below a folder are meant.
#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    /// A pattern for their names. `None` is any name.
    pub name: Option<String>,
    /// Whether they may lie at any depth.
    pub is_deep: bool,
    /// Whether something that cannot be told leaves only some of them.
    pub is_narrowed: bool,
    /// Whether they lie only in folders that tools make.
    pub is_in_output: bool,
}

impl Choice {
    pub fn takes_everything(&self) -> bool {
        self.name.is_none() && !self.is_narrowed && !self.is_in_output
    }

    /// The choices below [`Files::base`]. `None` if that path itself is meant.
    pub fn of(files: &Files) -> Option<Vec<Choice>> {
        let path = files.path();
        let of_path =
            path.plain().is_none().then(|| Choice::of_pattern(&path.after(files.base().len())));
        let Files::Found(search) = files else { return of_path.map(|choice| vec![choice]) };
        let from_pick = |pick: Pick| {
            let own = Choice {
                name: pick.name.filter(|name| !is_any_name(name)).map(String::from),
                is_deep: search.is_deep(),
                is_narrowed: pick.is_narrowed,
                is_in_output: false,
            };
            let Some(root) = of_path.clone() else { return own };
            let is_root_itself = search.max_depth == Some(0);
            Choice {
                is_narrowed: own.is_narrowed
                    || root.is_narrowed
                    || (root.name.is_some() && !is_root_itself),
                // Below a few chosen folders, a search sweeps no whole branch.
                is_deep: root.is_deep || (own.is_deep && root.takes_everything()),
                is_in_output: root.is_in_output
                    || root.name.as_deref().is_some_and(output::is_only_output),
                name: own.name.or(root.name.filter(|_| is_root_itself)),
            }
        };
        Some(search.filter.picks().into_iter().map(from_pick).collect())
    }

    fn of_pattern(rest: &Word) -> Choice {
        let names: Vec<Word> =
            rest.split(|c| c == '/').into_iter().filter(|it| !it.is_empty()).collect();
        let is_any = |name: &Word| name.spelling().is_some_and(|name| is_any_name(&name));
        let (last, folders) =
            names.split_last().map_or((None, &[][..]), |(last, rest)| (Some(last), rest));
        Choice {
            name: last.filter(|last| !is_any(last)).map(Word::to_string),
            is_deep: names.first().is_some_and(|first| first.shown() == "**"),
            is_narrowed: !rest.is_told() || !folders.iter().all(is_any),
            is_in_output: folders.iter().any(|folder| output::is_only_output(&folder.shown())),
        }
    }
}

/// Whether a pattern takes all that a folder holds, or all its hidden files.
fn is_any_name(pattern: &str) -> bool {
    matches!(pattern, "*" | "**" | ".*" | "*.*" | ".[!.]*" | ".[^.]*" | ".??*" | "?*")
        || pattern.starts_with("!(")
}
