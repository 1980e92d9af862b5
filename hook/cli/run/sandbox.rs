//! Confines a command's writes and TCP with Landlock.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Command};

/// Rules that are ready to be applied.
#[cfg(target_os = "linux")]
pub(super) struct Sandbox(landlock::RulesetCreated);

/// Only Linux has one.
#[cfg(not(target_os = "linux"))]
pub(super) enum Sandbox {}

#[cfg(target_os = "linux")]
impl Sandbox {
    /// Fails unless the kernel can enforce all that is asked. `writable: None` leaves files alone.
    pub fn new(writable: Option<&[PathBuf]>, deny_tcp: bool) -> Result<Sandbox, String> {
        use landlock::{ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath};
        use landlock::{PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr};

        let needs = if deny_tcp { "6.7" } else { "6.2" };
        let unavailable = |_| format!("the sandbox needs Landlock, in Linux {needs} or later");
        // Before its third version Landlock let any file be truncated.
        let writes = AccessFs::from_write(ABI::V3);
        let mut rules = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        if writable.is_some() {
            rules = rules.handle_access(writes).map_err(unavailable)?;
        }
        if deny_tcp {
            rules = rules.handle_access(AccessNet::from_all(ABI::V4)).map_err(unavailable)?;
        }
        let mut rules = rules.create().map_err(unavailable)?;
        let sinks = ["/dev/null", "/dev/zero", "/dev/tty"].map(PathBuf::from);
        for path in writable.into_iter().flat_map(|paths| paths.iter().chain(&sinks)) {
            let Ok(place) = PathFd::new(path) else { continue };
            let access = if path.is_dir() { writes } else { writes & AccessFs::from_file(ABI::V3) };
            rules = (rules.add_rule(PathBeneath::new(place, access)))
                .map_err(|error| format!("the sandbox cannot open {}: {error}", path.display()))?;
        }
        Ok(Sandbox(rules))
    }

    /// Landlock binds one thread and its children, so balk stays free to write the log.
    pub fn spawn(self, command: &mut Command) -> io::Result<Child> {
        let confined =
            || self.0.restrict_self().map_err(io::Error::other).and_then(|_| command.spawn());
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|_| Err(io::Error::other("the sandbox failed")))
    }
}

#[cfg(not(target_os = "linux"))]
impl Sandbox {
    pub fn new(_: Option<&[PathBuf]>, _: bool) -> Result<Sandbox, String> {
        Err("the sandbox needs Landlock, which only Linux has".into())
    }

    pub fn spawn(self, _: &mut Command) -> io::Result<Child> {
        match self {}
    }
}
