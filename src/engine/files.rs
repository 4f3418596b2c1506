//! Private, durable files.

use std::{
    fs::{DirBuilder, File, OpenOptions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
    time::Duration,
};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{Error, FORMAT};

pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    sync_parent(path)
}

pub fn open_appending(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path)
}

/// The file is whole and on disk, or as it was before.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(parent(path))?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_parent(path)
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(parent(path))?.sync_all()
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An exclusive lock that lasts as long as the file is open, so it cannot outlive its process.
/// `None` if somebody else has it.
pub fn lock(path: &Path) -> io::Result<Option<File>> {
    let file = open_appending(path)?;
    // Whoever only asks whether it is locked holds it for an instant, so try a few times.
    for _ in 0..10 {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
            Err(TryLockError::Error(why)) => return Err(why),
        }
    }
    Ok(None)
}

pub fn is_locked(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Strips the byte order mark that some editors add on saving.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Tells a newer release's document from a damaged one, since the cure differs.
pub fn refuse_newer(path: &Path, document: &Value) -> Result<(), Error> {
    match document.get("format").and_then(Value::as_u64) {
        Some(format) if format > u64::from(FORMAT) => Err(Error::failed(format!(
            "{} has format {format}, which is newer than the format {FORMAT} that this unmoor reads; upgrade unmoor",
            path.display()
        ))),
        _ => Ok(()),
    }
}

/// Reads a document after checking its format number.
pub fn from_versioned<T: DeserializeOwned>(document: &Value) -> Result<T, String> {
    match document.get("format").and_then(Value::as_u64) {
        Some(format) if format == u64::from(FORMAT) => {
            T::deserialize(document).map_err(|why| why.to_string())
        }
        _ => Err("it has no valid format number".into()),
    }
}

pub fn cannot_write(path: &Path, why: &io::Error) -> Error {
    Error::failed(format!(
        "cannot write {}: {why}; free some space or fix its permissions",
        path.display()
    ))
}
