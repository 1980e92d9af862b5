//! Shell patterns, matched without backtracking blow-ups.

use crate::{Entry, World};

/// The most paths that one pattern expands to, and the most folders listed for it.
pub const MAX_MATCHES: usize = 20_000;

/// Whether a text holds `*`, `?` or a bracket class.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?']) || text.find('[').is_some_and(|open| text[open..].contains(']'))
}

/// Whether `text` matches `pattern`, in which `*` also crosses `/`.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text);
    let mut retry: Option<(&str, &str)> = None;
    while let Some(character) = text.chars().next() {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, retry) = (rest, Some((rest, text)));
        } else if let Some(rest) = match_one(pattern, character) {
            (pattern, text) = (rest, &text[character.len_utf8()..]);
        } else if let Some((after_star, from)) = retry {
            (pattern, text) = (after_star, &from[from.ceil_char_boundary(1)..]);
            retry = Some((pattern, text));
        } else {
            return false;
        }
    }
    pattern.bytes().all(|byte| byte == b'*')
}

/// The rest of the pattern, if its first element matches the character.
fn match_one(pattern: &str, character: char) -> Option<&str> {
    let first = pattern.chars().next()?;
    let rest = &pattern[first.len_utf8()..];
    match (first, rest.split_once(']')) {
        ('[', Some((class, after))) if !class.is_empty() => {
            let members: Vec<char> = class.trim_start_matches(['!', '^']).chars().collect();
            let in_range = |run: &[char]| run[1] == '-' && (run[0]..=run[2]).contains(&character);
            let found = members.contains(&character) || members.windows(3).any(in_range);
            (found != class.starts_with(['!', '^'])).then_some(after)
        }
        _ => (first == '?' || first == character).then_some(rest),
    }
}

/// The existing paths that an absolute pattern matches. `None` if the world cannot list them or
/// there are more than [`MAX_MATCHES`].
pub fn expand(pattern: &str, world: &dyn World) -> Option<Vec<String>> {
    if world.entry("/") == Entry::Unknown {
        return None;
    }
    let mut found = vec![String::new()];
    let mut budget = MAX_MATCHES;
    let mut pieces = pattern.split('/').filter(|piece| !piece.is_empty()).peekable();
    while let Some(piece) = pieces.next() {
        if !is_pattern(piece) {
            found.iter_mut().for_each(|path| *path = format!("{path}/{piece}"));
            continue;
        }
        let any_depth = piece == "**" && pieces.peek().is_some();
        let mut folders = std::mem::take(&mut found);
        while let Some(folder) = folders.pop() {
            let names = world.list(if folder.is_empty() { "/" } else { &folder });
            for name in names.unwrap_or_default() {
                budget = budget.checked_sub(1)?;
                if (name.starts_with('.') && !piece.starts_with('.')) || !matches(piece, &name) {
                    continue;
                }
                let path = format!("{folder}/{name}");
                if !any_depth {
                    found.push(path);
                } else if world.entry(&path) == Entry::Folder {
                    folders.push(path);
                }
            }
            if any_depth {
                found.push(folder);
            }
        }
    }
    found.retain(|path| world.entry(path) != Entry::Missing);
    found.sort_unstable();
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_match_as_in_a_shell() {
        assert!(matches("release/*", "release/1.2"));
        assert!(matches("*.t[a-z]t", "né.txt"));
        assert!(matches(".[!.]*", ".ssh"));
        assert!(!matches(".[!.]*", ".."));
        assert!(!matches("a*b", "acbd"));
        assert!(!matches(&"a*".repeat(40), &"a".repeat(39)));
    }
}
