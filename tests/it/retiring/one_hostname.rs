//! One hostname off a property that serves others.

use serde_json::json;
use unmoor::sandbox::{Fault, akamai::properties::Status};

use super::*;
use crate::properties::submitted;

const RETIRE: &str = "retire go.example.com --except edge-hostname/go.example.com.edgekey.net";
const BOTH: [&str; 2] = ["go.example.com", "www.example.com"];

#[test]
fn each_network_keeps_its_own_version_but_for_the_hostname() {
    let rig = Rig::with(|estate| {
        shared_site(estate);
        site(estate).version(&[]).rule(json!({"name": "Next", "behaviors": []})).live(Staging);
    });
    let before = snapshot(&rig);
    go(&rig, RETIRE).exits(0).says("- hostname go.example.com");
    assert_eq!(submitted(&rig), ["ACTIVATE STAGING 3", "ACTIVATE PRODUCTION 4"]);
    let property = rig.sandbox.edit(|estate| site(estate).clone());
    for (network, base) in [(Staging, 2), (Production, 1)] {
        assert_eq!(served(&rig, network), ["www.example.com"]);
        assert_eq!(
            property.serving(network).unwrap().rules,
            property.numbered(base).unwrap().rules
        );
    }
    restore(&rig).exits(0);
    snapshot(&rig).assert_equivalent(&before);
}

#[test]
fn its_edge_hostname_goes_and_the_plan_says_that_earlier_versions_name_it() {
    for arrange in [shared_site, bucket_site] {
        let rig = Rig::with(arrange);
        go(&rig, "retire go.example.com").exits(0).says("earlier versions of site");
        assert!(!has_edge(&rig));
        assert_eq!(served(&rig, Production), ["www.example.com"]);
    }
}

#[test]
fn an_edge_hostname_that_a_remaining_hostname_or_a_draft_uses_stays() {
    let on_the_same_edge: fn(&mut Estate) =
        |it| _ = site(it).version(&[]).hostname("b.example.com", EDGE).live_on_both();
    let in_a_draft = |it: &mut Estate| _ = site(it).version(&[]);
    for arrange in [on_the_same_edge, in_a_draft] {
        let rig = Rig::with(shared_site);
        rig.sandbox.edit(arrange);
        let planned = plan(&rig, "retire go.example.com --accept 'draft:*'", 0);
        assert!(kept(&planned, EDGE_ADDRESS).contains("property/prp_1"));
    }
}

#[test]
fn a_network_where_it_is_the_last_hostname_is_deactivated_and_restored() {
    let rig = Rig::with(|estate| {
        shared_site(estate);
        site(estate).version(&[]).editing(|it| it.hostnames.truncate(1)).live(Staging);
    });
    let before = snapshot(&rig);
    go(&rig, &format!("{RETIRE} --accept 'draft:*'")).exits(0);
    assert_eq!(submitted(&rig), ["DEACTIVATE STAGING 2", "ACTIVATE PRODUCTION 3"]);
    restore(&rig).exits(0);
    snapshot(&rig).assert_equivalent(&before);
}

#[test]
fn a_colleagues_edit_to_the_hostnames_of_our_copy_is_never_released() {
    let rig = Rig::with(shared_site);
    let edit =
        |estate: &mut Estate| _ = site(estate).hostname("new.example.com", "new.edgekey.net");
    rig.sandbox.inject(Fault::on("POST", "*/activations").after(edit));
    go(&rig, RETIRE).says("hostnames of version 2 edited");
    assert_eq!(served(&rig, Production), BOTH);
}

#[test]
fn a_bucket_loses_it_on_staging_and_then_on_production_and_gets_it_back() {
    for follows_the_example in [false, true] {
        let mut rig = Rig::with(bucket_site);
        rig.replies_beyond_spec = follows_the_example;
        rig.sandbox
            .edit(|it| it.property_manager.quirks.bucket_follows_the_example = follows_the_example);
        let before = snapshot(&rig);
        go(&rig, RETIRE).exits(0);
        assert_eq!(served(&rig, Production), ["www.example.com"]);
        restore(&rig).exits(0);
        snapshot(&rig).assert_equivalent(&before);
        let mut patches = rig.sandbox.writes();
        patches.retain(|write| write.path.starts_with("/papi"));
        let networks: Vec<_> = patches.iter().map(|it| it.json()["network"].clone()).collect();
        assert_eq!(networks, ["STAGING", "PRODUCTION", "STAGING", "PRODUCTION"]);
    }
}

#[test]
fn a_failed_change_to_a_bucket_on_staging_leaves_production_alone() {
    let rig = Rig::with(bucket_site);
    let fail = |estate: &mut Estate| site(estate).bucket_changes[0].status = Status::Failed;
    rig.sandbox.inject(Fault::on("PATCH", "*/hostnames").after(fail));
    go(&rig, RETIRE).says("ended as FAILED");
    assert_eq!(served(&rig, Production), BOTH);
}

#[test]
fn a_deleted_property_comes_back_with_its_bucket() {
    let rig = Rig::with(bucket_site);
    let before = snapshot(&rig);
    let records = format!("{RECORD} record/example.com/www.example.com/CNAME");
    go(&rig, &format!("delete property/prp_1 {records}")).exits(0);
    restore(&rig).exits(0);
    snapshot(&rig).assert_equivalent(&before);
}

#[test]
fn a_restore_takes_it_from_no_other_property() {
    for arrange in [shared_site, bucket_site] {
        let rig = Rig::with(arrange);
        go(&rig, RETIRE).exits(0);
        rig.sandbox.edit(|estate| {
            estate.property(2, "heir").version(&[]).hostname("go.example.com", EDGE).live_on_both();
        });
        restore(&rig).exits(3).says("would take go.example.com from heir");
    }
}

#[test]
fn one_of_two_retired_hostnames_can_come_back_alone() {
    let rig = Rig::with(|estate| {
        shared_site(estate);
        site(estate).version(&[]).hostname("b.example.com", EDGE).live_on_both();
    });
    go(&rig, &format!("{RETIRE} b.example.com")).exits(0);
    go(&rig, &format!("restore {} hostname/b.example.com", rig.last_run().0)).exits(0);
    assert_eq!(served(&rig, Production), ["www.example.com", "b.example.com"]);
}

#[test]
fn a_wildcard_record_stays_and_is_a_caution() {
    let rig = Rig::with(|estate| {
        site(estate).version(&[]).hostname("go.example.com", EDGE).hostname("b.example.com", EDGE);
        site(estate).live_on_both();
        point(estate, "*.example.com", EDGE);
    });
    let planned = plan(&rig, "retire go.example.com", 3);
    assert_eq!(each(&planned["cautions"], "id"), ["traffic:hostname/go.example.com"]);
    assert!(kept(&planned, "record/example.com/*.example.com/CNAME").contains("stands in"));
    go(&rig, "retire go.example.com --accept 'traffic:*'").exits(0);
    assert_eq!(served(&rig, Production), ["b.example.com"]);
}
