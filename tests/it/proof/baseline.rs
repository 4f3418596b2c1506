//! A workflow's undisturbed run, and what a disturbed one must have in common with it.

use std::collections::BTreeSet;

use serde_json::Value;
use unmoor::{
    model::{Progress, RunState, Undo},
    sandbox::Recorded,
};

use super::{
    trial::{Cue, Outcome, Trial, assert_done, log},
    workflows::Workflow,
};

/// A backup's files: each one's object, name and checksum.
type Manifest = BTreeSet<[String; 3]>;

pub struct Baseline {
    pub workflow: Workflow,
    pub command: String,
    /// Planned, and never run itself.
    pub planned: Trial,
    pub planning: Vec<Recorded>,
    pub running: Vec<Recorded>,
    pub journal: Vec<Value>,
    pub outcome: Outcome,
    /// Whether a restore of it brings everything back.
    pub is_undoable: bool,
    manifest: Manifest,
}

impl Baseline {
    pub fn of(workflow: &Workflow) -> Self {
        let mut planned = Trial::on(workflow.arrange);
        let command = planned.lead_up_to(workflow);
        // A fork has nothing cached, so it sends what a cell's own planning will.
        let mut trial = planned.fork();
        trial.plan(&command).exits(0);
        let planning = trial.rig.sandbox.requests();
        planned.adopt_plan_of(&trial);

        let trial = planned.fork();
        let done = assert_done(trial.start(|_| Cue::GoOn));
        let outcome = trial.outcome(false);
        if workflow.is_restore {
            outcome.estate.assert_equivalent(&trial.original);
        } else {
            let message = "the snapshot misses what the workflow changes";
            assert_ne!(outcome.estate, trial.original, "{message}");
        }
        let is_permanent = done.plan.steps.iter().any(|step| step.undo == Undo::Permanent);
        Self {
            workflow: *workflow,
            command,
            planning,
            running: trial.requests(),
            journal: trial.journal(),
            is_undoable: workflow.has_restore && !is_permanent,
            manifest: manifest(&trial),
            outcome,
            planned,
        }
    }

    /// However the run has ended, and once more after a resume: it has doubled no write, claims
    /// nothing that is not so, and has deleted nothing that it cannot account for.
    #[track_caller]
    pub fn assert_honest(&self, trial: &mut Trial, ended: Progress) {
        self.assert_claims_hold(trial, &ended);
        if ended.state != RunState::Done {
            let resumed = trial.resume(&ended.id.0).unwrap();
            self.assert_claims_hold(trial, &resumed);
        }
        self.assert_nothing_is_lost(trial);
    }

    #[track_caller]
    fn assert_claims_hold(&self, trial: &Trial, ended: &Progress) {
        // It shows only if an assertion fails.
        println!("{}: {}", self.workflow, log(ended));
        let outcome = trial.outcome(false);
        outcome.assert_doubles_nothing(&self.outcome);
        for gone in ended.gone() {
            assert!(!outcome.estate.has(gone.as_str()), "{gone} is said to be gone, and is not");
        }
        if ended.state == RunState::Done {
            outcome.estate.assert_equivalent(&self.outcome.estate);
        }
    }

    /// A backup that differs from the undisturbed one must have the same files, and restore as well.
    #[track_caller]
    fn assert_nothing_is_lost(&self, trial: &mut Trial) {
        let (now, saved) = (trial.snapshot(), manifest(trial));
        let is_deleted = |object: &str| trial.original.has(object) && !now.has(object);
        let missed: Vec<_> =
            self.manifest.difference(&saved).filter(|[object, ..]| is_deleted(object)).collect();
        for [object, name, _] in &missed {
            let is_saved = saved.iter().any(|it| it[0] == *object && it[1] == *name);
            assert!(is_saved, "{object} is deleted, and its backup lacks {name}");
        }
        if !missed.is_empty() && self.is_undoable && !self.workflow.is_restore {
            trial.rig.sandbox.clear_faults();
            trial.restore(&trial.id()).exits(0);
            trial.snapshot().assert_equivalent(&trial.original);
        }
    }
}

fn manifest(trial: &Trial) -> Manifest {
    let Ok(text) = std::fs::read(trial.folder().join("backup/manifest.json")) else {
        return Manifest::new();
    };
    let manifest: Value = serde_json::from_slice(&text).unwrap();
    let entry =
        |file: &Value| ["object", "name", "sha256"].map(|it| file[it].as_str().unwrap().into());
    manifest["files"].as_array().unwrap().iter().map(entry).collect()
}
