//! Every run that the console knows: its own as they happen, and others' from their journals.

use std::{cmp::Reverse, collections::HashSet};

use crate::{
    console::Ticket,
    model::{Address, Event, Gap, Progress, RunId, RunState},
};

pub struct Run {
    pub progress: Progress,
    /// Set while this console drives it.
    pub driver: Option<Ticket>,
    /// Whether this console has ever driven it.
    pub is_ours: bool,
    /// Whether it was begun in the account on screen, which its plan may also show.
    pub began_here: bool,
}

impl Run {
    /// Unfinished, with nobody working on it.
    pub fn is_stopped(&self) -> bool {
        self.driver.is_none()
            && matches!(self.progress.state, RunState::Paused | RunState::NeedsPerson)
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

    pub fn expect(&mut self, ticket: Ticket) {
        self.driving.insert(ticket);
    }

    /// Takes a run as its journal has it, unless this console knows as much already. Gives the
    /// state that it had before.
    pub fn adopt(&mut self, progress: Progress) -> Option<RunState> {
        let latest = |progress: &Progress| progress.log.back().map(|line| line.at);
        let Some(run) = self.get_mut(&progress.id) else {
            self.runs.push(Run { progress, driver: None, is_ours: false, began_here: false });
            self.sort();
            return None;
        };
        let is_known = latest(&run.progress) > latest(&progress) || run.progress == progress;
        if run.driver.is_some() || is_known {
            return None;
        }
        Some(std::mem::replace(&mut run.progress, progress).state)
    }

    pub fn remove(&mut self, removed: &[RunId]) {
        self.runs.retain(|run| run.is_ours || !removed.contains(&run.progress.id));
        self.revision += 1;
    }

    pub fn begin(&mut self, ticket: Ticket, progress: Progress) {
        self.runs.retain(|run| run.progress.id != progress.id);
        self.runs.push(Run { progress, driver: Some(ticket), is_ours: true, began_here: true });
        self.sort();
    }

    pub fn leave_account(&mut self) {
        for run in &mut self.runs {
            run.began_here = false;
        }
    }

    /// For a run that no process has taken over.
    pub fn orphan(&mut self, ticket: Ticket) {
        let run = self.runs.iter_mut().find(|run| run.driver == Some(ticket));
        if let Some(run) = run.filter(|run| run.progress.state == RunState::Running) {
            run.progress.orphan();
        }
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
