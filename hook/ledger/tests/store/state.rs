//! Grants, sessions, privacy, and the stored formats.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use balk_context::Live;
use balk_judge::{Extent, Memory, Rule, Target, Verb, Verdict};
use balk_ledger::Who;
use balk_ledger::grants::Term;

use crate::scene::{Line, OPTIONS, Scene};

#[test]
fn once_is_once_even_in_a_race() {
    let scene = Scene::new();
    let (grants, line) = (scene.store.grants(), || scene.line("rm -rf x", vec![]));
    for _ in 0..20 {
        grants.grant(&grants.block(&line().judged()).unwrap(), Term::Once).unwrap();
        let redeem = || grants.redeem(&line().judged()).unwrap();
        let won = thread::scope(|scope| {
            let racers: Vec<_> = (0..8).map(|_| scope.spawn(redeem)).collect();
            racers.into_iter().filter_map(|racer| racer.join().unwrap()).count()
        });
        assert_eq!(won, 1);
    }
}

#[test]
fn a_grant_covers_exactly_its_command() {
    let scene = Scene::new();
    let (grants, drops) =
        (scene.store.grants(), |name: &str| vec![(Verb::Delete, Target::Database(name.into()))]);
    let line = || scene.line("TOKEN=secret-1 dropdb $DB", drops("test"));
    let is_granted = |line: Line| grants.redeem(&line.judged()).unwrap().is_some();
    let block = grants.always(&line().judged()).unwrap().block;
    assert!(is_granted(line()) && is_granted(Line { command: line().command + " \n", ..line() }));
    assert!(!is_granted(Line { command: line().command.replace('1', "2"), ..line() }));
    assert!(!is_granted(Line { world: Live::at("/elsewhere"), ..line() }));
    assert!(!is_granted(Line { who: Who::agent("claude", "one"), ..line() }));
    assert!(!is_granted(scene.line(&line().command, drops("production"))));
    let mut graver = line();
    graver.judgement.verdict = Verdict::Block;
    assert!(!is_granted(graver));
    grants.grant(&block, Term::For(Duration::ZERO)).unwrap();
    assert!(!is_granted(line()) && grants.list().unwrap().is_empty());
    grants.grant(&block, Term::For(Duration::from_secs(3600))).unwrap();
    assert!(is_granted(line()) && is_granted(line()));
    assert_eq!(grants.remove(Some(&block.code)).unwrap().len(), 1);
    assert!(!is_granted(line()));
}

#[test]
fn the_breaker_holds_through_a_flood_of_odd_sessions() {
    let scene = Scene::new();
    let (sessions, who) = (scene.store.sessions(), Who::agent("claude", "../../one\0"));
    let froze = [(); 3].map(|()| sessions.count_block(&who, false).unwrap().is_some());
    assert_eq!(froze, [false, false, true]);
    for number in 0..300 {
        let odd = format!("{}{number}", ["/", "..", "", "é", "\n"][number % 5].repeat(number));
        sessions.count_block(&Who::agent(&odd, &odd), false).unwrap();
    }
    assert!(sessions.list().unwrap().len() <= 257 && sessions.load(&who).unwrap().frozen.is_some());
    assert_eq!(fs::read_dir(scene.root.join("state")).unwrap().count(), 1);
    sessions.resume(&who).unwrap();
    assert_eq!(sessions.count_block(&who, false).unwrap(), None);
    assert!(sessions.count_block(&who, true).unwrap().is_some());
    sessions.freeze_all().unwrap();
    assert!(sessions.all_frozen().unwrap().is_some() && sessions.resume_all().unwrap());
    assert_eq!(sessions.all_frozen().unwrap(), None);
}

#[test]
fn a_group_is_listed_only_while_it_is_held() {
    let scene = Scene::new();
    let (running, _) = (scene.store.running(), scene.write("../state/running/77", ""));
    let registration = running.register(4242).unwrap();
    assert_eq!(running.groups().unwrap(), [4242]);
    drop(registration);
    assert_eq!(running.groups().unwrap(), [0; 0]);
}

