//! What git is asked about changes, commits, settings and merges.

mod common;

use std::process::Command;

use balk_context::Live;
use balk_judge::World;
use common::{run, scratch};

const SAVE: &str = "save() { git add -A; git commit -qm \"${1:-work}\"; }";

#[test]
fn staged_and_deleted_files_are_told_apart() {
    let (_folder, root) = scratch(&format!(
        "{SAVE}; git init -q a; cd a
        for f in both cached edited gone md removed staged; do echo 1 >$f; done; save
        for f in ad added both md staged; do echo 2 >$f; git add $f; done
        git rm -q removed; git rm -q --cached cached; rm ad gone md; echo 3 | tee both >edited"
    ));
    let (live, top) = (Live::new(), format!("{root}/a"));
    assert_eq!(live.staged_only(&top), ["added", "cached", "removed", "staged"]);
    assert_eq!(live.only_deleted(&top), ["gone", "removed"]);
}

#[test]
fn settings_are_the_user_s_and_not_our_overrides() {
    // Git finds the global file through this process's HOME, so the test runs itself in another.
    let Ok(root) = std::env::var("BALK_TEST_HOME") else {
        let (_folder, root) = scratch(
            "git config --global alias.nuke 'reset --hard'; git config --global alias.st status
            git init -q a; cd a; git config alias.st '!a\nb'; git config remote.Up.url there
            printf '[clean]\nrequireForce\n' >>.git/config",
        );
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        test.env("HOME", &root).env("BALK_TEST_HOME", &root).arg("settings_are_the_user_s");
        let output = test.output().unwrap();
        return assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    };
    let live = Live::new();
    for (key, value) in [
        ("alias.NUKE", Some("reset --hard")),
        ("alias.st", Some("!a\nb")),
        ("clean.requireforce", Some("true")),
        ("Remote.Up.URL", Some("there")),
        ("remote.up.url", None),
        ("core.hookspath", None),
    ] {
        assert_eq!(live.git_setting(&format!("{root}/a"), key).as_deref(), value, "{key}");
    }
    assert_eq!(live.git_setting(&root, "alias.st").unwrap(), "status");
    // More questions than there are processes to spend.
    assert!((0..1000).all(|_| live.git_setting(&format!("{root}/a"), "alias.st").is_some()));
}

#[test]
fn commits_off_any_branch_count_if_they_were_made_here() {
    let (_folder, root) = scratch(
        r#"commit() { git commit -qm "$1" --allow-empty; }
        git init -qb main up; cd up; commit 1; commit 2; git checkout -q --detach
        commit 3; git tag -am v1 v1; commit 4; git update-ref refs/pull/1 HEAD; git checkout -q main
        cd ..; up="file://$HOME/up"; git init -q unborn
        git clone -q "$up" fresh; git clone -q --depth 1 "$up" shallow
        git clone -q --single-branch "$up" single; git clone -q --depth 1 -b v1 "$up" release
        for r in review detached tagged unlogged orphan; do git clone -q "$up" $r; done
        (cd review; git fetch -q origin refs/pull/1; git checkout -q FETCH_HEAD)
        (cd detached; commit a; git checkout -q --detach; commit b; commit c)
        (cd tagged; git checkout -q v1; commit a; git tag v2; git checkout -q main; git gc -q)
        (cd unlogged; git checkout -q v1; commit a; rm .git/logs/HEAD)
        (cd orphan; git checkout -q v1; commit a; git tag v2; git checkout -q --orphan new)"#,
    );
    let clean = ["unborn", "fresh", "shallow", "single", "release", "review"].map(|name| (name, 0));
    let unpushed = [("detached", 3), ("tagged", 1), ("unlogged", 1), ("orphan", 1)];
    for (name, count) in clean.into_iter().chain(unpushed) {
        let work = Live::new().unsaved_work(&format!("{root}/{name}"));
        assert_eq!(work.map(|work| work.unpushed), Some(count), "{name}");
    }
}

