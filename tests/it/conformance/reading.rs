//! One read is not proof.

use std::time::Duration;

use unmoor::{
    model::{RunState, Step},
    sandbox::{Estate, Fault, Misreads},
};

use super::{on_every_kind, on_kinds_with, run_with};
use crate::proof::trial::{Cue, Trial, assert_done, log};

#[test]
#[ignore = "long: it tries every kind"]
fn a_stray_404_at_the_start_of_any_step_loses_nothing_and_proves_nothing() {
    on_every_kind(|kind| {
        let baseline = kind.deletion();
        let plan = unmoor::app::load_plan(&baseline.planned.rig.path("plan.json")).unwrap();
        for step in &plan.steps {
            let mut trial = baseline.planned.fork();
            trial.rig.replies_beyond_spec = true;
            let stray = || trial.rig.sandbox.inject(Fault::on("GET", kind.path).missing());
            let ended = run_with(&trial, |it: &Step| it.id == step.id, stray);
            baseline.assert_honest(&mut trial, ended);
        }
    });
}

#[test]
fn a_stray_404_at_planning_is_not_already_gone() {
    on_every_kind(|kind| {
        let mut trial = Trial::on(kind.arrange);
        trial.rig.replies_beyond_spec = true;
        trial.rig.sandbox.inject(Fault::on("GET", kind.path).missing());
        if trial.plan(&format!("{} --if-exists", kind.removal())).code == Some(0) {
            let ended = trial.start(|_| Cue::GoOn).unwrap();
            assert!(ended.state != RunState::Done || !kind.exists_in(&trial), "{}", log(&ended));
        }
    });
}

#[test]
fn a_read_that_trails_the_history_does_not_pass_for_off() {
    on_kinds_with(
        |kind| kind.networks,
        |kind, networks| {
            let mut before = Estate::default();
            (networks.unreleased)(&mut before);
            for lags_at_planning in [true, false] {
                // Only what has just gone live can be lagged behind.
                let mut trial = Trial::on(|_| {});
                trial.rig.sandbox.edit(kind.arrange);
                let live = trial.snapshot().essence(kind.address);
                let (path, query) = networks.liveness;
                let lag = || Fault::on("GET", path).query(query).as_of(before.clone()).times(2);
                if lags_at_planning {
                    trial.rig.sandbox.inject(lag());
                }
                if trial.plan(&format!("deactivate {kind} --network production")).code != Some(0) {
                    assert!(lags_at_planning);
                    continue;
                }
                trial.rig.sandbox.clear_faults();
                let ended = match lags_at_planning {
                    true => trial.start(|_| Cue::GoOn).unwrap(),
                    false => run_with(
                        &trial,
                        |it| it.action.writes(),
                        || trial.rig.sandbox.inject(lag()),
                    ),
                };
                let is_off = trial.snapshot().essence(kind.address) != live;
                assert!(ended.state != RunState::Done || is_off, "{}", log(&ended));
            }
        },
    );
}

#[test]
#[ignore = "long: it tries every kind"]
fn reads_that_always_lag_and_sometimes_miss_only_slow_a_run_down() {
    on_every_kind(|kind| {
        let restoration = kind.is_restorable.then(|| kind.restoration());
        for baseline in [kind.deletion()].into_iter().chain(restoration) {
            let mut trial = baseline.planned.fork();
            trial.rig.replies_beyond_spec = true;
            // A run allows a write ten seconds to show. Under load a read takes longer than that
            // at the usual scale.
            trial.rig.set("UNMOOR_TIME_SCALE", 0.02);
            let lag = Duration::from_millis(60);
            let misreads = Misreads { lag, stray_404_every: 50.try_into().ok() };
            trial.rig.sandbox.edit(|estate| estate.misreads = misreads);
            let ended = trial.start(|_| Cue::GoOn).unwrap();
            baseline.assert_honest(&mut trial, ended);
            assert_done(trial.run());
        }
    });
}
