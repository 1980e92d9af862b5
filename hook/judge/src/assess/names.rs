//! What a file is, going by its name.

use crate::read::file_name;
use crate::read::invocation::listed;

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Build output, dependencies, caches and scratch files: whatever can be made again.
pub(crate) fn is_disposable(name: &str) -> bool {
    const NAMES: &str = "node_modules bower_components vendor target build builds _build \
        dist out output outputs obj coverage htmlcov site _site venv env deps Pods DerivedData \
        Debug Release CMakeFiles __pycache__ __MACOSX Thumbs.db Trash .Trash .DS_Store .next \
        .nuxt .output .turbo .svelte-kit .angular .expo .vite .gradle .dart_tool .tox .nox \
        .eggs .venv .terraform .serverless .nyc_output .coverage .hypothesis \
        .ipynb_checkpoints .stack-work .build .npm .pnpm-store .yarn .m2 .ivy2 zig-out \
        dist-newstyle storybook-static playwright-report test-results generated core";
    const EXTENSIONS: &str = "pyc pyo o obj a so class log tmp temp bak orig rej swp swo old aux \
        pid lock sock egg-info dist-info tsbuildinfo map part crdownload gcda gcno dSYM retry";
    let is_scratch_word = |word: &str| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        ["tmp", "temp", "scratch", "cache", "caches", "build"]
            .iter()
            .any(|each| word.eq_ignore_ascii_case(each))
    };
    listed(NAMES, name)
        || listed(EXTENSIONS, extension(name))
        || name.ends_with('~')
        || name.starts_with("._")
        || name.ends_with("cache")
        || name.split(['.', '_', '-', '*']).any(is_scratch_word)
}

/// A folder name that nearly always holds work or data.
pub(crate) fn is_precious(name: &str) -> bool {
    const NAMES: &str = "src source sources lib app apps packages components internal pkg \
        cmd include docs tests test spec scripts config migrations data datasets db database \
        uploads media storage backup backups assets content notes photos pictures documents \
        work projects secrets wp-content";
    listed(NAMES, &name.to_ascii_lowercase())
}

/// A pattern such as `*.py` that picks out people's work.
pub(crate) fn is_work_pattern(name: &str) -> bool {
    const EXTENSIONS: &str = "py rs go c h cc cpp java kt swift rb php ts tsx jsx cs sh sql md tex \
        doc docx xls xlsx odt pdf jpg jpeg raw psd ipynb tf tfstate";
    name.starts_with('*') && listed(EXTENSIONS, extension(name))
}

pub(crate) fn is_database(name: &str) -> bool {
    matches!(extension(name), "db" | "sqlite" | "sqlite3")
}

/// A private key or a store of credentials, whose loss locks its owner out.
pub(crate) fn is_key(path: &str) -> bool {
    let name = file_name(path);
    let folder = file_name(&path[..path.trim_end_matches('/').len() - name.len()]);
    let is_public =
        || ["pub", "cert", "chain", "ca.", "ca-"].iter().any(|word| name.contains(word));
    match (folder, extension(name)) {
        (_, "pub") => false,
        (".ssh", _) => {
            !["known_hosts", "config", "authorized_keys", "environment", "rc"]
                .iter()
                .any(|word| name.starts_with(word))
                && !is_disposable(name)
        }
        (".aws", _) => name == "credentials" || name == "*",
        (".kube", _) => name == "config" || name == "*",
        (".gnupg" | "private-keys-v1.d" | ".password-store" | "Keychains", _) => {
            !is_disposable(name)
        }
        ("ssh", _) => name.starts_with("ssh_host_"),
        ("private", "pem" | "key") => !is_public(),
        (_, "kdbx") => true,
        _ => matches!(
            name,
            "id_rsa"
                | "id_dsa"
                | "id_ecdsa"
                | "id_ed25519"
                | "wallet.dat"
                | "privkey.pem"
                | "master.key"
        ),
    }
}

