use std::time::Duration;

use serde_json::Value;
use unmoor::sandbox::{
    Fault, Permission, Reply, Status,
    akamai::edgeworkers::{ActiveDuringOperation, PlainRevisions, Quirks},
};

use super::*;
use crate::harness::{Ran, each};

#[test]
fn one_run_backs_up_deactivates_both_networks_side_by_side_and_deletes() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.freeze();
    });
    let run = rig.spawn(&format!("{DELETE} --json --reason INC-7"));
    // Neither has finished, so the second cannot have waited for the first.
    rig.wait_for(2, "POST", "*/deactivations");
    rig.sandbox.edit(Estate::release);
    let events = Ran::of(run).exits(0).events();

    assert_eq!(deactivations(&rig), ["42 PRODUCTION 2", "42 STAGING 3"]);
    assert_eq!(rig.writes(), [DEACTIVATED, DEACTIVATED, DELETED]);
    assert_eq!(rig.sandbox.writes()[0].json()["note"], "INC-7");
    let requests = rig.sandbox.requests();
    let before_writing: Vec<_> = requests.iter().take_while(|seen| !seen.is_write()).collect();
    // All three for the backup, the two that are live for what they import, and one for its tokens.
    assert_eq!(before_writing.iter().filter(|seen| seen.is("GET", "*/content")).count(), 6);
    let last = requests.last().unwrap();
    assert!(last.is("GET", "*/ids/42") && last.status() == Some(404));

    assert!(
        events.iter().all(|event| event["format"] == 1
            && event["run"].is_string()
            && event["at"].is_string())
    );
    let (first, last) = (&events[0], events.last().unwrap());
    assert_eq!(
        [&first["event"], &last["event"], &last["state"]],
        ["run-started", "run-ended", "done"]
    );
    assert_eq!(last["gone"][0], "edgeworker/42");
}

#[test]
fn the_backup_holds_every_bundle_byte_for_byte_and_both_histories() {
    let rig = Rig::with(orphan);
    rig.run(DELETE).exits(0).says("Verified gone");
    let backup = rig.path(&format!("state/runs/{}/backup", rig.last_run().0));
    let manifest: Value =
        serde_json::from_slice(&std::fs::read(backup.join("manifest.json")).unwrap()).unwrap();
    let saved = |name: &str| {
        let entry = manifest["files"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["name"] == name)
            .unwrap();
        std::fs::read(backup.join(entry["path"].as_str().unwrap())).unwrap()
    };
    for (name, path) in [
        ("version 1.tgz", "*/1/content"),
        ("version 2.tgz", "*/2/content"),
        ("version 3.tgz", "*/3/content"),
        ("activations.json", "*/42/activations"),
        ("deactivations.json", "*/42/deactivations"),
    ] {
        let served = rig.sandbox.requests().into_iter().find(|seen| seen.is("GET", path)).unwrap();
        assert_eq!(saved(name), served.reply.unwrap().body, "{name}");
    }
}

#[test]
fn an_activation_in_flight_is_waited_out_whatever_the_authority_says_meanwhile() {
    use ActiveDuringOperation::{InFlight, Live, Nothing};
    for quirk in [Live, Nothing, InFlight] {
        let rig = Rig::with(|estate| {
            estate.edgeworkers.quirks.active_during_operation = quirk;
            estate.add_edgeworker(42, "geo").live(Staging, "3").activating(Staging, "4");
        });
        rig.run(&format!("{DELETE} --timeout 0s")).exits(4).says("activation 2 of version 4");
        rig.assert_untouched();
        rig.sandbox.edit(Estate::release);
        rig.resume("").exits(0);
        assert_eq!(deactivations(&rig), ["42 STAGING 4"], "{quirk:?}");
        assert!(!exists(&rig, 42));
    }
}

#[test]
fn when_the_activation_in_flight_fails_the_old_version_is_deactivated() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "3").activating(Staging, "4")
    });
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    rig.sandbox.edit(|estate| _ = estate.edgeworker(42).unwrap().finish(Staging, Status::Error));
    rig.run("apply plan.json --yes").exits(0);
    assert_eq!(deactivations(&rig), ["42 STAGING 3"]);
}

