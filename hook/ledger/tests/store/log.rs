//! The chain: tampering, rotation, exit statuses and the copy to syslog.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;

use balk_ledger::log::{Body, Fault, Options, Record};
use sha2::{Digest, Sha256};

use crate::scene::{OPTIONS, Scene};

impl Scene {
    pub fn append(&self, command: &str) -> u64 {
        self.store.log().append(self.line(command, vec![]).receipt(), OPTIONS).unwrap().id
    }

    pub fn records(&self) -> Vec<Record> {
        let mut records = Vec::new();
        let keep = |record| {
            records.push(record);
            Ok(())
        };
        assert_eq!(self.store.log().reader().unwrap().each(keep).unwrap(), 0);
        records
    }

    pub fn faults(&self) -> Vec<Fault> {
        self.store.log().reader().unwrap().verify().unwrap().faults
    }
}

fn five_records() -> (Scene, PathBuf) {
    let scene = Scene::new();
    (1..=5).for_each(|number| _ = scene.append(&format!("echo c{number}")));
    let file = scene.root.join("state/log/000000000001.jsonl");
    (scene, file)
}

/// Edits a line and gives it the hash that the manual says it should have.
fn forge(line: &mut String) {
    let rest = line[75..].replace("echo", "ohce");
    let hash: String = Sha256::digest(&rest).iter().map(|byte| format!("{byte:02x}")).collect();
    *line = format!(r#"{{"hash":"{hash}",{rest}"#);
}

#[test]
fn tampering_is_named_and_later_appends_do_not_hide_it() {
    type Tamper = fn(&mut Vec<String>);
    let cases: [(Tamper, Fault); 13] = [
        (|lines| lines[2] = lines[2].replace("c3", "xx"), Fault::Edited(3)),
        (|lines| lines[2] = lines[2].replace("c3", "much longer"), Fault::Edited(3)),
        (|lines| lines[2] = lines[2].replace(r#""id":3"#, r#""id":9"#), Fault::Edited(3)),
        (|lines| lines[2] = "{}".into(), Fault::Edited(3)),
        (|lines| forge(&mut lines[2]), Fault::Edited(3)),
        (|lines| forge(&mut lines[4]), Fault::Edited(5)),
        (|lines| _ = lines.remove(0), Fault::Removed(1, 1)),
        (|lines| _ = lines.drain(1..3), Fault::Removed(2, 3)),
        (|lines| lines.swap(1, 3), Fault::Reordered(2)),
        (|lines| lines.insert(3, lines[1].clone()), Fault::Reordered(2)),
        (|lines| lines.insert(2, "junk".into()), Fault::Inserted(2)),
        (|lines| lines.truncate(3), Fault::Cut(4, 5)),
        (|lines| lines.clear(), Fault::Cut(1, 5)),
    ];
    for (tamper, fault) in cases {
        let (scene, file) = five_records();
        let mut lines = fs::read_to_string(&file).unwrap().lines().map(String::from).collect();
        tamper(&mut lines);
        fs::write(&file, lines.join("\n") + "\n").unwrap();
        assert_eq!(scene.faults(), [fault]);
        assert_eq!(scene.append("later"), 6);
        let later =
            if let Fault::Cut(first, last) = fault { Fault::Removed(first, last) } else { fault };
        assert_eq!(scene.faults(), [later]);
    }
}

#[test]
fn a_lost_head_is_remembered() {
    let (scene, file) = five_records();
    fs::remove_file(file.with_file_name("head")).unwrap();
    assert_eq!(scene.faults(), [Fault::HeadLost(5)]);
    assert_eq!(scene.append("later"), 6);
    assert_eq!(scene.faults(), [Fault::HeadLost(5)]);
}

#[test]
fn a_log_saved_by_an_editor_reads_the_same() {
    let (scene, file) = five_records();
    let (records, text) = (scene.records(), fs::read_to_string(&file).unwrap());
    fs::write(&file, format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n\r\n"))).unwrap();
    assert_eq!((scene.records(), scene.faults()), (records, vec![]));
    assert_eq!((scene.append("later"), scene.faults()), (6, vec![]));
}

#[test]
fn an_append_cut_at_any_byte_leaves_a_valid_chain() {
    let (scene, file) = five_records();
    let head = file.with_file_name("head");
    let (old_head, old_length) = (fs::read(&head).unwrap(), fs::read(&file).unwrap().len());
    scene.append("cut short");
    let whole = fs::read(&file).unwrap();
    for length in old_length..=whole.len() {
        fs::write(&head, &old_head).unwrap();
        fs::write(&file, &whole[..length]).unwrap();
        assert_eq!(scene.faults(), [], "{length}");
        let id = scene.append("next");
        assert_eq!(id, if length == whole.len() { 7 } else { 6 }, "{length}");
        assert_eq!((scene.records().len() as u64, scene.faults()), (id, vec![]), "{length}");
    }
}

#[test]
fn rotation_bounds_the_size_and_keeps_the_chain() {
    let (scene, options) = (Scene::new(), Options { max_bytes: 40_000, syslog: None });
    let segments = || {
        let mut files = scene.picture("../state/log");
        files.retain(|path, _| path.extension().is_some());
        files
    };
    for _ in 0..400 {
        scene.store.log().append(scene.line("ls", vec![]).receipt(), options).unwrap();
        assert!(segments().values().map(|file| file.3.len()).sum::<usize>() <= 41_000);
    }
    let records = scene.records();
    assert!(records.len() > 50 && records[0].id > 1 && records[records.len() - 1].id == 400);
    assert_eq!(scene.faults(), []);
    fs::remove_file(segments().keys().next().unwrap()).unwrap();
    assert!(matches!(scene.faults()[..], [Fault::Removed(first, _)] if first == records[0].id));
}

#[test]
fn exit_statuses_join_the_chain_once() {
    let (scene, _) = five_records();
    let log = scene.store.log();
    let mut shell = fs::File::options().append(true).open(log.exits_path()).unwrap();
    shell.write_all(b"1 0\njunk\n99 1\n2 130\r\n3 ").unwrap();
    scene.append("next");
    shell.write_all(b"7\n").unwrap();
    (0..2).for_each(|_| log.collect_exits(OPTIONS).unwrap());
    log.finish(4, -1, OPTIONS).unwrap();
    let exit = |record: Record| match record.body {
        Body::Exit { of, status } => Some((of, status)),
        _ => None,
    };
    let exits: Vec<_> = scene.records().into_iter().filter_map(exit).collect();
    assert_eq!((exits, scene.faults()), (vec![(1, 0), (2, 130), (3, 7), (4, -1)], vec![]));
}

#[test]
fn syslog_gets_a_copy_and_its_absence_loses_nothing() {
    let scene = Scene::new();
    let socket = scene.root.join("syslog");
    let options = Options { syslog: Some(&socket), ..OPTIONS };
    let append = |text: &str| scene.store.log().append(scene.line(text, vec![]).receipt(), options);
    assert!(append("unheard").unwrap().not_copied.is_some());
    let (collector, mut message) = (UnixDatagram::bind(&socket).unwrap(), vec![0; 1 << 20]);
    for command in ["echo 'one\ntwo'".to_string(), "\u{1}".repeat(200_000)] {
        let hash = append(&command).unwrap().hash;
        let length = collector.recv(&mut message).unwrap();
        let (header, copy) = str::from_utf8(&message[..length]).unwrap().split_once(": ").unwrap();
        assert_eq!(header, format!("<86>balk[{}]", std::process::id()));
        assert!(copy.starts_with(&format!(r#"{{"hash":"{hash}""#)) && !copy.contains('\n'));
    }
    assert_eq!(scene.records().len(), 3);
}

#[test]
fn a_stuck_writer_fails_an_append_instead_of_hanging_it() {
    let (scene, file) = five_records();
    let stuck = fs::File::open(file.with_file_name("head")).unwrap();
    stuck.lock().unwrap();
    let error = scene.store.log().finish(1, 0, OPTIONS).unwrap_err();
    assert!(error.to_string().contains("holds the lock"), "{error}");
    drop(stuck);
    assert_eq!(scene.append("later"), 6);
}
