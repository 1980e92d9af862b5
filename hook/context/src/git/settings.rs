//! Git's settings, as the user's own git would see them.

/// Each key with its value, in the order in which git reads them.
pub(crate) struct Settings(Vec<(String, String)>);

impl Settings {
    /// Reads the output of `git config --list --show-scope -z`.
    pub(super) fn parse(listing: &str) -> Settings {
        let mut settings = Vec::new();
        let mut fields = listing.split_terminator('\0');
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            // The command's scope holds only our own overrides.
            if scope != "command" {
                // A key with no `=` after it is true.
                let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
                settings.push((key.into(), value.into()));
            }
        }
        Settings(settings)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(key, _)| key.as_str())
    }

    /// The last value wins. Case matters only in the middle of `section.subsection.name`.
    pub(super) fn get(&self, key: &str) -> Option<&str> {
        let (section_end, name_start) = (key.find('.')?, key.rfind('.')?);
        let mut wanted = key.to_string();
        wanted[..section_end].make_ascii_lowercase();
        wanted[name_start..].make_ascii_lowercase();
        self.0.iter().rfind(|(key, _)| *key == wanted).map(|(_, value)| value.as_str())
    }
}
