//! Questions about a program's arguments that other crates ask. The one parser answers them.

use balk_programs::{Program, Role, Slot, Table};

use crate::Call;

/// Where the passwords and tokens are among the words that follow a program's name, or a usual
/// subcommand such as `login`. For each: the index of its word, the byte at which the flag's value
/// starts there, and how much of that value is a user's name. The words are asked for only if the
/// spec knows of any secret.
pub fn secrets_among<'a>(
    first: &'a str,
    following: impl FnOnce() -> Vec<&'a str>,
) -> Vec<(usize, usize, usize)> {
    let table = Table::built_in();
    let is_its_subcommand =
        |habits: &Program| habits.uses().skip(1).any(|it| it.subcommand() == Some(vec![first]));
    let (program, skipped) = match (table.find(first), table.habits().filter(is_its_subcommand)) {
        (Some(program), _) if program.has_secrets() => (program, 0),
        (_, Some(habits)) => (habits, 1),
        _ => return Vec::new(),
    };
    let words = [&[first][..skipped], &following()].concat();
    let likeliest = program.read(&words, false);
    let others = likeliest.others().unwrap_or_default();
    let secret = |(role, slot): (Role, Slot)| {
        let user = match role {
            Role::Secret => 0,
            Role::Login => words[slot.index][slot.offset..].find([':', '%'])? + 1,
            _ => return None,
        };
        Some((slot.index - skipped, slot.offset, user))
    };
    [&likeliest].into_iter().chain(&others).flat_map(|it| it.roles()).filter_map(secret).collect()
}

impl Call {
    /// Whether it surely removes the names that it is given, without asking and without touching
    /// what they hold.
    pub fn only_unlinks(&self) -> bool {
        let is_plain = |spec: &Program| matches!(spec.name(), "rm" | "unlink");
        let Some(spec) = Table::built_in().find(&self.program).filter(is_plain) else {
            return false;
        };
        let arguments: Vec<&str> = self.arguments.iter().map(String::as_str).collect();
        let reading = spec.read(&arguments, false);
        let is_known = reading.flags().iter().all(|given| given.role().is_some());
        is_known && !["-i", "-I", "--interactive", "-P"].iter().any(|flag| reading.has(flag))
    }
}
