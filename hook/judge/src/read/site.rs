//! Where commands run, and what their paths mean there.

use std::mem;

use super::Reader;
use crate::{TextOnly, UNKNOWN, World};

/// The machine that the commands being read would run on.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Site {
    Local,
    /// Another host, or a container or pod that is already running.
    Remote(String),
    /// A new container. Only its mounts, as (inside, outside), outlive it.
    Fresh(Vec<(String, String)>),
}

impl Site {
    pub fn description(&self) -> Option<String> {
        match self {
            Site::Remote(name) => Some(format!("on {name}")),
            _ => None,
        }
    }
}

impl<'r> Reader<'r> {
    pub fn is_remote(&self) -> bool {
        self.site != Site::Local
    }

    /// What can be learnt about the current site: nothing, unless it is this machine.
    pub fn world(&self) -> &'r dyn World {
        if self.is_remote() { &TextOnly { cwd: None } } else { self.local }
    }

    /// Reads something that runs elsewhere, where this line's variables do not reach.
    pub fn at_site<T>(&mut self, site: Site, cwd: &str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (
            mem::replace(&mut self.site, site),
            mem::replace(&mut self.cwd, cwd.to_string().into()),
            mem::take(&mut self.variables),
            mem::take(&mut self.scope_start),
            mem::take(&mut self.written),
            mem::take(&mut self.marks),
            mem::take(&mut self.launcher),
        );
        let value = read(self);
        (
            self.site,
            self.cwd,
            self.variables,
            self.scope_start,
            self.written,
            self.marks,
            self.launcher,
        ) = outer;
        value
    }

    /// Calls `touch` with the absolute path that a change to `text` would really land on.
    pub fn on_real_path(&mut self, text: &str, touch: impl FnOnce(&mut Self, String)) {
        let path = self.resolve(text);
        if !self.spend_on_path(&path) {
            return;
        }
        let Site::Fresh(mounts) = &self.site else { return touch(self, path) };
        let outside = mounts.iter().find_map(|(inside, outside)| match below(&path, inside) {
            Some(rest) => Some(join(outside, rest)),
            None => below(inside, path.trim_end_matches("/*")).map(|_| outside.clone()),
        });
        if let Some(outside) = outside {
            let site = mem::replace(&mut self.site, Site::Local);
            touch(self, outside);
            self.site = site;
        }
    }

    /// Looking a path up means looking at each folder on the way to it.
    pub fn spend_on_path(&mut self, path: &str) -> bool {
        self.spend(path.len().saturating_mul(path.matches('/').count()).saturating_add(512))
    }

    /// The absolute form of a path, with `.` and `..` resolved by the text alone.
    pub fn resolve(&self, text: &str) -> String {
        join(if text.starts_with('/') { "" } else { &self.cwd }, text)
    }

    /// A path as the user would write it.
    pub fn show(&self, path: &str) -> String {
        let world = self.world();
        let assumed = world.cwd() == TextOnly::default().cwd();
        match (below(path, world.cwd()), below(path, world.home())) {
            (Some(""), _) if assumed => "the current folder".into(),
            (Some(rest), _) if assumed => rest.into(),
            (_, Some("")) if world.home() != "/" => "~".into(),
            (_, Some(rest)) if world.home() != "/" => format!("~/{rest}"),
            _ => path.into(),
        }
    }
}

/// What follows `folder` in `path`, if the path is the folder or lies below it.
pub(crate) fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub(crate) fn file_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    &path[path.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)..]
}

pub(crate) fn join(folder: &str, relative: &str) -> String {
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder.trim_end_matches('/'));
    for piece in relative.split('/') {
        match piece {
            "" | "." => {}
            // An unknown piece may be several folders deep, so `..` does not undo it.
            ".." if path.ends_with(UNKNOWN) => {}
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ => path.extend(["/", piece]),
        }
    }
    if path.is_empty() { "/".into() } else { path }
}
