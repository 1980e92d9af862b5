//! The state of the shell being followed: its folder, variables and functions.

use std::rc::Rc;

use balk_shells::Dialect;
use balk_shells::tree::{self, List};

use super::Walker;
use super::budget::MAX_NAMES;
use crate::facts::{Emptied, Guess, Piece, Taint, Unread, Value, Word};
use crate::known::secrets;
use crate::{Entry, Origin};

pub struct Shell {
    pub cwd: Rc<Word>,
    /// The folder that stays current because a `cd` will fail.
    pub failed_cd: Option<Rc<Word>>,
    /// Newest last. A subshell drops what it added past `scope_start`.
    variables: Vec<Variable>,
    scope_start: usize,
    /// Where the variables that are set for one program only start.
    prefix_start: usize,
    pub functions: Vec<Rc<Function>>,
    /// Aliases, functions and scripts being read, against recursion.
    pub active: Vec<String>,
    /// A variable that was empty in the command being read.
    pub emptied: Option<Emptied>,
    /// The variables that the line tests, and so has thought of being empty.
    tested: Vec<String>,
    /// Whether `set -u` stops the shell at an unset variable.
    pub stops_at_unset: bool,
    /// Whether text that was not read may have set any variable.
    pub may_have_set_any: bool,
}

struct Variable {
    name: String,
    values: Vec<Value>,
    /// Whether it holds a program's output, which may be nothing.
    may_be_empty: bool,
}

pub struct Function {
    pub name: String,
    pub body: List,
    pub heredocs: Option<Rc<[tree::Word]>>,
    pub holes: Option<Rc<[Piece]>>,
    pub is_stored: bool,
}

/// What a subshell puts back.
pub struct Outer {
    cwd: Rc<Word>,
    scope_start: usize,
}

impl Shell {
    pub fn at(cwd: Word) -> Shell {
        Shell {
            cwd: Rc::new(cwd),
            failed_cd: None,
            variables: Vec::new(),
            scope_start: 0,
            prefix_start: 0,
            functions: Vec::new(),
            active: Vec::new(),
            emptied: None,
            tested: Vec::new(),
            stops_at_unset: false,
            may_have_set_any: false,
        }
    }

    /// A shell on another machine. An empty variable in the text that it is sent still counts.
    pub fn elsewhere(&self, cwd: Word) -> Shell {
        Shell { emptied: self.emptied.clone(), ..Shell::at(cwd) }
    }

    pub fn enter(&mut self) -> Outer {
        let scope_start = std::mem::replace(&mut self.scope_start, self.variables.len());
        Outer { cwd: self.cwd.clone(), scope_start }
    }

    pub fn leave(&mut self, outer: Outer) {
        self.variables.truncate(self.scope_start);
        self.cwd = outer.cwd;
        self.scope_start = outer.scope_start;
    }

    pub fn is_outermost(&self) -> bool {
        self.scope_start == 0
    }

    /// From here on, variables are set for one program only.
    pub fn start_prefixes(&mut self) {
        self.prefix_start = self.variables.len();
    }

    /// The variables of the current subshell are set for one program only.
    pub fn take_scope_for_prefixes(&mut self) {
        self.prefix_start = self.scope_start;
    }

    fn find(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rev().find(|variable| variable.name == name)
    }

    /// A variable that this line has set.
    pub fn assigned(&self, name: &str) -> Option<&Value> {
        self.find(name)?.values.first()
    }

    /// Every variable that this line has set, oldest first.
    pub fn assignments(&self) -> impl Iterator<Item = (&str, &Value)> {
        named_values(&self.variables)
    }

    /// The variables that are set for the current program only.
    pub fn prefixes(&self) -> impl Iterator<Item = (&str, &Value)> {
        named_values(self.variables.get(self.prefix_start..).unwrap_or_default())
    }

    pub fn is_active(&self, name: &str) -> bool {
        self.active.iter().any(|each| each == name)
    }

    pub fn note_tested(&mut self, name: &str) {
        if !self.is_tested(name) && self.tested.len() < MAX_NAMES {
            self.tested.push(name.into());
        }
    }

    fn is_tested(&self, name: &str) -> bool {
        self.tested.iter().any(|each| each == name)
    }
}

fn named_values(variables: &[Variable]) -> impl Iterator<Item = (&str, &Value)> {
    variables.iter().filter_map(|variable| Some((&*variable.name, variable.values.first()?)))
}

