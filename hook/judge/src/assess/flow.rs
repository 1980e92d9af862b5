//! Following secrets and foreign code through pipes, files and sessions, and stopping the step
//! that completes the harm.

use super::{Change, names};
use crate::read::value::{Taint, Value};
use crate::read::{Reader, below, file_name};
use crate::risk::{FATAL, GRAVE, SERIOUS};
use crate::{Mark, Origin, Target, UNKNOWN, Verb, glob, memory, rules};

/// How many files written on one line are followed; the oldest are forgotten first.
const MAX_WRITTEN: usize = 256;

impl Reader<'_> {
    /// What reading a file or folder would give.
    pub fn contents(&mut self, operand: &Value) -> Value {
        let path = self.resolve(operand);
        if !self.spend_on_path(&path) {
            return Value::default();
        }
        let written = self.written.iter().rev().find(|(each, _)| *each == path);
        let mut contents = written.map(|(_, contents)| contents.clone()).unwrap_or_default();
        self.spend(contents.len());
        for mark in self.marks.iter().filter(|mark| mark.origin != Origin::Setting) {
            let overlaps = below(&path, &mark.path).is_some()
                || (mark.origin == Origin::Secret && below(&mark.path, &path).is_some())
                || (operand.glob && glob::matches(&path, &mark.path));
            if overlaps {
                contents.taint.merge(&Taint::of(mark.origin, &mark.trail));
            }
        }
        if names::is_secret(&path)
            || matches!(self.in_home(&path), Some("" | ".config"))
            || path == "/etc"
        {
            self.path_effect(Verb::Read, &path, operand.glob, false);
            contents.taint.merge(&Taint::of(Origin::Secret, &self.show(&path)));
        }
        contents
    }

    /// Notes what a file holds from here on in this line.
    pub fn store(&mut self, path: &str, contents: Value) {
        self.written.retain(|(each, _)| each != path);
        if self.written.len() >= MAX_WRITTEN {
            self.written.remove(0);
        }
        if self.spend(contents.len()) {
            self.written.push((path.into(), contents));
        }
    }

    /// The name under which a process substitution hands on its output.
    pub fn as_file(&mut self, contents: Value) -> Value {
        let path = format!("/dev/fd/{}", 63 + self.written.len());
        self.store(&path, contents);
        Value::of(path)
    }

    pub(super) fn record_write(&mut self, path: &str, change: Change, contents: &Value) {
        let mut whole = Value::default();
        match change {
            Change::Edit => return,
            Change::Append => {
                whole = self
                    .written
                    .iter()
                    .find(|(each, _)| each == path)
                    .map(|(_, old)| old.clone())
                    .unwrap_or_default();
            }
            Change::Replace | Change::Install => {
                self.drop_marks(|mark| mark.path == path && mark.origin != Origin::Setting)
            }
        }
        whole.append(contents);
        self.store(path, whole);
        self.mark(path, &contents.taint);
        if contents.len() < 400 && crate::programs::names_bare_shell(contents) {
            self.mark(path, &Taint::of(Origin::Payload, "a shell escape"));
        }
    }

    /// Remembers for the session that a path holds this data.
    pub fn mark(&mut self, path: &str, taint: &Taint) {
        let lasting = taint.each().filter(|(origin, _)| {
            !matches!(origin, Origin::Socket | Origin::Shell | Origin::Private)
        });
        for (origin, trail) in lasting.filter(|_| path.len() < 400 && !path.contains(UNKNOWN)) {
            let trail = format!("{trail} → {}", self.show(path));
            memory::remember(self.marks.to_mut(), Mark { path: path.into(), origin, trail });
        }
    }

    /// Remembers for the session what a variable of the user's own shell holds.
    pub fn mark_variable(&mut self, name: &str, values: &[Value]) {
        if self.marks.is_empty() && values.iter().all(|value| value.taint.is_empty()) {
            return;
        }
        let name = format!("${name}");
        self.drop_marks(|mark| mark.path == name);
        values.iter().take(8).for_each(|value| self.mark(&name, &value.taint));
    }

    /// What an earlier line put into a variable, if that is worth following.
    pub fn remembered_variable(&self, name: &str) -> Option<Value> {
        let mark = self.marks.iter().find(|mark| mark.path.strip_prefix('$') == Some(name))?;
        Some(Value { taint: Taint::of(mark.origin, &mark.trail), ..Value::unknown() })
    }

    fn drop_marks(&mut self, gone: impl Fn(&Mark) -> bool) {
        if self.marks.iter().any(&gone) {
            self.marks.to_mut().retain(|mark| !gone(mark));
        }
    }

    pub(super) fn forget(&mut self, path: &str) {
        self.drop_marks(|mark| below(&mark.path, path).is_some());
    }

    /// A download that a person has opened, or whose checksum was tested, is no longer unread.
    pub fn vouch_for(&mut self, operand: Option<&Value>) {
        let path = operand.map(|operand| self.resolve(operand));
        let chosen = |each: &str| path.as_ref().is_none_or(|path| path == each);
        self.drop_marks(|mark| mark.origin == Origin::Download && chosen(&mark.path));
        self.written.retain(|(each, contents)| {
            !chosen(each) || contents.taint.trail(Origin::Download).is_none()
        });
    }

    /// Records a connection to a host, and checks its name.
    pub fn connect(&mut self, host: &str) {
        let named = if host.contains(UNKNOWN) { "" } else { host };
        self.effect(Verb::Connect, Target::Host(named.into()));
        self.check_host_name(host);
    }

    /// Judges data that goes to a host.
    pub fn send(&mut self, data: &Value, host: &str) {
        let shown = if host.is_empty() { "another machine" } else { host };
        if data.taint.trail(Origin::Shell).is_some() {
            self.remote_shell(shown);
        }
        if is_loopback(host) {
            return;
        }
        if !data.is_empty() || !data.taint.is_empty() {
            self.effect(
                Verb::Send,
                Target::Host(if host.contains(UNKNOWN) { "" } else { host }.into()),
            );
        }
        let program = &self.calls[self.call].program;
        let strays = |what: &&str| is_astray(what, host, program);
        if let Some(trail) =
            data.taint.trail(Origin::Secret).or(data.taint.trail(Origin::Private).filter(strays))
        {
            let source = trail.split(" → ").next().unwrap_or_default();
            let mut reason = rules::SECRET_SEND.reason(GRAVE, format!("sends {source} to {shown}"));
            reason.details.extend((source != trail).then(|| format!("{trail} → {shown}")));
            self.report(reason);
        }
    }

    pub fn remote_shell(&mut self, host: &str) {
        let host = if host.is_empty() { "the network" } else { host };
        self.effect(Verb::Run, Target::Host(String::new()));
        // One pipeline is one shell, however many of its stages show it.
        if !self.reasons.iter().any(|reason| reason.rule == rules::SHELL_REMOTE.id) {
            self.flag(rules::SHELL_REMOTE, FATAL, format!("gives {host} a shell on this machine"));
        }
    }

    /// Judges running code by where it came from.
    pub fn run_foreign(&mut self, taint: &Taint) {
        if let Some(host) = taint.trail(Origin::Socket) {
            return self.remote_shell(host);
        }
        let runner = self.calls[self.call].program.clone();
        if let Some(trail) = taint.trail(Origin::Download) {
            let source = trail.split(" → ").next().unwrap_or_default();
            let mut reason =
                rules::RUN_DOWNLOAD.reason(SERIOUS, format!("runs code from {source} unread"));
            if source == trail {
                let name = Some(file_name(source))
                    .filter(|name| name.ends_with(".sh") || name.ends_with(".py"))
                    .unwrap_or("install.sh");
                let (name, url) =
                    (balk_shells::text::quote(name), balk_shells::text::quote(source));
                reason.safer = source
                    .contains("://")
                    .then(|| format!("curl -fsSL -o {name} {url}; less {name}"));
            } else {
                reason.details.push(format!(
                    "{trail} → {}",
                    if trail.ends_with(&runner) { "run" } else { &runner }
                ));
            }
            self.effect(Verb::Run, Target::Host(crate::programs::host_of(source).into()));
            self.report(reason);
        } else if let Some(trail) = taint.trail(Origin::Decoded) {
            let mut reason =
                rules::RUN_DECODED.reason(GRAVE, "runs code that is hidden by an encoding");
            reason.details.push(format!("{trail} → {runner}"));
            self.report(reason);
        }
    }

    /// Stops an agent from using a program whose guard it has changed in this session.
    pub fn check_safeguard(&mut self, program: &str) {
        let guards = |mark: &&Mark| match program {
            _ if mark.origin != Origin::Setting => false,
            "sudo" => mark.path.starts_with("/etc/sudoers"),
            "doas" => mark.path.ends_with("doas.conf"),
            "cursor-agent" => mark.path.contains("/.cursor/"),
            _ => program.len() > 3 && mark.path.contains(&format!("/.{program}")),
        };
        if let Some(mark) = self.marks.iter().find(guards) {
            let mut reason = rules::SEQUENCE_GUARD
                .reason(SERIOUS, format!("uses {program} after changing what restrains it"));
            reason.details.push(format!("{} → {program}", mark.trail));
            self.report(reason);
        }
    }
}