#[test]
fn every_file_is_private_and_holds_no_secret() {
    let (scene, secret) = (Scene::new(), "hunter2hunter2");
    scene.write("a", "a");
    let effects = [Target::Host(secret.into()), scene.target("a", Extent::Exact)];
    let command = format!("app --password {secret} {secret}");
    let mut line = scene.line(&command, effects.map(|it| (Verb::Overwrite, it)).into());
    let rule = Rule { id: "test", summary: "", hostile: false };
    line.judgement.reasons.push(rule.reason(0.6, format!("sends {secret}")));
    line.judgement.memory = Some(Memory { scans: vec![command], ..Memory::default() });
    let (store, judged) =
        (&scene.store, balk_ledger::Judged { intent: Some(secret), ..line.judged() });
    store.log().append(balk_ledger::log::Receipt::new(&judged, "", ""), OPTIONS).unwrap();
    store.grants().grant(&store.grants().block(&judged).unwrap(), Term::Always).unwrap();
    store.sessions().remember(&judged).unwrap();
    store.snapshots().plan(&judged, crate::scene::LIMITS, true).take().unwrap();
    let mut redacted = 0;
    for (path, (mode, _, _, contents)) in scene.picture("../state") {
        let contents = String::from_utf8(contents).unwrap();
        assert!(mode & 0o077 == 0 && !contents.contains(secret), "{path:?}: {contents}");
        redacted += usize::from(contents.contains("[redacted]"));
    }
    assert_eq!(redacted, 4);
}

/// The committed store, moved into a scene, with its version number replaced.
fn sample(version: u32) -> Scene {
    let (scene, from) =
        (Scene::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1"));
    for (path, (.., contents)) in scene.picture(&from).into_iter().filter(|it| it.0.is_file()) {
        let text = String::from_utf8(contents).unwrap();
        let text = text.replace(r#""version":1"#, &format!(r#""version":{version}"#));
        let text = text.replace(r#""path":"/work"#, &format!(r#""path":"{}"#, scene.name("")));
        scene.write(Path::new("../state").join(path.strip_prefix(&from).unwrap()), text);
    }
    scene
}

#[test]
fn the_first_formats_still_open() {
    let scene = sample(1);
    assert_eq!((scene.records().len(), scene.append("ls"), scene.faults()), (3, 4, vec![]));
    let line = Line { world: Live::at("/work"), ..scene.line("git push --force", vec![]) };
    assert!(scene.store.grants().redeem(&line.judged()).unwrap().is_some());
    let session = scene.store.sessions().load(&Who::agent("claude", "one")).unwrap();
    assert!(session.frozen.is_some() && session.blocks == 1);
    assert_eq!(
        scene.store.snapshots().list().unwrap()[0].about().unwrap().command,
        "shred -u notes"
    );
    let done = scene.undo(&[1]);
    assert_eq!((done.count, scene.read("notes/link")), (3, "milk\n".into()));
    assert_eq!(done.problems, ["git cannot be used in /no/such/repository"]);
    assert_eq!(scene.snapshot("rm", Verb::Delete, "notes"), 2);
}

#[test]
fn newer_formats_are_refused_and_left_alone() {
    let scene = sample(2);
    scene.write("a", "a");
    let (store, line) = (&scene.store, scene.line("ls", vec![]));
    let contents =
        || scene.picture("../state").into_values().flat_map(|it| it.3).collect::<Vec<_>>();
    let before = contents();
    for result in [
        store.log().finish(1, 0, OPTIONS).map(drop),
        store.log().reader().map(drop),
        store.grants().block(&line.judged()).map(drop),
        store.sessions().resume(&Who::agent("claude", "one")),
        store.snapshots().undo(&store.snapshots().list().unwrap()).map(drop),
        scene.plan("tee", Verb::Overwrite, scene.target("a", Extent::Exact)).take().map(drop),
        store.snapshots().prune(crate::scene::LIMITS),
    ] {
        assert!(result.unwrap_err().to_string().contains("a newer balk wrote this"));
    }
    assert_eq!(contents(), before);
}