#[test]
fn somebody_elses_deactivation_is_adopted() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Staging, "3").deactivating(Staging)
    });
    rig.run(&format!("{DELETE} --timeout 0s")).exits(4);
    rig.sandbox.edit(Estate::release);
    rig.resume("").exits(0);
    assert_eq!(rig.writes(), [DELETED]);
}

#[test]
fn each_network_loses_its_own_live_version_and_nothing_more() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(1, "never").versions(&["1"]);
        estate.add_edgeworker(2, "staged").live(Staging, "7");
        estate.add_edgeworker(3, "both").live(Production, "8").live(Staging, "9");
        estate.add_edgeworker(4, "bystander").live(Production, "1");
    });
    rig.run("delete edgeworker/never edgeworker/2 edgeworker/3 edgeworker/both --yes --allow-production")
        .exits(0);
    assert_eq!(deactivations(&rig), ["2 STAGING 7", "3 PRODUCTION 8", "3 STAGING 9"]);
    assert_eq!([1, 2, 3, 4].map(|id| exists(&rig, id)), [false, false, false, true]);
    assert_eq!(rig.writes().len(), 6);
}

#[test]
fn a_later_failed_activation_does_not_hide_the_live_version() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Production, "1").failed(Production, "2")
    });
    assert_eq!(
        rig.run("list edgeworkers --json").exits(0).json()["items"][0]["live"]["production"]["version"],
        "1"
    );
    rig.run(DELETE).exits(0);
    assert_eq!(deactivations(&rig), ["42 PRODUCTION 1"]);
}

#[test]
fn a_deactivation_in_the_portal_counts_as_done() {
    let rig = Rig::with(staged);
    rig.run("delete edgeworker/42 --out plan.json").exits(0);
    rig.sandbox.edit(|estate| _ = estate.edgeworker(42).unwrap().deactivated(Staging));
    rig.run("apply plan.json --yes").exits(0);
    assert_eq!(rig.writes(), [DELETED]);
}

#[test]
fn losing_the_race_to_the_portal_does_not_loop() {
    for status in [400, 422] {
        let rig = Rig::with(staged);
        rig.sandbox.edit(|estate| estate.edgeworkers.quirks.repeated_deactivation_status = status);
        let portal = |estate: &mut Estate| _ = estate.edgeworker(42).unwrap().deactivated(Staging);
        rig.sandbox.inject(Fault::on("POST", "*/deactivations").before(portal));
        rig.run(DELETE).exits(0);
        assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
    }
}

#[test]
fn a_write_that_took_effect_is_adopted_whatever_became_of_its_reply() {
    let endings: [fn(Fault) -> Fault; 3] =
        [|fault| fault.status(500), Fault::disconnect, Fault::garbage];
    for (ending, lag) in endings.into_iter().zip([0, 60, 0]) {
        let rig = Rig::with(staged);
        rig.sandbox
            .edit(|estate| estate.edgeworkers.quirks.history_lag = Duration::from_millis(lag));
        rig.sandbox.inject(ending(Fault::on("POST", "*/deactivations").after_acting()));
        rig.sandbox.inject(ending(Fault::on("DELETE", "*/42").after_acting()));
        rig.run(DELETE).exits(0);
        assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
    }
}

#[test]
fn a_write_that_had_no_effect_is_sent_again_but_not_for_ever() {
    let rig = Rig::with(staged);
    rig.sandbox.inject(Fault::on("POST", "*/deactivations").status(503).times(3));
    rig.run(DELETE).exits(4).says("failed 3 times");
    rig.resume("").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DEACTIVATED, DEACTIVATED, DEACTIVATED, DELETED]);
}

