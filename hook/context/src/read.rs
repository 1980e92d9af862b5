//! Reading a file that may be a FIFO, a device or far too large.

use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;

use balk_shells::text;

/// The bytes of a regular file of at most `limit` bytes, or `None` if nothing is there.
///
/// Never waits. The error completes a sentence about the file, as in "is a FIFO".
pub fn read_file(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, String> {
    match read_start(path, limit + 1)? {
        Some(bytes) if bytes.len() as u64 > limit => Err(too_large(limit)),
        bytes => Ok(bytes),
    }
}

pub(crate) fn too_large(limit: u64) -> String {
    format!("is larger than {}", text::size(limit))
}

/// Up to `count` bytes from the start of a regular file.
pub(crate) fn read_start(path: &Path, count: u64) -> Result<Option<Vec<u8>>, String> {
    // Look before opening: opening a device or a FIFO can itself have effects.
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(cannot_read(error)),
    };
    if !metadata.is_file() {
        return Err(format!("is {}", describe(metadata.file_type())));
    }
    let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
    let file = File::options().read(true).custom_flags(flags).open(path).map_err(cannot_read)?;
    let mut bytes = Vec::with_capacity(metadata.len().min(count) as usize + 1);
    file.take(count).read_to_end(&mut bytes).map_err(cannot_read)?;
    Ok(Some(bytes))
}

pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}

fn cannot_read(error: io::Error) -> String {
    let cause = error.to_string().to_lowercase();
    format!("cannot be read: {}", cause.split(" (os error").next().unwrap_or_default())
}

fn describe(kind: FileType) -> &'static str {
    match kind {
        _ if kind.is_dir() => "a folder",
        _ if kind.is_fifo() => "a FIFO",
        _ if kind.is_socket() => "a socket",
        _ => "a device",
    }
}
