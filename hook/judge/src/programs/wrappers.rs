//! Programs that start another: the command inside is what gets judged.

use balk_shells::Dialect;

use crate::read::Reader;
use crate::read::invocation::{Invocation, listed};
use crate::read::value::Value;

use super::{escapes, shells};

/// How a wrapper's own arguments end.
struct Wrapper {
    /// The subcommands that make it a wrapper, if it needs one.
    subcommands: &'static str,
    /// Its options that take a value.
    valued: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

const fn plain(valued: &'static str, operands: usize) -> Wrapper {
    Wrapper { subcommands: "", valued, operands }
}

const fn after(subcommands: &'static str, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper { subcommands, valued, operands }
}

fn wrapper(program: &str) -> Option<Wrapper> {
    Some(match program {
        "sudo" | "doas" | "run0" | "pkexec" => {
            plain("ugpCDRTUrth --user --group --chdir --prompt", 0)
        }
        "lvm" | "command" | "builtin" | "noglob" | "nohup" | "setsid" | "busybox" | "toybox"
        | "unbuffer" | "chronic" | "fakeroot" | "torsocks" | "run-external" | "cross-env"
        | "valgrind" | "firejail" | "setpriv" => plain("", 0),
        "exec" => plain("a", 0),
        "env" => plain("uCS --unset --chdir --split-string", 0),
        "time" => plain("fo --format --output", 0),
        "nice" | "ionice" => plain("ncp --adjustment --class --classdata", 0),
        "stdbuf" => plain("ioe", 0),
        "caffeinate" | "proxychains" | "proxychains4" | "sshpass" | "xvfb-run" | "rlwrap" => {
            plain("twfps", 0)
        }
        "strace" | "ltrace" => plain("eopsuEP", 0),
        "unshare" | "nsenter" | "systemd-run" | "systemd-inhibit" => {
            plain("t --target --unit --property --what --why --who", 0)
        }
        "timeout" => plain("ks --kill-after --signal", 1),
        "chrt" | "taskset" | "chroot" | "setarch" | "gosu" | "su-exec" | "faketime" => plain("", 1),
        "flock" => plain("wE --timeout", 1),
        "npx" | "bunx" | "pnpx" | "uvx" => plain("p --package --from --with --python", 0),
        "dotenv" => plain("efv", 0),
        "npm" | "pnpm" | "yarn" | "bun" => after("exec dlx x", "p --package --filter", 0),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pipx" | "pixi" | "conda"
        | "mamba" | "micromamba" | "op" | "doppler" | "infisical" | "railway" | "devbox"
        | "dotenvx" => after(
            "run",
            "npce --with --project --python --name --env-file --group --extra --directory --config",
            0,
        ),
        "bundle" | "rbenv" | "pyenv" | "asdf" | "composer" | "cabal" | "stack" | "opam" => {
            after("exec", "", 0)
        }
        "direnv" | "aws-vault" | "chamber" => after("exec", "", 1),
        _ => return None,
    })
}

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    if matches!(
        cmd.program,
        "su" | "runuser"
            | "sg"
            | "script"
            | "watch"
            | "at"
            | "batch"
            | "nix-shell"
            | "tmux"
            | "screen"
            | "hyperfine"
            | "entr"
    ) {
        return takes_text(reader, cmd);
    }
    let wrapper = wrapper(cmd.program)?;
    let mut own = *cmd;
    if !wrapper.subcommands.is_empty() {
        let (_, rest) = cmd.leading(wrapper.valued);
        // `pnpm prisma …` and `yarn rimraf …` run a package's program.
        let skip = match rest.first() {
            Some(word) if listed(wrapper.subcommands, word) => 1,
            Some(word)
                if matches!(cmd.program, "pnpm" | "yarn" | "bun")
                    && (super::tables::knows(word) || word.text == "rimraf") =>
            {
                0
            }
            _ => return None,
        };
        own = cmd.with_args(&rest[skip..]);
    }
    let (options, rest) = own.leading(wrapper.valued);
    let only_asks = match cmd.program {
        "command" => options.has("vVqs --query --search"),
        "sudo" => options.has("levVK --list --edit"),
        _ => false,
    };
    if only_asks || options.has("--help --version") {
        return Some(Value::default());
    }
    let mut command = rest.get(wrapper.operands..).unwrap_or_default();
    if wrapper.operands > 0 && command.first().is_some_and(|word| word.starts_with('-')) {
        let (options, rest) = own.with_args(command).leading("c --command");
        if let Some(text) = options.value("c --command") {
            return Some(escapes::launch(reader, &text));
        }
        command = rest;
    }
    if cmd.program == "env"
        && let Some(text) = options.value("S --split-string")
    {
        return Some(shells::run_text(
            reader,
            &Value::joined([&text].into_iter().chain(command), " "),
            Dialect::Bash,
            cmd.input,
        ));
    }
    reader.calls[reader.call].builtin =
        matches!(cmd.program, "command" | "builtin" | "exec" | "noglob");
    Some(reader.subshell(|reader| {
        if let Some(folder) = options
            .value("--chdir --directory")
            .or(options.value("C").filter(|_| cmd.program == "env"))
        {
            reader.cwd = reader.resolve(&folder).into();
        }
        while let Some((name, value)) = command
            .first()
            .and_then(|arg| arg.split_once('='))
            .filter(|(name, _)| !name.is_empty() && !name.contains(['/', ' ']))
        {
            reader.set(name, vec![command[0].with_text(value)]);
            command = &command[1..];
        }
        start(reader, cmd, command, options.has("is --login --shell"))
    }))
}

