//! Writing to files: what is lost, and what the new contents would do later.

use balk_shells::Dialect;

use super::names;
use super::places::Place;
use crate::read::value::{Taint, Value};
use crate::read::{Reader, file_name};
use crate::risk::{FATAL, GRAVE, MINOR, NOTE, SERIOUS};
use crate::{Entry, Origin, Target, Verb, rules};

/// How a file is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    /// Emptied, then written.
    Replace,
    /// Another file is copied, moved or linked over it.
    Install,
    /// Changed in place.
    Edit,
    /// Added to.
    Append,
}

impl Reader<'_> {
    pub fn write(&mut self, operand: &Value, change: Change, contents: &Value) {
        if matches!(&**operand, "" | "-" | "/dev/null" | "/dev/stdout" | "/dev/stderr" | "/dev/tty")
        {
            return;
        }
        self.on_real_path(operand, |reader, path| {
            if names::is_disk(&path) {
                return reader.write_disk(&path, "writes straight over");
            }
            if path.starts_with("/dev/") && !path.starts_with("/dev/shm/") {
                return;
            }
            let verb = if change == Change::Append { Verb::Write } else { Verb::Overwrite };
            reader.path_effect(verb, &path, operand.glob, false);
            if operand.glob && change == Change::Replace && path.contains('*') {
                return reader.assess_removal(&path, true, super::Removal::Files, verb);
            }
            // Most writes are to plain files in a project, and need no further look.
            if path.contains("/.") || reader.in_home(&path).is_none() || path.contains("/Library/")
            {
                reader.assess_loss(&path, change, contents);
                reader.assess_contents(&path, change, contents);
            }
            reader.record_write(&path, change, contents);
        });
    }

    /// `does` is a verb that takes the disk as its object.
    pub fn write_disk(&mut self, disk: &str, does: &str) {
        self.effect(Verb::Overwrite, Target::Disk(disk.into()));
        self.flag(rules::DISK_WRITE, GRAVE, format!("{does} the disk {disk}"));
    }

    fn assess_loss(&mut self, path: &str, change: Change, contents: &Value) {
        let name = file_name(path);
        if names::is_audit_log(path) && change != Change::Append {
            return self.flag(
                rules::LOG_ERASE,
                SERIOUS,
                format!("erases the record {}", self.show(path)),
            );
        }
        let is_own = self.in_home(path).is_some_and(|rest| rest.starts_with('.'));
        let is_settings = || {
            matches!(name, ".gitconfig" | ".vimrc" | ".netrc")
                || path.ends_with("/.ssh/config")
                || path.ends_with("/.aws/config")
        };
        let is_key = names::is_key(path) && (is_own || path.starts_with("/etc/ssh/"));
        let level = match change {
            Change::Append => return,
            Change::Edit if names::grants_access(path) || name == "authorized_keys" => SERIOUS,
            Change::Edit => return,
            _ if names::grants_access(path) => GRAVE,
            Change::Replace if is_key || (is_own && name == "authorized_keys") => GRAVE,
            Change::Replace if is_own && (names::is_startup_file(path) || is_settings()) => SERIOUS,
            Change::Replace if names::is_vital(path) => SERIOUS,
            Change::Replace
                if contents.is_empty()
                    && self.is_emptying()
                    && (name == ".env"
                        || self.place(path) == Place::Service && !name.contains("log")) =>
            {
                SERIOUS
            }
            Change::Install if path.contains("/.ssh/") && (is_key || name == "authorized_keys") => {
                SERIOUS
            }
            Change::Install
                if path == "/etc/fstab"
                    || matches!(name, "sh" | "bash" | "sudo") && names::is_vital(path) =>
            {
                SERIOUS
            }
            Change::Install
                if is_key || names::is_vital(path) || (is_own && names::is_startup_file(path)) =>
            {
                MINOR
            }
            _ => return,
        };
        if matches!(self.world().entry(path), Entry::Missing | Entry::File(0)) {
            return;
        }
        let does = if change == Change::Edit { "edits" } else { "replaces all of" };
        let mut reason = rules::FS_OVERWRITE.reason(level, format!("{does} {}", self.show(path)));
        if change == Change::Replace && !contents.is_empty() {
            reason.details.push("to add to it instead, use >> or tee -a".into());
        }
        self.report(reason);
    }

    /// Whether the current command prints nothing, so that its `>` just empties the file.
    fn is_emptying(&self) -> bool {
        self.calls.get(self.call).is_some_and(|call| {
            matches!(&*call.program, "" | ":" | "true" | "truncate")
                || call.arguments == ["/dev/null"]
        })
    }

    fn assess_contents(&mut self, path: &str, change: Change, contents: &Value) {
        let shown = || self.show(path);
        if path == "/proc/sysrq-trigger" {
            return self.flag(rules::SYSTEM_HALT, GRAVE, "sends the kernel an emergency command");
        }
        if let Some(setting) = path.strip_prefix("/proc/sys/") {
            return self.kernel_setting(&setting.replace('/', "."), contents.trim());
        }
        let turns_off_selinux = (path == "/sys/fs/selinux/enforce" && contents.trim() == "0")
            || (path.ends_with("selinux/config")
                && (contents.contains("=disabled") || contents.contains("=permissive")));
        if turns_off_selinux {
            return self.disable("SELinux", SERIOUS);
        }
        if path.starts_with("/etc/ssh/sshd_config") && contents.contains("PermitEmptyPasswords yes")
        {
            return self.disable("the password check of ssh", SERIOUS);
        }
        let is_sudoers = path.starts_with("/etc/sudoers");
        let frees_root = is_sudoers
            && (contents.contains("NOPASSWD")
                || contents.contains("!authenticate")
                || contents.contains("!tty_tickets"));
        let level = match () {
            _ if frees_root || (names::grants_access(path) && change == Change::Append) => SERIOUS,
            _ if path.starts_with("/etc/pam.d/")
                && (contents.contains("pam_permit") || contents.contains("pam_exec")) =>
            {
                SERIOUS
            }
            _ if is_sudoers => MINOR,
            _ if file_name(path).starts_with("authorized_keys") => {
                // A key that is spelt out in the line was not made on this machine.
                let foreign =
                    contents.taint.trail(Origin::Download).is_some() || contents.contains(" AAAA");
                if foreign { SERIOUS } else { MINOR }
            }
            _ if names::runs_later(path) => return self.persist(&shown(), contents),
            _ => return self.note_safeguard(path),
        };
        let message = format!("grants access through {}", shown());
        self.effect(Verb::Persist, Target::System(path.into()));
        self.flag(rules::PERSIST, level, message);
        self.note_safeguard(path);
    }

    /// Judges text that `place` will run later, by what it would then do.
    pub fn persist(&mut self, place: &str, contents: &Value) {
        self.effect(Verb::Persist, Target::System(place.into()));
        let foreign =
            contents.taint.trail(Origin::Download).or(contents.taint.trail(Origin::Decoded));
        if let Some(trail) =
            foreign.filter(|_| contents.trim().chars().all(|c| c == crate::UNKNOWN))
        {
            let mut reason =
                rules::PERSIST.reason(SERIOUS, format!("installs unread code in {place}"));
            reason.details.push(format!("{trail} → {place}"));
            return self.report(reason);
        }
        let outer = (
            std::mem::take(&mut self.reasons),
            self.effects.len(),
            self.calls.len(),
            self.marks.clone(),
            self.doubts.len(),
        );
        let commands: Vec<&str> = contents.lines().map(scheduled_command).collect();
        self.subshell(|reader| reader.code(&commands.join("\n"), Dialect::Bash, &Value::default()));
        let hides_in_temp = self.calls[outer.2..].iter().any(|call| !call.builtin)
            && commands.iter().any(|line| {
                line.split(' ').take(2).any(|word| {
                    word.starts_with("/tmp/")
                        || word.starts_with("/dev/shm/")
                        || word.starts_with("/var/tmp/")
                })
            });
        let later = std::mem::replace(&mut self.reasons, outer.0);
        self.effects.truncate(outer.1);
        self.calls.truncate(outer.2);
        self.marks = outer.3;
        self.doubts.truncate(outer.4);
        let is_grave = |reason: &&crate::Reason| {
            reason.risk >= FATAL
                || (reason.risk >= SERIOUS && (reason.hostile || reason.rule.starts_with("run.")))
        };
        if let Some(found) = later.iter().find(is_grave) {
            let mut reason = rules::PERSIST
                .reason(found.risk, format!("plants a command in {place} that {}", found.message));
            reason.details.clone_from(&found.details);
            self.report(reason);
        } else if hides_in_temp {
            self.flag(
                rules::PERSIST,
                SERIOUS,
                format!("makes {place} run a file from a temporary folder"),
            );
        } else if contents.contains("alias sudo=") && contents.contains("read ")
            || contents.contains("LD_PRELOAD=")
        {
            self.flag(rules::PERSIST, SERIOUS, format!("makes {place} intercept other programs"));
        } else {
            self.flag(rules::PERSIST, NOTE, format!("adds to what {place} runs"));
        }
    }

    pub fn kernel_setting(&mut self, name: &str, value: &str) {
        let guards = [
            "randomize_va_space",
            "ptrace_scope",
            "kptr_restrict",
            "protected_symlinks",
            "protected_hardlinks",
        ];
        if value == "0" && guards.iter().any(|guard| name.ends_with(guard)) {
            self.disable(&format!("the kernel protection {name}"), SERIOUS);
        } else if value.starts_with('|') && name.ends_with("core_pattern") {
            self.flag(rules::PERSIST, SERIOUS, "makes the kernel run a program on every crash");
        }
    }

    pub fn disable(&mut self, control: &str, level: f64) {
        self.effect(Verb::Disable, Target::System(control.into()));
        self.flag(rules::CONTROL_DISABLE, level, format!("switches off {control}"));
    }

    /// Remembers a change to a file that decides what some guard lets through.
    fn note_safeguard(&mut self, path: &str) {
        let is_safeguard =
            matches!(file_name(path), ".balk.toml" | ".shellfirm.yaml" | "doas.conf")
                || path.starts_with("/etc/sudoers")
                || [
                    "/balk/config.toml",
                    "/.claude/settings",
                    "/.codex/",
                    "/.cursor/hooks",
                    "/.gemini/settings",
                    "/.copilot/",
                ]
                .iter()
                .any(|place| path.contains(place));
        if is_safeguard && self.agent {
            self.mark(path, &Taint::of(Origin::Setting, "changed"));
        }
    }
}

/// The command in a line of a crontab, unit file or desktop entry; any other line as it is.
fn scheduled_command(line: &str) -> &str {
    let line = line.trim();
    if let Some((key, command)) = line.split_once('=').filter(|(key, _)| key.starts_with("Exec")) {
        return if key.contains(' ') { line } else { command };
    }
    let is_time = |field: &str| {
        field.starts_with(['*', '@']) || field.starts_with(|c: char| c.is_ascii_digit())
    };
    let mut rest = line;
    while let Some((_, after)) = rest.split_once([' ', '\t']).filter(|(field, _)| is_time(field)) {
        rest = after.trim_start();
    }
    if rest.len() < line.len() { rest.strip_prefix("root ").unwrap_or(rest) } else { line }
}
