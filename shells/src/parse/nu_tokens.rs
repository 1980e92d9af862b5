//! Cutting nushell text into tokens. Anything in brackets or quotes stays one token.

use std::ops::Range;

/// The tokens of `text` without its comments, and whether a bracket or quote is still open.
/// The bytes in `blanks` separate tokens as spaces do.
#[cfg(feature = "nu-lexer")]
pub(super) fn tokens(text: &str, blanks: &[u8]) -> (Vec<Range<usize>>, bool) {
    let (tokens, error) = nu_parser::lex(text.as_bytes(), 0, blanks, &[], true);
    let spans = tokens.iter().map(|token| token.span.start..token.span.end.min(text.len()));
    (spans.filter(|span| text.get(span.clone()).is_some()).collect(), error.is_some())
}

/// A plainer lexer for builds without nushell's own. It does not know raw strings.
#[cfg(not(feature = "nu-lexer"))]
pub(super) fn tokens(text: &str, blanks: &[u8]) -> (Vec<Range<usize>>, bool) {
    let bytes = text.as_bytes();
    let is_blank = |byte: u8| b" \t\r".contains(&byte) || blanks.contains(&byte);
    let (mut spans, mut at, mut unfinished) = (Vec::new(), 0, false);
    while at < bytes.len() {
        let start = at;
        match bytes[at] {
            byte if is_blank(byte) => at += 1,
            b'#' => at += text[at..].find('\n').unwrap_or(text.len() - at),
            b'\n' | b';' | b'|' => {
                at += 1;
                spans.push(start..at);
            }
            _ => {
                while at < bytes.len() && !is_blank(bytes[at]) && !b"\n;|".contains(&bytes[at]) {
                    let length = match bytes[at] {
                        b'(' | b'[' | b'{' | b'"' | b'\'' | b'`' => enclosed_length(&bytes[at..]),
                        _ => Some(1),
                    };
                    unfinished |= length.is_none();
                    at = length.map_or(bytes.len(), |length| at + length);
                }
                spans.push(start..at);
            }
        }
    }
    (spans, unfinished)
}

/// The length of the bracketed or quoted text that `bytes` starts with, if it is closed.
pub(super) fn enclosed_length(bytes: &[u8]) -> Option<usize> {
    let (mut open, mut quote, mut escaped) = (0_usize, None, false);
    for (index, &byte) in bytes.iter().enumerate() {
        match (quote, byte) {
            _ if escaped => escaped = false,
            (Some(b'"'), b'\\') => escaped = true,
            (Some(closer), _) if closer == byte => quote = None,
            (Some(_), _) => {}
            (None, b'"' | b'\'' | b'`') => quote = Some(byte),
            (None, b'#') if index > 0 && bytes[index - 1].is_ascii_whitespace() => {
                quote = Some(b'\n');
            }
            (None, b'(' | b'[' | b'{') => open += 1,
            (None, b')' | b']' | b'}') => open = open.saturating_sub(1),
            (None, _) => {}
        }
        if open == 0 && quote.is_none() {
            return Some(index + 1);
        }
    }
    None
}
