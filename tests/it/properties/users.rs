//! Who holds an EdgeWorker. A wrong "unused" is the worst answer.

use serde_json::json;
use unmoor::sandbox::{Api, Grant, Permission, akamai::edgeworkers::PropertyVersions};

use super::*;

const SEARCHES: [BulkSearch; 4] =
    [BulkSearch::Works, BulkSearch::Denied, BulkSearch::Blind, BulkSearch::Fails];

fn places(rig: &Rig) -> Vec<String> {
    let shown = rig.run("show edgeworker/42 --json").json();
    let users = shown["used_by"].as_array().unwrap().iter();
    let all = users
        .flat_map(|user| user["places"].as_array().unwrap().iter().map(move |place| (user, place)));
    sorted(
        all.map(|(user, at)| {
            format!("{} {} {}", user["address"], at["hold"], at["via"]).replace('"', "")
        })
        .collect(),
    )
}

#[test]
fn every_way_of_looking_gives_one_answer_for_each_holder_and_network() {
    for (bulk_search, is_odd) in SEARCHES.into_iter().flat_map(|mode| [(mode, false), (mode, true)])
    {
        let rig = Rig::with(|estate| {
            estate.freeze();
            worker(estate, 42);
            estate.property(1, "moved-on").version(&[42]).live_on_both().version(&[]).live(Staging);
            estate
                .property(2, "arriving")
                .version(&[])
                .live_on_both()
                .version(&[42])
                .activating(Staging, 2);
            estate
                .property(3, "going-back")
                .version(&[42])
                .live_on_both()
                .version(&[])
                .live_on_both()
                .activating(Production, 1);
            estate.property(4, "long-ago").version(&[42]).version(&[]).live_on_both();
            estate.property(5, "parent").using(Referent::Include(9)).live_on_both();
            let disabled =
                json!({"name": "other", "options": {"edgeWorkerId": 42, "enabled": false}});
            estate
                .property(6, "disabled")
                .rule(json!({"name": "off", "behaviors": [disabled]}))
                .live(Staging);
            estate.include(9, "shared-rules").version(&[42]).live(Production);
            let quirks = &mut estate.property_manager.quirks;
            (quirks.bulk_search, quirks.search_skips_includes, quirks.lookups_cover_includes) =
                (bulk_search, is_odd, is_odd);
            if is_odd {
                estate.edgeworkers.quirks.property_versions = PropertyVersions::Live;
            }
        });
        let mut found = places(&rig);
        found.retain(|place| !place.contains("dormant"));
        let expected = [
            "include/inc_9 production version 1",
            "property/prp_1 production version 1",
            "property/prp_2 staging version 2",
            "property/prp_3 production version 1",
            "property/prp_6 staging version 1 (disabled)",
        ];
        assert_eq!(found, expected, "{bulk_search:?} {is_odd}");
    }
}

#[test]
fn a_candidate_stays_when_its_tree_or_its_include_cannot_be_read() {
    let rig = Rig::with(|estate| {
        worker(estate, 42);
        www(estate).version(&[42]).version(&[]).live(Staging);
        estate.edgeworkers.quirks.property_versions = PropertyVersions::Live;
        estate.gateway.operator.grant(Api::PropertyManager, Grant::None);
    });
    go(&rig, "delete edgeworker/42 --accept '*'")
        .exits(3)
        .says("used by www")
        .says("gap:denied:properties");
    rig.assert_untouched();

    let rig = Rig::with(|estate| {
        worker(estate, 42);
        estate.include(9, "theirs").hidden().version(&[42]).live(Staging);
        www(estate).using(Referent::Include(9)).live(Staging);
        estate.property_manager.quirks.lookups_cover_includes = true;
    });
    go(&rig, "delete edgeworker/42 --detach --accept '*'").exits(3).says("no behavior to remove");
    rig.assert_untouched();
}

#[test]
fn a_denied_group_or_an_unreadable_tree_withholds_the_orphan_and_holds_up_the_delete() {
    let rig = Rig::with(|estate| {
        worker(estate, 42);
        estate.include(9, "shared-rules").version(&[]).live(Staging);
        estate.group(4711, "Payments", &Permission::all());
        estate.property_manager.denied_groups.insert(4711);
    });
    rig.sandbox.inject(Fault::on("GET", "*/includes/*/rules").garbage().always());
    assert_eq!(
        rig.run("findings --rule orphaned-activation --json").exits(5).json()["findings"],
        json!([])
    );
    let cautions = &plan(&rig, "delete edgeworker/42", 3)["cautions"];
    assert_eq!(
        each(cautions, "id"),
        ["gap:denied:properties:grp_4711", "gap:failed:include/inc_9:rules"]
    );
    go(&rig, "delete edgeworker/42 --accept 'gap:*'").exits(0);
}

#[test]
fn opaque_xml_is_mentioned_and_is_no_gap() {
    let rig = Rig::with(|estate| {
        worker(estate, 42);
        let advanced = json!({"name": "advanced", "options": {"xml": "<x/>"}});
        www(estate)
            .version(&[43])
            .rule(json!({"name": "odd", "behaviors": [advanced]}))
            .live(Staging);
    });
    rig.run("findings --rule orphaned-activation --json").exits(0).says("Opaque XML");
    go(&rig, "delete edgeworker/42 --dry-run").exits(0).says("Opaque XML");
    rig.run("show property/www").says("Opaque XML");
}

#[test]
fn an_activation_that_begins_during_the_run_stops_the_delete() {
    let rig = Rig::with(|estate| {
        estate.add_edgeworker(42, "geo").live(Staging, "1");
        www(estate).version(&[]).live(Staging).version(&[42]);
    });
    rig.sandbox.inject(
        Fault::on("POST", "*/deactivations").after(|estate| _ = www(estate).activating(Staging, 2)),
    );
    go(&rig, "delete edgeworker/42").exits(7).says("now used by www");
    assert!(rig.sandbox.edit(|estate| estate.has_edgeworker(42)));
}

#[test]
fn a_former_users_history_that_cannot_be_read_is_a_gap() {
    let rig = Rig::with(|estate| {
        worker(estate, 42);
        www(estate).version(&[42]).version(&[]).live_on_both();
    });
    rig.sandbox.inject(Fault::on("GET", ACTIVATIONS).garbage().always());
    assert_eq!(
        each(&plan(&rig, "delete edgeworker/42", 3)["cautions"], "id"),
        ["gap:failed:property/prp_7:rules"]
    );
}

#[test]
fn a_holder_that_is_deleted_while_it_is_read_leaves_no_gap() {
    for deleted_is_forbidden in [false, true] {
        let rig = Rig::with(|estate| {
            worker(estate, 42);
            www(estate).version(&[42]);
            estate.property_manager.quirks.deleted_is_forbidden = deleted_is_forbidden;
        });
        rig.sandbox.inject(Fault::on("GET", "*/rules").before(|estate| estate.delete_property(7)));
        assert_eq!(plan(&rig, "delete edgeworker/42", 0)["cautions"], json!([]));
    }
}
