//! Copies of what a command is about to destroy.
//!
//! A snapshot is built in a draft folder and renamed into place, so it is whole or absent. Its
//! name holds its id, time and size, so pruning reads one listing and opens nothing.

mod folders;
mod git;
mod item;
mod plan;
mod restore;
mod take;

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Who;
use crate::files::{self, At};
use crate::time::Time;
pub use plan::Plan;
pub use restore::{Change, Undo, Undone};

const MAX_SNAPSHOTS: usize = 2000;
const DRAFT: &str = "draft-";
const ABOUT: &str = "about.json";
const MANIFEST: &str = "manifest.json";
/// Every copied file, end to end: one file is far quicker to write than thousands.
const COPIES: &str = "copies";

/// The store's snapshots.
#[derive(Debug, Clone)]
pub struct Snapshots {
    pub(crate) folder: PathBuf,
}

/// How much is kept.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The largest snapshot.
    pub snapshot_bytes: u64,
    /// The most that all hold together.
    pub store_bytes: u64,
    /// How long one is kept.
    pub age: Duration,
}

/// A stored snapshot.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Snapshot {
    /// Its number, which is never used twice.
    pub id: u64,
    /// When it was taken.
    pub time: Time,
    /// The room that it takes.
    pub bytes: u64,
    folder: PathBuf,
}

/// What a snapshot was taken for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct About {
    /// Who sent the command.
    #[serde(flatten)]
    pub who: Who,
    /// Where.
    pub folder: String,
    /// The command, redacted.
    pub command: String,
    /// Whether `balk undo` took it, of what it was about to replace.
    pub by_undo: bool,
    /// How many files and symlinks it holds.
    pub files: u64,
    /// What it lacks, and why.
    pub gaps: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    items: Vec<item::Item>,
    git: Vec<git::Saved>,
}

#[derive(Default, Serialize, Deserialize)]
struct Counter {
    last: u64,
}

impl Snapshot {
    /// What it was taken for.
    pub fn about(&self) -> io::Result<About> {
        self.load(ABOUT)
    }

    fn load<T: serde::de::DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        let path = self.folder.join(name);
        files::load(&path)?.ok_or(io::ErrorKind::NotFound).at(&path)
    }
}

impl Snapshots {
    /// Every snapshot, oldest first.
    pub fn list(&self) -> io::Result<Vec<Snapshot>> {
        let parse = |name: &String| {
            let mut numbers = name.split('-').map(|number| number.parse::<u64>().ok());
            let (id, time, bytes) = (numbers.next()??, numbers.next()??, numbers.next()??);
            let time = Time(time.try_into().ok()?);
            Some(Snapshot { id, time, bytes, folder: self.folder.join(name) })
        };
        let mut all: Vec<_> = files::names(&self.folder)?.iter().filter_map(parse).collect();
        all.sort_unstable();
        Ok(all)
    }

    /// Removes the oldest snapshots until the rest are within the limits. The newest is spared
    /// by the limit on size, though not by that on age.
    pub fn prune(&self, limits: Limits) -> io::Result<()> {
        let (stale, mut bytes, mut count) = (Time::now().minus(limits.age), 0u64, 0);
        self.remove(|snapshot| {
            (bytes, count) = (bytes.saturating_add(snapshot.bytes), count + 1);
            snapshot.time < stale
                || count > MAX_SNAPSHOTS
                || count > 1 && bytes > limits.store_bytes
        })
    }

    /// Removes every snapshot.
    pub fn purge(&self) -> io::Result<()> {
        self.remove(|_| true)
    }

    /// Asks `goes` about each snapshot, newest first, and clears away abandoned drafts too.
    fn remove(&self, mut goes: impl FnMut(&Snapshot) -> bool) -> io::Result<()> {
        if !self.folder.exists() {
            return Ok(());
        }
        let lock = self.lock()?;
        for snapshot in self.list()?.iter().rev().filter(|snapshot| goes(snapshot)) {
            // Renamed first, so that a kill cannot leave half a snapshot that looks whole.
            let doomed = self.folder.join(format!("{DRAFT}old-{}", snapshot.id));
            fs::rename(&snapshot.folder, doomed).at(&snapshot.folder)?;
        }
        let names = files::names(&self.folder)?.into_iter().filter(|name| name.starts_with(DRAFT));
        let mut drafts: Vec<_> = names.map(|name| self.folder.join(name)).collect();
        drafts.retain(|draft| !files::is_held(&draft.join(COPIES)));
        drop(lock);
        let clear = |draft: &PathBuf| files::optional(fs::remove_dir_all(draft)).at(draft);
        drafts.iter().try_for_each(|draft| clear(draft).map(drop))
    }

    /// The lock's file also holds the store's version and the last id that was given out.
    fn lock(&self) -> io::Result<(File, u64)> {
        let (path, mut stored) = (self.folder.join("counter"), Vec::new());
        let mut counter = files::lock(&path)?;
        counter.read_to_end(&mut stored).at(&path)?;
        let last = match files::decode(&stored) {
            Ok(Counter { last }) => last,
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                return Err(error).at(&path);
            }
            Err(_) => {
                counter.set_len(0).at(&path)?;
                self.list()?.last().map_or(0, |snapshot| snapshot.id)
            }
        };
        Ok((counter, last))
    }

    /// A new draft's folder, and its file of copies, whose lock marks it as in use.
    fn draft(&self) -> io::Result<(PathBuf, File)> {
        let _lock = self.lock()?;
        let free = (0..).map(|n| format!("{DRAFT}{}-{}-{n}", std::process::id(), Time::now().0));
        let draft = free.map(|name| self.folder.join(name)).find(|draft| !draft.exists());
        let draft = draft.unwrap_or_default();
        files::lock(&draft.join(COPIES)).map(|copies| (draft, copies))
    }

    fn publish(&self, draft: &Path, bytes: u64) -> io::Result<u64> {
        let (counter, last) = self.lock()?;
        let id = last.saturating_add(1);
        counter.write_all_at(&files::encode(&Counter { last: id })?, 0)?;
        fs::rename(draft, self.folder.join(format!("{id}-{}-{bytes}", Time::now().0)))?;
        Ok(id)
    }
}
