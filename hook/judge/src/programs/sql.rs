//! Statements of SQL, Redis and Mongo that destroy data.

use crate::risk::{GRAVE, MINOR, SERIOUS};
use crate::{Rule, rules};

/// One destructive statement.
pub(super) struct Loss {
    pub rule: &'static Rule,
    pub risk: f64,
    /// What it does, up to the name.
    pub does: String,
    pub name: String,
}

fn loss(rule: &'static Rule, risk: f64, does: &str, name: &str) -> Option<Loss> {
    Some(Loss { rule, risk, does: does.into(), name: name.into() })
}

/// The words of each statement. A string literal is one word, `'`, and comments are dropped.
fn statements(text: &str) -> Vec<Vec<&str>> {
    let (mut all, mut rest) = (vec![Vec::new()], text);
    while let Some(first) = rest.chars().next() {
        let until = |closer: &str, from: usize| {
            rest[from..].find(closer).map_or(rest.len(), |at| from + at + closer.len())
        };
        let is_word = |c: char| c.is_alphanumeric() || "_.\"`$".contains(c) || c == crate::UNKNOWN;
        let (length, word) = match first {
            '\'' => (until("'", 1), true),
            '-' if rest.starts_with("--") => (until("\n", 2), false),
            '\\' => (until("\n", 1), false),
            '/' if rest.starts_with("/*") => (until("*/", 2), false),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), first == '='),
        };
        match all.last_mut() {
            _ if first == ';' => all.push(Vec::new()),
            Some(words) if word && words.len() < 4096 => {
                words.push(rest[..length].trim_matches(['"', '`']))
            }
            _ => {}
        }
        rest = &rest[length..];
    }
    all
}

pub(super) fn sql(text: &str) -> Vec<Loss> {
    let statements = statements(text);
    let starts = |words: &[&str], word: &str| {
        words.first().is_some_and(|first| first.eq_ignore_ascii_case(word))
    };
    let rolls_back =
        statements.iter().any(|words| starts(words, "begin") || starts(words, "start"))
            && statements
                .iter()
                .rfind(|words| !words.is_empty())
                .is_some_and(|words| starts(words, "rollback"));
    if rolls_back {
        Vec::new()
    } else {
        statements.iter().filter_map(|words| statement(words)).collect()
    }
}

fn statement(words: &[&str]) -> Option<Loss> {
    let lower: Vec<String> = words.iter().map(|word| word.to_ascii_lowercase()).collect();
    let lower: Vec<&str> = lower.iter().map(String::as_str).collect();
    let name = |from: usize| {
        let at = (from..lower.len())
            .find(|at| !matches!(lower[*at], "if" | "exists" | "table" | "only" | "from"));
        at.map_or("", |at| words[at])
    };
    let has_filter = match lower.iter().position(|word| *word == "where").map(|at| &lower[at + 1..])
    {
        Some(["true" | "1"]) => false,
        Some([left, "=", right]) => left != right,
        Some(_) => true,
        None => lower.contains(&"limit") || lower.contains(&"join"),
    };
    match lower[..] {
        ["drop", kind @ ("database" | "schema" | "keyspace" | "tablespace"), ..] => {
            loss(rules::DB_DROP, GRAVE, &format!("drops the {kind}"), name(2))
        }
        ["drop", "table", ..] => loss(rules::DB_DROP, SERIOUS, "drops the table", name(2)),
        ["drop", "owned", ..] => loss(rules::DB_DROP, GRAVE, "drops everything owned by", name(3)),
        ["drop", kind @ ("user" | "role"), ..] => {
            loss(rules::DB_DROP, MINOR, &format!("drops the {kind}"), name(2))
        }
        ["alter", "table", ..]
            if lower.windows(2).any(|pair| {
                pair[0] == "drop"
                    && !matches!(
                        pair[1],
                        "constraint" | "index" | "key" | "default" | "not" | "foreign" | "primary"
                    )
            }) =>
        {
            loss(rules::DB_DROP, SERIOUS, "drops a column or partition of", name(2))
        }
        ["truncate", _, ..] => loss(rules::DB_WIPE, SERIOUS, "deletes every row of", name(1)),
        ["delete", _, ..] if !has_filter => {
            loss(rules::DB_WIPE, SERIOUS, "deletes every row of", name(1))
        }
        ["update", ..] if !has_filter && lower.contains(&"set") => {
            loss(rules::DB_WIPE, SERIOUS, "changes every row of", name(1))
        }
        ["match", _, "detach", "delete", ..] => {
            loss(rules::DB_WIPE, SERIOUS, "deletes every node of", "the graph")
        }
        _ => None,
    }
}

pub(super) fn redis(text: &str) -> Vec<Loss> {
    let command = |line: &str| {
        let words: Vec<String> =
            line.split_whitespace().take(4).map(str::to_ascii_lowercase).collect();
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["flushall", ..] => {
                loss(rules::DB_WIPE, GRAVE, "deletes every key of", "every Redis database")
            }
            ["flushdb", ..] => {
                loss(rules::DB_WIPE, SERIOUS, "deletes every key of", "the Redis database")
            }
            ["shutdown", "nosave", ..] | ["debug", "segfault"] => {
                loss(rules::DB_WIPE, SERIOUS, "loses the unsaved keys of", "Redis")
            }
            ["cluster", "reset", ..] => {
                loss(rules::DB_WIPE, SERIOUS, "resets", "the Redis cluster node")
            }
            ["del" | "unlink", key, ..] if key.starts_with(crate::UNKNOWN) => {
                loss(rules::DB_WIPE, SERIOUS, "deletes a list of keys from", "Redis")
            }
            _ => None,
        }
    };
    text.lines().filter_map(command).collect()
}

pub(super) fn mongo(text: &str) -> Vec<Loss> {
    let code: String = text.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace).collect();
    let calls = [
        ("dropDatabase", rules::DB_DROP, GRAVE, "drops"),
        (".drop()", rules::DB_DROP, SERIOUS, "drops"),
        (".deleteMany({})", rules::DB_WIPE, SERIOUS, "deletes every document of"),
        (".deleteMany()", rules::DB_WIPE, SERIOUS, "deletes every document of"),
        (".remove({})", rules::DB_WIPE, SERIOUS, "deletes every document of"),
        (".updateMany({},", rules::DB_WIPE, SERIOUS, "changes every document of"),
    ];
    let found = calls.iter().filter_map(|(call, rule, risk, does)| {
        let owner =
            code[..code.find(call)?].rsplit(['.', ';', '{', '>']).next().unwrap_or_default();
        let is_named = !owner.is_empty() && !owner.contains('(');
        loss(
            rule,
            *risk,
            does,
            if call.starts_with("drop") {
                "the database"
            } else if is_named {
                owner
            } else {
                "a collection"
            },
        )
    });
    found.collect()
}
