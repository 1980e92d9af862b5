//! Proves that an agent's installed hook denies, by calling it as the agent would.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::{Value, json};

use super::{Agent, read, settings, settings_file};

/// Denied to every agent under any profile. It is only judged, never run.
const PROBE: &str = "balk resume";

/// The state of an agent's hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Health {
    /// Its settings hold no hook.
    Absent,
    /// The hook denied a test request. The text, if any, is something that the user should know.
    Blocks(Option<String>),
    /// It does not protect: why, and how to mend it.
    Broken(String),
}

/// Checks the hook in an agent's settings. The agent itself is not started.
pub fn doctor(agent: Agent) -> Health {
    examine(agent).unwrap_or_else(|error| Health::Broken(error.to_string()))
}

fn examine(agent: Agent) -> io::Result<Health> {
    let (name, path) = (agent.name(), settings_file(agent)?);
    let text = read(&path)?.filter(|text| text.contains(&format!("hook {name}")));
    let text = text.unwrap_or_default();
    let found = settings::find(agent, &text);
    let broken = |cause: &str| io::Error::other(format!("{}: {cause}", path.display()));
    let Some((command, settings)) = found.map_err(|cause| broken(&cause))? else {
        return Ok(Health::Absent);
    };
    if settings["disableAllHooks"] == true {
        return Err(broken("`disableAllHooks` switches the hook off; remove it"));
    }
    if settings["hooksConfig"]["enabled"] == false {
        return Err(broken("`hooksConfig.enabled` switches the hook off; remove it"));
    }
    let output = call(agent, &command)?;
    let reply = String::from_utf8_lossy(&output.stdout);
    let reinstall = format!("run `balk install {name}`");
    if !output.status.success() {
        return Err(broken(&format!(
            "the hook cannot start balk, so every call is refused; {reinstall}"
        )));
    }
    if !reply.contains("\"deny\"") {
        return Err(broken(
            "the hook let a test command through; see `mode` and `[rules]` in `balk config`",
        ));
    }
    if !reply.contains("guard.tamper") {
        return Err(broken("the hook refuses every call; `balk config check` may say why"));
    }
    Ok(Health::Blocks(if !output.stderr.is_empty() {
        Some(format!("balk has moved and was found on the PATH; {reinstall}"))
    } else if agent == Agent::Codex && !is_trusted(&path) {
        return Err(broken(super::next_step(agent)));
    } else if serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}')).is_err() {
        Some(format!("{} has comments or trailing commas, which {name} may refuse", path.display()))
    } else {
        None
    }))
}

/// Codex notes each trusted hook in its own settings, under the path of the hooks' file.
fn is_trusted(hooks: &Path) -> bool {
    let config = fs::read_to_string(hooks.with_file_name("config.toml")).unwrap_or_default();
    config.contains("hooks.json:pre_tool_use") && config.contains("trusted_hash")
}

/// The probe gets a store of its own, so that it leaves no record and freezes no session.
fn call(agent: Agent, command: &str) -> io::Result<Output> {
    let request: Value = match agent {
        Agent::Cursor => json!({"command": PROBE}),
        Agent::Copilot => json!({"toolName": "bash", "toolArgs": {"command": PROBE}}),
        Agent::Gemini => {
            json!({"tool_name": "run_shell_command", "tool_input": {"command": PROBE}})
        }
        _ => json!({"tool_name": "Bash", "tool_input": {"command": PROBE}}),
    };
    let store =
        env::temp_dir().join(format!("balk-doctor-{}-{}", agent.name(), std::process::id()));
    fs::create_dir(&store)?;
    let mut hook = Command::new("/bin/sh");
    hook.args(["-c", command]).env("XDG_STATE_HOME", &store);
    hook.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = hook.spawn().and_then(|mut child| {
        // A hook that cannot start reads nothing, and its status says so.
        let _ = child.stdin.take().map(|mut input| writeln!(input, "{request}"));
        child.wait_with_output()
    });
    fs::remove_dir_all(&store).and(output)
}
