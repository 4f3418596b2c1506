//! Lists, details, and what they cost.

use serde_json::json;
use unmoor::sandbox::{Permission, Sandbox};

use super::*;

#[test]
fn three_hundred_properties_are_listed_in_a_few_requests_and_only_a_pending_one_is_looked_into() {
    let mut estate = Estate::with_properties(300);
    estate.freeze();
    estate.property(5, "").version(&[]).activating(Staging, 2);
    let rig = Rig::on(Sandbox::start(estate).unwrap());
    let listed = rig.run("list properties --json").exits(0).json();
    assert_eq!(listed["items"].as_array().unwrap().len(), 300);
    assert_eq!(listed["items"][4]["state"], "activating");
    assert_eq!(listed["items"][4]["live"]["staging"]["version"], "1");
    assert_eq!((rig.sandbox.requests().len(), count(&rig, "GET", ACTIVATIONS)), (9, 1));
}

#[test]
fn a_denied_group_is_a_gap_beside_the_readable_rows() {
    let rig = Rig::with(|estate| {
        staged(estate);
        estate.group(4711, "Payments", &Permission::all());
        estate.property(8, "pay").in_group(4711).version(&[]);
        estate.property_manager.denied_groups.insert(4711);
    });
    let listed = rig.run("list properties --json").exits(5).json();
    assert_eq!(each(&listed["items"], "address"), ["property/prp_7"]);
    assert_eq!(each(&listed["gaps"], "id"), ["gap:denied:properties:grp_4711"]);
    for name in ["pay", "prp_8"] {
        go(&rig, &format!("delete property/{name} --if-exists")).exits(1).says("cannot read");
    }
}

#[test]
fn a_finished_deactivation_is_not_live_however_it_reads() {
    for (says_deactivated, numbers_linger) in
        [(false, false), (true, false), (false, true), (true, true)]
    {
        let rig = Rig::with(|estate| {
            www(estate).version(&[]).live_on_both().off(Production);
            let quirks = &mut estate.property_manager.quirks;
            (quirks.says_deactivated, quirks.numbers_linger) = (says_deactivated, numbers_linger);
        });
        let listed = rig.run("list activations --json").exits(0).json();
        assert_eq!(each(&listed["items"], "address"), ["activation/property/prp_7/staging"]);
        assert_eq!(
            rig.run("show property/7 --json").exits(0).json()["live"]["production"]["status"],
            "inactive"
        );
        go(&rig, "delete property/www").exits(0);
        assert_eq!(submitted(&rig), ["DEACTIVATE STAGING 1"]);
    }
}

#[test]
fn without_bulk_search_the_rows_stay_and_what_is_in_flight_is_a_gap() {
    for mode in [BulkSearch::Denied, BulkSearch::Blind, BulkSearch::Fails] {
        let rig = Rig::with(|estate| {
            staged(estate);
            estate.property_manager.quirks.bulk_search = mode;
        });
        let listed = rig.run("list properties --json").exits(5).says("properties:in-flight").json();
        assert_eq!(listed["items"][0]["live"]["staging"]["version"], "1");
    }
}

#[test]
fn an_unfamiliar_status_is_a_gap_and_blocks() {
    let mut rig = Rig::with(|estate| {
        www(estate).version(&[]).activating(Staging, 1).finish(Staging, Status::Other("THAWING"));
    });
    rig.replies_beyond_spec = true;
    assert_eq!(
        rig.run("show property/www --json").exits(5).json()["live"]["staging"]["status"],
        "unknown"
    );
    go(&rig, "delete property/www --accept '*'").exits(3).says("THAWING");
    rig.assert_untouched();
}

#[test]
fn the_detail_has_hostnames_history_and_what_live_and_latest_trees_refer_to() {
    let rig = Rig::with(|estate| {
        estate.include(3, "shared-rules").version(&[43]).live_on_both();
        www(estate)
            .version(&[42])
            .using(Referent::Include(3))
            .hostname("www.example.com", "www.edgekey.net");
        www(estate)
            .live_on_both()
            .version(&[])
            .using(Referent::SharedCloudlet(5))
            .using(Referent::LegacyCloudlet(5));
    });
    let ran = rig.run("show property/www --json");
    let (shown, mut uses) = (ran.json(), Vec::new());
    uses.extend(each(&shown["uses"], "address"));
    uses.sort();
    assert_eq!(uses, ["cloudlet/legacy/5", "cloudlet/shared/5", "edgeworker/42", "include/inc_3"]);
    ran.says("www.edgekey.net").says("atv_7002").says("release-pipeline");
    let include = rig.run("show include/shared-rules --json").exits(0).json();
    assert_eq!(each(&include["uses"], "address"), ["edgeworker/43"]);
    assert_eq!(each(&include["used_by"], "address"), ["property/prp_7"]);
    assert_eq!(
        each(&rig.run("list includes --json").exits(0).json()["items"], "address"),
        ["include/inc_3"]
    );
    go(&rig, "delete include/inc_3").exits(2);
}

#[test]
fn a_buckets_hostnames_are_paged_whatever_the_offset_counts() {
    for offset_counts_pages in [false, true] {
        let rig = Rig::with(|estate| {
            (0..5).for_each(|n| {
                _ = www(estate).hostname(&format!("h{n}.example.com"), "www.edgekey.net")
            });
            www(estate).live(Staging).is_bucket = true;
            let quirks = &mut estate.property_manager.quirks;
            (quirks.hostname_page, quirks.offset_counts_pages) = (Some(2), offset_counts_pages);
        });
        let shown = rig.run("show property/www --json").json();
        assert_eq!(
            each(&shown["sections"]["hostnames"], "hostname"),
            [0, 1, 2, 3, 4].map(|n| format!("h{n}.example.com"))
        );
    }
}

#[test]
fn an_activated_tree_is_read_once_a_draft_every_time_and_a_damaged_cache_is_rebuilt() {
    let rig = Rig::with(|estate| {
        holding(estate);
        www(estate).version(&[42]);
    });
    let reads = || {
        let shown = rig.run("show edgeworker/42 --json").exits(0).json();
        let holds = each(&shown["used_by"][0]["places"], "hold");
        assert_eq!(json!(holds), json!(["production", "staging", "dormant"]));
        [1, 2].map(|version| count(&rig, "GET", &format!("*/versions/{version}/rules")))
    };
    assert_eq!([reads(), reads()], [[1, 1], [1, 2]]);
    let only = |dir: std::path::PathBuf| dir.read_dir().unwrap().next().unwrap().unwrap().path();
    let file = only(only(rig.path("state/cache/rule-trees-3")));
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o077, 0);
    std::fs::write(
        &file,
        std::fs::read_to_string(&file).unwrap().replace("edgeworker/42", "edgeworker/41"),
    )
    .unwrap();
    assert_eq!([reads(), reads()], [[2, 3], [2, 4]]);
}
