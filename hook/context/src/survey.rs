//! How much lies below a path.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use balk_judge::Survey;

use crate::{Live, decode};

/// The most entries counted below one path.
const MAX_ENTRIES: usize = 50_000;
const MAX_REPOSITORIES: usize = 32;

/// Counts breadth first, so that a huge folder cannot hide the repository beside it.
pub(crate) fn survey(live: &Live, path: &Path) -> Option<Survey> {
    let top = fs::symlink_metadata(path).ok()?;
    if !top.is_dir() {
        return Some(Survey { files: 1, bytes: top.len(), ..Survey::default() });
    }
    let mut survey = Survey::default();
    let mut folders = VecDeque::from([path.to_path_buf()]);
    let mut seen = 0;
    while let Some(folder) = folders.pop_front() {
        let Ok(entries) = fs::read_dir(&folder) else {
            // sudo may reach what we cannot, so the count is only a lower bound.
            survey.capped = true;
            continue;
        };
        for entry in entries.map_while(Result::ok) {
            seen += 1;
            if seen > MAX_ENTRIES || !live.may_visit() {
                return Some(Survey { capped: true, ..survey });
            }
            if entry.file_name() == ".git" && survey.repositories.len() < MAX_REPOSITORIES {
                survey.repositories.push(decode(folder.components().as_path()));
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push_back(entry.path());
            } else {
                survey.files += 1;
                let bytes = entry.metadata().map_or(0, |file| file.len());
                survey.bytes = survey.bytes.saturating_add(bytes);
            }
        }
    }
    Some(survey)
}
