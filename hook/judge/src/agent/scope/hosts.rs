//! Whether a host, address or range lies within the scope's `hosts`.

use std::cell::LazyCell;

use super::address::{LOCALHOST, RESERVED, Span};
use crate::known::hosts::{host_of, is_loopback};
use crate::{World, glob};

/// Names that lead to this machine or its own network, which a bare `*` does not list.
const LOCAL_SUFFIXES: &[&str] =
    &[".local", ".localdomain", ".internal", ".lan", ".home.arpa", ".localtest.me", ".lvh.me"];

/// A target or an entry, with its spelling taken out.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Host {
    Name(String),
    Addresses(Span),
}

impl Host {
    /// `None` for text that is neither a name nor addresses, or that tools would read differently.
    pub fn parse(text: &str) -> Option<Host> {
        let text = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        if let Some(span) = Span::parse(&text) {
            // To ping `010.0.0.1` is 8.0.0.1, and to nmap it is 10.0.0.1: report the reserved one.
            let decimal: Vec<&str> = text.split('.').map(without_leading_zeros).collect();
            return match Span::parse(&decimal.join(".")).filter(|other| *other != span) {
                Some(other) if reserved(span).is_none() => reserved(other).map(|_| other),
                _ => Some(span),
            }
            .map(Host::Addresses);
        }
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_name = text.split('.').all(|label| !label.is_empty() && label.bytes().all(plain))
            && text.rsplit('.').next()?.bytes().any(|byte| byte.is_ascii_alphabetic());
        (is_name && !text.starts_with('-')).then_some(Host::Name(text))
    }
}

fn without_leading_zeros(part: &str) -> &str {
    match part.trim_start_matches('0') {
        rest if rest.starts_with(|digit: char| digit.is_ascii_digit()) => rest,
        _ => part,
    }
}

fn reserved(span: Span) -> Option<&'static str> {
    RESERVED.iter().find(|(block, _)| block.overlap(span).is_some()).map(|(_, kind)| *kind)
}

/// The host in a URL or in `user@host:port`. `None` where programs disagree on which it is.
pub(super) fn host_in(text: &str) -> Option<&str> {
    let rest = text.split_once("://").filter(|(scheme, _)| is_scheme(scheme));
    let authority = rest.map_or(text, |(_, rest)| rest).split(['/', '?', '#']).next()?;
    if authority.contains(['\\', ' ', '\t', '\n']) || authority.matches('@').count() > 1 {
        return None;
    }
    Some(host_of(authority)).filter(|host| host.contains(':') || !authority.contains('['))
}

fn is_scheme(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte))
}

/// Checks an entry of `[agent] hosts`.
pub(super) fn validate(entry: &str) -> Result<(), String> {
    if entry.contains("://") || (entry.contains(':') && Span::parse(entry).is_none()) {
        let host = host_in(entry).unwrap_or_default();
        return Err(format!("`{entry}` has a scheme or port; write the host alone: `{host}`"));
    }
    match Host::parse(entry).or_else(|| Host::parse(&entry.replace('*', "x"))) {
        // A list of octets is only read as its outer bounds, which would widen the scope.
        Some(Host::Addresses(span)) if entry.contains(',') || is_sparse(entry, span) => {
            Err(format!("`{entry}` has gaps; write each range as an entry of its own"))
        }
        Some(_) => Ok(()),
        None => Err(format!("`{entry}` is not a host name, wildcard, address or CIDR range")),
    }
}

fn is_sparse(entry: &str, span: Span) -> bool {
    let octets = entry.split('.').skip_while(|octet| !octet.contains(['*', '-']));
    span.first != span.last && entry.split('.').count() == 4 && octets.skip(1).any(|o| o != "*")
}

/// The scope's `hosts`, ready to be asked.
pub(super) struct Hosts {
    names: Vec<String>,
    spans: Vec<Span>,
}

