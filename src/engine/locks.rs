//! Keeps two runs from changing one object together.
//!
//! A run lists its objects in one file and locks that, so the largest plan takes one descriptor. A
//! list whose file is not locked was left by a process that has ended.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use super::files;
use crate::model::{Error, Plan, text};

const LIST: &str = "objects";

/// The objects are locked for as long as the file is open.
pub fn lock_objects(dir: &Path, plan: &Plan) -> Result<File, Error> {
    let objects = plan.steps.iter().map(|step| step.object.as_str()).collect();
    try_lock(dir, &objects).map_err(|why| files::cannot_write(dir, &why))?.map_err(|object| {
        Error::refused(format!(
            "another run is changing {object}; `unmoor runs` shows it. Wait for it to end"
        ))
    })
}

/// The inner error is an object that another run has.
fn try_lock(dir: &Path, objects: &BTreeSet<&str>) -> io::Result<Result<File, String>> {
    files::create_dir(dir)?;
    let guard = files::open_appending(&dir.join("guard"))?;
    guard.lock()?;
    for entry in dir.read_dir()? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != LIST) {
            continue;
        }
        // Not `is_locked`, so that a run which is just ending gets a moment to let go.
        let listed = fs::read_to_string(&path)?;
        match listed.lines().find(|object| objects.contains(object)) {
            Some(object) if files::lock(&path)?.is_none() => return Ok(Err(object.into())),
            _ if files::is_locked(&path) => {}
            _ => fs::remove_file(&path)?,
        }
    }
    // Older releases lock one file for each object, so check for those locks too.
    let is_held = |object: &&&str| files::is_locked(&dir.join(text::sha256(object.as_bytes())));
    if let Some(object) = objects.iter().find(is_held) {
        return Ok(Err((*object).into()));
    }
    let mut list = files::open_appending(&dir.join(format!("{}.{LIST}", uuid::Uuid::new_v4())))?;
    list.lock()?;
    list.write_all(Vec::from_iter(objects.iter().copied()).join("\n").as_bytes())?;
    Ok(Ok(list))
}
