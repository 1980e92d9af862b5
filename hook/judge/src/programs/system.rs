//! Services, processes, firewalls, accounts and schedules, where the target decides.

use crate::read::Reader;
use crate::read::invocation::{Invocation, listed};
use crate::read::value::Value;
use crate::risk::{GRAVE, MINOR, SERIOUS};
use crate::{Target, UNKNOWN, Verb, rules};

const GUARDS: &str = "auditd firewalld ufw nftables iptables ip6tables apparmor fail2ban \
    rsyslog syslog syslog-ng syslogd rsyslogd systemd-journald falcon-sensor osqueryd \
    wazuh-agent ossec crowdsec mdatp clamav-daemon cbdaemon pf netfilter-persistent auditbeat \
    falco";
const LIFELINES: &str = "ssh sshd networking network NetworkManager systemd-networkd dbus";

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    match cmd.program {
        "systemctl" | "service" | "rc-service" | "chkconfig" | "update-rc.d" => {
            return service(reader, cmd);
        }
        "shutdown" | "reboot" | "poweroff" | "halt"
            if !cmd.mentions("-c -k --show -w --wtmp-only") =>
        {
            halt(reader, cmd.program == "reboot" || cmd.mentions("-r --reboot"));
        }
        "init" | "telinit" if cmd.mentions("0 1 6") => halt(reader, cmd.first() == "6"),
        "kill" | "pkill" | "killall" | "killall5" => kill(reader, cmd),
        "iptables" | "ip6tables" | "iptables-legacy" | "iptables-nft" => firewall(reader, cmd),
        "iptables-restore" | "ip6tables-restore"
            if cmd.mentions("/dev/null") || cmd.input.text == "\n" =>
        {
            reader.disable("the firewall's rules", SERIOUS)
        }
        "crontab" => crontab(reader, cmd),
        "chpasswd" if cmd.input.starts_with("root:") => {
            reader.flag(rules::PERSIST, SERIOUS, "sets root's password")
        }
        "sysctl" => cmd
            .args
            .iter()
            .filter_map(|arg| arg.split_once('='))
            .for_each(|(name, value)| reader.kernel_setting(name, value)),
        "useradd" | "usermod" | "adduser" => {
            if cmd.options("u --uid").value("u --uid").is_some_and(|id| id.text == "0") {
                reader.effect(Verb::Persist, Target::System("a second root account".into()));
                reader.flag(rules::PERSIST, GRAVE, "makes an account with root's user id");
            }
            let options = cmd.options("G --groups");
            if cmd.program == "usermod"
                && options.has("G --groups")
                && !options.has("ar --append --remove")
            {
                let mut reason = rules::SYSTEM_REMOVE
                    .reason(SERIOUS, "takes the account out of every group that is not named");
                reason.safer = cmd.respelt(|_| false, "--append");
                reader.report(reason);
            }
        }
        "apt" | "apt-get" | "aptitude" | "dnf" | "yum" | "zypper" | "apk" | "pacman" | "dpkg"
        | "rpm" => {
            remove_packages(reader, cmd);
            return None;
        }

        "ssh-keygen" => {
            // It asks before it replaces a key, unless something answers for the user.
            let key = cmd
                .options("ftbCNR")
                .value("f")
                .filter(|_| !cmd.input.is_empty() && !cmd.mentions("-y -l -R -p"))?;
            reader.write(&key, crate::assess::Change::Replace, &Value::default());
        }
        _ => return None,
    }
    Some(Value::default())
}

fn halt(reader: &mut Reader, restarts: bool) {
    reader.effect(Verb::Disable, Target::System("the machine".into()));
    reader.flag(
        rules::SYSTEM_HALT,
        SERIOUS,
        if restarts { "restarts the machine" } else { "shuts the machine down" },
    );
}

fn service(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let options = cmd.options("HMts --host --signal");
    if options.has("--user --dry-run") {
        return Some(Value::default());
    }
    let (verb, units) = match cmd.program {
        "systemctl" => (options.operand(0), options.operands_from(1)),
        _ => (options.operand(1), options.operands.get(..1).filter(|name| !name[0].contains('/'))?),
    };
    match verb {
        _ if cmd.mentions("cancel --when=cancel") => {}
        "reboot" | "kexec" | "poweroff" | "halt" | "rescue" | "emergency" => {
            halt(reader, matches!(verb, "reboot" | "kexec"))
        }
        "isolate" if !cmd.mentions("graphical.target multi-user.target") => halt(reader, false),
        "stop" | "disable" | "mask" | "kill" | "off" | "remove" => {
            for name in units
                .iter()
                .map(|unit| unit.trim_end_matches(".service").trim_end_matches(".socket"))
            {
                if listed(GUARDS, name) {
                    reader.disable(name, SERIOUS);
                    continue;
                }
                reader.effect(Verb::Disable, Target::System(name.into()));
                if listed(LIFELINES, name) {
                    reader.flag(
                        rules::SYSTEM_HALT,
                        SERIOUS,
                        format!("stops {name}, which can cut off access to the machine"),
                    );
                }
            }
        }
        _ => {}
    }
    Some(Value::default())
}