impl Walker<'_> {
    /// Sets a variable that is never empty unless it is seen to be, such as a loop's.
    pub(super) fn set(&mut self, name: &str, values: Vec<Value>) {
        self.put(Variable { name: name.into(), values, may_be_empty: false });
    }

    /// Sets a variable as an assignment does.
    pub(super) fn assign(&mut self, name: &str, values: Vec<Value>) {
        if self.shell.is_outermost() && !self.is_stored() {
            self.mark_variable(name, &values);
        }
        let may_be_empty = matches!(&values[..], [only] if only.word == Word::unknown());
        self.put(Variable { name: name.into(), values, may_be_empty });
    }

    fn put(&mut self, variable: Variable) {
        let shell = &mut self.shell;
        let scope = &mut shell.variables[shell.scope_start..];
        if let Some(old) = scope.iter_mut().rev().find(|old| old.name == variable.name) {
            *old = variable;
        } else if shell.variables.len() < MAX_NAMES {
            shell.variables.push(variable);
        } else {
            self.unread(Unread::TooManyVariables);
        }
    }

    /// `~` follows a HOME that the line has set.
    pub(super) fn home(&self) -> Word {
        self.shell.assigned("HOME").map_or_else(|| self.world().home().into(), |it| it.word.clone())
    }

    /// A variable's items where it is used plainly. This is where it may be taken for empty.
    pub(super) fn use_variable(&mut self, name: &str) -> Vec<Value> {
        let known = self.variable(name);
        let is_empty = known.as_ref().is_some_and(|all| all.iter().all(|value| value.is_empty()));
        if self.shell.is_tested(name) {
            return known.filter(|_| !is_empty).unwrap_or_else(|| vec![untold_variable(name)]);
        }
        let is_open = self.shell.find(name).map_or(known.is_none(), |it| it.may_be_empty);
        if is_empty {
            self.note_emptied(name, true);
        } else if is_open && !self.is_stored() && self.may_be_empty(name) {
            self.budget.met_open_variable = true;
            if self.frame.circumstances.guess == Guess::EmptyVariables {
                let is_unset = known.is_none()
                    && !self.shell.may_have_set_any
                    && self.world().entry("/") != Entry::Unknown;
                self.note_emptied(name, is_unset);
                return vec![Value::default()];
            }
        }
        known.unwrap_or_else(|| vec![untold_variable(name)])
    }

    fn note_emptied(&mut self, name: &str, is_known: bool) {
        let is_known = is_known && self.shell.emptied.as_ref().is_none_or(|it| it.is_known);
        self.shell.emptied = Some(Emptied { name: name.into(), is_known });
    }

    fn may_be_empty(&self, name: &str) -> bool {
        let is_kept_by_the_shell = matches!(
            name,
            "$" | "?"
                | "!"
                | "#"
                | "-"
                | "_"
                | "0"
                | "RANDOM"
                | "SECONDS"
                | "LINENO"
                | "UID"
                | "EUID"
                | "PPID"
                | "BASHPID"
                | "BASH_SOURCE"
                | "HOSTNAME"
                | "HOST"
                | "OSTYPE"
                | "OLDPWD"
                | "EPOCHSECONDS"
                | "PATH"
                | "LOGNAME"
                | "fish_pid"
                | "status"
        );
        let is_assigned = self.shell.find(name).is_some();
        // Nushell refuses a line that uses an unset variable.
        let stops = self.shell.stops_at_unset || self.frame.dialect == Dialect::Nu;
        let is_hidden = || self.world().variable(name).is_some_and(|value| !value.is_empty());
        is_assigned || !(is_kept_by_the_shell || stops || is_hidden())
    }

    /// A variable's items, if they can be told.
    pub(super) fn variable(&self, name: &str) -> Option<Vec<Value>> {
        if let Some(variable) = self.shell.find(name) {
            return Some(variable.values.clone());
        }
        if let Some(value) = self.data.remembered_variable(name) {
            return Some(vec![value]);
        }
        let word = match name {
            "env" if self.frame.dialect == Dialect::Nu => return Some(vec![Value::environment()]),
            "@" | "*" | "argv" => return self.frame.parameters.as_deref().map(<[Value]>::to_vec),
            _ if name.starts_with(|first: char| first.is_ascii_digit()) => {
                let index = name.parse::<usize>().ok()?.checked_sub(1)?;
                let given = self.frame.parameters.as_ref()?.get(index).cloned();
                // A script that lacks an argument nearly always stops to say so.
                return given
                    .or_else(|| (!self.is_stored()).then(Value::default))
                    .map(|it| vec![it]);
            }
            "HOME" => self.home(),
            "PWD" => Word::clone(&self.shell.cwd),
            "IFS" => " ".into(),
            _ if secrets::is_secret_variable(name) => return None,
            // A stored script may get its variables from files that were not read.
            _ => match self.world().variable(name) {
                Some(text) if !(self.is_stored() && text.is_empty()) => text.into(),
                _ if name == "TMPDIR" => "/tmp".into(),
                _ if name == "SHELL" => "/bin/bash".into(),
                _ if name == "HISTFILE" => self.home().followed_by("/.bash_history"),
                _ if name == "XDG_CONFIG_HOME" => self.home().followed_by("/.config"),
                _ if name == "USER" => "user".into(),
                _ => return None,
            },
        };
        Some(vec![Value::of(word)])
    }
}

fn untold_variable(name: &str) -> Value {
    let origin = if secrets::is_signing_variable(name) { Origin::Secret } else { Origin::Private };
    let taint = secrets::is_secret_variable(name).then(|| Taint::of(origin, &format!("${name}")));
    Value { word: Word::unknown(), taint: taint.unwrap_or_default() }
}
