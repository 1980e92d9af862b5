//! Control flow: lists, pipelines, loops, functions and aliases.

use std::mem;
use std::rc::Rc;

use balk_shells::tree::{Assignment, Command, Kind, Link, List, Part, Pipeline, Word};
use balk_shells::{Dialect, text};

use super::invocation::Invocation;
use super::value::Value;
use super::{Function, MAX_NAMES, Reader, file_name};
use crate::{Call, Definition, UNKNOWN, programs, risk, rules};

impl Reader<'_> {
    pub(super) fn list(&mut self, list: &List, input: &Value) -> Value {
        self.deeper(|reader| {
            let mut output = Value::default();
            for pipeline in list {
                match (pipeline.link, reader.failed_cd.take()) {
                    (Link::Always, Some(unchanged)) => reader.cwd = unchanged.into(),
                    (Link::OnSuccess, failed) => reader.failed_cd = failed,
                    _ => {}
                }
                let printed = reader.pipeline(pipeline, input);
                // What an `||` prints is usually not printed.
                if pipeline.link == Link::OnFailure || list.len() > 1 && printed.is_empty() {
                    output.taint.merge(&printed.taint);
                } else if output.is_empty() && output.taint.is_empty() {
                    output = printed;
                } else if reader.spend(printed.len()) {
                    output.append(&printed);
                }
            }
            output
        })
    }

    fn pipeline(&mut self, pipeline: &Pipeline, input: &Value) -> Value {
        let outer = self.concurrent;
        self.concurrent |= pipeline.background || pipeline.commands.len() > 1;
        let mut stream = None;
        for command in &pipeline.commands {
            stream = Some(self.command(command, stream.as_ref().unwrap_or(input)));
        }
        self.concurrent = outer;
        self.check_self_overwrite(pipeline);
        stream.unwrap_or_default()
    }

    fn command(&mut self, command: &Command, piped: &Value) -> Value {
        self.steps += 1;
        if !self.spend(0) {
            return Value::default();
        }
        self.emptied = None;
        let plumbing = self.open(&command.redirects, piped);
        let input = plumbing.input.as_ref().unwrap_or(piped);
        let first_call = self.calls.len();
        let output = match &command.kind {
            // `$(<file)` is the file's text.
            Kind::Simple { assignments, words } if assignments.is_empty() && words.is_empty() => {
                plumbing.input.clone().unwrap_or_default()
            }
            Kind::Simple { assignments, words } => self.simple(assignments, words, input),
            kind => self.compound(kind, input),
        };
        if command.redirects.is_empty() {
            return output;
        }
        if self.calls.len() == first_call {
            self.begin_call("", &[]);
        }
        self.close(plumbing, output)
    }

    fn compound(&mut self, kind: &Kind, input: &Value) -> Value {
        match kind {
            Kind::Simple { .. } => Value::default(),
            Kind::Group(body) => self.list(body, input),
            Kind::Subshell(body) => self.subshell(|reader| reader.list(body, input)),
            Kind::Branches(lists) => {
                let outer = self.in_stored_branch;
                self.in_stored_branch |= self.stored;
                let mut output = Value::default();
                lists.iter().for_each(|body| output.taint.merge(&self.list(body, input).taint));
                self.in_stored_branch = outer;
                output
            }
            Kind::While { condition, body } => {
                self.list(condition, input);
                Value::tainted(self.list(body, input).taint)
            }
            Kind::For { name, items, body } => {
                let mut items = self.expand_all(items, input);
                if items.len() > 8 && items.iter().all(|item| item.parse::<i64>().is_ok()) {
                    items = vec![Value::unknown()];
                }
                let mut output = Value::default();
                for item in items {
                    self.set(name, vec![item]);
                    output.taint.merge(&self.list(body, input).taint);
                }
                output
            }
            Kind::Function { name, body } => {
                self.define(name, body, self.stored);
                Value::default()
            }
            Kind::Expression(words) => {
                self.trust_tested_variables(words);
                let values = self.expand_all(words, input);
                match words.len() {
                    1 if self.dialect == Dialect::Nu => Value::joined(&values, "\n"),
                    _ => Value::tainted(Value::joined(&values, "").taint),
                }
            }
        }
    }

    /// A line that tests a variable has thought of its being empty.
    fn trust_tested_variables(&mut self, words: &[Word]) {
        for part in words.iter().flat_map(|word| &word.parts) {
            if let Part::Variable { name, .. } = part
                && self.variable(name).is_some_and(|all| all.iter().all(|value| value.is_empty()))
            {
                self.set(name, vec![Value::unknown()]);
            }
        }
    }

    fn define(&mut self, name: &str, body: &List, stored: bool) {
        let mut size = 0;
        balk_shells::tree::visit_list(body, &mut |_| size += 512);
        self.functions.retain(|old| old.name != name);
        if self.functions.len() >= MAX_NAMES {
            self.unreadable("it defines too many functions");
        } else if self.spend(size) {
            let (name, body, heredocs) = (name.into(), body.clone(), self.heredocs.clone());
            self.functions.push(Rc::new(Function { name, body, heredocs, stored }));
        }
    }

    pub(super) fn define_live_functions(&mut self, source: &str) {
        let mut script = balk_shells::parse(source, self.dialect);
        self.heredocs = Rc::new(mem::take(&mut script.heredocs));
        for command in script.body.iter().flat_map(|pipeline| &pipeline.commands) {
            if let Kind::Function { name, body } = &command.kind {
                self.define(name, body, true);
            }
        }
    }

    fn simple(&mut self, assignments: &[Assignment], words: &[Word], input: &Value) -> Value {
        let first = words.first().and_then(Word::bare).unwrap_or_default();
        let argv = match first {
            "[" | "test" => {
                self.trust_tested_variables(words);
                self.expand_all(words, input)
            }
            "export" | "local" | "declare" | "typeset" | "readonly" => {
                words.iter().map(|word| self.expand_whole(&word.parts, input)).collect()
            }
            _ => split_joined_by_ifs(self.expand_all(words, input), words),
        };
        if argv.is_empty() {
            assignments.iter().for_each(|assignment| self.assign(assignment, input));
            return Value::default();
        }
        if assignments.is_empty() {
            self.prefix_start = self.variables.len();
            return self.named(first, argv, input);
        }
        self.subshell(|reader| {
            assignments.iter().for_each(|assignment| reader.assign(assignment, input));
            reader.prefix_start = reader.scope_start;
            reader.named(first, argv, input)
        })
    }

    fn assign(&mut self, assignment: &Assignment, input: &Value) {
        let mut values = Vec::new();
        self.expand(&assignment.value.parts, input, false, &mut values);
        if assignment.append {
            let mut old = self.variable(&assignment.name).unwrap_or_else(|| vec![Value::unknown()]);
            self.spend(old.iter().map(|value| value.len() + 64).sum());
            match (old.last_mut(), &assignment.value.parts[..]) {
                (None, _) | (_, [Part::List(_)]) => old.append(&mut values),
                (Some(last), _) => values.iter().for_each(|value| last.append(value)),
            }
            values = old;
        }
        if self.scope_start == 0 && !self.stored {
            self.mark_variable(&assignment.name, &values);
        }
        self.set(&assignment.name, values);
    }

    /// Runs a command as the shell looks it up: alias, then function, then program.
    fn named(&mut self, typed: &str, argv: Vec<Value>, input: &Value) -> Value {
        let is_active = |name: &str| self.active.iter().any(|each| each == name);
        let alias = self.definitions.iter().find_map(|definition| match definition {
            Definition::Alias { name, text } if name == typed && !is_active(name) => Some(text),
            _ => None,
        });
        if let Some(text) = alias.filter(|_| !self.is_remote()) {
            self.active.push(typed.into());
            let output =
                self.code(&format!("{text} {}", as_source(&argv[1..])), self.dialect, input);
            self.active.pop();
            return output;
        }
        match self.functions.iter().find(|function| function.name == argv[0].text).cloned() {
            Some(function) if !is_active(&function.name) => {
                self.function(&function, &argv[1..], input)
            }
            Some(function) if self.concurrent && !function.stored && argv.len() == 1 => {
                self.begin_call(&function.name, &[]);
                self.flag(rules::FORK_BOMB, risk::FATAL, "starts copies of itself without end");
                Value::default()
            }
            _ => self.run_owned(argv, input),
        }
    }

    fn function(&mut self, function: &Function, args: &[Value], input: &Value) -> Value {
        self.begin_call(&function.name, args);
        let call = self.call;
        self.calls[call].builtin = true;
        self.active.push(function.name.clone());
        let outer = (
            self.parameters.replace(args.to_vec()),
            mem::replace(&mut self.heredocs, function.heredocs.clone()),
            self.stored,
            self.in_nested_text,
            mem::take(&mut self.concurrent),
        );
        self.stored |= function.stored;
        self.in_nested_text = true;
        let output = self.list(&function.body, input);
        (self.parameters, self.heredocs, self.stored, self.in_nested_text, self.concurrent) = outer;
        self.active.pop();
        self.call = call;
        output
    }

    /// Runs a program that a wrapper starts.
    pub fn run(&mut self, argv: &[Value], input: &Value) -> Value {
        if !self.spend(argv.iter().map(|arg| arg.len() + 64).sum()) {
            return Value::default();
        }
        self.steps += 1;
        let wrapper = self.call;
        let output = match argv {
            [name, ..]
                if self.functions.iter().any(|function| function.name == name.text)
                    && self.active.len() < 8
                    && !self.active.contains(&name.text) =>
            {
                self.named("", argv.to_vec(), input)
            }
            _ => self.run_owned(argv.to_vec(), input),
        };
        self.call = wrapper;
        output
    }

    fn run_owned(&mut self, argv: Vec<Value>, input: &Value) -> Value {
        let Some((path, args)) = argv.split_first() else { return Value::default() };
        let program = file_name(path).trim_start_matches('=');
        self.begin_call(program, args);
        let call = self.call;
        let output = self
            .deeper(|reader| programs::read(reader, path, &Invocation { program, args, input }));
        self.call = call;
        crate::verdict::custom_reasons(self.policy, self.agent, &self.calls[call])
            .for_each(|reason| self.report(reason));
        output
    }

    fn begin_call(&mut self, program: &str, args: &[Value]) {
        self.call = self.calls.len();
        self.calls.push(Call {
            program: program.into(),
            arguments: args.iter().map(|arg| arg.text.clone()).collect(),
            remote: self.is_remote(),
            understood: true,
            builtin: program.is_empty(),
        });
    }
}

/// `rm${IFS}-rf${IFS}/` is three words.
fn split_joined_by_ifs(argv: Vec<Value>, words: &[Word]) -> Vec<Value> {
    let is_ifs =
        |part: &Part| matches!(part, Part::Variable { name, quoted: false, .. } if name == "IFS");
    if !words.iter().flat_map(|word| &word.parts).any(is_ifs) {
        return argv;
    }
    argv.iter()
        .flat_map(|arg| arg.split_ascii_whitespace().map(|text| arg.with_text(text)))
        .collect()
}

/// Arguments as shell text that expands to the same again.
fn as_source(args: &[Value]) -> String {
    let spell = |arg: &Value| match arg.glob {
        true => arg.replace(
            |c: char| c.is_whitespace() || "'\"\\$`;&|<>()#".contains(c),
            &UNKNOWN.to_string(),
        ),
        false => text::quote(arg).into_owned(),
    };
    args.iter().map(spell).collect::<Vec<_>>().join(" ")
}
