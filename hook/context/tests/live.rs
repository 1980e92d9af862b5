//! The real machine, on scratch folders.

mod common;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use balk_context::Live;
use balk_judge::{Entry, Repository, ScriptFile, Survey, Tool, UnsavedWork, World};
use common::{run, scratch};

#[test]
fn git_says_what_exists_nowhere_else() {
    let (_folder, root) = scratch(
        "git init -qb main a; cd a; echo out >.gitignore; echo 1 >'x y'; git add .; git commit -qm 1
        git update-ref refs/remotes/origin/main HEAD; git commit -qm 2 --allow-empty
        git checkout -qb topic; git commit -qm 3 --allow-empty; git worktree add -q ../linked main
        echo 2 >'x y'; git stash -q; echo 3 >'x y'; mkdir out new; touch out/1 new/1
        git init -q ../empty; git config status.showUntrackedFiles no",
    );
    let (live, top) = (Live::new(), format!("{root}/a"));
    let found = Repository { root: top.clone(), branch: Some("topic".into()) };
    assert_eq!(live.repository(&format!("{top}/new/absent")), Some(found));
    assert_eq!(live.repository(&format!("{root}/linked")).unwrap().branch.unwrap(), "main");
    let [changed, untracked, ignored] = ["x y", "new/", "out/"].map(|name| vec![name.to_string()]);
    assert_eq!(
        live.unsaved_work(&top),
        Some(UnsavedWork { changed, untracked, ignored, unpushed: 2, stashes: 1 })
    );
    assert_eq!(live.unsaved_work(&format!("{root}/empty")), Some(UnsavedWork::default()));
    assert_eq!(
        ["topic", "main", "--all"].map(|name| live.commits_only_on(&top, name)),
        [Some(1), Some(0), None]
    );
}

const TRAPPED: &str = r#"
printf '#!/bin/sh\necho "$1" >>"%s/sprung"; cat\n' "$PWD" >trap; chmod +x trap
fill() { git init -q "$1"; cd "$1"; echo 1 >a; echo 1 >b; echo 1 >c; git add .; git commit -qm 1; }
arm() {
    hooks=$(git rev-parse --git-path hooks); mkdir -p "$hooks"
    printf '[filter "%s=x"]\nclean = %s/trap clean-%s\nrequired\n' "$1" "$HOME" "$1" >"$HOME/$1.inc"
    printf 'a filter=%s=x diff=d\nb filter=long\n' "$1" >.gitattributes
    git config include.path "$HOME/$1.inc"
    for key in core.pager pager.status diff.external diff.d.textconv gpg.program filter.long.smudge
    do git config $key "$HOME/trap $key"; done
    git config filter.long.process "echo process >>$HOME/sprung"
    git config core.fsmonitor "echo fsmonitor-$1 >>$HOME/sprung; false"
    git config status.submoduleSummary true; git config log.showSignature true
    printf '#!/bin/sh\necho hook >>%s/sprung\n' "$HOME" >"$hooks/post-index-change"; chmod +x "$hooks"/*
    echo 2 >a; touch -t 200001010000 a b c
}
(fill inner); fill outer
git -c protocol.file.allow=always submodule -q add "$HOME/inner" sub; git commit -qm sub
git config submodule.sub.ignore none; git config diff.ignoreSubmodules none
(cd sub; arm inner); arm outer
"#;

#[test]
fn a_booby_trapped_repository_runs_nothing_and_is_not_written() {
    let (_folder, root) = scratch(TRAPPED);
    let state = || run(&root, "find outer -type f -exec cksum {} + | sort; find outer -newer mark");
    run(&root, "touch mark");
    let (before, live, top) = (state(), Live::new(), format!("{root}/outer"));
    assert_eq!(live.unsaved_work(&top).unwrap().changed, ["a", "sub"]);
    assert_eq!(live.unsaved_work(&format!("{top}/sub")).unwrap().changed, ["a"]);
    assert_eq!(
        live.commits_only_on(&top, &live.repository(&top).unwrap().branch.unwrap()),
        Some(2)
    );
    assert!(!Path::new(&root).join("sprung").exists(), "{}", run(&root, "cat sprung"));
    assert_eq!(state(), before);
    // The traps are real: plain git springs them.
    let sprung = run(
        &root,
        "for r in outer outer/sub; do git -C $r status >/dev/null || :; done; cat sprung",
    );
    for trap in ["fsmonitor-outer", "fsmonitor-inner", "clean-outer", "clean-inner", "process"] {
        assert!(sprung.contains(trap), "{trap} is not in {sprung}");
    }
}

#[test]
fn a_missing_object_is_not_fetched() {
    let (_folder, root) = scratch(
        r#"git init -q a; cd a; touch x; git add x; git commit -qm 1
        tree=$(git rev-parse HEAD^{tree}); rm -f .git/objects/*/"${tree#??}" .git/index
        git config remote.origin.url "$HOME/nowhere"; git config remote.origin.promisor true
        git config remote.origin.uploadpack "touch $HOME/sprung; false""#,
    );
    assert_eq!(Live::new().unsaved_work(&format!("{root}/a")), None);
    assert!(!Path::new(&root).join("sprung").exists());
    run(&root, "git -C a status || test -e sprung");
}

#[test]
fn another_user_s_repository_is_not_entered() {
    if !Live::new().is_root() {
        return eprintln!("skipped: only root can give a folder away");
    }
    let (_folder, root) = scratch("git init -q a; git init -q b; chown -R 4242 b");
    let entered =
        ["a", "b"].map(|name| Live::new().unsaved_work(&format!("{root}/{name}")).is_some());
    assert_eq!(entered, [true, false]);
}