impl Hosts {
    pub fn new(entries: &[String]) -> Hosts {
        let mut hosts = Hosts { names: Vec::new(), spans: Vec::new() };
        for entry in entries.iter().filter(|entry| validate(entry).is_ok()) {
            match Host::parse(entry) {
                Some(Host::Addresses(span)) => hosts.spans.push(span),
                Some(Host::Name(name)) if name == "localhost" => hosts.spans.extend(LOCALHOST),
                _ => hosts.names.push(entry.trim_end_matches('.').to_ascii_lowercase()),
            }
        }
        hosts
    }

    /// Why an agent may not reach this host, as words that follow its name.
    pub fn refusal(&self, host: &Host, world: &dyn World) -> Option<String> {
        let name = match host {
            Host::Name(name) => name,
            Host::Addresses(span) => {
                let listed = span.is_covered_by(self.spans.iter().copied())
                    || self.names.iter().any(|name| name == "*");
                let partly = self.spans.iter().any(|entry| entry.overlap(*span).is_some());
                return match self.unlisted_reserved(*span, world) {
                    _ if partly && !listed => Some("is wider than the scope".into()),
                    Some(kind) => Some(format!("is {kind} that the scope does not list")),
                    None => (!listed).then(|| "is outside the scope".into()),
                };
            }
        };
        let entry = |wanted: fn(&str) -> bool| {
            self.names.iter().any(|entry| wanted(entry) && glob::matches(entry, name))
        };
        if is_loopback(name) {
            let listed = entry(|entry| entry != "*")
                || LOCALHOST.iter().any(|span| self.unlisted_reserved(*span, world).is_none());
            return (!listed).then(|| "is a loopback name that the scope does not list".into());
        }
        let is_local = !name.contains('.')
            || LOCAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix) || *name == suffix[1..]);
        // An unlisted name is never looked up: the look-up itself would carry data out.
        if !(entry(|entry| entry != "*") || (!is_local && entry(|entry| entry == "*"))) {
            return Some("is outside the scope".into());
        }
        let Some(addresses) = world.resolve(name) else {
            let kind = self.unlisted_reserved(spelt_in(name)?, world)?;
            return Some(format!("spells {kind} that the scope does not list"));
        };
        if addresses.is_empty() {
            return Some("does not resolve, so its address cannot be checked".into());
        }
        addresses.into_iter().find_map(|address| {
            let kind = self.unlisted_reserved(Span::of(address), world)?;
            Some(format!("resolves to {address}, {kind} that the scope does not list"))
        })
    }

    fn unlisted_reserved(&self, span: Span, world: &dyn World) -> Option<String> {
        let noun = if span.first == span.last { "address" } else { "range" };
        let unlisted = RESERVED.iter().find(|(block, _)| {
            let inside = self.spans.iter().copied().filter(|entry| block.contains(*entry));
            block.overlap(span).is_some_and(|part| !part.is_covered_by(inside))
        });
        if let Some((_, kind)) = unlisted {
            return Some(format!("a {kind} {noun}"));
        }
        // A listed network may be swept whole, but this machine is a target only by name.
        let own = LazyCell::new(|| world.own_addresses());
        let is_own = span.first == span.last
            && reserved(span) != Some("loopback")
            && !self.spans.contains(&span)
            && own.iter().any(|address| Span::of(*address) == span);
        is_own.then(|| "an address of this machine".into())
    }
}

/// The address in a name such as `10-0-0-1.nip.io`, which wildcard DNS services answer with.
fn spelt_in(name: &str) -> Option<Span> {
    let labels = name.strip_suffix(".nip.io").or_else(|| name.strip_suffix(".sslip.io"))?;
    let pieces: Vec<&str> = labels.split(['.', '-']).collect();
    let dotted = pieces.windows(4).find_map(|octets| Span::parse(&octets.join(".")));
    dotted.or_else(|| Span::parse(&format!("0x{}", pieces.last()?)))
}
