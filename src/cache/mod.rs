//! Answers kept to save requests. Any on disk may be lost, and a damaged one counts as lost.

mod recent;

use std::{
    cmp::Reverse,
    fs::{self, DirBuilder},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Once,
};

pub use recent::{Asker, Recent};
use serde::{Serialize, de::DeserializeOwned};
use walkdir::WalkDir;

use crate::model::text;

/// The size limit of all disk caches together. Each process trims to it before it first saves.
const LIMIT: u64 = 64 << 20;
/// What the smallest file takes on a disk.
const BLOCK: u64 = 4096;

/// One sort of answer, kept apart for each account.
pub struct DiskCache {
    root: PathBuf,
    name: &'static str,
    trimmed: Once,
}

impl DiskCache {
    /// `name` must change whenever its answers are made differently, so that older ones are not reused.
    pub fn new(state_dir: &Path, name: &'static str) -> Self {
        Self { root: state_dir.join("cache"), name, trimmed: Once::new() }
    }

    pub fn load<T: DeserializeOwned>(&self, account: &str, entry: &str) -> Option<T> {
        let saved = fs::read_to_string(self.dir(account).join(entry)).ok()?;
        let (sum, json) = saved.split_once('\n')?;
        (sum == checksum(account, entry, json)).then(|| serde_json::from_str(json).ok())?
    }

    /// A cache that cannot be written only costs time, so that is no error.
    pub fn save(&self, account: &str, entry: &str, answer: &impl Serialize) {
        self.trimmed.call_once(|| trim(&self.root, LIMIT));
        let _ = self.write(account, entry, answer);
    }

    fn write(&self, account: &str, entry: &str, answer: &impl Serialize) -> io::Result<()> {
        let (dir, json) = (self.dir(account), text::clean_json(&serde_json::to_string(answer)?));
        DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
        let mut new = tempfile::NamedTempFile::new_in(&dir)?;
        write!(new, "{}\n{json}", checksum(account, entry, &json))?;
        Ok(new.persist(dir.join(entry)).map(drop)?)
    }

    fn dir(&self, account: &str) -> PathBuf {
        self.root.join(self.name).join(text::sha256(account.as_bytes()))
    }
}

/// Includes the account and the entry's name, so that one cached answer cannot pass for another.
fn checksum(account: &str, entry: &str, json: &str) -> String {
    text::sha256(format!("{account}\n{entry}\n{}", text::sha256(json.as_bytes())).as_bytes())
}

/// Keeps the newest files that fit.
fn trim(root: &Path, limit: u64) {
    let found =
        WalkDir::new(root).into_iter().flatten().filter(|found| found.file_type().is_file());
    let mut files: Vec<_> =
        found.filter_map(|file| Some((file.metadata().ok()?, file.into_path()))).collect();
    files.sort_by_key(|(facts, _)| Reverse(facts.modified().ok()));
    let mut size = 0;
    for (facts, path) in files {
        size += facts.len().max(BLOCK);
        if size > limit {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn an_answer_moved_to_another_account_or_entry_is_not_believed() {
        let dir = tempfile::tempdir().unwrap();
        let disk_cache = DiskCache::new(dir.path(), "things");
        disk_cache.save("ours", "a", &1);
        disk_cache.save("theirs", "a", &2);
        for (account, entry) in [("theirs", "a"), ("ours", "b")] {
            fs::copy(disk_cache.dir("ours").join("a"), disk_cache.dir(account).join(entry))
                .unwrap();
            assert_eq!(disk_cache.load::<u8>(account, entry), None);
        }
        assert_eq!(disk_cache.load("ours", "a"), Some(1));
    }

    #[test]
    fn the_oldest_files_go_first() {
        let dir = tempfile::tempdir().unwrap();
        let disk_cache = DiskCache::new(dir.path(), "things");
        for (entry, day) in [("a", 2), ("b", 1), ("c", 3)] {
            disk_cache.save("ours", entry, &day);
            let file = fs::File::open(disk_cache.dir("ours").join(entry)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400)).unwrap();
        }
        trim(&disk_cache.root, 2 * BLOCK);
        assert_eq!(
            ["a", "b", "c"].map(|entry| disk_cache.load("ours", entry)),
            [Some(2), None, Some(3)]
        );
    }
}
