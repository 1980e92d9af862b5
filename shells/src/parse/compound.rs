//! Blocks, loops and definitions of bash and zsh.

use super::{Parser, binding, implied, is_name_byte, value_of};
use crate::Dialect;
use crate::tree::{Kind, List, Part, Pipeline, Word};

/// How far to look for the `))` that tells arithmetic from nested subshells. Past it the text is
/// read as commands, which hides nothing.
const ARITHMETIC_LOOKAHEAD: usize = 1024;

/// Reads what follows a compound command's first word.
type Clause<P> = fn(&mut P) -> Kind;

impl<'t> Parser<'t> {
    pub(super) fn at_compound(&self) -> bool {
        self.compound_ahead().is_some()
    }

    /// Reads a compound command if one starts here.
    pub(super) fn compound(&mut self) -> Option<Kind> {
        let (keyword, read) = self.compound_ahead()?;
        self.at += keyword.len();
        self.nested(|parser| Some(read(parser)))
    }

    fn compound_ahead(&self) -> Option<(&'t str, Clause<Self>)> {
        let keyword = match self.peek() {
            Some(b'(') => "(",
            Some(b'{') if self.at_tight_block() => "{",
            _ => self.keyword(),
        };
        let read: Clause<Self> = match keyword {
            "(" => Self::parenthesised,
            "{" => Self::group,
            "if" => Self::if_clause,
            "while" | "until" => Self::while_clause,
            "for" | "select" => |parser| parser.for_clause(Self::loop_body),
            "case" => Self::case_clause,
            "[[" => Self::test_clause,
            "function" => Self::function_clause,
            "foreach" if self.dialect == Dialect::Zsh => {
                |parser| parser.for_clause(Self::foreach_body)
            }
            "repeat" if self.dialect == Dialect::Zsh => Self::repeat_clause,
            _ => return None,
        };
        Some((keyword, read))
    }

    fn group(&mut self) -> Kind {
        let mut body = self.in_braces(|parser| parser.block("}"));
        self.skip_blanks();
        if self.dialect == Dialect::Zsh && self.eat_keyword("always") {
            self.skip_lines();
            body.append(&mut self.single_command());
        }
        Kind::Group(body)
    }

    fn block(&mut self, closer: &str) -> List {
        let list = self.list();
        self.expect(closer);
        list
    }

    fn expect(&mut self, keyword: &str) {
        if !self.eat_keyword(keyword) {
            self.report_missing();
        }
    }

    fn parenthesised(&mut self) -> Kind {
        let start = self.at;
        if let Some(sum) = self.arithmetic() {
            return Kind::Expression(vec![self.word_from(start, vec![sum])]);
        }
        let body = self.list_until(Some(")"));
        if body.is_empty() && self.dialect == Dialect::Zsh {
            return self.anonymous_function();
        }
        Kind::Subshell(body)
    }

