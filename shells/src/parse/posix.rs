//! Lists, pipelines and simple commands of bash and zsh.

use super::{Parser, ends_word, is_name_byte, push_snugly};
use crate::Dialect;
use crate::tree::{Assignment, Command, Kind, Link, List, Part, Pipeline, Problem, Word};

impl Parser<'_> {
    pub(super) fn posix_script(&mut self) -> List {
        let list = self.list_until(None);
        if !self.pending.is_empty() {
            self.report(Problem::Unfinished);
        }
        list
    }

    /// Reads up to `closer` or the end, skipping stray closers so that they hide nothing.
    pub(super) fn list_until(&mut self, closer: Option<&str>) -> List {
        let mut list = self.list();
        loop {
            if closer.is_some_and(|closer| self.eat(closer)) {
                return list;
            }
            if self.peek().is_none() {
                closer.inspect(|_| self.report(Problem::Unfinished));
                return list;
            }
            self.report(Problem::Malformed);
            self.at += self.keyword().len().max(1);
            list.append(&mut self.list());
        }
    }

    /// Reads pipelines up to anything that closes a block.
    pub(super) fn list(&mut self) -> List {
        let mut list = List::new();
        let mut link = Link::Always;
        loop {
            self.skip_lines();
            if self.at_closer() {
                return list;
            }
            let start = self.at;
            let commands = self.pipeline();
            let mut pipeline = Pipeline { commands, background: false, link };
            link = self.link();
            if link != Link::Always {
                self.skip_lines();
                if self.at_closer() {
                    self.report_missing();
                }
            } else if self.eat("&") {
                pipeline.background = true;
                let _disowned = self.dialect == Dialect::Zsh && (self.eat("|") || self.eat("!"));
            } else if !self.at_closer() {
                self.eat(";");
            }
            if self.at == start {
                self.take_char();
            }
            if !pipeline.commands.is_empty() {
                push_snugly(&mut list, pipeline);
            }
        }
    }

    pub(super) fn link(&mut self) -> Link {
        if self.eat("&&") {
            Link::OnSuccess
        } else if self.eat("||") {
            Link::OnFailure
        } else {
            Link::Always
        }
    }

    fn at_closer(&self) -> bool {
        match self.peek() {
            None | Some(b')') => true,
            Some(b';') => matches!(self.peek_at(1), Some(b';' | b'&' | b'|')),
            Some(b'e') if self.dialect == Dialect::Zsh && self.keyword() == "end" => true,
            Some(b't' | b'd' | b'f' | b'e' | b'}') => matches!(
                self.keyword(),
                "then" | "do" | "done" | "fi" | "elif" | "else" | "esac" | "}"
            ),
            _ => false,
        }
    }

    pub(super) fn pipeline(&mut self) -> Vec<Command> {
        let mut commands = Vec::new();
        loop {
            if let Some(command) = self.command() {
                push_snugly(&mut commands, command);
            }
            self.skip_blanks();
            if self.peek_at(1) == Some(b'|') || !self.eat("|") {
                return commands;
            }
            self.eat("&");
            self.skip_lines();
        }
    }

    pub(super) fn command(&mut self) -> Option<Command> {
        let prefixed = self.skip_prefixes();
        if !self.at_closer() {
            if let Some(kind) = self.compound() {
                let mut command = Command::from(kind);
                self.skip_blanks();
                while self.redirect(&mut command.redirects) {
                    self.skip_blanks();
                }
                return Some(command);
            }
            if let Some(command) = self.simple() {
                return Some(command);
            }
        }
        if !prefixed {
            self.report_missing();
        }
        None
    }

    /// Skips reserved words that change nothing about what runs.
    fn skip_prefixes(&mut self) -> bool {
        let start = self.at;
        loop {
            let after_prefix = self.at > start;
            match self.keyword() {
                // With options of its own, `time` is the program.
                "time" if self.at_time_program() => {
                    return after_prefix;
                }
                word @ ("!" | "time" | "nocorrect") => self.at += word.len(),
                "coproc" => self.skip_coproc(),
                "-p" | "--" if after_prefix => self.at += 2,
                "-" if self.dialect == Dialect::Zsh => self.at += 1,
                _ => return after_prefix,
            }
            self.skip_blanks();
        }
    }

    fn at_time_program(&self) -> bool {
        let option = self.rest().strip_prefix("time -");
        option.is_some_and(|option| !option.starts_with('p') && !option.starts_with("- "))
    }

    /// In bash a word between `coproc` and a compound command is only its name.
    fn skip_coproc(&mut self) {
        self.eat("coproc");
        self.skip_blanks();
        let start = self.at;
        let has_name =
            !self.at_compound() && !self.take_until(|byte| !is_name_byte(byte)).is_empty();
        self.skip_blanks();
        if !(has_name && self.dialect == Dialect::Bash && self.at_compound()) {
            self.at = start;
        }
    }

    fn simple(&mut self) -> Option<Command> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            self.skip_blanks();
            if self.redirect(&mut redirects) {
                continue;
            }
            match self.peek() {
                None | Some(b'\n' | b';' | b'&' | b'|' | b')') => break,
                Some(b'}') if self.dialect == Dialect::Zsh && self.keyword() == "}" => break,
                Some(b'(') if words.len() == 1 && self.eat_empty_parentheses() => {
                    return Some(self.function(&words[0]).into());
                }
                Some(b'(') if self.dialect != Dialect::Zsh => {
                    self.report(Problem::Malformed);
                    break;
                }
                _ => {}
            }
            match words.is_empty().then(|| self.assignment()).flatten() {
                Some(assignment) => assignments.push(assignment),
                None => words.push(self.argument()),
            }
        }
        let empty = assignments.is_empty() && words.is_empty() && redirects.is_empty();
        (!empty).then_some(Command { kind: Kind::Simple { assignments, words }, redirects })
    }

    pub(super) fn argument(&mut self) -> Word {
        let mut word = self.word();
        self.give_back_brace(&mut word);
        word
    }

    pub(super) fn assignment(&mut self) -> Option<Assignment> {
        let start = self.at;
        let name = self.take_until(|byte| !is_name_byte(byte));
        let valid = name.starts_with(|first: char| !first.is_ascii_digit());
        let append = valid && self.eat("+=");
        if append || (valid && self.eat("=")) {
            let value = match self.dialect {
                Dialect::Fish => self.fish_word(),
                _ if self.peek() == Some(b'(') => {
                    let array = self.array();
                    self.word_from(start, vec![array])
                }
                _ => self.word(),
            };
            return Some(Assignment { name: name.into(), value, append });
        }
        if valid && self.peek() == Some(b'[') && self.at_element_assignment() {
            let Word { parts, span } = self.word();
            let value = Word { parts: vec![Part::Opaque(parts)], span };
            return Some(Assignment { name: name.into(), value, append: true });
        }
        self.at = start;
        None
    }

    fn at_element_assignment(&self) -> bool {
        let ahead = &self.rest().as_bytes()[..self.rest().len().min(256)];
        let Some(close) = ahead.iter().position(|byte| *byte == b']') else { return false };
        self.dialect != Dialect::Fish && matches!(ahead[close + 1..], [b'=', ..] | [b'+', b'=', ..])
    }

    /// `(a b c)`, with the cursor on the parenthesis.
    pub(super) fn array(&mut self) -> Part {
        self.at += 1;
        Part::List(self.nested(|parser| {
            let mut items = Vec::new();
            loop {
                parser.skip_lines();
                if parser.eat(")") {
                    return items;
                }
                if !parser.at_word() {
                    parser.report_missing();
                    return items;
                }
                items.push(parser.word());
            }
        }))
    }

    pub(super) fn at_word(&self) -> bool {
        match self.peek() {
            Some(b'<' | b'>') => self.peek_at(1) == Some(b'('),
            Some(byte) => !ends_word(byte),
            None => false,
        }
    }
}
