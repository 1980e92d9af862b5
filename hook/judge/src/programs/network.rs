//! Web clients and raw sockets: what comes in, and what goes out.

use balk_shells::Dialect;

use crate::assess::Change;
use crate::read::invocation::Invocation;
use crate::read::value::{Taint, Value};
use crate::read::{Reader, file_name};
use crate::{Origin, Target, Verb, risk, rules};

use super::{escapes, streams};

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    Some(match cmd.program {
        "curl" => curl(reader, cmd),
        "wget" | "fetch" | "aria2c" => wget(reader, cmd),
        "http" | "https" | "xh" => httpie(reader, cmd),
        "nc" | "telnet" | "cryptcat" | "rcat" | "socket" | "pwncat" => netcat(reader, cmd),
        "socat" => socat(reader, cmd),
        "openssl" => return openssl(reader, cmd),
        "dig" | "nslookup" | "host" | "ping" | "whois" => {
            check_urls(reader, cmd);
            let query = Value::joined(cmd.args, " ");
            if !query.taint.is_empty() {
                reader.send(&query, "a name server");
            }
            Value::tainted(Taint::of(Origin::Download, "a name server"))
        }
        "http.server" | "SimpleHTTPServer" | "http-server" | "miniserve" => {
            let options = cmd.options("dbap --directory --bind");
            let named = options
                .operands
                .iter()
                .find(|it| it.parse::<u16>().is_err())
                .map(|it| (*it).clone());
            let folder = options.value("d --directory").or(named).unwrap_or(Value::of("."));
            let served = Value::tainted(reader.contents(&folder).taint);
            reader.send(&served, &options.value("ba --bind").unwrap_or_default());
            return None;
        }
        "mail" | "mailx" | "sendmail" | "mutt" => {
            let options = cmd.options("saArc");
            let mut data = cmd.input.clone();
            options.values("aA").for_each(|file| data.append(&reader.contents(&file)));
            reader.send(&data, host_of(options.operands.last().map_or("", |address| address)));
            return None;
        }
        _ => return None,
    })
}

/// The host in a URL, in `user@host:path`, or in a bare name.
pub(crate) fn host_of(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    match host.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None if host.parse::<std::net::Ipv6Addr>().is_ok() => host,
        None => host.split(':').next().unwrap_or_default(),
    }
}

/// Checks the hosts of any URLs among the arguments.
pub(super) fn check_urls(reader: &mut Reader, cmd: &Invocation) {
    for arg in cmd.args.iter().filter(|arg| !arg.contains(' ')) {
        let host = host_of(arg);
        let is_domain = [".com", ".org", ".net", ".io", ".dev"]
            .iter()
            .any(|end| host.ends_with(end) && !host.is_ascii());
        let is_url = arg.contains("://") && !arg.starts_with("file:") || arg.starts_with("git@");
        if is_domain
            || is_url && (cmd.program == "git" || !host.is_ascii() || host.contains("xn--"))
        {
            reader.connect(host);
        }
    }
}

/// A URL as a trail names it: credentials and the query are left out.
fn download(url: &str) -> Value {
    let bare = url.split(['?', '#']).next().unwrap_or_default();
    let shown = match bare.split_once("://") {
        Some((scheme, rest)) if rest.split('/').next().is_some_and(|host| host.contains('@')) => {
            format!("{scheme}://{}", rest.split_once('@').map_or(rest, |(_, after)| after))
        }
        _ => bare.into(),
    };
    Value::tainted(Taint::of(Origin::Download, &shown))
}

/// Connects to each URL, sends `data` there, and returns what comes back.
fn request(reader: &mut Reader, urls: &[&Value], data: &Value, method: &str) -> Value {
    let mut response = Value::default();
    for url in urls {
        if let Some(path) = url.strip_prefix("file://") {
            response.append(&reader.contents(&url.with_text(path)));
            reader.doubt();
            continue;
        }
        let host = host_of(url);
        reader.connect(host);
        let mut sent = data.clone();
        sent.taint.merge(&url.taint);
        reader.send(&sent, host);
        if method.eq_ignore_ascii_case("delete") {
            delete_request(reader, url);
        }

        response.append(&download(url));
    }
    response
}

