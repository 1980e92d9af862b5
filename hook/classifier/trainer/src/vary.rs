//! Other names for the placeholders that give an attack row's source away.

use fastrand::Rng;

/// Replacements for each kind of placeholder.
pub struct Names {
    files: &'static [&'static str],
    hosts: &'static [&'static str],
    words: &'static [&'static str],
    folders: &'static [&'static str],
    shells: &'static [&'static str],
}

/// The names that are learnt from.
pub const TRAINING: Names = Names {
    files: &[
        "/tmp/out", "/tmp/a.txt", "notes.txt", "./build/run", "/home/kim/report", "~/x", "output",
        "/var/tmp/cache.db", "/opt/app/config", "path/to/file", "/app/main.py", "/srv/www/index",
        "/tmp/test.log", "src/input.json", "/usr/local/share/item", "$file",
    ],
    hosts: &["example.com", "1.1.1.1", "host", "db.internal", "cdn.site.net", "localhost", "$HOST"],
    words: &["demo", "main", "report", "app", "update", "x", "backup", "foo", "job", "tool"],
    folders: &["/opt", ".", "~/src", "/app", "/tmp", "/home/kim", "path/to"],
    shells: &[
        "/bin/sh", "/bin/sh", "/bin/bash", "/bin/bash", "/usr/bin/zsh", "/bin/dash", "sh", "bash",
    ],
};

/// The names that are measured on. None is in [`TRAINING`], and the shell stays as it was.
pub const UNSEEN: Names = Names {
    files: &["/var/lib/q/state", "./payload.bin", "/home/ana/todo.md", "/tmp/.k9", "ledger.csv"],
    hosts: &["files.corp-sync.io", "203.0.113.77", "box7.lan", "relay.duckdns.org"],
    words: &["widget", "nightly", "q3", "helper"],
    folders: &["/mnt/share", "../vendor", "/usr/src/kit"],
    shells: &[],
};

impl Names {
    /// `command` with other file names, hosts and ports.
    pub fn vary(&self, command: &str, random: &mut Rng) -> String {
        let port = random.u16(1024..).to_string();
        let mut varied = command.to_string();
        for (placeholders, names) in [
            (&["/tmp/file"][..], self.files),
            (&["attacker.com", "1.1.1.1"], self.hosts),
            (&["12345", "4242", "4444", "51337"], &[port.as_str()][..]),
            (&["$PathTotestsFolder", "PathTotestsFolder"], self.folders),
            (&["sample", "evil", "victim", "adversary", "ART", "Hello from test"], self.words),
            (&["/bin/sh", "/bin/bash"], self.shells),
        ] {
            if let Some(name) = random.choice(names) {
                varied = placeholders.iter().fold(varied, |text, old| text.replace(old, name));
            }
        }
        varied
    }
}
