//! The commands in each shell's history file.

use std::borrow::Cow;

use crate::tree::Problem;
use crate::{Dialect, text};

/// Zsh writes a byte that it uses itself as this one, then the byte with bit 5 flipped.
const META: u8 = 0x83;
/// The most lines that one bash entry is taken to span.
const MAX_ENTRY_LINES: usize = 200;

/// Why a file is not a history that can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    /// An SQLite database, as nushell and atuin can keep.
    Sqlite,
    /// Text saved as UTF-16.
    Utf16,
}

/// The shell whose format a file is plainly in. Bare lines could be any shell's.
pub fn detect(file: &[u8]) -> Option<Dialect> {
    let start = text::decode(&file[..file.len().min(64 << 10)]);
    start.trim_start_matches('\u{FEFF}').split(['\n', '\r']).find_map(|line| match line {
        _ if line.starts_with("- cmd: ") => Some(Dialect::Fish),
        _ if after_zsh_stamp(line).is_some() => Some(Dialect::Zsh),
        _ if is_bash_stamp(line) => Some(Dialect::Bash),
        _ => line.contains(r"<\n>").then_some(Dialect::Nu),
    })
}

/// Every command in a history file, oldest first.
pub fn commands(file: &[u8], dialect: Dialect) -> Result<Vec<String>, Unreadable> {
    match file {
        _ if file.starts_with(b"SQLite format 3\0") => return Err(Unreadable::Sqlite),
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..] => {
            return Err(Unreadable::Utf16);
        }
        _ => {}
    }
    let file = file.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(file);
    let ending = if file.contains(&b'\n') { b'\n' } else { b'\r' };
    let lines = file.split(|byte| *byte == ending).map(|line| {
        // A crash can leave a run of NULs before the next entry.
        let line = &line[line.iter().take_while(|byte| **byte == 0).count()..];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if dialect == Dialect::Zsh { unmetafy(line) } else { text::decode(line) }
    });
    let mut commands: Vec<String> = match dialect {
        Dialect::Bash => bash(&lines.collect::<Vec<_>>()),
        Dialect::Zsh => zsh(lines),
        Dialect::Fish => lines.filter_map(|line| line.strip_prefix("- cmd: ").map(fish)).collect(),
        Dialect::Nu => lines.map(|line| line.replace(r"<\n>", "\n")).collect(),
    };
    commands.retain(|command| !command.trim().is_empty());
    Ok(commands)
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_bash_stamp(line: &str) -> bool {
    line.trim_end().strip_prefix('#').is_some_and(|time| time.len() >= 9 && is_number(time))
}

/// A timestamp starts an entry, which may span lines. Shells without timestamps append to the
/// same file, so lines are joined only while the command is unfinished.
fn bash(lines: &[Cow<str>]) -> Vec<String> {
    let is_open = |entry: &str| {
        entry.ends_with('\\')
            || crate::parse(entry, Dialect::Bash).problem == Some(Problem::Unfinished)
    };
    let mut commands = Vec::new();
    for (index, run) in lines.split(|line| is_bash_stamp(line)).enumerate() {
        let most = if index == 0 { 0 } else { run.len().min(MAX_ENTRY_LINES) };
        let span = match most {
            0 | 1 => most,
            _ if !is_open(&run[0]) => 1,
            _ if is_open(&run[..most].join("\n")) => 1,
            _ => (2..most).find(|span| !is_open(&run[..*span].join("\n"))).unwrap_or(most),
        };
        commands.push(run[..span].join("\n"));
        commands.extend(run[span..].iter().map(|line| line.to_string()));
    }
    commands
}

/// The command after `: 1700000000:0;`.
fn after_zsh_stamp(line: &str) -> Option<&str> {
    let (stamp, command) = line.strip_prefix(": ")?.split_once(';')?;
    let (start, seconds) = stamp.trim_start().split_once(':')?;
    (is_number(start) && is_number(seconds)).then_some(command)
}

