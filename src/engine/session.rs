//! What the steps of a run share while this process works on it.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
};

use jiff::Timestamp;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{Listener, Operator, backup::Backup, journal::Journal, referrers::Sweeper};
use crate::model::{
    Address, Archive, BackupFile, Error, Event, EventKind, FORMAT, Plan, Progress, RunState, Step,
    lock,
};

/// How many steps may be reading from one API at once. A check must be fresh at its write, so its
/// requests cannot queue behind those of every other step.
const LANES: usize = 4;

pub struct Session<'a> {
    pub plan: Arc<Plan>,
    pub operator: &'a Operator,
    /// Cancelled by the operator, or when nothing more may be written.
    pub stop: CancellationToken,
    pub sweeper: Sweeper,
    /// What a restore restores from.
    pub source: Archive,
    /// One writer for each object.
    pub writers: HashMap<Address, tokio::sync::Mutex<()>>,
    /// For each source.
    pub lanes: HashMap<String, Semaphore>,
    progress: Mutex<Progress>,
    /// `None` once the run is over, since its record is then final.
    journal: Mutex<Option<Journal>>,
    backup: Mutex<Option<Backup>>,
    trouble: OnceLock<String>,
    listener: Listener<'a>,
}

impl<'a> Session<'a> {
    pub fn begin(
        progress: Progress,
        journal: Journal,
        backup: Option<Backup>,
        operator: &'a Operator,
        interrupt: &CancellationToken,
        listener: Listener<'a>,
    ) -> Result<Self, Error> {
        let (by, accepted) = (operator.name.clone(), operator.terms.accepted.clone());
        let first = match progress.started {
            None => EventKind::RunStarted { by, accepted },
            Some(_) => EventKind::RunResumed { by, accepted },
        };
        let session = Self {
            plan: progress.plan.clone(),
            operator,
            stop: interrupt.child_token(),
            sweeper: Sweeper::default(),
            source: Archive::default(),
            writers: progress
                .plan
                .steps
                .iter()
                .map(|step| (step.object.clone(), <_>::default()))
                .collect(),
            lanes: (progress.plan.steps.iter())
                .map(|step| (step.source.clone(), Semaphore::new(LANES)))
                .collect(),
            journal: Mutex::new((!progress.state.is_over()).then_some(journal)),
            progress: Mutex::new(progress),
            backup: Mutex::new(backup),
            trouble: OnceLock::new(),
            listener,
        };
        session.record(first)?;
        Ok(session)
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    /// Journals an event and then announces it. If the journal fails, the whole run stops.
    pub fn record(&self, what: EventKind) -> Result<(), Error> {
        let event = self.event(what);
        if let Some(journal) = lock(&self.journal).as_mut().filter(|_| !event.what.is_disposable())
        {
            journal.append(&event).inspect_err(|why| self.halt(why.to_string()))?;
        }
        self.announce(&event);
        Ok(())
    }

    /// As [`Self::record`], for news that is true and must be told even if it cannot be kept.
    pub fn report(&self, what: EventKind) {
        if self.record(what.clone()).is_err() {
            self.announce(&self.event(what));
        }
    }

    fn event(&self, what: EventKind) -> Event {
        Event { format: FORMAT, run: self.progress().id.clone(), at: Timestamp::now(), what }
    }

    fn announce(&self, event: &Event) {
        self.progress().apply(event);
        (self.listener)(event);
    }

    pub fn back_up(&self, step: &Step, files: &[BackupFile]) -> Result<(), Error> {
        let saved = match lock(&self.backup).as_mut() {
            Some(backup) => backup.save(files),
            None => Err(Error::failed("a run that is being abandoned takes no backups")),
        };
        saved.inspect_err(|why| self.halt(why.to_string()))?;
        let files = files.iter().map(|file| file.name.clone()).collect();
        self.record(EventKind::BackedUp { step: step.id.clone(), files })
    }

    pub fn halt(&self, why: String) {
        self.explain(why);
        self.stop.cancel();
    }

    /// Records why the run is stopping. Only the first reason is kept.
    pub fn explain(&self, why: String) {
        self.trouble.get_or_init(|| why);
    }

    /// Ends in the given state, or else in the one that the steps add up to.
    pub fn end(self, state: Option<RunState>) -> Progress {
        let progress = self.progress().clone();
        let needs_person =
            progress.steps().any(|(_, step)| step.stop().is_some_and(|cause| !cause.is_pause()));
        let state = state.unwrap_or(if progress.steps_done() == progress.plan.steps.len() {
            RunState::Done
        } else if needs_person {
            RunState::NeedsPerson
        } else {
            RunState::Paused
        });
        let reason = self.trouble.get().cloned();
        self.report(EventKind::RunEnded {
            state,
            reason,
            gone: progress.gone(),
            left_behind: progress.left_behind(),
            orphans: progress.orphans.clone(),
            renewed: progress.renewed(),
        });
        self.progress.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
