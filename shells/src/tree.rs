//! The syntax tree that every dialect is read into.
//!
//! It keeps what decides which programs run and with what, and drops the rest: an `if` and a
//! `while` are both just commands that may run.

use std::ops::Range;

/// A parsed command line or script.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Script {
    /// The commands, in order.
    pub body: List,
    /// Heredoc bodies, which follow their command in the text. See [`Source::Heredoc`].
    pub heredocs: Vec<Word>,
    /// The gravest thing that was wrong with the text. The tree holds whatever could be read.
    pub problem: Option<Problem>,
}

/// Why a text is not a whole, valid script. Later variants are graver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    /// A quote, block or heredoc is still open.
    Unfinished,
    /// A token stands where the shell would reject it. It was skipped.
    Malformed,
    /// Nesting passed [`crate::MAX_DEPTH`]; the rest was not read.
    TooDeep,
    /// The text passed [`crate::MAX_BYTES`] or [`crate::MAX_NODES`]; the rest was not read.
    TooLarge,
}

/// Pipelines joined by `;`, `&&`, `||`, `&` or newlines.
pub type List = Vec<Pipeline>;

/// Commands joined by `|`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Pipeline {
    /// Each one reads what the one before it prints.
    pub commands: Vec<Command>,
    /// Whether it ends in `&`.
    pub background: bool,
    /// How it depends on the pipeline before it.
    pub link: Link,
}

/// When a pipeline runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Link {
    /// Whatever happened before.
    #[default]
    Always,
    /// After `&&`.
    OnSuccess,
    /// After `||`.
    OnFailure,
}

/// One stage of a pipeline.
#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    /// What it is.
    pub kind: Kind,
    /// Its redirections, in order.
    pub redirects: Vec<Redirect>,
}

/// The kinds of command.
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    /// `A=1 program arguments`. Fish's `set` and nushell's `let` have assignments and no words.
    Simple {
        /// Variables set for the program, or for the shell if there is none.
        assignments: Vec<Assignment>,
        /// The program and its arguments.
        words: Vec<Word>,
    },
    /// `{ … }` or `begin … end`.
    Group(List),
    /// `( … )`: its variables and `cd` do not outlive it.
    Subshell(List),
    /// The conditions and bodies of an `if`, `case`, `switch` or `match`; any of them may run.
    Branches(Vec<List>),
    /// `while` and `until`.
    While {
        /// What is tested, often a `read`.
        condition: List,
        /// What repeats.
        body: List,
    },
    /// `for` and `select`.
    For {
        /// The loop variable.
        name: String,
        /// What it runs over.
        items: Vec<Word>,
        /// What repeats.
        body: List,
    },
    /// A definition; the body runs when the name is called.
    Function {
        /// What it is called.
        name: String,
        /// What it runs.
        body: List,
    },
    /// Words that are expanded and not run: `[[ … ]]`, `(( … ))`, a nushell value.
    Expression(Vec<Word>),
}

/// `name=value`. An array's value is one [`Part::List`].
#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    /// The variable.
    pub name: String,
    /// What it gets.
    pub value: Word,
    /// `+=`, or a write to one element: the old value stays in part.
    pub append: bool,
}

/// A redirection.
#[derive(Debug, Clone, PartialEq)]
pub struct Redirect {
    /// The descriptor, where one is written.
    pub descriptor: Option<u32>,
    /// Which way data moves.
    pub direction: Direction,
    /// The other end.
    pub source: Source,
}

/// Which way a redirection moves data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// `<`, `<<`, `<<<`, `<&`.
    In,
    /// `>`, `>|`, `&>`, `>&`.
    Out,
    /// `>>`.
    Append,
    /// `<>`.
    Both,
}

/// The other end of a redirection.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// A path.
    File(Word),
    /// Another descriptor, as in `2>&1`.
    Descriptor(Word),
    /// A here-string.
    Text(Word),
    /// An index into [`Script::heredocs`].
    Heredoc(usize),
}

/// One shell word.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Word {
    /// Its pieces, which the shell joins.
    pub parts: Vec<Part>,
    /// Its bytes in the parsed text. Inside escaped backticks this is approximate.
    pub span: Range<usize>,
}

