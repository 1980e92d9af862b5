//! The effect reader: a walk over the tree that follows variables, folders and data as the shell
//! would, and runs nothing.

mod braces;
mod expand;
pub(crate) mod invocation;
mod redirect;
mod site;
pub(crate) mod value;
mod walk;

use std::borrow::Cow;
use std::rc::Rc;

use balk_shells::Dialect;
use balk_shells::tree::{List, Problem, Script, Word};

use crate::{Call, Definition, Effect, Mark, Policy, Reason, Request, Rule, Target, Verb, World};
use crate::{risk, rules};
pub(crate) use site::{Site, below, file_name, join};
use value::Value;

/// How many commands are followed on one line, loops and scripts included.
const MAX_STEPS: usize = 50_000;
/// How many bytes expansions and nested texts may add up to.
const MAX_WORK: usize = 48 << 20;
/// How deep blocks, wrappers, functions and nested shells may go together.
const MAX_NESTING: usize = 120;
/// How many variables, functions or written files are followed.
const MAX_NAMES: usize = 1024;
const MAX_REASONS: usize = 24;

/// The state of one walk.
pub(crate) struct Reader<'r> {
    pub policy: &'r Policy,
    pub agent: bool,
    local: &'r dyn World,
    definitions: &'r [Definition],

    pub dialect: Dialect,
    pub cwd: Cow<'r, str>,
    pub site: Site,
    /// Newest last. A subshell drops what it added past `scope_start`.
    variables: Vec<(String, Vec<Value>)>,
    scope_start: usize,
    /// Where the variables that are set for one program only start.
    pub prefix_start: usize,
    /// Positional parameters, if they are known.
    pub parameters: Option<Vec<Value>>,
    functions: Vec<Rc<Function>>,
    heredocs: Rc<Vec<Word>>,
    /// Aliases, functions and scripts being read, against recursion.
    pub active: Vec<String>,
    /// Files that this line has written, with their contents.
    pub written: Vec<(String, Value)>,
    pub marks: Cow<'r, [Mark]>,
    /// A connection that `exec` has left open on some descriptor.
    socket: Option<Value>,
    /// A variable that was empty in the command being read.
    pub emptied: Option<String>,
    /// The folder that stays current because a `cd` will fail.
    pub failed_cd: Option<String>,
    /// Whether a wrapper has started this program in a way that people do not start shells.
    pub launcher: Option<String>,
    /// Whether the command runs alongside others, in a pipeline or the background.
    concurrent: bool,
    /// Whether the text is a stored script or function, and whether one of its branches.
    pub stored: bool,
    in_stored_branch: bool,
    /// How many more trees may be measured.
    pub surveys_left: usize,
    steps: usize,
    work: usize,
    nesting: usize,
    in_nested_text: bool,

    /// The index of the call being read.
    pub call: usize,
    pub calls: Vec<Call>,
    pub effects: Vec<Effect>,
    pub reasons: Vec<Reason>,
    /// The calls that are not fully understood, other than those of stored scripts.
    pub doubts: Vec<usize>,
}

struct Function {
    name: String,
    body: List,
    heredocs: Rc<Vec<Word>>,
    stored: bool,
}

impl<'r> Reader<'r> {
    pub fn new(request: &Request<'r>, policy: &'r Policy, world: &'r dyn World) -> Self {
        Reader {
            policy,
            agent: request.agent,
            local: world,
            definitions: request.definitions,
            dialect: request.dialect,
            cwd: world.cwd().into(),
            site: Site::Local,
            variables: Vec::new(),
            scope_start: 0,
            prefix_start: 0,
            parameters: None,
            functions: Vec::new(),
            heredocs: Rc::default(),
            active: Vec::new(),
            written: Vec::new(),
            marks: request.memory.map_or(&[][..], |memory| &memory.marks).into(),
            socket: None,
            emptied: None,
            failed_cd: None,
            launcher: None,
            concurrent: false,
            stored: false,
            in_stored_branch: false,
            surveys_left: 16,
            steps: 0,
            work: 0,
            nesting: 0,
            in_nested_text: false,
            call: 0,
            calls: Vec::new(),
            effects: Vec::new(),
            reasons: Vec::new(),
            doubts: Vec::new(),
        }
    }

    /// Reads the line itself.
    pub fn line(&mut self, script: Script) {
        for definition in self.definitions {
            if let Definition::Functions(source) = definition {
                self.define_live_functions(source);
            }
        }
        self.script(script, &Value::default());
    }

    /// Reads text that a shell would run.
    pub fn code(&mut self, text: &str, dialect: Dialect, input: &Value) -> Value {
        if !self.spend(text.len() * 4) {
            return Value::default();
        }
        let outer = (self.dialect, self.in_nested_text, self.call);
        (self.dialect, self.in_nested_text) = (dialect, true);
        let output = self.script(balk_shells::parse(text, dialect), input);
        (self.dialect, self.in_nested_text, self.call) = outer;
        output
    }

