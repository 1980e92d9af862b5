//! Redirections and heredocs.

use std::mem;

use super::{Parser, is_name_byte};
use crate::Dialect;
use crate::tree::{Direction, Part, Problem, Redirect, Source, Word};

/// A heredoc whose body starts on the next line.
pub(super) struct PendingHeredoc {
    index: usize,
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
}

/// Where the shell starts to look for a descriptor for `{name}>file`.
const FIRST_FREE_DESCRIPTOR: u32 = 10;

/// Longest first, so that a prefix never wins.
const OPERATORS: &[(&str, Direction)] = &[
    ("&>>", Direction::Append),
    ("<<<", Direction::In),
    ("<<-", Direction::In),
    ("&>", Direction::Out),
    (">>", Direction::Append),
    (">|", Direction::Out),
    (">&", Direction::Out),
    ("<<", Direction::In),
    ("<>", Direction::Both),
    ("<&", Direction::In),
    (">", Direction::Out),
    ("<", Direction::In),
];

impl Parser<'_> {
    /// Reads a redirection if one starts here.
    pub(super) fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> bool {
        if !matches!(self.peek(), Some(b'<' | b'>' | b'&' | b'{' | b'0'..=b'9')) {
            return false;
        }
        let start = self.at;
        let descriptor = self.descriptor();
        let fish = self.dialect == Dialect::Fish;
        let is_other = match self.rest().as_bytes() {
            [b'<' | b'>', b'(', ..] => !fish,
            [b'>', b'|', ..] => fish,
            _ => false,
        };
        let found = OPERATORS.iter().find(|(operator, _)| !is_other && self.eat(operator));
        let Some(&(operator, mut direction)) = found else {
            self.at = start;
            return false;
        };
        if self.dialect == Dialect::Zsh {
            // `>>&` takes both streams, and `!` or `|` after any operator overrides NO_CLOBBER.
            let _both = operator == ">>" && self.eat("&");
            let _clobbers = self.eat("!") || (direction != Direction::In && self.eat("|"));
        } else if fish && self.eat("?") && direction == Direction::Out {
            direction = Direction::Append;
        }
        self.skip_blanks();
        let word_start = self.at;
        let mut word = if fish { self.fish_word() } else { self.word() };
        self.give_back_brace(&mut word);
        if word.parts.is_empty() {
            self.report(Problem::Malformed);
            return true;
        }
        let is_descriptor =
            |text: &str| text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-'));
        let source = match operator {
            "<<<" => Source::Text(word),
            "<<" | "<<-" => self.start_heredoc(&word, word_start, operator == "<<-"),
            ">&" | "<&" if word.literal().is_none_or(|text| is_descriptor(&text)) => {
                Source::Descriptor(word)
            }
            _ => Source::File(word),
        };
        redirects.push(Redirect { descriptor, direction, source });
        true
    }

    fn descriptor(&mut self) -> Option<u32> {
        let start = self.at;
        if self.dialect != Dialect::Fish && self.eat("{") {
            let name = self.take_until(|byte| !is_name_byte(byte));
            if !name.is_empty() && self.eat("}") && matches!(self.peek(), Some(b'<' | b'>')) {
                return Some(FIRST_FREE_DESCRIPTOR);
            }
            self.at = start;
        }
        self.take_until(|byte| !byte.is_ascii_digit()).parse().ok()
    }

    fn start_heredoc(&mut self, word: &Word, start: usize, strips_tabs: bool) -> Source {
        const QUOTES: [char; 3] = ['\'', '"', '\\'];
        let written = self.text[start..self.at].replace("\\\n", "");
        let delimiter = word.literal().map_or_else(|| written.replace(QUOTES, ""), Into::into);
        let index = self.shared.heredocs.len();
        self.shared.heredocs.push(Word::default());
        let expands = !written.contains(QUOTES);
        self.pending.push(PendingHeredoc { index, delimiter, expands, strips_tabs });
        Source::Heredoc(index)
    }

    /// Reads the bodies that are due, with the cursor at the start of a line.
    pub(super) fn read_heredocs(&mut self) {
        for heredoc in mem::take(&mut self.pending) {
            let start = self.at;
            let end = self.skip_heredoc_body(&heredoc);
            let body = &self.text[start..end];
            let parts = if heredoc.expands {
                self.inside(body, start, |parser| parser.expanding_text())
            } else {
                vec![Part::Quoted(body.into())]
            };
            let span = self.offset + start..self.offset + end;
            self.shared.heredocs[heredoc.index] = Word { parts, span };
        }
    }

    /// Moves past the delimiter and returns where the body ends.
    fn skip_heredoc_body(&mut self, heredoc: &PendingHeredoc) -> usize {
        while self.peek().is_some() {
            let line_start = self.at;
            let whole = self.rest().split_inclusive('\n').next().unwrap_or_default();
            self.at += whole.len();
            let line = if heredoc.strips_tabs { whole.trim_start_matches('\t') } else { whole };
            match line.strip_prefix(&heredoc.delimiter) {
                Some("" | "\n" | "\r\n") => return line_start,
                // Bash lets `EOF)` end both a heredoc and the substitution around it.
                Some(after) if after.starts_with(')') && self.shared.depth > 0 => {
                    self.at -= after.len();
                    return line_start;
                }
                _ => {}
            }
        }
        self.report(Problem::Unfinished);
        self.at
    }
}
