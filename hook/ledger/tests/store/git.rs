//! Work that git throws away, in scratch repositories.

use std::process::Command;

use balk_judge::{GitLoss, Target, Verb};

use crate::scene::Scene;

impl Scene {
    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.path("")).env_clear();
        shell.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.root);
        let output = shell.env("GIT_CONFIG_NOSYSTEM", "1").output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn repository() -> Scene {
        let scene = Scene::new();
        scene.sh("git init -qb main; git config user.name T; git config user.email t@example.com
                  echo 1 >a; echo 1 >b; git add .; git commit -qm one");
        scene
    }

    fn snapshot_git(&self, command: &str, loss: GitLoss) -> u64 {
        let mut plan =
            self.plan(command, Verb::Delete, Target::Git { folder: self.name(""), loss });
        let id = plan.take().unwrap();
        assert_eq!(plan.gaps(), [""; 0]);
        id.unwrap()
    }

    /// Runs the command, has git forget all it can, and undoes it.
    fn lose(&self, command: &str, loss: GitLoss) -> Vec<String> {
        let id = self.snapshot_git(command, loss);
        self.sh(command);
        self.sh("git reflog expire --expire-unreachable=now HEAD; git gc -q --prune=now");
        let done = self.undo(&[id]);
        assert_eq!((done.problems, self.undo(&[id]).count), (vec![], 0));
        done.notes
    }
}

#[test]
fn a_hard_reset_gives_back_changed_and_staged_work() {
    let scene = Scene::repository();
    scene.sh("echo staged >a; echo new >'-c d'; git add .; echo unstaged >a");
    let before = scene.sh("git status -s; git diff; git diff --cached");
    scene.lose("git reset -q --hard", GitLoss::Changes(vec![]));
    assert_eq!(scene.sh("git status -s; git diff; git diff --cached"), before);
}

#[test]
fn commits_dropped_by_a_reset_get_a_branch() {
    let scene = Scene::repository();
    let tip = scene.sh("echo 2 >a; git commit -qam two; git rev-parse HEAD");
    let id = scene.snapshot_git("git reset --hard HEAD~", GitLoss::Changes(vec![]));
    scene.sh("git reset --hard HEAD~");
    scene.undo(&[id]);
    assert_eq!(scene.sh(&format!("git rev-parse balk-undo-{}", &tip[..8])), tip);
}

#[test]
fn a_restore_saves_only_its_paths() {
    let scene = Scene::repository();
    scene.sh("echo 2 >a; echo 2 >b");
    scene.lose("git restore a; echo later >b", GitLoss::Changes(vec![scene.name("a")]));
    assert_eq!(scene.sh("cat a b"), "2\nlater\n");
}

#[test]
fn a_clean_gives_back_ignored_settings_but_not_build_output() {
    let scene = Scene::repository();
    scene.sh(
        "printf '.env\\ntarget/\\n' >.git/info/exclude; mkdir -p target build empty notes/empty
              echo x | tee .env target/app build/script notes/todo",
    );
    scene.lose("git clean -fdx", GitLoss::Untracked { paths: vec![scene.name("")], ignored: true });
    assert_eq!(scene.sh("cat .env build/script notes/todo; ls notes"), "x\nx\nx\nempty\ntodo\n");
    assert!(scene.path("empty").is_dir() && !scene.path("target").exists());
}

#[test]
fn stashes_and_branches_come_back() {
    let scene = Scene::repository();
    scene.sh("for n in 2 3; do echo $n >a; git stash -qm \"work $n\"; done
              git switch -qc topic; echo 4 >b; git commit -qam topic; git switch -q main");
    let state = "git stash list --format='%H %gs'; git show topic; git stash show -p";
    let before = scene.sh(state);
    scene.lose("git stash drop", GitLoss::Stash(Some("stash@{0}".into())));
    scene.lose("git stash clear", GitLoss::Stash(None));
    scene.lose("git branch -D topic", GitLoss::Branch("topic".into()));
    assert_eq!(scene.sh(state), before);
}

#[test]
fn a_force_pushed_tip_gets_a_branch() {
    for (remote, branch) in [("origin", "main"), ("", "")] {
        let scene = Scene::repository();
        let tip = scene.sh("git init -q --bare ../far; git remote add origin ../far
            git push -qu origin main >&2; git rev-parse HEAD; git commit -q --amend -m other");
        let loss = GitLoss::RemoteBranch { remote: remote.into(), branch: branch.into() };
        let (notes, name) = (scene.lose("git push -qf", loss), format!("balk-undo-{}", &tip[..8]));
        assert_eq!(notes, [format!("the old tip of origin/main is now the branch {name}")]);
        assert_eq!(scene.sh(&format!("git rev-parse {name}")), tip);
    }
}

#[test]
fn a_repository_runs_nothing_of_its_own() {
    let scene = Scene::repository();
    scene.sh("git branch topic; echo 2 >a; git add a; echo 3 >a
        printf '#!/bin/sh\\ntouch ../ran\\n' >../spy; chmod +x ../spy
        for hook in reference-transaction post-index-change; do cp ../spy .git/hooks/$hook; done
        echo '* filter=spy' >.git/info/attributes
        git config filter.spy.clean \"$HOME/spy\"; git config core.fsmonitor \"$HOME/spy\"");
    let losses = [GitLoss::Changes(vec![]), GitLoss::Branch("topic".into())];
    let ids = losses.map(|loss| scene.snapshot_git("git", loss));
    scene.sh("rm a .git/index .git/refs/heads/topic");
    assert_eq!(scene.undo(&ids).count, 3);
    assert!(!scene.root.join("ran").exists());
}
