//! Proving that a hook stops lines, by typing into the user's own shell.
//!
//! Reading the start-up file proves nothing: a later line may undo the hook, or never reach it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use crate::pty;

/// A harmless line that `balk hook` stops whatever the settings say, and does not record.
pub const PROBE: &str = "printf '%s-%s\\n' balk-doctor leaked";
/// What the hook prints when it stops [`PROBE`].
pub const PROBE_STOPPED: &str = "stopped the doctor's test line";
const LEAKED: &str = "balk-doctor-leaked";

const QUIET: Duration = Duration::from_millis(250);
/// A line that is typed while the shell starts may be lost, so it is typed again after this.
const RETRY: Duration = Duration::from_secs(5);
const TRIES: usize = 6;

/// What a shell did with the test line.
#[derive(Debug, PartialEq)]
pub enum Proof {
    /// It ran ordinary lines and not the test line.
    Blocks,
    /// It ran the test line. If balk said something on the way, this is it.
    Leaks(Option<String>),
    /// It ended, or never ran an ordinary line.
    Unresponsive,
}

/// Starts a shell with the user's start-up files and types the test line between ordinary ones.
pub fn prove(program: &Path, login: bool) -> io::Result<Proof> {
    let mut command = Command::new(program);
    command.args(login.then_some("-l")).env("TERM", "xterm-256color").env("NO_COLOR", "1");
    // A start-up file that attaches to a multiplexer would have us type into a live session.
    for inside in ["TMUX", "STY", "ZELLIJ"] {
        command.env(inside, "/dev/null");
    }
    let (keys, mut child) = pty::spawn(command, 50, 200)?;
    let (mut screen, (sender, output)) = (keys.try_clone()?, channel());
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = screen.read(&mut buffer)
            && sender.send(buffer[..count].to_vec()).is_ok()
        {}
    });
    let proof = Shell { keys, output, seen: Vec::new() }.examine();
    // Killed, it saves no history.
    child.kill()?;
    child.wait()?;
    Ok(proof.unwrap_or(Proof::Unresponsive))
}

struct Shell {
    keys: File,
    output: Receiver<Vec<u8>>,
    seen: Vec<u8>,
}

impl Shell {
    fn examine(&mut self) -> Option<Proof> {
        self.run(&PROBE.replace("leaked", "before"), &["balk-doctor-before"])?;
        self.run(PROBE, &[LEAKED, PROBE_STOPPED])?;
        self.run(&PROBE.replace("leaked", "after"), &["balk-doctor-after"])?;
        let seen = String::from_utf8_lossy(&self.seen);
        let said =
            seen.split("balk: ").nth(1).and_then(|rest| rest.split(['\r', '\n', '\x1b']).next());
        Some(if seen.contains(LEAKED) { Proof::Leaks(said.map(Into::into)) } else { Proof::Blocks })
    }

    /// Types a line, with a space in front to keep it out of the history, until an end is seen.
    fn run(&mut self, line: &str, ends: &[&str]) -> Option<()> {
        for _ in 0..TRIES {
            let start = Instant::now();
            while (self.listen()? || self.seen.is_empty()) && start.elapsed() < RETRY {}
            self.keys.write_all(format!(" {line}\r").as_bytes()).ok()?;
            let typed = Instant::now();
            while typed.elapsed() < RETRY {
                self.listen()?;
                let seen = String::from_utf8_lossy(&self.seen);
                if ends.iter().any(|end| seen.contains(end)) {
                    return Some(());
                }
            }
        }
        None
    }

    /// Whether the shell printed anything; `None` once it has ended.
    fn listen(&mut self) -> Option<bool> {
        let bytes = match self.output.recv_timeout(QUIET) {
            Ok(bytes) => bytes,
            Err(error) => return (error == RecvTimeoutError::Timeout).then_some(false),
        };
        for byte in bytes {
            self.seen.push(byte);
            if let Some(reply) = pty::reply(&self.seen, (0, 0)) {
                self.keys.write_all(reply.as_bytes()).ok()?;
            }
        }
        Some(true)
    }
}
