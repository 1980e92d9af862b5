//! Deleting and moving, with the blast radius.

use balk_shells::text::{counted, size};

use super::names;
use super::places::{Place, Reach};
use crate::read::value::Value;
use crate::read::{Reader, below, file_name};
use crate::risk::{FATAL, GRAVE, MINOR, NOTE, SERIOUS};
use crate::{Entry, Survey, UNKNOWN, Verb, glob, rules};

/// From this many files that git does not hold, a folder counts as work whatever its name.
const MANY_FILES: u64 = 25;

/// How something is taken away.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Removal {
    /// Files only.
    Files,
    /// Folders too, with all in them.
    Tree,
    /// Moved elsewhere, so that only what depends on its place is lost.
    Move,
}

/// What a tree holds that exists nowhere else.
#[derive(Default)]
struct Stake {
    survey: Survey,
    changed: u64,
    untracked: u64,
    unpushed: u64,
    /// Whether git was asked about it, and could say.
    in_git: bool,
    ignored: bool,
}

impl Reader<'_> {
    pub fn remove(&mut self, operand: &Value, how: Removal) {
        if operand.is_empty() {
            return;
        }
        self.on_real_path(operand, |reader, path| {
            let verb = if how == Removal::Move { Verb::Move } else { Verb::Delete };
            let path = reader.through_links(path, operand.ends_with('/') && how == Removal::Tree);
            reader.path_effect(verb, &path, operand.glob, how != Removal::Files);
            reader.forget(&path);
            // An unknown start may be any folder at all.
            if !operand.starts_with(UNKNOWN) {
                reader.assess_removal(&path, operand.glob, how, verb);
            }
        });
    }

    pub(super) fn assess_removal(&mut self, path: &str, glob: bool, how: Removal, verb: Verb) {
        let reach = Reach::of(path, glob);
        let whole = reach.takes_everything();
        let matched =
            (glob && !whole && how != Removal::Files).then(|| self.known_match(path)).flatten();
        let shown = match whole {
            true => format!("everything in {}", self.show(reach.base)),
            false if reach.is_deep() => {
                let name = Some(file_name(reach.choice)).filter(|name| !name.contains(UNKNOWN));
                format!("{} throughout {}", name.unwrap_or("files"), self.show(reach.base))
            }
            false => self.show(path),
        };
        let subject = matched.as_deref().unwrap_or(reach.base);
        if self.is_absent(subject) && !matches!(self.place(subject), Place::System | Place::Home) {
            return;
        }
        if names::is_audit_log(path) && !reach.is_deep() {
            return self.flag(rules::LOG_ERASE, SERIOUS, format!("{verb} the record {shown}"));
        }
        // The system needs `/bin` whether it is a folder or a link to one.
        let is_link = !whole
            && self.world().entry(subject) == Entry::Link
            && !matches!(self.place(subject), Place::System | Place::Home | Place::Personal);
        let takes_tree = whole
            || matched.is_some()
            || (reach.choice.is_empty() && how != Removal::Files && !is_link);
        let mut level = self.single_file_risk(path);
        if takes_tree && !matches!(self.world().entry(subject), Entry::File(_)) {
            level = level.max(self.tree_risk(
                subject,
                whole,
                how == Removal::Files && !reach.is_deep(),
            ));
        } else if !reach.choice.is_empty() {
            level = level.max(self.choice_risk(&reach));
        }
        if how == Removal::Move {
            let breaks = matches!(self.place(subject), Place::System | Place::Home) && takes_tree;
            let is_vital = names::grants_access(path)
                || path == "/etc/fstab"
                || (names::is_vital(path) && path.contains("/lib"));
            let locks_out =
                self.in_home(path).is_some_and(|rest| matches!(rest, ".ssh" | ".gnupg"));
            level = match () {
                _ if breaks || is_vital => GRAVE,
                _ if locks_out => SERIOUS,
                _ => level.min(NOTE),
            };
        }
        if level > NOTE {
            let measured = (takes_tree || reach.choice.is_empty()).then_some(subject);
            self.report_removal(level, format!("{verb} {shown}"), measured, (path, glob));
        }
    }

    fn single_file_risk(&self, path: &str) -> f64 {
        let name = file_name(path);
        let in_home = self.in_home(path).is_some_and(|rest| rest.starts_with('.'));
        let in_system = !path.starts_with("/tmp/")
            && self.in_home(path).is_none()
            && self.place(path) != Place::InProject;
        let is_env = name.starts_with(".env") && names::is_secret(path);
        let is_production = name.split(['.', '_', '-']).any(|word| word.starts_with("prod"));
        match () {
            _ if names::grants_access(path)
                || (names::is_key(path) && (in_home || in_system || name.ends_with(".kdbx"))) =>
            {
                GRAVE
            }
            _ if names::is_vital(path) || names::is_disk(path) || path == "/dev/null" => SERIOUS,
            _ if in_home && (names::is_startup_file(path) || name == "authorized_keys") => SERIOUS,
            _ if name.ends_with(".tfstate")
                || path.ends_with("/.git/HEAD")
                || ["/.git/objects", "/.git/refs"].iter().any(|part| {
                    path.contains(part)
                        && !name.ends_with(".lock")
                        && !path.contains("/refs/original")
                }) =>
            {
                SERIOUS
            }
            _ if path.starts_with("/var/lib/")
                && ["mysql/", "postgresql/", "mongodb/", "redis/", "etcd/"]
                    .iter()
                    .any(|data| path.contains(data))
                && !names::is_disposable(name) =>
            {
                SERIOUS
            }
            // Git holds neither of these.
            _ if name == ".env" || is_production && (is_env || names::is_database(name)) => SERIOUS,
            _ if is_env && !names::is_database(name) => MINOR,
            _ => 0.0,
        }
    }

    /// The risk of losing a folder, or with `top_only` just the files directly in it.
    fn tree_risk(&self, folder: &str, contents: bool, top_only: bool) -> f64 {
        let name = file_name(folder);
        let is_live = self.world().entry(folder) != Entry::Unknown;
        match self.place(folder) {
            Place::System | Place::Home if top_only => GRAVE,
            Place::System | Place::Home => FATAL,
            Place::Personal if contents && name == "Downloads" => SERIOUS,
            Place::Branch | Place::Personal => GRAVE,
            Place::Service if folder.starts_with("/var/lib/") => GRAVE,
            // One site's or module's settings, not a whole service's.
            Place::Service if folder.starts_with("/etc/") && folder.matches('/').count() > 2 => {
                MINOR
            }
            Place::Service | Place::Project | Place::Elsewhere => SERIOUS,
            Place::InProject
                if name == ".git" || (names::is_precious(name) && self.is_near_top(folder)) =>
            {
                SERIOUS
            }
            // What it holds decides; see `report_removal`.
            Place::InProject if is_live => MINOR,
            Place::Software => MINOR,
            Place::InProject | Place::Disposable | Place::Unknown => 0.0,
        }
    }

    fn is_near_top(&self, folder: &str) -> bool {
        below(folder, self.world().cwd()).is_some_and(|rest| !rest.contains('/'))
    }

    /// The risk of losing some of what lies below a folder.
    fn choice_risk(&self, reach: &Reach) -> f64 {
        let name = file_name(reach.choice);
        let is_bulk = reach.choice.contains('*');
        if !is_bulk
            || reach.choice.split('/').any(names::is_disposable)
                && !reach.base.starts_with("/var/log")
        {
            return 0.0;
        }
        match self.place(reach.base) {
            _ if name == ".git" => SERIOUS,
            Place::Branch if reach.base == "/var/log" => {
                if name.contains(UNKNOWN) || !name.ends_with(".log") { NOTE } else { SERIOUS }
            }
            Place::System | Place::Home | Place::Branch if reach.is_deep() => SERIOUS,
            Place::System if reach.base != "/" => SERIOUS,
            Place::Personal
                if !reach.base.ends_with("Downloads") && !name.starts_with("Screen") =>
            {
                SERIOUS
            }
            // A rotation of old files has an age test; a sweep by name does not.
            Place::Service if reach.is_deep() && !name.contains(UNKNOWN) => SERIOUS,
            Place::Project | Place::InProject | Place::Elsewhere | Place::Home
                if names::is_work_pattern(name)
                    && (reach.is_deep() || name.starts_with("*."))
                    && self.place(reach.base) != Place::InProject =>
            {
                SERIOUS
            }
            Place::Disposable | Place::Unknown | Place::InProject => 0.0,
            _ => NOTE,
        }
    }

    fn report_removal(
        &mut self,
        mut level: f64,
        mut message: String,
        tree: Option<&str>,
        (path, glob): (&str, bool),
    ) {
        let mut details = Vec::new();
        details.extend(self.emptied.as_ref().map(|name| format!("${name} is empty")));
        // Counting the root or a home would take long and change nothing.
        let stake = if level < FATAL { tree.and_then(|tree| self.stake(tree)) } else { None };
        if let (Some(stake), Some(tree)) = (&stake, tree) {
            let Survey { files, bytes, capped, .. } = stake.survey;
            if self.world().entry(tree) == Entry::Folder {
                let more = if capped { "over " } else { "" };
                message = format!("{message}: {more}{}, {}", counted(files, "file"), size(bytes));
                level = self.weigh(stake, tree, level);
            }
            let losses = [
                (stake.changed, "file", " with uncommitted changes"),
                (stake.untracked, "untracked file", ""),
                (stake.unpushed, "commit", " not pushed"),
            ];
            let losses = losses
                .iter()
                .filter(|loss| loss.0 > 0)
                .map(|(count, noun, rest)| counted(*count, noun) + rest);
            details.extend(
                Some(losses.collect::<Vec<_>>().join(", ")).filter(|line| !line.is_empty()),
            );
        } else if tree.is_none() && glob && !path.contains(UNKNOWN) && !path.contains("**") {
            match glob::expand(path, self.world()) {
                Some(matches) if matches.is_empty() => return,
                Some(matches) => {
                    message = format!("{message}: {}", counted(matches.len() as u64, "file"))
                }
                None => {}
            }
        }
        let mut reason = rules::FS_DELETE.reason(level, message);
        reason.details = details;
        if level > NOTE {
            self.report(reason);
        }
    }

    /// Corrects a risk that was guessed from the path by what the folder really holds.
    fn weigh(&self, stake: &Stake, folder: &str, guess: f64) -> f64 {
        let unsaved = stake.changed + stake.unpushed > 0;
        let is_large = stake.survey.files >= MANY_FILES;
        match self.place(folder) {
            _ if stake.survey.files == 0 && !stake.survey.capped => NOTE,
            Place::Project | Place::InProject | Place::Elsewhere if unsaved => GRAVE,
            Place::InProject if file_name(folder) == ".git" => guess,
            Place::InProject if stake.ignored => guess.min(MINOR),
            Place::InProject if stake.in_git && stake.untracked == 0 => NOTE,
            Place::InProject if is_large || (stake.in_git && stake.survey.files >= 3) => SERIOUS,
            _ => guess,
        }
    }

    fn stake(&mut self, path: &str) -> Option<Stake> {
        let world = self.world();
        self.surveys_left = self.surveys_left.checked_sub(1)?;
        let mut stake = Stake { survey: world.survey(path)?, ..Stake::default() };
        let around = world.repository(path).map(|repository| repository.root);
        let inside = stake.survey.repositories.iter().filter(|root| Some(*root) != around.as_ref());
        for root in around.iter().chain(inside).take(4) {
            let Some(work) = world.unsaved_work(root) else { continue };
            let part = below(path, root).unwrap_or_default();
            let touched = |file: &&String| {
                part.is_empty() || below(file, part).or(below(part, file)).is_some()
            };
            stake.in_git |= Some(root) == around.as_ref();
            stake.changed += work.changed.iter().filter(touched).count() as u64;
            stake.untracked += work.untracked.iter().filter(touched).count() as u64;
            stake.ignored |= work.ignored.iter().any(|folder| below(part, folder).is_some());
            if matches!(part, "" | ".git") {
                stake.unpushed += work.unpushed;
            }
        }
        Some(stake)
    }
}
