//! Statements of SQL, and calls of database libraries, that destroy data.

use crate::facts::Statement;

/// The most words of one statement that are looked at.
const MAX_WORDS: usize = 4096;
/// How deep text that is run as SQL, inside SQL, is followed.
const MAX_DEPTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Mysql,
    Postgres,
    Sqlite,
    /// Any other, or one that is not known. No rollback is trusted to undo a drop there.
    Other,
}

/// One destructive statement, and the name of its object.
pub struct Loss {
    pub statement: Statement,
    pub name: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'t> {
    Word(&'t str),
    /// The inside of a string, or of a dollar-quoted body.
    Text(&'t str),
    /// psql's `\gexec`: what the statement before it selects is run.
    RunResult,
    Open,
    Close,
    End,
}

struct Lexer<'t> {
    rest: &'t str,
    dialect: Dialect,
    at_line_start: bool,
}

impl<'t> Lexer<'t> {
    /// Passes `skip` bytes and then all up to and including `closer`, and returns what lay between.
    fn take_until(&mut self, skip: usize, closer: &str) -> &'t str {
        let (inside, after) =
            self.rest[skip..].split_once(closer).unwrap_or((&self.rest[skip..], ""));
        self.rest = after;
        inside
    }

    fn skip_line(&mut self) {
        self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
    }

    fn string(&mut self, quote: u8, has_escapes: bool) -> &'t str {
        let (bytes, mut end) = (self.rest.as_bytes(), 1);
        while end < bytes.len() && (bytes[end] != quote || bytes.get(end + 1) == Some(&quote)) {
            let is_pair = bytes[end] == quote || (has_escapes && bytes[end] == b'\\');
            end += 1 + usize::from(is_pair);
        }
        let end = self.rest.ceil_char_boundary(end);
        let inside = &self.rest[1..end];
        self.rest = self.rest.get(end + 1..).unwrap_or_default();
        inside
    }

    /// The opening `$tag$` of a dollar-quoted text.
    fn dollar_quote(&self) -> Option<&'t str> {
        let tag = self.rest[1..].trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
        let length = self.rest.len() - tag.len() + 1;
        (self.dialect != Dialect::Mysql && tag.starts_with('$')).then(|| &self.rest[..length])
    }

    /// A client's own command, after a backslash.
    fn client_command(&mut self) -> Token<'t> {
        let runs_result = self.rest.starts_with("\\gexec");
        match self.dialect {
            Dialect::Mysql => self.rest = self.rest.get(2..).unwrap_or_default(),
            _ => self.skip_line(),
        }
        if runs_result { Token::RunResult } else { Token::End }
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_.\"`$[]@".contains(letter) || letter == crate::walk::nested::HOLE
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        let is_mysql = self.dialect == Dialect::Mysql;
        loop {
            let first = self.rest.chars().next()?;
            let at_line_start = self.at_line_start;
            self.at_line_start = first == '\n' || (at_line_start && first.is_whitespace());
            let after_two = self.rest.get(2..).unwrap_or_default();
            match first {
                '\'' => return Some(Token::Text(self.string(b'\'', is_mysql))),
                '"' if is_mysql => return Some(Token::Text(self.string(b'"', true))),
                'E' | 'e'
                    if self.dialect == Dialect::Postgres && self.rest[1..].starts_with('\'') =>
                {
                    self.rest = &self.rest[1..];
                    return Some(Token::Text(self.string(b'\'', true)));
                }
                '$' if let Some(quote) = self.dollar_quote() => {
                    return Some(Token::Text(self.take_until(quote.len(), quote)));
                }
                '\\' => return Some(self.client_command()),
                '#' if is_mysql || (self.dialect != Dialect::Postgres && at_line_start) => {
                    self.skip_line()
                }
                '.' if self.dialect == Dialect::Sqlite && at_line_start => self.skip_line(),
                // For MySQL two dashes start a comment only before a blank.
                '-' if self.rest.starts_with("--")
                    && !(is_mysql && after_two.starts_with(|c: char| !c.is_whitespace())) =>
                {
                    self.skip_line();
                }
                // MySQL runs what stands in `/*!50000 … */`.
                '/' if self.rest.starts_with("/*")
                    && is_mysql
                    && (after_two.starts_with('!') || after_two.starts_with("M!")) =>
                {
                    self.rest = after_two
                        .trim_start_matches(['M', '!'])
                        .trim_start_matches(|c: char| c.is_ascii_digit());
                }
                '/' if self.rest.starts_with("/*") => drop(self.take_until(2, "*/")),
                _ if is_word(first) => {
                    let (word, after) = self
                        .rest
                        .split_at(self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len()));
                    self.rest = after;
                    let ends_batch = at_line_start && word.eq_ignore_ascii_case("go");
                    return Some(if ends_batch {
                        Token::End
                    } else {
                        Token::Word(word.trim_matches(['"', '`', '[', ']']))
                    });
                }
                _ => {
                    let (sign, after) = self.rest.split_at(first.len_utf8());
                    self.rest = after;
                    match first {
                        ';' => return Some(Token::End),
                        '(' => return Some(Token::Open),
                        ')' => return Some(Token::Close),
                        '=' | '<' | '>' | '!' => return Some(Token::Word(sign)),
                        _ => {}
                    }
                }
            }
        }
    }
}

