//! One workflow on a sandbox of its own, run in this process so that it can die at an exact point.
//!
//! The vendor's operations move on only when every running step is waiting. So each is seen in
//! flight, and a run has the same events however busy the machine is.

use std::{
    collections::{BTreeMap, HashSet},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    path::PathBuf,
    sync::Mutex,
    time::Duration,
};

use serde_json::Value;
use tokio_util::sync::CancellationToken;
use unmoor::{
    app::{self, App, Flags, Freshness, Prepared},
    model::{Error, Event, EventKind, Progress, RunState, StepId, Terms},
    sandbox::{Estate, Fault, Recorded, Sandbox},
};

use super::{copy_folder, replace_in_plans, snapshot::Snapshot, workflows::Workflow};
use crate::{
    harness::{Ran, Rig},
    terraform,
};

pub const CONSENT: &str = "--yes --allow-production";
pub const WARNINGS: &str = "--accept 'warning:*'";
/// What any plan may ask for, short of accepting a gap.
pub const CHOICES: &str =
    "--notify oncall@example.com --accept 'warning:*' --accept 'traffic:*' --accept 'draft:*'";
const TIME_SCALE: &str = "0.002";
/// Only a run that is stuck waits this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// What a watcher wants after an event.
#[derive(Clone, Copy, PartialEq)]
pub enum Cue {
    GoOn,
    Interrupt,
    Die,
}

struct Death;

pub struct Trial {
    pub rig: Rig,
    /// The estate before any command.
    pub original: Snapshot,
    /// Cancelling it ends the run as a dead process would: no further event, request or tidy-up.
    pub kill: CancellationToken,
    /// How many requests came before the run under trial.
    earlier: usize,
    /// The run that the one under trial restores.
    pub undone: Option<String>,
    cancels: bool,
}

/// How a run left the vendor.
#[derive(Clone)]
pub struct Outcome {
    pub estate: Snapshot,
    /// How often each write was accepted.
    accepted: BTreeMap<String, usize>,
    refused: HashSet<String>,
}

impl Outcome {
    /// Each user stages DNS changes in a list of their own, so a colleague has to stage them again.
    pub fn forget_private_drafts(&mut self) {
        self.accepted
            .retain(|write, _| !write.contains("/changelists") || write.ends_with("/submit"));
    }

    /// A second restore makes its own copy of a holder's version, and leaves the first one inactive.
    pub fn forget_property_drafts(&mut self) {
        let is_draft = |write: &str| write.ends_with("/versions") || write.ends_with("/rules");
        self.accepted.retain(|write, _| !(write.contains("/papi/") && is_draft(write)));
    }

    /// A change list that was discarded may be opened and staged again.
    #[track_caller]
    pub fn assert_doubles_nothing(&self, undisturbed: &Self) {
        let mut own = self.clone();
        own.forget_private_drafts();
        for (write, count) in own.accepted {
            let expected = undisturbed.accepted.get(&write).copied().unwrap_or_default();
            assert!(count <= expected, "{write} was accepted {count} times, not {expected}");
        }
    }

    #[track_caller]
    pub fn assert_equals(&self, expected: &Self) {
        assert_eq!(self.accepted, expected.accepted, "a write was doubled or left out");
        assert!(
            self.refused.is_subset(&expected.refused),
            "the vendor had to refuse {:?}",
            self.refused
        );
        self.estate.assert_equals(&expected.estate);
    }
}

impl Trial {
    pub fn on(arrange: impl FnOnce(&mut Estate)) -> Self {
        let mut rig = Rig::with(|estate| {
            estate.propagation.time = Duration::ZERO;
            estate.freeze();
            arrange(estate);
        });
        rig.set("UNMOOR_TIME_SCALE", TIME_SCALE);
        let original = rig.sandbox.edit(|estate| Snapshot::of(estate));
        Self {
            rig,
            original,
            kill: CancellationToken::new(),
            earlier: 0,
            undone: None,
            cancels: false,
        }
    }

    /// Everything up to the saved plan.
    pub fn of(workflow: &Workflow) -> Self {
        let mut trial = Self::on(workflow.arrange);
        let command = trial.lead_up_to(workflow);
        trial.plan(&command).exits(0);
        trial
    }

