//! Working out what a snapshot would hold, without writing anything, so that the question can
//! say beforehand whether one will be taken.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use balk_judge::{
    Effect, Extent, GitLoss, PathTarget, Target, UNKNOWN, Verb, Verdict, World, glob,
};
use balk_shells::text;
use rustix::fs::Access;

use super::item::{Item, Keep, Kind, decode, folders_above, is_within};
use super::{About, Limits, Snapshots, git};
use crate::redact::Redactor;
use crate::{Judged, files};

/// The most files and folders that are looked at for one command.
const MAX_ENTRIES: u64 = 200_000;
const MAX_GAPS: usize = 20;

/// What a snapshot would hold.
#[derive(Debug)]
pub struct Plan {
    pub(super) store: Snapshots,
    pub(super) about: About,
    /// Each item, and whether a hard link would keep it safe.
    pub(super) items: BTreeMap<String, (Item, bool)>,
    pub(super) git: Vec<git::Saved>,
    /// How many more bytes it may take.
    pub(super) room: u64,
    pub(super) redactor: Redactor,
    max_bytes: u64,
    entries: u64,
    skipped: bool,
}

/// How one target is walked.
#[derive(Clone, Copy)]
pub(super) struct Walk<'a> {
    pub recursive: bool,
    pub keep: Keep,
    /// Whether the command surely unlinks these files and writes none of them.
    pub unlinks: bool,
    /// With a world, build output is left out.
    pub world: Option<&'a dyn World>,
}

impl Snapshots {
    /// Plans the snapshot for a command. `certain` says that it runs next; an agent's own prompt
    /// may yet turn it down.
    pub fn plan(&self, judged: &Judged, limits: Limits, certain: bool) -> Plan {
        let redactor = judged.redactor();
        let about = About {
            who: judged.who.clone(),
            folder: redactor.clean(judged.world.cwd(), 4096),
            command: redactor.command(judged.command.trim_ascii(), 4096),
            by_undo: false,
            files: 0,
            gaps: Vec::new(),
        };
        let max_bytes = limits.snapshot_bytes.min(limits.store_bytes);
        let mut plan = Plan { redactor, ..Plan::new(self, about, max_bytes) };
        let unlinks = certain && only_unlinks(judged);
        for effect in &judged.judgement.effects {
            plan.add_effect(effect, judged, unlinks);
        }
        if let Some(Err(cause)) = (!plan.is_empty()).then(|| plan.check_store()) {
            (plan.items, plan.git, plan.about.gaps) = Default::default();
            plan.gap(cause);
        }
        plan
    }
}

/// Whether the line is one plain `rm`. With anything else on it, such as `&&`, `sudo` or `-i`, a
/// file may survive and be written later, and a hard link would change with it.
fn only_unlinks(judged: &Judged) -> bool {
    let [call] = &judged.judgement.calls[..] else { return false };
    judged.command.split_whitespace().next() == Some(&call.program)
        && call.only_unlinks()
        && judged.judgement.effects.iter().all(|effect| effect.verb == Verb::Delete)
}

impl Plan {
    pub(super) fn new(store: &Snapshots, about: About, max_bytes: u64) -> Plan {
        let (items, git, redactor) = Default::default();
        let (store, room) = (store.clone(), max_bytes);
        Plan { store, about, items, git, room, redactor, max_bytes, entries: 0, skipped: false }
    }

