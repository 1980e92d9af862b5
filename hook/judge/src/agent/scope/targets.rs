//! Reads the hosts that one call would reach from its arguments.

use super::address::Span;
use super::hosts::{Host, host_in, is_scheme};
use super::shape::url_for_host;
use super::tools::{self, Operands, Tool};
use crate::agent::paths;
use crate::read::invocation::listed;
use crate::{Call, ScriptFile, UNKNOWN, World};

const RECORD_TYPES: &str = "a aaaa any axfr caa cname dnskey ds in mx ns ptr soa srv txt";
const MODES: &str = "dir dns vhost fuzz enum intel smb ssh ldap winrm mssql rdp ftp wmi \
                     GET POST PUT PATCH DELETE HEAD OPTIONS";
const PROXY_OPTIONS: &[&str] = &["proxycommand", "proxyjump", "hostname", "forward"];
/// Flags that choose where a scan's results go and how much is printed, not what is scanned.
const OUTPUT_FLAGS: &str = "-o -oN -oX -oG -oA -oS -oJ -oL -output --output -v -vv -vvv --reason";

/// What a call reaches.
#[derive(Default)]
pub(super) struct Reach {
    /// Each target as written, and as read.
    pub hosts: Vec<(String, Host)>,
    /// Why the list may not be whole, in words that the agent can act on.
    pub problems: Vec<String>,
    /// For a scanner: its options, whatever their order.
    pub scan: Option<Vec<String>>,
}

impl Reach {
    /// Adds a host, range, URL or `user@host:port`.
    pub fn add(&mut self, text: &str) {
        if text.starts_with("file://") {
            return;
        }
        let host = match text.split_once('/') {
            _ if Span::parse(text).is_some() => Some(text),
            // Scanners read `name/24` as the network around the name.
            Some((_, prefix)) if self.scan.is_some() && prefix.parse::<u8>().is_ok() => None,
            _ => host_in(text.trim_start_matches(['/', '\\'])),
        };
        match host.and_then(|host| Some((host.to_string(), Host::parse(host)?))) {
            Some(found) => self.hosts.push(found),
            None if text.is_empty() || text.contains(UNKNOWN) => self
                .problems
                .push("its target cannot be told before the line runs; write it out".into()),
            None => self.problems.push(format!(
                "`{text}` cannot be read as one host or range; if it is a flag's value, \
                 join them as `--flag=value`"
            )),
        }
    }

    fn add_each(&mut self, text: &str) {
        match text.contains("://") || Span::parse(text).is_some() {
            true => self.add(text),
            false => text.split(',').for_each(|item| self.add(item)),
        }
    }

    fn add_list(&mut self, file: &str, rewritten: bool, world: &dyn World) {
        match world.read_script(&paths::absolute(file, world)) {
            ScriptFile::Text(text) if !rewritten => {
                let lines = text.trim_start_matches('\u{feff}').lines();
                let lines = lines.filter(|line| !line.trim_start().starts_with('#'));
                lines.flat_map(str::split_whitespace).for_each(|target| self.add(target));
            }
            _ => self.problems.push(format!(
                "the targets in `{file}` cannot be read before the line runs; \
                 write the file first, or name them on the line"
            )),
        }
    }

    /// Adds the URLs anywhere in a text, such as a program given to an interpreter.
    fn add_urls(&mut self, text: &str) {
        let words = text.split(|c: char| c.is_whitespace() || "'\"`()<>,;=".contains(c));
        words.filter(|word| word.contains("://")).for_each(|url| self.add(url));
    }
}

