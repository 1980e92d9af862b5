//! Programs that run a command on many files: `find`, `fd`, `xargs` and `parallel`.
//!
//! The files that a search finds are written as a pattern: `ROOT/**/*` for all of them,
//! `ROOT/**/NAME` for a name test, with an unknown piece added for any other test.

use crate::UNKNOWN;
use crate::assess::{Removal, names};
use crate::read::Reader;
use crate::read::invocation::{Invocation, listed};
use crate::read::value::Value;

use super::{escapes, shells};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    Some(match cmd.program {
        "find" if reader.dialect != balk_shells::Dialect::Nu || !cmd.args.is_empty() => {
            find(reader, cmd)
        }
        "fd" | "fdfind" => fd(reader, cmd),
        "xargs" => xargs(reader, cmd),
        "parallel" => parallel(reader, cmd),
        _ => return None,
    })
}

fn pattern(root: &str, names: &[&str], narrowed: bool, deep: bool) -> Vec<Value> {
    let (root, depth) = (root.trim_end_matches('/'), if deep { "**/" } else { "" });
    let any = if narrowed { format!("*{UNKNOWN}") } else { "*".into() };
    let matters = |name| !names::is_disposable(name) || root.ends_with("/var/log");
    let spell = |name| match narrowed && matters(name) {
        true => format!("{root}/{depth}{}{UNKNOWN}", name.trim_end_matches(UNKNOWN)),
        false => format!("{root}/{depth}{name}"),
    };
    let names = if names.is_empty() { &[&*any][..] } else { names };
    names.iter().map(|name| Value { glob: true, ..Value::of(spell(name)) }).collect()
}

fn find(reader: &mut Reader, cmd: &Invocation) -> Value {
    let start = cmd
        .args
        .iter()
        .take_while(|arg| matches!(&***arg, "-L" | "-H" | "-P" | "-E" | "-x"))
        .count();
    let args = &cmd.args[start..];
    let roots = args.iter().take_while(|arg| !arg.starts_with(['-', '(', '!'])).count();
    let (roots, mut rest) = (&args[..roots], &args[roots..]);
    let (mut names, mut narrowed, mut deep, mut negated, mut spares_all) =
        (Vec::new(), false, true, false, false);
    let mut output = Value::default();
    // Each action is read for each name under each root.
    let count = |words: &str| {
        rest.iter().filter(|word| words.split(' ').any(|it| word.contains(it))).count() + 1
    };
    let size = args.iter().map(|arg| arg.len()).max().unwrap_or(0) + 128;
    if !reader.spend(
        [roots.len() + 1, count("name path"), count("-exec -ok -delete"), size]
            .into_iter()
            .fold(1, usize::saturating_mul),
    ) {
        return output;
    }
    let found = |names: &[&str], narrowed: bool, deep: bool| -> Vec<Value> {
        let here = [Value::of(".")];
        let roots = if roots.is_empty() { &here[..] } else { roots };
        roots.iter().flat_map(|root| pattern(root, names, narrowed, deep)).collect()
    };
    while let Some((word, after)) = rest.split_first() {
        rest = after;
        let next = rest.first().map_or("", |next| next);
        match &**word {
            "-delete" if !spares_all => found(&names, narrowed, deep)
                .iter()
                .for_each(|file| reader.remove(file, Removal::Files)),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let end =
                    rest.iter().position(|arg| matches!(&**arg, ";" | "+")).unwrap_or(rest.len());
                let files =
                    if spares_all { vec![Value::unknown()] } else { found(&names, narrowed, deep) };
                output.taint.merge(&run_on(reader, &rest[..end], "{}", &files, false).taint);
                // A search among the files chooses some of them.
                narrowed |= matches!(next, "grep" | "egrep" | "fgrep" | "test");
                rest = &rest[end..];
            }
            // What is pruned before an `-o` is what is left alone.
            "-prune" if next == "-o" => names.clear(),
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" => {
                let name = next.trim_end_matches("/*").rsplit('/').next().unwrap_or_default();
                names.extend((!negated).then_some(name));
                rest = rest.get(1..).unwrap_or_default();
            }
            "-maxdepth" => deep = !matches!(next, "0" | "1"),
            "-empty" | "-xtype" => spares_all = !negated,
            "-type" if next == "l" => narrowed = true,
            test if test.starts_with("-newer")
                || listed(
                    "-mtime -mmin -atime -amin -ctime -cmin -size -user -group -perm -regex \
                        -iregex -inum -nouser -lname -links -samefile",
                    test,
                ) =>
            {
                narrowed = true
            }
            _ => {}
        }
        negated = matches!(&**word, "!" | "-not");
    }
    let listing = if spares_all {
        Value::unknown()
    } else {
        Value::joined(&found(&names, narrowed, deep), "\n")
    };
    Value { taint: output.taint, ..listing }
}

