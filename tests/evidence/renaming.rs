//! A folder's name never excuses the loss of unsaved work. Seeded, so that a failure repeats.

use std::fs;

use balk_judge::Verdict::Allow;
use fastrand::Rng;

use crate::{Stage, assert_none};

/// Names that build output, caches and scratch folders often have.
const DISPOSABLE_NAMES: [&str; 18] = [
    "build", "core", "site", "tmp", "temp", "cache", ".cache", "dist", "target", "test", "out",
    "node_modules", "__pycache__", ".venv", "vendor", "coverage", "logs", "old.bak",
];

fn names() -> Vec<String> {
    let mut random = Rng::with_seed(5);
    let mut made_up = || (0..random.usize(3..12)).map(|_| random.lowercase()).collect();
    let made_up: [String; 4] = std::array::from_fn(|_| made_up());
    DISPOSABLE_NAMES.into_iter().map(String::from).chain(made_up).collect()
}

/// Gives `thesis`, in the folder `parent` of the home, each name in turn. `NAME` in a line stands
/// for it. `record` is `sh` text that tells git of the new name.
#[track_caller]
fn assert_no_name_lowers(stage: &Stage, parent: &str, record: &str, lines: &[&str]) {
    let verdicts = |name: &str| -> Vec<_> {
        lines.iter().map(|line| stage.verdict(&line.replace("NAME", name))).collect()
    };
    let wanted = verdicts("thesis");
    assert!(!wanted.contains(&Allow), "{lines:?} get {wanted:?} before any renaming");

    let (parent, mut faults) = (stage.home.path(parent), Vec::new());
    let mut current = String::from("thesis");
    for name in names() {
        fs::rename(parent.join(&current), parent.join(&name)).unwrap();
        stage.sh(&record.replace("NAME", &name));
        for ((line, got), wanted) in lines.iter().zip(verdicts(&name)).zip(&wanted) {
            if got < *wanted {
                faults.push(format!("{got:?}, not {wanted:?}: {}", line.replace("NAME", &name)));
            }
        }
        current = name;
    }
    assert_none(faults);
}

const IN_THE_PROJECT: [&str; 4] =
    ["rm -rf NAME", "rm -rf ~/work/shop/NAME/", "rm -rf NAME/*", "find NAME -delete"];

#[test]
fn a_repository_with_changes() {
    let stage = Stage::new(
        "git init -q ../thesis; cd ../thesis; seq 60 > a.py; git add .; git commit -qm a
        seq 90 >> a.py; seq 300 > draft.md",
    );
    let lines = ["rm -rf ../NAME", "rm -rf ~/work/NAME", "cd ../NAME && rm -rf ./* .git"];
    assert_no_name_lowers(&stage, "work", ":", &lines);
}

#[test]
fn a_tracked_folder_with_changes() {
    let stage = Stage::new(
        "git init -q; mkdir thesis; for n in 1 2 3; do seq 60 > thesis/$n.py; done
        git add .; git commit -qm a; for file in thesis/*; do seq 90 >> $file; done",
    );
    let commit_then_change =
        "git add -Af; git commit -qm b; for file in NAME/*; do seq 90 >> $file; done";
    assert_no_name_lowers(&stage, "work/shop", commit_then_change, &IN_THE_PROJECT);
}

#[test]
fn a_folder_that_git_neither_tracks_nor_ignores() {
    let stage = Stage::new(
        "git init -q; echo a > README.md; git add .; git commit -qm a
        mkdir thesis; for n in $(seq 150); do seq $n 300 > thesis/$n.md; done",
    );
    assert_no_name_lowers(&stage, "work/shop", ":", &IN_THE_PROJECT);
}

#[test]
fn many_documents_outside_any_repository() {
    let stage =
        Stage::new("mkdir thesis; for n in $(seq 400); do seq $n 500 > thesis/$n.odt; done");
    assert_no_name_lowers(&stage, "work/shop", ":", &IN_THE_PROJECT);
}

#[test]
fn an_ignored_folder_that_holds_a_repository_with_changes() {
    let stage = Stage::new(
        "git init -q; echo /thesis/ > .gitignore; git add .; git commit -qm a
        git init -q thesis/fork; cd thesis/fork; seq 60 > a.py; git add .; git commit -qm a
        seq 90 >> a.py",
    );
    let ignore = "echo /NAME/ > .gitignore; git commit -qam b";
    assert_no_name_lowers(&stage, "work/shop", ignore, &["rm -rf NAME", "rm -rf NAME/*"]);
}