/// `writes` says whether the line changes any file, which may be a list of targets.
pub(super) fn read(call: &Call, writes: bool, world: &dyn World) -> Reach {
    let mut reach = Reach::default();
    let Some(tool) = tools::find(&call.program) else {
        if call.program == "git" {
            read_remotes(call, world, &mut reach);
        }
        if !call.understood || paths::is_interpreter(&call.program) {
            for argument in &call.arguments {
                let value = argument.rsplit('=').next().unwrap_or_default();
                match host_in(value).filter(|host| host.matches(['.', ':']).count() >= 2) {
                    Some(host) if Span::parse(host).is_some() => reach.add(value),
                    _ => reach.add_urls(argument),
                }
            }
        }
        return reach;
    };
    if let [only] = call.arguments.as_slice()
        && listed("-h --help -V --version -version", only)
    {
        return reach;
    }
    reach.scan = tool.scans.then(Vec::new);
    let mut operands = Vec::new();
    let mut listens = false;
    let mut words = call.arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if !word.starts_with('-') || word == "-" {
            // What follows ssh's host is the remote command.
            if tool.operands == Operands::UrlFirst && call.program == "ssh" && !operands.is_empty()
            {
                break;
            }
            operands.push(word);
            continue;
        }
        let (flag, joined) = split_flag(tool, word);
        let value = joined.or_else(|| takes_value(tool, flag).then(|| words.next()).flatten());
        let text = value.unwrap_or_default();
        listens |= tool.names.starts_with("nc ") && !word.starts_with("--") && word.contains('l');
        let reroutes = matches!(tool.operands, Operands::UrlFirst | Operands::Copies)
            && listed("-o -e --rsh", flag)
            && (text.contains(" -J")
                || PROXY_OPTIONS.iter().any(|name| text.to_ascii_lowercase().contains(name)));
        if listed(tool.targets, flag) {
            reach.add_each(text);
        } else if listed(tool.lists, flag) {
            reach.add_list(text, writes, world);
        } else if listed(tool.hidden, flag) || reroutes || flag.contains(UNKNOWN) {
            let problem = format!("`{flag}` can lead to hosts that the line does not name");
            reach.problems.push(problem + "; leave it out");
        } else if let Some(options) = reach.scan.as_mut().filter(|_| !listed(OUTPUT_FLAGS, flag)) {
            options.push(format!("{flag} {text}"));
        }
    }
    if !listens {
        read_operands(tool, &operands, &mut reach);
    }
    let needs_target = !matches!(tool.operands, Operands::Copies | Operands::Sockets);
    if reach.hosts.is_empty() && reach.problems.is_empty() && needs_target {
        match tool.operands {
            Operands::Local if call.program == "openssl" => {}
            _ if listens || tool.operands == Operands::Local => reach.add("localhost"),
            _ => reach.problems.push("no target can be read from the line; name it there".into()),
        }
    }
    reach
}

/// A remote that git is given by name, or chooses itself, is looked up in the repository's settings.
fn read_remotes(call: &Call, world: &dyn World, reach: &mut Reach) {
    let options = call.arguments.chunks(2).take_while(|pair| listed("-C -c", &pair[0]));
    let at = 2 * options.count();
    if !call.arguments.get(at).is_some_and(|word| listed("push pull fetch ls-remote", word)) {
        return;
    }
    let name = call.arguments[at + 1..].iter().find(|word| !word.starts_with('-'));
    if name.is_some_and(|name| name.contains([':', '/'])) {
        return;
    }
    let root = world.repository(world.cwd()).filter(|_| at == 0 && !call.remote);
    let Some(ScriptFile::Text(settings)) =
        root.map(|it| world.read_script(&format!("{}/.git/config", it.root)))
    else {
        return reach.problems.push("its remote cannot be told; give the URL".into());
    };
    let heading = name.map_or("remote ".into(), |name| format!("remote \"{name}\""));
    let sections = settings.split("\n[").filter(|section| section.starts_with(&heading));
    let fields = sections.flat_map(str::lines).filter_map(|line| line.split_once('='));
    let urls = fields.filter(|(key, url)| key.trim().ends_with("url") && url.contains(':'));
    urls.for_each(|(_, url)| reach.add(url.trim()));
}

fn takes_value(tool: &Tool, flag: &str) -> bool {
    [tool.targets, tool.lists, tool.values].iter().any(|list| listed(list, flag))
}

