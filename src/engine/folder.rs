//! One run's folder: where its parts are, and what they say of the run.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Follower, backup::Backup, files, journal::Cursor, load_plan};
use crate::model::{Archive, Error, Progress, RunId};

#[derive(Clone, Debug)]
pub struct Folder(pub(super) PathBuf);

impl Folder {
    pub fn id(&self) -> RunId {
        RunId(self.0.file_name().unwrap_or_default().to_string_lossy().into_owned())
    }

    pub fn backup(&self) -> PathBuf {
        self.0.join("backup")
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A restore's copy of the backup that it restores from, so that its folder can be handed over alone.
    pub(super) fn source(&self) -> PathBuf {
        self.backup().join("source")
    }

    pub(super) fn open_backup(&self, progress: &Progress) -> Result<Backup, Error> {
        Backup::open(self.backup(), progress.steps().flat_map(|(_, step)| step.saved()))
    }

    /// Its backup, with the checksums verified.
    pub fn archive(&self, progress: &Progress) -> Result<Archive, Error> {
        self.open_backup(progress)?.archive()
    }

    pub(super) fn plan(&self) -> PathBuf {
        self.0.join("plan.json")
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.0.join("journal.jsonl")
    }

    fn lock_file(&self) -> PathBuf {
        self.0.join("lock")
    }

    pub(super) fn pause_request(&self) -> PathBuf {
        self.0.join("pause")
    }

    pub(super) fn is_locked(&self) -> bool {
        files::is_locked(&self.lock_file())
    }

    pub(super) fn lock(&self) -> Result<File, Error> {
        let path = self.lock_file();
        files::lock(&path).map_err(|why| files::cannot_write(&path, &why))?.ok_or_else(|| {
            Error::refused(format!(
                "run {} is locked, because it is still running; wait, or pause it",
                self.id()
            ))
        })
    }

    /// Where the run stands, as seen from outside it.
    pub fn progress(&self) -> Result<Progress, Error> {
        Ok(Follower::open(self.clone())?.0.into_progress())
    }

    pub(super) fn replay(&self) -> Result<Progress, Error> {
        let mut progress = Progress::new(self.id(), Arc::new(load_plan(&self.plan())?));
        for event in Cursor::default().read(&self.journal())? {
            progress.apply(&event);
        }
        Ok(progress)
    }
}
