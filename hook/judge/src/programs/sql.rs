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

/// The words of each statement. A string literal is one word; comments and subqueries are dropped.
fn statements(text: &str) -> Vec<Vec<&str>> {
    let (mut all, mut rest, mut depth) = (vec![Vec::new()], text, 0_usize);
    let mut subquery = None;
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
        depth = if first == ';' {
            0
        } else {
            (depth + usize::from(first == '(')).saturating_sub(usize::from(first == ')'))
        };
        let opens = depth > 0 && rest[..length].eq_ignore_ascii_case("select");
        subquery = subquery.filter(|start| *start <= depth).or(opens.then_some(depth));
        match all.last_mut() {
            _ if first == ';' => all.push(Vec::new()),
            Some(words) if word && subquery.is_none() && words.len() < 4096 => {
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
        return Vec::new();
    }
    let is_temporary = |name: &str| {
        statements.iter().take(64).any(|words| {
            starts(words, "create")
                && (starts(&words[1..], "temp") || starts(&words[1..], "temporary"))
                && words.contains(&name)
        })
    };
    statements
        .iter()
        .filter_map(|words| statement(words))
        .filter(|loss| !is_temporary(&loss.name))
        .collect()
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
        ["with", ..] => {
            statement(&words[lower.iter().position(|word| matches!(*word, "delete" | "update"))?..])
        }
        ["reset", "master" | "binary", ..] => {
            loss(rules::DB_WIPE, SERIOUS, "deletes", "every binary log")
        }
        ["drop", kind @ ("database" | "schema" | "keyspace" | "tablespace"), ..] => {
            loss(rules::DB_DROP, GRAVE, &format!("drops the {kind}"), name(2))
        }
        ["drop", "table", ..] => loss(rules::DB_DROP, SERIOUS, "drops the table", name(2)),
        ["drop", "owned", ..] => loss(rules::DB_DROP, GRAVE, "drops everything owned by", name(3)),
        ["drop", .., name, "cascade"] => {
            loss(rules::DB_DROP, SERIOUS, "drops all that depends on", name)
        }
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
            ["config", "set", "dir" | "dbfilename", ..] => {
                loss(rules::DB_WIPE, SERIOUS, "moves the data file of", "Redis")
            }
            ["eval", ..]
                if ["'del'", "\"del\"", "flush"]
                    .iter()
                    .any(|call| line.to_ascii_lowercase().contains(call))
                    && line.contains('*') =>
            {
                loss(rules::DB_WIPE, SERIOUS, "deletes a list of keys from", "Redis")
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
    library_calls(&text.split(['"', '\'']).step_by(2).collect::<String>())
}

/// Calls of the Mongo shell, and of the common drivers and ORMs, in code without its literals.
pub(super) fn library_calls(code: &str) -> Vec<Loss> {
    const DROPS: &str = "dropDatabase( drop_database( drop_all( dropAllTables(";
    const WIPES: &str = ".drop() .deleteMany({}) .deleteMany() .delete_many({}) .remove({}) .updateMany({}, \
        .flushall( .flushdb( .flushAll( .delete_all .destroy_all .objects.all().delete( ::truncate( ::query()->delete(";
    let code: String = code.split_whitespace().collect();
    let owner = |call: &str| {
        let before = &code[..code.find(call)?];
        let is_filtered = call.ends_with("_all") && before.ends_with(')');
        let owner = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next();
        owner
            .filter(|_| !is_filtered)
            .map(|name| if name.is_empty() { "a data store" } else { name })
    };
    let drops = DROPS
        .split(' ')
        .filter(|call| code.contains(call))
        .map(|_| loss(rules::DB_DROP, GRAVE, "drops", "the database"));
    let wipes = WIPES.split_ascii_whitespace().filter_map(|call| Some((call, owner(call)?))).map(
        |(call, owner)| match call {
            ".drop()" => loss(rules::DB_DROP, SERIOUS, "drops", owner),
            ".updateMany({}," => loss(rules::DB_WIPE, SERIOUS, "changes every record of", owner),
            _ => loss(rules::DB_WIPE, SERIOUS, "deletes every record of", owner),
        },
    );
    drops.chain(wipes).flatten().collect()
}