fn fd(reader: &mut Reader, cmd: &Invocation) -> Value {
    let split = cmd
        .args
        .iter()
        .position(|arg| listed("-x -X --exec --exec-batch", arg))
        .unwrap_or(cmd.args.len());
    let options =
        cmd.with_args(&cmd.args[..split]).options("etdE --extension --type --max-depth --exclude");
    let name = match (options.value("e --extension"), options.operand(0)) {
        (Some(extension), _) => format!("*.{}", extension.text),
        (None, "" | ".") => "*".into(),
        (None, name) => name.replace(['\\', '^', '$'], ""),
    };
    let root = Some(options.operand(1)).filter(|root| !root.is_empty()).unwrap_or(".");
    let files =
        pattern(root, &[&name], options.has("S --size --changed-before --changed-within"), true);
    run_on(reader, cmd.args.get(split + 1..).unwrap_or_default(), "{}", &files, true);
    Value::joined(&files, "\n")
}

fn xargs(reader: &mut Reader, cmd: &Invocation) -> Value {
    let (options, command) = cmd.leading("aIJdELnPs --arg-file --delimiter --max-args --max-procs");
    let marker = options.value("IJ --replace").map_or("{}".into(), |marker| marker.text);
    let mut items =
        if options.has("a --arg-file") { vec![Value::unknown()] } else { cmd.input.items() };
    if !options.has("0IJid --null") {
        items = items
            .iter()
            .flat_map(|line| line.split_ascii_whitespace().map(|word| line.with_text(word)))
            .collect();
    }
    if options.has("a --arg-file")
        && command.len() <= 2
        && command.first().is_some_and(|name| shells::is_shell(crate::read::file_name(name)))
    {
        items.clear();
    }
    run_on(reader, command, &marker, &items, !options.has("IJi --replace"))
}

fn parallel(reader: &mut Reader, cmd: &Invocation) -> Value {
    let (_, rest) = cmd.leading("jSnN --jobs --joblog --sshlogin");
    let split = rest.iter().position(|arg| arg.text == ":::").unwrap_or(rest.len());
    let items = rest.get(split + 1..).map_or_else(|| cmd.input.items(), <[Value]>::to_vec);
    let text = Value::joined(&rest[..split], " ");
    let text =
        if text.contains("{}") { text } else { text.with_text(format!("{} {{}}", text.text)) };
    run_on(reader, &[Value::of("sh"), Value::of("-c"), text], "{}", &items, false)
}

/// Runs a command with the items in place of `marker`, or else, if `appends`, after it.
fn run_on(
    reader: &mut Reader,
    command: &[Value],
    marker: &str,
    items: &[Value],
    appends: bool,
) -> Value {
    if command.is_empty() {
        return Value::tainted(Value::joined(items, "").taint);
    }
    let has_marker = !marker.is_empty() && command.iter().any(|arg| arg.contains(marker));
    if !has_marker {
        let argv = [command, if appends { items } else { &[] }].concat();
        return escapes::run_launched(reader, &argv, &Value::default());
    }
    let mut output = Value::default();
    for item in items {
        if !reader.spend(
            command.iter().map(|arg| arg.len() + arg.matches(marker).count() * item.len()).sum(),
        ) {
            break;
        }
        let fill = |arg: &Value| match arg.contains(marker) {
            true => item.with_text(arg.replace(marker, item)),
            false => arg.clone(),
        };
        output.taint.merge(
            &reader.run(&command.iter().map(fill).collect::<Vec<_>>(), &Value::default()).taint,
        );
    }
    output
}