    fn script(&mut self, script: Script, input: &Value) -> Value {
        match script.problem {
            Some(Problem::TooDeep) => self.unreadable("it is nested too deeply"),
            Some(Problem::TooLarge) => self.unreadable("it is too long"),
            Some(Problem::Malformed) if !self.in_nested_text => {
                self.flag(rules::UNREADABLE, risk::NOTE, "has a syntax error, so was read in part");
            }
            _ => {}
        }
        let outer = std::mem::replace(&mut self.heredocs, Rc::new(script.heredocs));
        let output = self.list(&script.body, input);
        self.heredocs = outer;
        output
    }

    /// Reads something whose variables and `cd` do not outlive it.
    pub fn subshell<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let (cwd, outer_start) = (self.cwd.clone(), self.scope_start);
        self.scope_start = self.variables.len();
        let value = read(self);
        self.variables.truncate(self.scope_start);
        (self.cwd, self.scope_start) = (cwd, outer_start);
        value
    }

    pub fn set(&mut self, name: &str, values: Vec<Value>) {
        let scope = &mut self.variables[self.scope_start..];
        if let Some(variable) = scope.iter_mut().rev().find(|(each, _)| each == name) {
            variable.1 = values;
        } else if self.variables.len() < MAX_NAMES {
            self.variables.push((name.into(), values));
        } else {
            self.unreadable("it sets too many variables");
        }
    }

    /// A variable that this line has set.
    pub fn assigned(&self, name: &str) -> Option<&[Value]> {
        self.variables.iter().rev().find(|(each, _)| each == name).map(|(_, values)| &values[..])
    }

    /// Every variable that this line has set.
    pub fn assignments(&self) -> impl DoubleEndedIterator<Item = (&str, &Value)> {
        self.variables.iter().filter_map(|(name, values)| Some((&name[..], values.first()?)))
    }

    /// The variables that are set for the current program only.
    pub fn prefixes(&self) -> impl Iterator<Item = (&str, &Value)> {
        let own = self.variables.get(self.prefix_start..).unwrap_or_default();
        own.iter().filter_map(|(name, values)| Some((&name[..], values.first()?)))
    }

    /// Counts work done, and says whether more may be.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes);
        let within = self.work <= MAX_WORK && self.steps <= MAX_STEPS;
        if !within {
            self.unreadable("it expands to too much");
        }
        within
    }

    /// Every recursion goes through here.
    fn deeper<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.nesting >= MAX_NESTING {
            self.unreadable("it is nested too deeply");
            return T::default();
        }
        self.nesting += 1;
        let value = read(self);
        self.nesting -= 1;
        value
    }

    pub fn unreadable(&mut self, cause: &str) {
        let message = format!("could not read all of this command: {cause}");
        if self.reasons.last().is_none_or(|last| last.message != message) {
            self.keep(rules::UNREADABLE.reason(risk::GRAVE, message));
        }
    }

    pub fn effect(&mut self, verb: Verb, target: Target) {
        if self.spend(256) {
            self.effects.push(Effect { verb, target, call: self.call, remote: self.is_remote() });
        }
    }

    pub fn flag(&mut self, rule: &Rule, risk: f64, message: impl Into<String>) {
        self.report(rule.reason(risk, message));
    }

    pub fn report(&mut self, mut reason: Reason) {
        reason.call = Some(self.call);
        if let Some(place) = self.site.description() {
            reason.message = format!("{} {place}", reason.message);
            reason.safer = None;
        }
        if self.stored {
            reason.details.extend(self.active.last().map(|name| format!("in {name}")));
            reason.safer = None;
        }
        // A script's branches are mostly not taken, and it was written to choose among them.
        if self.in_stored_branch && !reason.hostile && reason.risk < risk::FATAL {
            reason.risk = reason.risk.min(risk::MINOR);
        }
        self.keep(reason);
    }

    fn keep(&mut self, mut reason: Reason) {
        if reason.message.len() > 300 {
            reason.message.truncate(reason.message.floor_char_boundary(300));
            reason.message.push(crate::UNKNOWN);
        }
        // Settings are applied first, so that reasons which they lift cannot crowd out others.
        if !crate::verdict::apply_settings(&mut reason, self.policy, self.agent, &self.calls) {
            return;
        }
        let same = |old: &Reason| old.rule == reason.rule && old.message == reason.message;
        let weakest = || {
            let risks = self.reasons.iter().map(|old| old.risk).enumerate();
            risks.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
        };
        let full = self.reasons.len() >= MAX_REASONS;
        match self.reasons.iter().position(same).or_else(|| full.then(weakest).flatten()) {
            Some(index) if self.reasons[index].risk < reason.risk => self.reasons[index] = reason,
            Some(_) => {}
            None => self.reasons.push(reason),
        }
    }

    /// The current call and the few before it, newest first.
    pub fn recent_calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().rev().take(32)
    }

    /// Records that the current program may do more than its listed effects.
    pub fn doubt(&mut self) {
        if let Some(call) = self.calls.get_mut(self.call).filter(|call| call.understood) {
            call.understood = false;
            self.doubts.extend((!self.stored).then_some(self.call));
        }
    }
}
