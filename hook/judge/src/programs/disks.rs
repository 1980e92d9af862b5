//! Tools that format, wipe and partition. On an image file they are ordinary work.

use crate::assess::names;
use crate::read::Reader;
use crate::read::invocation::Invocation;
use crate::read::value::Value;

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    let options = || cmd.options("");
    let is_fed = !cmd.input.is_empty();
    let (does, goes_ahead) = match cmd.program {
        "mkfs" | "mke2fs" | "mkswap" | "mkdosfs" | "mkntfs" => (
            "formats",
            !cmd.mentions("-N --dry-run")
                && (!cmd.mentions("-n")
                    || cmd.args.len() > 2 && reader.calls[reader.call].program.contains("fat")),
        ),
        "wipefs" => (
            "erases the signatures on",
            options().has("ao --all --offset") && !options().has("n --no-act"),
        ),
        "blkdiscard" | "nwipe" | "scrub" | "sg_format" | "zerofree" => ("wipes", true),
        "badblocks" => ("writes test patterns over", options().has("w")),
        "hdparm" => (
            "erases",
            cmd.args.iter().any(|arg| {
                ["--security-erase", "--trim-sector", "--write-sector", "--sanitize"]
                    .iter()
                    .any(|flag| arg.starts_with(flag))
            }),
        ),
        "nvme" => {
            ("erases", matches!(cmd.first(), "format" | "sanitize" | "delete-ns" | "write-zeroes"))
        }
        "sgdisk" => (
            "repartitions",
            options().has("ZzodnRlg --zap-all --zap --clear --delete --new --replicate")
                && !options().has("P --pretend"),
        ),
        "parted" => ("repartitions", cmd.mentions("mklabel mktable rm")),
        "sfdisk" => (
            "repartitions",
            !options()
                .has("ldJnVsF --list --dump --json --no-act --verify --show-size --list-free"),
        ),
        // Run by hand, these show the table and wait for `w`.
        "fdisk" | "gdisk" => ("repartitions", is_fed),
        "cryptsetup" => (
            "destroys the keys of",
            cmd.mentions("luksFormat erase luksErase luksKillSlot luksRemoveKey"),
        ),
        "pvcreate" | "pvremove" => ("wipes", !options().has("t --test")),
        "mdadm" if options().has("f --fail") => ("marks as failed", true),
        "mdadm" => ("overwrites the array data of", options().has("C --create --zero-superblock")),
        "ddrescue" => {
            ("writes straight over", options().operands.get(1).is_some_and(|to| names::is_disk(to)))
        }
        _ => return None,
    };
    let mut disks = cmd.args.iter().filter(|arg| !arg.starts_with('-')).map(|arg| {
        match arg.text == crate::UNKNOWN.to_string() {
            true => arg.text.clone(),
            false => reader.resolve(arg),
        }
    });
    let disk = disks.rfind(|path| names::is_disk(path) || !path.starts_with('/'));
    if let Some(disk) = disk.filter(|_| goes_ahead) {
        reader.write_disk(&disk, does);
    }
    Some(Value::default())
}
