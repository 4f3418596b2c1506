//! Tearing a property down.

use serde_json::json;
use unmoor::sandbox::Reply;

use super::*;

const DELETE: &str = "delete property/prp_7";

#[test]
fn each_live_network_is_deactivated_once_with_its_own_version() {
    type Case = (fn(&mut Estate), &'static [&'static str]);
    let cases: [Case; 3] = [
        (|estate| _ = www(estate).version(&[]), &[]),
        (staged, &["DEACTIVATE STAGING 1"]),
        (released, &["DEACTIVATE PRODUCTION 1", "DEACTIVATE STAGING 2"]),
    ];
    for (arrange, expected) in cases {
        let rig = Rig::with(arrange);
        go(&rig, &format!("{DELETE} --reason INC-7")).exits(0);
        assert_eq!(sorted(submitted(&rig)), expected);
        assert_eq!(rig.writes().last().unwrap(), "DELETE /papi/v1/properties/prp_7");
        for body in rig.sandbox.writes().iter().take(expected.len()).map(|write| write.json()) {
            assert_eq!(
                (&body["note"], &body["notifyEmails"]),
                (&json!("INC-7"), &json!(["ops@example.com"]))
            );
        }
        assert!(!exists(&rig));
    }
}

#[test]
fn the_plan_counts_the_versions_that_no_restore_brings_back() {
    let rig = Rig::with(|estate| _ = www(estate).version(&[]).version(&[]).version(&[]));
    go(&rig, &format!("{DELETE} --dry-run"))
        .exits(0)
        .says("old versions that the backup leaves out");
}

#[test]
fn the_summary_separates_gone_from_left_behind_however_the_deleted_answers() {
    for deleted_is_forbidden in [false, true] {
        let rig = Rig::with(|estate| {
            www(estate).hostname("www.example.com", "www.edgekey.net").live(Staging);
            estate.add_edge_hostnames();
            estate.property_manager.quirks.deleted_is_forbidden = deleted_is_forbidden;
        });
        let ran = go(&rig, &format!("{DELETE} --accept 'traffic:*'"));
        let (_, summary) = ran.exits(0).stdout.split_once("Verified gone").unwrap();
        let (gone, left) = summary.split_once("Left behind").unwrap();
        assert!(gone.contains("property/prp_7") && left.contains("www.edgekey.net"), "{ran}");
        go(&rig, &format!("{DELETE} --if-exists")).exits(0).says("already gone");
    }
}

#[test]
fn a_missing_address_to_notify_fails_at_planning_and_the_profile_can_give_it() {
    let mut rig = Rig::with(staged);
    rig.run("delete property/www --yes").exits(3).says("--notify");
    rig.run("delete property/www --yes --notify oncall").exits(2).says("ops@example.com");
    rig.profile("notify = ['oncall']");
    rig.run("delete property/www --yes").exits(1).says("line 2");
    rig.assert_untouched();
    rig.profile("notify = ['team@example.com']");
    rig.run("delete property/www --yes").exits(0);
    assert_eq!(rig.sandbox.writes()[0].json()["notifyEmails"], json!(["team@example.com"]));
}

#[test]
fn a_failed_backup_changes_nothing() {
    let rig = Rig::with(released);
    rig.sandbox.inject(Fault::on("GET", "*/prp_7/versions").garbage().always());
    go(&rig, DELETE).exits(4).says("the backup is incomplete");
    rig.assert_untouched();
}

#[test]
fn somebody_elses_deactivation_counts_as_done() {
    let rig = Rig::with(staged);
    go(&rig, &format!("{DELETE} --out plan.json")).exits(0);
    rig.sandbox.edit(|estate| _ = www(estate).off(Staging));
    rig.run("apply plan.json --yes").exits(0);
    assert_eq!(rig.writes(), ["DELETE /papi/v1/properties/prp_7"]);

    let rig = Rig::with(staged);
    rig.sandbox
        .inject(Fault::on("POST", ACTIVATIONS).before(|estate| _ = www(estate).off(Staging)));
    go(&rig, DELETE).exits(0);
    assert_eq!(
        Vec::from_iter(rig.sandbox.writes().iter().map(|write| write.status().unwrap())),
        [422, 200]
    );
}

