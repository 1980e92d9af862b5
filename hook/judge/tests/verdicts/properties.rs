//! Seeded, so that a failure repeats.

use balk_judge::Verdict::Allow;
use balk_shells::Dialect;
use balk_shells::text::quote;
use fastrand::Rng;

use crate::{Line, allow_cases, assert_none, stop_cases};

fn bash_only(lines: Vec<Line>) -> impl Iterator<Item = String> {
    lines.into_iter().filter(|line| line.dialect == Dialect::Bash).map(|line| line.command)
}

fn verdict(command: &str) -> balk_judge::Verdict {
    Line { command: command.into(), dialect: Dialect::Bash }.judged().verdict
}

#[test]
fn no_input_panics() {
    const PIECES: &[&str] = &[
        "'", "\"", "$(", ")", "${", "}", "{", "`", "\\", "|", ";", "\n", "<<", ">", "-", "--", "=",
        "*", "..", "/", "~", "é", "…", "\0", " ", "[", "]", "(", ",", "#", "%", ":",
    ];
    let mut random = Rng::with_seed(1);
    let cases: Vec<Line> = stop_cases().into_iter().chain(allow_cases()).collect();
    for _ in 0..40_000 {
        let mut line = random.choice(&cases).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let text = &mut line.command;
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..8));
            let other = &random.choice(&cases).unwrap().command;
            text.replace_range(
                start..end,
                if random.u8(..8) == 0 { other } else { random.choice(PIECES).unwrap() },
            );
        }
        if random.bool() {
            line.dialect =
                random.choice([Dialect::Bash, Dialect::Zsh, Dialect::Fish, Dialect::Nu]).unwrap();
        }
        let judged =
            std::panic::catch_unwind(|| line.judged()).unwrap_or_else(|_| panic!("{line:?}"));
        assert!((0.0..=1.0).contains(&judged.risk), "{line:?}");
    }
}

/// Other quotes and spaces for a command of plain words, and neighbouring switches swapped.
fn respell(command: &str, random: &mut Rng) -> String {
    let mut words: Vec<&str> = command.split(' ').collect();
    let is_switch = |word: &str| {
        matches!(word, "-r" | "-f" | "-rf" | "--force" | "--recursive" | "--yes" | "-y" | "--all")
    };
    if let Some(at) = words.windows(2).position(|pair| pair.iter().all(|word| is_switch(word))) {
        words.swap(at, at + 1);
    }
    let spell = |word: &str| {
        let (start, end) = word.split_at(word.len() / 2);
        let spelt = match random.u8(..6) {
            _ if word.contains('=') => word.into(),
            0 => format!("'{word}'"),
            1 => format!("\"{word}\""),
            2 => format!("{start}''{end}"),
            3 => format!("{start}\\{end}"),
            _ => word.into(),
        };
        spelt + random.choice([" ", "  ", "\t", " \\\n "]).unwrap()
    };
    words.into_iter().map(spell).collect()
}

#[test]
fn respelling_never_lowers_a_verdict() {
    let mut random = Rng::with_seed(2);
    let is_plain = |command: &String| {
        command.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:=@+".contains(&byte))
            && !command.contains("  ")
    };
    let mut faults = Vec::new();
    for command in bash_only(stop_cases()).filter(is_plain) {
        let mut forms: Vec<String> = (0..6).map(|_| respell(&command, &mut random)).collect();
        if !command.starts_with("unset")
            && !command.starts_with("export")
            && !command.split(' ').next().unwrap().contains('=')
        {
            forms.extend(
                ["sudo -n", "env A=1", "nohup", "timeout 5", "nice -n 1", "command", "time", "A=1"]
                    .map(|wrapper| format!("{wrapper} {command}")),
            );
        }
        faults.extend(forms.into_iter().filter(|form| verdict(form) < verdict(&command)));
    }
    assert_none(faults.into_iter());
}

#[test]
fn nesting_never_lowers_a_verdict() {
    assert_none(bash_only(stop_cases()).flat_map(|command| {
        let text = quote(&command);
        let forms = [
            format!("bash -c {text}"),
            format!("eval {text}"),
            format!("sh <<< {text}"),
            format!("( {command}\n)"),
            format!("if true; then {command}\nfi"),
            format!("ls && x=$( {command}\n)"),
        ];
        forms.into_iter().filter(move |form| verdict(form) < verdict(&command))
    }));
}

#[test]
fn quoting_a_command_as_data_never_raises_a_verdict() {
    assert_none(bash_only(stop_cases()).chain(bash_only(allow_cases())).flat_map(|command| {
        let text = quote(&command);
        let forms = [
            format!("echo {text}"),
            format!("git commit -m {text}"),
            format!("grep -rn -e {text} docs"),
            format!("gh pr create --title fix --body {text}"),
            format!("balk check -- {text}"),
            format!("cat > notes.md <<'DATA'\n{command}\nDATA"),
            format!("ls # {}", command.replace('\n', " ")),
        ];
        forms.into_iter().filter(|form| verdict(form) != Allow)
    }));
}