/// A piece of a word.
#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// Unquoted text, in which `~`, braces and globs are live.
    Bare(String),
    /// Text with its quotes and escapes removed.
    Quoted(String),
    /// `$name` or `${name…}`.
    Variable {
        /// The name; nushell's `$env.HOME` is `HOME` and `$row.name` is `row`.
        name: String,
        /// Whether quotes keep the value in one piece.
        quoted: bool,
        /// What follows the name inside braces.
        modifier: Modifier,
    },
    /// `$( … )`, backticks, or parentheses in fish and nushell.
    Substitution {
        /// What runs.
        body: List,
        /// Whether quotes keep the output in one piece.
        quoted: bool,
    },
    /// `<( … )` or `>( … )`.
    Process(List),
    /// A value that is not worked out, such as arithmetic. Substitutions inside still run.
    Opaque(Vec<Part>),
    /// An array or list literal.
    List(Vec<Word>),
    /// A nushell closure or block.
    Closure {
        /// Its parameter names.
        parameters: Vec<String>,
        /// What it runs.
        body: List,
    },
}

/// What `${name…}` does to the value.
#[derive(Debug, Clone, PartialEq)]
pub enum Modifier {
    /// Nothing, or `[@]`.
    None,
    /// `:-` and `:=`: this word if the variable is empty.
    Default(Vec<Part>),
    /// `:?`: the shell stops if the variable is empty.
    Required(Vec<Part>),
    /// Any other operator, with its operand.
    Other(Vec<Part>),
}

impl Word {
    /// The word's text, if it holds no expansion.
    pub fn literal(&self) -> Option<std::borrow::Cow<'_, str>> {
        match self.parts.as_slice() {
            [only] => only.text().map(Into::into),
            parts => parts.iter().map(Part::text).collect::<Option<String>>().map(Into::into),
        }
    }

    /// The word's text, if it is wholly unquoted and holds no expansion.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }
}

impl Part {
    /// The text of a [`Part::Bare`] or [`Part::Quoted`].
    pub fn text(&self) -> Option<&str> {
        match self {
            Part::Bare(text) | Part::Quoted(text) => Some(text),
            _ => None,
        }
    }
}

impl From<Kind> for Command {
    fn from(kind: Kind) -> Self {
        Command { kind, redirects: Vec::new() }
    }
}

impl From<Kind> for Pipeline {
    fn from(kind: Kind) -> Self {
        Pipeline { commands: vec![kind.into()], ..Pipeline::default() }
    }
}

impl Script {
    /// Calls `visit` on every command at any depth, substitutions and heredocs included.
    pub fn each_command<'s>(&'s self, visit: &mut dyn FnMut(&'s Command)) {
        visit_list(&self.body, visit);
        visit_words(&self.heredocs, visit);
    }
}

/// Calls `visit` on every command of a list at any depth.
pub fn visit_list<'s>(list: &'s List, visit: &mut dyn FnMut(&'s Command)) {
    for command in list.iter().flat_map(|pipeline| &pipeline.commands) {
        visit(command);
        match &command.kind {
            Kind::Simple { assignments, words } => {
                assignments.iter().for_each(|each| visit_parts(&each.value.parts, visit));
                visit_words(words, visit);
            }
            Kind::Group(body) | Kind::Subshell(body) | Kind::Function { body, .. } => {
                visit_list(body, visit)
            }
            Kind::Branches(lists) => lists.iter().for_each(|body| visit_list(body, visit)),
            Kind::While { condition, body } => {
                visit_list(condition, visit);
                visit_list(body, visit);
            }
            Kind::For { items, body, .. } => {
                visit_words(items, visit);
                visit_list(body, visit);
            }
            Kind::Expression(words) => visit_words(words, visit),
        }
        for redirect in &command.redirects {
            if let Source::File(word) | Source::Descriptor(word) | Source::Text(word) =
                &redirect.source
            {
                visit_parts(&word.parts, visit);
            }
        }
    }
}

fn visit_words<'s>(words: &'s [Word], visit: &mut dyn FnMut(&'s Command)) {
    words.iter().for_each(|word| visit_parts(&word.parts, visit));
}

fn visit_parts<'s>(parts: &'s [Part], visit: &mut dyn FnMut(&'s Command)) {
    for part in parts {
        match part {
            Part::Bare(_) | Part::Quoted(_) => {}
            Part::Variable { modifier, .. } => match modifier {
                Modifier::None => {}
                Modifier::Default(inner) | Modifier::Required(inner) | Modifier::Other(inner) => {
                    visit_parts(inner, visit)
                }
            },
            Part::Substitution { body, .. } | Part::Process(body) | Part::Closure { body, .. } => {
                visit_list(body, visit)
            }
            Part::Opaque(inner) => visit_parts(inner, visit),
            Part::List(words) => visit_words(words, visit),
        }
    }
}