    /// The same estate, plan and earlier runs on another sandbox, which is quicker than making them again.
    pub fn fork(&self) -> Self {
        let mut rig =
            Rig::on(Sandbox::start(self.rig.sandbox.edit(|estate| estate.clone())).unwrap());
        rig.set("UNMOOR_TIME_SCALE", TIME_SCALE);
        for name in
            ["plan.json", "terraform.json"].into_iter().filter(|it| self.rig.path(it).exists())
        {
            std::fs::copy(self.rig.path(name), rig.path(name)).unwrap();
        }
        if self.undone.is_some() {
            copy_folder(&self.rig.path("state/runs"), &rig.path("state/runs"));
        }
        replace_in_plans(&rig.path(""), &self.rig.sandbox.host(), &rig.sandbox.host());
        let (original, undone) = (self.original.clone(), self.undone.clone());
        Self {
            rig,
            original,
            kill: CancellationToken::new(),
            earlier: 0,
            undone,
            cancels: self.cancels,
        }
    }

    pub fn adopt_plan_of(&self, fork: &Self) {
        let plan = std::fs::read_to_string(fork.rig.path("plan.json")).unwrap();
        self.rig
            .write("plan.json", plan.replace(&fork.rig.sandbox.host(), &self.rig.sandbox.host()));
    }

    /// Runs whatever comes before the command under trial, and gives that command.
    pub fn lead_up_to(&mut self, workflow: &Workflow) -> String {
        self.cancels = workflow.command.starts_with("cancel");
        self.rig.write("terraform.json", terraform::plan(&(workflow.terraform)()).to_string());
        if !workflow.is_restore {
            return workflow.command.into();
        }
        self.plan(workflow.command).exits(0);
        self.finish_for_restore()
    }

    /// Runs the saved plan, and gives the command that restores it.
    pub fn finish_for_restore(&mut self) -> String {
        let undone = assert_done(self.start(|_| Cue::GoOn)).id.0;
        self.earlier = self.rig.sandbox.requests().len();
        format!("restore {}", self.undone.insert(undone))
    }

    /// Saves the command's plan as `plan.json`.
    pub fn plan(&mut self, command: &str) -> Ran {
        let ran = self.rig.run(&format!("{command} {CHOICES} --out plan.json"));
        self.earlier = self.rig.sandbox.requests().len();
        ran
    }

    /// Plans and runs a restore in another process.
    pub fn restore(&mut self, run: &str) -> Ran {
        self.rig.sandbox.edit(Estate::release);
        self.rig.run(&format!("restore {run} {CHOICES} {CONSENT} --timeout 30s"))
    }

    #[track_caller]
    pub fn abandon(&self) {
        let app = self.rig.app(Flags::default());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let ended = runtime.block_on(app.abandon(&self.id(), &|_| ())).unwrap();
        assert_eq!(ended.state, RunState::Abandoned, "{}", log(&ended));
    }

    pub fn snapshot(&self) -> Snapshot {
        self.finish_operations();
        self.rig.sandbox.edit(|estate| Snapshot::of(estate))
    }

    /// `None` if it died.
    pub fn start(&self, watch: impl Fn(&Event) -> Cue + Send + Sync) -> Option<Progress> {
        let plan = app::load_plan(&self.rig.path("plan.json")).unwrap();
        self.drive(
            async |app| app.start(&plan, terms(), Freshness::JustPlanned).await,
            watch,
            &self.kill,
        )
    }

    pub fn resume(&self, run: &str) -> Option<Progress> {
        self.drive(
            async |app| app.resume(run, terms()).await,
            |_| Cue::GoOn,
            &CancellationToken::new(),
        )
    }

