//! Putting a snapshot back.
//!
//! Whatever is about to be replaced is snapshotted first, and each file arrives by a rename, so
//! an undo can be killed, repeated or itself undone. Files made since are left alone.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use balk_shells::text;
use rustix::fs::{self as at, AtFlags, FileType, Mode, OFlags};

use super::folders::{Folders, Place};
use super::item::{Data, Item, Keep, Kind, folders_above};
use super::plan::Walk;
use super::{About, COPIES, MANIFEST, Manifest, Plan, Snapshot, Snapshots, git};
use crate::{Who, files};

/// What a file is called until it is whole. A kill may leave one, which the next undo removes.
const DRAFT_NAME: &str = ".balk-undo-draft";

/// What undo does to one thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// It is gone, and comes back.
    Return,
    /// What is there now is replaced.
    Replace,
    /// Only its mode, owner or times differ.
    Reset,
}

/// An undo that has been worked out and not yet done.
#[derive(Debug)]
pub struct Undo {
    /// What cannot come back as it was, and why.
    pub problems: Vec<String>,
    store: Snapshots,
    snapshots: Vec<Snapshot>,
    /// In order, so that a folder comes before what it holds. A folder that needs no change is
    /// here too, since filling it changes its time.
    steps: Vec<(Stored, Option<Change>)>,
    /// What git lacks, with its pack.
    git: Vec<(git::Saved, PathBuf)>,
    replaced_in_git: Vec<git::Saved>,
}

/// What an undo did.
#[derive(Debug, Default)]
pub struct Undone {
    /// How many things were put back.
    pub count: u64,
    /// The snapshot of what was replaced.
    pub replaced: Option<u64>,
    /// Where commits that could not take their old name have gone.
    pub notes: Vec<String>,
    /// What did not come back as it was, and why.
    pub problems: Vec<String>,
}

#[derive(Debug)]
struct Stored {
    item: Item,
    snapshot: Rc<Path>,
}

impl Snapshots {
    /// Works out how to return to the state before these snapshots, given oldest first.
    pub fn undo(&self, snapshots: &[Snapshot]) -> io::Result<Undo> {
        let (problems, steps, git, replaced_in_git) = Default::default();
        let (store, snapshots) = (self.clone(), snapshots.to_vec());
        let mut undo = Undo { problems, store, snapshots, steps, git, replaced_in_git };
        let (mut items, mut in_git) = (BTreeMap::new(), Vec::<(String, git::Kept)>::new());
        for snapshot in undo.snapshots.clone() {
            let manifest: Manifest = snapshot.load(MANIFEST)?;
            let folder: Rc<Path> = snapshot.folder.as_path().into();
            for item in manifest.items {
                merge(&mut items, Stored { item, snapshot: folder.clone() });
            }
            for (index, mut saved) in manifest.git.into_iter().enumerate() {
                let is_known = |kept: &git::Kept| {
                    in_git.iter().any(|(root, known)| *root == saved.root && known.is_same_as(kept))
                };
                saved.kept.retain(|kept| !is_known(kept));
                in_git.extend(saved.kept.iter().map(|kept| (saved.root.clone(), kept.clone())));
                match saved.keep_missing() {
                    Ok(_) if saved.kept.is_empty() => {}
                    Ok(replaced) => {
                        undo.replaced_in_git
                            .extend((!replaced.kept.is_empty()).then_some(replaced));
                        undo.git.push((saved, git::pack_path(&folder, index)));
                    }
                    Err(error) => undo.problems.push(error.to_string()),
                }
            }
        }
        undo.compare(items);
        Ok(undo)
    }
}

/// The oldest state of a path wins, but an older change of mode borrows later contents.
fn merge(items: &mut BTreeMap<String, Stored>, mut later: Stored) {
    match items.get_mut(&later.item.path) {
        Some(older) if older.item.keep == Keep::Permissions => {
            (later.item.mode, later.item.owner) = (older.item.mode, older.item.owner);
            *older = later;
        }
        Some(older) => older.item.keep = older.item.keep.max(later.item.keep),
        None => drop(items.insert(later.item.path.clone(), later)),
    }
}

fn report(problems: &mut Vec<String>, path: &str, error: io::Error) {
    let names_itself = error.kind() == io::ErrorKind::Other && error.raw_os_error().is_none();
    let problem = if names_itself { error.to_string() } else { format!("{path}: {error}") };
    if problems.last() != Some(&problem) {
        problems.push(problem);
    }
}

impl Undo {
    /// Each change with its path, which for a folder ends in `/`, or what it is in git.
    pub fn changes(&self) -> Vec<(Change, String)> {
        let files = self.steps.iter().filter_map(|(Stored { item, .. }, change)| {
            let slash = if item.kind == Kind::Folder { "/" } else { "" };
            Some(((*change)?, format!("{}{slash}", item.path)))
        });
        let kept = self.git.iter().flat_map(|(saved, _)| &saved.kept);
        files.chain(kept.map(|kept| (Change::Return, kept.describe()))).collect()
    }

