//! Telling an answer from other typing.
//!
//! Taking the first key was turned down: someone who types `yarn build` without looking up would
//! say yes. An answer is a choice's letter or word and then Enter, or its letter and then a pause.

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// What the person chose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// Go ahead.
    Yes,
    /// Do not. Also Enter alone, Ctrl-C, Ctrl-D and a terminal that has gone.
    No,
    /// Hand the line back to the shell's editor.
    Edit,
    /// Go ahead, and stop asking about this command.
    Always,
}

impl Answer {
    pub(super) fn word(self) -> &'static str {
        match self {
            Answer::Yes => "yes",
            Answer::No => "no",
            Answer::Edit => "edit",
            Answer::Always => "always",
        }
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Answer::Yes => "[y]es",
            Answer::No => "[N]o",
            Answer::Edit => "[e]dit",
            Answer::Always => "[a]lways",
        }
    }
}

/// What has been typed at a question so far.
#[derive(Default)]
pub(super) struct Typing {
    pub(super) text: String,
    escape: Vec<u8>,
    pasting: bool,
}

impl Typing {
    /// Takes the bytes of one read.
    pub(super) fn feed(&mut self, bytes: &[u8], choices: &[Answer]) -> Option<Answer> {
        for (index, &byte) in bytes.iter().enumerate() {
            match byte {
                0x03 => return Some(Answer::No),
                0x1b => self.escape = vec![byte],
                _ if !self.escape.is_empty() => self.continue_escape(byte),
                _ if self.pasting => {}
                0x04 => return Some(Answer::No),
                b'\r' | b'\n' => {
                    let answer =
                        self.choice(choices).or(self.text.is_empty().then_some(Answer::No));
                    self.text.clear();
                    // More behind the Enter is a paste that the terminal did not mark.
                    return answer.filter(|_| matches!(bytes[index + 1..], [] | [b'\n']));
                }
                0x08 | 0x7f => drop(self.text.pop()),
                0x15 => self.text.clear(),
                _ if self.text.len() >= 8 => {}
                b' '..=b'~' => self.text.push(char::from(byte)),
                _ => self.text.push('?'),
            }
        }
        None
    }

    /// Called when the keyboard has gone quiet.
    pub(super) fn pause(&mut self, choices: &[Answer]) -> Option<Answer> {
        if self.escape == [0x1b] && !self.pasting {
            return Some(Answer::No);
        }
        self.choice(choices).filter(|_| self.text.len() == 1 && !self.pasting)
    }

    fn choice(&self, choices: &[Answer]) -> Option<Answer> {
        let typed = self.text.to_ascii_lowercase();
        choices.iter().copied().find(|choice| typed == choice.word() || typed == choice.word()[..1])
    }

    fn continue_escape(&mut self, byte: u8) {
        self.escape.push(byte);
        let introduces = self.escape.len() == 2 && matches!(byte, b'[' | b'O');
        if !introduces && (self.escape.len() == 2 || !(0x20..0x40).contains(&byte)) {
            self.pasting = self.escape == PASTE_START || self.pasting && self.escape != PASTE_END;
            self.escape.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each piece is one read; an empty one is a pause.
    fn answer(reads: &[&str]) -> Option<Answer> {
        let (mut typing, choices) = (Typing::default(), [Answer::Yes, Answer::No, Answer::Edit]);
        reads.iter().find_map(|read| {
            if read.is_empty() {
                typing.pause(&choices)
            } else {
                typing.feed(read.as_bytes(), &choices)
            }
        })
    }

    #[test]
    fn a_letter_or_word_answers() {
        for reads in [&["y", ""][..], &["Y\r"], &["y", "e", "s", "", "\r"], &["x", "\x7f", "y\n"]] {
            assert_eq!(answer(reads), Some(Answer::Yes), "{reads:?}");
        }
        for reads in [&["\r"][..], &["y\x03"], &["\x04"], &["\x1b", ""], &["\x1b[200~", "\x03"]] {
            assert_eq!(answer(reads), Some(Answer::No), "{reads:?}");
        }
    }

    #[test]
    fn other_typing_and_pastes_do_not() {
        for reads in [
            &["y", "a", "r", "n", "", "\r", ""][..],
            &["deplo", "", "y", ""],
            &["a\r", ""],
            &["y\rls\r", ""],
            &["\x1b[200~y\r\x1b[201~", ""],
            &["\x1b[2", "00~", "y", "", "\r", "\x1b[201~", ""],
            &["\x1b[?1;2$y", ""],
        ] {
            assert_eq!(answer(reads), None, "{reads:?}");
        }
        assert_eq!(answer(&["\x1b[200~ls\r\x1b[201~", "e", ""]), Some(Answer::Edit));
    }
}
