//! Each promise in `docs/runs.md`, stated once and tried on every kind. A new kind joins in `kinds.rs`.

mod kinds;
mod reading;
mod restoring;
mod soaking;
mod users;

use std::sync::atomic::{AtomicBool, Ordering};

use unmoor::{
    app,
    model::{Event, EventKind, Progress, RunState, Step},
    sandbox::{Estate, Fault, Permission},
};

use self::kinds::{KINDS, Kind, OTHER_GROUP};
use crate::proof::{
    baseline::Baseline,
    is_chosen,
    trial::{Cue, Trial, assert_done, log},
    try_each,
    workflows::Workflow,
};

/// Tries a promise on each kind that has the part which it needs.
fn on_kinds_with<P>(part: impl Fn(&Kind) -> Option<P> + Sync, promise: impl Fn(&Kind, P) + Sync) {
    let kinds = KINDS.into_iter().filter(|kind| part(kind).is_some()).filter(is_chosen);
    try_each(&kinds.collect::<Vec<_>>(), |kind| promise(kind, part(kind).unwrap()));
}

fn on_every_kind(promise: impl Fn(&Kind) + Sync) {
    on_kinds_with(|_| Some(()), |kind, ()| promise(kind));
}

impl Kind {
    fn workflow(&self) -> Workflow {
        self.doing(self.removal())
    }

    /// A hostname keeps its edge hostname, without which it could not be restored.
    fn removal(&self) -> String {
        match self.address.strip_prefix("hostname/") {
            Some(name) => format!("retire {name} --except edge-hostname/{name}.edgekey.net"),
            None => format!("delete {self}"),
        }
    }

    fn doing(&self, command: String) -> Workflow {
        Workflow {
            name: self.address,
            arrange: self.arrange,
            command: command.leak(),
            terraform: Vec::new,
            has_restore: self.is_restorable,
            is_restore: false,
        }
    }

    fn deletion(&self) -> Baseline {
        Baseline::of(&self.workflow())
    }

    fn restoration(&self) -> Baseline {
        Baseline::of(&Workflow { is_restore: true, ..self.workflow() })
    }

    fn exists_in(&self, trial: &Trial) -> bool {
        trial.snapshot().has(self.address)
    }
}

/// Runs the saved plan, and calls `meanwhile` as the first such step starts.
fn run_with(
    trial: &Trial,
    is_it: impl Fn(&Step) -> bool + Sync,
    meanwhile: impl Fn() + Sync,
) -> Progress {
    let plan = app::load_plan(&trial.rig.path("plan.json")).unwrap();
    let has_come = AtomicBool::new(false);
    let watch = |event: &Event| {
        if let EventKind::StepStarted { step } = &event.what
            && plan.steps.iter().any(|it| it.id == *step && is_it(it))
            && !has_come.swap(true, Ordering::Relaxed)
        {
            meanwhile();
        }
        Cue::GoOn
    };
    let ended = trial.start(watch).unwrap();
    assert!(has_come.into_inner(), "no such step started: {}", log(&ended));
    ended
}

#[track_caller]
fn assert_stopped(ended: &Progress) {
    assert_eq!(ended.state, RunState::NeedsPerson, "{}", log(ended));
}

#[test]
fn an_edit_after_the_backup_stops_the_delete() {
    on_every_kind(|kind| {
        let trial = Trial::of(&kind.workflow());
        let edit = || trial.rig.sandbox.edit(kind.edit);
        assert_stopped(&run_with(&trial, |step| step.action.writes(), edit));
        assert!(kind.exists_in(&trial));
    });
}

#[test]
fn what_moves_to_another_group_is_followed_or_left() {
    on_kinds_with(
        |kind| kind.relocate,
        |kind, relocate| {
            let mut trial = Trial::of(&kind.workflow());
            trial.rig.replies_beyond_spec = true;
            trial.rig.sandbox.edit(|estate: &mut Estate| {
                estate.group(OTHER_GROUP, "Other", &Permission::all());
                relocate(estate);
            });
            // A read that names the old group finds nothing there.
            let under_the_old =
                Fault::on("*", &format!("{}*", kind.path)).query("groupId=grp_1000");
            trial.rig.sandbox.inject(under_the_old.missing().always());
            let ended = trial.start(|_| Cue::GoOn).unwrap();
            if kind.exists_in(&trial) {
                assert_stopped(&ended);
                assert_eq!(ended.gone(), []);
            }
        },
    );
}

#[test]
#[ignore = "long: it tries every kind"]
fn a_page_from_a_proxy_is_no_answer_to_a_write() {
    on_every_kind(|kind| {
        let baseline = kind.deletion();
        let mut trial = baseline.planned.fork();
        trial.rig.replies_beyond_spec = true;
        for write in baseline.running.iter().filter(|seen| seen.is_write()) {
            trial.rig.sandbox.inject(Fault::on(write.method.as_str(), &write.path).garbage());
        }
        assert_done(trial.start(|_| Cue::GoOn));
        trial.outcome(false).assert_equals(&baseline.outcome);
    });
}

#[test]
fn an_old_unfamiliar_status_on_staging_does_not_hold_up_production() {
    on_kinds_with(
        |kind| kind.networks,
        |kind, networks| {
            let mut trial = Trial::on(|estate| {
                (kind.arrange)(estate);
                (networks.blur_history)(estate);
            });
            trial.rig.replies_beyond_spec = true;
            trial.plan(&format!("rollback {kind} --network production")).exits(0);
            assert_done(trial.start(|_| Cue::GoOn));
            assert_ne!(
                trial.snapshot().essence(kind.address),
                trial.original.essence(kind.address)
            );
        },
    );
}