    fn compare(&mut self, items: BTreeMap<String, Stored>) {
        let (mut folders, mut new_folders, mut leaves) =
            (Folders::default(), HashSet::new(), HashSet::new());
        for (path, stored) in items {
            let is_below = |set: &HashSet<String>| folders_above(&path).any(|it| set.contains(it));
            let item = &stored.item;
            let change = match () {
                () if is_below(&leaves) => continue,
                () if is_below(&new_folders) => Ok(when_missing(item)),
                () => stored.difference(&mut folders),
            };
            if stored.was_written() {
                self.problems.push(format!("{path} was written to after the snapshot was taken"));
            }
            match (change, item.kind == Kind::Folder) {
                (Err(error), _) => report(&mut self.problems, &path, error),
                (Ok(None), true) if item.keep == Keep::Everything => {
                    self.steps.push((stored, None))
                }
                (Ok(None), _) => {}
                (Ok(change), is_folder) => {
                    if change != Some(Change::Reset) {
                        if is_folder { &mut new_folders } else { &mut leaves }.insert(path);
                    }
                    self.steps.push((stored, change));
                }
            }
        }
    }

    /// Does it, as `who`. Things are compared afresh, since a person took time to answer.
    pub fn apply(self, who: &Who, command: &str) -> io::Result<Undone> {
        let _one_at_a_time = files::lock(&self.store.folder.join("undo.lock"))?;
        let mut undo = self.store.undo(&self.snapshots)?;
        let replaced = undo.save_replaced(who, command)?;
        let mut done = Undone { replaced, problems: undo.problems, ..Undone::default() };
        let (mut folders, mut made) = (Folders::default(), Vec::new());
        for (stored, change) in &undo.steps {
            match stored.put_back(*change, &mut folders) {
                Ok(true) if stored.item.kind == Kind::Folder => made.push((&stored.item, change)),
                Ok(true) => done.count += 1,
                Ok(false) => {}
                Err(error) => report(&mut done.problems, &stored.item.path, error),
            }
        }
        // Last and from the inside out, since a folder's mode may shut us out.
        for (item, change) in made.into_iter().rev() {
            match folders.reach(&text::to_path(&item.path), false).and_then(|it| it.dress(item)) {
                Ok(()) => done.count += u64::from(change.is_some()),
                Err(error) if change.is_some() => report(&mut done.problems, &item.path, error),
                Err(_) => {}
            }
        }
        for (saved, pack) in &undo.git {
            match saved.restore(pack) {
                Ok(notes) => {
                    done.count += saved.kept.len() as u64;
                    done.notes.extend(notes);
                }
                Err(error) => done.problems.push(error.to_string()),
            }
        }
        Ok(done)
    }

    /// Snapshots what the steps would replace, whatever its size. A step is dropped if that fails.
    fn save_replaced(&mut self, who: &Who, command: &str) -> io::Result<Option<u64>> {
        let (folder, gaps) = Default::default();
        let (who, command) = (who.clone(), command.into());
        let about = About { who, folder, command, by_undo: true, files: 0, gaps };
        let mut plan = Plan::new(&self.store, about, u64::MAX / 2);
        self.steps.retain(|(Stored { item, .. }, change)| {
            let walk = |recursive, keep| Walk { recursive, keep, unlinks: false, world: None };
            let mut add = |walk| plan.add(text::to_path(&item.path), walk);
            match change {
                Some(Change::Replace) if !add(walk(true, Keep::Everything)) => {
                    self.problems.push(format!("{} cannot be saved, so it is left", item.path));
                    return false;
                }
                Some(Change::Reset) => drop(add(walk(false, Keep::Permissions))),
                _ => {}
            }
            true
        });
        plan.git = std::mem::take(&mut self.replaced_in_git);
        plan.about.gaps.clear();
        let saved = plan.take().and_then(|id| match plan.gaps().first() {
            Some(gap) => Err(io::Error::other(gap.clone())),
            None => Ok(id),
        });
        let cause =
            |error| format!("nothing was changed, as what is there cannot be saved: {error}");
        saved.map_err(|error| io::Error::other(cause(error)))
    }
}

fn when_missing(item: &Item) -> Option<Change> {
    (item.keep != Keep::Permissions).then_some(Change::Return)
}

impl Stored {
    fn contents(&self) -> io::Result<io::Take<File>> {
        let (name, offset, size) = match self.item.kind {
            Kind::File { size, data: Data::Copy(offset) } => (COPIES.into(), offset, Some(size)),
            Kind::File { size, data: Data::Clone(number) } => (number.to_string(), 0, Some(size)),
            Kind::File { data: Data::Link(number), .. } => (number.to_string(), 0, None),
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        let mut file = files::open(&self.snapshot.join(name))?;
        let held = file.metadata()?.len().saturating_sub(offset);
        if size.is_some_and(|size| held < size) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its saved copy is cut short"));
        }
        file.seek(SeekFrom::Start(offset))?;
        Ok(file.take(size.unwrap_or(held)))
    }

