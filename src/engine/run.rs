//! A run that this process has locked.

use std::fs::File;

use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::{
    Folder, RunStore, backup::Backup, journal::Journal, orphans, pause, schedule, session::Session,
};
use crate::model::{
    Accepted, Archive, Error, Event, Plan, Progress, Providers, RunState, Terms, Timing,
};

/// Hears every event of a run, once it is in the journal.
pub type Listener<'a> = &'a (dyn Fn(&Event) + Send + Sync);

/// Who is running it, with what.
pub struct Operator {
    pub name: String,
    pub terms: Terms,
    /// What was accepted on resuming, and not when the plan was made.
    pub accepted_now: Accepted,
    /// Whether a step that has stopped stays so. Only a person may have a failed step tried again.
    pub leaves_stopped_steps: bool,
    pub providers: Providers,
    pub timing: Timing,
}

/// Dropping it, or dying, releases its locks.
pub struct Run {
    folder: Folder,
    progress: Progress,
    journal: Journal,
    _locks: [File; 2],
}

impl Run {
    /// `objects` is the lock from [`RunStore::lock_objects`].
    pub fn create(
        store: &RunStore,
        plan: &Plan,
        source: &Archive,
        objects: File,
    ) -> Result<Self, Error> {
        let folder = store.create(plan, source)?;
        let lock = folder.lock()?;
        Self::locked(folder, lock, objects)
    }

    pub fn open(store: &RunStore, folder: Folder) -> Result<Self, Error> {
        let lock = folder.lock()?;
        let objects = store.lock_objects(&folder.replay()?.plan)?;
        Self::locked(folder, lock, objects)
    }

    fn locked(folder: Folder, lock: File, objects: File) -> Result<Self, Error> {
        let mut progress = folder.replay()?;
        if progress.state == RunState::Running {
            progress.orphan();
        }
        Ok(Self {
            journal: Journal::open(folder.journal())?,
            progress,
            folder,
            _locks: [lock, objects],
        })
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Runs every step that can run, until the run is done, stuck or interrupted.
    pub async fn drive(
        self,
        operator: &Operator,
        interrupt: &CancellationToken,
        listener: Listener<'_>,
    ) -> Result<Progress, Error> {
        let backup = self.folder.open_backup(&self.progress)?;
        let source = match self.progress.plan.restores {
            Some(_) => Backup::open_source(self.folder.source())?.archive()?,
            None => Archive::default(),
        };
        let Self { folder, progress, journal, _locks } = self;
        let mut session =
            Session::begin(progress, journal, Some(backup), operator, interrupt, listener)?;
        session.source = source;
        let heed_pause = async {
            session.halt(format!("{} paused it", pause::requested(&folder).await));
            std::future::pending().await
        };
        tokio::select! {
            () = schedule::run(&session).instrument(span(&session)) => {}
            () = heed_pause => {}
        }
        let progress = session.progress().clone();
        let look = orphans::of(&progress, &operator.providers).instrument(span(&session));
        if let Some(orphans) = session.stop.run_until_cancelled(look).await {
            session.progress().orphans = orphans;
        }
        Ok(session.end(None))
    }

    /// Gives the run up for good, after its tidy-ups. If one of those fails, the run stays open.
    pub async fn abandon(
        self,
        operator: &Operator,
        listener: Listener<'_>,
    ) -> Result<Progress, Error> {
        let Self { progress, journal, _locks, .. } = self;
        let interrupt = CancellationToken::new();
        let session = Session::begin(progress, journal, None, operator, &interrupt, listener)?;
        let is_tidy = schedule::tidy(&session, |_| true).instrument(span(&session)).await;
        Ok(session.end(is_tidy.then_some(RunState::Abandoned)))
    }
}

/// Puts the run's id on its lines of the request log.
fn span(session: &Session<'_>) -> tracing::Span {
    tracing::info_span!("run", id = %session.progress().id)
}
