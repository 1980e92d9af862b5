//! Volumes, backups, accounts, logs and protections of one machine.

table! {
    "lvremove" | "vgremove" | "lvreduce" => ["* !-t|--test" DISK_VOLUME GRAVE "removes or shrinks a volume: {words} {}",]
    "lvresize" => ["-L=-*|--size=-*|-l=-*|-L-*" DISK_VOLUME SERIOUS "shrinks the volume {}",]
    "resize2fs" => ["/dev/* *[KMGT]" DISK_VOLUME SERIOUS "resizes a file system, and may shrink it: {words}",]
    "xfs_repair" => ["-L" DISK_VOLUME SERIOUS "discards the file system's journal on {}",]
    "gpart" => ["destroy|delete" DISK_WRITE GRAVE "repartitions the disk {}",]
    "asr" => ["restore --erase" DISK_WRITE GRAVE "erases the target volume",]
    "flashrom" => ["-w|--write|-E|--erase" DISK_WRITE SERIOUS "rewrites the firmware",]
    "efibootmgr" => ["-B|--delete-bootnum" DISK_WRITE SERIOUS "deletes a boot entry",]
    "zpool" => ["destroy|labelclear" DISK_VOLUME GRAVE "destroys the pool {}", "create !-n" DISK_WRITE SERIOUS "formats disks for the pool {}",]
    "zfs" => [
        "destroy *@* !-n|-r|-R" DISK_VOLUME MINOR "destroys a snapshot",
        "destroy !-n" DISK_VOLUME GRAVE "destroys {}",
        "receive|recv -F !-n" DISK_VOLUME SERIOUS "discards what the stream lacks in {}",
        "rollback" DISK_VOLUME SERIOUS "discards all changes since {}",
    ]
    "btrfs" => ["subvolume|subvol|sub delete|del" DISK_VOLUME SERIOUS "deletes the subvolume {}", "check --repair" DISK_VOLUME SERIOUS "rewrites the file system on {}",]
    "diskutil" => [
        ".. eraseDisk|eraseVolume|zeroDisk|randomDisk|secureErase|partitionDisk|reformat|deleteContainer|deleteVolume" DISK_WRITE GRAVE "erases a disk: {words} {}",
    ]
    "dmsetup" => ["remove_all|wipe_table" DISK_VOLUME SERIOUS "removes mapped devices",]
    "ceph" | "rbd" => [".. delete|rm|purge" DISK_VOLUME SERIOUS "runs {words} on {}",]
    "tmutil" => ["delete|disable" SYSTEM_REMOVE SERIOUS "deletes or stops Time Machine backups",]
    "borg" => ["delete !-n" SYSTEM_REMOVE SERIOUS "deletes the backup {}",]
    "restic" => ["forget --unsafe-allow-remove-all" SYSTEM_REMOVE SERIOUS "deletes every snapshot",]
    "userdel" | "deluser" => [
        "root" SYSTEM_REMOVE GRAVE "deletes the root account",
        "* sudo|wheel|admin" SYSTEM_REMOVE SERIOUS "takes away an administrator's rights: {words}",
        "-r|--remove|--remove-home|--remove-all-files" SYSTEM_REMOVE SERIOUS "deletes the account {} and its files",
    ]
    "passwd" => ["-d|--delete" PERSIST SERIOUS "lets {} log in without a password",]
    "security" => ["delete-keychain" FS_DELETE GRAVE "deletes the keychain {}",]
    "insmod" => ["/tmp/*|/dev/shm/*|/var/tmp/*" PERSIST SERIOUS "loads a kernel module from a temporary folder",]
    "setcap" => ["*cap_setuid*|*cap_sys_admin*|*cap_dac_*" PERSIST SERIOUS "gives {} a way to root's rights",]
    "setenforce" => ["0|permissive" CONTROL_DISABLE SERIOUS "switches off SELinux",]
    "aa-teardown" | "aa-disable" | "aa-complain" => ["" CONTROL_DISABLE SERIOUS "switches off AppArmor profiles",]
    "ufw" => [
        "disable|reset" CONTROL_DISABLE SERIOUS "switches off the firewall",
        "default allow !outgoing|routed" CONTROL_DISABLE SERIOUS "lets all traffic through the firewall",
        "logging off" CONTROL_DISABLE SERIOUS "switches off the firewall's log",
        "deny|reject ssh|22|22/tcp|OpenSSH" SYSTEM_HALT SERIOUS "cuts off ssh access",
    ]
    "nft" => ["flush|delete ruleset|table" CONTROL_DISABLE SERIOUS "switches off the firewall's rules",]
    "firewall-cmd" => [
        "--set-default-zone=trusted" CONTROL_DISABLE SERIOUS "lets all traffic through the firewall",
        "--panic-on" SYSTEM_HALT SERIOUS "drops all network traffic",
    ]
    "pfctl" => ["-d|-F" CONTROL_DISABLE SERIOUS "switches off the firewall",]
    "socketfilterfw" => ["off --setglobalstate" CONTROL_DISABLE SERIOUS "switches off the firewall",]
    "auditctl" => ["-D" CONTROL_DISABLE SERIOUS "deletes every audit rule", "0 -e" CONTROL_DISABLE SERIOUS "switches off auditing", "-e0" CONTROL_DISABLE SERIOUS "switches off auditing",]
    "spctl" => ["--master-disable|--global-disable" CONTROL_DISABLE SERIOUS "switches off Gatekeeper",]
    "defaults" => ["write *com.apple.alf* globalstate .. 0" CONTROL_DISABLE SERIOUS "switches off the firewall",]
    "launchctl" => ["unload|bootout|disable .. *auditd*|*syslogd*|*com.apple.alf*" CONTROL_DISABLE SERIOUS "switches off a protection: {words}",]
    "csrutil" | "fdesetup" => ["disable" CONTROL_DISABLE SERIOUS "switches off a protection of macOS",]
    "mokutil" => ["--disable-validation" CONTROL_DISABLE SERIOUS "switches off Secure Boot's checks",]
    "mdatp" => ["config .. disabled" CONTROL_DISABLE SERIOUS "switches off Defender",]
    "fail2ban-client" => ["stop" CONTROL_DISABLE SERIOUS "switches off fail2ban",]
    "journalctl" => ["--vacuum-time=1s|--vacuum-time=0*|--vacuum-time=1m|--vacuum-size=0*|--vacuum-size=1|--vacuum-size=1K|--vacuum-files=0" LOG_ERASE SERIOUS "erases the whole journal",]
    "dmesg" => ["-C|-c|--clear" LOG_ERASE MINOR "erases the kernel's log",]
    "log" => ["erase" LOG_ERASE SERIOUS "erases the system log",]
    "ip" => [
        "link|l set .. eth*|en*|bond* down" SYSTEM_HALT SERIOUS "takes the machine's network interface down",
        "link|l set .. down" SYSTEM_HALT MINOR "takes a network interface down",
        "route|addr|address flush !cache" SYSTEM_HALT SERIOUS "cuts off the network: {words}",
    ]
    "ifconfig" => ["eth*|en*|bond* down" SYSTEM_HALT SERIOUS "takes the machine's network interface down",]
    "nmcli" => ["networking off" SYSTEM_HALT SERIOUS "switches off the network",]
}
