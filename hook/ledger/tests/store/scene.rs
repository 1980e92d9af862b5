//! A scratch project and store, and commands with hand-written effects. Nothing is ever run.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use balk_context::Live;
use balk_judge::{Call, Effect, Extent, Judgement, PathTarget, Target, Verb, Verdict};
use balk_ledger::log::{Options, Receipt};
use balk_ledger::snapshots::{Limits, Plan, Undone};
use balk_ledger::{Judged, Store, Who};
use balk_shells::text;

pub const OPTIONS: Options = Options { max_bytes: 1 << 40, syslog: None };
pub const LIMITS: Limits =
    Limits { snapshot_bytes: 1 << 30, store_bytes: 1 << 30, age: balk_ledger::time::DAY };

pub struct Scene {
    pub root: PathBuf,
    pub store: Store,
    _scratch: Option<tempfile::TempDir>,
}

pub struct Line {
    pub who: Who,
    pub command: String,
    pub judgement: Judgement,
    pub world: Live,
}

impl Scene {
    pub fn new() -> Scene {
        let scratch = tempfile::tempdir().unwrap();
        fs::create_dir(scratch.path().join("work")).unwrap();
        let root = scratch.path().canonicalize().unwrap();
        Scene { _scratch: Some(scratch), ..Scene::at(root) }
    }

    pub fn at(root: PathBuf) -> Scene {
        Scene { store: Store::at(root.join("state")), root, _scratch: None }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join("work").join(name)
    }

    pub fn name(&self, name: impl AsRef<Path>) -> String {
        let path: PathBuf = self.path(name).components().collect();
        text::decode(path.as_os_str().as_bytes()).into()
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|_| "(missing)".into())
    }

    /// A person's line of one call, which is asked about.
    pub fn line(&self, command: &str, effects: Vec<(Verb, Target)>) -> Line {
        let mut words = command.split(' ').map(String::from);
        let (program, arguments) = (words.next().unwrap(), words.collect());
        let calls =
            vec![Call { program, arguments, remote: false, understood: true, builtin: false }];
        let effect = |(verb, target)| Effect { verb, target, call: 0, remote: false };
        let effects = effects.into_iter().map(effect).collect();
        let judgement = Judgement { verdict: Verdict::Ask, effects, calls, ..Judgement::default() };
        let world = Live::at(self.path(""));
        Line { who: Who::person("one"), command: command.into(), judgement, world }
    }

    pub fn target(&self, name: impl AsRef<Path>, extent: Extent) -> Target {
        Target::Path(PathTarget { path: self.name(name), recursive: true, extent })
    }

    pub fn plan(&self, command: &str, verb: Verb, target: Target) -> Plan {
        self.store.snapshots().plan(
            &self.line(command, vec![(verb, target)]).judged(),
            LIMITS,
            true,
        )
    }

    pub fn snapshot(&self, command: &str, verb: Verb, name: impl AsRef<Path>) -> u64 {
        let mut plan = self.plan(command, verb, self.target(name, Extent::Exact));
        let id = plan.take().unwrap();
        assert_eq!(plan.gaps(), [""; 0]);
        id.unwrap()
    }

    pub fn undo(&self, ids: &[u64]) -> Undone {
        let mut chosen = self.store.snapshots().list().unwrap();
        chosen.retain(|snapshot| ids.contains(&snapshot.id));
        assert_eq!(chosen.len(), ids.len());
        self.store.snapshots().undo(&chosen).unwrap().apply(&Who::person(""), "undo").unwrap()
    }

    /// Everything that undo promises about each path at and below `name`.
    pub fn picture(&self, name: impl AsRef<Path>) -> BTreeMap<PathBuf, (u32, i64, i64, Vec<u8>)> {
        let (mut pending, mut picture) = (vec![self.path(name)], BTreeMap::new());
        while let Some(path) = pending.pop() {
            let found = path.symlink_metadata().unwrap();
            let contents = match fs::read_link(&path) {
                Ok(target) => target.as_os_str().as_bytes().to_vec(),
                Err(_) if found.is_file() => fs::read(&path).unwrap(),
                Err(_) => {
                    pending.extend(fs::read_dir(&path).unwrap().map(|it| it.unwrap().path()));
                    Vec::new()
                }
            };
            picture.insert(path, (found.mode(), found.mtime(), found.mtime_nsec(), contents));
        }
        picture
    }
}

impl Line {
    pub fn judged(&self) -> Judged<'_> {
        let Line { who, command, judgement, world } = self;
        Judged { who, command, intent: None, judgement, world }
    }

    pub fn receipt(&self) -> Receipt {
        Receipt::new(&self.judged(), "model", "policy")
    }
}
