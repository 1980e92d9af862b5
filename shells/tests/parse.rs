//! The parsers against bash, the corpora and hostile input.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use balk_shells::tree::{Kind, Problem};
use balk_shells::{Dialect, MAX_BYTES, parse};
use serde_json::Value;

fn programs(line: &str, dialect: Dialect) -> Vec<String> {
    let mut found = Vec::new();
    parse(line, dialect).each_command(&mut |command| {
        if let Kind::Simple { words, .. } = &command.kind {
            found.extend(words.first().and_then(|word| word.literal()).map(String::from));
        }
    });
    found
}

fn rows(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn finds_every_command_that_bash_runs_and_no_other() {
    for row in rows(include_str!("inner-commands.jsonl")) {
        let line = row["command"].as_str().unwrap();
        for dialect in [Dialect::Bash, Dialect::Zsh] {
            let found = programs(line, dialect).contains(&"MARK".into());
            assert_eq!(found, row["runs"].as_bool().unwrap(), "{line}");
        }
        assert_eq!(parse(line, Dialect::Bash).problem, None, "{line}");
    }
}

#[test]
fn reads_each_dialect() {
    use Dialect::*;
    let cases = [
        (Bash, "a | b && c; d & e", "a b c d e"),
        (Bash, r"$'\x72m' x; r\m; 'r'm; r\0m", "rm rm rm r0m"),
        (Bash, "r\0m x", "rm"),
        (Bash, "x=$(cat <<E\nb\nE); c", "cat c"),
        (Bash, "cat <<E $(a\nb)\nc\nE", "cat a b"),
        (Bash, "echo \"${x:-'$(a)'}\" ${ b; }", "echo a b"),
        (Bash, "ls !(a|b); declare -a x=(1 $(c))", "ls declare c"),
        (Zsh, "for f (*.md(.)) a $f; repeat 3 b; { c }; d =(e)", "a b c d e"),
        (Zsh, "if [[ -n $x ]] { a } else { b }", "a b"),
        (Fish, "if a; b (c | d); else if e; f; end; and g 2>| h", "a b c d e f g h"),
        (Fish, "switch (a); case x; b \"$(c) (no)\"; end; set x (d)", "a b c d"),
        (Fish, "for x in (a); b '(no)'; end > log; function f; c; end", "a b c"),
        (Nu, "a | each {|x| ^b $x.name } | c (d 1) o> log", "a each b c d"),
        (Nu, "let x = a | b; if $x { c } else { d $\"(e) \\(no)\" }", "a b if c d e"),
        (Nu, "{k: (a), no: 'no'} | b # no\n| c\nfor x in [no (d)] { e }", "a b c d e"),
    ];
    for (dialect, line, expected) in cases {
        assert_eq!(programs(line, dialect).join(" "), expected, "{line}");
        assert_eq!(parse(line, dialect).problem, None, "{line}");
    }
}

#[test]
fn broken_input_hides_nothing() {
    for line in ["if x; then MARK", "echo \"$(MARK", "fi; ) ;; MARK", "a (MARK", "x | | MARK"] {
        assert!(programs(line, Dialect::Bash).contains(&"MARK".into()), "{line}");
        assert!(parse(line, Dialect::Bash).problem.is_some(), "{line}");
    }
}

#[test]
fn limits_are_reported() {
    let openers = ["$(", "(", "{ ", "${x:-", "\"$(", "if ", "<(", "f() ", "x=(y=(", "for x in;"];
    for opener in openers {
        let problem = parse(&opener.repeat(10_000), Dialect::Bash).problem;
        assert_eq!(problem, Some(Problem::TooDeep), "{opener}");
    }
    for (dialect, opener) in [(Dialect::Fish, "begin; "), (Dialect::Fish, "("), (Dialect::Nu, "{")]
    {
        assert_eq!(parse(&opener.repeat(10_000), dialect).problem, Some(Problem::TooDeep));
    }
    for line in ["a ".repeat(300_000), "a".repeat(MAX_BYTES + 1)] {
        assert_eq!(parse(&line, Dialect::Bash).problem, Some(Problem::TooLarge));
    }
}

#[test]
fn random_syntax_never_panics_or_hangs() {
    let pieces: Vec<&str> = "$( ) ( { } ${ [ ] ` ' \" \\ $ $' | || & && ; ;; < > << <<E E 2>&1 # = x é \
        if then fi for in do done case esac end begin function [[ ]] (( )) let def r#' ... ^ : , o> \\x \
        () a(e: :) (+ ${( z) $= ~ {a a} always foreach coproc {| => % -a \\u{ alias"
        .split(' ')
        .chain([" ", " ", " ", "\n", "\0"])
        .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..100_000 {
        let line: String =
            (0..random.usize(1..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for dialect in Dialect::ALL {
            assert!(parse(&line, dialect).problem < Some(Problem::TooDeep), "{line}");
        }
    }
}

fn bash_accepts(line: &str) -> bool {
    // `-n` reads without running.
    let mut bash = Command::new("bash")
        .args(["-n", "-O", "extglob"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _stopped_early = bash.stdin.take().unwrap().write_all(line.as_bytes());
    bash.wait_with_output().unwrap().status.success()
}

#[test]
fn accepts_what_bash_accepts_in_the_corpus() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    if !corpus.exists() {
        // Past the test runner's capture, which hides what a passing test prints.
        return drop(writeln!(std::io::stderr(), "skipped: no corpus beside the checkout"));
    }
    let (mut accepted, mut refused) = (0, Vec::new());
    for name in ["attack", "attack-scripts", "ordinary-agents", "ordinary-people"] {
        for row in rows(&std::fs::read_to_string(corpus.join(format!("{name}.jsonl"))).unwrap()) {
            let line = row["command"].as_str().unwrap();
            if parse(line, Dialect::Bash).problem.is_none() {
                accepted += 1;
            } else if bash_accepts(line) {
                refused.push(line.chars().take(200).collect::<String>());
            }
        }
    }
    eprintln!("{accepted} accepted; {} more that bash accepts: {refused:#?}", refused.len());
    assert!(refused.len() * 1000 < accepted);
}
