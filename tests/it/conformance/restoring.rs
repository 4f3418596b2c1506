//! A restore brings back what was there, once, however it is disturbed.

use std::{collections::BTreeSet, sync::Once};

use unmoor::{
    model::{Event, EventKind, RunState},
    sandbox::Fault,
};

use super::{Kind, on_kinds_with};
use crate::{
    harness::Ran,
    proof::{
        baseline::Baseline,
        copy_folder,
        mishap::Write,
        trial::{CHOICES, CONSENT, Cue, Trial, assert_done},
    },
};

fn on_restorable_kinds(promise: impl Fn(&Kind, &Baseline) + Sync) {
    on_kinds_with(
        |kind| kind.is_restorable.then_some(()),
        |kind, ()| promise(kind, &kind.restoration()),
    );
}

/// A restore of which the vendor refused that write, and which was then abandoned.
fn half_restored(baseline: &Baseline, write: &Write) -> Trial {
    let mut trial = baseline.planned.fork();
    trial.rig.replies_beyond_spec = true;
    trial.rig.sandbox.inject(write.fault().status(400).always());
    assert_eq!(trial.start(|_| Cue::GoOn).unwrap().state, RunState::NeedsPerson, "{write:?}");
    trial.rig.sandbox.clear_faults();
    trial.finish_operations();
    trial.abandon();
    trial
}

#[test]
#[ignore = "long: it tries every kind"]
fn a_second_restore_finishes_what_an_abandoned_one_began() {
    on_restorable_kinds(|_, baseline| {
        for write in Write::all(&baseline.running) {
            let mut trial = half_restored(baseline, &write);
            trial.restore(&trial.undone.clone().unwrap()).exits(0);
            let outcome = trial.outcome(false);
            outcome.estate.assert_equivalent(&trial.original);
            outcome.assert_doubles_nothing(&baseline.outcome);
        }
    });
}

#[test]
#[ignore = "long: it tries every kind"]
fn a_protect_rule_holds_under_the_new_id() {
    on_restorable_kinds(|kind, baseline| {
        let mut trial = half_restored(baseline, Write::all(&baseline.running).last().unwrap());
        let label = &trial.original.get(kind.address).unwrap().label;
        let now = trial.snapshot();
        let made = now.0.iter().find(|thing| thing.label == *label);
        let address = made.map_or(kind.address, |thing| &thing.address);
        trial.rig.profile(&format!("protect = [\"{address}\"]"));
        let writes = trial.rig.writes();
        trial.restore(&trial.undone.clone().unwrap()).exits(3).says("protect");
        assert_eq!(trial.rig.writes(), writes);
    });
}

#[test]
#[ignore = "long: it tries every kind"]
fn two_stale_reads_in_a_row_double_no_write() {
    on_restorable_kinds(|_, baseline| {
        let reads = baseline.running.iter().filter(|seen| seen.is("GET", "*"));
        let paths: BTreeSet<_> = reads.map(|seen| &seen.path).collect();
        let mut trial = baseline.planned.fork();
        let watch = |event: &Event| {
            if matches!(event.what, EventKind::WriteIntended { .. }) {
                trial.rig.sandbox.clear_faults();
                for path in &paths {
                    trial.rig.sandbox.inject(Fault::on("GET", path).stale().times(2));
                }
            }
            Cue::GoOn
        };
        let ended = trial.start(watch).unwrap();
        baseline.assert_honest(&mut trial, ended);
    });
}

#[test]
#[ignore = "long: it tries every kind"]
fn two_operators_who_restore_at_once_make_one_copy_or_are_told() {
    on_restorable_kinds(|_, baseline| {
        let trial = baseline.planned.fork();
        let theirs = trial.rig.path("their-state");
        copy_folder(&trial.rig.path("state"), &theirs);
        let (once, their_code) = (Once::new(), std::sync::OnceLock::new());
        // Theirs runs between our last read and our first write.
        let overtake = || {
            trial.unleash_vendor();
            let mut restore =
                trial.rig.command(&format!("{} {CHOICES} {CONSENT}", baseline.command));
            let ran = Ran::of(restore.env("UNMOOR_STATE_DIR", &theirs).spawn().unwrap());
            their_code.set(ran.code).unwrap();
        };
        let watch = |event: &Event| {
            if matches!(event.what, EventKind::WriteIntended { .. }) {
                once.call_once(overtake);
            }
            Cue::GoOn
        };
        let ours = trial.start(watch).unwrap();
        assert_eq!(their_code.get(), Some(&Some(0)));
        if ours.state == RunState::Done {
            trial.snapshot().assert_equivalent(&trial.original);
        }
    });
}

#[test]
fn a_rollback_onto_an_empty_network_is_undone_or_refused() {
    on_kinds_with(
        |kind| kind.networks,
        |kind, _| {
            let mut trial = Trial::on(kind.arrange);
            trial.plan(&format!("deactivate {kind} --network staging")).exits(0);
            trial.finish_for_restore();
            let off = trial.snapshot();
            let planned = trial.plan(&format!("rollback {kind} --network staging --to 1"));
            if planned.code != Some(0) {
                // A legacy policy that serves no property there has nowhere to go back to.
                planned.exits(3);
                assert!(kind.address.contains("legacy"), "{planned}");
                return;
            }
            let rollback = assert_done(trial.start(|_| Cue::GoOn)).id.0;
            let restored = trial.restore(&rollback);
            match restored.code {
                Some(0) => trial.snapshot().assert_equivalent(&off),
                _ => _ = restored.exits(3),
            }
        },
    );
}
