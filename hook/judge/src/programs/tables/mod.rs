//! Tools whose harm shows in their subcommand. `table` explains the patterns.

/// Defines `entries`, from a program's name to its uses. An entry of risk `NONE` is an exception
/// to those after it.
macro_rules! table {
    ($($($program:literal)|+ => [$($pattern:literal $rule:ident $risk:ident $does:literal,)+])+) => {
        #[cfg(test)]
        pub(super) const PROGRAMS: &[&str] = &[$($($program),+),+];

        pub(super) fn entries(program: &str) -> &'static [super::Entry] {
            match program {
                $($($program)|+ => &[$(super::Entry {
                    pattern: $pattern,
                    rule: crate::rules::$rule,
                    risk: super::levels::$risk,
                    does: $does,
                }),+],)+
                _ => &[],
            }
        }
    };
}

mod cloud;
mod clusters;
mod data;
mod machine;

mod levels {
    pub use crate::risk::*;
    pub const NONE: f64 = 0.0;
}

use super::table::Entry;
use crate::Tool;
use crate::read::invocation::Invocation;

#[cfg(test)]
pub(super) const PROGRAMS: [&[&str]; 4] =
    [cloud::PROGRAMS, clusters::PROGRAMS, data::PROGRAMS, machine::PROGRAMS];

pub(super) fn entries(program: &str) -> &'static [Entry] {
    let tables = [clusters::entries, cloud::entries, data::entries, machine::entries];
    tables.iter().map(|table| table(program)).find(|found| !found.is_empty()).unwrap_or_default()
}

pub(super) fn knows(program: &str) -> bool {
    !entries(program).is_empty()
}

/// The tool whose current context a program acts in.
pub(super) fn tool(program: &str) -> Option<Tool> {
    Some(match program {
        "kubectl" | "helm" | "helmfile" | "flux" | "istioctl" | "velero" => Tool::Kubernetes,
        "aws" | "cdk" | "eksctl" | "sam" | "serverless" | "sls" => Tool::Aws,
        "gcloud" | "gsutil" | "bq" => Tool::Gcloud,
        "az" => Tool::Azure,
        "docker" | "docker-compose" => Tool::Docker,
        "terraform" | "terragrunt" => Tool::Terraform,
        _ => return None,
    })
}

/// The same command as a dry run, where the tool has one.
pub(super) fn rehearsal(cmd: &Invocation) -> Option<String> {
    let with = |flag: &str| cmd.respelt(|_| false, flag);
    match cmd.program {
        "kubectl" if cmd.mentions("delete drain scale") => with("--dry-run=client"),
        "helm" | "rclone" => with("--dry-run"),
        "aws" if cmd.mentions("s3") && cmd.mentions("rm sync") => with("--dryrun"),
        "aws" if cmd.mentions("ec2") => with("--dry-run"),
        "terraform" if cmd.mentions("destroy -destroy") => Some("terraform plan -destroy".into()),
        "terraform" if cmd.mentions("apply") => Some("terraform plan".into()),
        "pulumi" if cmd.mentions("destroy") => Some("pulumi destroy --preview-only".into()),
        "docker-compose" | "docker" if cmd.mentions("down") && cmd.mentions("-v --volumes") => {
            cmd.respelt(|arg| matches!(arg, "-v" | "--volumes"), "")
        }
        _ => None,
    }
}
