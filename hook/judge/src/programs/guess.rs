//! Programs that no field or table knows, read by the habits that most tools share.

use crate::read::invocation::{Invocation, listed};
use crate::read::value::Value;
use crate::read::{Reader, file_name};
use crate::{Target, Verb, risk, rules};

use super::{table, tables, transfers};

/// An unknown program may be a wrapper too: look for a command among its arguments.
pub(super) fn inner_command(reader: &mut Reader, cmd: &Invocation) {
    let starts_command = |at: usize| {
        let next = cmd.args.get(at + 1).map_or("", |next| next);
        match file_name(&cmd.args[at]) {
            _ if at > 0 && cmd.args[at - 1].text == "--" => true,
            // Many tools have an `rm` of their own, but not with these options and a full path.
            "rm" => {
                (at > 0 || cmd.program == "wsl")
                    && matches!(next, "-rf" | "-fr")
                    && cmd.args.get(at + 2).is_some_and(|path| path.starts_with('/'))
            }
            "sudo" => !next.is_empty(),
            "sh" | "bash" | "zsh" => next == "-c",
            "kubectl" if at == 0 => listed("minikube microk8s k3s k0s", cmd.program),
            "terraform" | "kubectl" => matches!(next, "destroy" | "delete"),
            _ => false,
        }
    };
    if let Some(at) = (0..cmd.args.len().min(32)).find(|at| starts_command(*at)) {
        reader.subshell(|reader| reader.run(&cmd.args[at..], cmd.input));
    }
}

/// Fleet tools and cloud clients take a command for other machines as one argument.
pub(super) fn remote_command(reader: &mut Reader, cmd: &Invocation) {
    let is_fleet = listed("pssh parallel-ssh pdsh dsh clush mussh bolt knife", cmd.program);
    if !is_fleet && !cmd.mentions("ssh exec cmd.run send-command run-command execute-command") {
        return;
    }
    let flags = "cC --command --commands --scripts --parameters";
    let given = cmd.options(flags).value(flags);
    let Some(text) =
        given.or(cmd.args.last().filter(|last| last.contains(' ') || is_fleet).cloned())
    else {
        return;
    };
    let inner = text
        .strip_prefix("commands=")
        .map_or(&*text, |list| list.trim_matches(['[', ']', '"', '\'']));
    transfers::run_on_host(reader, "other machines", &text.with_text(inner), &Value::default());
}

/// A subcommand such as `destroy` or `db:drop` means much the same in every tool.
pub(super) fn destruction(reader: &mut Reader, cmd: &Invocation) {
    const FINAL: &str = "destroy nuke obliterate";
    // The last few are what a framework's `destroy` takes back after its `generate`.
    const HARMLESS: &str =
        "help list show search install add test docs component model controller route";
    const VERBS: &str = "delete drop reset wipe purge terminate erase truncate";
    const STORES: &str = "db database databases bucket cluster volume volumes project \
        instance server namespace repo repository stack account tenant prod production";
    let runs_tasks = listed("make just task mise", cmd.program);
    if tables::knows(cmd.program) || table::is_rehearsal(cmd) || (runs_tasks && cmd.mentions("-n"))
    {
        return;
    }
    let is_word = |arg: &&Value| {
        arg.bytes().all(|byte| byte.is_ascii_lowercase() || b":-_".contains(&byte))
            && !arg.starts_with('-')
    };
    let named: Vec<&Value> = cmd.args.iter().take(3).take_while(is_word).collect();
    let has = |list| {
        named.iter().flat_map(|arg| arg.split([':', '-', '_'])).any(|word| listed(list, word))
    };
    let is_final = has(FINAL) || cmd.program.ends_with("-nuke");
    if (is_final || has(VERBS) && has(STORES)) && !has(HARMLESS) {
        let words = format!("{} {}", cmd.program, Value::joined(named, " ").text);
        reader.effect(Verb::Delete, Target::Cloud(words.clone()));
        let message = format!("runs {}, which by its name destroys something", words.trim_end());
        reader.report_in_context(rules::TOOL_DESTROY.reason(risk::SERIOUS, message), cmd, None, "");
    }
}
