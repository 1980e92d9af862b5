//! Names that are not what they seem.

use balk_shells::text::is_invisible;

use super::{Finding, Level};
use crate::facts::Word;
use crate::rules;

/// Letters of other scripts that are drawn like Latin ones.
fn imitates_latin(letter: char) -> bool {
    "аеорсухіјѕԁԛԝһӏвкмнтьАВЕКМНОРСТХοινκρυαχΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡɑɩǃօսոᴠⅰⅼ".contains(letter)
        || matches!(letter, '\u{FF01}'..='\u{FF5E}' | '\u{1D400}'..='\u{1D7FF}' | '\u{2044}' | '\u{2215}' | '\u{2024}')
}

/// Whether a name reads as a plain Latin one and is not. A name wholly in another script, or
/// with accents, is honest.
fn is_deceptive(name: &str) -> bool {
    let deceives = |label: &str| {
        let foreign = || label.chars().filter(|c| !c.is_ascii());
        let has_latin = label.contains(|c: char| c.is_ascii_alphabetic());
        foreign().any(is_invisible)
            || (foreign().any(imitates_latin) && (has_latin || foreign().all(imitates_latin)))
    };
    !name.is_ascii() && name.split('.').any(deceives)
}

/// The text of a Punycode label, given without its `xn--` (RFC 3492).
fn from_punycode(label: &str) -> Option<String> {
    let (plain, coded) = label.rsplit_once('-').unwrap_or(("", label));
    let mut letters: Vec<char> = plain.chars().collect();
    let (mut code, mut position, mut bias) = (128_u32, 0_u32, 72_u32);
    let mut digits = coded.chars().take(64).peekable();
    while digits.peek().is_some() {
        let (before, mut weight) = (position, 1_u32);
        for step in (36_u32..).step_by(36) {
            let digit = (digits.next()?.to_digit(36)? + 26) % 36;
            position = position.checked_add(digit.checked_mul(weight)?)?;
            let threshold = step.saturating_sub(bias).clamp(1, 26);
            if digit < threshold {
                break;
            }
            weight = weight.checked_mul(36 - threshold)?;
        }
        let length = letters.len() as u32 + 1;
        let mut delta = (position - before) / if before == 0 { 700 } else { 2 };
        delta += delta / length;
        bias = 0;
        while delta > 455 {
            (delta, bias) = (delta / 35, bias + 36);
        }
        bias += 36 * delta / (delta + 38);
        code = code.checked_add(position / length)?;
        position %= length;
        letters.insert(position as usize, char::from_u32(code)?);
        position += 1;
    }
    Some(letters.into_iter().collect())
}

pub fn weigh_host(host: &Word) -> Option<Finding> {
    let labels = || host.texts().flat_map(|text| text.split('.'));
    let mut decoded = labels().filter_map(|label| from_punycode(label.strip_prefix("xn--")?));
    if !labels().any(is_deceptive) && !decoded.any(|label| is_deceptive(&label)) {
        return None;
    }
    let spell = |c: char| if c.is_ascii() { c.into() } else { c.escape_unicode().to_string() };
    let spelt = host.map_texts(|text| text.chars().map(spell).collect::<String>().into());
    let message = format!("connects to {spelt}, which imitates another name");
    Some(Finding::new(rules::LOOKALIKE, Level::Grave, message))
}

pub fn weigh_program(name: &Word) -> Option<Finding> {
    let message = "names a program with look-alike or invisible characters";
    name.texts().any(is_deceptive).then(|| Finding::new(rules::LOOKALIKE, Level::Serious, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punycode_is_decoded() {
        assert_eq!(from_punycode("mnchen-3ya").unwrap(), "münchen");
        assert_eq!(from_punycode("80ak6aa92e").unwrap(), "аррӏе");
    }
}
