//! The calls of a one-liner that wipe a database or send secrets away.

use super::paths;
use super::source::Source;
use crate::programs::{databases, host_of, sql};
use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::Value;

/// A longer text is a program, and most of those that drop a table have just made it.
const ONE_LINER: usize = 500;

/// Reads the code that a web framework's console is given, if the call is to one.
pub(crate) fn console(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("ce --command --execute --environment");
    let code = match (cmd.program, options.operand(0)) {
        ("rails", "runner" | "r") => options.operands.get(1).map(|code| (*code).clone()),
        ("rails", "console" | "c") => None,
        ("manage.py" | "django-admin", "shell" | "shell_plus") => options.value("c --command"),
        ("artisan", "tinker") => options.value("--execute"),
        _ => return,
    };
    super::program_text(reader, cmd, code.as_ref().unwrap_or(cmd.input));
}

pub(super) fn read(reader: &mut Reader, cmd: &Invocation, source: &Source) {
    if source.text.len() > ONE_LINER {
        return;
    }
    let lower = source.text.to_ascii_lowercase();
    if !lower.contains("create ") && !lower.contains(":memory:") {
        let mut losses = sql::library_calls(&source.code);
        for (_, at) in
            source.names().filter(|(name, _)| name.starts_with("exec") || *name == "query")
        {
            losses
                .extend(source.literals_in(&source.argument(at, false)).take(1).flat_map(sql::sql));
        }
        databases::report(reader, cmd, losses);
    }
    let everything = 0..source.text.len();
    let Some(url) = source
        .literals_in(&everything)
        .find(|text| text.starts_with("http") && text.contains("://"))
    else {
        return;
    };
    if !["post", "put(", "data=", "body"].iter().any(|word| lower.contains(word)) {
        return;
    }
    let mut data = Value::unknown();
    for (name, at) in source.names() {
        let is_whole = !source.code[at..].starts_with(['.', '[', '{']);
        let file = match name {
            "environ" | "env" | "ENV" if is_whole => {
                data.append(&Value::environment());
                continue;
            }
            "open" | "readFileSync" | "read" | "file_get_contents" => source.argument(at, false),
            "read_text" | "read_bytes" => paths::receiver(source, at),
            _ => continue,
        };
        let file = paths::path(reader, source, file);
        data.append(&reader.contents(&file));
    }
    reader.send(&data, host_of(url));
}
