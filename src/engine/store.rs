//! The state directory: a folder for each run, and the locks on what they change.

use std::{
    cmp::Reverse,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{Folder, backup::Backup, files, locks, save_plan};
use crate::model::{Archive, Error, Fault, Gap, Plan, Progress, RunId, text};

pub struct RunStore {
    root: PathBuf,
}

impl RunStore {
    pub fn new(state_dir: &Path) -> Self {
        Self { root: state_dir.to_owned() }
    }

    fn runs_dir(&self) -> PathBuf {
        self.root.join("runs")
    }

    /// A folder that holds the plan and an empty journal. It appears whole or not at all.
    pub(super) fn create(&self, plan: &Plan, source: &Archive) -> Result<Folder, Error> {
        let runs = self.runs_dir();
        let failed = |why: io::Error| files::cannot_write(&runs, &why);
        let id =
            format!("{}-{:04x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), fastrand::u16(..));
        let (draft, folder) = (Folder(runs.join(format!(".{id}"))), Folder(runs.join(id)));
        files::create_dir(&draft.0).map_err(failed)?;
        save_plan(plan, &draft.plan())?;
        if plan.restores.is_some() {
            Backup::open(draft.source(), [].iter())?.save(&source.0)?;
        }
        files::write(&draft.journal(), b"").map_err(failed)?;
        std::fs::rename(&draft.0, &folder.0)
            .and_then(|()| files::sync_parent(&folder.0))
            .map_err(failed)?;
        Ok(folder)
    }

    pub fn folder(&self, run: &RunId) -> Folder {
        Folder(self.runs_dir().join(&run.0))
    }

    pub(super) fn folders(&self) -> Result<Vec<Folder>, Error> {
        let runs = self.runs_dir();
        match runs.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => {
                let folders = entries.iter().map(|entry| Folder(entry.path()));
                Ok(folders
                    .filter(|folder| folder.0.is_dir() && !folder.id().0.starts_with('.'))
                    .collect())
            }
            Err(why) if why.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(why) => Err(Error::failed(format!(
                "cannot list {}: {why}; check --state-dir",
                runs.display()
            ))),
        }
    }

    /// Every run, newest first, and a gap for each folder that cannot be read.
    pub fn list(&self) -> Result<(Vec<Progress>, Vec<Gap>), Error> {
        let (mut runs, mut gaps) = (Vec::new(), Vec::new());
        for folder in self.folders()? {
            match folder.progress() {
                Ok(progress) => runs.push(progress),
                Err(why) => gaps.push(unlisted(&folder.id(), &why)),
            }
        }
        runs.sort_by_key(|run| {
            Reverse((run.started.unwrap_or(run.plan.created_at), run.id.clone()))
        });
        Ok((runs, gaps))
    }

    /// A run by its id, by the last part of its id, or by the path of its folder.
    pub fn find(&self, name: &str) -> Result<Folder, Error> {
        let mut found = self.folders()?;
        found
            .retain(|folder| folder.id().0 == name || folder.id().0.ends_with(&format!("-{name}")));
        if found.len() > 1 {
            let ids = text::list(found.iter().map(Folder::id));
            return Err(Error::usage(format!("`{name}` is ambiguous; name one of {ids}")));
        }
        let by_path =
            || Path::new(name).canonicalize().ok().map(Folder).filter(|f| f.journal().exists());
        found.pop().or_else(by_path).ok_or_else(|| {
            let dir = self.runs_dir();
            Error::failed(format!(
                "there is no run `{name}` in {}; `unmoor runs` lists them",
                dir.display()
            ))
        })
    }

    /// What [`Self::find`] finds it by: its id, or the path of a folder that was handed over.
    pub fn name_of(&self, folder: &Folder) -> String {
        let id = folder.id();
        if self.folder(&id).0 == folder.0 { id.0 } else { folder.0.display().to_string() }
    }

    /// Locks every object that the plan writes to, so that two runs never change one together.
    pub fn lock_objects(&self, plan: &Plan) -> Result<File, Error> {
        locks::lock_objects(&self.root.join("locks"), plan)
    }
}

pub(super) fn unlisted(run: &RunId, why: &Error) -> Gap {
    Gap::new("runs", format!("run/{run}"), "A run is not listed", &Fault::Failed(why.to_string()))
}