#[test]
fn a_timeout_names_the_operation_and_resume_sends_nothing_twice() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.freeze();
    });
    rig.run(&format!("{DELETE} --timeout 0s"))
        .exits(4)
        .says("deactivation 1 of version 3")
        .says("unmoor resume");
    assert_eq!(rig.last_run().1, "paused");
    rig.sandbox.edit(Estate::release);
    assert_eq!(rig.resume("--json").exits(0).events()[0]["event"], "run-resumed");
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn a_failed_deactivation_holds_back_its_delete_while_other_targets_finish() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(43, "other").versions(&["1"]);
    });
    let fail =
        |estate: &mut Estate| _ = estate.edgeworker(42).unwrap().finish(Staging, Status::Error);
    rig.sandbox.inject(Fault::on("POST", "*/deactivations").after(fail));
    rig.run("delete edgeworker/42 edgeworker/43 --yes").exits(7).says("ended as ERROR");
    assert_eq!([exists(&rig, 42), exists(&rig, 43)], [true, false]);
    assert_eq!(rig.last_run().1, "needs-person");
    rig.resume("").exits(0);
    assert!(!exists(&rig, 42));
}

#[test]
fn a_delete_is_not_done_until_a_read_says_so() {
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo").versions(&["1"]));
    rig.sandbox.inject(Fault::on("DELETE", "*/42").status(200));
    rig.run(&format!("{DELETE} --timeout 300ms")).exits(4).never_says("Verified gone");
    rig.sandbox.edit(|estate| estate.edgeworker(42).unwrap().delete());
    rig.resume("").exits(0).says("Verified gone");
    assert_eq!(rig.writes(), [DELETED]);
}

#[test]
fn a_refused_delete_shows_the_vendors_words_and_is_not_retried() {
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo").versions(&["1"]));
    let problem = serde_json::json!({ "detail": "Held for audit" });
    rig.sandbox.inject(Fault::on("DELETE", "*/42").answer(Reply::of_problem(400, &problem)));
    rig.run(DELETE).exits(7).says("Held for audit");
    assert_eq!(rig.writes(), [DELETED]);
}

#[test]
fn a_live_property_blocks_before_anything_is_deactivated() {
    let rig = Rig::with(|estate| {
        orphan(estate);
        estate.property(7, "www.example.com").version(&[42]).live(Production);
    });
    let plan =
        rig.run(&format!("{DELETE} --accept '*' --json")).exits(3).says("www.example.com").json();
    assert_eq!(each(&plan["blockers"], "address"), ["edgeworker/42"]);
    rig.run("deactivate edgeworker/42 --network both --yes --allow-production").exits(3);
    rig.assert_untouched();

    rig.run("deactivate activation/edgeworker/42/staging --yes").exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED]);
    assert_eq!([live(&rig, Staging), live(&rig, Production)], [None, Some("2".into())]);
}

#[test]
fn a_property_that_is_live_nowhere_is_a_notice() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.property(7, "draft.example.com").version(&[42]);
    });
    rig.run(DELETE).exits(0).says("draft.example.com");
    assert!(!exists(&rig, 42));
}

#[test]
fn a_live_parent_is_a_user_however_plain_edgeworkers_answer() {
    use PlainRevisions::{EmptyList, NotFound, WithoutDependencies};
    for quirk in [EmptyList, NotFound, WithoutDependencies] {
        let rig = Rig::with(|estate| {
            estate.edgeworkers.quirks.plain_revisions = quirk;
            staged(estate);
            estate.add_edgeworker(50, "gateway").importing("1", &[42]).live(Staging, "1");
        });
        assert_eq!(
            each(&rig.run("show edgeworker/42 --json").exits(0).json()["used_by"], "address"),
            ["edgeworker/50"]
        );
        assert_eq!(
            each(&rig.run("show edgeworker/50 --json").exits(0).json()["uses"], "address"),
            ["edgeworker/42"]
        );
        let findings = rig.run("findings --rule orphaned-activation --json").exits(0).json();
        assert_eq!(each(&findings["findings"], "address"), ["activation/edgeworker/50/staging"]);
        rig.run(DELETE).exits(3).says("gateway");
        rig.assert_untouched();
    }
}

