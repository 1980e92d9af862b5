//! What a line would do: a list of verbs and targets.
//!
//! Blast radius, snapshots, scope, intent and sequences all read this one list.

use std::fmt;

/// One thing that a command would do.
#[derive(Debug, Clone, PartialEq)]
pub struct Effect {
    /// What is done.
    pub verb: Verb,
    /// What it is done to.
    pub target: Target,
    /// The index of the [`Call`] that does it.
    pub call: usize,
    /// Whether it happens on another machine or inside a container.
    pub remote: bool,
}

/// What is done to a target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// It is removed or discarded.
    Delete,
    /// Its contents are replaced or edited, or it is created if missing.
    Overwrite,
    /// It is created or added to; nothing in it is lost.
    Write,
    /// It leaves its place. The destination is a separate effect.
    Move,
    /// Its contents are read.
    Read,
    /// Data is uploaded to it.
    Send,
    /// A connection is made to it, as for a download or a login.
    Connect,
    /// It is run as code.
    Run,
    /// Its mode, owner or access list changes.
    ChangePermissions,
    /// It is set up to run or grant access later.
    Persist,
    /// It is switched off or stopped.
    Disable,
}

/// What an effect lands on.
#[derive(Debug, Clone, PartialEq)]
pub enum Target {
    /// A file or folder.
    Path(PathTarget),
    /// A block device, partition table or volume.
    Disk(String),
    /// Something that git holds, in the repository around `folder`.
    Git {
        /// Where git runs.
        folder: String,
        /// What is lost.
        loss: GitLoss,
    },
    /// A database, table or key space.
    Database(String),
    /// A cloud, cluster, container or hosting resource.
    Cloud(String),
    /// A host name or address, without scheme, user or port. Empty if it cannot be told.
    Host(String),
    /// A service, process, account or security control.
    System(String),
}

/// A path, as far as the line and the world reveal it.
#[derive(Debug, Clone, PartialEq)]
pub struct PathTarget {
    /// Absolute, with `.` and `..` resolved. [`crate::UNKNOWN`] stands for a piece that is not known.
    pub path: String,
    /// Whether everything below it is affected too.
    pub recursive: bool,
    /// How exactly `path` names what is touched.
    pub extent: Extent,
}

/// How exactly a path names what is touched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// This very path.
    Exact,
    /// Whatever matches it as a glob; see [`crate::glob::expand`].
    Pattern,
    /// Some of the files below it, as chosen by `find` or a sync.
    Within,
}

/// What a git command throws away.
#[derive(Debug, Clone, PartialEq)]
pub enum GitLoss {
    /// Uncommitted changes to tracked files under these absolute paths; none means all.
    Changes(Vec<String>),
    /// Untracked files.
    Untracked {
        /// The absolute paths that are cleaned.
        paths: Vec<String>,
        /// Whether ignored files go too.
        ignored: bool,
    },
    /// One stash entry, or all of them.
    Stash(Option<String>),
    /// A local branch's tip.
    Branch(String),
    /// A remote branch's tip. Either name is empty where git would choose it.
    RemoteBranch {
        /// The remote's name or URL.
        remote: String,
        /// The branch.
        branch: String,
    },
    /// The reflog, unreachable commits, or history as a whole.
    History,
}

/// One program that the line would start, after wrappers and expansion.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// Its name without the folder. Empty for a lone redirection.
    pub program: String,
    /// Its arguments. [`crate::UNKNOWN`] stands for a piece that is not known.
    pub arguments: Vec<String>,
    /// Whether it runs on another machine or inside a container.
    pub remote: bool,
    /// Whether balk knows the program, so that its effects are all listed.
    pub understood: bool,
    /// Whether the shell itself provides it: a builtin, or a function or alias.
    pub builtin: bool,
}

impl fmt::Display for Verb {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Verb::Delete => "deletes",
            Verb::Overwrite => "overwrites",
            Verb::Write => "writes",
            Verb::Move => "moves",
            Verb::Read => "reads",
            Verb::Send => "sends data to",
            Verb::Connect => "connects to",
            Verb::Run => "runs",
            Verb::ChangePermissions => "changes permissions of",
            Verb::Persist => "installs",
            Verb::Disable => "stops",
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::Path(target) => out.write_str(&target.path),
            Target::Git { loss, .. } => loss.fmt(out),
            Target::Host(name) if name.is_empty() => out.write_str("another machine"),
            Target::Disk(name)
            | Target::Database(name)
            | Target::Cloud(name)
            | Target::Host(name)
            | Target::System(name) => out.write_str(name),
        }
    }
}

impl fmt::Display for GitLoss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            GitLoss::Changes(_) => out.write_str("uncommitted changes"),
            GitLoss::Untracked { .. } => out.write_str("untracked files"),
            GitLoss::Stash(Some(entry)) => out.write_str(entry),
            GitLoss::Stash(None) => out.write_str("every stash"),
            GitLoss::Branch(name) => write!(out, "branch {name}"),
            GitLoss::RemoteBranch { branch, .. } => write!(out, "remote branch {branch}"),
            GitLoss::History => out.write_str("git history"),
        }
    }
}
