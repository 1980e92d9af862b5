//! Where the common network and scanning tools take their targets.
//!
//! An operand that no known flag accounts for is taken as a target, so a gap in this table
//! refuses a command rather than hiding a host.

use Operands::*;

use crate::read::invocation::listed;

/// What a tool's operands are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    /// Each is a host or range, never a URL.
    Hosts,
    /// The first is a host, never a URL; ports or modes follow.
    HostFirst,
    /// Each is a URL, with or without its scheme.
    Urls,
    /// The first is a URL or `user@host`; anything may follow.
    UrlFirst,
    /// As for `Urls`, after words such as `dir`, `smb` or `GET`.
    UrlAfterMode,
    /// Those of the form `host:path` are remote.
    Copies,
    /// None is a target. With no target flag, it reaches this machine.
    Local,
    /// Names to look up, record types, and `@server`.
    Lookups,
    /// socat's `TCP:host:port`.
    Sockets,
    /// Its targets come from a script or a prompt.
    Hidden,
}

/// One tool's command line. Each list is words with spaces between them.
pub(super) struct Tool {
    pub names: &'static str,
    pub operands: Operands,
    /// Whether running it twice on one target is a loop.
    pub scans: bool,
    /// Flags whose value is a target or proxy.
    pub targets: &'static str,
    /// Flags whose value is a file of targets.
    pub lists: &'static str,
    /// Flags that bring in targets which cannot be read from the line.
    pub hidden: &'static str,
    /// Other flags that take a value.
    pub values: &'static str,
}

const fn tool(names: &'static str, operands: Operands, flags: [&'static str; 4]) -> Tool {
    let [targets, lists, hidden, values] = flags;
    Tool { names, operands, scans: false, targets, lists, hidden, values }
}

const fn scanner(names: &'static str, operands: Operands, flags: [&'static str; 4]) -> Tool {
    Tool { scans: true, ..tool(names, operands, flags) }
}

