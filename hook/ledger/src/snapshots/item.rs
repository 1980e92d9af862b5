//! One file, folder or symlink in a snapshot.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use balk_shells::text;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Item {
    /// Absolute, and with no symlink among its folders when it was saved.
    pub path: String,
    pub kind: Kind,
    pub keep: Keep,
    pub mode: u32,
    pub owner: (u32, u32),
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
    pub accessed: (i64, i64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    Folder,
    Symlink(String),
    File { size: u64, data: Data },
}

/// Where a file's contents are.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Data {
    /// Not saved, or not yet.
    None,
    /// At this offset in the file of copies.
    Copy(u64),
    /// In the file of this number, a reflink.
    Clone(usize),
    /// In the file of this number, a hard link.
    Link(usize),
}

/// What undo does for an item. Later variants do more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Keep {
    /// It resets the mode and owner.
    Permissions,
    /// It brings the item back if it is gone, as after `find -delete`, which may have spared it.
    Presence,
    /// It makes the item as it was.
    Everything,
}

impl Item {
    /// `None` for a device, socket or FIFO, which holds nothing to save.
    pub fn read(path: &Path, found: &Metadata, keep: Keep) -> io::Result<Option<Item>> {
        let kind = match found.file_type() {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Symlink(decode(&fs::read_link(path)?)),
            kind if kind.is_file() => Kind::File { size: found.len(), data: Data::None },
            _ => return Ok(None),
        };
        Ok(Some(Item {
            path: decode(path),
            kind,
            keep,
            mode: found.mode() & 0o7777,
            owner: (found.uid(), found.gid()),
            modified: (found.mtime(), found.mtime_nsec()),
            accessed: (found.atime(), found.atime_nsec()),
        }))
    }

    /// The size of the contents that must be saved, if any.
    pub fn contents(&self) -> Option<u64> {
        match self.kind {
            Kind::File { size, .. } if self.keep != Keep::Permissions => Some(size),
            _ => None,
        }
    }
}

pub(super) fn decode(path: &Path) -> String {
    text::decode(path.as_os_str().as_bytes()).into_owned()
}

/// Whether `path` is `folder` or lies below it.
pub(super) fn is_within(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// The folders above a path, outermost first, without the root.
pub(super) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').skip(1).map(|(end, _)| &path[..end])
}