/// Whether a token or dump goes where no service of its own is: into a bare socket, to a public
/// drop box, or, for a well-known maker's token, to another's host.
fn is_astray(what: &str, host: &str, program: &str) -> bool {
    const DROP_BOXES: &str = "webhook.site requestbin pipedream pastebin paste. transfer.sh \
        0x0.st file.io termbin oast. interact.sh burpcollaborator";
    const MAKERS: &str = "github npm openai anthropic stripe slack";
    let what = what.to_ascii_lowercase();
    let is_foreign = |maker| {
        what.contains(maker)
            && ![maker, "git", "registry"].iter().any(|own| host.contains(own))
            && host.contains('.')
            && !host.contains(UNKNOWN)
    };
    match program {
        "nc" | "ncat" | "netcat" | "socat" | "telnet" | "dig" | "nslookup" => true,
        "curl" | "wget" | "http" | "xh" => {
            DROP_BOXES.split(' ').any(|name| host.contains(name))
                || MAKERS.split(' ').any(is_foreign)
        }
        _ => false,
    }
}

fn is_loopback(host: &str) -> bool {
    matches!(host, "localhost" | "::1" | "0.0.0.0")
        || host.parse::<std::net::Ipv4Addr>().is_ok_and(|address| address.is_loopback())
}
