//! Finding programs, balk among them.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

/// The absolute path that installed hooks call.
///
/// It is the path that balk was started by, where that can be told. Package managers link to a
/// folder named for the version, which is gone after an upgrade, so links are not resolved.
pub fn binary() -> io::Result<PathBuf> {
    let running = env::current_exe()?;
    let name = PathBuf::from(env::args_os().next().unwrap_or_default());
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let started = match name.components().count() {
        1 => on_path(&name),
        _ => std::path::absolute(name).ok(),
    };
    Ok(started.filter(|started| identity(started) == identity(&running)).unwrap_or(running))
}

/// Where a program is on the PATH.
pub fn on_path(program: impl AsRef<Path>) -> Option<PathBuf> {
    let runs = |path: &PathBuf| {
        path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let path = env::var_os("PATH")?;
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&program)).find(runs)
}
