//! Programs that only read, filter and print. Their arguments are data, whatever they say.

use balk_shells::{Dialect, text};

use crate::assess::Change;
use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::{Origin, UNKNOWN};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let nu = reader.dialect == Dialect::Nu;
    Some(match cmd.program {
        "cat" | "bat" | "pv" | "tac" => sources(reader, cmd, &cmd.options("").operands),
        "open" if nu => sources(reader, cmd, &cmd.options("").operands),
        "head" | "tail" | "sort" | "uniq" | "cut" | "nl" | "strings" | "od" | "hexdump"
        | "fold" | "paste" | "column" | "zcat" | "shuf" | "iconv" => {
            let data = sources(reader, cmd, &cmd.options("nc").operands);
            if cmd.program == "sort" && data.glob { data } else { narrowed(data) }
        }
        "grep" | "egrep" | "fgrep" | "rg" | "ag" | "ack" | "jq" | "yq" => search(reader, cmd),
        "sed" | "awk" | "gawk" | "mawk" | "nawk" => return edit(reader, cmd),
        "tr" if cmd.args.iter().any(|arg| arg.to_ascii_lowercase().contains("n-za-m")) => {
            decoded(cmd.input.clone(), "tr", None)
        }
        "tr" | "string" => narrowed(cmd.input.clone()),
        "psub" => reader.as_file(cmd.input.clone()),
        "tee" | "sponge" => {
            let options = cmd.options("");
            let change = if options.has("a --append") { Change::Append } else { Change::Replace };
            options.operands.iter().for_each(|file| reader.write(file, change, cmd.input));
            cmd.input.clone()
        }
        "base64" | "base32" | "basenc" | "xxd" | "rev" | "uudecode" => recode(reader, cmd),
        "decode" if nu => decoded(cmd.input.clone(), "decode", None),
        "ls" | "glob" if cmd.program == "ls" || nu => listing(cmd),
        "get" | "lines" | "str" | "path" | "collect" | "flatten" | "sort-by" | "reverse" | "to"
        | "from" | "into"
            if nu =>
        {
            match cmd.first() {
                "join" if cmd.program == "path" => {
                    Value::joined([cmd.input].into_iter().chain(&cmd.args[1..]), "/")
                }
                _ if cmd.program == "get" && cmd.first() != "name" => narrowed(cmd.input.clone()),
                _ => cmd.input.clone(),
            }
        }
        "where" | "first" | "last" | "skip" | "select" | "filter" if nu => {
            narrowed(cmd.input.clone())
        }
        "mktemp" => match cmd.options("p").operand(0) {
            template if template.contains('/') => Value::of(format!("{template}.tmp")),
            _ => Value::of("/tmp/tmp.XXXXXX"),
        },
        "realpath" | "readlink" => cmd.args.last().map_or_else(Value::default, |path| {
            path.with_text(if path.starts_with(UNKNOWN) {
                path.text.clone()
            } else {
                reader.resolve(path)
            })
        }),
        "dirname" => match cmd.first().trim_end_matches('/').rsplit_once('/') {
            Some((folder, _)) => Value::of(if folder.is_empty() { "/" } else { folder }),
            None => Value::default(),
        },
        "which" if cmd.args.len() == 1 => Value::of(format!("/usr/bin/{}", cmd.first())),
        "yes" => Value::of("y\n"),
        "printenv" if cmd.args.is_empty() => Value::environment(),
        "less" | "more" | "most" | "vim" | "vi" | "nvim" | "view" | "nano" | "emacs" | "code"
        | "micro" | "hx" | "man" | "info" | "open" | "xdg-open" => {
            if cmd.args.iter().any(|arg| {
                arg.starts_with('+') && arg.len() > 5
                    || arg.starts_with('-')
                        && cmd.args.len() > 1
                        && !matches!(cmd.program, "less" | "open" | "code")
            }) {
                return None;
            }
            if !reader.agent {
                cmd.args.iter().for_each(|file| reader.vouch_for(Some(file)));
            }
            Value::tainted(cmd.input.taint.clone())
        }
        "sha256sum" | "sha512sum" | "shasum" | "sha1sum" | "md5sum" | "b2sum" | "gpgv"
        | "minisign" | "cosign" => {
            if cmd.mentions("-c --check -V verify-blob") || cmd.program == "gpgv" {
                reader.vouch_for(None);
            }
            Value::default()
        }
        "wc" | "diff" | "cmp" | "comm" | "file" | "stat" | "du" | "df" | "tree" | "eza" | "exa"
        | "basename" | "date" | "cal" | "sleep" | "seq" | "whoami" | "id" | "groups" | "uname"
        | "hostname" | "uptime" | "which" | "whereis" | "whatis" | "apropos" | "tldr" | "ps"
        | "pgrep" | "pstree" | "top" | "htop" | "free" | "lsof" | "ss" | "netstat" | "lsblk"
        | "blkid" | "findmnt" | "lscpu" | "lspci" | "lsusb" | "lsmod" | "nproc" | "w" | "who"
        | "last" | "locale" | "printenv" | "getent" | "clear" | "reset" | "tput" | "tty"
        | "expr" | "bc" | "sync" | "shellcheck" | "shfmt" | "pbcopy" | "pbpaste" | "xclip"
        | "wl-copy" | "cowsay" | "figlet" | "notify-send" | "say" | "logger" | "balk" | "z"
        | "zoxide" | "ldd" | "nm" | "objdump" | "readelf" | "locate" | "chsh" => Value::default(),
        _ => return None,
    })
}

