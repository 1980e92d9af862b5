//! Questions about a program's arguments that other crates ask. The one parser answers them.

use balk_programs::{Role, Table};

use crate::Call;

/// Where the passwords and tokens are among a program's arguments, by its spec: for each, the
/// index of its argument and the byte at which it starts. `None` if the program has no spec.
/// The arguments are read only if it has.
pub fn secrets_among<'a>(
    program: &str,
    arguments: impl FnOnce() -> Vec<&'a str>,
) -> Option<Vec<(usize, usize)>> {
    let program = Table::built_in().find(program)?;
    let arguments = arguments();
    let first = program.read(&arguments, false);
    let others = first.others().unwrap_or_default();
    let roles = std::iter::once(&first).chain(&others).flat_map(|reading| reading.roles());
    let secret = |(role, slot): (Role, balk_programs::Slot)| match role {
        Role::Secret => Some((slot.index, slot.offset)),
        Role::Login => {
            let user = arguments[slot.index][slot.offset..].find([':', '%'])?;
            Some((slot.index, slot.offset + user + 1))
        }
        _ => None,
    };
    let mut secrets: Vec<(usize, usize)> = roles.filter_map(secret).collect();
    secrets.sort_unstable();
    secrets.dedup();
    Some(secrets)
}

impl Call {
    /// Whether it surely removes the names that it is given, without asking and without touching
    /// what they hold.
    pub fn only_unlinks(&self) -> bool {
        let is_plain = |spec: &balk_programs::Program| matches!(spec.name(), "rm" | "unlink");
        let Some(spec) = Table::built_in().find(&self.program).filter(is_plain) else {
            return false;
        };
        let arguments: Vec<&str> = self.arguments.iter().map(String::as_str).collect();
        let reading = spec.read(&arguments, false);
        let is_known = reading.flags().iter().all(|given| given.role().is_some());
        is_known && !["-i", "-I", "--interactive", "-P"].iter().any(|flag| reading.has(flag))
    }
}
