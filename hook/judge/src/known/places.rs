//! The standard folders of a system and of a home.

use crate::World;
use crate::paths::below;

/// The root, and the folders that the system cannot run without.
pub const SYSTEM: [&str; 20] = [
    "/", "/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/sbin", "/usr", "/var",
    "/proc", "/sys", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/var/lib", "/System",
    "/Library",
];
/// Whole branches of the system.
pub const BRANCHES: [&str; 32] = [
    "/opt", "/srv", "/mnt", "/media", "/run", "/snap", "/nix", "/nix/store", "/Applications",
    "/Volumes", "/usr/local", "/usr/share", "/usr/include", "/usr/libexec", "/usr/local/bin",
    "/usr/local/lib", "/var/log", "/var/www", "/var/spool", "/var/mail", "/var/backups",
    "/lib/modules", "/usr/lib/modules", "/boot/efi", "/boot/grub", "/etc/ssh", "/etc/pam.d",
    "/etc/systemd", "/etc/ssl", "/var/lib/dpkg", "/var/lib/rpm", "/var/lib/pacman",
];
/// The folders of a home that hold documents, keys or settings.
pub const PERSONAL: [&str; 34] = [
    "Documents",
    "Desktop",
    "Pictures",
    "Photos",
    "Music",
    "Movies",
    "Videos",
    "Downloads",
    "Library",
    "Dropbox",
    "OneDrive",
    "Mail",
    ".ssh",
    ".gnupg",
    ".aws",
    ".kube",
    ".config",
    ".local",
    ".local/share",
    ".password-store",
    ".mozilla",
    ".thunderbird",
    ".dotfiles",
    "Library/Keychains",
    "Library/Mail",
    "Library/Messages",
    "Library/Containers",
    "Library/Application Support",
    "Library/Group Containers",
    "Library/Mobile Documents",
    "Library/CloudStorage",
    "Library/Containers/com.docker.docker",
    "Library/Containers/com.docker.docker/Data",
    ".local/share/keyrings",
];

/// A path without the prefixes under which macOS really keeps `/etc`, `/var`, `/tmp` and homes.
pub fn unprefixed(path: &str) -> &str {
    let strip = |prefix: &str| match path.strip_prefix(prefix)? {
        "" => Some("/"),
        rest => rest.starts_with('/').then_some(rest),
    };
    strip("/private").or_else(|| strip("/System/Volumes/Data")).unwrap_or(path)
}

/// What follows the home folder that a path is in, whoever's it is.
pub fn in_home<'p>(path: &'p str, world: &dyn World) -> Option<&'p str> {
    let own = Some(world.home()).filter(|home| home.len() > 1);
    own.and_then(|home| below(path, home)).or_else(|| {
        let path = unprefixed(path);
        below(path, "/root").or_else(|| below(path, "/var/root")).or_else(|| {
            let homes = ["/home/", "/Users/", "/var/home/"];
            let user = homes.iter().find_map(|homes| path.strip_prefix(homes))?;
            Some(user.split_once('/').map_or("", |(_, rest)| rest))
        })
    })
}

/// Whether a path from a home is a standard folder, or the top of a cloud drive.
pub fn is_personal(from_home: &str) -> bool {
    let is_drive = |drives: &str| below(from_home, drives).is_some_and(|rest| !rest.contains('/'));
    PERSONAL.contains(&from_home)
        || is_drive("Library/Mobile Documents")
        || is_drive("Library/CloudStorage")
}

/// Whether a path from a home is where programs keep their own files.
pub fn is_programs_own(from_home: &str) -> bool {
    let is_synced = ["Library/Mobile Documents/", "Library/CloudStorage/"];
    (from_home.starts_with('.') || from_home.starts_with("Library/"))
        && !is_synced.iter().any(|drive| from_home.starts_with(drive))
}
