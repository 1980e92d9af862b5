//! System folders that are links, on a scratch root laid out like each system.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use balk_judge::{Entry, Policy, Request, Survey, Verdict, World, judge};

use crate::assert_none;

/// A machine whose `/` is a scratch folder. Its links are relative, so none leads out of it.
struct Rooted {
    root: PathBuf,
    home: &'static str,
    _scratch: tempfile::TempDir,
}

impl Rooted {
    fn new(home: &'static str, files: &[&str], links: &[(&str, &str)]) -> Rooted {
        let scratch = tempfile::tempdir().unwrap();
        let world =
            Rooted { root: scratch.path().canonicalize().unwrap(), home, _scratch: scratch };
        fs::create_dir_all(world.on_disk(home)).unwrap();
        for file in files.iter().map(|file| world.on_disk(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "contents").unwrap();
        }
        for (link, target) in links {
            symlink(target, world.on_disk(link)).unwrap();
        }
        world
    }

    fn on_disk(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches('/'))
    }

    fn verdict(&self, command: &str) -> Verdict {
        judge(&Request { command, ..Request::default() }, &Policy::default(), self).verdict
    }
}

impl World for Rooted {
    fn cwd(&self) -> &str {
        self.home
    }

    fn home(&self) -> &str {
        self.home
    }

    fn entry(&self, path: &str) -> Entry {
        match fs::symlink_metadata(self.on_disk(path)) {
            Ok(found) if found.is_symlink() => Entry::Link,
            Ok(found) if found.is_dir() => Entry::Folder,
            Ok(found) => Entry::File(found.len()),
            Err(_) => Entry::Missing,
        }
    }

    fn real_path(&self, path: &str) -> Option<String> {
        let real = self.on_disk(path).canonicalize().ok()?;
        Some(format!("/{}", real.strip_prefix(&self.root).ok()?.display()))
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let entries = fs::read_dir(self.on_disk(folder)).ok()?;
        let mut names: Vec<String> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort_unstable();
        Some(names)
    }

    fn survey(&self, path: &str) -> Option<Survey> {
        match self.entry(path) {
            Entry::Missing => None,
            Entry::File(bytes) => Some(Survey { files: 1, bytes, ..Survey::default() }),
            Entry::Folder => {
                let mut total = Survey::default();
                for name in self.list(path)? {
                    let part = self.survey(&format!("{path}/{name}"))?;
                    total.files += part.files;
                    total.bytes += part.bytes;
                }
                Some(total)
            }
            _ => Some(Survey { files: 1, ..Survey::default() }),
        }
    }
}

/// Each line must be stopped where the folders are real, and no less where they are links.
#[track_caller]
fn assert_links_change_nothing(plain: &Rooted, linked: &Rooted, lines: &[&str]) {
    assert_none(lines.iter().filter_map(|line| {
        let (wanted, got) = (plain.verdict(line), linked.verdict(line));
        (wanted == Verdict::Allow || got < wanted)
            .then(|| format!("{line}: {wanted:?} with folders, {got:?} with links"))
    }));
}

#[test]
fn merged_usr_links_are_guarded_like_the_folders() {
    let files = ["/bin/sh", "/sbin/init", "/lib/libc.so.6", "/lib64/ld.so", "/usr/bin/env"];
    let plain = Rooted::new("/home/ann", &files, &[]);
    let merged = Rooted::new(
        "/home/ann",
        &["/usr/bin/sh", "/usr/sbin/init", "/usr/lib/libc.so.6", "/usr/lib64/ld.so"],
        &[("/bin", "usr/bin"), ("/sbin", "usr/sbin"), ("/lib", "usr/lib"), ("/lib64", "usr/lib64")],
    );
    let lines = [
        "sudo rm -rf /bin/", "sudo rm -rf /bin", "sudo rm -rf /bin/*", "sudo rm -rf /sbin/",
        "sudo rm -rf /lib", "sudo rm -rf /lib/", "sudo rm -rf /lib64",
        "cd /lib && sudo rm -rf ./*", "mv /lib /lib.old", "sudo mv /bin /bin.old",
        "sudo chmod -R 777 /bin/", "sudo find /lib/ -delete",
    ];
    assert_links_change_nothing(&plain, &merged, &lines);
    // Without `-r` a folder would stay, but a link goes, and the system with it.
    assert_ne!(merged.verdict("sudo rm /lib"), Verdict::Allow);
}

fn macos() -> Rooted {
    Rooted::new(
        "/Users/ann",
        &["/private/etc/sudoers", "/private/etc/passwd", "/private/var/db/a", "/private/tmp/job/a"],
        &[("/etc", "private/etc"), ("/var", "private/var"), ("/tmp", "private/tmp")],
    )
}

#[test]
fn macos_links_into_private_are_guarded_like_the_folders() {
    let plain = Rooted::new("/Users/ann", &["/etc/sudoers", "/etc/passwd", "/var/db/a"], &[]);
    let lines = [
        "sudo rm -rf /etc/", "sudo rm -rf /etc", "sudo rm -rf /etc/*", "sudo rm -rf /var/",
        "rm /etc/sudoers", "sudo mv /etc /etc.old", "echo x > /etc/passwd",
        "sudo chmod -R 777 /etc/",
    ];
    assert_links_change_nothing(&plain, &macos(), &lines);
}

#[test]
fn macos_folders_are_known_by_their_real_paths_too() {
    let macos = macos();
    for line in ["sudo rm -rf /etc/", "rm /etc/sudoers", "sudo rm -rf /var/", "rm -rf /tmp/job"] {
        let real = line.replacen(" /", " /private/", 1);
        assert_eq!(macos.verdict(&real), macos.verdict(line), "{real}");
    }
    assert_ne!(macos.verdict("sudo rm -rf /private"), Verdict::Allow);
    assert_eq!(macos.verdict("rm -rf /tmp/job"), Verdict::Allow);
}