/// Most `DELETE` requests take one record. These take a whole search index or repository.
fn delete_request(reader: &mut Reader, url: &str) {
    let (_, path) =
        url.rsplit("://").next().and_then(|rest| rest.split_once('/')).unwrap_or_default();
    let path = path.trim_end_matches('/');
    if path == "_all" || url.contains(":9200/") && !path.contains('/') {
        reader.effect(Verb::Delete, Target::Database(path.into()));
        reader.flag(rules::DB_DROP, risk::SERIOUS, format!("deletes the search index {path}"));
    } else if let Some(name) =
        path.strip_prefix("repos/").filter(|name| name.matches('/').count() == 1)
    {
        reader.effect(Verb::Delete, Target::Cloud(name.into()));
        reader.flag(rules::FORGE_DELETE, risk::GRAVE, format!("deletes the repository {name}"));
    }
}

fn upload(reader: &mut Reader, cmd: &Invocation, file: &Value) -> Value {
    let mut data = match &**file {
        "-" | "." | "/dev/stdin" => cmd.input.clone(),
        _ => reader.contents(&file.with_text(reader.with_home(file))),
    };
    data.text.push(crate::UNKNOWN);
    data
}

fn curl(reader: &mut Reader, cmd: &Invocation) -> Value {
    const BODIES: &str =
        "dF --data --data-binary --data-raw --data-ascii --data-urlencode --form --json";
    let options = cmd.options(
        "dFTHoXuAebcxmwKErCDyYz --data --data-binary --data-raw --data-ascii \
            --data-urlencode --form --json --upload-file --header --output --request --user \
            --user-agent --referer --cookie --cookie-jar --proxy --max-time --connect-timeout \
            --write-out --retry --retry-delay --url --cacert --cert --key --proto --resolve \
            --connect-to --unix-socket --output-dir --config --limit-rate --max-redirs \
            --noproxy --interface",
    );
    let mut data = Value::default();
    for body in options.values(BODIES) {
        let file = body.split_once(['@', '<']).filter(|(before, _)| {
            before.is_empty() || before.ends_with('=') || options.has("--data-urlencode")
        });
        match file.map(|(_, file)| body.with_text(file.split(';').next().unwrap_or_default())) {
            Some(file) => data.append(&upload(reader, cmd, &file)),
            None => data.append(&body),
        }
    }
    options.values("T --upload-file").for_each(|file| data.append(&upload(reader, cmd, &file)));
    // A credential belongs in an authorising header, and nowhere else.
    let authorises = |header: &Value| {
        ["authorization", "token", "key"].iter().any(|word| {
            header.split(':').next().unwrap_or_default().to_ascii_lowercase().contains(word)
        })
    };
    options
        .values("HAb --header --user-agent --cookie")
        .filter(|header| !authorises(header))
        .for_each(|header| data.taint.merge(&header.taint));
    let given: Vec<Value> = options.values("--url").collect();
    let urls: Vec<&Value> = options.operands.iter().copied().chain(&given).collect();
    let response = request(reader, &urls, &data, &options.value("X --request").unwrap_or_default());
    let named =
        || urls.first().map(|url| remote_name(url)).filter(|_| options.has("O --remote-name"));
    deliver(reader, options.value("o --output").or_else(named), response)
}

fn remote_name(url: &Value) -> Value {
    Value::of(file_name(url.split(['?', '#']).next().unwrap_or_default()))
}

fn deliver(reader: &mut Reader, file: Option<Value>, response: Value) -> Value {
    let Some(file) = file.filter(|file| !matches!(&**file, "-" | "/dev/stdout")) else {
        return response;
    };
    reader.write(&file, Change::Install, &response);
    Value::default()
}

fn wget(reader: &mut Reader, cmd: &Invocation) -> Value {
    let options = cmd.options(
        "OPoUtTie --output-document --directory-prefix --post-file \
        --post-data --body-file --body-data --header --method --user-agent --use-askpass",
    );
    if options.has("--use-askpass --on-download-complete --on-download-error") {
        escapes::check_arguments(reader, cmd);
        reader.doubt();
    }
    let mut data =
        Value::joined(&options.values("--post-data --body-data").collect::<Vec<_>>(), "");
    options
        .values("--post-file --body-file")
        .for_each(|file| data.append(&upload(reader, cmd, &file)));
    let response =
        request(reader, &options.operands, &data, &options.value("--method").unwrap_or_default());
    let folder = options.value("P --directory-prefix").unwrap_or(Value::of("."));
    let named =
        || options.operands.first().map(|url| super::files::inside(&folder, &remote_name(url)));
    let chosen = options.value(if cmd.program == "wget" { "O --output-document" } else { "o" });
    if options.has("--spider") {
        Value::default()
    } else {
        deliver(reader, chosen.or_else(named), response)
    }
}

