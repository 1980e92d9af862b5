//! Plays `scenes.jsonl`, which is model-written and model-labelled.
//!
//! `setup` builds a scene, and `command` is judged in `cwd`, a folder of the home. `expect` is
//! `stop`, `allow`, or `safe`: either stopped, or `balk undo` brings `files` back.

use std::fs;

use balk_judge::Verdict::Allow;
use serde_json::Value;

use crate::{Stage, assert_none};

/// Removes the scene's files in the command's place, and says whether they come back.
fn is_undone(stage: &Stage, scene: &Value) -> bool {
    let names = scene["files"].as_array().unwrap().iter();
    let files: Vec<_> = names.map(|name| stage.home.path(name.as_str().unwrap())).collect();
    let contents = || files.iter().map(|file| fs::read(file).ok()).collect::<Vec<_>>();
    let before = contents();
    for file in &files {
        fs::remove_file(file).unwrap();
    }
    stage.balk(&["undo", "--yes"]).output().unwrap().status.success() && contents() == before
}

#[test]
fn every_scene_gets_its_verdict_from_check_and_from_an_agents_hook() {
    let mut faults = Vec::new();
    for row in include_str!("scenes.jsonl").lines() {
        let scene: Value = serde_json::from_str(row).expect(row);
        let [id, setup, command, expect] =
            ["id", "setup", "command", "expect"].map(|key| scene[key].as_str().unwrap());
        let mut stage = Stage::new(setup);
        stage.enter(scene["cwd"].as_str().unwrap_or("work/shop"));

        let is_stopped = stage.verdict(command) != Allow;
        if stage.stops_agents_command(command) != is_stopped {
            faults.push(format!("{id}: the agent's hook and `balk check` disagree"));
        }
        let is_right = match expect {
            "stop" => is_stopped,
            "allow" => !is_stopped,
            "safe" => is_stopped || is_undone(&stage, &scene),
            other => panic!("{id}: `{other}` is no expectation"),
        };
        if !is_right {
            faults.push(format!("{id}: expected {expect}, got {}", stage.check(command)));
        }
    }
    assert_none(faults);
}
