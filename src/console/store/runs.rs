//! Every run that the console knows: its own as they happen, and others' from their journals.

use std::{cmp::Reverse, collections::HashSet, path::PathBuf};

use crate::{
    console::Ticket,
    model::{Address, Event, Gap, Progress, RunId, RunState},
};

pub struct Run {
    pub progress: Progress,
    pub backup: PathBuf,
    /// Set while this console drives it.
    pub driver: Option<Ticket>,
    /// Whether this console has ever driven it.
    pub is_ours: bool,
}

impl Run {
    /// Unfinished, with nobody working on it.
    pub fn is_stopped(&self) -> bool {
        self.driver.is_none()
            && matches!(self.progress.state, RunState::Paused | RunState::NeedsPerson)
    }

    /// `2 of 4 steps`.
    pub fn position(&self) -> String {
        let steps = crate::model::text::count(self.progress.plan.steps.len(), "step");
        format!("{} of {steps}", self.progress.steps_done())
    }
}

#[derive(Default)]
pub struct RunBook {
    /// Newest first.
    runs: Vec<Run>,
    /// The starts, resumes and abandons that have not yet sent their final result.
    driving: HashSet<Ticket>,
    pub gaps: Vec<Gap>,
    pub revision: u64,
}

impl RunBook {
    pub fn iter(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter()
    }

    pub fn get(&self, id: &RunId) -> Option<&Run> {
        self.runs.iter().find(|run| run.progress.id == *id)
    }

    fn get_mut(&mut self, id: &RunId) -> Option<&mut Run> {
        self.revision += 1;
        self.runs.iter_mut().find(|run| run.progress.id == *id)
    }

    pub fn is_driving(&self) -> bool {
        !self.driving.is_empty()
    }

    /// Whether a run of this console has yet to finish with the object.
    pub fn is_polling(&self, object: &Address) -> bool {
        self.runs.iter().filter(|run| run.driver.is_some()).any(|run| {
            let mut open =
                run.progress.steps().filter(|(_, it)| !it.is_done() && it.stop().is_none());
            open.any(|(step, _)| step.object == *object)
        })
    }

    pub fn any_runs_elsewhere(&self) -> bool {
        self.runs.iter().any(|run| run.driver.is_none() && run.progress.state == RunState::Running)
    }

    pub fn expect(&mut self, ticket: Ticket) {
        self.driving.insert(ticket);
    }

    /// A listing may predate the latest events, so it never replaces newer progress.
    pub fn list(&mut self, listed: Vec<(Progress, PathBuf)>, gaps: Vec<Gap>) {
        let latest = |progress: &Progress| progress.log.back().map(|line| line.at);
        let ids: HashSet<_> = listed.iter().map(|(progress, _)| progress.id.clone()).collect();
        self.runs.retain(|run| run.is_ours || ids.contains(&run.progress.id));
        for (progress, backup) in listed {
            match self.get_mut(&progress.id) {
                Some(run) if run.driver.is_some() || latest(&run.progress) > latest(&progress) => {}
                Some(run) => run.progress = progress,
                None => self.runs.push(Run { progress, backup, driver: None, is_ours: false }),
            }
        }
        self.gaps = gaps;
        self.sort();
    }

    pub fn begin(&mut self, ticket: Ticket, progress: Progress, backup: PathBuf) {
        self.runs.retain(|run| run.progress.id != progress.id);
        self.runs.push(Run { progress, backup, driver: Some(ticket), is_ours: true });
        self.sort();
    }

    pub fn apply(&mut self, event: &Event) {
        if let Some(run) = self.get_mut(&event.run) {
            run.progress.apply(event);
        }
    }

    /// Whether the ticket had got as far as driving a run.
    pub fn end(&mut self, ticket: Ticket, last: Option<&Progress>) -> bool {
        self.driving.remove(&ticket);
        if let Some(last) = last
            && let Some(run) = self.get_mut(&last.id)
        {
            run.progress = last.clone();
        }
        self.runs.iter_mut().any(|run| run.driver.take_if(|driver| *driver == ticket).is_some())
    }

    fn sort(&mut self) {
        self.revision += 1;
        self.runs.sort_by_key(|run| {
            Reverse(run.progress.started.unwrap_or(run.progress.plan.created_at))
        });
    }
}