/// A statement's words, with its subqueries left out, and its string literals.
#[derive(Default)]
struct Parsed<'t> {
    words: Vec<&'t str>,
    texts: Vec<&'t str>,
    runs_result: bool,
}

impl Parsed<'_> {
    fn is(&self, at: usize, words: &[&str]) -> bool {
        self.words
            .get(at)
            .is_some_and(|word| words.iter().any(|each| word.eq_ignore_ascii_case(each)))
    }
}

fn statements(text: &str, dialect: Dialect) -> Vec<Parsed<'_>> {
    let (mut all, mut current) = (Vec::new(), Parsed::default());
    let (mut depth, mut subquery) = (0_usize, None);
    for token in (Lexer { rest: text, dialect, at_line_start: true }).chain([Token::End]) {
        match token {
            Token::Open => depth += 1,
            Token::Close => {
                depth = depth.saturating_sub(1);
                subquery = subquery.filter(|start| *start <= depth);
            }
            Token::End | Token::RunResult => {
                current.runs_result = token == Token::RunResult;
                all.extend(Some(std::mem::take(&mut current)).filter(|it| !it.words.is_empty()));
                (depth, subquery) = (0, None);
            }
            Token::Word(word) if depth > 0 && word.eq_ignore_ascii_case("select") => {
                subquery = subquery.or(Some(depth));
            }
            _ if subquery.is_some() || current.words.len() >= MAX_WORDS => {}
            Token::Word(word) => current.words.push(word),
            Token::Text(text) => {
                current.words.push(if text.contains(' ') || text.is_empty() { "''" } else { text });
                current.texts.push(text);
            }
        }
    }
    all
}

pub fn losses(text: &str, dialect: Dialect) -> Vec<Loss> {
    losses_within(text, dialect, MAX_DEPTH)
}

fn losses_within(text: &str, dialect: Dialect, depth_left: usize) -> Vec<Loss> {
    let (mut losses, mut temporary) = (Vec::new(), Vec::new());
    // Where the losses of the open transaction start.
    let mut transaction: Option<usize> = None;
    let can_undo_drops = matches!(dialect, Dialect::Postgres | Dialect::Sqlite);
    for parsed in statements(text, dialect) {
        let only_begins =
            parsed.is(0, &["start"]) || (parsed.is(0, &["begin"]) && parsed.words.len() <= 2);
        let commits = parsed.is(0, &["commit", "end"])
            || (!can_undo_drops
                && parsed.is(0, &["create", "alter", "drop", "truncate", "rename", "lock"]));
        if parsed.is(0, &["create"]) && parsed.is(1, &["temp", "temporary"]) {
            temporary.push(name_from(&parsed.words, 2).to_string());
        } else if only_begins {
            transaction = transaction.filter(|_| can_undo_drops).or(Some(losses.len()));
        } else if commits {
            transaction = None;
        } else if parsed.is(0, &["rollback", "abort"]) && !parsed.is(1, &["to"]) {
            losses.truncate(transaction.take().unwrap_or(losses.len()));
        }
        let runs_texts = parsed.runs_result
            || parsed.is(0, &["do", "exec", "execute", "prepare", "begin", "for"]);
        for text in parsed.texts.iter().filter(|_| runs_texts && depth_left > 0) {
            // What is joined on to such a text is not known.
            let text = format!("{}{}", text.replace("''", "'"), crate::walk::nested::HOLE);
            losses.extend(losses_within(&text, dialect, depth_left - 1));
        }
        losses.extend(loss_of(&parsed.words).filter(|loss| !temporary.contains(&loss.name)));
    }
    losses
}

fn name_from<'t>(words: &[&'t str], from: usize) -> &'t str {
    let fillers =
        ["if", "not", "exists", "table", "only", "from", "low_priority", "quick", "ignore"];
    let is_name = |word: &&&str| !fillers.iter().any(|filler| word.eq_ignore_ascii_case(filler));
    words.iter().skip(from).find(is_name).copied().unwrap_or_default()
}

/// Whether the clause after a `DELETE` or `UPDATE` leaves some rows out.
fn has_filter(lower: &[&str]) -> bool {
    let Some(at) = lower.iter().position(|word| *word == "where") else {
        return lower.iter().any(|word| matches!(*word, "limit" | "join" | "top"));
    };
    let condition = lower[at + 1..]
        .split(|word| matches!(*word, "returning" | "order"))
        .next()
        .unwrap_or_default();
    let is_true = |term: &[&str]| match term {
        ["true" | "1"] => true,
        [left, "=", right] => {
            left == right && !left.contains(crate::walk::nested::HOLE) && *left != "''"
        }
        _ => false,
    };
    let always_holds = |choice: &[&str]| choice.split(|word| *word == "and").all(is_true);
    lower.contains(&"limit") || !condition.split(|word| *word == "or").any(always_holds)
}

