//! Many processes at once, kill -9, and a disk that fills. The children are this test binary.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use balk_judge::{Extent, Verb};
use balk_ledger::log::{Body, Options};

use crate::scene::{LIMITS, OPTIONS, Scene};

#[test]
#[ignore = "the other tests here run it as their child"]
fn child() {
    let (Some(root), Ok(job)) = (env::var_os("SCENE"), env::var("JOB")) else { return };
    let scene = Scene::at(root.into());
    let append =
        |text: &str, options| scene.store.log().append(scene.line(text, vec![]).receipt(), options);
    eprintln!("started");
    match job.as_str() {
        "append" => {
            (0..1000).for_each(|n| _ = scene.append(&format!("{} {n}", std::process::id())))
        }
        "rotate" => loop {
            eprintln!("{}", append("ls", Options { max_bytes: 30_000, syslog: None }).unwrap().id);
        },
        "snapshot" => _ = scene.snapshot("shred", Verb::Delete, "tree"),
        "restore" => assert_eq!(scene.undo(&[1]).problems, [""; 0]),
        _ => {
            assert!(append(&"x".repeat(100_000), OPTIONS).is_err());
            assert!(
                scene
                    .plan("shred", Verb::Delete, scene.target("big", Extent::Exact))
                    .take()
                    .is_err()
            );
            let snapshots = scene.store.snapshots();
            let undo = snapshots.undo(&snapshots.list().unwrap()).unwrap();
            assert!(undo.apply(&scene.line("", vec![]).who, "undo").is_err());
        }
    }
}

/// Starts a child after the shell lines in `setup`.
fn start(scene: &Scene, job: &str, setup: &str) -> Child {
    let script = format!("{setup} exec \"$0\" --ignored --nocapture --exact crashes::child");
    let mut command = Command::new("sh");
    command.arg("-c").arg(script).arg(env::current_exe().unwrap());
    command.env("SCENE", &scene.root).env("JOB", job);
    command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn succeeds(child: Child) {
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.starts_with("started"), "{said}");
}

/// Kills a child this long into its job, and returns the lines that it had printed.
fn kill(scene: &Scene, job: &str, after: Duration) -> Vec<String> {
    let mut child = start(scene, job, "");
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(said.next().unwrap(), "started");
    thread::sleep(after);
    child.kill().unwrap();
    child.wait().unwrap();
    said.collect()
}

fn plant(scene: &Scene, label: &str) {
    (0..120).for_each(|n| scene.write(format!("tree/{}/{n}", n % 7), format!("{label} {n}")));
}

#[test]
fn sixteen_writers_leave_one_chain_with_nothing_lost() {
    let scene = Scene::new();
    let children: Vec<_> = (0..16).map(|_| start(&scene, "append", "")).collect();
    let ids: Vec<_> = children.iter().map(Child::id).collect();
    children.into_iter().for_each(succeeds);
    let command = |body| if let Body::Command(it) = body { it.command } else { String::new() };
    let mut found: Vec<_> = scene.records().into_iter().map(|it| command(it.body)).collect();
    let mut sent: Vec<_> =
        ids.iter().flat_map(|id| (0..1000).map(move |n| format!("{id} {n}"))).collect();
    found.sort();
    sent.sort();
    assert!(found == sent);
    assert_eq!(scene.faults(), []);
}

#[test]
fn a_killed_append_loses_no_stored_record() {
    let (scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    for _ in 0..60 {
        let said = kill(&scene, "rotate", Duration::from_micros(random.u64(..20_000)));
        let stored = said.last().map_or(0, |id| id.parse().unwrap());
        assert!(scene.records().last().map_or(0, |record| record.id) >= stored);
        assert_eq!(scene.faults(), []);
    }
}

#[test]
fn a_killed_snapshot_is_whole_or_absent() {
    let scene = Scene::new();
    plant(&scene, "old");
    let (before, clock) = (scene.picture("tree"), Instant::now());
    scene.snapshot("shred", Verb::Delete, "tree");
    let whole = clock.elapsed();
    (0..30).for_each(|step| _ = kill(&scene, "snapshot", whole * step / 20));
    assert_eq!(scene.picture("tree"), before);
    let snapshots = scene.store.snapshots();
    snapshots.prune(LIMITS).unwrap();
    for snapshot in snapshots.list().unwrap() {
        fs::remove_dir_all(scene.path("tree")).unwrap();
        scene.undo(&[snapshot.id]);
        assert_eq!(scene.picture("tree"), before);
    }
    assert!(!format!("{:?}", scene.picture("../state").keys()).contains("draft"));
}

#[test]
fn a_killed_restore_loses_neither_version() {
    let mut whole = Duration::ZERO;
    for step in 0..25 {
        let scene = Scene::new();
        plant(&scene, "old");
        let before = scene.picture("tree");
        scene.snapshot("sed", Verb::Overwrite, "tree");
        plant(&scene, "newer");
        fs::remove_dir_all(scene.path("tree/3")).unwrap();
        let (newer, clock) = (scene.picture("tree"), Instant::now());
        kill(&scene, "restore", whole * step / 20);
        assert_eq!(scene.undo(&[1]).problems, [""; 0]);
        whole = if step == 0 { clock.elapsed() } else { whole };
        assert_eq!(scene.picture("tree"), before);
        scene.undo(&[2]);
        let after = scene.picture("tree");
        assert!(newer.iter().all(|(path, file)| after[path].3 == file.3));
    }
}

#[test]
fn a_disk_that_fills_fails_cleanly() {
    let scene = Scene::new();
    scene.append("first");
    scene.write("big", "small");
    scene.snapshot("sed", Verb::Overwrite, "big");
    scene.write("big", "x".repeat(100_000));
    // Past this size a write is cut short and then fails, as on a full disk.
    succeeds(start(&scene, "fill", "trap '' XFSZ; ulimit -f 16;"));
    assert_eq!((scene.append("second"), scene.faults()), (2, vec![]));
    assert_eq!(
        (scene.read("big").len(), scene.store.snapshots().list().unwrap().len()),
        (100_000, 1)
    );
    assert!(!format!("{:?}", scene.picture("..").keys()).contains("draft"));
}