    /// Whether there is nothing to save.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.git.is_empty()
    }

    /// What cannot be saved, and why.
    pub fn gaps(&self) -> &[String] {
        &self.about.gaps
    }

    /// Lines for the question: that a snapshot is taken first, and what it will lack.
    pub fn notes(&self) -> Vec<String> {
        let (gaps, mut notes) = (self.gaps(), Vec::new());
        match (self.is_empty(), gaps.is_empty()) {
            (true, _) => {}
            (false, true) => notes.push("a snapshot is taken first: `balk undo` brings it back"),
            (false, false) => notes.push("a snapshot is taken first, but of only a part"),
        }
        let lead = if self.is_empty() { "no snapshot" } else { "not saved" };
        let mut notes: Vec<String> = notes.into_iter().map(String::from).collect();
        notes.extend(gaps.iter().take(2).map(|gap| format!("{lead}: {gap}")));
        if gaps.len() > 2 {
            notes.push(format!("{lead}: more besides"));
        } else if self.skipped {
            notes.push(format!("{lead}: build output and temporary files are left out"));
        }
        notes
    }

    pub(super) fn gap(&mut self, gap: String) {
        let gap = self.redactor.clean(&gap, 1024);
        if self.about.gaps.len() < MAX_GAPS && !self.about.gaps.contains(&gap) {
            self.about.gaps.push(gap);
        }
    }

    fn add_effect(&mut self, effect: &Effect, judged: &Judged, unlinks: bool) {
        let Effect { verb, target, .. } = effect;
        let keep = match verb {
            Verb::Delete | Verb::Overwrite | Verb::Move => Keep::Everything,
            Verb::ChangePermissions => Keep::Permissions,
            _ => return,
        };
        match target {
            _ if effect.remote => self.gap(format!("{target} is on another machine")),
            Target::Path(target) => {
                let walk = Walk { recursive: false, keep, unlinks, world: Some(judged.world) };
                self.add_target(target, *verb, walk, judged);
            }
            Target::Git { folder, loss } => {
                if let Err(cause) = self.add_git(folder, loss, judged.world) {
                    self.gap(format!("{loss}: {cause}"));
                }
            }
            _ => self.gap(format!("{target} is not a local file")),
        }
    }

    fn add_target(&mut self, target: &PathTarget, verb: Verb, mut walk: Walk, judged: &Judged) {
        let (world, path) = (judged.world, &target.path);
        let paths = match target.extent {
            _ if path.contains(UNKNOWN) && !text::to_path(path).exists() => None,
            Extent::Pattern => glob::expand(path, world),
            Extent::Exact | Extent::Within => Some(vec![path.clone()]),
        };
        let Some(paths) = paths else {
            return self.gap(format!("cannot tell which files {path} names"));
        };
        walk.recursive = target.recursive || target.extent == Extent::Within || verb == Verb::Move;
        if target.extent == Extent::Within {
            walk.unlinks = false;
            if verb == Verb::Delete {
                walk.keep = Keep::Presence;
            }
        }
        // Writes and mode changes go through a final symlink, and `find link/` looks behind one.
        let follows = matches!(verb, Verb::Overwrite | Verb::ChangePermissions)
            || target.extent == Extent::Within;
        for path in paths.iter().map(|path| text::to_path(path)) {
            let behind = (follows && path.is_symlink()).then(|| path.canonicalize().ok());
            for path in locate(&path).into_iter().chain(behind.flatten()) {
                let name = decode(&path);
                let is_virtual = ["/proc", "/sys", "/dev"].iter().any(|it| is_within(&name, it));
                if is_virtual && !is_within(&name, "/dev/shm") {
                    continue;
                }
                // What was worth a question is worth keeping, even in /tmp.
                let is_quiet = judged.judgement.verdict == Verdict::Allow;
                if is_quiet
                    && balk_judge::is_temporary(&name, world)
                    && world.repository(&name).is_none()
                {
                    self.skipped = true;
                } else if verb != Verb::Overwrite && walk.recursive && self.holds_store(&path) {
                    self.gap(format!("balk keeps its snapshots inside {name}"));
                } else {
                    self.add(path, walk);
                }
            }
        }
    }

    fn holds_store(&self, path: &Path) -> bool {
        let existing = self.store.folder.ancestors().find_map(|above| {
            let rest = self.store.folder.strip_prefix(above).ok()?;
            Some(above.canonicalize().ok()?.join(rest))
        });
        existing.is_some_and(|store| store.starts_with(path))
    }

    fn add_git(&mut self, folder: &str, loss: &GitLoss, world: &dyn World) -> io::Result<()> {
        let repository = world.repository(folder).filter(|_| !folder.contains(UNKNOWN));
        let repository = repository.ok_or_else(|| io::Error::other("no repository was found"))?;
        let (files, saved) = git::at_stake(&repository, loss, world)?;
        let recursive = matches!(loss, GitLoss::Untracked { .. });
        let walk = Walk { recursive, keep: Keep::Everything, unlinks: false, world: Some(world) };
        for path in files.iter().filter_map(|path| locate(&text::to_path(path))) {
            self.add(path, walk);
        }
        match self.git.iter_mut().find(|known| known.root == saved.root) {
            Some(known) => known.kept.extend(saved.kept),
            None => self.git.extend((!saved.kept.is_empty()).then_some(saved)),
        }
        Ok(())
    }

    /// Adds a path whose folders hold no symlink, and says whether all of it can be saved. One
    /// that is too large is left out whole.
    pub(super) fn add(&mut self, root: PathBuf, walk: Walk) -> bool {
        let name = decode(&root);
        if walk.world.is_some_and(|world| is_in_build_output(&name, world)) {
            self.skipped = true;
            return true;
        }
        let removable = |folder: &Path| walk.unlinks && may(folder, Access::WRITE_OK);
        let mut pending = vec![(root.parent().is_some_and(removable), root)];
        let (mut found, mut bytes, mut whole) = (Vec::new(), 0u64, true);
        let user = rustix::process::geteuid().as_raw();
        while let Some((unlinked, path)) = pending.pop() {
            let mut visit = || -> io::Result<()> {
                let Some(file) = files::optional(path.symlink_metadata())? else { return Ok(()) };
                let Some(item) = Item::read(&path, &file, walk.keep)? else { return Ok(()) };
                let known = self.items.get(&item.path).is_some_and(|it| it.0.contents().is_some());
                if let Some(size) = item.contents().filter(|_| !known) {
                    if file.uid() != user || file.mode() & 0o400 == 0 {
                        rustix::fs::access(&path, Access::READ_OK)?;
                    }
                    bytes = bytes.saturating_add(size);
                }
                let descends = walk.recursive && item.kind == Kind::Folder;
                found.push((item, unlinked && is_sole_name(&file, user)));
                if descends && path != self.store.folder {
                    let unlinked = removable(&path);
                    for entry in fs::read_dir(&path)?.take(MAX_ENTRIES as usize + 1) {
                        let inner = entry?.path();
                        match walk.world {
                            Some(world) if balk_judge::is_build_output(&decode(&inner), world) => {
                                self.skipped = true;
                            }
                            _ => pending.push((unlinked, inner)),
                        }
                    }
                }
                Ok(())
            };
            if let Err(error) = visit() {
                self.gap(format!("{} cannot be read ({})", decode(&path), error.kind()));
                whole = false;
            }
            self.entries += 1;
            let excess = if bytes > self.room {
                format!("{} (undo.max_snapshot_mb)", text::size(self.max_bytes))
            } else if self.entries + pending.len() as u64 > MAX_ENTRIES {
                text::counted(MAX_ENTRIES, "file")
            } else {
                continue;
            };
            self.gap(format!("{name} is too large, past {excess}"));
            return false;
        }
        self.room -= bytes;
        for (item, unlinked) in found {
            if self.items.get(&item.path).is_none_or(|(known, _)| known.keep < item.keep) {
                self.items.insert(item.path.clone(), (item, unlinked));
            }
        }
        whole
    }

    /// Whether the store can be written and has room.
    pub(super) fn check_store(&self) -> Result<(), String> {
        let existing = |above| Some((above, fs::metadata(above).ok()?));
        let found = self.store.folder.ancestors().find_map(existing);
        let writable = found.filter(|(path, it)| it.is_dir() && may(path, Access::WRITE_OK));
        let Some((folder, _)) = writable else {
            return Err(format!("{} cannot be written", decode(&self.store.folder)));
        };
        let needed = self.max_bytes - self.room + 300 * self.items.len() as u64 + (32 << 10);
        match rustix::fs::statvfs(folder).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize)) {
            Ok(free) if free < needed && !self.links_suffice(folder, free) => {
                Err(format!("the disk is full ({} free in {})", text::size(free), decode(folder)))
            }
            _ => Ok(()),
        }
    }

    fn links_suffice(&self, store: &Path, free: u64) -> bool {
        let device = |path: &Path| path.metadata().map(|it| it.dev()).ok();
        let is_linked = |(item, unlinked): &(Item, bool)| {
            item.contents().is_none()
                || *unlinked && device(&text::to_path(&item.path)) == device(store)
        };
        free > 400 * self.items.len() as u64 + (32 << 10) && self.items.values().all(is_linked)
    }
}

/// Whether the path is build output or lies in some.
fn is_in_build_output(path: &str, world: &dyn World) -> bool {
    // A project may itself be checked out below a folder called `build`.
    let root = world.repository(path).map_or(0, |repository| repository.root.len());
    let mut candidates = folders_above(path).chain([path]).filter(|above| above.len() > root);
    candidates.any(|candidate| balk_judge::is_build_output(candidate, world))
}

/// The path with the symlinks among its folders resolved, unless nothing is there.
fn locate(path: &Path) -> Option<PathBuf> {
    files::optional(path.symlink_metadata()).transpose()?.ok();
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return Some(path.into());
    };
    Some(folder.canonicalize().map_or_else(|_| path.into(), |folder| folder.join(name)))
}

fn may(path: &Path, access: Access) -> bool {
    rustix::fs::access(path, access).is_ok()
}

/// Another name could still be written through, and `rm` asks about a write-protected file.
fn is_sole_name(file: &Metadata, user: u32) -> bool {
    file.is_file() && file.nlink() == 1 && file.uid() == user && file.mode() & 0o600 == 0o600
}
