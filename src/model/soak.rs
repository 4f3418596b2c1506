//! The waiting time between taking something off and deleting it.

use std::{collections::BTreeMap, time::Duration};

use jiff::Timestamp;

use super::{Address, Progress, RunId, RunState, Step, StepState, Stop, text};

/// A run that waits for its date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Soak {
    pub run: RunId,
    /// When the run paused.
    pub since: Timestamp,
    pub due: Timestamp,
}

impl Soak {
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.due <= now
    }

    /// `off 3d, due 9 Jan`, or `off 15d, due now`.
    pub fn describe(&self, now: Timestamp) -> String {
        let due = match text::elapsed(now, self.due) {
            Duration::ZERO => "now".into(),
            left if left < super::DAY => format!("in {}", text::age(left)),
            _ => self.due.strftime("%-d %b").to_string(),
        };
        format!("off {}, due {due}", text::age(text::elapsed(self.since, now)))
    }
}

/// The objects that are off and will be deleted when their run is due.
pub type Soaking = BTreeMap<Address, Soak>;

pub fn soaking<'a>(runs: impl IntoIterator<Item = &'a Progress>) -> Soaking {
    let mut objects = Soaking::new();
    for run in runs {
        objects.extend(run.soaking_steps().map(|(step, soak)| (step.address.clone(), soak)));
    }
    objects
}

impl Progress {
    fn soak_from(&self, since: Timestamp) -> Option<Soak> {
        let due = since.checked_add(self.plan.soak()?).unwrap_or(Timestamp::MAX);
        Some(Soak { run: self.id.clone(), since, due })
    }

    /// The soak that a step has been held for, whether or not that is over.
    pub fn soak_of(&self, step: &Step) -> Option<Soak> {
        self.soak_from(self.step(&step.id)?.1.held_at?)
    }

    fn soaking_steps(&self) -> impl Iterator<Item = (&Step, Soak)> {
        let held = self.steps().filter(|(_, now)| now.started.is_none() && !self.state.is_over());
        held.filter_map(|(step, now)| Some((step, self.soak_from(now.held_at?)?)))
    }

    /// The soak that is due first, while there is one.
    pub fn soak(&self) -> Option<Soak> {
        self.soaking_steps().map(|(_, soak)| soak).min_by_key(|soak| soak.due)
    }

    /// When its soak ends or ended. `None` until it has paused for one.
    pub fn due_at(&self) -> Option<Timestamp> {
        let past = || self.soak_from(self.steps().filter_map(|(_, now)| now.held_at).max()?);
        self.soak().or_else(past).map(|soak| soak.due)
    }

    /// Whether resuming it could do nothing but end its soak.
    pub fn only_soaks(&self) -> bool {
        let is_idle = |step: &Step, state: &StepState| match state {
            StepState::Done(_) | StepState::Stopped(Stop::Held, _) => true,
            StepState::Pending => !step.needs.iter().all(|need| self.is_done(need)),
            _ => false,
        };
        self.soak().is_some() && self.steps().all(|(step, now)| is_idle(step, &now.state))
    }

    /// Whether `resume --due` takes it up: a soak is over, and nothing is driving the run. One that
    /// has stopped for a person is left to that person, unless another of its soaks is over.
    pub fn is_due(&self, now: Timestamp) -> bool {
        match self.state {
            RunState::Paused => self.due_at().is_some_and(|due| due <= now),
            RunState::NeedsPerson => self.soak().is_some_and(|soak| soak.is_due(now)),
            RunState::Running | RunState::Done | RunState::Abandoned => false,
        }
    }
}