    /// Reads `(…))` if it follows, the first parenthesis of `((` having been taken.
    pub(super) fn arithmetic(&mut self) -> Option<Part> {
        let inner = self.rest().strip_prefix('(')?;
        let mut open = 1_usize;
        let close = inner.bytes().take(ARITHMETIC_LOOKAHEAD).position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        })?;
        inner[close + 1..].starts_with(')').then(|| {
            let start = self.at + 1;
            self.at = start + close + 2;
            Part::Opaque(self.inside(&inner[..close], start, |parser| parser.expanding_text()))
        })
    }

    fn if_clause(&mut self) -> Kind {
        let mut lists = Vec::new();
        loop {
            lists.push(self.list());
            if self.eat_keyword("then") {
                lists.push(self.list());
            }
            if !self.eat_keyword("elif") {
                break;
            }
        }
        if self.eat_keyword("else") {
            lists.push(self.list());
        }
        // Zsh's `if … { … }` has no closer.
        if !self.eat_keyword("fi") && self.dialect != Dialect::Zsh {
            self.report_missing();
        }
        Kind::Branches(lists)
    }

    fn while_clause(&mut self) -> Kind {
        let condition = self.list();
        Kind::While { condition, body: self.loop_body() }
    }

    fn repeat_clause(&mut self) -> Kind {
        self.skip_blanks();
        let count = Kind::Expression(vec![self.word()]);
        Kind::While { condition: vec![count.into()], body: self.loop_body() }
    }

    fn for_clause(&mut self, read_body: fn(&mut Self) -> List) -> Kind {
        self.skip_blanks();
        let name = self.take_until(|byte| !is_name_byte(byte)).to_string();
        // Zsh deals the items out among several names. Here each name gets every item.
        let mut body = List::new();
        let mut previous = name.clone();
        while let Some(other) = self.further_loop_name() {
            body.push(binding(&other, implied(value_of(&previous))));
            previous = other;
        }
        self.skip_lines();
        let start = self.at;
        let mut items = Vec::new();
        if self.eat_keyword("in") {
            self.skip_blanks();
            while self.at_word() {
                items.push(self.word());
                self.skip_blanks();
            }
        } else if self.eat("(") {
            let part = self.arithmetic().unwrap_or_else(|| {
                self.at = start;
                self.array()
            });
            items.push(self.word_from(start, vec![part]));
        } else {
            items.push(self.word_from(start, vec![Part::Opaque(Vec::new())]));
        }
        body.append(&mut read_body(self));
        Kind::For { name, items, body }
    }

    fn further_loop_name(&mut self) -> Option<String> {
        self.skip_blanks();
        if self.dialect != Dialect::Zsh || matches!(self.keyword(), "in" | "do") {
            return None;
        }
        self.count_node();
        let name = self.take_until(|byte| !is_name_byte(byte));
        (!name.is_empty()).then(|| name.into())
    }

    fn foreach_body(&mut self) -> List {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if matches!(self.keyword(), "do" | "{") { self.loop_body() } else { self.block("end") }
    }

    fn loop_body(&mut self) -> List {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("do") {
            return self.block("done");
        }
        if self.dialect != Dialect::Zsh && self.keyword() != "{" {
            self.report_missing();
        }
        self.single_command()
    }

    fn single_command(&mut self) -> List {
        vec![Pipeline { commands: self.nested(Self::pipeline), ..Pipeline::default() }]
    }

    fn case_clause(&mut self) -> Kind {
        self.skip_blanks();
        let mut words = vec![self.word()];
        let mut lists = Vec::new();
        self.skip_lines();
        let closer = if self.dialect == Dialect::Zsh && self.eat("{") { "}" } else { "esac" };
        if closer == "esac" {
            self.expect("in");
        }
        loop {
            self.skip_lines();
            if self.eat_keyword(closer) {
                break;
            }
            self.eat("(");
            loop {
                self.skip_blanks();
                words.push(self.word());
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            if !self.eat(")") {
                self.report_missing();
                break;
            }
            lists.push(self.list());
            if ![";;&", ";;", ";&", ";|"].iter().any(|end| self.eat(end)) {
                self.expect(closer);
                break;
            }
        }
        lists.insert(0, vec![Kind::Expression(words).into()]);
        Kind::Branches(lists)
    }

    fn test_clause(&mut self) -> Kind {
        let mut words = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("]]") {
                break;
            }
            if matches!(self.peek(), None | Some(b';')) {
                self.report_missing();
                break;
            }
            if self.at_word() {
                words.push(self.word());
            } else {
                self.at += 1;
            }
        }
        Kind::Expression(words)
    }

    fn function_clause(&mut self) -> Kind {
        self.skip_blanks();
        if self.keyword() == "{" || self.at_tight_block() || self.eat_empty_parentheses() {
            return self.anonymous_function();
        }
        let name = self.word();
        self.skip_blanks();
        if self.dialect == Dialect::Zsh && self.at_word() && !self.at_compound() {
            return self.function_with_several_names(&name);
        }
        self.eat_empty_parentheses();
        self.function(&name)
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        let after = self.rest().strip_prefix('(').map(str::trim_ascii_start);
        let Some(after) = after.and_then(|text| text.strip_prefix(')')) else { return false };
        self.at = self.text.len() - after.len();
        true
    }

    pub(super) fn function(&mut self, name: &Word) -> Kind {
        self.skip_lines();
        let commands = self.nested(Self::command).into_iter().collect();
        let body = vec![Pipeline { commands, ..Pipeline::default() }];
        Kind::Function { name: name.literal().unwrap_or_default().into(), body }
    }
}