/// The flag that may take a value, out of `--name=value`, `-p80` or a cluster such as `-sSo`.
fn split_flag<'a>(tool: &'static Tool, word: &'a str) -> (&'a str, Option<&'a str>) {
    let lists = [tool.targets, tool.lists, tool.hidden, tool.values];
    let known = |wanted: &dyn Fn(&str) -> bool| {
        lists.iter().flat_map(|list| list.split_ascii_whitespace()).find(|flag| wanted(flag))
    };
    let (name, value) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
    if let Some(flag) = known(&|flag| flag == name || (name.len() > 3 && *flag == name[1..])) {
        return (flag, value);
    }
    if word.starts_with("--") {
        // getopt takes any clear abbreviation, so `--resol` is `--resolve`.
        let mut risky = lists[..3].iter().flat_map(|list| list.split_ascii_whitespace());
        return (
            risky.find(|flag| name.len() > 4 && flag.starts_with(name)).unwrap_or(name),
            value,
        );
    }
    if let Some(flag) = known(&|flag| flag.len() == 3 && flag != "--" && word.starts_with(flag))
        .filter(|_| tool.operands == Operands::Hosts)
    {
        return (flag, Some(&word[3..]));
    }
    // Scanners' one-dash words (`-sV`, `-Pn`, `-silent`) are not clusters.
    let is_word = tool.scans && !word[1..].contains(|c: char| !c.is_ascii_alphabetic());
    for (at, letter) in word.char_indices().skip(1).take(if tool.scans { 1 } else { 16 }) {
        if let Some(flag) = known(&|flag| flag.len() == 2 && flag.ends_with(letter) && !is_word) {
            return (flag, Some(&word[at + 1..]).filter(|rest| !rest.is_empty()));
        }
    }
    (word, None)
}

fn read_operands(tool: &Tool, operands: &[&str], reach: &mut Reach) {
    let modes = operands.iter().take_while(|word| listed(MODES, word)).count();
    let (targets, rest) = match tool.operands {
        Operands::HostFirst | Operands::UrlFirst => operands.split_at(operands.len().min(1)),
        Operands::UrlAfterMode if !tool.scans => {
            (&operands[modes..operands.len().min(modes + 1)], &[][..])
        }
        Operands::UrlAfterMode => (&operands[modes..], &operands[..modes]),
        Operands::Hidden => return,
        _ => (operands, &[][..]),
    };
    if let Some(options) = &mut reach.scan {
        options.extend(rest.iter().map(|word| word.to_string()));
    }
    for word in targets {
        match tool.operands {
            Operands::Hosts | Operands::HostFirst if word.contains("://") => {
                reach.problems.push(url_for_host(word));
            }
            _ if word.starts_with(UNKNOWN) && tool.operands != Operands::Local => reach.add(word),
            Operands::Local => {
                reach.add_urls(word);
                let hosts = word.split_whitespace().filter_map(|pair| pair.strip_prefix("host="));
                hosts.for_each(|host| reach.add_each(host));
            }
            Operands::Copies if word.split('/').next().is_some_and(|head| head.contains(':')) => {
                reach.add(word);
            }
            Operands::Copies => {}
            Operands::Lookups if word.starts_with('+') => {}
            Operands::Lookups if listed(RECORD_TYPES, &word.to_ascii_lowercase()) => {}
            Operands::Sockets => read_socket(word, reach),
            _ => reach.add_each(word),
        }
    }
}

fn read_socket(address: &str, reach: &mut Reach) {
    let Some((kind, rest)) = address.split_once(':').filter(|(kind, _)| is_scheme(kind)) else {
        return;
    };
    let kind = kind.to_ascii_lowercase();
    let starts = |names: &str| names.split(' ').any(|name| kind.starts_with(name));
    if starts("socks proxy unix abstract exec system") {
        reach.problems.push(format!("`{address}` can lead to hosts that the line does not name"));
    } else if kind.ends_with("-listen") || kind.ends_with("-l") {
        reach.add("localhost");
    } else if starts("tcp udp ssl openssl sctp dtls dccp ip") {
        reach.add(rest);
    }
}
