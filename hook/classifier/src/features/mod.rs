//! The one feature function, shared by scoring and training.
//!
//! A line is cut into pieces: at `;`, `&&`, `||`, newlines and comments, quoted or not, and
//! wherever a piece grows long. No feature spans two pieces, so a command has the same features
//! alone as it has amid padding.

mod normal;
mod structure;

use balk_shells::tree::Script;

pub use normal::normal_form;

/// How many slots features are hashed into.
pub const SLOTS: usize = 1 << 16;
/// A piece this long ends at the next space.
const LONG_PIECE: usize = 64;
/// A piece this long ends at once.
const LONGEST_PIECE: usize = 128;

/// How much a word counts, where an n-gram counts for 1.
const WORD: u8 = 2;

/// Takes a line's features, piece by piece.
pub trait Sink {
    /// A feature, and how much it counts. One that the piece already has counts for 0.
    fn feature(&mut self, slot: u16, value: u8);
    /// The features since the last call make one piece.
    fn end_piece(&mut self);
}

/// Gives `sink` the features of `line`, whose syntax tree is `script`. Takes linear time.
pub fn read(line: &str, script: &Script, sink: &mut impl Sink) {
    let line = line.as_bytes();
    let mut marks = structure::marks(script).into_iter().peekable();
    let mut piece = Vec::with_capacity(LONGEST_PIECE + 32);
    let mut at = 0;
    while at < line.len() {
        at = next_piece(line, at, &mut piece);
        let text = piece.trim_ascii_end();
        if text.is_empty() {
            continue;
        }
        let mut seen = [0u64; SLOTS / 64];
        let mut add = |hash: u64, value: u8| {
            let slot = (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as u16;
            let (word, bit) = (&mut seen[usize::from(slot / 64)], 1 << (slot % 64));
            sink.feature(slot, if *word & bit == 0 { value } else { 0 });
            *word |= bit;
        };
        // First, so that a slot shared with an n-gram keeps the larger value.
        while let Some(mark) = marks.next_if(|mark| mark.at < at) {
            add(mark.hash, mark.value);
        }
        words(text, &mut add);
        characters(text, &mut add);
        sink.end_piece();
    }
}

/// Fills `piece` with normalised text from `at` on, and returns where the next piece starts.
fn next_piece(line: &[u8], mut at: usize, piece: &mut Vec<u8>) -> usize {
    piece.clear();
    while at < line.len() && piece.len() < LONGEST_PIECE {
        let after_space = piece.last().is_none_or(|&last| last == b' ');
        match line[at..] {
            [b';' | b'\n', ..] => return at + 1,
            [b'&', b'&', ..] | [b'|', b'|', ..] => return at + 2,
            [b'#', ..] if after_space && !piece.is_empty() => return at,
            [b'\\', b'\n', ..] => at += 1,
            [b' ' | b'\t' | b'\r', ..] if piece.len() >= LONG_PIECE => return at,
            [b' ' | b'\t' | b'\r', ..] if after_space => {}
            [b' ' | b'\t' | b'\r', ..] => piece.push(b' '),
            _ => match normal::stand_in(line, at) {
                Some((length, text)) => {
                    piece.extend(text.bytes());
                    at += length - 1;
                }
                None => piece.push(line[at]),
            },
        }
        at += 1;
    }
    at
}

/// Character 1- to 5-grams. The last bytes roll through one integer, so each is a mask away.
#[inline(always)]
fn characters(text: &[u8], add: &mut impl FnMut(u64, u8)) {
    let mut recent = u64::from_be_bytes(*b"\0\0\0\0\0\0\n ");
    for &byte in text.iter().chain(b" \n") {
        recent = recent << 8 | u64::from(byte);
        for length in 1..=5 {
            add(recent & ((1 << (8 * length)) - 1), 1);
        }
    }
}

/// Words and pairs of them, both between punctuation and between spaces.
#[inline(always)]
fn words(text: &[u8], add: &mut impl FnMut(u64, u8)) {
    let mut previous = 0;
    let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && *byte != b'_';
    for word in text.split(is_gap).filter(|word| !word.is_empty()).map(hash) {
        add(word, WORD);
        add(join(previous, word), WORD);
        previous = word;
    }
    previous = 1;
    for word in text.split(|&byte| byte == b' ').map(|word| !hash(word)) {
        add(word, 1);
        add(join(previous, word), 1);
        previous = word;
    }
}

/// FNV-1a.
pub(crate) fn hash(text: &[u8]) -> u64 {
    text.iter().fold(0xCBF2_9CE4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01B3)
    })
}

fn join(first: u64, second: u64) -> u64 {
    (first ^ 0x5851_F42D).wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(29) ^ second
}