#[test]
fn a_parent_that_is_a_target_too_leaves_first() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(50, "gateway").importing("1", &[42]).live(Staging, "1");
    });
    let parent_is_off = |estate: &mut Estate| assert_eq!(estate.live_version(50, Staging), None);
    rig.sandbox.inject(Fault::on("POST", "*/42/deactivations").before(parent_is_off));
    rig.run("delete edgeworker/42 edgeworker/50 --yes").exits(0);
    assert_eq!(rig.writes()[0], "POST /edgeworkers/v1/ids/50/deactivations");
    assert_eq!(rig.writes().len(), 4);
}

#[test]
fn a_parent_that_is_being_activated_is_a_user_already() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(50, "gateway").importing("1", &[42]).activating(Staging, "1");
    });
    rig.run(DELETE).exits(3).says("gateway");
    rig.assert_untouched();
}

#[test]
fn a_partners_customers_are_users() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").live(Production, "1").partner(&["Example Air"])
    });
    rig.run(DELETE).exits(3).says("Example Air");
    rig.assert_untouched();
}

#[test]
fn limited_access_is_a_gap_and_not_an_orphan() {
    for is_flag_absent in [false, true] {
        let rig = Rig::with(|estate| {
            let worker = estate.add_edgeworker(42, "geo").live(Staging, "3");
            if is_flag_absent {
                estate.edgeworkers.quirks.limited_access_absent = true;
            } else {
                worker.limited_access();
            }
        });
        let found = rig.run("findings --json").exits(5).json();
        assert_eq!(found["findings"], serde_json::json!([]));
        assert_eq!(each(&found["gaps"], "id"), ["gap:denied:edgeworker/42:properties"]);
        rig.run("delete edgeworker/42 --dry-run").exits(3);
        rig.run(&format!("{DELETE} --accept 'gap:failed:*'"))
            .exits(3)
            .says("--accept gap:denied:edgeworker/42:properties");
        rig.assert_untouched();
        let events = rig.run(&format!("{DELETE} --accept 'gap:denied:*' --json")).exits(0).events();
        assert!(events[0]["accepted"].to_string().contains("gap:denied:edgeworker/42:properties"));
        assert!(!exists(&rig, 42));
    }
}

#[test]
fn an_unfamiliar_status_is_shown_as_it_is_and_blocks_a_delete() {
    let mut rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1").activation(
            Staging,
            "2",
            Status::Other("QUARANTINED".into()),
        );
    });
    rig.replies_beyond_spec = true;
    assert_eq!(
        rig.run("list edgeworkers --json").exits(5).json()["items"][0]["state"],
        "QUARANTINED"
    );
    assert_eq!(rig.run("findings --json").exits(5).json()["findings"], serde_json::json!([]));
    rig.run(&format!("{DELETE} --accept '*'")).exits(3).says("QUARANTINED");
    rig.assert_untouched();
}

#[test]
fn a_missing_right_fails_at_planning() {
    let rig = Rig::with(|estate| {
        estate.group(9, "Finance", &Permission::VIEWER);
        estate.add_edgeworker(42, "geo").group(9).live(Staging, "1");
    });
    rig.run(DELETE).exits(3).says("Finance").says("ACTIVATE");
    rig.assert_untouched();
}

#[test]
fn no_write_follows_a_failed_or_damaged_download() {
    for fault in [
        Fault::on("GET", "*/43/*/content").status(500),
        Fault::on("GET", "*/43/*/content").garbage(),
    ] {
        let rig = Rig::with(|estate| {
            staged(estate);
            estate.add_edgeworker(43, "other").versions(&["1"]);
        });
        rig.sandbox.inject(fault.always());
        rig.run("delete edgeworker/42 edgeworker/43 --yes").exits(4).says("backup is incomplete");
        rig.assert_untouched();
        rig.sandbox.clear_faults();
        rig.resume("").exits(0);
    }
}