fn start(reader: &mut Reader, cmd: &Invocation, command: &[Value], wants_shell: bool) -> Value {
    match cmd.program {
        "env" if command.is_empty() => Value::environment(),
        "sudo" | "doas" if command.is_empty() && wants_shell => {
            reader.run(&[Value::of("sh")], cmd.input)
        }
        "sudo" if wants_shell && command.len() == 1 => {
            shells::run_text(reader, &command[0], Dialect::Bash, cmd.input)
        }
        "chroot" if command.is_empty() && cmd.args.last().is_some_and(|root| root.text == "/") => {
            escapes::run_launched(reader, &[Value::of("sh")], cmd.input)
        }
        "sudo" | "doas" | "run0" | "exec" | "command" | "builtin" | "chroot" | "gosu"
        | "su-exec" => reader.run(command, cmd.input),
        "npx" | "bunx" | "pnpx" | "npm" | "pnpm" | "yarn" | "uvx"
            if let Some((name, _)) = command
                .first()
                .and_then(|name| name.rsplit_once('@'))
                .filter(|(name, _)| !name.is_empty()) =>
        {
            reader.run(&[&[Value::of(name)], &command[1..]].concat(), cmd.input)
        }
        _ => {
            if command.is_empty() && !cmd.args.is_empty() {
                reader.doubt();
            }
            escapes::run_launched(reader, command, cmd.input)
        }
    }
}

/// Wrappers that hand a text to a shell.
fn takes_text(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let text = match cmd.program {
        "watch" => match cmd.leading("n --interval") {
            (options, command) if options.has("x --exec") => {
                return Some(escapes::run_launched(reader, command, cmd.input));
            }
            (_, command) => Value::joined(command, " "),
        },
        "entr" => Value::joined(cmd.leading("").1, " "),
        "at" | "batch" => cmd.input.clone(),
        "hyperfine" => Value::joined(
            cmd.options("wrNLn --warmup --runs --export-json --export-markdown").operands,
            "\n",
        ),
        "screen" => Value::joined(cmd.leading("SpXcr").1, " "),
        "tmux"
            if matches!(
                cmd.first(),
                "new"
                    | "new-session"
                    | "new-window"
                    | "neww"
                    | "split-window"
                    | "send-keys"
                    | "send"
                    | "run-shell"
            ) =>
        {
            let words = cmd.with_args(&cmd.args[1..]).leading("stncxyelp").1;
            let text = Value::joined(
                words.iter().filter(|word| !matches!(&***word, "Enter" | "C-m")),
                " ",
            );
            return Some(reader.subshell(|reader| {
                shells::run_text(reader, &text, Dialect::Bash, &Value::default())
            }));
        }
        "tmux" => return None,
        _ => {
            let options = cmd.options("cusg --command --run --user --shell");
            match options.value("c --command --run") {
                Some(text) if cmd.program == "nix-shell" && shells::is_shell(&text) => {
                    return Some(reader.run(&[text], cmd.input));
                }
                Some(text) => text,
                None if cmd.program == "runuser" && options.has("u --user") => {
                    return Some(reader.run(cmd.leading("u --user").1, cmd.input));
                }
                None if cmd.program == "sg" && options.operands.len() > 1 => {
                    options.operands[1].clone()
                }
                None if matches!(cmd.program, "su" | "runuser") => {
                    return Some(reader.run(&[Value::of("sh")], cmd.input));
                }
                None => return None,
            }
        }
    };
    Some(escapes::launch(reader, &text))
}
