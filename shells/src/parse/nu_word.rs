//! Nushell's values: strings, variables, lists, records and closures.

use super::nu::Span;
use super::nu_tokens::enclosed_length;
use super::{Parser, is_name_byte, push_bare, push_quoted, substitution};
use crate::tree::{Modifier, Part, Word};

impl Parser<'_> {
    pub(super) fn nu_word(&mut self, mut span: Span) -> Word {
        if matches!(self.nu_text(&span).as_bytes(), [b'.', b'.', b'.', b'$' | b'(' | b'[', ..]) {
            span.start += 3;
        }
        let parts = self.nested(|parser| parser.nu_parts(span.clone()));
        Word { parts, span }
    }

    fn nu_parts(&mut self, span: Span) -> Vec<Part> {
        let text = self.nu_text(&span);
        // The inside of a token that has `opener` bytes before it and may lack its closer.
        let inside = |opener: usize, closer: char| {
            let closed = text.len() > opener && text.ends_with(closer);
            span.start + opener..span.end - usize::from(closed)
        };
        match text.as_bytes() {
            [b'[', ..] => vec![Part::List(self.nu_items(inside(1, ']'), b"\n,;"))],
            [b'{', ..] => vec![self.nu_braces(inside(1, '}'))],
            [b'$', b'"', ..] => self.nu_interpolation(inside(2, '"'), true),
            [b'$', b'\'', ..] => self.nu_interpolation(inside(2, '\''), false),
            [b'$', ..] if !text.contains('(') => vec![variable(&text[1..])],
            [b'r', b'#', ..] => {
                vec![Part::Quoted(text[1..].trim_matches('#').trim_matches('\'').into())]
            }
            _ => self.nu_bare(span),
        }
    }

    fn nu_items(&mut self, span: Span, blanks: &[u8]) -> Vec<Word> {
        self.nu_tokens(span, blanks).into_iter().map(|item| self.nu_word(item)).collect()
    }

    fn nu_braces(&mut self, mut span: Span) -> Part {
        let text = self.nu_text(&span);
        let trimmed = text.trim_start();
        let mut parameters = Vec::new();
        if let Some((list, body)) = trimmed.strip_prefix('|').and_then(|rest| rest.split_once('|'))
        {
            let start = span.end - trimmed.len() + 1;
            let declared = self.nu_parameters(start..start + list.len());
            parameters = declared.into_iter().map(|parameter| parameter.name.into()).collect();
            span.start = span.end - body.len();
        } else if starts_with_key(trimmed) {
            let fields = Part::List(self.nu_items(span, b"\n,:"));
            return Part::Opaque(vec![fields]);
        }
        Part::Closure { parameters, body: self.nu_list(span, false) }
    }

    /// Reads `( … )` at the start of `span`, and returns where it ends.
    fn nu_subexpression(&mut self, span: Span, parts: &mut Vec<Part>) -> usize {
        let length = enclosed_length(self.nu_text(&span).as_bytes());
        let end = length.map_or(span.end, |length| span.start + length);
        let inner = span.start + 1..end - usize::from(length.is_some());
        let body = self.nested(|parser| parser.nu_list(inner, true));
        parts.push(substitution(body, true));
        end
    }

    fn nu_interpolation(&mut self, span: Span, escapes: bool) -> Vec<Part> {
        let mut parts = vec![Part::Quoted(String::new())];
        let mut at = span.start;
        while let Some(character) = self.text[at..span.end].chars().next() {
            if character == '(' {
                at = self.nu_subexpression(at..span.end, &mut parts);
                continue;
            }
            let mut length = character.len_utf8();
            if escapes && character == '\\' {
                let escaped = &self.text[at + 1..span.end];
                length += match code_point(escaped) {
                    Some((_, taken)) => taken,
                    None => escaped.chars().next().map_or(0, char::len_utf8),
                };
            }
            let piece = &self.text[at..at + length];
            push_quoted(&mut parts, &if escapes { unescape(piece) } else { piece.into() });
            at += length;
        }
        parts
    }

    fn nu_bare(&mut self, span: Span) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut at = span.start;
        while at < span.end && !self.gave_up() {
            self.count_node();
            let rest = &self.text[at..span.end];
            let plain = rest.find(['(', '"', '\'', '`']).unwrap_or(rest.len());
            if plain > 0 {
                push_bare(&mut parts, &rest[..plain]);
                at += plain;
            } else if rest.starts_with('(') {
                at = self.nu_subexpression(at..span.end, &mut parts);
            } else {
                let length = enclosed_length(rest.as_bytes());
                let inner = &rest[1..length.map_or(rest.len(), |length| length - 1)];
                match rest.as_bytes()[0] {
                    b'"' => push_quoted(&mut parts, &unescape(inner)),
                    b'`' => push_bare(&mut parts, inner),
                    _ => push_quoted(&mut parts, inner),
                }
                at += length.unwrap_or(rest.len());
            }
        }
        parts
    }
}

fn starts_with_key(text: &str) -> bool {
    let length = match text.as_bytes() {
        bytes @ [b'"' | b'\'' | b'(', ..] => enclosed_length(bytes),
        bytes => bytes.iter().position(|byte| !is_name_byte(*byte) && !b"-$".contains(byte)),
    };
    length.is_some_and(|length| text[length..].trim_start().starts_with(':'))
}

fn variable(path: &str) -> Part {
    let mut steps = path.split('.').map(|step| step.trim_end_matches('?'));
    let (name, field) = match (steps.next().unwrap_or_default(), steps.next()) {
        ("env", Some(name)) => (name, steps.next()),
        ("nu", Some("home-path" | "home-dir")) => ("HOME", None),
        other => other,
    };
    // A row's `name` is the file that it describes; any other field is not.
    let modifier = match field {
        None | Some("name") => Modifier::None,
        Some(_) => Modifier::Other(Vec::new()),
    };
    Part::Variable { name: name.into(), quoted: true, modifier }
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let mut next = || match characters.next()? {
        '\\' if let Some((character, taken)) = code_point(characters.as_str()) => {
            characters.nth(taken - 1);
            Some(character)
        }
        '\\' => characters.next().map(|escaped| match escaped {
            'n' => '\n',
            't' => '\t',
            other => other,
        }),
        plain => Some(plain),
    };
    std::iter::from_fn(&mut next).collect()
}

/// The character that a leading `u{72}` names, and how many bytes name it.
fn code_point(text: &str) -> Option<(char, usize)> {
    let digits = text.strip_prefix("u{")?;
    let count = digits.bytes().take(7).position(|byte| byte == b'}')?;
    let code = u32::from_str_radix(&digits[..count], 16).ok()?;
    Some((char::from_u32(code)?, count + 3))
}
