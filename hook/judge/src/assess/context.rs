//! Whether a command is aimed at production, or at something made to be thrown away.

use crate::read::Reader;
use crate::read::Site;
use crate::read::invocation::{Invocation, listed};
use crate::verdict::BELOW_BLOCK;
use crate::{Reason, Tool, glob, risk};

/// What production adds: enough to make a minor risk a question.
const PRODUCTION: f64 = 0.15;

fn has_word(text: &str, words: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut pieces = lower.split(|c: char| !c.is_ascii_alphabetic());
    !lower.contains("non-prod") && pieces.any(|piece| listed(words, piece))
}

impl Reader<'_> {
    /// Reports a reason about a database, cluster or cloud, at the risk that its context gives it.
    pub fn report_in_context(
        &mut self,
        mut reason: Reason,
        cmd: &Invocation,
        tool: Option<Tool>,
        subject: &str,
    ) {
        let selects = |name: &str| {
            ["ENV", "PROFILE", "CONTEXT", "KUBECONFIG", "_URL", "HOST", "WORKSPACE", "DATABASE"]
                .iter()
                .any(|word| name.contains(word))
        };
        let variables: Vec<&str> = self
            .assignments()
            .filter(|(name, _)| selects(name))
            .map(|(_, value)| &**value)
            .collect();
        let is_chosen = cmd.args.iter().any(|arg| {
            [
                "--context",
                "--kube-context",
                "--kubeconfig",
                "--profile",
                "--project",
                "--subscription",
            ]
            .iter()
            .any(|flag| arg.starts_with(flag))
        }) || self
            .assignments()
            .any(|(name, _)| matches!(name, "AWS_PROFILE" | "KUBECONFIG" | "TF_WORKSPACE"));
        let current =
            tool.filter(|_| !is_chosen).and_then(|tool| self.world().context(tool, &self.cwd));
        let site = if let Site::Remote(name) = &self.site { name } else { "" };
        let folder =
            if tool == Some(Tool::Terraform) { crate::read::file_name(&self.cwd) } else { "" };
        let arguments = cmd.args.iter().take(64).map(|arg| &**arg).filter(|arg| !arg.contains(' '));
        let names: Vec<&str> = current
            .as_deref()
            .into_iter()
            .chain(arguments)
            .chain(variables)
            .chain([site, folder, subject])
            .collect();
        let is_protected = |name: &str| {
            let value = name.rsplit('=').next().unwrap_or_default();
            self.policy.protected_contexts.iter().any(|pattern| glob::matches(pattern, value))
        };
        if let Some(name) = names
            .iter()
            .find(|name| has_word(name, "prod production prd live") || is_protected(name))
        {
            reason.risk = (reason.risk + PRODUCTION).min(BELOW_BLOCK);
            reason.details.push(format!("{name} is a production or protected name"));
        } else if names.iter().any(|name| {
            !name.starts_with('/')
                && !name.contains("://")
                && has_word(name, "test tmp temp scratch minikube kind memory")
        }) {
            reason.risk = reason.risk.min(risk::MINOR);
        }
        self.report(reason);
    }
}