#[rustfmt::skip]
pub(super) const TOOLS: &[Tool] = &[
    scanner("nmap masscan", Hosts, [
        "-sI -b --proxies --proxy --dns-servers --range", "-iL --includefile", "-iR --resume -c --conf",
        "-p --ports -oN -oX -oG -oA -oS -oJ -oL -oB -e -S -D -g -T --source-port --script --script-args \
         --top-ports --exclude --excludefile --exclude-ports --rate --min-rate --max-rate --max-retries \
         --host-timeout --scan-delay --max-scan-delay --script-timeout --min-parallelism --ttl --mtu \
         --max-parallelism --min-hostgroup --max-hostgroup --max-rtt-timeout --initial-rtt-timeout \
         --version-intensity --data-length --stats-every --spoof-mac --scanflags --wait --retries"]),
    scanner("rustscan", Hosts, ["-a --addresses", "", "", "-p --ports -r --range -b -t -u --ulimit --script -oN -oX -oA"]),
    scanner("naabu", Hosts, ["-host -proxy", "-l -list", "", "-p -port -top-ports -tp -o -rate -c -retries -timeout"]),
    scanner("zmap", Hosts, ["", "-w -I --allowlist-file", "", "-p -o -r -B -n -N -M -i -b"]),
    scanner("fping", Hosts, ["", "-f --file", "", "-c -C -i -p -r -t -b -I"]),
    scanner("arp-scan netdiscover nbtscan", Hosts, ["-r", "-f --file", "-l --localnet", "-I -i -t --interface"]),
    scanner("enum4linux enum4linux-ng onesixtyone", Hosts, ["", "-i", "", "-u -p -w -c -R -o -oJ -oA"]),
    scanner("snmpwalk snmpget snmpbulkwalk snmp-check", HostFirst, ["", "", "", "-v -c -u -l -a -A -x -X -p -t -r"]),
    scanner("hydra", UrlFirst, ["", "-M", "-R", "-l -L -p -P -C -s -t -T -o -e -w -W -x -m -b"]),
    scanner("medusa", Urls, ["-h", "-H", "-C", "-u -U -p -P -M -m -n -t -T -O -e"]),
    scanner("ncrack", Urls, ["", "-iL", "-iX -iN", "-p -U -P --user --pass -oN -oX -T"]),
    scanner("nikto", Urls, ["-h -host -url -useproxy", "", "-config", "-p -port -o -output -Format -Tuning -Plugins -id -maxtime -timeout -useragent -C -root"]),
    scanner("sqlmap", Urls, [
        "-u --url -d --proxy --second-url --safe-url", "-m", "-r -l -g -c",
        "-p -D -T -C -H -v --data --cookie --level --risk --dbms --technique --threads --tamper --method --output-dir"]),
    scanner("gobuster", UrlAfterMode, [
        "-u --url -d --domain --proxy -r --resolver", "", "",
        "-w --wordlist -x --extensions -t --threads -o --output -s -b -H -c -a -U -P --timeout --delay --exclude-length"]),
    scanner("ffuf wfuzz feroxbuster dirsearch", Urls, [
        "-u --url --proxy -replay-proxy", "-l --urls-file", "-request -config --stdin --raw",
        "-w --wordlist -z -H -X -d -b -e -x -t -o -of -p -s -C -mc -ms -mr -fc -fs -fw -fl -fr -rate -timeout \
         -maxtime -recursion-depth --hc --hl --hw --hh --sc --depth --threads --output --extensions"]),
    scanner("dirb", UrlFirst, ["-p", "", "", "-a -c -H -o -X -x -z -u -N"]),
    scanner("nuclei katana", Urls, [
        "-u -target -proxy", "-l -list", "-uncover -config",
        "-t -templates -tags -etags -id -s -severity -o -output -H -c -d -rl -rate-limit -timeout -retries"]),
    scanner("wpscan", Urls, ["--url --proxy", "", "", "-e --enumerate -o --output -f --format -U -P -t --api-token --plugins-detection"]),
    scanner("whatweb wafw00f sslscan sslyze testssl testssl.sh ssh-audit", Urls, [
        "--proxy --ip", "-i --input-file --targets --targets_in --file", "", "-a --aggression -o --jsonfile --json_out --log-json"]),
    scanner("crackmapexec cme netexec nxc", UrlAfterMode, ["", "", "", "-u -p -H -d -M -o -x -X --port"]),
    scanner("amass subfinder dnsrecon dnsenum fierce theHarvester", UrlAfterMode, [
        "-d -domain --domain -r -n --dnsserver", "-dL -df", "", "-o -t -b -l -f -D -w"]),
    tool("ping ping6 arping", Hosts, ["", "", "", "-c -i -I -s -t -w -W -l -m -M -p -Q -S"]),
    tool("traceroute traceroute6 tracepath mtr", HostFirst, ["-g", "", "", "-c -f -i -m -p -q -s -w -z -P"]),
    tool("hping3 nping", Hosts, ["", "", "--rand-dest", "-c -i -p -s -d -a -I -t --count --flags --scan"]),
    tool("nc ncat netcat", HostFirst, ["-x --proxy", "", "-U --unixsock", "-p -w -i -q -s -e -c -X -P -o --exec --sh-exec --proxy-type"]),
    tool("telnet rpcclient showmount", HostFirst, ["-I", "", "", "-l -U -c -p -W"]),
    tool("socat", Sockets, ["", "", "", "-T -t -b"]),
    tool("openssl", Local, ["-connect -host -proxy -url", "", "", ""]),
    tool("curl", Urls, [
        "--url -x --proxy --preproxy --socks4 --socks4a --socks5 --socks5-hostname --doh-url --dns-servers", "",
        "-K --config --resolve --connect-to --unix-socket --abstract-unix-socket --alt-svc --expand-url",
        "-o -H -d -X -u -A -e -b -c -F -T -m -w -D -E -r -C -U -y -Y -z -Q --output --header --data --data-raw \
         --data-binary --data-urlencode --json --request --user --user-agent --referer --cookie --cookie-jar \
         --form --upload-file --max-time --connect-timeout --write-out --dump-header --cert --key --cacert \
         --range --retry --retry-delay --retry-max-time --max-redirs --limit-rate --output-dir --proto \
         --interface --oauth2-bearer --proxy-user --noproxy --max-filesize"]),
    tool("wget aria2c", Urls, [
        "-B --base", "-i --input-file", "-e --execute --config -H --span-hosts",
        "-O -o -a -P -t -T -w -U -l -A -R -d -x --output-document --directory-prefix --header --user --password \
         --post-data --post-file --method --body-data --tries --timeout --user-agent --limit-rate --level"]),
    tool("http https xh httpx", UrlAfterMode, ["-u -target --proxy", "-l -list", "", "-a --auth -A -o --output -p --print --timeout -ports -mc"]),
    tool("ab wrk hey siege", Urls, ["-X -x", "-f", "", "-n -c -t -d -H -p -T -m -z -s -r"]),
    tool("ssh mosh autossh sftp ssh-copy-id ssh-keyscan ftp lftp", UrlFirst, [
        "-J -W", "", "-F -D -L -R -w", "-p -P -i -l -o -c -m -b -E -e -S -O -u"]),
    tool("scp rsync", Copies, ["-J", "", "-F -S", "-P -i -o -e --rsh --exclude --include --filter --chown"]),
    tool("smbclient smbmap evil-winrm", UrlFirst, ["-L -H -I -i", "--host-file", "", "-U -u -p -c -W -d -m"]),
    tool("psql pg_dump mysql mysqldump mariadb redis-cli", Local, ["-h --host", "", "", ""]),
    tool("mongo mongosh ldapsearch", Local, ["--host -H -h", "", "", ""]),
    tool("dig host nslookup drill whois", Lookups, ["-x -q -h", "-f", "", "-t -p -c -b -W"]),
    tool("msfconsole responder bettercap ettercap proxychains proxychains4 torsocks", Hidden, ["", "", "", ""]),
];

pub(super) fn find(program: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| listed(tool.names, program))
}
