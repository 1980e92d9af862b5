//! Scratch folders.

use std::process::Command;

/// Runs a script in a fresh folder, which is also its HOME.
pub fn scratch(script: &str) -> (tempfile::TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap().to_str().unwrap().to_string();
    run(
        &root,
        &format!(
            "git config --global user.name a; git config --global user.email a@a.test\n{script}"
        ),
    );
    (folder, root)
}

pub fn run(root: &str, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", root);
    let output = shell.current_dir(root).args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
