//! Legacy policies, and the hour-long wait.

use serde_json::json;
use unmoor::sandbox::akamai::cloudlets::{AfterRemoval, DuringRemoval, Status};
use unmoor::sandbox::{Fault, Network::*, Permission, Reply};

use super::*;

const LEGACY: Family = Family::Legacy;
const POLICY: &str = "/cloudlets/api/v2/policies/7";

#[test]
fn the_pending_refusal_is_waited_out_whatever_its_status() {
    for (status, in_errors) in [(400, false), (403, true), (409, true), (500, false)] {
        let rig = Rig::with(|estate| {
            let quirks = &mut estate.cloudlets.quirks;
            (quirks.pending_status, quirks.pending_in_errors) = (status, in_errors);
            quirks.during_removal = DuringRemoval::AsIfOver;
            policy(estate, LEGACY).live(Production, 2);
            estate.freeze();
        });
        let run = rig.spawn(&format!("delete cloudlet/legacy/7 {GO}"));
        rig.wait_for(5, "DELETE", POLICY);
        rig.sandbox.edit(Estate::release);
        crate::harness::Ran::of(run)
            .exits(0)
            .says("the removal from its properties is still pending, which can take an hour");
        assert_eq!(deactivations(&rig, LEGACY), ["prod 1"]);
        assert!(!exists(&rig, LEGACY));
    }
}

#[test]
fn the_wait_keeps_the_polling_pace_and_can_be_resumed() {
    let mut rig = Rig::with(|estate| {
        estate.cloudlets.quirks.during_removal = DuringRemoval::AsIfOver;
        estate.freeze();
        policy(estate, LEGACY).live(Production, 2).deactivation(Production, Status::Pending);
    });
    rig.set("UNMOOR_TIME_SCALE", "0.25");
    delete(&rig, LEGACY, "--timeout 1s").exits(4).says("can take an hour");
    assert!((1..=6).contains(&rig.writes().len()), "{:?}", rig.writes());
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(0);
}

#[test]
fn no_other_refusal_is_retried() {
    let rig = Rig::with(|estate| _ = policy(estate, LEGACY));
    let refusal = Reply::of_problem(
        409,
        &json!({"detail": "Unable to delete policy because a review is still pending"}),
    );
    rig.sandbox.inject(Fault::on("DELETE", POLICY).answer(refusal));
    delete(&rig, LEGACY, "").exits(7).says("a review is still pending");
    assert_eq!(rig.writes().len(), 1);
}

#[test]
fn teardown_finishes_however_a_removal_shows() {
    use {AfterRemoval::*, DuringRemoval::*};
    for during in [PendingRecord, TurnsPending, StillActive, AsIfOver] {
        for after in [NoRecords, Deactivated, Inactive] {
            let rig = released(LEGACY, |estate| {
                estate.propagation.time *= 4;
                estate.property(2, "shop.example.com").version(&[]).live(Production);
                policy(estate, LEGACY).serving(2).live(Production, 2);
                let quirks = &mut estate.cloudlets.quirks;
                (quirks.during_removal, quirks.after_removal) = (during, after);
                (quirks.soft_delete, quirks.upper_case_statuses) =
                    (after == Deactivated, after == Inactive);
                quirks.history_lags = during == TurnsPending;
            });
            delete(&rig, LEGACY, "--timeout 20s").exits(0);
            let writes = rig.sandbox.writes();
            let taken: Vec<_> = writes
                .iter()
                .filter(|write| write.status() == Some(204))
                .map(|write| write.target())
                .collect();
            let removal = |property, network| {
                format!("{POLICY}/properties/{property}?async=true&network={network}")
            };
            assert_eq!(
                taken,
                [removal(1, "staging"), removal(2, "prod"), removal(1, "prod"), POLICY.into()]
            );
            assert!(
                during == AsIfOver || writes.len() == taken.len(),
                "{during:?} {after:?}: {:?}",
                rig.writes()
            );
        }
    }
}

#[test]
fn the_networks_go_one_after_the_other() {
    let rig = released(LEGACY, |estate| {
        estate.cloudlets.quirks.during_removal = DuringRemoval::StillActive;
        estate.freeze();
    });
    rig.run(&format!("deactivate cloudlet/legacy/7 --network both {GO} --timeout 1s")).exits(4);
    assert_eq!(deactivations(&rig, LEGACY), ["staging 1"]);
    rig.sandbox
        .edit(|estate| estate.cloudlets.quirks.during_removal = DuringRemoval::PendingRecord);
    assert_eq!(rig.run("list cloudlets --json").exits(0).json()["items"][0]["state"], "pending");
    rig.run("list activations").exits(0).says("pending").says("→ ?").never_says("activating");
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(0);
    assert_eq!(deactivations(&rig, LEGACY), ["prod 1", "staging 1"]);
    assert_eq!(live(&rig, LEGACY), [None; 2]);
}

#[test]
fn a_rollback_waits_for_the_other_network() {
    let rig = released(LEGACY, |estate| {
        estate.freeze();
        policy(estate, LEGACY).activation(Staging, 1, Status::Pending);
    });
    rig.run(&format!(
        "rollback cloudlet/legacy/7 --network production --to 1 {GO} --timeout 200ms"
    ))
    .exits(4);
    rig.assert_untouched();
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(0);
    assert_eq!((live(&rig, LEGACY), rig.writes().len()), ([Some(1); 2], 1));
}

#[test]
fn an_inactive_record_may_be_deployed_and_is_removed() {
    let rig = Rig::with(|estate| {
        _ = policy(estate, LEGACY).activation(Production, 2, Status::Other("inactive".into()))
    });
    let item = &rig.run("list cloudlets --json").exits(0).json()["items"][0];
    assert_eq!(
        (&item["state"], &item["live"]["production"]["status"]),
        (&json!("maybe live"), &json!("unknown"))
    );
    rig.run("delete cloudlet/legacy/7 --yes").exits(3).says("--allow-production");
    delete(&rig, LEGACY, "").exits(0);
    assert_eq!(deactivations(&rig, LEGACY), ["prod 1"]);
}

#[test]
fn a_user_in_a_hidden_group_holds_it_whether_or_not_the_look_up_shows_it() {
    for (hides, words) in [(false, "is used by"), (true, "gap:denied:cloudlet/legacy/7:properties")]
    {
        let rig = released(LEGACY, |estate| {
            hold(estate, LEGACY, Production);
            estate.property(1, "").hidden();
            estate.cloudlets.quirks.hides_properties = hides;
        });
        delete(&rig, LEGACY, "").exits(3).says(words);
        rig.assert_untouched();
    }
}

#[test]
fn a_missing_right_fails_at_planning() {
    let rig = released(LEGACY, |estate| estate.group(1000, "Main", &Permission::VIEWER));
    delete(&rig, LEGACY, "").exits(3).says("lacks Edit").says("lacks Activate");
    rig.assert_untouched();
}