fn loss_of(words: &[&str]) -> Option<Loss> {
    let lower: Vec<String> = words.iter().map(|word| word.to_ascii_lowercase()).collect();
    let lower: Vec<&str> = lower.iter().map(String::as_str).collect();
    let loss =
        |statement, from: usize| Some(Loss { statement, name: name_from(words, from).into() });
    let inner = |starts: &[&str]| {
        loss_of(&words[1 + lower[1..].iter().position(|it| starts.contains(it))?..])
    };
    let drops_column = |pair: &[&str]| {
        let others = [
            "constraint", "index", "key", "default", "not", "foreign", "primary", "check",
            "identity",
        ];
        pair[0] == "drop" && !others.contains(&pair[1])
    };
    match lower[..] {
        ["with", ..] => inner(&["delete", "update"]),
        ["explain", ..]
            if lower[..lower.len().min(4)]
                .iter()
                .any(|it| matches!(*it, "analyze" | "analyse")) =>
        {
            inner(&["delete", "update"])
        }
        // In a block, and in dialects that need no semicolons, a statement can start mid-way.
        ["begin" | "if" | "else" | "use" | "loop" | "for" | "while" | "declare", ..] => {
            inner(&["drop", "truncate", "delete", "update"])
        }
        ["reset", "master" | "binary", ..] => loss(Statement::DeleteBinaryLogs, 1),
        ["drop", "database", ..] => loss(Statement::DropDatabase("database"), 2),
        ["drop", "schema", ..] => loss(Statement::DropDatabase("schema"), 2),
        ["drop", "keyspace", ..] => loss(Statement::DropDatabase("keyspace"), 2),
        ["drop", "tablespace", ..] => loss(Statement::DropDatabase("tablespace"), 2),
        ["drop", "table" | "tables", ..] => loss(Statement::DropTable, 2),
        ["create", "or", "replace", "table" | "database", ..] => loss(Statement::DropTable, 4),
        ["drop", "owned", ..] => loss(Statement::DropOwned, 3),
        ["drop", .., _, "cascade"] => loss(Statement::DropCascading, words.len() - 2),
        ["drop", "user", ..] => loss(Statement::DropRole("user"), 2),
        ["drop", "role", ..] => loss(Statement::DropRole("role"), 2),
        ["alter", "table", ..] if lower.windows(2).any(drops_column) => {
            loss(Statement::DropColumn, 2)
        }
        ["alter", "table", _, "truncate", ..] => loss(Statement::DeleteRows, 2),
        ["truncate", _, ..] => loss(Statement::DeleteRows, 1),
        ["delete", _, ..] if !has_filter(&lower) => loss(Statement::DeleteRows, 1),
        ["update", ..] if lower.contains(&"set") && !has_filter(&lower) => {
            loss(Statement::UpdateRows, 1)
        }
        ["match", _, "detach", "delete", ..] => {
            Some(Loss { statement: Statement::DeleteNodes, name: "the graph".into() })
        }
        _ => None,
    }
}

/// Calls of the Mongo shell, and of the common drivers and ORMs, in code without its literals.
pub fn library_calls(code: &str) -> Vec<Loss> {
    const DROPS: [&str; 4] = ["dropDatabase(", "drop_database(", "drop_all(", "dropAllTables("];
    const DELETES: [&str; 12] = [
        ".deleteMany({})", ".deleteMany()", ".delete_many({})", ".remove({})", ".flushall(",
        ".flushdb(", ".flushAll(", ".delete_all", ".destroy_all", ".objects.all().delete(",
        "::truncate(", "::query()->delete(",
    ];
    let code: String = code.split_whitespace().collect();
    let on_owner = |(call, statement): (&str, Statement)| {
        let before = &code[..code.find(call)?];
        let is_filtered = call.ends_with("_all") && before.ends_with(')');
        let owner = before
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .next()
            .filter(|_| !is_filtered)?;
        Some(Loss { statement, name: if owner.is_empty() { "a data store" } else { owner }.into() })
    };
    let drops = DROPS.iter().filter(|call| code.contains(**call));
    let drops =
        drops.map(|_| Loss { statement: Statement::DropDatabase("database"), name: String::new() });
    let others =
        [(".drop()", Statement::DropCollection), (".updateMany({},", Statement::UpdateRecords)];
    let calls = DELETES.into_iter().map(|call| (call, Statement::DeleteRecords)).chain(others);
    drops.chain(calls.filter_map(on_owner)).collect()
}