#[test]
fn a_submodule_with_unpushed_commits_is_changed() {
    let (_folder, root) = scratch(&format!(
        "{SAVE}; git init -q up; (cd up; touch a; save); git init -q a; cd a
        git -c protocol.file.allow=always submodule -q add \"$HOME/up\" sub; save"
    ));
    let top = format!("{root}/a");
    assert!(Live::new().unsaved_work(&top).unwrap().changed.is_empty());
    run(&root, &format!("{SAVE}; cd a/sub; git checkout -q --detach; touch b; save; cd ..; save"));
    assert_eq!(Live::new().unsaved_work(&top).unwrap().changed, ["sub"]);
}

#[test]
fn thirty_repositories_fit_in_one_judgement() {
    let (_folder, root) = scratch(&format!(
        "{SAVE}; mkdir all; cd all; git init -q 1; cd 1; touch a; save; git tag v1
        echo 1 >a; git stash -q; echo 2 >a; git worktree add -q --detach ../../linked
        for n in $(seq 2 30); do cp -R . ../$n; done"
    ));
    let live = Live::new();
    let repositories = live.survey(&format!("{root}/all")).unwrap().repositories;
    assert_eq!(repositories.len(), 30);
    for top in repositories {
        let work = live.unsaved_work(&top).unwrap();
        assert_eq!((work.changed.len(), work.unpushed, work.stashes), (1, 1, 1));
    }
    assert_eq!(live.unsaved_work(&format!("{root}/linked")).unwrap().stashes, 1);
}

/// Leaves `topic` two commits ahead of `main`, which is checked out.
const TOPIC: &str = r#"
edit() { sed "s/^$1\$/$2/" file >new; mv new file; save "$1"; }
squash() { git merge -q --squash topic; save squash; }
on_topic() { git checkout -q topic; "$@"; git checkout -q main; }
git init -qb main a; cd a; seq 40 >file; touch old; save; git checkout -qb topic
printf '\0a' >'[bin]'; rm old; edit 10 ten; edit 20 twenty; git checkout -q main
"#;

#[test]
fn a_branch_is_merged_when_its_whole_change_is_elsewhere() {
    let cases = [
        (true, "squash"),
        (true, "git merge -q topic"),
        (true, "edit 12 before; squash; edit ten after; for n in $(seq 21 40); do edit $n x; done"),
        (true, "edit 1 before; git cherry-pick main..topic; edit twenty after"),
        (true, "edit 1 before; on_topic git merge -q --no-edit main; edit 3 later; squash"),
        (true, "squash; git update-ref refs/remotes/origin/main HEAD; git reset -q --hard HEAD~"),
        (true, "git checkout -qb release; squash"),
        (false, ""),
        (false, "edit 1 other"),
        (false, "edit 1 before; git cherry-pick topic~"),
        (false, "squash; on_topic edit 30 more"),
        (false, "edit 1 before; squash; on_topic edit ten ' ten'"),
        (false, "edit 1 before; git cherry-pick main..topic; on_topic edit twenty more"),
        (false, "edit 1 before; squash; git checkout -q topic; printf '\\0b' >'[bin]'; save"),
        (false, "squash; git checkout -q topic; chmod +x file; save"),
        (false, "squash; git checkout -q topic; rm '[bin]'; save"),
    ];
    for (merged, script) in cases {
        let (_folder, root) = scratch(&format!("{SAVE}{TOPIC}{script}"));
        let found = Live::new().is_merged_by_content(&format!("{root}/a"), "topic");
        assert_eq!(found, merged, "{script}");
    }
}

#[test]
fn comparing_branches_runs_nothing_and_writes_nothing() {
    let (_folder, root) = scratch(&format!(
        "{SAVE}{TOPIC}edit 1 before; squash; echo '* diff=d filter=d' >.gitattributes
        for key in diff.external diff.d.command diff.d.textconv filter.d.clean core.fsmonitor
        do git config $key \"touch $HOME/sprung; cat\"; done; git config diff.d.cachetextconv true"
    ));
    let state = || run(&root, "find . -type f -exec cksum {} + | sort");
    let (before, live) = (state(), Live::new());
    let merged = ["topic", "main", "absent", "--all", "*"]
        .map(|branch| live.is_merged_by_content(&format!("{root}/a"), branch));
    assert_eq!(merged, [true, false, false, false, false]);
    assert_eq!(state(), before);
}
