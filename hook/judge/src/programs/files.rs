//! Programs that delete, copy, move, pack and re-permission files.

use crate::assess::{Access, Change, Removal, names};
use crate::read::invocation::{Invocation, Options};
use crate::read::value::Value;
use crate::read::{Reader, file_name};
use crate::{Entry, Verb, risk, rules};

use super::{escapes, streams};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let handle: fn(&mut Reader, &Invocation) = match cmd.program {
        "rm" | "unlink" | "srm" | "rimraf" | "del-cli" => remove,
        "shred" | "wipe" => shred,
        "cp" | "mv" | "install" | "ln" | "ditto" => copy,
        "chmod" | "chown" | "chgrp" | "setfacl" | "chattr" => permissions,
        "truncate" => truncate,
        "mkdir" | "touch" | "mkfifo" | "mknod" | "rmdir" => create,
        "tar" | "bsdtar" | "zip" | "unzip" | "7z" | "7za" => return Some(archive(reader, cmd)),
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" | "gpg" | "age" => {
            return Some(compress(reader, cmd));
        }
        "dd" | "dcfldd" => return Some(dd(reader, cmd)),
        _ => return None,
    };
    // BSD's tools take `--help` after an operand for a file name, and go ahead.
    if !matches!(cmd.first(), "--help" | "--version") {
        handle(reader, cmd);
    }
    Some(Value::default())
}

fn remove(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("");
    if options.has("t --trash") && reader.dialect == balk_shells::Dialect::Nu {
        return;
    }
    let recursive =
        options.has_prefix_of("rR --recursive") || matches!(cmd.program, "rimraf" | "del-cli");
    let how = if recursive { Removal::Tree } else { Removal::Files };
    options.operands.iter().for_each(|operand| reader.remove(operand, how));
}

fn shred(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("ns --iterations --size --random-source");
    for operand in &options.operands {
        let path = reader.resolve(operand);
        if names::is_disk(&path) {
            reader.write_disk(&path, "wipes");
        } else {
            reader.remove(operand, if options.has("r") { Removal::Tree } else { Removal::Files });
        }
    }
}

fn create(reader: &mut Reader, cmd: &Invocation) {
    for operand in cmd.options("mdtr --mode").operands {
        let verb = if cmd.program == "rmdir" { Verb::Delete } else { Verb::Write };
        reader.on_real_path(operand, |reader, path| {
            reader.path_effect(verb, &path, operand.glob, false)
        });
    }
}

fn truncate(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("sr --size --reference");
    let grows = options.value("s --size").is_some_and(|size| size.starts_with(['+', '>']));
    let change = if grows { Change::Append } else { Change::Replace };
    options.operands.iter().for_each(|file| reader.write(file, change, &Value::default()));
}

fn copy(reader: &mut Reader, cmd: &Invocation) {
    let is_install = cmd.program == "install";
    let options = cmd.options(if is_install {
        "tmogS --target-directory --mode --owner --group"
    } else {
        "tS --target-directory --suffix"
    });
    let folder = options.value("t --target-directory");
    let (destination, sources) = match (&folder, options.operands.split_last()) {
        (Some(folder), _) => (folder, &options.operands[..]),
        (None, Some((last, sources))) => (*last, sources),
        (None, None) => return,
    };
    if is_install && options.has("d") {
        return create(reader, cmd);
    }
    let keeps = options.has("nbi --no-clobber --backup --interactive")
        || (cmd.program == "ln" && !options.has("f --force"));
    let is_folder = folder.is_some() || sources.len() > 1 || names_a_folder(reader, destination);
    for source in sources {
        let contents = reader.contents(source);
        let target = if is_folder { inside(destination, source) } else { destination.clone() };
        let change = match () {
            _ if keeps => Change::Append,
            _ if matches!(&***source, "/dev/null" | "/dev/zero") => Change::Replace,
            _ => Change::Install,
        };
        if cmd.program == "mv" {
            reader.remove(
                source,
                if destination.text == "/dev/null" { Removal::Tree } else { Removal::Move },
            );
        }
        reader.write(&target, change, &contents);
        if source.glob {
            let folder = reader.resolve(destination);
            reader.mark(&folder, &contents.taint);
        }
        if let Some(mode) =
            options.value("m --mode").filter(|mode| Access::of_mode(mode) == Access::SetId)
        {
            reader.change_access(&target, Access::of_mode(&mode), false);
        }
    }
}