    fn drive(
        &self,
        open: impl AsyncFnOnce(&App) -> Result<Prepared, Error>,
        watch: impl Fn(&Event) -> Cue + Send + Sync,
        kill: &CancellationToken,
    ) -> Option<Progress> {
        let (interrupt, busy) = (CancellationToken::new(), Mutex::new(HashSet::new()));
        let listener = |event: &Event| match watch(event) {
            Cue::GoOn => self.pace_vendor(&event.what, &mut busy.lock().unwrap()),
            Cue::Interrupt => interrupt.cancel(),
            // Unlike a panic, this prints nothing.
            Cue::Die => resume_unwind(Box::new(Death)),
        };
        let run = async {
            let app = self.rig.app(Flags::default());
            let run = open(&app).await.unwrap();
            let name = app.name_of(&run);
            let ended = kill.run_until_cancelled(run.drive(&interrupt, &listener)).await?.unwrap();
            if !ended.only_soaks() {
                return Some(ended);
            }
            // A soak is seen through, so that mishaps strike on both sides of it.
            let run = app.resume(&name, terms()).await.unwrap();
            kill.run_until_cancelled(run.drive(&interrupt, &listener)).await.map(Result::unwrap)
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        match catch_unwind(AssertUnwindSafe(|| runtime.block_on(run))) {
            Err(cause) if !cause.is::<Death>() => resume_unwind(cause),
            ended => ended.ok().flatten(),
        }
    }

    fn pace_vendor(&self, what: &EventKind, busy: &mut HashSet<StepId>) {
        let Some(step) = what.step() else { return };
        match what {
            EventKind::PollDue { .. }
            | EventKind::StepDone { .. }
            | EventKind::StepStopped { .. } => busy.remove(step),
            _ => busy.insert(step.clone()),
        };
        if what.is_disposable() && busy.is_empty() && !self.awaits_cancel() {
            self.finish_operations();
        }
    }

    /// An activation that ended first would leave nothing to cancel.
    fn awaits_cancel(&self) -> bool {
        self.cancels
            && self.rig.sandbox.writes().iter().all(|write| write.injected)
            && self.rig.sandbox.edit(|estate| Snapshot::of(estate)) == self.original
    }

    /// For a run in another process, whose events cannot pace the vendor.
    pub fn unleash_vendor(&self) {
        if self.cancels {
            // Until then there must be something to cancel.
            self.rig.sandbox.inject(Fault::on("DELETE", "*").after(Estate::release));
        } else {
            self.rig.sandbox.edit(Estate::release);
        }
    }

    pub fn finish_operations(&self) {
        self.rig.sandbox.edit(Estate::release);
        self.rig.sandbox.edit(Estate::freeze);
    }

    /// The run under trial, once it has a folder.
    pub fn run(&self) -> Option<Progress> {
        let (runs, gaps) = self.rig.app(Flags::default()).runs().unwrap();
        assert!(gaps.is_empty(), "{gaps:?}");
        runs.into_iter().find(|run| Some(&run.id.0) != self.undone.as_ref())
    }

    pub fn id(&self) -> String {
        self.run().unwrap().id.0
    }

    pub fn folder(&self) -> PathBuf {
        self.rig.path("state/runs").join(self.id())
    }

    /// The journal's whole lines.
    pub fn journal(&self) -> Vec<Value> {
        let journal = std::fs::read_to_string(self.folder().join("journal.jsonl")).unwrap();
        let whole = journal.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// What the run under trial has sent.
    pub fn requests(&self) -> Vec<Recorded> {
        self.rig.sandbox.requests().split_off(self.earlier)
    }

    /// `injected_acted` is whether a write whose reply a fault replaced took effect.
    pub fn outcome(&self, injected_acted: bool) -> Outcome {
        let estate = self.snapshot();
        let mut outcome = Outcome { estate, accepted: BTreeMap::new(), refused: HashSet::new() };
        for write in self.requests().iter().filter(|seen| seen.is_write()) {
            let name = format!("{} {}", write.method, write.path);
            if write.injected && !injected_acted {
                continue;
            } else if write.injected || write.status() < Some(400) {
                *outcome.accepted.entry(name).or_default() += 1;
            } else {
                outcome.refused.insert(name);
            }
        }
        outcome
    }
}

pub fn log(run: &Progress) -> String {
    run.log.iter().map(|line| format!("\n  {}", line.news)).collect()
}

fn terms() -> Terms {
    Terms { timeout: PATIENCE, ends_soak: true, ..Terms::default() }
}

#[track_caller]
pub fn assert_done(ended: Option<Progress>) -> Progress {
    let progress = ended.expect("the run died");
    assert_eq!(progress.state, RunState::Done, "{}", log(&progress));
    progress
}
