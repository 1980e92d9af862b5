use std::fs;

use serde_json::Value;

use crate::support::{BALK, Home};
use crate::{AGENTS, SETTINGS, balk, decision, feed, request};

const FILES: [&str; 5] = [
    ".claude/settings.json", ".codex/hooks.json", ".cursor/hooks.json", ".gemini/settings.json",
    ".copilot/hooks/balk.json",
];

#[test]
fn hooks_go_in_block_and_come_out() {
    let home = Home::named("it's my home");
    let mine = "\u{feff}{\r\n  \"z\": 1,\r\n  \"a\": [] // mine\r\n}";
    home.write(FILES[3], mine);
    home.write(
        ".codex/config.toml",
        "[hooks.state.\"hooks.json:pre_tool_use:0:0\"]\ntrusted_hash = ''",
    );
    for (agent, file) in AGENTS.into_iter().zip(FILES) {
        let before = home.read(file);
        assert_eq!(balk(&home, &["install", agent, "--dry-run"]).status, 0);
        assert_eq!(home.read(file), before);
        assert_eq!(balk(&home, &["install", agent]).status, 0);
        let doctor = balk(&home, &["doctor", agent]);
        assert_eq!(doctor.status, 0, "{doctor:?}");
        assert_eq!(balk(&home, &["uninstall", agent]).status, 0);
        assert_eq!(home.read(file), before);
    }
    assert!(!home.path(".local/state/balk/sessions").exists(), "doctor froze a real session");
}

#[test]
fn doctor_says_why_a_hook_does_not_protect() {
    let home = Home::new();
    let finding = |agent| {
        let ran = balk(&home, &["doctor", agent]);
        assert_eq!(ran.status, 1, "{ran:?}");
        ran.out
    };
    home.write(FILES[0], "{\"disableAllHooks\": true}");
    assert_eq!(balk(&home, &["install", "claude", "codex", "gemini"]).status, 0);
    assert!(finding("claude").contains("disableAllHooks"));
    assert!(finding("codex").contains("/hooks"));
    home.write(SETTINGS, "mode = 'observe'");
    assert!(finding("gemini").contains("let a test command through"));
}

#[test]
fn a_broken_file_is_left_alone() {
    let home = Home::new();
    home.write(FILES[0], "{\"a\": ");
    let ran = balk(&home, &["install", "claude"]);
    assert!(ran.status == 1 && (ran.out + &ran.err).contains("settings.json: is not valid JSON"));
    assert_eq!(home.read(FILES[0]), "{\"a\": ");
}

#[test]
fn the_hook_survives_a_move_and_refuses_once_balk_is_gone() {
    let home = Home::new();
    let copy = home.path("old place/balk");
    fs::create_dir(home.path("old place")).unwrap();
    assert_eq!(feed(home.command("cp").arg(BALK).arg(&copy), "").status, 0);
    assert_eq!(feed(home.command(&copy).args(["install", "claude"]), "").status, 0);
    let settings: Value = serde_json::from_str(&home.read(FILES[0])).unwrap();
    let line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let call = || {
        let mut shell = home.command("/bin/sh");
        shell.args(["-c", line]).env("PATH", home.path("bin"));
        feed(&mut shell, request(&home, "claude", "s", "rm -rf /").to_string())
    };
    fs::remove_file(copy).unwrap();
    assert_eq!(decision("claude", &call()).0, "deny");
    fs::remove_file(home.path("bin/balk")).unwrap();
    let gone = call();
    assert!(gone.status == 2 && !gone.err.is_empty(), "{gone:?}");
}
