//! What a repository holds, learnt without letting it run anything.
//!
//! A repository's own settings can name programs for git to start: hooks, fsmonitor, filters, and
//! the transport of a lazy fetch. Each is switched off here, and git never enters a submodule,
//! whose settings are its own: submodules are asked in turn, with the same care.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use balk_judge::{Repository, UnsavedWork};
use balk_shells::text;

use crate::{Live, decode, find_program, read_file};

/// Git that says more than this "cannot say".
const MAX_OUTPUT_BYTES: u64 = 4 << 20;
const MAX_COMMITS: &str = "--max-count=10000";

const DISARMED: [(&str, &str); 6] = [
    // Empty, since older versions take "false" for a program's name.
    ("core.fsmonitor", ""),
    ("core.hooksPath", "/dev/null"),
    ("core.untrackedCache", "false"),
    ("log.showSignature", "false"),
    ("submodule.recurse", "false"),
    ("status.submoduleSummary", "false"),
];

pub(crate) fn repository(path: &Path) -> Option<Repository> {
    path.components().as_path().ancestors().find_map(|root| {
        let head = first_line(&git_folder(root)?.join("HEAD"))?;
        // With reftable storage, HEAD is a stand-in.
        let branch = head.strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid");
        Some(Repository { root: decode(root), branch: branch.map(String::from) })
    })
}

/// `.git` is a folder, or in a linked work tree or submodule a file that names one.
fn git_folder(root: &Path) -> Option<PathBuf> {
    let marker = root.join(".git");
    if std::fs::metadata(&marker).ok()?.is_dir() {
        return Some(marker);
    }
    Some(root.join(text::to_path(first_line(&marker)?.strip_prefix("gitdir: ")?)))
}

fn first_line(file: &Path) -> Option<String> {
    Some(text::decode(&read_file(file, 8192).ok()??).lines().next()?.into())
}

pub(crate) fn unsaved_work(live: &Live, root: &Path) -> Option<UnsavedWork> {
    let git = Git::open(live, root)?;
    let mut work = git.status()?;
    work.unpushed = git.count(&["--branches", "--not", "--remotes"])?;
    Some(work)
}

pub(crate) fn commits_only_on(live: &Live, root: &Path, branch: &str) -> Option<u64> {
    let (tip, others) = (format!("refs/heads/{branch}"), format!("--exclude={branch}"));
    Git::open(live, root)?.count(&[&tip, "--not", &others, "--branches", "--remotes", "--tags"])
}

/// Runs git in one repository with its programs switched off.
pub struct Git<'a> {
    live: &'a Live,
    root: &'a Path,
    overrides: Vec<(OsString, &'static str)>,
}

impl<'a> Git<'a> {
    /// `None` if `root` is no repository, or git cannot be made safe there.
    pub fn open(live: &'a Live, root: &'a Path) -> Option<Git<'a>> {
        let folder = git_folder(root)?;
        // Git would wait for ever on a FIFO in place of one of these.
        let own = ["HEAD", "config", "index", "packed-refs", "info/exclude", "info/attributes"];
        let shared = [".gitignore", ".gitattributes", ".gitmodules"].map(|name| root.join(name));
        let mut files = own.map(|name| folder.join(name)).into_iter().chain(shared);
        if files.any(|file| file.metadata().is_ok_and(|file| !file.is_file())) {
            return None;
        }
        let overrides = DISARMED.iter().map(|(key, value)| (key.into(), *value)).collect();
        let mut git = Git { live, root, overrides };
        let keys = git.run(&["config", "--list", "--name-only", "--show-scope", "-z"])?;
        // Git before 2.31 ignores overrides in the environment, so it is not asked anything.
        // Overrides come last, each after its scope.
        keys.ends_with(b"command\0status.submodulesummary\0").then_some(())?;
        for key in keys.split(|byte| *byte == 0).filter(|key| key.starts_with(b"filter.")) {
            let value = if key.ends_with(b".required") { "false" } else { "" };
            git.overrides.push((OsStr::from_bytes(key).into(), value));
        }
        Some(git)
    }

    /// The command for these arguments, not yet started. `None` if git is not installed.
    pub fn command(&self, arguments: &[&str]) -> Option<Command> {
        let mut git = Command::new(find_program("git")?);
        // No GIT_DIR, GIT_TRACE or the like may point git elsewhere or make it write.
        let kept = ["PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "SUDO_UID"];
        git.env_clear().envs(kept.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        git.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("LC_ALL", "C")]);
        git.env("GIT_ALLOW_PROTOCOL", "").env("GIT_CONFIG_COUNT", self.overrides.len().to_string());
        for (index, (key, value)) in self.overrides.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), key);
            git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        // Naming GIT_DIR would skip git's refusal of another user's repository, whose owner
        // could add a filter just after we have listed them.
        git.env("GIT_WORK_TREE", self.root).current_dir(self.root);
        git.env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap_or(self.root));
        git.arg("--no-pager").args(arguments.iter().map(|word| text::to_path(word)));
        Some(git)
    }

    fn run(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        self.live.may_start().then_some(())?;
        let mut git = self.command(arguments)?;
        let mut child =
            git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut output = Vec::new();
        let read = child.stdout.take()?.take(MAX_OUTPUT_BYTES).read_to_end(&mut output);
        let whole = read.is_ok_and(|length| (length as u64) < MAX_OUTPUT_BYTES);
        if !whole {
            let _ = child.kill();
        }
        (child.wait().ok()?.success() && whole).then_some(output)
    }

    fn count(&self, revisions: &[&str]) -> Option<u64> {
        let arguments = [&["rev-list", "--count", MAX_COMMITS], revisions, &["--"]].concat();
        text::decode(&self.run(&arguments)?).trim().parse().ok()
    }

    fn status(&self) -> Option<UnsavedWork> {
        let listing = self.run(&[
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignored=matching",
            "--ignore-submodules=dirty",
        ])?;
        let mut work = UnsavedWork::default();
        for row in text::decode(&listing).split_terminator('\0') {
            match row.split_at_checked(3)? {
                ("?? ", path) => work.untracked.push(path.into()),
                ("!! ", path) => work.ignored.push(path.into()),
                (_, path) => work.changed.push(path.into()),
            }
        }
        work.stashes = self.count(&["--ignore-missing", "--walk-reflogs", "refs/stash"])?;
        for path in self.submodules() {
            let root = self.root.join(text::to_path(&path));
            if work.changed.contains(&path) || git_folder(&root).is_none() {
                continue;
            }
            let inner = Git::open(self.live, &root).and_then(|git| git.status());
            if inner.is_none_or(|inner| !inner.changed.is_empty() || !inner.untracked.is_empty()) {
                work.changed.push(path);
            }
        }
        Some(work)
    }

    fn submodules(&self) -> Vec<String> {
        let file = read_file(&self.root.join(".gitmodules"), 1 << 20).ok().flatten();
        let path_of = |line: &str| {
            let path = line.trim().strip_prefix("path")?.trim_start().strip_prefix('=')?;
            let path = path.trim().trim_matches('"');
            path.split('/').all(|part| !matches!(part, "" | "." | "..")).then(|| path.to_string())
        };
        text::decode(&file.unwrap_or_default()).lines().filter_map(path_of).collect()
    }
}
