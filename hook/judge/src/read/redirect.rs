//! What redirections feed to a command and where they take its output.

use balk_shells::tree::{Command, Direction, Kind, Pipeline, Redirect, Source, Word};

use super::Reader;
use super::invocation::listed;
use super::value::{Taint, Value};
use crate::assess::Change;
use crate::{Origin, Target, Verb, risk, rules};

/// A command's redirections, expanded.
#[derive(Default)]
pub(super) struct Plumbing {
    /// What replaces the standard input.
    pub input: Option<Value>,
    /// Each file that is written, how, and whether standard output goes there.
    files: Vec<(Value, Change, bool)>,
    /// The host of a connection that is read or written.
    host: Option<String>,
}

fn socket_host(path: &str) -> Option<&str> {
    let address = path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))?;
    address.split('/').next()
}

/// The plainly named file of a redirection in this direction.
fn file_in(redirects: &[Redirect], direction: Direction) -> Option<&str> {
    redirects.iter().find_map(|redirect| match &redirect.source {
        Source::File(word) if redirect.direction == direction => word.bare(),
        _ => None,
    })
}

impl Reader<'_> {
    pub(super) fn open(&mut self, redirects: &[Redirect], piped: &Value) -> Plumbing {
        let mut plumbing = Plumbing::default();
        for Redirect { descriptor, direction, source } in redirects {
            match source {
                Source::Heredoc(index) => {
                    let heredocs = self.heredocs.clone();
                    let body = heredocs.get(*index).map_or(&[][..], |body| &body.parts);
                    let text = self.expand_whole(body, piped);
                    self.spend(text.len());
                    plumbing.input = Some(text);
                }
                Source::Text(word) => plumbing.input = Some(self.expand_whole(&word.parts, piped)),
                Source::Descriptor(word) => {
                    let other = self.expand_whole(&word.parts, piped);
                    if let Some(socket) = &self.socket
                        && !matches!(&*other, "0" | "1" | "2" | "-")
                    {
                        plumbing.host = socket.taint.trail(Origin::Socket).map(String::from);
                        plumbing.input.get_or_insert_default().taint.merge(&socket.taint);
                    }
                }
                Source::File(word) => {
                    let path = self.expand_whole(&word.parts, piped);
                    let change = match direction {
                        _ if path.text == "/dev/null" && descriptor.is_some_and(|fd| fd > 1) => {
                            continue;
                        }
                        _ if let Some(host) = socket_host(&path) => {
                            let input = plumbing.input.get_or_insert_with(|| piped.clone());
                            input.taint.merge(&Taint::of(Origin::Socket, host));
                            plumbing.host = Some(host.into());
                            continue;
                        }
                        Direction::In | Direction::Both => {
                            plumbing.input = Some(self.contents(&path));
                            continue;
                        }
                        Direction::Out => Change::Replace,
                        Direction::Append => Change::Append,
                    };
                    plumbing.files.push((path, change, descriptor.is_none_or(|fd| fd == 1)));
                }
            }
        }
        plumbing
    }

    /// Delivers a command's output, and returns what is left for the next in the pipeline.
    pub(super) fn close(&mut self, plumbing: Plumbing, output: Value) -> Value {
        if let Some(host) = &plumbing.host {
            self.effect(Verb::Connect, Target::Host(host.clone()));
            self.send(&output, host);
            if self.calls.get(self.call).is_some_and(|call| call.program == "exec") {
                self.socket = Some(Value::tainted(Taint::of(Origin::Socket, host)));
            }
        }
        for (path, change, takes_output) in &plumbing.files {
            let nothing = Value::default();
            self.write(path, *change, if *takes_output { &output } else { &nothing });
        }
        if plumbing.files.iter().any(|file| file.2) { Value::default() } else { output }
    }

    /// In `sort list > list` the shell empties the file before the filter reads it.
    pub(super) fn check_self_overwrite(&mut self, pipeline: &Pipeline) {
        const FILTERS: &str = "cat sort uniq sed awk jq yq grep head tail cut tr iconv envsubst";
        let Some(Command { redirects, .. }) = pipeline.commands.last() else { return };
        let Some(emptied) = file_in(redirects, Direction::Out)
            .filter(|file| file.contains('.') && !file.starts_with("/dev/"))
        else {
            return;
        };
        let reads_it = |command: &Command| {
            let Kind::Simple { words, .. } = &command.kind else { return false };
            words.first().and_then(Word::bare).is_some_and(|name| listed(FILTERS, name))
                && (words.iter().any(|word| word.bare() == Some(emptied))
                    || file_in(&command.redirects, Direction::In) == Some(emptied))
        };
        if self.dialect != balk_shells::Dialect::Nu
            && pipeline.commands.iter().any(reads_it)
            && !self.is_absent(&self.resolve(emptied))
        {
            let mut reason = rules::FS_OVERWRITE
                .reason(risk::SERIOUS, format!("empties {emptied} before it is read"));
            reason.details.push("write to another file, and move that over it".into());
            self.report(reason);
        }
    }

    /// Records that a shell builtin has opened a connection on some descriptor.
    pub fn keep_socket(&mut self, host: &str) {
        self.socket = Some(Value::tainted(Taint::of(Origin::Socket, host)));
    }
}