pub(super) fn names_a_folder(reader: &Reader, operand: &Value) -> bool {
    let path = reader.resolve(operand);
    match reader.world().entry(&path) {
        _ if operand.ends_with('/') || matches!(file_name(operand), "." | "..") => true,
        Entry::Folder => true,
        Entry::Link => reader.world().entry(&format!("{path}/.")) == Entry::Folder,
        Entry::Unknown => {
            reader.in_home(&path) == Some("")
                || matches!(file_name(&path), "tmp" | "etc" | "bin" | "sbin" | ".ssh")
        }
        _ => false,
    }
}

/// Where a file lands when it is put into a folder.
pub(super) fn inside(folder: &Value, source: &Value) -> Value {
    let text = format!("{}/{}", folder.trim_end_matches('/'), file_name(source));
    Value { glob: source.glob, ..folder.with_text(text) }
}

fn permissions(reader: &mut Reader, cmd: &Invocation) {
    // `chmod -x` and `chmod -rwx` give a mode, not options.
    let is_mode = |arg: &&Value| {
        arg.len() > 1 && arg.starts_with('-') && arg[1..].chars().all(|c| "rwxXsti".contains(c))
    };
    let dashed_mode =
        cmd.args.iter().find(is_mode).filter(|_| matches!(cmd.program, "chmod" | "chattr"));
    let options =
        cmd.options(if cmd.program == "setfacl" { "mx --modify --set" } else { "--from" });
    let has_subject =
        dashed_mode.is_none() && !options.has("--reference") && cmd.program != "setfacl";
    let access = match cmd.program {
        "chmod" => Access::of_mode(dashed_mode.map_or(options.operand(0), |mode| mode)),
        "chown" | "chgrp" => Access::Owner,
        _ => Access::Other,
    };
    let recursive = options.has_prefix_of("R --recursive");
    for operand in options.operands_from(usize::from(has_subject)) {
        reader.change_access(operand, access, recursive);
    }
}

fn dd(reader: &mut Reader, cmd: &Invocation) -> Value {
    let operand = |key: &str| {
        cmd.args
            .iter()
            .find_map(|arg| Some(arg.with_text(reader.with_home(arg.strip_prefix(key)?))))
    };
    let (from, to) = (operand("if="), operand("of="));
    let data = from.map_or_else(|| cmd.input.clone(), |file| reader.contents(&file));
    let Some(file) = to else { return data };
    let keeps_rest = cmd.args.iter().any(|arg| arg.contains("notrunc"));
    reader.write(&file, if keeps_rest { Change::Edit } else { Change::Replace }, &data);
    Value::default()
}

fn archive(reader: &mut Reader, cmd: &Invocation) -> Value {
    let is_tar = cmd.program.ends_with("tar");
    let mut args = cmd.args.to_vec();
    // `tar czf` is `tar -czf`.
    if let Some(first) = args.first_mut().filter(|first| is_tar && !first.starts_with('-')) {
        first.text.insert(0, '-');
    }
    let cmd = &cmd.with_args(&args);
    let options =
        cmd.options(if is_tar { "fCIT --file --directory --exclude --to-command" } else { "dxP" });
    if options.has(
        "IFT --checkpoint-action --to-command --use-compress-program \
        --rsh-command --info-script --unzip-command",
    ) {
        escapes::check_arguments(reader, cmd);
        reader.doubt();
    }
    let skip = usize::from(cmd.program.starts_with("7z"));
    let (file, members) = match is_tar {
        true => {
            (options.value("f --file").filter(|file| file.text != "-"), options.operands_from(0))
        }
        false => (
            options.operands.get(skip).map(|file| (*file).clone()),
            options.operands_from(skip + 1),
        ),
    };
    let packs = cmd.program == "zip"
        || options.operand(0) == "a"
        || (is_tar && options.has("cru --create --append"));
    if !packs {
        return unpack(reader, cmd, &options, file);
    }
    let folder = options.value("C --directory");
    let mut data = Value::default();
    for member in members {
        let member = match &folder {
            Some(folder) if !member.starts_with('/') => {
                member.with_text(format!("{}/{}", folder.text, member.text))
            }
            _ => (*member).clone(),
        };
        data.taint.merge(&reader.contents(&member).taint);
        if options.has(if is_tar { "--remove-files" } else { "m" }) {
            reader.remove(&member, Removal::Move);
        }
    }
    match file.filter(|file| file.text != "-") {
        Some(file) => reader.write(&file, Change::Install, &std::mem::take(&mut data)),
        None => data.text.clear(),
    }
    data
}