    /// Whether a hard-linked file outlived the command, or was held open, and has changed.
    fn was_written(&self) -> bool {
        let Kind::File { size, data: Data::Link(number) } = self.item.kind else { return false };
        let now = self.snapshot.join(number.to_string()).metadata();
        now.is_ok_and(|now| {
            (now.len(), (now.mtime(), now.mtime_nsec())) != (size, self.item.modified)
        })
    }

    fn difference(&self, folders: &mut Folders) -> io::Result<Option<Change>> {
        let (item, path) = (&self.item, text::to_path(&self.item.path));
        let found = folders.reach(&path, false).and_then(|it| Ok((it, path.symlink_metadata()?)));
        let (place, found) = match found {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(when_missing(item)),
            // A folder above has lost its mode, and gets it back first.
            Err(error)
                if error.kind() == io::ErrorKind::PermissionDenied
                    && item.keep == Keep::Permissions =>
            {
                return Ok(Some(Change::Reset));
            }
            found => found?,
        };
        let Some(now) = Item::read(&path, &found, item.keep)? else {
            return Ok((item.keep == Keep::Everything).then_some(Change::Replace));
        };
        let same_kind = std::mem::discriminant(&now.kind) == std::mem::discriminant(&item.kind);
        // Only root can give a file away, so for others a new owner is no difference to mend.
        let owners = rustix::process::geteuid().is_root() || item.keep == Keep::Permissions;
        let same_rights = now.mode == item.mode && (now.owner == item.owner || !owners);
        let same_contents = || match &item.kind {
            Kind::File { .. } => same_kind && self.matches(place, found.len()).unwrap_or(false),
            kind => *kind == now.kind,
        };
        Ok(match item.keep {
            Keep::Presence if same_kind => None,
            Keep::Permissions => (same_kind && !same_rights).then_some(Change::Reset),
            _ if !same_contents() => Some(Change::Replace),
            _ => (!same_rights || now.modified != item.modified).then_some(Change::Reset),
        })
    }

    fn matches(&self, place: Place, size: u64) -> io::Result<bool> {
        let saved = self.contents()?;
        if saved.limit() != size {
            return Ok(false);
        }
        let (mut saved, mut now) = (BufReader::new(saved), place.open(OFlags::RDONLY)?);
        let mut buffer = vec![0; saved.capacity()];
        while let piece @ [_, ..] = saved.fill_buf()? {
            let length = piece.len();
            now.read_exact(&mut buffer[..length])?;
            if buffer[..length] != *piece {
                return Ok(false);
            }
            saved.consume(length);
        }
        Ok(true)
    }

    /// Says whether the item is there. A folder is only made and opened up here, and
    /// dressed once it is full.
    fn put_back(&self, change: Option<Change>, folders: &mut Folders) -> io::Result<bool> {
        let (item, path) = (&self.item, text::to_path(&self.item.path));
        let is_new = matches!(change, Some(Change::Return | Change::Replace));
        let place = folders.reach(&path, is_new)?;
        let (Place { folder, name }, now) = (place, place.kind()?);
        if !is_new && now.is_none() {
            // It could not be seen earlier, and what is gone has no mode to reset.
            return Ok(false);
        }
        if item.kind == Kind::Folder {
            if is_new && now != Some(FileType::Directory) {
                place.unprotected(|| {
                    now.map(|_| at::unlinkat(folder, name, AtFlags::empty())).transpose()?;
                    Ok(at::mkdirat(folder, name, Mode::RWXU)?)
                })?;
            }
            if at::accessat(folder, name, at::Access::EXEC_OK, AtFlags::empty()).is_err() {
                place.set_mode(0o700)?;
            }
            return Ok(true);
        }
        if !is_new {
            return place.dress(item).map(|()| true);
        }
        let draft = Place { folder, name: DRAFT_NAME.as_ref() };
        let discard = || _ = at::unlinkat(folder, DRAFT_NAME, AtFlags::empty());
        let write = || -> io::Result<()> {
            match &item.kind {
                Kind::Symlink(target) => at::symlinkat(text::to_path(target), folder, DRAFT_NAME)?,
                _ => {
                    let mut file = draft.open(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
                    io::copy(&mut self.contents()?, &mut file)?;
                }
            }
            draft.dress(item)?;
            match now {
                Some(_) if change == Some(Change::Return) => Err(io::ErrorKind::AlreadyExists)?,
                Some(FileType::Directory) => place.remove_folder()?,
                _ => {}
            }
            Ok(at::renameat(folder, DRAFT_NAME, folder, name)?)
        };
        place.unprotected(|| {
            discard();
            write().inspect_err(|_| discard())
        })?;
        Ok(true)
    }
}