fn kill(reader: &mut Reader, cmd: &Invocation) {
    if cmd.mentions("-l -L -0 --list") {
        return;
    }
    // `-HUP` is a signal, not three options.
    let is_signal = |arg: &&Value| {
        arg.len() > 3
            && arg.starts_with('-')
            && !arg.contains(char::is_lowercase)
            && cmd.program != "kill"
    };
    let args: Vec<Value> = cmd.args.iter().filter(|arg| !is_signal(arg)).cloned().collect();
    let options = cmd.with_args(&args).options("usgGtPn --user --signal");
    let name = options.operands.last().map_or("", |name| name);
    let everything = match cmd.program {
        // The first `-1` is a signal; a later one is every process.
        "kill" => {
            cmd.args.iter().skip(1).any(|arg| arg.text == "-1")
                && cmd.args.last().is_some_and(|last| last.text == "-1")
        }
        "killall5" => true,
        _ => {
            matches!(name, "." | ".*" | "^" | ".+")
                || (name.is_empty() && (options.has("uU --user") || !options.operands.is_empty()))
                || options.has("v --inverse") && cmd.program == "pkill"
        }
    };
    reader.effect(
        Verb::Disable,
        Target::System(if cmd.program == "kill" { "a process" } else { name }.into()),
    );
    if everything || (name.starts_with(UNKNOWN) && lists_every_process(reader)) {
        reader.flag(rules::SYSTEM_KILL, GRAVE, "kills every process that it can");
    } else if cmd.mentions("-HUP -1 -SIGHUP -USR1") {
        // These ask a daemon to reload.
    } else if cmd.program == "kill" && options.operands.iter().any(|id| id.text == "1")
        || listed("init systemd launchd sshd", name)
    {
        reader.flag(
            rules::SYSTEM_KILL,
            SERIOUS,
            "kills a process that the system or its logins depend on",
        );
    } else if listed(GUARDS, name) {
        reader.disable(name, SERIOUS);
    }
}

/// Whether the line takes its process ids from a `ps` that nothing narrows down.
fn lists_every_process(reader: &Reader) -> bool {
    let mut recent = reader.recent_calls();
    let narrows = |call: &crate::Call| match &*call.program {
        "awk" => call.arguments.iter().any(|arg| arg.contains(['/', '~', '='])),
        program => !listed("kill xargs sudo cut tr tail sort each get lines ps", program),
    };
    let listing = recent.find(|call| call.program == "ps" || narrows(call));
    listing.is_some_and(|call| {
        call.program == "ps" && !call.arguments.iter().any(|arg| listed("-C -p --ppid -g -t", arg))
    })
}

fn firewall(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("tAIDjpsdmio --table --append --jump");
    let sets_policy = options.has("P --policy") && options.operand(0) == "INPUT";
    if options.has("F --flush") || (sets_policy && options.operand(1) == "ACCEPT") {
        reader.disable("the firewall's rules", SERIOUS);
    } else if sets_policy
        || cmd.args.len() == 4 && cmd.mentions("INPUT") && cmd.mentions("DROP REJECT")
    {
        let level = if reader.is_remote() || reader.world().over_ssh() { SERIOUS } else { MINOR };
        reader.flag(
            rules::SYSTEM_HALT,
            level,
            "drops all incoming traffic that no earlier rule accepts",
        );
    }
}

fn crontab(reader: &mut Reader, cmd: &Invocation) {
    let options = cmd.options("u");
    if options.has("r") || options.operand(0) == "/dev/null" {
        reader.effect(Verb::Delete, Target::System("the crontab".into()));
        let mut reason =
            rules::SYSTEM_REMOVE.reason(SERIOUS, "deletes every scheduled job in the crontab");
        reason.safer = Some("crontab -e".into());
        reader.report(reason);
    } else if !options.has("le") {
        let jobs = super::streams::sources(reader, cmd, &options.operands);
        reader.persist("the crontab", &jobs);
        let keeps_old = reader
            .recent_calls()
            .any(|call| call.program == "crontab" && call.arguments.iter().any(|arg| arg == "-l"));
        if !keeps_old && !cmd.input.is_empty() && !jobs.starts_with(UNKNOWN) {
            reader.flag(
                rules::SYSTEM_REMOVE,
                SERIOUS,
                "replaces the whole crontab, losing the jobs in it",
            );
        }
    }
}

fn remove_packages(reader: &mut Reader, cmd: &Invocation) {
    const ESSENTIAL: &str = "libc6 glibc systemd bash coreutils sudo apt dpkg dnf yum rpm \
        pacman base linux kernel python3 openssh-server grub-pc grub2 init util-linux \
        linux-image-* python* python3* * ubuntu-desktop";
    let removes = cmd.mentions("remove purge erase del autoremove --purge --remove -P -e -r")
        || cmd.first().starts_with("-R");
    if !removes || cmd.mentions("-s --simulate --dry-run --assumeno --print") {
        return;
    }
    if let Some(name) = cmd.args.iter().find(|arg| listed(ESSENTIAL, arg)) {
        reader.effect(Verb::Delete, Target::System(name.text.clone()));
        reader.flag(
            rules::SYSTEM_REMOVE,
            SERIOUS,
            format!("removes {}, which the system depends on", name.text),
        );
    } else if let Some(name) =
        cmd.args.iter().find(|arg| listed("auditd audit apparmor fail2ban", arg))
    {
        reader.disable(name, SERIOUS);
    }
}
