//! Raw connections and name look-ups.

use super::filters::decoded;
use crate::Origin;
use crate::facts::{AddressForm, NetworkAct, Taint, Value, Word, Writing};
use crate::known::system::is_shell;
use crate::paths::file_name;
use crate::walk::call::Cmd;
use crate::walk::{Walker, escapes};

/// Records a connection, or with no address a listener, and returns the host.
fn open(walker: &mut Walker, address: Option<&Word>, form: AddressForm) -> Word {
    match address {
        Some(address) => walker.connect(address, form),
        None => {
            walker.network(NetworkAct::Listen);
            Word::default()
        }
    }
}

/// A connection carries the input out and brings the other side's text in.
fn exchange(walker: &mut Walker, data: &Value, host: &Word) -> Value {
    walker.send(data, host);
    Value::tainted(Taint::of(Origin::Socket, &host.shown()))
}

fn gives_shell(command: &Word) -> bool {
    command.split(|c| matches!(c, ' ' | ',' | '\'' | '"')).iter().any(|word| {
        let name = file_name(word.start());
        word.starts_untold()
            || is_shell(name)
            || matches!(name, "cmd.exe" | "cmd" | "powershell" | "login" | "su")
    })
}

pub fn netcat<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Value {
    let operands = cmd.operands();
    let listens = cmd.has("--listen") || matches!(cmd.word(0), "l" | "listen");
    if operands.is_empty() && !listens {
        return Value::default();
    }
    let host =
        open(walker, operands.first().map(|it| &it.word).filter(|_| !listens), AddressForm::Host);
    let has_shell = cmd.values("--exec").iter().any(|program| gives_shell(program))
        || cmd.arguments().iter().any(|argument| escapes::names_bare_shell(argument));
    if has_shell {
        walker.network(NetworkAct::GiveShell(host.clone()));
    }
    if cmd.has("-z") { Value::default() } else { exchange(walker, cmd.input, &host) }
}

pub fn socat<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Value {
    let (mut host, mut has_shell, mut data) = (None, false, cmd.input.clone());
    for address in cmd.operands() {
        let (kind, rest) =
            address.split_once(':').unwrap_or_else(|| (address.word.clone(), Word::default()));
        let kind = kind.start().split(',').next().unwrap_or_default().to_ascii_lowercase();
        let is_any = |kinds: &[&str]| kinds.iter().any(|start| kind.starts_with(start));
        if is_any(&["socks", "proxy", "unix", "abstract", "exec", "system"]) {
            walker.network(NetworkAct::Reroute(address.to_string()));
        }
        if is_any(&["exec", "system", "shell"]) {
            has_shell |= kind == "shell" || gives_shell(&rest);
        } else if is_any(&["tcp", "udp", "openssl", "ssl", "sctp", "socks", "dtls", "dccp"]) {
            let target = rest.split(|c| c == ',').swap_remove(0);
            host = Some(open(
                walker,
                Some(&target).filter(|_| !kind.contains("-l")),
                AddressForm::Url,
            ));
        } else if matches!(&*kind, "file" | "open" | "gopen") {
            data.append(&walker.contents(&address.with(rest.split(|c| c == ',').swap_remove(0))));
        }
    }
    walker.doubt();
    match &host {
        Some(host) if has_shell => walker.network(NetworkAct::GiveShell(host.clone())),
        None if has_shell => walker.escape_through("socat".into()),
        _ => {}
    }
    host.map(|host| exchange(walker, &data, &host)).unwrap_or_default()
}

pub fn openssl<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Value {
    let subcommand = cmd.word(0);
    let is_cipher = matches!(subcommand, "enc" | "base64")
        || subcommand.starts_with("aes")
        || subcommand.starts_with("des");
    let mut output = Value::default();
    if matches!(subcommand, "s_client" | "s_server") {
        let address = cmd.value("-connect").or_else(|| cmd.operands().get(1).copied().cloned());
        let host =
            open(walker, address.as_deref().filter(|_| subcommand == "s_client"), AddressForm::Url);
        return exchange(walker, cmd.input, &host);
    } else if is_cipher {
        output = Value::tainted(walker.sources(cmd.value("-in").as_slice(), cmd.input).taint);
        if cmd.has("-d") {
            output = decoded(&output, "openssl", None);
        }
    }
    let Some(file) = cmd.value("-out") else { return output };
    walker.write(&file, Writing::Install, &output);
    Value::default()
}

/// `dig` and its kin. A name that is looked up carries data to its server.
pub fn lookup<'w>(walker: &mut Walker<'w>, cmd: &Cmd<'w, '_>) -> Value {
    let is_record_type = |word: &str| {
        matches!(
            &*word.to_ascii_lowercase(),
            "a" | "aaaa"
                | "any"
                | "axfr"
                | "caa"
                | "cname"
                | "dnskey"
                | "ds"
                | "in"
                | "mx"
                | "ns"
                | "ptr"
                | "soa"
                | "srv"
                | "txt"
        )
    };
    for name in cmd.operands() {
        if !name.start().starts_with('+') && !name.plain().is_some_and(is_record_type) {
            walker.connect(name, AddressForm::Url);
        }
    }
    let query = Value::tainted(Value::joined(cmd.arguments(), " ").taint);
    walker.send(&query, &"a name server".into());
    Value::tainted(Taint::of(Origin::Download, "a name server"))
}
