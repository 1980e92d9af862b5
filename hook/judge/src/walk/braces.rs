//! Brace expansion, bounded.

/// The most words that one word may become.
pub(super) const MAX_WORDS: usize = 10_000;
const MAX_DEPTH: usize = 32;

/// Stand in for the unquoted `{`, `,` and `}` of a word while it is put together, so that quoted
/// ones stay text. They are noncharacters, which no real text holds.
const MARKS: [(char, char); 3] = [('{', '\u{FDD0}'), (',', '\u{FDD1}'), ('}', '\u{FDD2}')];
const OPEN: char = MARKS[0].1;
const COMMA: char = MARKS[1].1;
const CLOSE: char = MARKS[2].1;

pub(super) fn mark(text: &str) -> String {
    text.chars().map(|c| MARKS.iter().find(|pair| pair.0 == c).map_or(c, |pair| pair.1)).collect()
}

fn unmark(text: &str) -> String {
    text.chars().map(|c| MARKS.iter().find(|pair| pair.1 == c).map_or(c, |pair| pair.0)).collect()
}

/// The words that a marked word becomes, or `None` if they are too many. `any` is written for a
/// range that is too long to spell out.
pub(super) fn expand(marked: &str, any: char) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut work = 0;
    expand_into(marked, any, 0, &mut words, &mut work).map(|()| words)
}

fn expand_into(
    text: &str,
    any: char,
    depth: usize,
    words: &mut Vec<String>,
    work: &mut usize,
) -> Option<()> {
    *work += text.len();
    if depth > MAX_DEPTH || words.len() >= MAX_WORDS || *work > 4 << 20 {
        return None;
    }
    // For each open brace: where it is, and whether it has a comma of its own.
    let mut open: Vec<(usize, bool)> = Vec::new();
    for (at, character) in text.char_indices() {
        match (character, open.last_mut()) {
            (OPEN, _) => open.push((at, false)),
            (COMMA, Some(innermost)) => innermost.1 = true,
            (CLOSE, Some(&mut (start, has_comma))) => {
                open.pop();
                let inner = &text[start + OPEN.len_utf8()..at];
                let choices = if has_comma {
                    Some(inner.split(COMMA).map(String::from).collect())
                } else {
                    range(inner, any, words.len())
                };
                let Some(choices) = choices else { continue };
                let (before, after) = (&text[..start], &text[at + CLOSE.len_utf8()..]);
                return choices.iter().try_for_each(|choice: &String| {
                    expand_into(&format!("{before}{choice}{after}"), any, depth + 1, words, work)
                });
            }
            _ => {}
        }
    }
    words.push(unmark(text));
    Some(())
}

/// A long range of numbers or letters names nothing grave, so it becomes one unknown piece.
fn range(inner: &str, any: char, so_far: usize) -> Option<Vec<String>> {
    let (from, to) = inner.get(..inner.len().min(48))?.split_once("..")?;
    let letter = |text: &str| matches!(text.as_bytes(), [byte] if byte.is_ascii_alphabetic());
    let room = if so_far < 1000 { 1000 } else { 0 };
    match (from.parse::<i32>(), to.parse::<i32>()) {
        (Ok(a), Ok(b)) if a.abs_diff(b) < room => {
            let width = if from.starts_with('0') { from.len() } else { 0 };
            Some((a.min(b)..=a.max(b)).map(|number| format!("{number:0width$}")).collect())
        }
        _ if letter(from) && letter(to) && room > 0 => {
            let (a, b) = (from.chars().next()?, to.chars().next()?);
            Some((a.min(b)..=a.max(b)).map(String::from).collect())
        }
        (Ok(_), _) => Some(vec![any.into()]),
        _ => letter(from).then(|| vec![any.into()]),
    }
}
