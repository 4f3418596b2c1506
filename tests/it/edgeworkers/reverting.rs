//! `rollback` and `cancel`.

use serde_json::json;
use unmoor::sandbox::{Fault, Status, akamai::edgeworkers::Cancellation};

use super::*;

const ROLL_BACK: &str = "rollback edgeworker/42 --network staging --yes";
const CANCEL: &str = "cancel edgeworker/42 --network staging --yes";
const CANCELLED: &str = "DELETE /edgeworkers/v1/ids/42/activations/2";

fn released_thrice(estate: &mut Estate) {
    let worker =
        estate.add_edgeworker(42, "geo").versions(&["0"]).live(Staging, "1").failed(Staging, "2");
    worker.live(Production, "9").live(Staging, "3");
    estate.property(7, "www.example.com").version(&[42]).live(Staging);
}

fn in_flight(estate: &mut Estate) {
    estate.add_edgeworker(42, "geo").live(Staging, "1").activating(Staging, "2");
    estate.property(7, "www.example.com").version(&[42]).live(Staging);
}

fn bodies(rig: &Rig) -> Vec<serde_json::Value> {
    rig.sandbox.writes().iter().map(|write| write.json()).collect()
}

#[test]
fn rollback_passes_over_a_failed_activation_and_users_do_not_block_it() {
    let rig = Rig::with(released_thrice);
    rig.sandbox.inject(Fault::on("POST", "*/activations").after_acting().disconnect());
    rig.run(ROLL_BACK).exits(0);
    assert_eq!(bodies(&rig), [json!({ "network": "STAGING", "version": "1" })]);
    assert_eq!(live(&rig, Staging).as_deref(), Some("1"));
}

#[test]
fn rollback_goes_to_a_named_version_if_there_is_one() {
    let rig = Rig::with(released_thrice);
    rig.run(&format!("{ROLL_BACK} --to 8")).exits(3).says("has no version 8");
    rig.run("rollback activation/edgeworker/42/production --yes --allow-production")
        .exits(3)
        .says("--to");
    rig.run(&format!("{ROLL_BACK} --to 3")).exits(0).says("nothing to do");
    rig.assert_untouched();
    rig.run(&format!("{ROLL_BACK} --to 0 --reason {}", "é".repeat(200))).exits(0);
    assert_eq!(live(&rig, Staging).as_deref(), Some("0"));
    assert_eq!(bodies(&rig)[0]["note"].as_str().unwrap().chars().count(), 128);
}

#[test]
fn a_rollback_that_fails_needs_a_person() {
    let rig = Rig::with(released_thrice);
    let fail =
        |estate: &mut Estate| _ = estate.edgeworker(42).unwrap().finish(Staging, Status::Error);
    rig.sandbox.inject(Fault::on("POST", "*/activations").after(fail));
    rig.run(ROLL_BACK).exits(7).says("ERROR");
    assert_eq!(rig.writes().len(), 1);
}

#[test]
fn rollback_keeps_a_parent_pinned_or_unpinned() {
    for is_pinned in [true, false] {
        let rig = Rig::with(|estate| {
            estate.add_edgeworker(7, "child").live(Staging, "1");
            let parent =
                estate.add_edgeworker(42, "parent").importing("1", &[7]).importing("2", &[7]);
            let parent = parent.live(Staging, "1").live(Staging, "2");
            if !is_pinned {
                parent.unpinned();
            }
        });
        rig.run(ROLL_BACK).exits(0);
        assert_eq!(
            bodies(&rig),
            [json!({ "network": "STAGING", "version": "1", "autoPin": is_pinned })]
        );
    }
}

#[test]
fn a_rollback_to_a_version_whose_child_is_off_fails_at_planning() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(7, "child").live(Staging, "1");
        estate
            .add_edgeworker(42, "parent")
            .importing("1", &[7])
            .live(Staging, "1")
            .live(Staging, "2");
        estate.edgeworker(7).unwrap().deactivated(Staging);
    });
    rig.run(ROLL_BACK).exits(3).says("edgeworker/7");
    rig.assert_untouched();
}

#[test]
fn cancel_stops_the_activation_and_leaves_the_live_version() {
    for (cancellation, has_one_l) in [(Cancellation::AtOnce, false), (Cancellation::Gradual, true)]
    {
        let rig = Rig::with(in_flight);
        rig.sandbox.edit(|estate| {
            estate.edgeworkers.quirks.cancellation = cancellation;
            estate.edgeworkers.quirks.canceled_with_one_l = has_one_l;
        });
        rig.run(CANCEL).exits(0);
        rig.run(CANCEL).exits(3).says("no activation in flight");
        assert_eq!(rig.writes(), [CANCELLED]);
        assert_eq!(live(&rig, Staging).as_deref(), Some("1"));
    }
}

#[test]
fn a_cancel_that_loses_the_race_says_so_and_stops() {
    let complete =
        |estate: &mut Estate| _ = estate.edgeworker(42).unwrap().finish(Staging, Status::Complete);
    for fault in
        [Fault::on("DELETE", "*").before(complete), Fault::on("DELETE", "*").after(complete)]
    {
        let rig = Rig::with(in_flight);
        rig.sandbox.edit(|estate| estate.edgeworkers.quirks.cancellation = Cancellation::TooLate);
        rig.sandbox.inject(fault);
        rig.run(CANCEL).exits(7).says("lost the race");
        assert_eq!(rig.writes(), [CANCELLED]);
        assert_eq!(live(&rig, Staging).as_deref(), Some("2"));
    }
}
