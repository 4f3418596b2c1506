//! Reads the files that people write: configuration, credentials and plans.

use std::{fs::File, io::Read, path::Path};

use crate::model::Error;

const TEXT_LIMIT_MIB: u64 = 128;

/// A dangling link or an unreadable file counts, so that it is reported and not passed over.
pub fn is_present(path: &Path) -> bool {
    !path.symlink_metadata().is_err_and(|why| why.kind() == std::io::ErrorKind::NotFound)
}

/// A text file as people save it: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path)
        .and_then(|file| file.take((TEXT_LIMIT_MIB << 20) + 1).read_to_end(&mut bytes));
    let length = read.map_err(|why| {
        Error::failed(format!(
            "cannot read {}: {why}; check the path and its permissions",
            path.display()
        ))
    })?;
    check_length(path, length as u64)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn check_length(path: &Path, length: u64) -> Result<(), Error> {
    if length > TEXT_LIMIT_MIB << 20 {
        let path = path.display();
        return Err(Error::failed(format!(
            "{path} is over the limit of {TEXT_LIMIT_MIB} MiB; check the path"
        )));
    }
    Ok(())
}
