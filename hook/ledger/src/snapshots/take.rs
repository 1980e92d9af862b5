//! Carrying out a plan: by reflink where that works, by hard link where that is safe, or by copy.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use balk_shells::text;

use super::item::{Data, Item, Kind};
use super::{ABOUT, MANIFEST, Manifest, Plan};
use crate::files::{self, At};

impl Plan {
    /// Takes the snapshot, and returns its id unless there is nothing to save. What has become
    /// unreadable since it was planned is added to [`Plan::gaps`].
    pub fn take(&mut self) -> io::Result<Option<u64>> {
        if self.is_empty() {
            return Ok(None);
        }
        let (draft, copies) = self.store.draft()?;
        let mut saver = Saver { draft: &draft, copies, copied: 0, count: 0, clones: true };
        let taken = self.fill(&mut saver).and_then(|bytes| self.store.publish(&draft, bytes));
        taken.map(Some).at(&self.store.folder).inspect_err(|_| drop(fs::remove_dir_all(&draft)))
    }

    /// Returns the snapshot's size.
    fn fill(&mut self, saver: &mut Saver) -> io::Result<u64> {
        let (mut manifest, mut bytes) = (Manifest::default(), 0);
        for (mut item, unlinked) in std::mem::take(&mut self.items).into_values() {
            if item.contents().is_some() {
                match saver.save(&item, unlinked)? {
                    Ok(kind) => item.kind = kind,
                    Err(error) => {
                        if error.kind() != io::ErrorKind::NotFound {
                            self.gap(format!("{} cannot be read ({})", item.path, error.kind()));
                        }
                        continue;
                    }
                }
            }
            bytes += item.contents().unwrap_or(0);
            self.about.files += u64::from(item.kind != Kind::Folder);
            manifest.items.push(item);
        }
        manifest.git = std::mem::take(&mut self.git);
        for (index, saved) in manifest.git.iter().enumerate() {
            match saved.pack(&super::git::pack_path(saver.draft, index), self.room) {
                Ok(size) => (bytes, self.room) = (bytes + size, self.room - size),
                Err(error) => self.gap(format!("commits last only until git prunes them: {error}")),
            }
        }
        files::save(&saver.draft.join(MANIFEST), &manifest)?;
        files::save(&saver.draft.join(ABOUT), &self.about)?;
        Ok(bytes + saver.draft.join(MANIFEST).metadata()?.len())
    }
}

struct Saver<'a> {
    draft: &'a Path,
    copies: File,
    copied: u64,
    count: usize,
    /// Whether reflinks are still worth trying.
    clones: bool,
}

impl Saver<'_> {
    /// The inner error is the file's, and the outer one the store's.
    fn save(&mut self, item: &Item, unlinked: bool) -> io::Result<io::Result<Kind>> {
        self.count += 1;
        let (from, to) = (text::to_path(&item.path), self.draft.join(self.count.to_string()));
        let size = item.contents().unwrap_or(0);
        if self.clones && size > 0 {
            match reflink(&from, &to) {
                Ok(size) => return Ok(Ok(Kind::File { size, data: Data::Clone(self.count) })),
                Err(_) => (self.clones, _) = (false, fs::remove_file(&to)),
            }
        }
        if unlinked && fs::hard_link(&from, &to).is_ok() {
            return Ok(Ok(Kind::File { size, data: Data::Link(self.count) }));
        }
        let source = match files::open(&from) {
            Ok(source) => source,
            Err(error) => return Ok(Err(error)),
        };
        // No more than was planned, or a growing file could pass every limit.
        let size = io::copy(&mut source.take(size), &mut self.copies)?;
        self.copied += size;
        Ok(Ok(Kind::File { size, data: Data::Copy(self.copied - size) }))
    }
}

/// Returns the clone's size.
fn reflink(from: &Path, to: &Path) -> io::Result<u64> {
    #[cfg(target_os = "linux")]
    rustix::fs::ioctl_ficlone(files::create(to)?, files::open(from)?)?;
    #[cfg(target_os = "macos")]
    rustix::fs::fclonefileat(
        files::open(from)?,
        rustix::fs::CWD,
        to,
        rustix::fs::CloneFlags::empty(),
    )?;
    Ok(to.metadata()?.len())
}
