//! Addresses and ranges in every spelling that network tools accept.
//!
//! IPv4 is held as its IPv6-mapped form, so that one comparison serves both families.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const V4: u128 = 0xffff << 32;

/// A run of addresses, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub first: u128,
    pub last: u128,
}

/// Addresses that only an entry inside the same block lets an agent reach.
pub(super) const RESERVED: &[(Span, &str)] = &[
    (Span::v4([127, 0, 0, 0], 8), "loopback"),
    (Span::v4([0, 0, 0, 0], 8), "loopback"),
    (Span::block(0, 127), "loopback"),
    (Span::v4([10, 0, 0, 0], 8), "private"),
    (Span::v4([172, 16, 0, 0], 12), "private"),
    (Span::v4([192, 168, 0, 0], 16), "private"),
    (Span::v4([100, 64, 0, 0], 10), "private"),
    (Span::v4([192, 0, 0, 0], 24), "private"),
    (Span::v4([198, 18, 0, 0], 15), "private"),
    (Span::block(0xfc00 << 112, 7), "private"),
    (Span::block(0xfec0 << 112, 10), "private"),
    (Span::v4([169, 254, 0, 0], 16), "link-local"),
    (Span::block(0xfe80 << 112, 10), "link-local"),
    (Span::v4([224, 0, 0, 0], 3), "multicast or broadcast"),
    (Span::block(0xff00 << 112, 8), "multicast or broadcast"),
];

/// What `localhost` stands for.
pub(super) const LOCALHOST: [Span; 2] = [Span::v4([127, 0, 0, 1], 32), Span::block(1, 128)];

impl Span {
    const fn block(address: u128, prefix: u32) -> Span {
        let rest = if prefix >= 128 { 0 } else { u128::MAX >> prefix };
        Span { first: address & !rest, last: address | rest }
    }

    const fn v4(octets: [u8; 4], prefix: u32) -> Span {
        Span::block(V4 | u32::from_be_bytes(octets) as u128, 96 + prefix)
    }

    /// One address. The IPv4 address inside a compatible, NAT64 or 6to4 one stands for it.
    pub fn of(address: IpAddr) -> Span {
        let bits = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
            IpAddr::V6(address) => address.to_bits(),
        };
        let inner = match bits >> 32 {
            0 if bits > 1 => bits,
            0xffff_0000 | 0x0064_ff9b_0000_0000_0000_0000 => bits,
            _ if bits >> 112 == 0x2002 => bits >> 80,
            _ => return Span::block(bits, 128),
        };
        Span::block(V4 | (inner & 0xffff_ffff), 128)
    }

    /// An address, a CIDR block, `first-last`, or nmap's `10.0.1-3,7.*` as its outer bounds.
    pub fn parse(text: &str) -> Option<Span> {
        if let Some((base, prefix)) = text.split_once('/') {
            let prefix = match (prefix.parse::<u32>(), prefix.parse::<Ipv4Addr>()) {
                (Ok(prefix), _) => prefix,
                (_, Ok(mask)) => mask.to_bits().leading_ones(),
                _ => return None,
            };
            if let Ok(base) = base.parse::<Ipv6Addr>() {
                return (prefix <= 128).then(|| match prefix {
                    128 => Span::of(base.into()),
                    _ => Span::block(base.to_bits(), prefix),
                });
            }
            // Tools disagree on whether `10.1/16` is 10.1.0.0 or 10.0.0.1.
            let base = octet_ranges(base)?;
            let wide = |address| Span::block(address, 96 + prefix);
            return (prefix <= 32)
                .then(|| Span { first: wide(base.first).first, last: wide(base.last).last });
        }
        if let Some(address) = address(text) {
            return Some(Span::of(address));
        }
        let ends = text.split_once('-').filter(|(_, last)| last.parse::<IpAddr>().is_ok());
        match ends.and_then(|(first, last)| Some((address(first)?, address(last)?))) {
            Some((first, last)) => Some(Span { first: Span::of(first).first, ..Span::of(last) })
                .filter(|span| span.first <= span.last),
            None => octet_ranges(text),
        }
    }

    pub fn contains(self, other: Span) -> bool {
        self.first <= other.first && other.last <= self.last
    }

    pub fn overlap(self, other: Span) -> Option<Span> {
        Some(Span { first: self.first.max(other.first), last: self.last.min(other.last) })
            .filter(|span| span.first <= span.last)
    }

    /// Whether the spans together hold every address of this one.
    pub fn is_covered_by(self, spans: impl Iterator<Item = Span> + Clone) -> bool {
        let mut next = self.first;
        while let Some(span) = spans.clone().find(|span| (span.first..=span.last).contains(&next)) {
            if span.last >= self.last {
                return true;
            }
            next = span.last + 1;
        }
        false
    }
}

/// One address as `inet_aton` or `inet_pton` reads it: `127.1`, `0x7f000001`, `0177.0.0.1`.
fn address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        let without_zone = text.trim_matches(['[', ']']).split('%').next()?;
        return without_zone.parse::<Ipv6Addr>().ok().map(IpAddr::V6);
    }
    let number = |part: &str| {
        let (digits, radix) = match part.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&part[2..], 16),
            [b'0', _, ..] => (part, 8),
            _ => (part, 10),
        };
        u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    };
    let parts: Vec<u32> = text.split('.').map(number).collect::<Option<_>>()?;
    let (last, leading) = parts.split_last().filter(|_| parts.len() <= 4)?;
    let mut bits = Some(*last).filter(|last| *last <= u32::MAX >> (8 * leading.len()))?;
    for (index, part) in leading.iter().enumerate() {
        bits |= u32::from(u8::try_from(*part).ok()?) << (24 - 8 * index);
    }
    Some(Ipv4Addr::from_bits(bits).into())
}

fn octet_ranges(text: &str) -> Option<Span> {
    let bounds = |octet: &str| {
        octet.split(',').try_fold((u8::MAX, 0), |(low, high), item| {
            let item = if item == "*" { "-" } else { item };
            let (from, to) = item.split_once('-').unwrap_or((item, item));
            let end = |digits: &str, open: u8| match digits.as_bytes() {
                [] if !item.is_empty() => Some(open),
                [b'0', _, ..] | [b'+', ..] => None,
                _ => digits.parse().ok(),
            };
            let (from, to) = (end(from, 0)?, end(to, 255)?);
            (from <= to).then_some((low.min(from), high.max(to)))
        })
    };
    let octets: Vec<(u8, u8)> = text.split('.').map(bounds).collect::<Option<_>>()?;
    let octets: [(u8, u8); 4] = octets.try_into().ok()?;
    Some(Span {
        first: Span::v4(octets.map(|octet| octet.0), 32).first,
        last: Span::v4(octets.map(|octet| octet.1), 32).last,
    })
}
