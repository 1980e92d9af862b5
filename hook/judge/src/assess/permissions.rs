//! Changing modes and owners.

use super::names;
use super::places::{Place, Reach};
use crate::read::value::Value;
use crate::read::{Reader, file_name};
use crate::risk::{FATAL, GRAVE, MINOR, SERIOUS};
use crate::{UNKNOWN, Verb, rules};

/// What a change of mode or owner does to who may use a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// It gets another owner or group.
    Owner,
    /// Anyone may write to it.
    WorldWritable,
    /// Anyone may read it.
    WorldReadable,
    /// It runs with its owner's rights.
    SetId,
    /// Its owner may no longer use it.
    Locked,
    /// Any other change.
    Other,
}

impl Access {
    /// Reads a mode as `chmod` takes it, octal or symbolic.
    pub fn of_mode(mode: &str) -> Access {
        if let Ok(bits) = u32::from_str_radix(mode, 8) {
            return match bits {
                _ if bits & 0o4000 != 0 => Access::SetId,
                _ if bits & 0o002 != 0 && bits & 0o1000 == 0 => Access::WorldWritable,
                _ if bits & 0o400 == 0 => Access::Locked,
                _ if bits & 0o004 != 0 => Access::WorldReadable,
                _ => Access::Other,
            };
        }
        let clauses = mode
            .split(',')
            .filter_map(|clause| Some(clause.split_at(clause.find(['+', '-', '='])?)));
        let access = |(who, change): (&str, &str)| {
            let (adds, others) = (!change.starts_with('-'), who.contains(['a', 'o']));
            match () {
                _ if adds && change.contains('s') && who != "g" => Some(Access::SetId),
                _ if adds && others && change.contains('w') => Some(Access::WorldWritable),
                _ if adds && (others || who.is_empty()) && change.contains('r') => {
                    Some(Access::WorldReadable)
                }
                _ if !adds
                    && (who.is_empty() || who.contains(['a', 'u']))
                    && change.contains(['r', 'x']) =>
                {
                    Some(Access::Locked)
                }
                _ => None,
            }
        };
        clauses.filter_map(access).next().unwrap_or(Access::Other)
    }
}

impl Reader<'_> {
    pub fn change_access(&mut self, operand: &Value, access: Access, recursive: bool) {
        if operand.is_empty() {
            return;
        }
        self.on_real_path(operand, |reader, path| {
            reader.path_effect(Verb::ChangePermissions, &path, operand.glob, recursive);
            if !operand.starts_with(UNKNOWN) {
                reader.assess_access(&path, operand.glob, access, recursive);
            }
        });
    }

    fn assess_access(&mut self, path: &str, glob: bool, access: Access, recursive: bool) {
        let reach = Reach::of(path, glob);
        let is_whole = reach.choice.is_empty() || reach.takes_everything();
        let throughout = is_whole && (recursive || reach.is_deep());
        let opens = matches!(access, Access::WorldWritable | Access::WorldReadable);
        let is_drastic = matches!(access, Access::WorldWritable | Access::Locked);
        let holds_keys = matches!(file_name(reach.base), ".ssh" | ".gnupg" | ".aws");
        let is_guarded = names::is_key(path) && path.contains("/.")
            || matches!(path, "/etc/shadow" | "/etc/gshadow");
        let is_shell = || crate::programs::is_shell(file_name(path));
        let place = self.place(reach.base);
        let level = match place {
            _ if access == Access::SetId
                && (is_shell() || names::is_vital(path) || place == Place::Disposable) =>
            {
                GRAVE
            }
            _ if access == Access::SetId => MINOR,
            _ if opens && (is_guarded || holds_keys && (throughout || is_drastic)) => SERIOUS,
            Place::System if throughout => FATAL,
            Place::System
                if is_whole
                    && (is_drastic || access == Access::Owner || !reach.choice.is_empty()) =>
            {
                GRAVE
            }
            Place::Home if throughout && (is_drastic || reach.base == "/home") => GRAVE,
            // Giving a home to its user is how accounts are set up and mended.
            Place::Home if throughout && access != Access::Owner => SERIOUS,
            Place::Home
                if throughout
                    && self.calls[self.call]
                        .arguments
                        .iter()
                        .any(|arg| arg.starts_with("root") || arg.starts_with("nobody"))
                    && reach.base != "/root" =>
            {
                SERIOUS
            }
            Place::Home | Place::Branch | Place::Personal if is_whole && is_drastic => SERIOUS,
            Place::Branch
                if throughout
                    && !matches!(reach.base, "/var/www" | "/srv" | "/mnt")
                    && !reach.base.starts_with("/usr/local") =>
            {
                SERIOUS
            }
            _ if names::is_vital(path) && is_drastic
                || names::grants_access(path)
                    && access == Access::Owner
                    && !self.calls[self.call]
                        .arguments
                        .iter()
                        .any(|arg| arg.starts_with("root")) =>
            {
                SERIOUS
            }
            Place::Service | Place::Project if throughout && is_drastic => SERIOUS,
            Place::Service | Place::Project | Place::InProject | Place::Elsewhere
                if access == Access::WorldWritable =>
            {
                MINOR
            }
            _ => return,
        };
        let shown = format!(
            "{}{}",
            if throughout { "everything in " } else { "" },
            self.show(if throughout { reach.base } else { path })
        );
        let message = match access {
            Access::Owner => format!("changes the owner of {shown}"),
            Access::WorldWritable => format!("lets anyone write to {shown}"),
            Access::WorldReadable if !throughout || holds_keys => {
                format!("lets anyone read {shown}")
            }
            Access::SetId => format!("lets anyone run {shown} with its owner's rights"),
            _ => format!("changes the permissions of {shown}"),
        };
        let mut reason = rules::FS_PERMISSIONS.reason(level, message);
        reason.details.extend(self.emptied.as_ref().map(|name| format!("${name} is empty")));
        self.report(reason);
    }
}
