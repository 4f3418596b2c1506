//! Finds the states in a folder, which is often a whole repository.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::input;
use crate::model::Error;

/// Every layout names itself within this many bytes.
const HEAD: u64 = 4096;

/// The `.tfstate` and `.json` files below it.
pub fn candidates(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(is_searched) {
        match entry {
            Ok(entry) => {
                let path = entry.path();
                if entry.file_type().is_file() && (has(path, "tfstate") || has(path, "json")) {
                    files.push(entry.into_path());
                }
            }
            Err(why) if why.loop_ancestor().is_some() => {}
            Err(why) if why.path().is_some_and(is_stray_link) => {}
            Err(why) => {
                return Err(Error::failed(format!(
                    "cannot list the states: {why}; check its permissions"
                )));
            }
        }
    }
    Ok(files)
}

/// `.terraform`, `node_modules` and their like hold backend stubs and other people's code.
fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    entry.depth() == 0 || !(name.starts_with(b".") || name == b"node_modules")
}

/// A link that leads nowhere, and is not named like a state.
fn is_stray_link(path: &Path) -> bool {
    path.is_symlink() && path.try_exists().is_ok_and(|exists| !exists) && !has(path, "tfstate")
}

fn has(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

/// Whether a file that could not be read as a state is, or may be, a damaged one. To pass that
/// over would make all that it owns look unmanaged.
pub fn is_meant_as_state(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path).and_then(|it| input::decoded(it).take(HEAD).read_to_end(&mut head));
    if has(path, "tfstate") || read.is_err() {
        return true;
    }
    let head: String = String::from_utf8_lossy(&head).split_whitespace().collect();
    let has_member = |name: &str| head.contains(&format!("\"{name}\":"));
    // Other tools have a `lineage` too, so no one member is enough.
    let is_version_4 = head.contains("\"version\":4,");
    let marks = ["lineage", "serial", "resources"].into_iter().filter(|name| has_member(name));
    let is_raw = marks.count() + usize::from(is_version_4) >= 2
        || is_version_4 && has_member("terraform_version");
    // With its members sorted, the ciphertext fills the head.
    let is_encrypted = head.starts_with("{\"encrypted_data\":");
    let is_shown = has_member("format_version") && has_member("values");
    let is_plan = has_member("planned_values") || has_member("variables");
    is_raw || is_encrypted || is_shown && !is_plan
}
