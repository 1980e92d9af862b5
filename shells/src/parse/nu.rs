//! Nushell's statements and pipelines.
//!
//! Only definitions, assignments and `for` get a shape of their own. `if`, `try`, `each` and the
//! rest are calls whose arguments are closures.

use std::ops::Range;

use super::nu_tokens::tokens;
use super::{Parser, is_name_byte, substitution};
use crate::MAX_NODES;
use crate::tree::{
    Assignment, Command, Direction, Kind, List, Pipeline, Problem, Redirect, Source, Word,
};

pub(super) type Span = Range<usize>;

fn is_pipe(token: &str) -> bool {
    token == "|" || token.ends_with(">|")
}

impl<'t> Parser<'t> {
    pub(super) fn nu_text(&self, span: &Span) -> &'t str {
        &self.text[span.clone()]
    }

    pub(super) fn nu_tokens(&mut self, span: Span, blanks: &[u8]) -> Vec<Span> {
        let (mut found, unfinished) = tokens(self.nu_text(&span), blanks);
        if unfinished {
            self.report(Problem::Unfinished);
        }
        if found.len() > MAX_NODES {
            found.truncate(MAX_NODES);
            self.report(Problem::TooLarge);
        }
        found.into_iter().map(|token| span.start + token.start..span.start + token.end).collect()
    }

    /// Inside parentheses a newline does not end a statement.
    pub(super) fn nu_list(&mut self, span: Span, parenthesised: bool) -> List {
        let all = self.nu_tokens(span, if parenthesised { b"\n" } else { b"" });
        let (mut list, mut statement) = (List::new(), Vec::<Span>::new());
        let mut line_ended = false;
        for token in all {
            let text = self.nu_text(&token);
            let continues = statement.last().is_some_and(|last| is_pipe(self.nu_text(last)));
            if text == "\n" {
                line_ended = !continues;
                continue;
            }
            let separates = matches!(text, ";" | "&&" | "||");
            if separates || (line_ended && !is_pipe(text)) {
                list.extend(self.nu_statement(&statement));
                statement.clear();
            }
            line_ended = false;
            if !separates {
                statement.push(token);
            }
        }
        list.extend(self.nu_statement(&statement));
        list
    }

    fn nu_statement(&mut self, tokens: &[Span]) -> Option<Pipeline> {
        let texts: Vec<&str> = tokens.iter().map(|token| self.nu_text(token)).collect();
        let is_operator = |text: &&str| matches!(*text, "=" | "+=" | "++=" | "-=" | "*=" | "/=");
        let operator = texts.iter().take(6).position(is_operator);
        let skip = usize::from(texts.first() == Some(&"export"));
        let kind = match (&texts[skip..], operator) {
            ([], _) => return None,
            (["let" | "mut" | "const", name, ..], Some(at)) => {
                self.nu_assignment(name, &tokens[at + 1..], false)
            }
            ([name, ..], Some(1)) if name.starts_with('$') => {
                self.nu_assignment(name, &tokens[2..], texts[1] != "=")
            }
            (["alias", name, ..], Some(at)) => {
                let body = vec![self.nu_pipeline(&tokens[at + 1..])];
                Kind::Function { name: name.to_string(), body }
            }
            (["def", rest @ .., _], _) => {
                let name = rest.iter().find(|text| !text.starts_with('-')).unwrap_or(&"");
                let body = self.nu_body(tokens.last()?);
                Kind::Function { name: name.trim_matches(['"', '\'']).into(), body }
            }
            (["for", name, "in", _, .., _], _) => {
                let (body, items) = tokens[skip + 3..].split_last()?;
                let items = items.iter().map(|item| self.nu_word(item.clone())).collect();
                let name = name.trim_start_matches('$').into();
                Kind::For { name, items, body: self.nu_body(body) }
            }
            _ => return Some(self.nu_pipeline(tokens)),
        };
        Some(kind.into())
    }

    fn nu_body(&mut self, token: &Span) -> List {
        vec![Kind::Expression(vec![self.nu_word(token.clone())]).into()]
    }

    fn nu_assignment(&mut self, name: &str, value: &[Span], append: bool) -> Kind {
        let name = name.trim_start_matches("$env.").trim_matches(['$', ':']).into();
        let span = value.first().cloned().unwrap_or_default();
        let value = match value {
            [only] if is_value(self.nu_text(only)) => self.nu_word(span),
            _ => Word { parts: vec![substitution(vec![self.nu_pipeline(value)], true)], span },
        };
        Kind::Simple { assignments: vec![Assignment { name, value, append }], words: Vec::new() }
    }

    fn nu_pipeline(&mut self, tokens: &[Span]) -> Pipeline {
        let text = self.text;
        let stages = tokens.split(|token| is_pipe(&text[token.clone()]));
        let commands = stages.filter(|stage| !stage.is_empty()).map(|stage| self.nu_command(stage));
        Pipeline { commands: commands.collect(), ..Pipeline::default() }
    }

    fn nu_command(&mut self, tokens: &[Span]) -> Command {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_expression = false;
        let mut tokens = tokens.iter().cloned();
        while let Some(mut token) = tokens.next().filter(|_| !self.gave_up()) {
            let text = self.nu_text(&token);
            if let Some(direction) = redirection(text) {
                let source = tokens.next().map(|path| Source::File(self.nu_word(path)));
                redirects.extend(source.map(|source| Redirect {
                    descriptor: None,
                    direction,
                    source,
                }));
                continue;
            }
            if words.is_empty() {
                let name_end = text.bytes().position(|byte| !is_name_byte(byte)).unwrap_or(0);
                if name_end > 0 && text[name_end..].starts_with('=') {
                    let value = self.nu_word(token.start + name_end + 1..token.end);
                    assignments.push(Assignment {
                        name: text[..name_end].into(),
                        value,
                        append: false,
                    });
                    continue;
                }
                is_expression = is_value(text);
                token.start += usize::from(text.starts_with('^'));
            }
            words.push(self.nu_word(token));
        }
        let kind = match is_expression {
            true => Kind::Expression(words),
            false => Kind::Simple { assignments, words },
        };
        Command { kind, redirects }
    }
}

fn is_value(token: &str) -> bool {
    token.starts_with(['"', '\'', '$', '(', '[', '{', '-'])
        || token.starts_with("r#")
        || (token.starts_with(|first: char| first.is_ascii_digit()) && !token.starts_with("7z"))
}

fn redirection(token: &str) -> Option<Direction> {
    let streams = token.trim_end_matches('>');
    let known = streams.split('+').all(|stream| matches!(stream, "o" | "out" | "e" | "err"));
    match token.len() - streams.len() {
        1 if known => Some(Direction::Out),
        2 if known => Some(Direction::Append),
        _ => None,
    }
}
