//! What a run has come to, as the console, the command line and the report all tell it.

use super::{Address, IdMap, Progress, Rollback, RunState, Step, StepState, Stop};

pub struct Summary<'a> {
    pub gone: Vec<Address>,
    pub left_behind: Vec<String>,
    /// Only the objects whose address has changed.
    pub new_ids: IdMap,
    pub stopped: Vec<StoppedStep<'a>>,
    pub not_started: Vec<&'a Step>,
    pub has_backup: bool,
    /// After a rollback, the commands that show which version the edge serves.
    pub checks: Vec<String>,
    pub next: Next,
}

pub struct StoppedStep<'a> {
    pub step: &'a Step,
    pub cause: Stop,
    pub reason: &'a str,
}

/// What the operator should do about a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Wait,
    Nothing,
    Resume,
    /// Mend the cause and resume, or abandon it.
    Mend,
    /// Something changed under it, so look, plan again and abandon it.
    PlanAgain,
}

impl Progress {
    pub fn summary(&self) -> Summary<'_> {
        let mut stopped = Vec::new();
        let mut not_started = Vec::new();
        for (step, progress) in self.steps() {
            match &progress.state {
                StepState::Stopped(cause, reason) => {
                    stopped.push(StoppedStep { step, cause: *cause, reason })
                }
                StepState::Pending => not_started.push(step),
                _ => {}
            }
        }
        let next = match self.state {
            RunState::Running => Next::Wait,
            RunState::Done | RunState::Abandoned => Next::Nothing,
            RunState::Paused => Next::Resume,
            RunState::NeedsPerson if stopped.iter().any(|it| it.cause == Stop::Changed) => {
                Next::PlanAgain
            }
            RunState::NeedsPerson => Next::Mend,
        };
        let mut new_ids = self.renewed();
        new_ids.0.retain(|old, new| old != new);
        Summary {
            gone: self.gone(),
            left_behind: self.left_behind(),
            new_ids,
            stopped,
            not_started,
            has_backup: self.steps().any(|(_, step)| step.saved().next().is_some()),
            checks: match self.state {
                RunState::Done => self.plan.rollbacks.iter().filter_map(Rollback::curl).collect(),
                _ => Vec::new(),
            },
            next,
        }
    }
}