/// The named files one after another, or the input if there are none.
pub(super) fn sources(reader: &mut Reader, cmd: &Invocation, files: &[&Value]) -> Value {
    let mut data = if files.is_empty() { cmd.input.clone() } else { Value::default() };
    for file in files {
        data.append(&if file.text == "-" { cmd.input.clone() } else { reader.contents(file) });
    }
    data
}

/// Some of the data. A listing stays one, of files that are no longer known.
fn narrowed(mut data: Value) -> Value {
    if !data.glob {
        return Value::tainted(data.taint);
    }
    let narrow = |line: &str| match line.strip_suffix('*') {
        Some(start) if start.ends_with("**/") => format!("{line}{UNKNOWN}\n"),
        Some(start) => format!("{start}{UNKNOWN}\n"),
        None => format!("{line}\n"),
    };
    data.text = data.lines().map(narrow).collect();
    data
}

fn listing(cmd: &Invocation) -> Value {
    let options = cmd.options("");
    let entries = |path: &str, is_pattern: bool| match is_pattern
        || options.has("d")
        || cmd.program == "glob"
    {
        true => format!("{path}\n"),
        false => format!("{}/*\n", path.trim_end_matches('/')),
    };
    let text = match options.operands.is_empty() {
        true => "*".into(),
        false => options.operands.iter().map(|path| entries(path, path.glob)).collect(),
    };
    Value { text, glob: true, taint: Taint::default() }
}

fn search(reader: &mut Reader, cmd: &Invocation) -> Value {
    let options = cmd.options("efABCmgt --include --exclude --regexp --glob --pre");
    if options.has("--pre") {
        super::escapes::check_arguments(reader, cmd);
        reader.doubt();
    }
    let data =
        sources(reader, cmd, options.operands_from(usize::from(!options.has("ef --regexp"))));
    if options.has("qclL") && cmd.program.contains('g') { Value::default() } else { narrowed(data) }
}

/// `sed` and `awk`: filters, unless they edit in place or start a program.
fn edit(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let is_sed = cmd.program == "sed";
    let options = cmd.options(if is_sed { "ef --expression --file" } else { "fvFie" });
    let given = options.value("e --expression");
    let has_script = options.has("ef --expression --file");
    // BSD's `sed -i ''` takes a suffix.
    let skip = usize::from(
        is_sed
            && options.has("i")
            && options.operands.first().is_some_and(|first| first.is_empty()),
    );
    let script = given.as_ref().or(options.operands.get(skip).copied().filter(|_| !has_script));
    let script = script.cloned().unwrap_or_default();
    let files = options.operands_from(skip + usize::from(!has_script));
    if !is_sed
        && ["system", "getline", "/inet", "| \"", "|\""].iter().any(|call| script.contains(call))
    {
        super::interpreters::program_text(reader, cmd, &script);
        reader.doubt();
    }
    if is_sed {
        let command = script.trim_start_matches(|c: char| c.is_ascii_digit() || c == '$');
        if command == "e" || command.starts_with("e ") {
            super::escapes::launch(
                reader,
                &script.with_text(if command == "e" { "sh" } else { &command[2..] }),
            );
        }
    }
    if is_sed && options.has("i --in-place") {
        files.iter().for_each(|file| reader.write(file, Change::Edit, &script));
        return Some(Value::default());
    }
    Some(narrowed(sources(reader, cmd, files)))
}

fn recode(reader: &mut Reader, cmd: &Invocation) -> Value {
    let options = cmd.options("wlsc");
    let data = sources(reader, cmd, options.operands.get(..1).unwrap_or_default());
    let plain = match cmd.program {
        "rev" => Some(data.trim_end().chars().rev().collect()),
        "xxd" if options.has("r") => from_digits(&data, 4, |c| c.to_digit(16)),
        "base64" if options.has("dD --decode") => from_digits(&data, 6, |c| {
            "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
                .find(c)
                .map(|at| at as u32)
        }),
        _ if options.has("d --decode") || cmd.program == "uudecode" => None,
        _ => return Value::tainted(data.taint),
    };
    decoded(data, cmd.program, plain)
}

pub(super) fn decoded(mut data: Value, decoder: &str, plain: Option<String>) -> Value {
    data.taint.merge(&Taint::of(Origin::Decoded, decoder));
    Value { text: plain.unwrap_or_default(), glob: false, taint: data.taint }
}

/// Decodes text in which each character carries `bits` bits.
fn from_digits(coded: &str, bits: u32, digit: impl Fn(char) -> Option<u32>) -> Option<String> {
    let (mut bytes, mut held, mut count) = (Vec::new(), 0_u32, 0);
    for character in coded.chars().filter(|c| !c.is_whitespace() && *c != '=') {
        (held, count) = (held << bits | digit(character)?, count + bits);
        if count >= 8 {
            count -= 8;
            bytes.push((held >> count) as u8);
        }
    }
    Some(text::decode(&bytes).into())
}
