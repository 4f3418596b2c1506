//! Editing the properties that hold a target.

use serde_json::json;
use unmoor::sandbox::akamai::edgeworkers::PropertyVersions;

use super::*;

const DETACH: &str = "delete edgeworker/42 --detach";

fn rules(rig: &Rig, version: u64) -> Value {
    property(rig, 7).numbered(version).unwrap().rules.clone()
}

#[test]
fn every_occurrence_goes_and_nothing_else_in_one_version_for_all_targets_and_both_networks() {
    let tree = |going: &[Value]| {
        let kept = [
            json!({"name": "caching", "uuid": "u-1", "options": {"key": "s3cret"}}),
            Referent::EdgeWorker(44).behavior(),
        ];
        let (inner, outer) =
            (json!({"name": "inner", "behaviors": going}), [going, &kept, going].concat());
        json!({"name": "outer", "templateUuid": "t-1", "behaviors": outer, "children": [inner]})
    };
    for property_versions in [PropertyVersions::Referring, PropertyVersions::Live] {
        let rig = Rig::with(|estate| {
            [42, 43].into_iter().for_each(|id| worker(estate, id));
            www(estate)
                .rule(tree(&[WORKER.behavior(), Referent::EdgeWorker(43).behavior()]))
                .live_on_both();
            estate.edgeworkers.quirks.property_versions = property_versions;
        });
        let ran = go(&rig, &format!("{DETACH} edgeworker/43"));
        ran.exits(0)
            .says("- edgeWorker (edgeworker/43) in default > outer > inner")
            .never_says("s3cret");
        let mut expected = rules(&rig, 1);
        expected["children"][0] = tree(&[]);
        assert_eq!((rules(&rig, 2), property(&rig, 7).latest()), (expected, Some(2)));
        assert_eq!(submitted(&rig), ["ACTIVATE STAGING 2", "ACTIVATE PRODUCTION 2"]);
        assert!(rig.sandbox.edit(|estate| estate.edgeworkers.workers.is_empty()));
    }
}

#[test]
fn each_network_starts_from_its_own_version_and_a_draft_is_left_alone() {
    let rig = Rig::with(|estate| {
        holding(estate);
        www(estate).version(&[42, 50]).live(Staging).version(&[42, 60]).by("campaign-team");
    });
    go(&rig, DETACH).exits(3).says("--accept draft:property/prp_7").says("campaign-team");
    let draft = rules(&rig, 3);
    go(&rig, &format!("{DETACH} --accept 'draft:*'")).exits(0);
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 4", "ACTIVATE PRODUCTION 5"]);
    let using = |id| property(&rig, 7).versions_using(Referent::EdgeWorker(id));
    assert_eq!([using(42), using(50), using(60)], [vec![1, 2, 3], vec![2, 4], vec![3]]);
    assert_eq!(rules(&rig, 3), draft);
}

/// Version 2 is on its way to staging, and a detach has run out of time waiting for it.
fn awaiting() -> Rig {
    let rig = Rig::with(|estate| {
        holding(estate);
        estate.freeze();
        www(estate).version(&[42, 50]).activating(Staging, 2);
    });
    go(&rig, &format!("{DETACH} --timeout 1s")).exits(4).says("it is waited out");
    rig.assert_untouched();
    rig
}

#[test]
fn a_version_on_its_way_is_waited_out_and_edited_and_a_restore_goes_back_to_it() {
    let rig = awaiting();
    rig.sandbox.edit(Estate::release);
    rig.resume("--allow-production").exits(0);
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 3", "ACTIVATE PRODUCTION 4"]);
    let using = |id| property(&rig, 7).versions_using(Referent::EdgeWorker(id));
    assert_eq!([using(42), using(50)], [vec![1, 2], vec![2, 3]]);
    let restoring = plan(&rig, &format!("restore {}", rig.last_run().0), 0).to_string();
    assert!(restoring.contains("www version 2 on staging"), "{restoring}");
}

#[test]
fn a_version_that_never_arrives_is_not_released_by_its_copy() {
    let rig = awaiting();
    rig.sandbox.edit(|estate| _ = www(estate).finish(Staging, Status::Failed));
    rig.resume("--allow-production").exits(7).says("did not get version 2 live on staging");
    rig.assert_untouched();
}

#[test]
fn production_waits_for_every_holder_on_staging() {
    let rig = Rig::with(|estate| {
        holding(estate);
        estate.property(8, "shop").version(&[42]).live_on_both();
    });
    rig.sandbox.inject(Fault::on("POST", "*/prp_8/activations").after(|estate| {
        estate.property(8, "shop").finish(Staging, Status::Failed);
    }));
    go(&rig, DETACH).exits(7).says("FAILED");
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 2"; 2]);
    rig.resume("--allow-production").exits(0);
    assert_eq!(count(&rig, "POST", "/papi/*/versions"), 2);
}

#[test]
fn after_a_hold_production_gets_the_very_version_that_was_tested() {
    let rig = Rig::with(holding);
    go(&rig, &format!("{DETACH} --hold-before production")).exits(4);
    assert_eq!(live(&rig), [Some(2), Some(1)]);
    rig.sandbox.edit(|estate| _ = www(estate).version(&[]));
    rig.resume("--allow-production").exits(0);
    assert_eq!(live(&rig), [Some(2), Some(2)]);
}