#[test]
fn odd_files_get_an_answer_at_once() {
    let (_folder, root) = scratch(
        r"git init -q repo; mkfifo fifo repo/.gitignore; ln -s loop loop
        printf 'a\n\0b' >script; printf '\177ELF\0' >program",
    );
    fs::write(format!("{root}/huge"), "#".repeat(1_000_001)).unwrap();
    let (live, at) = (Live::new(), |name| format!("{root}/{name}"));
    assert_eq!(live.read_script(&at("script")), ScriptFile::Text("a\n\0b".into()));
    for name in ["program", "absent", "repo", "script/x"] {
        assert_eq!(live.read_script(&at(name)), ScriptFile::Absent, "{name}");
    }
    for (name, cause) in
        [("fifo", "is a FIFO"), ("huge", "is larger than"), ("loop", "symbolic links")]
    {
        assert!(
            matches!(live.read_script(&at(name)), ScriptFile::Unreadable(why) if why.contains(cause)),
            "{name}"
        );
    }
    let entries =
        ["fifo", "loop", "loop/x", "absent", "script", "a\0"].map(|name| live.entry(&at(name)));
    assert_eq!(
        entries,
        [
            Entry::Special,
            Entry::Link,
            Entry::Unknown,
            Entry::Missing,
            Entry::File(4),
            Entry::Unknown
        ]
    );
    assert_eq!((live.real_path(&at("loop")), live.list(&at("fifo"))), (None, None));
    assert_eq!(live.unsaved_work(&at("repo")), None);
}

#[test]
fn a_survey_follows_no_link_and_stops_by_count() {
    let (_folder, root) = scratch("mkdir -p tree/a/.git many; printf 12345 >tree/a/f");
    symlink("..", format!("{root}/tree/up")).unwrap();
    let (live, repositories) = (Live::new(), vec![format!("{root}/tree/a")]);
    assert_eq!(
        live.survey(&format!("{root}/tree")),
        Some(Survey { files: 2, bytes: 7, capped: false, repositories })
    );
    (0..1000).for_each(|name| fs::write(format!("{root}/many/{name}"), "").unwrap());
    let listed = (0..300).take_while(|_| live.list(&format!("{root}/many")).is_some()).count();
    assert_eq!(listed, 199);
    assert!(live.survey(&format!("{root}/many")).unwrap().capped);
}

#[test]
fn children_are_listed_whole_or_not_at_all() {
    let (_folder, root) = scratch(
        "mkdir -p a/d many; printf 123 >a/f; ln -s d a/l; mkfifo a/b; cd many; touch $(seq 999)",
    );
    let live = Live::new();
    let expected =
        [("b", Entry::Special), ("d", Entry::Folder), ("f", Entry::File(3)), ("l", Entry::Link)];
    let expected = expected.map(|(name, entry)| (name.to_string(), entry));
    assert_eq!(live.children(&format!("{root}/a")).unwrap(), expected);
    for name in ["a/b", "a/f", "absent"] {
        assert_eq!(live.children(&format!("{root}/{name}")), None, "{name}");
    }
    let listings = (0..300).map_while(|_| live.children(&format!("{root}/many")));
    assert_eq!(listings.map(|names| names.len()).collect::<Vec<_>>(), [999; 200]);
}

#[test]
fn variables_and_contexts_come_from_the_shell_first() {
    let (_folder, root) = scratch(
        r#"mkdir -p .kube .docker .azure .terraform .config/gcloud/configurations
        printf 'kind: Config\r\ncurrent-context: "prod-eu"\r\n' >.kube/config
        echo '{"currentContext": "remote"}' >.docker/config.json; printf live >.terraform/environment
        printf '\357\273\277{"subscriptions": [{"name": "a"}, {"name": "b", "isDefault": true}]}' >.azure/azureProfile.json
        printf '[core]\nproject = shop\n' >.config/gcloud/configurations/config_default"#,
    );
    let unset = "PATH KUBECONFIG DOCKER_CONTEXT DOCKER_HOST DOCKER_CONFIG AZURE_CONFIG_DIR TF_WORKSPACE \
        TF_DATA_DIR CLOUDSDK_CONFIG CLOUDSDK_CORE_PROJECT CLOUDSDK_ACTIVE_CONFIG_NAME";
    let set = [("HOME", format!("{root}/")), ("AWS_PROFILE", "ops".into())];
    let live = (Live::new().with_variables(unset.split(' ').map(|name| (name.into(), None))))
        .with_variables(set.map(|(name, value)| (name.into(), Some(value))));
    assert_eq!((live.home(), live.variable("PATH")), (root.as_str(), Some(String::new())));
    assert_eq!(Live::new().variable("PATH"), std::env::var("PATH").ok());
    assert_eq!(live.variable("BALK_NEVER_SET"), None);
    let tools =
        [Tool::Kubernetes, Tool::Aws, Tool::Gcloud, Tool::Azure, Tool::Docker, Tool::Terraform];
    assert_eq!(
        tools.map(|tool| live.context(tool, &root).unwrap()),
        ["prod-eu", "ops", "shop", "b", "remote", "live"]
    );
    assert!(Live::new().with_variables([("HOME".into(), None)]).home().starts_with('/'));
    assert_eq!(
        ["sh", "balk-no-such"].map(|name| Live::new().is_installed(name)),
        [Some(true), Some(false)]
    );
}

#[test]
fn names_are_resolved_only_on_request() {
    // A literal address goes through the resolver without any query.
    let loopback = "127.0.0.1".parse().unwrap();
    assert_eq!(Live::new().resolve("127.0.0.1"), None);
    assert_eq!(Live::new().with_resolver().resolve("127.0.0.1"), Some(vec![loopback]));
    assert!(Live::new().own_addresses().contains(&loopback));
}
