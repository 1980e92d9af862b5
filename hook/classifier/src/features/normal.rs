//! Stand-ins for URLs, IPv4 addresses and base64, whose spelling says nothing about intent.

const SHORTEST_BASE64: usize = 40;

/// `line` in ShellRisk-Bench's normal form.
pub fn normal_form(line: &str) -> String {
    let mut normal = String::with_capacity(line.len());
    let (mut copied, mut at) = (0, 0);
    while at < line.len() {
        match stand_in(line.as_bytes(), at) {
            Some((length, text)) => {
                normal.extend([&line[copied..at], text]);
                at += length;
                copied = at;
            }
            None => at += 1,
        }
    }
    normal + &line[copied..]
}

/// A quick test that most lines pass, which spares them [`stand_in`] at every word.
pub(super) fn is_surely_normal(line: &[u8]) -> bool {
    // No early exit, so that the compiler uses vector instructions.
    let is_sign = |&[a, b, c]: &[u8; 3]| {
        (a == b':') & (b == b'/') | a.is_ascii_digit() & (b == b'.') & c.is_ascii_digit()
    };
    let has_sign = line.array_windows().fold(false, |found, bytes| found | is_sign(bytes));
    // Any run of base64 that is long enough covers one of these blocks.
    let is_run = |block: &[u8; SHORTEST_BASE64 - 8]| {
        block.iter().fold(true, |all, &byte| all & is_base64(byte))
    };
    !has_sign && !line.array_windows().step_by(8).any(is_run)
}

/// The length of what starts at `at` and its stand-in, if it has one.
#[inline]
pub(super) fn stand_in(line: &[u8], at: usize) -> Option<(usize, &'static str)> {
    let before = if at == 0 { b' ' } else { line[at - 1] };
    let rest = &line[at..];
    // Looking only where a run starts keeps the whole pass linear.
    if before.is_ascii_alphanumeric() {
        return None;
    }
    if let Some(length) = url(rest) {
        return Some((length, "http://example.com"));
    }
    if let Some(length) = address(rest) {
        return Some((length, "1.1.1.1"));
    }
    if is_base64(before) || !rest.get(SHORTEST_BASE64 - 1).copied().is_some_and(is_base64) {
        return None;
    }
    let run = count(rest, is_base64);
    let padding = count(&rest[run..], |byte| byte == b'=').min(2);
    (run >= SHORTEST_BASE64).then_some((run + padding, "BASE64"))
}

/// Ends at anything that the shell could act on, so that no command hides inside a URL.
fn url(text: &[u8]) -> Option<usize> {
    let is_url = text.starts_with(b"http://") || text.starts_with(b"https://");
    is_url.then(|| count(text, |byte| byte > b' ' && !b"\"'`;|&<>()$\\".contains(&byte)))
}

fn address(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    for octet in 0..4 {
        let digits = text[at..].iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
        at += digits;
        if !(1..=3).contains(&digits) || (octet < 3 && text.get(at) != Some(&b'.')) {
            return None;
        }
        at += usize::from(octet < 3);
    }
    Some(at)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/')
}

fn count(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| test(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_addresses_and_base64_get_stand_ins() {
        let blob = "QUJD".repeat(10);
        for (line, normal) in [
            ("curl 'https://é.org/a?b=1'|jq", "curl 'http://example.com'|jq"),
            ("curl http://a.org/$(id);ls", "curl http://example.com$(id);ls"),
            ("ping 10.0.0.12 v1.2.3.4 1.2.3 1.2.3.4567", "ping 1.1.1.1 v1.2.3.4 1.2.3 1.2.3.4567"),
            (&format!("echo {blob}== é"), "echo BASE64 é"),
            (&blob[1..], &blob[1..]),
        ] {
            assert_eq!(normal_form(line), normal);
            assert_eq!(normal_form(normal), normal);
            assert!(line == normal || !is_surely_normal(line.as_bytes()));
        }
    }
}
