//! Bare `balk check`: the verdict follows the line as it is typed, and nothing is ever run.

use std::io::stdout;
use std::sync::Arc;

use reedline::{
    DefaultPrompt, DefaultPromptSegment, ExampleHighlighter, Hinter, History, Reedline, Signal,
};

use super::{Checker, Line};
use crate::failure::Outcome;
use crate::prompt::{Style, print};

/// Shows the verdict where a completion would be hinted, and offers none to accept.
struct Preview {
    checker: Arc<Checker>,
    /// Moving the cursor repaints too, and judging may start git.
    last: (String, String),
}

impl Hinter for Preview {
    fn handle(&mut self, line: &str, _: usize, _: &dyn History, _: bool, _: &str) -> String {
        if self.last.0 != line {
            self.last = (line.into(), format!("\n{}", explain(&self.checker, line, 2).trim_end()));
        }
        self.last.1.clone()
    }

    fn complete_hint(&self) -> String {
        String::new()
    }

    fn next_hint_token(&self) -> String {
        String::new()
    }
}

fn explain(checker: &Checker, command: &str, reasons: usize) -> String {
    if command.trim().is_empty() {
        return String::new();
    }
    let judgement = checker.judge(Line { command, ..Line::default() });
    checker.explain(&judgement, Style::of(&stdout()), reasons)
}

pub(super) fn run(checker: Checker) -> Outcome {
    let name = format!("check {}", checker.options.dialect.name());
    let prompt = DefaultPrompt::new(DefaultPromptSegment::Basic(name), DefaultPromptSegment::Empty);
    let checker = Arc::new(checker);
    let preview = Preview { checker: checker.clone(), last: Default::default() };
    let mut plain = ExampleHighlighter::default();
    plain.change_colors(
        nu_ansi_term::Color::Default,
        nu_ansi_term::Color::Default,
        nu_ansi_term::Color::Default,
    );
    let mut editor = Reedline::create()
        .with_hinter(Box::new(preview))
        .with_highlighter(Box::new(plain))
        .with_ansi_colors(std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()))
        .use_bracketed_paste(true);
    print("Type a command to see its verdict. Nothing is run or stored. Ctrl-D leaves.\n")?;
    loop {
        match editor.read_line(&prompt)? {
            Signal::Success(line) if matches!(line.trim(), "exit" | "quit") => return Ok(0),
            Signal::Success(line) => print(&explain(&checker, &line, 20))?,
            Signal::CtrlC(line) if !line.is_empty() => {}
            _ => return Ok(0),
        }
    }
}
