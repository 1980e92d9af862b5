//! Nushell's named parameters, read as assignments at the top of the body.

use std::mem;

use super::nu::Span;
use super::{Parser, binding, implied};
use crate::tree::{List, Modifier, Part, Word};

pub(super) struct Parameter<'t> {
    /// With its `--` or `...`, if it has one.
    pub(super) name: &'t str,
    has_type: bool,
    default: Option<Span>,
}

impl<'t> Parser<'t> {
    /// Reads `a: int, b? = 1, --flag (-f): path, ...rest`.
    pub(super) fn nu_parameters(&mut self, span: Span) -> Vec<Parameter<'t>> {
        let mut parameters: Vec<Parameter> = Vec::new();
        let (mut type_follows, mut default_follows, mut open_angles) = (false, false, 0_usize);
        for mut token in self.nu_tokens(span, b"\n,") {
            if !default_follows {
                let text = self.nu_text(&token);
                let (declaration, default) = text.split_once('=').unwrap_or((text, ""));
                let name = declaration.split([':', '?', '(']).next().unwrap_or_default();
                if !type_follows && open_angles == 0 && !name.is_empty() {
                    self.count_node();
                    parameters.push(Parameter { name, has_type: false, default: None });
                }
                if let Some(last) = parameters.last_mut() {
                    last.has_type |= text.contains([':', '=']);
                }
                open_angles += declaration.matches('<').count();
                open_angles = open_angles.saturating_sub(declaration.matches('>').count());
                type_follows = declaration.ends_with(':');
                default_follows = declaration.len() < text.len();
                token.start = token.end - default.len();
            }
            if default_follows && !token.is_empty() {
                default_follows = false;
                if let Some(last) = parameters.last_mut() {
                    last.default = Some(token);
                }
            }
        }
        parameters
    }

    /// Makes a `def`'s block set each of its parameters from `$1`, `$2` or `$@`.
    pub(super) fn nu_bind_signature(&mut self, signature: Span, block: &mut Word) {
        let [Part::Closure { body, .. }] = &mut block.parts[..] else { return };
        let text = self.nu_text(&signature).trim_end_matches(':');
        let Some(inside) = text.strip_prefix(['[', '(']) else { return };
        let start = signature.start + 1;
        let length = inside.strip_suffix([']', ')']).unwrap_or(inside).len();
        let parameters = self.nu_parameters(start..start + length);
        // Flags shift the places, so any argument may be any parameter. A lone one may be a list.
        let takes_all = parameters.len() == 1
            || parameters.iter().any(|parameter| parameter.name.starts_with('-'));
        let mut bindings = List::new();
        for (parameter, place) in parameters.into_iter().zip(1_usize..) {
            if parameter.name.starts_with('-') && !parameter.has_type {
                continue;
            }
            let is_rest = parameter.name.starts_with("...");
            let modifier = match parameter.default {
                Some(default) => Modifier::Default(self.nu_word(default).parts),
                None if is_rest && !takes_all => {
                    Modifier::Other(vec![Part::Bare(format!(":{place}"))])
                }
                None => Modifier::None,
            };
            let source = if takes_all || is_rest { "@".into() } else { place.to_string() };
            let value = Part::Variable { name: source, quoted: true, modifier };
            let name = parameter.name.trim_start_matches(['-', '.']).replace('-', "_");
            bindings.push(binding(&name, implied(value)));
        }
        body.splice(..0, bindings);
    }
}

/// Moves the arguments of `do {|a b| … } 1 2` into the closure, as assignments.
pub(super) fn bind_do_arguments(words: &mut Vec<Word>) {
    if words.first().and_then(Word::bare) != Some("do") {
        return;
    }
    let is_closure = |word: &Word| matches!(word.parts[..], [Part::Closure { .. }]);
    let Some(at) = words.iter().position(is_closure) else { return };
    let is_flag = |word: &Word| word.bare().is_some_and(|text| text.starts_with('-'));
    let (flags, arguments): (Vec<_>, Vec<_>) = words.drain(at + 1..).partition(is_flag);
    let mut arguments = arguments.into_iter();
    if let [Part::Closure { parameters, body }] = &mut words[at].parts[..]
        && arguments.len() > 0
    {
        let bindings = mem::take(parameters).into_iter().filter_map(|name| {
            Some(match name.strip_prefix("...") {
                Some(rest) => binding(rest, implied(Part::List(arguments.by_ref().collect()))),
                None => binding(&name, arguments.next()?),
            })
        });
        body.splice(..0, bindings);
    }
    words.extend(flags.into_iter().chain(arguments));
}