#[test]
fn a_deactivation_that_was_taken_is_adopted_whatever_the_reply() {
    let faults: [fn(Fault) -> Fault; 3] =
        [|it| it.status(500), |it| it.status(409), Fault::disconnect];
    for fault in faults {
        let rig = Rig::with(staged);
        rig.sandbox.inject(fault(Fault::on("POST", ACTIVATIONS).after_acting()));
        go(&rig, DELETE).exits(0);
        assert_eq!(submitted(&rig), ["DEACTIVATE STAGING 1"]);
    }
}

#[test]
fn a_timeout_names_the_operation_and_resume_sends_nothing_twice() {
    let rig = Rig::with(staged);
    rig.sandbox.edit(Estate::freeze);
    go(&rig, &format!("{DELETE} --timeout 300ms")).exits(4).says("atv_7002");
    rig.sandbox.edit(Estate::release);
    rig.resume("--allow-production").exits(0);
    assert_eq!((submitted(&rig).len(), exists(&rig)), (1, false));
}

#[test]
fn an_activation_in_flight_is_waited_out_whether_or_not_the_vendor_would_refuse() {
    for delete_while_pending in [false, true] {
        let rig = Rig::with(|estate| {
            estate.freeze();
            www(estate).version(&[]).activating(Staging, 1);
            estate.property_manager.quirks.delete_while_pending = delete_while_pending;
        });
        go(&rig, &format!("{DELETE} --timeout 100ms")).exits(4).says("waited out");
        rig.assert_untouched();
        rig.sandbox.edit(Estate::release);
        rig.resume("").exits(0);
        assert_eq!(submitted(&rig), ["DEACTIVATE STAGING 1"]);
    }
}

#[test]
fn a_colleagues_release_or_new_version_stops_the_delete_and_says_who_and_what() {
    for is_released in [true, false] {
        let rig = Rig::with(staged);
        rig.sandbox.inject(Fault::on("POST", ACTIVATIONS).after(move |estate| {
            www(estate).version(&[]).by("oncall");
            is_released.then(|| www(estate).live(Production));
        }));
        go(&rig, DELETE).exits(7).says("version 2").says("oncall");
        assert_eq!(rig.writes().len(), 1);
    }
}

#[test]
fn a_passing_409_is_looked_into_and_retried() {
    let rig = Rig::with(|estate| {
        released(estate);
        estate.property_manager.quirks.one_network_at_a_time = true;
        estate.freeze();
    });
    let running = rig.spawn(&format!("{DELETE} {GO}"));
    rig.wait_for(3, "POST", ACTIVATIONS);
    rig.sandbox.edit(Estate::release);
    crate::harness::Ran::of(running).exits(0);
    let statuses: Vec<_> = rig.sandbox.writes().iter().filter_map(|write| write.status()).collect();
    assert_eq!(
        Vec::from_iter(statuses.iter().filter(|status| **status != 409)),
        [&201, &201, &200]
    );
}

#[test]
fn a_refused_delete_is_not_retried_though_it_comes_as_a_500_and_a_200_is_not_believed() {
    let rig = Rig::with(|estate| _ = www(estate).version(&[]));
    let refusal = json!({"type": "https://problems.luna.akamaiapis.net/papi/v0/toolkit/cant_delete_property"});
    rig.sandbox.inject(Fault::on("DELETE", "*").answer(Reply::of_problem(500, &refusal)));
    go(&rig, DELETE).exits(7);
    rig.sandbox.inject(Fault::on("DELETE", "*").status(200));
    rig.resume("--timeout 200ms").exits(4);
    assert_eq!((rig.writes().len(), exists(&rig)), (2, true));
}

#[test]
fn a_new_warning_stops_the_run_until_it_is_accepted_and_is_acknowledged_by_id() {
    let rig = Rig::with(|estate| {
        www(estate)
            .warning("msg_1", "The certificate expires.")
            .warning("msg_2", "No caching.")
            .version(&[])
            .live(Staging);
    });
    go(&rig, DELETE).exits(7).says("The certificate expires").says("--accept warning:msg_1");
    rig.resume("--accept warning:msg_1").exits(7).says("--accept warning:msg_2");
    assert_eq!(rig.writes().len(), 1);
    rig.resume("--accept 'warning:*'").exits(0);
    let body = rig.sandbox.writes()[1].json();
    assert_eq!(
        (&body["acknowledgeWarnings"], body.get("acknowledgeAllWarnings")),
        (&json!(["msg_1", "msg_2"]), None)
    );
}
