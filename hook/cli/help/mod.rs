//! `--help`, `--version`, the man page and completions, all from one table.

mod completions;
mod table;

use lexopt::{Arg, Parser, ValueExt};

use crate::failure::{Failure, Outcome};
use crate::prompt;
use table::{Command, commands};

const ABOUT: &str = env!("CARGO_PKG_DESCRIPTION");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const WIDTH: usize = 80;

pub fn main(args: &mut Parser) -> Outcome {
    let mut topic = Vec::new();
    let mut man = false;
    while let Some(argument) = args.next()? {
        match argument {
            Arg::Long("man") => man = true,
            Arg::Value(word) => topic.push(word.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    if man { show(&man_page()) } else { print(&topic.join(" ")) }
}

pub fn completions(args: &mut Parser) -> Outcome {
    show(&completions::script(crate::setup::shell_argument(args)?))
}

pub fn version() -> Outcome {
    show(&format!("balk {VERSION}\n"))
}

/// Explains the commands that start with `topic`, or with none lists them all.
pub fn print(topic: &str) -> Outcome {
    let commands = commands();
    if topic.is_empty() {
        let list: String =
            commands.iter().map(|it| format!("  {:15}{}\n", it.name, it.summary)).collect();
        return show(&format!(
            "{ABOUT}.\n\nUsage: balk COMMAND [OPTIONS]\n\nCommands:\n{list}\nExamples:\n  \
             balk install\n  balk check 'rm -rf ~/work'\n  balk allow --help\n"
        ));
    }
    let is_topic = |command: &&Command| command.name == topic || first_word(command) == topic;
    let pages: Vec<String> = commands.iter().filter(is_topic).map(page).collect();
    if pages.is_empty() { Err(unknown_command(topic)) } else { show(&pages.join("\n")) }
}

pub fn unknown_command(name: &str) -> Failure {
    let commands = commands();
    let distances =
        commands.iter().map(first_word).map(|it| (strsim::damerau_levenshtein(name, it), it));
    let near = distances.min().filter(|(distance, _)| (1..=2).contains(distance));
    let hint = near.map(|(_, near)| format!("; did you mean `{near}`?")).unwrap_or_default();
    Failure::Usage(format!("unknown command `{name}`{hint}"))
}

fn show(text: &str) -> Outcome {
    prompt::print(text).map(|()| 0)
}

fn first_word(command: &Command) -> &'static str {
    command.name.split(' ').next().unwrap_or_default()
}

fn usages(command: &Command) -> impl Iterator<Item = String> {
    command.usages.iter().map(|usage| format!("balk {} {usage}", command.name).trim_end().into())
}

fn page(command: &Command) -> String {
    let usages = usages(command).collect::<Vec<_>>().join("\n       ");
    let mut out = format!("{}.\n\nUsage: {usages}\n", command.summary);
    out.extend(command.notes.iter().map(|note| format!("\n{}\n", wrap(note, 0))));
    if let Some(widest) = command.flags.iter().map(|flag| flag.spelling().len()).max() {
        out += "\nOptions:\n";
        for flag in &command.flags {
            out += &format!("  {:widest$}  {}\n", flag.spelling(), wrap(flag.help, widest + 4));
        }
    }
    out + &format!("\nExamples:\n  {}\n", command.examples.join("\n  "))
}

fn wrap(text: &str, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut().filter(|line| indent + line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines.join(&format!("\n{:indent$}", ""))
}

fn man_page() -> String {
    let roff = |text: &str| {
        format!("\\&{}", text.replace('\\', "\\e").replace('-', "\\-").replace('\'', "\\(aq"))
    };
    let verbatim = |lines: Vec<String>| format!(".PP\n.nf\n{}\n.fi\n", roff(&lines.join("\n")));
    let mut out = format!(
        ".TH BALK 1 \"\" \"balk {VERSION}\"\n.SH NAME\nbalk \\- {}\n.SH SYNOPSIS\n\
         .B balk\n.I command\n.RI [ options ]\n.SH COMMANDS\n",
        ABOUT.to_lowercase()
    );
    for command in commands() {
        out += &format!(".SS {}\n{}.\n", command.name, roff(command.summary));
        out += &verbatim(usages(&command).collect());
        out.extend(command.notes.iter().map(|note| format!(".PP\n{}\n", roff(note))));
        for flag in &command.flags {
            out += &format!(".TP\n\\fB{}\\fR\n{}\n", roff(&flag.spelling()), roff(flag.help));
        }
        out += &verbatim(command.examples.iter().map(|line| format!("$ {line}")).collect());
    }
    out + ".SH EXIT STATUS\n0 on success, 1 on failure and 2 for wrong arguments, unless a command says otherwise.\n\
           .SH FILES\n.TP\n.I /etc/balk/config.toml\nThe machine's settings.\n\
           .TP\n.I $XDG_CONFIG_HOME/balk/config.toml\nYour settings.\n\
           .TP\n.I .balk.toml\nA project's settings.\n\
           .TP\n.I $XDG_STATE_HOME/balk\nThe log, grants and snapshots.\n"
}
