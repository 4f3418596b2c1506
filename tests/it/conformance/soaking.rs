//! A soak and a prune keep the promises of a delete.

use unmoor::sandbox::Network::{Production, Staging};

use super::{assert_stopped, kinds::Kind, on_kinds_with, run_with};
use crate::{
    proof::trial::{CHOICES, CONSENT, Trial},
    soaking::{DAY, let_pass},
};

/// A hostname is retired instead, and the tests of that soak it.
fn on_deleted_kinds(promise: impl Fn(&Kind) + Sync) {
    let is_deleted = |kind: &Kind| (!kind.address.starts_with("hostname/")).then_some(());
    on_kinds_with(is_deleted, |kind, ()| promise(kind));
}

fn soaking(kind: &Kind) -> Trial {
    let trial = Trial::on(kind.arrange);
    trial.unleash_vendor();
    trial.rig.run(&format!("delete {kind} --soak 14d {CHOICES} {CONSENT}")).exits(4);
    trial
}

#[test]
#[ignore = "long: it tries every kind"]
fn what_soaks_is_deleted_when_it_is_due_and_no_sooner() {
    on_deleted_kinds(|kind| {
        let trial = soaking(kind);
        trial.rig.resume("").exits(3);
        trial.rig.run("resume --due").exits(0);
        assert!(kind.exists_in(&trial));
        let_pass(&trial.rig, 14 * DAY);
        trial.unleash_vendor();
        trial.rig.run("resume --due").exits(0);
        assert!(!kind.exists_in(&trial));
    });
}

#[test]
#[ignore = "long: it tries every kind"]
fn a_user_or_an_edit_that_comes_during_a_soak_stops_the_delete() {
    on_deleted_kinds(|kind| {
        // A property that is off serves no hostname, so no record can come to use it.
        let can_be_used = kind.networks.is_none() || kind.referent.is_some();
        for change in kind.gain_user.filter(|_| can_be_used).into_iter().chain([kind.edit]) {
            let trial = soaking(kind);
            trial.rig.sandbox.edit(change);
            let_pass(&trial.rig, 14 * DAY);
            trial.rig.run("resume --due").exits(7);
            assert!(kind.exists_in(&trial));
        }
    });
}

#[test]
fn a_restore_during_a_soak_brings_everything_back_for_good() {
    on_kinds_with(
        |kind| kind.networks,
        |kind, _| {
            let trial = soaking(kind);
            trial.rig.run(&format!("restore {} {CHOICES} {CONSENT}", trial.id())).exits(0);
            let_pass(&trial.rig, 14 * DAY);
            trial.rig.run("resume --due").exits(0).says("No run is due");
            trial.snapshot().assert_equivalent(&trial.original);
        },
    );
}

#[test]
fn a_version_that_a_parent_takes_up_after_the_plan_is_not_pruned() {
    let mut trial = Trial::on(|estate| {
        let child = estate.add_edgeworker(42, "child").versions(&["1", "2", "3"]);
        child.live(Production, "3");
    });
    trial.plan("prune edgeworker/42 --keep 1").exits(0);
    let take_up = || {
        trial.rig.sandbox.edit(|estate| {
            estate.edgeworker(42).unwrap().live(Staging, "1");
            estate.add_edgeworker(7, "parent").importing("1", &[42]).live(Staging, "1");
            estate.edgeworker(42).unwrap().live(Staging, "3").deactivated(Staging);
        })
    };
    assert_stopped(&run_with(&trial, |step| step.action.writes(), take_up));
    assert_eq!(trial.rig.writes(), ["DELETE /edgeworkers/v1/ids/42/versions/2"]);
}
