//! Follows runs from outside, reading only what their journals have gained.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Folder, RunStore, journal::Cursor, load_plan, store::unlisted};
use crate::model::{Error, Event, Gap, Progress, RunId, RunState};

/// A run is unlocked for a moment while it moves to a background process.
const HANDOFF_GRACE: Duration = Duration::from_secs(1);

pub struct Follower {
    folder: Folder,
    progress: Progress,
    cursor: Cursor,
    unlocked_since: Option<Instant>,
}

impl Follower {
    /// With every event so far.
    pub fn open(folder: Folder) -> Result<(Self, Vec<Event>), Error> {
        // Asked before and after, so that a run which ends or begins meanwhile is not taken for dead.
        let was_locked = folder.is_locked();
        let progress = Progress::new(folder.id(), Arc::new(load_plan(&folder.plan())?));
        let mut follower =
            Self { folder, progress, cursor: Cursor::default(), unlocked_since: None };
        let events = follower.read()?;
        if !was_locked && follower.has_no_process() {
            follower.progress.orphan();
        }
        Ok((follower, events))
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    pub fn into_progress(self) -> Progress {
        self.progress
    }

    /// The new events, which are none where its process has died. `None` if nothing has changed.
    pub fn poll(&mut self) -> Result<Option<Vec<Event>>, Error> {
        if self.progress.state.is_over() {
            return Ok(None);
        }
        let events = self.read()?;
        if events.is_empty() && self.has_no_process() {
            if self.unlocked_since.get_or_insert_with(Instant::now).elapsed() < HANDOFF_GRACE {
                return Ok(None);
            }
            self.progress.orphan();
            return Ok(Some(events));
        }
        self.unlocked_since = None;
        Ok(Some(events).filter(|events| !events.is_empty()))
    }

    fn read(&mut self) -> Result<Vec<Event>, Error> {
        let events = self.cursor.read(&self.folder.journal())?;
        for event in &events {
            self.progress.apply(event);
        }
        Ok(events)
    }

    fn has_no_process(&self) -> bool {
        self.progress.state == RunState::Running && !self.folder.is_locked()
    }
}

/// What has changed in the state directory.
#[derive(Debug, Default)]
pub struct RunNews {
    /// Each run that is new or has moved on, with the events since the last news of it.
    pub changed: Vec<(Progress, Vec<Event>)>,
    /// The runs whose folders are gone, or can no longer be read.
    pub removed: Vec<RunId>,
    /// One for each run that cannot be read.
    pub gaps: Vec<Gap>,
}

/// A follower for every run in the state directory.
#[derive(Default)]
pub struct Followers(BTreeMap<RunId, Result<Follower, Gap>>);

impl Followers {
    /// Has the next poll try again the runs that could not be read.
    pub fn retry(&mut self) {
        self.0.retain(|_, follower| follower.is_ok());
    }

    /// `None` if nothing has changed.
    pub fn poll(&mut self, store: &RunStore) -> Result<Option<RunNews>, Error> {
        let folders = store.folders()?;
        let mut earlier = std::mem::take(&mut self.0);
        let mut news = RunNews::default();
        for folder in folders {
            let id = folder.id();
            let polled = match earlier.remove(&id) {
                None => Follower::open(folder).map(|(new, _)| (new, Some(Vec::new()))),
                Some(Ok(mut known)) => known.poll().map(|events| (known, events)),
                Some(Err(gap)) => {
                    self.0.insert(id, Err(gap));
                    continue;
                }
            };
            let follower = match polled {
                Ok((follower, events)) => {
                    news.changed.extend(events.map(|events| (follower.progress.clone(), events)));
                    Ok(follower)
                }
                Err(why) => {
                    news.removed.push(id.clone());
                    Err(unlisted(&id, &why))
                }
            };
            self.0.insert(id, follower);
        }
        news.removed.extend(earlier.into_keys());
        news.gaps = self.0.values().filter_map(|it| it.as_ref().err().cloned()).collect();
        Ok(Some(news).filter(|news| !news.changed.is_empty() || !news.removed.is_empty()))
    }
}
