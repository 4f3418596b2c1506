use unmoor::sandbox::{Fault, akamai::dns::ZoneType};

use super::*;

const REQUESTS: &str = "/config-dns/v2/zones/delete-requests";

fn zones(rig: &Rig) -> Vec<String> {
    rig.sandbox.edit(|estate| estate.dns.zones.keys().cloned().collect())
}

#[test]
fn a_zone_is_backed_up_and_deleted_with_the_safety_checks_on() {
    let rig = rig(|estate| {
        zone(estate).set("example.com", "AKAMAICDN", 20, &[EDGE]).kind = ZoneType::Secondary {
            masters: vec!["192.0.2.53".into()],
            tsig_secret: Some("PLANTED".into()),
        };
    });
    rig.run(&format!("delete zone/example.com {WWW_A} {GO}")).exits(0).never_says("PLANTED");
    assert_eq!(
        Vec::from_iter(rig.sandbox.writes().iter().map(ToString::to_string)),
        [format!("POST {REQUESTS}")]
    );
    assert!(zones(&rig).is_empty());
    let backup = written(&rig, true);
    assert!(
        ["PLANTED", "\"type\":\"AKAMAICDN\"", "IN\tA\t192.0.2.1"]
            .iter()
            .all(|part| backup.contains(part))
    );
    assert!(!written(&rig, false).contains("PLANTED"));
}

#[test]
fn a_refusal_inside_a_200_needs_a_person_and_resumes() {
    let rig = rig(|estate| zone(estate).delegated = true);
    rig.run(&format!("delete zone/example.com {GO}")).exits(7).says("ZONE_DELEGATION_ERROR");
    assert_eq!((zones(&rig).len(), writes(&rig).len()), (1, 1));
    rig.sandbox.edit(|estate| zone(estate).delegated = false);
    rig.resume("").exits(0);
    assert!(zones(&rig).is_empty());
}

#[test]
fn an_alias_holds_its_zone_and_goes_first_as_a_target() {
    let rig = rig(|estate| {
        estate.alias_zone("example.net", "example.com");
        estate.dns.quirks.aliases_block_deletion = true;
    });
    rig.run(&format!("delete zone/example.com {GO} --detach")).exits(3).says("zone/example.net");
    rig.assert_untouched();
    rig.run(&format!("delete zone/example.com zone/example.net {GO}")).exits(0);
    assert_eq!(rig.sandbox.writes()[0].json()["zones"][0], "example.net");
    assert!(zones(&rig).is_empty());
}

#[test]
fn a_record_added_since_the_plan_stops_it() {
    let rig = rig(|_| {});
    rig.run("delete zone/example.com --out plan.json").exits(0);
    rig.sandbox.edit(|estate| _ = zone(estate).set("new.example.com", "A", 60, &["192.0.2.9"]));
    rig.run(&format!("apply plan.json {GO}")).exits(3).says("changed since the plan, by oncall");
    rig.assert_untouched();
}

#[test]
fn a_request_whose_reply_is_lost_is_not_sent_again() {
    let rig = rig(|_| {});
    rig.sandbox.inject(Fault::on("POST", REQUESTS).after_acting().disconnect());
    rig.run(&format!("delete zone/example.com {GO}")).exits(0);
    assert_eq!((zones(&rig).len(), writes(&rig).len()), (0, 1));
}

#[test]
fn a_reason_leaves_the_zones_comment_alone() {
    let comment = Some("Owned by the web team".to_owned());
    let rig = rig(|estate| zone(estate).comment.clone_from(&comment));
    rig.run(&format!("delete {WWW_A} --reason INC-1 {GO}")).exits(0);
    assert_eq!(rig.sandbox.edit(|estate| zone(estate).comment.clone()), comment);
}