fn zsh<'a>(lines: impl Iterator<Item = Cow<'a, str>>) -> Vec<String> {
    let mut commands: Vec<String> = Vec::new();
    for line in lines {
        let stamped = after_zsh_stamp(&line);
        match commands.last_mut().filter(|last| last.ends_with('\\') && stamped.is_none()) {
            Some(last) => {
                last.pop();
                last.extend(["\n", &line]);
            }
            None => commands.push(stamped.unwrap_or(&line).into()),
        }
    }
    commands
}

fn unmetafy(line: &[u8]) -> Cow<'_, str> {
    if !line.contains(&META) {
        return text::decode(line);
    }
    let mut bytes = line.iter().copied();
    let next = || {
        bytes
            .next()
            .map(|byte| if byte == META { bytes.next().map_or(byte, |it| it ^ 32) } else { byte })
    };
    let plain: Vec<u8> = std::iter::from_fn(next).collect();
    // Other programs write plain UTF-8 here, in which the same byte is part of a character.
    match (str::from_utf8(&plain), str::from_utf8(line)) {
        (Err(_), Ok(_)) => text::decode(line),
        _ => text::decode(&plain).into_owned().into(),
    }
}

fn fish(escaped: &str) -> String {
    escaped.split(r"\\").map(|part| part.replace(r"\n", "\n")).collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLES: [(Dialect, &[u8], &[&str]); 4] = [
        (
            Dialect::Bash,
            b"ls\n#1700000000\nfor f in *\ndo rm $f\ndone\n#1700000001\npwd\n# note\nid\n#1700000002\necho 'a\ncd\n",
            &["ls", "for f in *\ndo rm $f\ndone", "pwd", "# note", "id", "echo 'a", "cd"],
        ),
        (
            Dialect::Zsh,
            b": 1700000000:0;echo \xe2\x83\xa6\x83\xb2; ls\n: 1700000001:12;a \\\\\nb\nplain \xc4\x83\n",
            &["echo →; ls", "a \\\nb", "plain ă"],
        ),
        (
            Dialect::Fish,
            b"- cmd: printf 'a\\\\n'\\nls\n  when: 1\n  paths:\n    - a\n- cmd: pwd\n  when: 2\n",
            &["printf 'a\\n'\nls", "pwd"],
        ),
        (Dialect::Nu, b"ls | each {<\\n>rm $in.name }\npwd\n", &["ls | each {\nrm $in.name }", "pwd"]),
    ];

    #[test]
    fn each_format_reads_the_same_however_it_was_saved() {
        for (dialect, file, expected) in SAMPLES {
            let lines: Vec<&[u8]> = file.split(|byte| *byte == b'\n').collect();
            let marked = [b"\xEF\xBB\xBF", file].concat();
            let padded = [b"\n\0\0\0", file, b"\n \n"].concat();
            let (crlf, cr) = (lines.join(&b"\r\n"[..]), lines.join(&b'\r'));
            for saved in [file, file.trim_ascii_end(), &marked, &padded, &crlf, &cr] {
                assert_eq!(commands(saved, dialect).unwrap(), expected, "{}", saved.escape_ascii());
            }
            assert_eq!(detect(&marked), Some(dialect));
        }
    }

    #[test]
    fn damage_to_a_file_never_hides_the_entries_after_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for (dialect, file, _) in SAMPLES.into_iter().cycle().take(4000) {
            let mut damaged = file.to_vec();
            for _ in 0..3 {
                damaged[random.usize(4..file.len())] = random.u8(..);
            }
            damaged.extend(if dialect == Dialect::Fish {
                &b"\n\n- cmd: last"[..]
            } else {
                b"\n\n#1700000009\nlast"
            });
            assert_eq!(commands(&damaged, dialect).unwrap().last().unwrap(), "last");
        }
    }

    #[test]
    fn other_files_are_named() {
        assert_eq!(commands(b"SQLite format 3\0..", Dialect::Nu), Err(Unreadable::Sqlite));
        assert_eq!(commands(b"\xFF\xFEl\0s\0", Dialect::Bash), Err(Unreadable::Utf16));
        assert_eq!(detect(b"ls\n#1\n"), None);
    }
}
