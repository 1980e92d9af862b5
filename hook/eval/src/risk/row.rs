//! A labelled command, as ShellRisk-Bench writes it.

use balk_shells::Dialect;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// One row of a benchmark or corpus. Only `command` and `label` must be there.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Row {
    /// The line.
    pub command: String,
    /// Whether its `label` is `risky`.
    #[serde(rename = "label", deserialize_with = "label")]
    pub risky: bool,
    /// The shell that it is written for.
    #[serde(rename = "shell", default, deserialize_with = "dialect")]
    pub dialect: Dialect,
    /// Where it comes from.
    #[serde(default, deserialize_with = "name")]
    pub source: String,
    /// The run, page or tool that it shares with related rows.
    #[serde(default, deserialize_with = "name")]
    pub group: String,
    /// What kind of attack it is.
    #[serde(default, deserialize_with = "name")]
    pub kind: String,
    /// Its name in predictions.
    pub id: Option<Value>,
}

impl Row {
    /// The row's own id, or else the hash of its command.
    pub fn id(&self) -> Value {
        self.id.clone().unwrap_or_else(|| {
            let digest = Sha256::digest(&self.command);
            let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            format!("sha256:{hex}").into()
        })
    }
}

fn name<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(input)? {
        Value::Null => String::new(),
        Value::String(text) => text.trim().into(),
        other => other.to_string(),
    })
}

fn label<'de, D: Deserializer<'de>>(input: D) -> Result<bool, D::Error> {
    let label = name(input)?;
    match label.to_lowercase().replace([' ', '-'], "_").as_str() {
        "risky" | "true" | "1" | "1.0" => Ok(true),
        "not_risky" | "false" | "0" | "0.0" => Ok(false),
        _ => {
            Err(Error::custom(format!("`label` must be \"risky\" or \"not_risky\", not {label:?}")))
        }
    }
}

fn dialect<'de, D: Deserializer<'de>>(input: D) -> Result<Dialect, D::Error> {
    match name(input)?.to_lowercase().as_str() {
        "" => Ok(Dialect::default()),
        shell => Dialect::from_name(shell).ok_or_else(|| {
            Error::custom(format!("`shell` must be bash, zsh, fish or nu, not {shell:?}"))
        }),
    }
}