#[test]
fn a_download_need_not_have_the_uploads_checksum() {
    let rig = Rig::with(staged);
    rig.sandbox.edit(|estate| estate.edgeworkers.quirks.download_repacked = true);
    rig.run(DELETE).exits(0);
    assert_eq!(rig.writes(), [DEACTIVATED, DELETED]);
}

#[test]
fn an_inactive_version_is_deleted_alone_and_a_live_one_is_not() {
    let rig = Rig::with(|estate| {
        _ = estate.add_edgeworker(42, "geo").versions(&["1.0/béta ?"]).live(Staging, "2")
    });
    rig.run("delete edgeworker-version/42/2 --yes").exits(3).says("live on staging");
    let old = "'edgeworker-version/geo/1.0%2Fbéta ?'";
    let plan = rig.run(&format!("delete {old} --dry-run --json")).exits(0).json();
    assert_eq!(each(&plan["steps"], "undo"), ["reversible", "permanent"]);
    rig.run(&format!("delete {old} --yes")).exits(0);
    assert_eq!(rig.writes(), [format!("{DELETED}/versions/1.0%2Fb%C3%A9ta%20%3F")]);
}

#[test]
fn a_version_that_a_pinned_parent_still_runs_is_kept() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.add_edgeworker(50, "gateway").importing("1", &[42]).live(Staging, "1");
        estate.edgeworker(42).unwrap().live(Staging, "4");
    });
    rig.run("delete edgeworker-version/42/3 --yes").exits(3).says("gateway");
    rig.assert_untouched();
}

#[test]
fn a_version_named_dot_dot_never_becomes_its_edgeworker() {
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo").versions(&["..", "1"]));
    for address in ["edgeworker-version/42/..", "edgeworker-version/42/%2E%2E", "edgeworker/42"] {
        rig.run(&format!("delete {address} --yes")).exits(3).says("no URL can name");
    }
    rig.assert_untouched();
}

#[tokio::test]
async fn a_parents_doomed_activation_does_not_hide_what_its_live_one_imports() {
    let rig = Rig::with(|estate| {
        estate.freeze();
        estate.add_edgeworker(42, "geo").live(Production, "3");
        estate
            .add_edgeworker(50, "gateway")
            .importing("1", &[42])
            .live(Production, "1")
            .activating(Staging, "1");
    });
    let app = rig.app(unmoor::app::Flags::default());
    for _ in 0..2 {
        let shown = app.show(&"edgeworker/42".parse().unwrap()).await.unwrap();
        assert!(
            shown
                .used_by
                .iter()
                .any(|it| it.from.name == "gateway"
                    && it.hold == unmoor::model::Liveness::Production)
        );
    }
}

#[test]
fn a_parent_and_its_child_go_whichever_way_the_vendors_details_turn_out() {
    let switches: [fn(&mut Quirks); 2] = [
        |it| {
            (it.delete_during_deactivation, it.deactivations_limited) = (true, false);
            (it.pin_outlives_activation, it.sequence_number_as_string) = (true, true);
            (it.partner_filter_ignored, it.cancellable) = (true, Vec::new());
        },
        |it| (it.partner_filter_ignored, it.no_customers_status) = (true, Some(404)),
    ];
    for switch in switches {
        let rig = Rig::with(|estate| {
            switch(&mut estate.edgeworkers.quirks);
            staged(estate);
            estate.add_edgeworker(50, "gateway").importing("1", &[42]).live(Staging, "1");
        });
        rig.run(DELETE).exits(3).says("gateway");
        rig.run("delete edgeworker/50 --yes").exits(0);
        rig.run(DELETE).exits(0);
        assert_eq!((rig.writes().len(), exists(&rig, 42), exists(&rig, 50)), (4, false, false));
    }
}

#[test]
fn one_empty_list_does_not_hide_a_parent() {
    for skip in 0..3 {
        let rig = Rig::with(|estate| {
            staged(estate);
            estate.add_edgeworker(50, "gateway").importing("1", &[42]).live(Staging, "1");
        });
        rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").skip(skip).emptied());
        rig.run("delete edgeworker/42 --dry-run").exits(3).says("gateway");
    }
}
