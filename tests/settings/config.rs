use crate::support::{Home, Pty};
use crate::{USER, has, rows, run};

const FORCE: [&str; 3] = ["check", "--text-only", "git push --force origin main"];

#[test]
fn a_value_that_is_set_is_shown_with_its_line_and_takes_effect() {
    let home = Home::new();
    assert_eq!(run(home.balk(&["config", "path"])).out.trim(), home.path(USER).to_str().unwrap());
    assert_eq!(run(home.balk(&["config", "set", "thresholds.block", "0.55"])).code, 0);
    assert_eq!(run(home.balk(&["config", "get", "agent.thresholds.block"])).out, "0.55\n");
    has(&run(home.balk(&["config"])).out, "# ~/.config/balk/config.toml:4");
    assert_eq!(run(home.balk(&FORCE)).code, 20);
    let (before, refused) =
        (home.read(USER), run(home.balk(&["config", "set", "profile", "strct"])));
    has(&refused.err, "did you mean \"strict\"");
    assert_eq!((refused.code, home.read(USER)), (1, before));
    run(home.balk(&["config", "set", "thresholds.block", "--default"]));
    assert_eq!(run(home.balk(&FORCE)).code, 10);
}

#[test]
fn changes_made_at_once_are_all_kept() {
    let home = Home::new();
    let keys = ["log.max_mb", "undo.max_days", "undo.max_store_mb", "undo.max_snapshot_mb"];
    std::thread::scope(|scope| {
        for command in keys.map(|key| home.balk(&["config", "set", key, "7"])) {
            scope.spawn(|| assert_eq!(run(command).code, 0));
        }
    });
    assert_eq!(home.read(USER).matches("= 7").count(), keys.len());
}

#[test]
fn trust_is_given_on_the_terminal() {
    let home = Home::new();
    home.write("project/.balk.toml", "thresholds = { ask = 0.99, block = 1 } # \x1b[2J\n");
    has(&run(home.balk(&["config", "trust"])).err, "no terminal");
    let mut terminal = Pty::spawn(home.balk(&["config", "trust"]));
    terminal.expect("\\x1b[2J");
    terminal.expect("[N]o");
    terminal.send("\r");
    assert_eq!(terminal.finish(), Some(1));

    home.write("project/.balk.toml", "thresholds = { ask = 0.99, block = 1 }\n");
    let held = run(home.balk(&FORCE));
    has(&held.err, "waits for `balk config trust`");
    assert_eq!(held.code, 10);
    let mut terminal = Pty::spawn(home.balk(&["config", "trust"]));
    terminal.expect("[N]o");
    terminal.send("y\r");
    assert_eq!((terminal.finish(), run(home.balk(&FORCE)).code), (Some(0), 0));
    run(home.balk(&["config", "trust", "--remove"]));
    assert_eq!(run(home.balk(&FORCE)).code, 10);
}

#[test]
fn own_rules_are_listed_applied_and_checked_against_their_examples() {
    let home = Home::new();
    let rule = "rules.fs.delete = 'block'\n[[rule]]\nid = 'ship'\nprogram = 'ship'\narguments = ['prod*']\n\
        unless = ['-n']\nmust_match = ['sudo ship -v production']\nmust_not_match = ['echo ship prod', 'ship -n prod']\n";
    home.write(USER, rule);
    has(&run(home.balk(&["config", "check"])).out, "ok: 1 file, 1 own rule, 3 examples");
    assert_eq!(run(home.balk(&["check", "ship prod"])).code, 10);
    let listed = rows(&run(home.balk(&["rules", "--json"])).out);
    let verdict =
        |id: &str| listed.iter().find(|rule| rule["id"] == id).unwrap()["verdict"].clone();
    assert_eq!([verdict("fs.delete"), verdict("ship")], ["block", "ask"]);
    assert_eq!(listed.len(), balk_judge::rules().count() + 1);

    home.write(USER, rule.replace("unless = ['-n']", "verdict = 'allow'"));
    let failed = run(home.balk(&["config", "check"]));
    has(&failed.err, "config.toml:2: rule `ship` must not match, but matches, `ship -n prod`");
    assert_eq!(failed.code, 1);
}

#[test]
fn own_rules_for_one_program_keep_their_own_verdicts() {
    let home = Home::new();
    let rule = |verdict| {
        format!("[[rule]]\nprogram = 'ship'\narguments = ['{verdict}']\nverdict = '{verdict}'\n")
    };
    home.write(USER, ["allow", "ask", "block"].map(rule).concat());
    let code = |verdict| run(home.balk(&["check", "ship", verdict])).code;
    assert_eq!(["allow", "ask", "block"].map(code), [0, 10, 20]);
}

#[test]
fn no_home_and_a_deleted_folder_still_get_a_verdict() {
    let home = Home::new();
    let script = "mkdir gone; cd gone; rmdir ../gone; unset HOME XDG_CONFIG_HOME XDG_STATE_HOME
        balk check 'rm -rf /' >/dev/null; echo $?; balk check ls >/dev/null; echo $?; balk config path";
    let mut shell = home.command("sh");
    shell.args(["-c", script]);
    let ran = run(shell);
    assert_eq!((ran.out.as_str(), ran.code), ("20\n0\n", 1));
    has(&ran.err, "set HOME or XDG_CONFIG_HOME");
}
