//! The file through which a user's processes share one pace.

use std::{
    collections::BTreeMap,
    fs::{DirBuilder, File, TryLockError},
    io::{self, Read},
    os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::bucket::Bucket;

const SIZE_LIMIT: u64 = 1 << 20;
/// A process that was suspended while it held the lock must not stop the others.
const LOCK_ATTEMPTS: usize = 50;
const LOCK_PAUSE: Duration = Duration::from_micros(200);
/// A clock that seems to go back by more than this has been set.
const CLOCK_STEP: Duration = Duration::from_secs(5);

/// Every instant in it is a time since the epoch, so that a suspend counts.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    pub buckets: BTreeMap<String, Bucket>,
    pub banned_until: Duration,
    /// How often the pace has been halved, which holds until `slowed_until`.
    pub halvings: u32,
    pub slowed_until: Duration,
    /// Added to the system's time, so that setting the clock back prolongs no wait.
    offset: Duration,
    written: Duration,
}

impl Entries {
    fn now(&mut self) -> Duration {
        let system = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let behind = self.written.saturating_sub(system.saturating_add(self.offset));
        if behind > CLOCK_STEP {
            self.offset = self.offset.saturating_add(behind);
        }
        system.saturating_add(self.offset)
    }
}

/// Where the file cannot be used, the process keeps the pace on its own.
pub struct Ledger {
    /// The first that can be opened is used.
    paths: Vec<PathBuf>,
    last: Mutex<Entries>,
}

impl Ledger {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { paths, last: Mutex::default() }
    }

    /// Gives `look` the entries and the time. It creates no file.
    pub fn read<T>(&self, look: impl FnOnce(&Entries, Duration) -> T) -> T {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = self.paths.iter().find_map(|path| open(path, false).ok()) {
            catch_up(&mut last, &file);
        }
        let now = last.now();
        look(&last, now)
    }

    /// Gives `change` the entries and the time, while no other process can change them.
    pub fn update<T>(&self, change: impl FnOnce(&mut Entries, Duration) -> T) -> T {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.paths.iter().find_map(|path| open(path, true).ok());
        if let Some(file) = &file {
            catch_up(&mut last, file);
        }
        let now = last.now();
        let result = change(&mut last, now);
        last.written = now.max(last.written).saturating_add(Duration::from_nanos(1));
        if let Some(file) = &file {
            // `last` outlives a failed write, and is then newer than the file.
            let _ = save(file, &last);
        }
        result
    }
}

fn open(path: &Path, create: bool) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true).create(create).mode(0o600);
    match (options.open(path), path.parent()) {
        (Err(why), Some(dir)) if create && why.kind() == io::ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Locks the file until it is closed, and takes its entries if they are whole and newer.
fn catch_up(last: &mut Entries, file: &File) {
    for _ in 0..LOCK_ATTEMPTS {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
            Ok(()) | Err(TryLockError::Error(_)) => break,
        }
    }
    let mut json = Vec::new();
    if file.take(SIZE_LIMIT).read_to_end(&mut json).is_ok()
        && let Ok(saved) = serde_json::from_slice::<Entries>(&json)
        && saved.written > last.written
    {
        *last = saved;
    }
}

fn save(file: &File, entries: &Entries) -> io::Result<()> {
    let json = serde_json::to_vec(entries)?;
    file.write_all_at(&json, 0)?;
    file.set_len(json.len() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn setting_the_clock_back_does_not_prolong_a_ban() {
        let hour = Duration::from_secs(3600);
        let written = Entries::default().now() + 24 * hour;
        let mut entries = Entries { written, banned_until: written + hour, ..Entries::default() };
        assert!(entries.banned_until - entries.now() <= hour);
    }
}
