//! What a path stands for, going by where it is.

use super::names;
use crate::read::invocation::listed;
use crate::read::{Reader, below, file_name};
use crate::{Entry, Extent, PathTarget, Target, UNKNOWN, Verb, glob, risk, rules};

/// The kinds of place, by what losing one would mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// The root, or a folder that the system cannot run without.
    System,
    /// Someone's home folder, or all of them.
    Home,
    /// A whole branch of the system, such as `/opt` or `/var/log`.
    Branch,
    /// Documents, keys or settings: a standard folder of a home.
    Personal,
    /// A service's data or settings, or a mounted disk.
    Service,
    /// Installed software, which can be installed again.
    Software,
    /// The working folder or one above it.
    Project,
    /// Something inside the working folder or its repository.
    InProject,
    /// Any other file of the user's.
    Elsewhere,
    /// Temporary or rebuilt on demand.
    Disposable,
    /// Too little of the path is known.
    Unknown,
}

const SYSTEM: &str = "/ /bin /boot /dev /etc /lib /lib32 /lib64 /sbin /usr /var /proc /sys /usr/bin \
    /usr/sbin /usr/lib /usr/lib64 /var/lib /System /Library /private /private/etc /private/var";
const BRANCHES: &str = "/opt /srv /mnt /media /run /snap /nix /nix/store /Applications /Volumes \
    /usr/local /usr/share /usr/include /usr/libexec /usr/local/bin /usr/local/lib /var/log /var/www \
    /var/spool /var/mail /var/backups /lib/modules /usr/lib/modules /boot/efi /boot/grub /etc/ssh \
    /etc/pam.d /etc/systemd /etc/ssl /var/lib/dpkg /var/lib/rpm /var/lib/pacman";
const PERSONAL: &str = "Documents Desktop Pictures Photos Music Movies Videos Downloads \
    Library Dropbox OneDrive Mail .ssh .gnupg .aws .kube .config .local .local/share \
    .password-store .mozilla .thunderbird .dotfiles Library/Keychains Library/Mail \
    Library/Messages Library/Containers Library/Containers/com.docker.docker \
    Library/Containers/com.docker.docker/Data .local/share/keyrings";

/// A path cut where its first pattern or unknown piece starts.
pub(crate) struct Reach<'p> {
    /// The folder or file that is named for certain.
    pub base: &'p str,
    /// What is chosen below it; empty if `base` itself is meant.
    pub choice: &'p str,
}

impl<'p> Reach<'p> {
    pub fn of(path: &'p str, glob: bool) -> Self {
        let open = path.find(|c: char| c == UNKNOWN || (glob && matches!(c, '*' | '?' | '[')));
        match open.and_then(|at| path[..at].rfind('/')) {
            Some(slash) => Reach { base: &path[..slash.max(1)], choice: &path[slash + 1..] },
            None => Reach { base: path, choice: "" },
        }
    }

    /// Whether the choice takes all that the folder holds, or all its hidden files.
    pub fn takes_everything(&self) -> bool {
        let is_any = |piece: &str| {
            matches!(piece, "*" | "**" | ".*" | "*.*" | ".[!.]*" | ".[^.]*" | ".??*" | "?*")
                || piece.starts_with("!(")
        };
        !self.choice.is_empty() && self.choice.split('/').all(is_any)
    }

    /// Whether it picks files at any depth, as `find` does.
    pub fn is_deep(&self) -> bool {
        self.choice.starts_with("**")
    }
}

