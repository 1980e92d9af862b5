//! balk inside real shells, driven through a pseudo-terminal.

#[path = "../support/mod.rs"]
mod support;

use support::{Home, Pty};

#[test]
fn the_harness_gives_a_controlling_terminal() {
    let mut command = Home::new().command("sh");
    command.current_dir("/").args(["-c", "read -r line </dev/tty; echo \"got $line\"; exit 3"]);
    let mut terminal = Pty::spawn(command);
    terminal.send("one\r");
    terminal.expect("got one");
    assert_eq!(terminal.finish(), Some(3));
}
