//! Records hold properties.

use std::time::Duration;

use unmoor::sandbox::{Api, Grant};

use super::*;
use crate::harness::each;

const NOTIFY: &str = "--notify oncall@example.com";

fn serving(hostname: &str, arrange: impl FnOnce(&mut Estate)) -> Rig {
    Rig::with(|estate| {
        estate.property(1, "site").version(&[]).hostname(hostname, EDGE).live_on_both();
        zone(estate);
        arrange(estate);
    })
}

fn holders(rig: &Rig) -> Vec<String> {
    let shown = rig.run("show property/prp_1 --json").exits(0).json();
    each(&shown["used_by"], "address").into_iter().map(String::from).collect()
}

fn deactivate(rig: &Rig, network: &str) -> crate::harness::Ran {
    rig.run(&format!("deactivate property/prp_1 --network {network} {NOTIFY} --dry-run --detach"))
}

#[test]
fn a_cname_blocks_production_and_as_a_target_goes_first() {
    let rig = serving(WWW, |estate| _ = zone(estate).set(WWW, "CNAME", 1, &[EDGE]));
    deactivate(&rig, "production").exits(3).says(WWW_CNAME).says("TTL 1");
    deactivate(&rig, "staging").exits(0);
    rig.run(&format!("delete property/prp_1 {NOTIFY} {GO} --detach")).exits(3);
    assert!(writes(&rig).is_empty());

    rig.run(&format!("delete property/prp_1 {WWW_CNAME} {NOTIFY} {GO}"))
        .exits(0)
        .says("Wait out the TTL")
        .says("Usual time\n  at least 1s");
    let sent = rig.sandbox.writes();
    let submitted = sent.iter().find(|write| write.is("POST", SUBMIT)).unwrap();
    let deactivated = sent.iter().find(|write| write.json()["network"] == "PRODUCTION").unwrap();
    assert!(deactivated.arrived.duration_since(submitted.arrived) >= Duration::from_secs(1));
    assert!(rig.sandbox.edit(|estate| estate.properties.is_empty()));
}

#[test]
fn a_record_deleted_by_itself_waits_for_nothing() {
    let rig = serving(WWW, |estate| _ = zone(estate).set(WWW, "CNAME", 3_600, &[EDGE]));
    let plan = rig.run(&format!("delete {WWW_CNAME} --dry-run --json")).exits(0).json();
    assert_eq!(each(&plan["steps"], "action"), ["backup", "delete"]);
}

#[test]
fn akamaicdn_counts_as_a_reference() {
    let rig = serving("example.com", |estate| {
        _ = zone(estate).set("example.com", "AKAMAICDN", 20, &[EDGE])
    });
    let record = "record/example.com/example.com/AKAMAICDN";
    assert_eq!(holders(&rig), [record]);
    let shown = rig.run(&format!("show {record} --json")).exits(0).json();
    assert_eq!(each(&shown["uses"], "address"), ["property/prp_1"]);
}

#[test]
fn an_apex_alias_that_leads_to_the_edge_holds_it_too() {
    let rig = serving("example.com", |estate| {
        zone(estate).set(WWW, "CNAME", 60, &[EDGE]);
        zone(estate).set("example.com", "AKAMAITLC", 60, &["A www.example.com."]);
    });
    assert_eq!(holders(&rig), ["record/example.com/example.com/AKAMAITLC"]);
    deactivate(&rig, "production").exits(3).says("AKAMAITLC");
}

#[test]
fn chains_aliases_and_wildcards_hold_it_too() {
    for (hostname, name, target, holds) in [
        (WWW, WWW, "hop.example.com.", true),
        ("www.example.net", WWW, EDGE, true),
        (WWW, "*.example.com", EDGE, true),
        ("*.shop.example.com", "de.shop.example.com", EDGE, true),
        (WWW, "other.example.com", EDGE, false),
        (WWW, WWW, "cdn.elsewhere.example.", false),
        (WWW, WWW, WWW, false),
    ] {
        let rig = serving(hostname, |estate| {
            estate.alias_zone("example.net", "example.com");
            zone(estate).set("hop.example.com", "CNAME", 60, &[EDGE]).set(
                name,
                "CNAME",
                60,
                &[target],
            );
        });
        let expected = Vec::from_iter(holds.then(|| format!("record/example.com/{name}/CNAME")));
        assert_eq!(holders(&rig), expected, "{hostname} by {name} to {target}");
    }
}

#[test]
fn dns_that_cannot_be_checked_holds_up_production_only() {
    let elsewhere = serving("www.elsewhere.example", |_| {});
    let delegated = serving("a.shop.example.com", |estate| {
        zone(estate).set("shop.example.com", "NS", 60, &["ns.elsewhere.example."]);
    });
    let hidden = serving(WWW, |estate| zone(estate).hidden = true);
    let ungranted = serving(WWW, |estate| estate.gateway.operator.grant(Api::EdgeDns, Grant::None));
    for (rig, id) in [
        (elsewhere, "traffic:dns:www.elsewhere.example"),
        (delegated, "traffic:dns:a.shop.example.com"),
        (hidden, "gap:denied:zone/example.com"),
        (ungranted, "gap:denied:zone/example.com"),
    ] {
        deactivate(&rig, "production").exits(3).says(id);
        deactivate(&rig, "staging").exits(0);
        rig.run(&format!(
            "deactivate property/prp_1 --network production {NOTIFY} {GO} --accept {id}"
        ))
        .exits(0);
    }
}

#[test]
fn one_wrong_read_does_not_hide_the_record_that_holds_a_property() {
    let on = |path| unmoor::sandbox::Fault::on("GET", path);
    for fault in [
        on("*/zones/example.com").missing(),
        on("*/names/www.example.com/types").missing(),
        on("*/names/www.example.com/types").emptied(),
        on("*/names/www.example.com/types/CNAME").emptied(),
        on("*/versions/1/hostnames").emptied(),
    ] {
        let mut rig = serving(WWW, |estate| _ = zone(estate).set(WWW, "CNAME", 1, &[EDGE]));
        rig.replies_beyond_spec = true;
        rig.sandbox.inject(fault);
        deactivate(&rig, "production").exits(3);
    }
}