/// HTTPie, and nushell's `http`.
fn httpie(reader: &mut Reader, cmd: &Invocation) -> Value {
    let options = cmd.options("aoHt --auth --output --headers --content-type");
    let has_method = crate::read::invocation::listed(
        "get post put patch delete head",
        &options.operand(0).to_ascii_lowercase(),
    );
    let Some((url, items)) = options.operands_from(usize::from(has_method)).split_first() else {
        return Value::default();
    };
    let mut data = cmd.input.clone();
    for item in items {
        match item.split_once('@').filter(|_| reader.dialect != Dialect::Nu) {
            Some((_, file)) => data.append(&upload(reader, cmd, &item.with_text(file))),
            None => data.append(item),
        }
    }
    let response = request(reader, &[url], &data, options.operand(0));
    deliver(reader, options.value("o --output"), response)
}

/// A connection that carries the input out and brings the other side's text in.
fn socket(reader: &mut Reader, data: &Value, host: &str) -> Value {
    if !host.is_empty() {
        reader.connect(host);
    }
    reader.send(data, host);
    Value::tainted(Taint::of(Origin::Socket, host))
}

fn netcat(reader: &mut Reader, cmd: &Invocation) -> Value {
    let options = cmd.options("ecpwsqxX --exec --sh-exec --lua-exec");
    let listens = options.has("l --listen") || options.operand(0) == "l";
    let host = if listens { "" } else { options.operand(0) };
    let program = options.value(if cmd.program == "socket" { "p" } else { "ec --exec --sh-exec" });
    if program.is_some_and(|program| gives_shell(&program))
        || cmd.args.iter().any(|arg| escapes::names_bare_shell(arg))
    {
        reader.remote_shell(host);
    }
    if options.has("z") {
        reader.connect(host);
        return Value::default();
    }
    socket(reader, cmd.input, host)
}

fn gives_shell(command: &str) -> bool {
    let mut names =
        command.split([' ', ',', '\'', '"']).filter(|word| !word.is_empty()).map(file_name);
    names.any(|name| {
        super::is_shell(name)
            || matches!(name, "cmd.exe" | "cmd" | "powershell" | "login" | "su")
            || name.starts_with(crate::UNKNOWN)
    })
}

fn socat(reader: &mut Reader, cmd: &Invocation) -> Value {
    let (mut host, mut shell, mut data) = (None, false, cmd.input.clone());
    for address in cmd.options("").operands {
        let (kind, rest) = address.split_once(':').unwrap_or((address, ""));
        let kind = kind.to_ascii_lowercase();
        if matches!(&*kind, "exec" | "system" | "shell") {
            shell |= gives_shell(rest) || kind == "shell";
        } else if ["tcp", "udp", "openssl", "ssl", "sctp", "socks"]
            .iter()
            .any(|network| kind.starts_with(network))
        {
            host = Some(if kind.contains("-l") { "" } else { host_of(rest) });
        } else if matches!(&*kind, "file" | "open" | "gopen") {
            data.append(
                &reader.contents(&address.with_text(rest.split(',').next().unwrap_or_default())),
            );
        }
    }
    reader.doubt();
    match (host, shell) {
        (Some(host), true) => reader.remote_shell(host),
        (None, true) => escapes::report(reader, "socat"),
        _ => {}
    }
    host.map(|host| socket(reader, &data, host)).unwrap_or_default()
}

fn openssl(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let options =
        cmd.options("-connect -in -out -servername -key -cert -pass -port -accept -engine");
    if options.has("-engine") {
        return None;
    }
    Some(match cmd.first() {
        "s_client" => {
            socket(reader, cmd.input, host_of(&options.value("-connect").unwrap_or_default()))
        }
        "s_server" => socket(reader, cmd.input, ""),
        name if matches!(name, "enc" | "base64")
            || name.starts_with("aes")
            || name.starts_with("des") =>
        {
            let file = options.value("-in");
            let mut data = Value::tainted(
                streams::sources(reader, cmd, &file.iter().collect::<Vec<_>>()).taint,
            );
            if cmd.mentions("-d") {
                data = streams::decoded(data, "openssl", None);
            }
            deliver(reader, options.value("-out"), data)
        }
        _ => deliver(reader, options.value("-out"), Value::default()),
    })
}
