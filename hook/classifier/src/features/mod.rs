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

const MAY_CUT: [bool; 256] = table_of(b";\n&|#\\\t\r");
const IN_WORD: [bool; 256] =
    table_of(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
/// How much a word counts, where an n-gram counts for 1.
const WORD: u8 = 2;

/// Takes a line's features, piece by piece.
pub trait Sink {
    /// A feature that counts for `value`, which is 0 if the piece has had it, bar a rare slip.
    fn feature(&mut self, slot: u16, value: u8);
    /// The features since the last call make one piece.
    fn end_piece(&mut self);
}

/// Gives `sink` the features of `line`, whose syntax tree is `script`. Takes linear time.
pub fn read(line: &str, script: &Script, sink: &mut impl Sink) {
    let line = line.as_bytes();
    let marks = structure::marks(script);
    let mut marks = marks.iter().peekable();
    let normal = normal::is_surely_normal(line);
    let mut piece = [0; 256];
    let mut at = 0;
    while at < line.len() {
        let length;
        (at, length) = next_piece(line, at, normal, &mut piece);
        let length = piece[..length].trim_ascii_end().len();
        if length == 0 {
            continue;
        }
        piece[length..][..2].copy_from_slice(b" \n");
        let text = &piece[..length + 2];
        let mut seen = Seen([0; _]);
        // First, so that a slot shared with an n-gram keeps the larger value.
        while let Some(mark) = marks.next_if(|mark| mark.at < at) {
            seen.give(mark.hash, mark.value, sink);
        }
        words(text, &mut seen, sink);
        characters(text, &mut seen, sink);
        sink.end_piece();
    }
}

/// The slots that a piece has had, each under its low bits, where a later one may displace it.
struct Seen([u16; 2048]);

impl Seen {
    /// A repeat is given too, with no value. A branch would be mispredicted too often.
    #[inline(always)]
    fn give(&mut self, hash: u64, value: u8, sink: &mut impl Sink) {
        let slot = (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 48) as u16;
        let before = std::mem::replace(&mut self.0[usize::from(slot) % 2048], slot);
        sink.feature(slot, std::hint::select_unpredictable(before != slot, value, 0));
    }
}

/// Fills `piece` with normalised text from `at` on. Returns where the next starts, and its length.
fn next_piece(line: &[u8], mut at: usize, normal: bool, piece: &mut [u8; 256]) -> (usize, usize) {
    let (mut length, mut after_space) = (0, true);
    while at < line.len() && length < LONGEST_PIECE {
        if normal {
            let room = &mut piece[length..LONGEST_PIECE];
            let start = length;
            for (&byte, copy) in line[at..].iter().zip(room) {
                // Lone spaces are copied too, so that no branch is mispredicted at every word.
                let odd_space = (byte == b' ') & (after_space | (length >= LONG_PIECE));
                if odd_space | MAY_CUT[usize::from(byte)] {
                    break;
                }
                (*copy, length, after_space) = (byte, length + 1, byte == b' ');
            }
            at += length - start;
            if at == line.len() || length == LONGEST_PIECE {
                break;
            }
        }
        let mut put = |text: &[u8]| {
            piece[length..][..text.len()].copy_from_slice(text);
            text.len()
        };
        match line[at..] {
            [b';' | b'\n', ..] => return (at + 1, length),
            [b'&', b'&', ..] | [b'|', b'|', ..] => return (at + 2, length),
            [b'#', ..] if after_space && length > 0 => break,
            [b'\\', b'\n', ..] => at += 1,
            [b' ' | b'\t' | b'\r', ..] if length >= LONG_PIECE => break,
            [b' ' | b'\t' | b'\r', ..] if after_space => {}
            [b' ' | b'\t' | b'\r', ..] => length += put(b" "),
            _ => match normal::stand_in(line, at) {
                Some((replaced, text)) => {
                    length += put(text.as_bytes());
                    at += replaced - 1;
                }
                None => length += put(&[line[at]]),
            },
        }
        (at, after_space) = (at + 1, length == 0 || piece[length - 1] == b' ');
    }
    (at, length)
}

/// Character 2- to 4-grams. The last bytes roll through one integer, so each is a mask away.
fn characters(text: &[u8], seen: &mut Seen, sink: &mut impl Sink) {
    let mut recent = u64::from(u16::from_be_bytes(*b"\n "));
    for &byte in text {
        recent = recent << 8 | u64::from(byte);
        for length in 2..=4 {
            seen.give(recent & ((1 << (8 * length)) - 1), 1, sink);
        }
    }
}

/// Words and pairs of them. `text` ends in a space.
fn words(text: &[u8], seen: &mut Seen, sink: &mut impl Sink) {
    // Hashing every byte and keeping those that end a word takes no branch.
    let (mut hashes, mut words, mut word) = ([0; 128], 0, 0u64);
    for &byte in text {
        let inside = u64::from(IN_WORD[usize::from(byte)]);
        hashes[words % 128] = word;
        words += usize::from(word != 0) & (inside ^ 1) as usize;
        word = (word.rotate_left(7) ^ u64::from(byte)) & inside.wrapping_neg();
    }
    let mut previous = 0;
    for &word in &hashes[..words] {
        seen.give(join(1, word), WORD, sink);
        seen.give(join(previous, word), WORD, sink);
        previous = word;
    }
}

const fn table_of(mut members: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    while let [member, rest @ ..] = members {
        table[*member as usize] = true;
        members = rest;
    }
    table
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
