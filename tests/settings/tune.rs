use crate::support::{Home, Pty};
use crate::{USER, has, rows, run};

#[test]
fn every_shell_s_history_is_replayed() {
    let home = Home::new();
    has(&run(home.balk(&["tune"])).err, "found no commands");
    let force = "git push --force https://me:hunter2secret@example.com/a main";
    home.write(".bash_history", format!("{}#1700000000\n{force}\n", "ls\n".repeat(995)));
    home.write(".zsh_history", format!(": 1700000000:0;{force}\n"));
    home.write(".local/share/fish/fish_history", "- cmd: rm -rf /\n  when: 1\n- cmd: pwd\n");
    home.write(".config/nushell/history.txt", "ls<\\n>| length\n");
    home.write(".config/nushell/history.sqlite3", "SQLite format 3\0");
    let ran = run(home.balk(&["tune", "--json"]));
    has(&ran.err, "balk tune --shell nu history.txt");
    let report = &rows(&ran.out)[0];
    assert_eq!((&report["commands"], &report["histogram"][9]), (&1000.into(), &1.into()));
    assert_eq!(
        report["profiles"]["balanced"],
        serde_json::json!({"asks": 2, "blocks": 1, "per_thousand": 3.0})
    );
    let shown = run(home.balk(&["tune"])).out;
    has(&shown, "rm -rf /");
    assert!(
        !shown.contains("hunter2") && !ran.out.contains("hunter2") && home.read(USER).is_empty()
    );
    assert_eq!(rows(&run(home.balk(&["tune", "--json", "--shell", "fish"])).out)[0]["commands"], 2);
}

#[test]
fn a_chosen_profile_is_saved_over_the_user_s_thresholds() {
    let home = Home::new();
    home.write("project/old", "ls\n");
    home.write(USER, "# mine\nmode = 'enforce'\n[thresholds]\nask = 0.1\n");
    for (typed, ask) in [("\r", "0.1\n"), ("r\r", "0.7\n"), ("y\r", "0.3\n")] {
        let mut terminal = Pty::spawn(home.balk(&["tune", "old"]));
        terminal.expect("Save strict?");
        terminal.send(typed);
        assert_eq!(terminal.finish(), Some(0));
        assert_eq!(run(home.balk(&["config", "get", "thresholds.ask"])).out, ask);
    }
    has(&home.read(USER), "# mine");
}