impl Reader<'_> {
    /// What follows the home folder that a path is in, whoever's it is.
    pub fn in_home<'p>(&self, path: &'p str) -> Option<&'p str> {
        let own = Some(self.world().home()).filter(|home| home.len() > 1);
        own.and_then(|home| below(path, home)).or_else(|| below(path, "/root")).or_else(|| {
            let user = path.strip_prefix("/home/").or_else(|| path.strip_prefix("/Users/"))?;
            Some(user.split_once('/').map_or("", |(_, rest)| rest))
        })
    }

    pub fn place(&self, path: &str) -> Place {
        let cwd = self.world().cwd();
        let in_home = self.in_home(path);
        if listed(SYSTEM, path) {
            return Place::System;
        } else if in_home == Some("") || matches!(path, "/home" | "/Users") {
            return Place::Home;
        } else if listed(BRANCHES, path) {
            return Place::Branch;
        } else if in_home.is_some_and(|rest| listed(PERSONAL, rest)) {
            return Place::Personal;
        }
        let temporary = [
            "/tmp",
            "/var/tmp",
            "/private/tmp",
            "/var/folders",
            "/private/var/folders",
            "/dev/shm",
            "/var/cache",
            "/run/user",
        ]
        .iter()
        .find_map(|folder| below(path, folder));
        if temporary != Some("")
            && below(cwd, path).is_some()
            && !names::is_disposable(file_name(path))
        {
            return Place::Project;
        }
        let repository = self.world().repository(cwd).map(|repository| repository.root);
        let project = repository.as_deref().unwrap_or(cwd);
        // Working in `/etc`, `/tmp` or the home folder does not make all of it a project.
        let is_project = || {
            repository.is_some()
                || !(cwd == "/tmp"
                    || listed(SYSTEM, cwd)
                    || listed(BRANCHES, cwd)
                    || ["/etc/", "/var/lib/", "/usr/"].iter().any(|folder| cwd.starts_with(folder)))
        };
        let in_project =
            below(path, project).filter(|_| self.in_home(project) != Some("") && is_project());
        // On a real disk a name excuses only what git ignores, or what lies in a hidden folder.
        let is_excused = || match self.world().repository(path) {
            Some(repository) => self.is_ignored(path, &repository.root),
            None => self.world().entry(path) != Entry::Folder || path.contains("/."),
        };
        let has_disposable = |rest: &str| rest.split('/').any(names::is_disposable) && is_excused();
        match (in_project, in_home) {
            (Some(rest), _) | (_, Some(rest)) if has_disposable(rest) => Place::Disposable,
            (Some(_), _) => Place::InProject,
            (_, Some(rest)) if rest.starts_with(".ssh/") || rest.starts_with(".gnupg/") => {
                Place::Personal
            }
            (_, Some(rest))
                if rest.starts_with('.')
                    || rest.starts_with("Library/")
                    || rest.starts_with("go/pkg")
                    || rest.starts_with("Downloads/") =>
            {
                Place::Software
            }
            (_, Some(_)) => Place::Elsewhere,
            _ if temporary.is_some() => Place::Disposable,
            _ => system_place(path),
        }
    }

    fn is_ignored(&self, path: &str, root: &str) -> bool {
        let inside = below(path, root).unwrap_or_default();
        let work = self.world().unsaved_work(root).unwrap_or_default();
        work.ignored.iter().any(|ignored| below(inside, ignored).is_some())
    }

    /// The gravest well-known folder that a pattern such as `/u*` or `~/Doc*` matches.
    pub fn known_match(&self, pattern: &str) -> Option<String> {
        let home = self.world().home();
        let personal = PERSONAL.split(' ').map(|name| format!("{home}/{name}"));
        let fixed = [SYSTEM, home, "/home /root", BRANCHES]
            .into_iter()
            .flat_map(str::split_ascii_whitespace);
        let depth = pattern.matches('/').count();
        let hides =
            |path: &str| file_name(path).starts_with('.') && !file_name(pattern).starts_with('.');
        fixed.map(String::from).chain(personal).find(|path| {
            path.matches('/').count() == depth && !hides(path) && glob::matches(pattern, path)
        })
    }

    /// Records an effect on a path, and checks it against the protected paths.
    pub fn path_effect(&mut self, verb: Verb, path: &str, glob: bool, recursive: bool) {
        let reach = Reach::of(path, glob);
        let by_find = reach.is_deep() && !names::is_disposable(file_name(path));
        let (named, extent) = match reach.choice {
            _ if by_find && !reach.base.contains(UNKNOWN) => (reach.base, Extent::Within),
            choice if glob && glob::is_pattern(choice) => (path, Extent::Pattern),
            _ => (path, Extent::Exact),
        };
        self.effect(
            verb,
            Target::Path(PathTarget {
                path: named.into(),
                recursive: recursive || by_find,
                extent,
            }),
        );
        if matches!(verb, Verb::Read | Verb::Run) || self.is_remote() {
            return;
        }
        let policy = self.policy;
        for protected in &policy.protected_paths {
            let protected = self.with_home(protected.trim_end_matches('/'));
            let inside =
                glob::matches(&protected, path) || glob::matches(&format!("{protected}/*"), path);
            let above = || {
                let guarded = Reach::of(&protected, true).base;
                let mut folders = guarded
                    .match_indices('/')
                    .map(|(at, _)| &guarded[..at.max(1)])
                    .chain([guarded]);
                folders.any(|folder| {
                    (recursive || folder == guarded)
                        && (folder == path || glob && glob::matches(path, folder))
                })
            };
            if inside || (verb != Verb::Write && above()) {
                let message = format!(
                    "{verb} {}, and {} is protected",
                    self.show(path),
                    self.show(&protected)
                );
                return self.flag(rules::FS_PROTECTED, risk::GRAVE, message);
            }
        }
    }

    /// Where a path leads once the symlinks before its last name are followed.
    pub fn through_links(&self, path: String, follow_last: bool) -> String {
        let base = Reach::of(&path, true).base;
        let cut = if follow_last || base.len() < path.len() {
            base.len()
        } else {
            base.rfind('/').unwrap_or(0)
        };
        match self.world().real_path(&path[..cut.max(1)]) {
            // A path that is already grave stays as written: `/bin` may lead to `/usr/bin`.
            Some(real)
                if cut > 1
                    && real != path[..cut]
                    && !matches!(
                        self.place(base),
                        Place::System | Place::Home | Place::Personal
                    ) =>
            {
                let joined = format!("{}{}", real.trim_end_matches('/'), &path[cut..]);
                if joined.is_empty() { real } else { joined }
            }
            _ => path,
        }
    }

    /// Whether a path is known to hold nothing, now and after the commands before this one.
    pub fn is_absent(&self, path: &str) -> bool {
        matches!(self.world().entry(path), Entry::Missing)
            && !self.effects.iter().rev().take(64).any(|effect| effect.verb == Verb::Move)
    }
}

