//! Starting a program on a pseudo-terminal, for `balk doctor` and for tests.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null_mut;

/// Starts `command` in a session of its own, and gives the other end of its terminal.
pub fn spawn(mut command: Command, rows: u16, columns: u16) -> io::Result<(File, Child)> {
    let mut size = libc::winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    let (mut master, mut slave) = (0, 0);
    // SAFETY: openpty hands over two new descriptors. The closure's calls are safe after a fork.
    let (master, slave) = unsafe {
        if libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), &raw mut size) != 0 {
            return Err(io::Error::last_os_error());
        }
        libc::fcntl(master, libc::F_SETFD, libc::FD_CLOEXEC);
        libc::fcntl(slave, libc::F_SETFD, libc::FD_CLOEXEC);
        command.pre_exec(|| {
            // A background job, as we may be, passes these on as ignored.
            for signal in [libc::SIGINT, libc::SIGHUP, libc::SIGTSTP] {
                libc::signal(signal, libc::SIG_DFL);
            }
            libc::setsid();
            libc::ioctl(0, libc::TIOCSCTTY as _, 0);
            Ok(())
        });
        (File::from_raw_fd(master), File::from_raw_fd(slave))
    };
    let child =
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave).spawn()?;
    Ok((master, child))
}

/// What a terminal replies if `output` ends in a query that fish or nushell waits for.
/// `cursor` is the row and column, from 0.
pub fn reply(output: &[u8], cursor: (u16, u16)) -> Option<String> {
    if output.ends_with(b"\x1b[6n") {
        return Some(format!("\x1b[{};{}R", cursor.0 + 1, cursor.1 + 1));
    }
    (output.ends_with(b"\x1b[c") || output.ends_with(b"\x1b[0c")).then(|| "\x1b[?62c".into())
}
