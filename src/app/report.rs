//! The record of a run, for the morning after.

use jiff::Timestamp;
use serde::Serialize;

use super::{App, change::check_journal};
use crate::model::{
    Accepted, Action, Address, Caution, Error, FORMAT, IdMap, Identity, Progress, Rollback, RunId,
    RunState, Step, StepId, StepProgress, StepState, Subject, Summary, Undo, Verb, text,
};

#[derive(Serialize)]
pub struct Report {
    format: u32,
    pub run: RunId,
    pub state: RunState,
    pub verb: Verb,
    pub title: String,
    pub targets: Vec<Subject>,
    pub by: String,
    pub resumed_by: Vec<String>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub reason: Option<String>,
    pub identities: Vec<Identity>,
    pub cautions: Vec<Caution>,
    /// Every pattern that was accepted, when the run began or later.
    pub accepted: Accepted,
    pub steps: Vec<StepReport>,
    pub gone: Vec<Address>,
    pub left_behind: Vec<String>,
    pub renewed: IdMap,
    /// The command that undoes it, if it changed anything that can come back.
    pub restore: Option<String>,
    pub restored_by: Vec<RunId>,
    pub hand_over: Vec<String>,
    pub rollbacks: Vec<Rollback>,
    /// The commands that show which version the edge serves.
    pub checks: Vec<String>,
}

#[derive(Serialize)]
pub struct StepReport {
    pub id: StepId,
    pub action: Action,
    pub address: Address,
    pub summary: String,
    pub undo: Undo,
    pub production: bool,
    pub state: String,
    pub note: String,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// The vendor's ids for what its writes began.
    pub operations: Vec<String>,
}

impl App {
    /// It needs only the run's folder, and no credentials.
    pub fn report(&self, run: &str) -> Result<Report, Error> {
        let folder = self.store.find(run)?;
        let (progress, name) = (folder.progress()?, self.store.name_of(&folder));
        check_journal(&folder, &progress)?;
        let plan = &progress.plan;
        let Summary { gone, left_behind, new_ids, checks, .. } = progress.summary();
        Ok(Report {
            format: FORMAT,
            run: progress.id.clone(),
            state: progress.state,
            verb: plan.verb,
            title: plan.title(),
            targets: plan.targets.clone(),
            by: progress.by.clone(),
            resumed_by: progress.resumed_by.clone(),
            started_at: progress.started,
            ended_at: progress.ended,
            reason: plan.reason.clone(),
            identities: plan.identities.clone(),
            cautions: plan.cautions.clone(),
            accepted: progress.accepted.clone(),
            steps: progress.steps().map(step_report).collect(),
            gone,
            left_behind,
            renewed: new_ids,
            restore: progress
                .is_restorable()
                .then(|| format!("unmoor restore {}", text::shell_word(&name))),
            restored_by: self
                .restores_of(&progress.id)?
                .into_iter()
                .map(|restore: Progress| restore.id)
                .collect(),
            hand_over: Self::hand_over(&progress),
            rollbacks: plan.rollbacks.clone(),
            checks,
        })
    }
}

fn step_report((step, now): (&Step, &StepProgress)) -> StepReport {
    let (state, note) = match &now.state {
        StepState::Pending => ("not started".into(), String::new()),
        StepState::Working => ("working".into(), String::new()),
        StepState::Waiting(wait) => ("waiting".into(), wait.to_string()),
        StepState::Done(outcome) => ("done".into(), outcome.note.clone()),
        StepState::Stopped(cause, reason) => (cause.to_string(), reason.clone()),
    };
    StepReport {
        id: step.id.clone(),
        action: step.action,
        address: step.address.clone(),
        summary: step.summary.clone(),
        undo: step.undo,
        production: step.production,
        state,
        note,
        started_at: now.started,
        ended_at: now.ended,
        operations: now.operations().map(str::to_owned).collect(),
    }
}