#[test]
fn a_release_or_an_edit_by_somebody_else_during_the_hold_stops_the_run() {
    let changes: [fn(&mut Estate); 2] = [
        |estate| _ = www(estate).version(&[42]).by("oncall").live(Production),
        |estate| _ = www(estate).using(Referent::EdgeWorker(9)).by("oncall"),
    ];
    for change in changes {
        let rig = Rig::with(|estate| {
            worker(estate, 42);
            www(estate).version(&[42]).live(Production);
        });
        go(&rig, &format!("{DETACH} --hold-before production")).exits(4);
        rig.sandbox.edit(change);
        rig.resume("--allow-production").exits(7).says("oncall");
        assert_eq!(submitted(&rig), [""; 0]);
    }
}

#[test]
fn errors_on_a_saved_tree_stop_the_run_before_any_activation_even_if_the_reply_is_lost() {
    for is_lost in [false, true] {
        let rig = Rig::with(|estate| {
            holding(estate);
            estate
                .property(8, "shop")
                .version(&[42])
                .live_on_both()
                .errors
                .push("PMUSER_GEO is never set".into());
        });
        if is_lost {
            rig.sandbox.inject(Fault::on("PATCH", "*/prp_8/*").after_acting().disconnect());
        }
        go(&rig, DETACH).exits(7).says("PMUSER_GEO is never set");
        rig.resume("--allow-production").exits(7);
        assert!(
            rig.writes().iter().all(|write| write.contains("/versions")) && rig.writes().len() == 4
        );
    }
}

#[test]
fn no_lost_reply_makes_a_second_version() {
    for (method, path) in
        [("POST", "/papi/*/versions"), ("PATCH", "*/rules"), ("POST", ACTIVATIONS)]
    {
        for took_effect in [true, false] {
            let rig = Rig::with(holding);
            let fault = Fault::on(method, path).disconnect();
            rig.sandbox.inject(if took_effect { fault.after_acting() } else { fault });
            go(&rig, DETACH).exits(0);
            assert_eq!((live(&rig), property(&rig, 7).activations.len()), ([Some(2); 2], 4));
            assert_eq!(property(&rig, 7).latest(), Some(2));
        }
    }
}

#[test]
fn of_two_copies_that_could_be_ours_neither_is_edited() {
    let rig = Rig::with(holding);
    let lost = Fault::on("POST", "/papi/*/versions").after_acting().disconnect();
    rig.sandbox.inject(lost.after(|estate| _ = www(estate).version(&[42])));
    go(&rig, DETACH).exits(7).says("versions 2, 3");
    assert_eq!(rig.writes().len(), 1);
}

#[test]
fn a_holder_that_cannot_be_edited_is_a_blocker_that_names_it() {
    let mut rig = Rig::with(|estate| {
        holding(estate);
        estate.freeze();
        let mut locked = WORKER.behavior();
        locked["locked"] = true.into();
        estate
            .property(8, "locked")
            .rule(json!({"name": "theirs", "behaviors": [locked]}))
            .live(Staging);
        estate.property(9, "busy").version(&[42]).live(Staging).version(&[]).activating(Staging, 2);
        estate.include(3, "shared-rules").version(&[42]).live(Staging);
        estate.add_edgeworker(1, "parent").importing("1", &[42]).live(Staging, "1");
    });
    rig.profile("protect = ['property/www']");
    let planned = plan(&rig, &format!("{DETACH} --accept '*'"), 3);
    let reasons = each(&planned["blockers"], "reason");
    for holder in [
        "property/www is protected",
        "property/prp_8",
        "property/prp_9",
        "include/inc_3",
        "edgeworker/1)",
    ] {
        assert!(reasons.iter().any(|reason| reason.contains(holder)), "{holder} in {reasons:#?}");
    }
    go(&rig, "delete edgeworker/42").exits(3).says("that is protected by the rule `property/www`");
    go(&rig, DETACH).exits(3);
    rig.assert_untouched();
}

#[test]
fn a_holder_that_is_a_target_on_one_network_is_detached_on_the_other() {
    let rig = Rig::with(holding);
    let targets = "activation/edgeworker/42/staging activation/edgeworker/42/production activation/property/www/staging";
    go(&rig, &format!("deactivate {targets} --detach")).exits(0);
    assert_eq!(live(&rig), [None, Some(2)]);
}

#[tokio::test]
async fn the_wizard_asks_whom_to_notify_and_shows_the_diff() {
    let mut rig = Rig::with(holding);
    // With one account to name, the header has room for the budget.
    rig.variables.retain(|(name, _)| !name.starts_with("F5XC_") && !name.starts_with("VOLT_"));
    let mut console = crate::console::driver::Driver::open(&rig, "edgeworkers").await;
    console
        .shows("PAPI")
        .press("Ctrl-D")
        .sees("Blocked")
        .await
        .press("Enter")
        .shows("[ ] Detach from www");
    console.press("Space").sees("needs an address").await.press("Enter").shows("Notify: ");
    console.press("oncall Enter").shows("such as ops@example.com").press("@example.com Enter");
    console
        .sees("Enter go on")
        .await
        .press("Enter")
        .shows("- edgeWorker (edgeworker/42) in default");
    rig.assert_untouched();
    console.press("Enter worker-42 Enter").sees("Verified gone").await;
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 2", "ACTIVATE PRODUCTION 2"]);
    assert_eq!(property(&rig, 7).activations[3].notify, ["oncall@example.com"]);
}
