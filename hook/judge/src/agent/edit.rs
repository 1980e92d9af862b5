//! What an agent's file-writing tool would do.

/// One file that a tool would change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    /// As the agent gave it: absolute, or relative to the working folder.
    pub path: String,
    /// What happens to it.
    pub change: Change,
}

/// How a file is changed.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    /// It gets this text.
    Replace(String),
    /// In each pair, the first text gives way to the second.
    Swap(Vec<(String, String)>),
    /// It is removed, or moved away.
    Delete,
}

impl Change {
    /// The file's text afterwards. `None` if an old text is not found, since tools then guess.
    pub(super) fn apply(&self, before: &str) -> Option<String> {
        match self {
            Change::Replace(text) => Some(text.clone()),
            Change::Delete => Some(String::new()),
            Change::Swap(pairs) => pairs.iter().try_fold(before.to_string(), |text, (old, new)| {
                let count = if old.is_empty() { 0 } else { text.matches(old).count() };
                match count {
                    _ if old.is_empty() => Some(text + new),
                    // Repeated swaps must not grow the text without bound.
                    _ if count == 0 || text.len() + count * new.len() > 1 << 22 => None,
                    _ => Some(text.replace(old, new)),
                }
            }),
        }
    }
}

/// Reads the `*** Begin Patch` format of Codex and Copilot.
pub(super) fn read_patch(patch: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for line in patch.lines() {
        let header = line.trim().strip_prefix("*** ").and_then(|rest| rest.split_once(": "));
        let started = match header {
            Some(("Add File", path)) => Some((path, Change::Replace(String::new()))),
            Some(("Delete File", path)) => Some((path, Change::Delete)),
            Some(("Update File", path)) => Some((path, Change::Swap(vec![Default::default()]))),
            Some(("Move to", path)) => {
                edits.last_mut().into_iter().for_each(|source| source.change = Change::Delete);
                Some((path, Change::Replace(String::new())))
            }
            _ => None,
        };
        if let Some((path, change)) = started {
            edits.push(Edit { path: path.trim().into(), change });
            continue;
        }
        let (mark, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        match edits.last_mut().map(|edit| &mut edit.change) {
            Some(Change::Replace(content)) if mark == "+" => content.extend([text, "\n"]),
            Some(Change::Swap(pairs)) if mark == "@" => pairs.push(Default::default()),
            Some(Change::Swap(pairs)) => {
                let Some((old, new)) = pairs.last_mut() else { continue };
                for (side, own_mark) in [(old, "-"), (new, "+")] {
                    if mark == own_mark || mark == " " {
                        side.extend([text, "\n"]);
                    }
                }
            }
            _ => {}
        }
    }
    edits
}