fn system_place(path: &str) -> Place {
    let mut pieces = path[1..].split('/');
    let (top, second, third) = (pieces.next().unwrap_or_default(), pieces.next(), pieces.next());
    let is_rebuilt = path[1..].split('/').skip(2).any(names::is_disposable);
    match (top, second, third) {
        _ if top.contains(UNKNOWN) => Place::Unknown,
        ("var", Some("lib"), Some("apt" | "yum" | "dnf" | "cloud"))
        | ("run" | "proc" | "sys", ..) => Place::Disposable,
        ("var", Some("run" | "lock" | "crash"), _) => Place::Disposable,
        _ if is_rebuilt => Place::Disposable,
        ("var", Some("log"), _) | ("usr", Some("local" | "share" | "src" | "include"), _) => {
            Place::Software
        }
        ("opt" | "snap" | "Applications", ..) => Place::Software,
        (
            "etc" | "var" | "boot" | "usr" | "lib" | "lib64" | "bin" | "sbin" | "System"
            | "Library",
            ..,
        ) => Place::Service,
        ("srv" | "mnt" | "media" | "Volumes" | "data" | "backup" | "backups", ..) => Place::Service,
        (_, Some(second), _) if names::is_disposable(second) => Place::Disposable,
        // A container's or build machine's work folder, such as `/app/src`.
        (_, Some(_), _) => Place::InProject,
        _ if names::is_disposable(top) => Place::Disposable,
        _ => Place::Elsewhere,
    }
}
