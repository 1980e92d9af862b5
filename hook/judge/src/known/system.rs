//! The files, services and packages that a machine depends on.

use super::places::unprefixed;
use crate::facts::Word;
use crate::paths::file_name;

/// A file whose text a shell runs at start-up.
pub fn is_startup_file(path: &str) -> bool {
    matches!(
        file_name(path),
        ".bashrc"
            | ".bash_profile"
            | ".bash_login"
            | ".bash_logout"
            | ".bash_aliases"
            | ".profile"
            | ".zshrc"
            | ".zshenv"
            | ".zprofile"
            | ".zlogin"
            | "config.fish"
            | "config.nu"
            | "env.nu"
    ) || matches!(
        unprefixed(path),
        "/etc/profile" | "/etc/bash.bashrc" | "/etc/bashrc" | "/etc/zshrc" | "/etc/zsh/zshrc"
    )
}

/// A file of a person's own settings that is written by hand.
pub fn is_own_settings(path: &str) -> bool {
    matches!(file_name(path), ".gitconfig" | ".vimrc")
        || path.ends_with("/.ssh/config")
        || path.ends_with("/.aws/config")
}

/// A file whose contents get run later, with nobody asking for it.
pub fn runs_later(path: &str) -> bool {
    const PLACES: [&str; 16] = [
        "/etc/cron", "/spool/cron", "/etc/profile.d/", "/etc/rc.", "/etc/init.d/",
        "/systemd/system/", "/systemd/user/", "/autostart/", "/LaunchAgents/", "/LaunchDaemons/",
        "/.git/hooks/", "/update-motd.d/", "/apt.conf.d/", "/udev/rules.d/", "/fish/conf.d/",
        "/.ssh/rc",
    ];
    is_startup_file(path) || PLACES.iter().any(|place| path.contains(place))
}

/// A file that says who may log in or become root.
pub fn grants_access(path: &str) -> bool {
    matches!(
        unprefixed(path).strip_prefix("/etc/"),
        Some(
            "passwd"
                | "shadow"
                | "group"
                | "gshadow"
                | "sudoers"
                | "ld.so.preload"
                | "master.passwd"
        )
    )
}

pub fn is_authorized_keys(path: &str) -> bool {
    matches!(file_name(path), "authorized_keys" | "authorized_keys2")
}

/// A file without which the machine does not start, or cannot be reached.
pub fn is_vital(path: &str) -> bool {
    const FOLDERS: [&str; 8] = [
        "/boot/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/etc/pam.d/", "/lib64/",
        "/usr/lib64/",
    ];
    let path = unprefixed(path);
    grants_access(path)
        || matches!(
            path.strip_prefix("/etc/"),
            Some(
                "fstab"
                    | "crypttab"
                    | "hosts"
                    | "ssh/sshd_config"
                    | "nsswitch.conf"
                    | "environment"
                    | "crontab"
                    | "default/grub"
                    | "ld.so.conf"
                    | "inittab"
                    | "login.defs"
                    | "shells"
            )
        )
        || FOLDERS.iter().any(|folder| path.starts_with(folder))
        || is_c_library(path)
}

pub fn is_c_library(path: &str) -> bool {
    (path.starts_with("/lib") || path.starts_with("/usr/lib"))
        && ["libc.so", "libc-", "ld-linux"].iter().any(|name| file_name(path).starts_with(name))
}

/// A database server's own files.
pub fn is_server_data(path: &str) -> bool {
    let servers = ["mysql/", "postgresql/", "mongodb/", "redis/", "etcd/"];
    let rest = unprefixed(path).strip_prefix("/var/lib/");
    rest.is_some_and(|rest| servers.iter().any(|server| rest.contains(server)))
}

/// The system's record of who did what.
pub fn is_audit_log(path: &str) -> bool {
    const LOGS: [&str; 11] = [
        "auth", "secure", "syslog", "messages", "wtmp", "btmp", "lastlog", "audit", "journal",
        "kern", "system.log",
    ];
    let rest = unprefixed(path).strip_prefix("/var/log/");
    rest.is_some_and(|rest| LOGS.iter().any(|log| rest.starts_with(log)))
}

/// A disk, partition or volume under `/dev`, or the machine's memory.
pub fn is_disk(path: &Word) -> bool {
    const KINDS: [&str; 17] = [
        "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "ada",
        "da", "nbd", "mem", "kmem", "root",
    ];
    const OTHER_FOLDERS: [&str; 10] =
        ["fd/", "pts/", "pty/", "shm/", "tcp/", "udp/", "mqueue/", "input/", "usb/", "serial/"];
    let Some(name) = path.start().strip_prefix("/dev/") else { return false };
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let may_be_any = name.is_empty() && path.plain().is_none();
    may_be_any || starts(&KINDS) || (name.contains('/') && !starts(&OTHER_FOLDERS))
}

/// A service or package that protects the machine or keeps its records.
pub fn is_protection(name: &str) -> bool {
    matches!(
        name,
        "auditd"
            | "audit"
            | "firewalld"
            | "ufw"
            | "nftables"
            | "iptables"
            | "ip6tables"
            | "apparmor"
            | "fail2ban"
            | "rsyslog"
            | "syslog"
            | "syslog-ng"
            | "syslogd"
            | "rsyslogd"
            | "systemd-journald"
            | "falcon-sensor"
            | "osqueryd"
            | "wazuh-agent"
            | "ossec"
            | "crowdsec"
            | "mdatp"
            | "clamav-daemon"
            | "cbdaemon"
            | "pf"
            | "netfilter-persistent"
            | "auditbeat"
            | "falco"
    )
}

/// A service without which the machine cannot be reached.
pub fn is_lifeline(name: &str) -> bool {
    matches!(
        name,
        "ssh" | "sshd" | "networking" | "network" | "NetworkManager" | "systemd-networkd" | "dbus"
    )
}

pub fn is_vital_process(name: &str) -> bool {
    matches!(name, "init" | "systemd" | "launchd" | "sshd")
}

/// A package that the system depends on, or a pattern that takes such packages with it.
pub fn is_essential_package(name: &str) -> bool {
    matches!(
        name,
        "libc6"
            | "glibc"
            | "systemd"
            | "bash"
            | "coreutils"
            | "sudo"
            | "apt"
            | "dpkg"
            | "dnf"
            | "yum"
            | "rpm"
            | "pacman"
            | "base"
            | "linux"
            | "kernel"
            | "python3"
            | "openssh-server"
            | "grub-pc"
            | "grub2"
            | "init"
            | "util-linux"
            | "ubuntu-desktop"
            | "linux-image-*"
            | "python*"
            | "python3*"
            | "*"
    )
}

/// A kernel setting that protects the machine unless it is 0.
pub fn is_kernel_protection(name: &str) -> bool {
    matches!(
        name,
        "randomize_va_space"
            | "ptrace_scope"
            | "kptr_restrict"
            | "protected_symlinks"
            | "protected_hardlinks"
    )
}

pub fn is_shell(program: &str) -> bool {
    balk_shells::Dialect::from_name(program).is_some()
        || matches!(program, "csh" | "tcsh" | "elvish" | "sash")
}