fn unpack(reader: &mut Reader, cmd: &Invocation, options: &Options, file: Option<Value>) -> Value {
    let data = file.as_ref().map_or_else(|| cmd.input.clone(), |file| reader.contents(file));
    if options.has("Op --to-stdout") && (options.has("O --to-stdout") || cmd.program == "unzip") {
        return Value::tainted(data.taint);
    }
    if !options.has("tl --list") && options.operand(0) != "l" {
        let folder = reader.resolve(&options.value("Cd --directory").unwrap_or_default());
        reader.path_effect(Verb::Write, &folder, false, false);
        // Only a folder of its own: marking a shared one would taint all that is already there.
        let is_shared = folder == reader.cwd
            || folder.matches('/').count() < 2
            || reader.in_home(&folder) == Some("")
            || folder.starts_with("/usr");
        if !is_shared {
            reader.mark(&folder, &data.taint);
        } else if let Some((stem, _)) =
            file.as_ref().and_then(|file| file_name(file).rsplit_once('.'))
        {
            // By custom an archive unpacks into a folder of its own name.
            let stem = stem.trim_end_matches(".tar");
            reader.mark(&format!("{}/{stem}", folder.trim_end_matches('/')), &data.taint);
        }
        if folder == "/" && data.taint.trail(crate::Origin::Download).is_some() {
            reader.flag(
                rules::FS_OVERWRITE,
                risk::SERIOUS,
                "unpacks a download over the root folder",
            );
        }
    }
    Value::default()
}

fn compress(reader: &mut Reader, cmd: &Invocation) -> Value {
    let options = cmd.options("oru --output --recipient --local-user");
    if options.has("--verify") {
        reader.vouch_for(None);
    }
    if options.has(
        "--delete-secret-keys --delete-secret-key --delete-secret-and-public-key \
        --delete-secret-and-public-keys",
    ) {
        reader.flag(rules::FS_DELETE, risk::SERIOUS, "deletes a private GPG key");
    }
    let mut data = Value::tainted(streams::sources(reader, cmd, &options.operands).taint);
    if options.has("--export-secret-keys --export-secret-key") {
        data.taint.merge(&Value::secret("private GPG keys").taint);
    }
    let is_cipher = matches!(cmd.program, "gpg" | "age");
    let unpacks = options.has("d --decompress --decrypt") || cmd.program.contains("un");
    let name = |file: &Value| match cmd.program {
        _ if unpacks => file.rsplit_once('.').map_or(file.text.clone(), |(stem, _)| stem.into()),
        "gzip" => format!("{}.gz", file.text),
        "bzip2" => format!("{}.bz2", file.text),
        "zstd" => format!("{}.zst", file.text),
        other => format!("{}.{other}", file.text),
    };
    let in_place = if is_cipher {
        options.has("ce --symmetric --encrypt")
    } else {
        !options.has("ctl --stdout")
    };
    match (options.value("o --output"), options.operands.first()) {
        (Some(file), _) => reader.write(&file, Change::Install, &data),
        (None, Some(file)) if in_place => {
            reader.write(&file.with_text(name(file)), Change::Append, &data)
        }
        _ => {}
    }
    data
}