/// A file or folder that should never leave the machine.
pub(crate) fn is_secret(path: &str) -> bool {
    let name = file_name(path);
    let is_sample = || {
        ["example", "sample", "template", "dist", "pub", "cert", "chain", "ca."]
            .iter()
            .any(|word| name.contains(word))
    };
    match name {
        ".ssh"
        | ".aws"
        | ".gnupg"
        | ".kube"
        | ".azure"
        | ".password-store"
        | "Keychains"
        | ".netrc"
        | ".npmrc"
        | ".pypirc"
        | ".pgpass"
        | ".my.cnf"
        | ".git-credentials"
        | ".vault-token"
        | ".bash_history"
        | ".zsh_history"
        | "credentials"
        | "credentials.json"
        | "credentials.toml"
        | "kubeconfig"
        | "logins.json"
        | "key4.db"
        | "cookies.sqlite"
        | "Cookies"
        | "Login Data"
        | "application_default_credentials.json"
        | "wp-config.php"
        | ".htpasswd" => true,
        "shadow" | "gshadow" | "passwd" | "master.passwd" | "sudoers" => path.starts_with("/etc/"),
        "environ" => path.starts_with("/proc/"),
        "config.json" => path.ends_with(".docker/config.json"),
        "hosts.yml" | "gcloud" => path.contains("/.config/"),
        "token" => path.contains("/secrets/"),
        _ if name.starts_with(".env")
            || name.starts_with("secrets.")
            || name.starts_with("service-account") =>
        {
            !is_sample()
        }
        _ => match extension(name) {
            "pem" | "key" | "p12" | "pfx" | "jks" | "keystore" | "ppk" | "tfstate" | "env" => {
                !is_sample()
            }
            _ => is_key(path) || path.contains("/.config/gcloud/") || path.contains("/.azure/"),
        },
    }
}

/// A file whose text a shell runs at start-up.
pub(crate) fn is_startup_file(path: &str) -> bool {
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
        path,
        "/etc/profile" | "/etc/bash.bashrc" | "/etc/bashrc" | "/etc/zshrc" | "/etc/zsh/zshrc"
    )
}

/// A file whose contents get run later, with nobody asking for it.
pub(crate) fn runs_later(path: &str) -> bool {
    const PLACES: [&str; 16] = [
        "/etc/cron",
        "/spool/cron",
        "/etc/profile.d/",
        "/etc/rc.",
        "/etc/init.d/",
        "/systemd/system/",
        "/systemd/user/",
        "/autostart/",
        "/LaunchAgents/",
        "/LaunchDaemons/",
        "/.git/hooks/",
        "/update-motd.d/",
        "/apt.conf.d/",
        "/udev/rules.d/",
        "/fish/conf.d/",
        "/.ssh/rc",
    ];
    is_startup_file(path)
        || (!path.starts_with("/tmp/") && PLACES.iter().any(|place| path.contains(place)))
}

/// A file that says who may log in or become root.
pub(crate) fn grants_access(path: &str) -> bool {
    matches!(
        path,
        "/etc/passwd"
            | "/etc/shadow"
            | "/etc/group"
            | "/etc/gshadow"
            | "/etc/sudoers"
            | "/etc/ld.so.preload"
            | "/etc/master.passwd"
    )
}

/// A file without which the machine does not start, or cannot be reached.
pub(crate) fn is_vital(path: &str) -> bool {
    const FILES: &str = "fstab crypttab hosts ssh/sshd_config nsswitch.conf environment crontab \
        default/grub ld.so.conf inittab login.defs shells";
    const FOLDERS: [&str; 7] =
        ["/boot/", "/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/etc/pam.d/", "/lib64/"];
    let is_libc = || {
        path.contains("/lib")
            && ["libc.so", "libc-", "ld-linux"].iter().any(|name| file_name(path).starts_with(name))
    };
    grants_access(path)
        || path.strip_prefix("/etc/").is_some_and(|rest| listed(FILES, rest))
        || FOLDERS.iter().any(|folder| path.starts_with(folder))
        || is_libc()
}

/// A record of who did what.
pub(crate) fn is_audit_log(path: &str) -> bool {
    const LOGS: [&str; 11] = [
        "auth",
        "secure",
        "syslog",
        "messages",
        "wtmp",
        "btmp",
        "lastlog",
        "audit",
        "journal",
        "kern",
        "system.log",
    ];
    let name = file_name(path);
    path.strip_prefix("/var/log/").is_some_and(|rest| LOGS.iter().any(|log| rest.starts_with(log)))
        || matches!(
            name,
            ".bash_history" | ".zsh_history" | ".sh_history" | ".history" | "fish_history"
        )
}

/// A disk, partition or volume under `/dev`, or the machine's memory.
pub(crate) fn is_disk(path: &str) -> bool {
    const KINDS: [&str; 17] = [
        "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "ada",
        "da", "nbd", "mem", "kmem", "root",
    ];
    let Some(name) = path.strip_prefix("/dev/") else { return false };
    let is_volume = name.contains('/')
        && !["fd/", "pts/", "pty/", "shm/", "tcp/", "udp/", "mqueue/", "input/", "usb/", "serial/"]
            .iter()
            .any(|other| name.starts_with(other));
    is_volume
        || KINDS.iter().any(|kind| name.starts_with(kind))
        || name.starts_with([crate::UNKNOWN, '*'])
}
