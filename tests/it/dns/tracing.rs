use serde_json::Value;
use unmoor::sandbox::{Api, Grant, Network::*};

use super::*;

const HOP: &str = "record/example.com/hop.example.com/CNAME";

/// www reaches a property by way of another name. EdgeWorker 2 is not live on production.
pub fn chain() -> Rig {
    Rig::with(|estate| {
        estate.add_edgeworker(1, "alpha").versions(&["1"]).live(Staging, "1").live(Production, "1");
        estate.add_edgeworker(2, "beta").versions(&["1"]).live(Staging, "1");
        estate
            .property(1, "site")
            .version(&[1, 2])
            .hostname(WWW, EDGE)
            .by("release-pipeline")
            .live_on_both();
        zone(estate).set(WWW, "CNAME", 300, &["hop.example.com."]).set(
            "hop.example.com",
            "CNAME",
            60,
            &[EDGE],
        );
    })
}

fn references(trace: &Value) -> Vec<[&str; 2]> {
    trace["references"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| ["from", "to"].map(|end| it[end].as_str().unwrap()))
        .collect()
}

#[test]
fn a_hostname_is_followed_to_the_code_without_a_scan() {
    let rig = chain();
    let trace = rig.run("trace WWW.example.com. --json").exits(0).json();
    let expected = [
        ["property/prp_1", "edgeworker/1"],
        ["property/prp_1", "edgeworker/2"],
        [HOP, "property/prp_1"],
        [WWW_CNAME, HOP],
    ];
    assert_eq!(references(&trace), expected);
    assert_eq!(trace["items"].as_array().unwrap().len(), 5);
    let is_scan = |seen: &unmoor::sandbox::Recorded| {
        ["*/recordsets", "*/v2/zones", "/papi/v1/properties", "*/v1/ids"]
            .iter()
            .any(|path| seen.is("GET", path))
    };
    assert!(!rig.sandbox.requests().iter().any(is_scan));

    for origin in ["https://www.example.com/cart?x=1", WWW_CNAME] {
        let drawn = rig.run(&format!("trace {origin}"));
        drawn.exits(0).says(&format!("edge hostname {EDGE}")).says("edited by release-pipeline");
        assert_eq!(drawn.stdout.matches("✗ broken").count(), 1, "{drawn}");
        drawn.says("it is not live on production");
    }
}

#[test]
fn an_object_is_followed_up_to_its_records() {
    let trace = chain().run("trace edgeworker/alpha --json").exits(0).json();
    assert_eq!(
        references(&trace),
        [["property/prp_1", "edgeworker/1"], [WWW_CNAME, "property/prp_1"]]
    );
}

#[test]
fn broken_links_are_broken_and_unknown_ones_are_not() {
    let rig = chain();
    rig.sandbox.edit(|estate| {
        zone(estate)
            .set("old.example.com", "CNAME", 60, &["old.example.com.edgekey.net."])
            .remove("hop.example.com", "CNAME");
    });
    rig.run("trace old.example.com").exits(0).says("✗ broken: no property");
    rig.run("trace www.example.com")
        .exits(0)
        .says("has no address record for it")
        .says("no record leads here");
    rig.run("trace www.elsewhere.example").exits(0).says("? its zone is hosted elsewhere");
    rig.run("trace 'not a name'").exits(2);
    rig.sandbox.edit(|estate| estate.gateway.operator.grant(Api::PropertyManager, Grant::None));
    rig.run("trace old.example.com").exits(5).never_says("broken");
}
