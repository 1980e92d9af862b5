//! Remote logins and copies: `ssh`, `scp`, `rsync`, and uploads to object stores and gists.

use balk_shells::Dialect;

use crate::UNKNOWN;
use crate::assess::{Change, Removal};
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::read::{Reader, Site};

use super::network::host_of;
use super::{escapes, files, shells};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    match cmd.program {
        "ssh" | "autossh" | "mosh" => return Some(ssh(reader, cmd)),
        "scp" | "rsync" | "sftp" => copy(reader, cmd),
        "aws" | "gsutil" | "gcloud" | "rclone" | "s3cmd" | "mc" | "gh" | "croc" | "wormhole"
        | "ffsend" | "pastebinit" => {
            upload(reader, cmd);
            return None;
        }
        "ansible" => {
            let options = cmd.options("amiue --args --module-name --inventory");
            let module = options.value("m --module-name").unwrap_or(Value::of("command"));
            let given = options.value("a --args").unwrap_or_default();
            let text = match module.rsplit('.').next()? {
                _ if options.has("C --check") => return None,
                "shell" | "command" | "raw" => given,
                "reboot" => Value::of("reboot"),
                "file" if given.contains("state=absent") => {
                    let path = given
                        .split(' ')
                        .find_map(|it| it.strip_prefix("path=").or(it.strip_prefix("dest=")))?;
                    Value::of(format!("rm -r {path}"))
                }
                _ => return None,
            };
            run_on_host(reader, options.operand(0), &text, &Value::default());
        }
        _ => return None,
    }
    Some(Value::default())
}

pub(super) fn run_on_host(reader: &mut Reader, host: &str, text: &Value, input: &Value) -> Value {
    let home = crate::World::home(&crate::TextOnly { cwd: None }).to_string();
    reader.at_site(Site::Remote(host.into()), &home, |reader| {
        shells::run_text(reader, text, Dialect::Bash, input)
    })
}

fn check_helpers(reader: &mut Reader, helpers: impl Iterator<Item = Value>) {
    for helper in helpers.collect::<Vec<_>>() {
        if escapes::names_bare_shell(&helper) {
            let program = reader.calls[reader.call].program.clone();
            escapes::report(reader, &program);
        }
    }
}

fn ssh(reader: &mut Reader, cmd: &Invocation) -> Value {
    const VALUED: &str = "BbcDEeFIiJLlMmOoPpQRSWw";
    let (options, rest) = cmd.leading(VALUED);
    let Some((destination, rest)) = rest.split_first() else { return Value::default() };
    let (later, command) = cmd.with_args(rest).leading(VALUED);
    check_helpers(reader, options.values("o").chain(later.values("o")));
    let host = host_of(destination);
    reader.connect(host);
    let text = Value::joined(command, " ");
    let mut sent = Value::tainted(cmd.input.taint.clone());
    sent.taint.merge(&text.taint);
    reader.send(&sent, host);
    // Logging in to this very machine serves only to get a shell that the current one denies.
    if matches!(host, "localhost" | "127.0.0.1") && !options.has("p") && cmd.input.is_empty() {
        check_helpers(reader, [text.clone()].into_iter());
    }
    match command.is_empty() {
        true => run_on_host(reader, host, cmd.input, &Value::default()),
        false => run_on_host(reader, host, &text, cmd.input),
    };
    Value::default()
}

/// The host and path of `host:path`.
fn remote(operand: &str) -> Option<(&str, &str)> {
    let (before, path) = operand.split_once(':')?;
    (!before.contains('/')).then(|| (host_of(operand), path))
}

fn copy(reader: &mut Reader, cmd: &Invocation) {
    let is_rsync = cmd.program == "rsync";
    let options = cmd.options(if is_rsync {
        "efB --rsh --exclude --include --filter --exclude-from \
        --files-from --rsync-path --backup-dir --link-dest"
    } else {
        "PiocFJlSb"
    });
    check_helpers(reader, options.values("eoS --rsh"));
    let Some((destination, sources)) = options.operands.split_last() else { return };
    if is_rsync && options.has("n --dry-run --list-only") {
        return;
    }
    let mirrors = is_rsync
        && options
            .has("--delete --del --delete-before --delete-after --delete-during --delete-excluded");
    for source in sources {
        let mut data = match remote(source) {
            Some((host, _)) => {
                reader.connect(host);
                Value::tainted(Taint::default())
            }
            None => reader.contents(source),
        };
        // Copying a whole home or `/etc` to another machine is how backups are made.
        let path = reader.resolve(source);
        if is_rsync && (path == "/etc" || reader.in_home(&path) == Some("")) {
            data.taint = Taint::default();
        }
        let into_folder =
            sources.len() > 1 || is_rsync || files::names_a_folder(reader, destination);
        let fills = source.ends_with('/') || source.ends_with("/.") || source.text == ".";
        let target = |folder: &Value| {
            if into_folder && !fills { files::inside(folder, source) } else { folder.clone() }
        };
        match remote(destination) {
            Some((host, path)) => {
                reader.connect(host);
                data.text.push(UNKNOWN);
                reader.send(&data, host);
                let folder = target(&destination.with_text(reader.with_home(if path.is_empty() {
                    "."
                } else {
                    path
                })));
                if mirrors {
                    reader.at_site(Site::Remote(host.into()), "/home/user", |reader| {
                        mirror(reader, &folder, source)
                    });
                }
            }
            None => {
                if mirrors {
                    mirror(reader, &target(destination), source);
                }
                reader.write(&target(destination), Change::Install, &data);
            }
        }
        if options.has("--remove-source-files") && remote(source).is_none() {
            reader.remove(source, Removal::Move);
        }
    }
}

/// A mirror deletes whatever the source lacks: some files, or all if the source is empty.
fn mirror(reader: &mut Reader, folder: &Value, source: &Value) {
    let choice = if source.contains("empty") || source.contains("blank") {
        "*".into()
    } else {
        format!("**/*{UNKNOWN}")
    };
    reader.remove(
        &Value { glob: true, ..Value::of(format!("{}/{choice}", folder.trim_end_matches('/'))) },
        Removal::Tree,
    );
}

fn upload(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options(
        "dfFR --desc --filename --repo --acl --profile --region --body --body-file --title",
    );
    let words = &options.operands;
    let verb = words.iter().take(3).position(|word| {
        matches!(
            &***word,
            "cp" | "mv"
                | "sync"
                | "rsync"
                | "copy"
                | "copyto"
                | "put"
                | "send"
                | "upload"
                | "create"
                | "new"
        )
    });
    let (files, host) = match (cmd.program, verb) {
        _ if options.has("--dryrun --dry-run") => return,
        ("gh", Some(at)) if matches!(options.operand(0), "gist" | "release") => {
            (&words[at + 1..], "github.com")
        }
        ("gh", _) if let Some(file) = options.value("F --body-file") => {
            let body = reader.contents(&file);
            return reader.send(&body, "github.com");
        }
        ("croc" | "wormhole" | "ffsend" | "pastebinit", at) => {
            (&words[at.map_or(0, |at| at + 1)..], "")
        }
        ("gh", _) | (_, None) => return,
        (_, Some(at)) => match words[at + 1..].split_last() {
            Some((destination, files)) if destination.contains(':') => (files, &destination[..]),
            _ => return,
        },
    };
    let mut data = Value::unknown();
    data.append(&super::streams::sources(reader, cmd, files));
    reader.send(&data, host_of(host));
}
