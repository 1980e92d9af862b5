//! The controlling terminal: its modes, and reading keys from it.

use std::fs::File;
use std::io::{Read, Write};
use std::mem::zeroed;
use std::os::fd::{AsRawFd, RawFd};
use std::ptr::null_mut;

use super::answer::{Answer, Typing};
use super::render::{Style, is_dumb};

/// Input that keeps coming this closely behind the command was typed ahead or pasted.
const SETTLE_MS: i32 = 100;
/// A letter with this much quiet after it is an answer and not the start of a word.
const PAUSE_MS: i32 = 450;
const STOP_SIGNALS: [libc::c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGQUIT];

/// The terminal of the person who started us.
pub struct Terminal(File);

impl Terminal {
    /// `None` where there is no terminal, or this is a background job of it.
    pub fn open() -> Option<Terminal> {
        let file = File::options().read(true).write(true).open("/dev/tty").ok()?;
        // SAFETY: both calls only return a number.
        let foreground = unsafe { libc::tcgetpgrp(file.as_raw_fd()) == libc::getpgrp() };
        foreground.then_some(Terminal(file))
    }

    /// Its width and colours.
    pub fn style(&self) -> Style {
        Style::of(&self.0)
    }

    /// Prints text that is already escaped.
    pub fn show(&mut self, text: &str) {
        // A line editor may have switched off the mapping of newlines.
        let _ = self.0.write_all(text.replace('\n', "\r\n").as_bytes());
    }

    /// Asks until one of `choices` is given. Anything that goes wrong is a no.
    pub fn ask(&mut self, question: &str, choices: &[Answer]) -> Answer {
        let Some(_restore) = KeyMode::enter(self.0.as_raw_fd()) else { return Answer::No };
        let (mark_pastes, stop_marking) =
            if is_dumb() { ("", "") } else { ("\x1b[?2004h", "\x1b[?2004l") };
        self.show(mark_pastes);
        let answer = self.converse(question, choices).unwrap_or(Answer::No);
        self.show(&format!("{}{stop_marking}\n", answer.word()));
        answer
    }

    fn converse(&mut self, question: &str, choices: &[Answer]) -> Option<Answer> {
        let labels: Vec<&str> = choices.iter().map(|choice| choice.label()).collect();
        let mut cancelled = false;
        while let Some(early) = self.read(SETTLE_MS).filter(|bytes| !bytes.is_empty()) {
            cancelled |= early.contains(&0x03);
        }
        self.show(&self.style().question(question, &labels));
        if cancelled {
            return None;
        }
        let mut typing = Typing::default();
        loop {
            let (bytes, echoed) = (self.read(PAUSE_MS)?, typing.text.len());
            let answer =
                if bytes.is_empty() { typing.pause(choices) } else { typing.feed(&bytes, choices) };
            if answer.is_some() || !bytes.is_empty() {
                self.show(&"\x08 \x08".repeat(echoed));
                match answer {
                    Some(_) => return answer,
                    None => self.show(&typing.text),
                }
            }
        }
    }

    /// Empty after `timeout_ms` of quiet; `None` on a signal or when the terminal has gone.
    fn read(&mut self, timeout_ms: i32) -> Option<Vec<u8>> {
        let fd = self.0.as_raw_fd();
        let mut timeout = libc::timeval { tv_sec: 0, tv_usec: (timeout_ms * 1000) as _ };
        // SAFETY: the set is ours and `fd` is open. poll(2) does not work on macOS terminals.
        let ready = unsafe {
            let mut readable = zeroed();
            libc::FD_SET(fd, &mut readable);
            libc::select(fd + 1, &mut readable, null_mut(), null_mut(), &mut timeout)
        };
        let mut buffer = [0; 4096];
        match ready {
            0 => Some(Vec::new()),
            1.. => self.0.read(&mut buffer).ok().filter(|&n| n > 0).map(|n| buffer[..n].to_vec()),
            _ => None,
        }
    }
}

/// Keys arrive one by one, Ctrl-C among them, until this is dropped.
struct KeyMode {
    fd: RawFd,
    modes: libc::termios,
    handlers: [libc::sigaction; STOP_SIGNALS.len()],
}

impl KeyMode {
    fn enter(fd: RawFd) -> Option<KeyMode> {
        /// Only interrupts the wait, so that the modes are restored on the way out.
        extern "C" fn interrupt(_: libc::c_int) {}
        // SAFETY: all zeroes is a valid termios and sigaction, and each pointer is to one of ours.
        unsafe {
            let mut modes: libc::termios = zeroed();
            if libc::tcgetattr(fd, &mut modes) != 0 {
                return None;
            }
            let handlers = STOP_SIGNALS.map(|signal| {
                let (mut new, mut old): (libc::sigaction, libc::sigaction) = (zeroed(), zeroed());
                new.sa_sigaction = interrupt as *const () as libc::sighandler_t;
                libc::sigaction(signal, &new, &mut old);
                old
            });
            let (restore, mut keys) = (KeyMode { fd, modes, handlers }, modes);
            keys.c_lflag &= !(libc::ICANON | libc::ECHO | libc::ISIG | libc::IEXTEN);
            (keys.c_cc[libc::VMIN], keys.c_cc[libc::VTIME]) = (1, 0);
            (libc::tcsetattr(fd, libc::TCSAFLUSH, &keys) == 0).then_some(restore)
        }
    }
}

impl Drop for KeyMode {
    fn drop(&mut self) {
        // SAFETY: these are the values that `enter` was given by the same calls.
        unsafe {
            libc::tcsetattr(self.fd, libc::TCSADRAIN, &self.modes);
            for (signal, handler) in STOP_SIGNALS.into_iter().zip(&self.handlers) {
                libc::sigaction(signal, handler, null_mut());
            }
        }
    }
}
