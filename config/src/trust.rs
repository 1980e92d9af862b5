//! Approval of a project's file. It is tied to the path and the contents: a move or an edit ends it.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Paths;

/// A record is one line: this, then the SHA-256 of the approved contents.
const HEADER: &str = "balk-trust 1 ";

pub(crate) fn digest(bytes: &[u8]) -> String {
    let digits =
        |byte: u8| [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]);
    Sha256::digest(bytes).into_iter().flat_map(digits).map(char::from).collect()
}

/// The file's own name is not resolved: a symlink to a trusted file is not trusted.
fn record_path(paths: &Paths, file: &Path) -> Result<PathBuf, String> {
    let folder = file.parent().unwrap_or(file);
    let folder = folder.canonicalize().map_err(|error| format!("{}: {error}", folder.display()))?;
    // A folder has one settings file, and may have many spec files.
    let name = file.file_name().filter(|name| *name != crate::PROJECT_FILE);
    let key = name.map_or(folder.clone(), |name| folder.join(name));
    Ok(paths.state_folder()?.join("trust").join(digest(key.as_os_str().as_bytes())))
}

fn read_record(record: &Path) -> Option<String> {
    String::from_utf8(balk_context::read_file(record, 4096).ok()??).ok()
}

pub(crate) fn is_trusted(paths: &Paths, file: &Path, contents: &[u8]) -> bool {
    let record = record_path(paths, file).ok().and_then(|record| read_record(&record));
    record.is_some_and(|record| record.trim_end().strip_prefix(HEADER) == Some(&digest(contents)))
}

/// Approves a project's file for as long as it holds exactly `contents`.
pub fn trust(paths: &Paths, file: &Path, contents: &[u8]) -> Result<(), String> {
    let record = record_path(paths, file)?;
    let is_newer = |old: String| old.starts_with("balk-trust ") && !old.starts_with(HEADER);
    if read_record(&record).is_some_and(is_newer) {
        return Err(format!("{} was written by a newer balk; upgrade", record.display()));
    }
    let folder = record.parent().unwrap_or(&record);
    (fs::DirBuilder::new().recursive(true).mode(0o700).create(folder))
        .and_then(|()| fs::write(&record, format!("{HEADER}{}\n", digest(contents))))
        .map_err(|error| format!("{}: {error}", record.display()))
}

/// Withdraws the approval of a project's file, and says whether it had one.
pub fn distrust(paths: &Paths, file: &Path) -> Result<bool, String> {
    let record = record_path(paths, file)?;
    match fs::remove_file(&record) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(format!("{}: {error}", record.display())),
    }
}
