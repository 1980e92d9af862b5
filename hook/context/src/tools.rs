//! Which cluster, account or workspace a tool would use, read from its files without running it.

use balk_judge::{Tool, World};
use balk_shells::text;

use crate::{Live, read_file};

pub(crate) fn context(live: &Live, tool: Tool, folder: &str) -> Option<String> {
    let first_set = |names: &[&str]| names.iter().find_map(|name| live.setting(name));
    let place = |variable: &str, default: &str| {
        live.setting(variable).unwrap_or_else(|| format!("{}/{default}", live.home()))
    };
    let read = |path: &str| {
        let bytes = read_file(&text::to_path(folder).join(text::to_path(path)), 8 << 20).ok()??;
        Some(text::decode(&bytes).trim_start_matches('\u{FEFF}').to_string())
    };
    let read_json = |path: &str| serde_json::from_str::<serde_json::Value>(&read(path)?).ok();
    match tool {
        Tool::Kubernetes => place("KUBECONFIG", ".kube/config").split(':').find_map(|file| {
            let file = read(file)?;
            field(&file, "current-context", ':')
                .or_else(|| field(&file, "\"current-context\"", ':'))
        }),
        Tool::Aws => first_set(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_VAULT"]),
        Tool::Gcloud => first_set(&["CLOUDSDK_CORE_PROJECT"]).or_else(|| {
            let base = place("CLOUDSDK_CONFIG", ".config/gcloud");
            let active = first_set(&["CLOUDSDK_ACTIVE_CONFIG_NAME"])
                .or_else(|| read(&format!("{base}/active_config")));
            let active = active.as_deref().map_or("default", str::trim);
            field(&read(&format!("{base}/configurations/config_{active}"))?, "project", '=')
        }),
        Tool::Azure => {
            let profile = read_json(&(place("AZURE_CONFIG_DIR", ".azure") + "/azureProfile.json"))?;
            let mut subscriptions = profile["subscriptions"].as_array()?.iter();
            Some(subscriptions.find(|one| one["isDefault"] == true)?["name"].as_str()?.into())
        }
        Tool::Docker => first_set(&["DOCKER_CONTEXT", "DOCKER_HOST"]).or_else(|| {
            let settings = read_json(&(place("DOCKER_CONFIG", ".docker") + "/config.json"))?;
            Some(settings["currentContext"].as_str()?.into())
        }),
        Tool::Terraform => first_set(&["TF_WORKSPACE"]).or_else(|| {
            let data = first_set(&["TF_DATA_DIR"]).unwrap_or_else(|| ".terraform".into());
            Some(read(&format!("{data}/environment"))?.trim().into())
        }),
    }
}

/// The value of the first `name: value` or `name = value` line.
fn field(file: &str, name: &str, separator: char) -> Option<String> {
    file.lines().find_map(|line| {
        let value = line.trim_start().strip_prefix(name)?.trim_start().strip_prefix(separator)?;
        let value = value.split(" #").next()?.trim().trim_matches(['"', '\'', ',']);
        (!value.is_empty()).then(|| value.into())
    })
}
