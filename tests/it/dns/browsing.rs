use unmoor::sandbox::{Fault, akamai::dns::ZoneType};

use super::*;
use crate::harness::each;

const SETS: &str = "/config-dns/v2/zones/example.com/recordsets";

#[test]
fn every_type_and_state_is_listed_and_no_secret_shows() {
    let rig = rig(|estate| {
        estate.dns.quirks.lower_case_types = true;
        zone(estate).set("new.example.com", "TYPE65280", 5, &["\\# 1 00"]);
        estate.alias_zone("example.net", "example.com");
        estate.zone("example.org").kind = ZoneType::Secondary {
            masters: vec!["192.0.2.53".into()],
            tsig_secret: Some("PLANTED".into()),
        };
        let empty = Zone::new("empty.example", ZoneType::Primary, "oncall", estate.clock.now());
        estate.dns.zones.insert(empty.name.clone(), empty);
    });
    let zones = rig.run("list zones --json").exits(0).never_says("PLANTED").json();
    assert_eq!(each(&zones["items"], "state"), ["new", "active", "active", "active"]);
    rig.run("show zone/EXAMPLE.org. --json").exits(0).says("[redacted]").never_says("PLANTED");
    let records = rig.run("list records --json").exits(0).says("new.example.com/TYPE65280").json();
    assert_eq!(records["items"].as_array().unwrap().len(), 7);
    rig.run("delete record/example.net/www.example.net/A --if-exists")
        .exits(1)
        .says("an alias of example.com");

    rig.sandbox.edit(|estate| zone(estate).stuck_in = Some("MIGRATING".into()));
    rig.run("list zones").exits(5).says("`MIGRATING` is not a documented state");
}

#[test]
fn a_large_zone_is_read_whole_however_the_pages_come() {
    for (largest_page, bare_metadata) in [(usize::MAX, false), (250, false), (302, true)] {
        let rig = rig(|estate| {
            zone(estate).fill(1_204);
            (estate.dns.quirks.largest_page, estate.dns.quirks.bare_metadata) =
                (largest_page, bare_metadata);
        });
        let listed = rig.run("list records zone/example.com --json").exits(0).json();
        assert_eq!(listed["items"].as_array().unwrap().len(), 1_208);
    }
}

#[test]
fn a_failed_page_leaves_the_other_rows_and_a_gap() {
    let rig = rig(|estate| {
        zone(estate).fill(2_996);
        estate.dns.quirks.largest_page = 300;
    });
    rig.sandbox.inject(Fault::on("GET", SETS).query("page=7&").status(500).always());
    let listed = rig.run("list records zone/example.com --json").exits(5).json();
    assert_eq!(listed["items"].as_array().unwrap().len(), 2_700);
    assert_eq!(each(&listed["gaps"], "id"), ["gap:failed:zone/example.com:records"]);
    rig.run(&format!("delete zone/example.com {GO} --accept '*'")).exits(1).says("page 7");
    rig.assert_untouched();
}

#[test]
fn a_record_is_not_lost_when_the_pages_shift() {
    let rig = rig(|estate| {
        zone(estate).fill(20);
        estate.dns.quirks.largest_page = 10;
    });
    rig.sandbox.inject(Fault::on("GET", SETS).after(|estate| {
        zone(estate).remove("api.example.com", "A").set("zz.example.com", "A", 60, &["192.0.2.9"]);
    }));
    rig.run("list records zone/example.com").exits(0).says("host-000007");
}

#[test]
fn an_owner_is_shown_and_the_plan_lists_every_value() {
    let claim = "\"heritage=external-dns,external-dns/owner=platform\"";
    let rig = rig(|estate| _ = zone(estate).set("a-www.example.com", "TXT", 300, &[claim]));
    rig.run(&format!("show {WWW_A}")).exits(0).says("external-dns (platform)");
    let plan = rig.run(&format!("delete {WWW_A} --dry-run"));
    plan.exits(0)
        .says("external-dns (platform) owns")
        .says("300 A 192.0.2.1")
        .says("300 A 192.0.2.2");
}
