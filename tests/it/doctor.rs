//! `doctor --deep`.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use unmoor::sandbox::{
    Api, Estate, Fault, Grant,
    Network::{Production, Staging},
    Reply, Sandbox,
    akamai::properties::BulkSearch,
    f5xc::POLICY,
};

use crate::{
    harness::{Rig, each},
    properties::holding,
};

fn demo() -> Rig {
    let mut rig = Rig::on(Sandbox::start(Estate::demo().unwrap()).unwrap());
    rig.profile("gardener = {}");
    // The demo shows an unfamiliar status.
    rig.replies_beyond_spec = true;
    rig
}

fn probes(rig: &Rig) -> Vec<Value> {
    rig.run("doctor --deep --json").json()["probes"].as_array().unwrap().clone()
}

fn about<'a>(probes: &'a [Value], subject: &str) -> &'a Value {
    probes.iter().find(|probe| probe["subject"] == subject).unwrap()
}

fn is_read(subject: &str) -> bool {
    subject.starts_with("GET ") || subject.starts_with("POST ")
}

#[test]
fn it_asks_exactly_what_the_manual_calls_unverified_and_only_reads() {
    let rig = demo();
    let probes = probes(&rig);
    for (source, page) in [
        ("edgeworkers", include_str!("../../docs/edgeworkers.md")),
        ("cloudlets", include_str!("../../docs/cloudlets.md")),
        ("properties", include_str!("../../docs/properties.md")),
        ("edge-dns", include_str!("../../docs/dns.md")),
        ("edge-hostnames", include_str!("../../docs/retiring.md")),
        ("f5xc", include_str!("../../docs/f5-xc.md")),
        ("gardener", include_str!("../../docs/gardener.md")),
    ] {
        let section = page.split("\n## ").find(|it| it.starts_with("Unverified")).unwrap();
        let rows = section.lines().filter_map(|line| line.strip_prefix("| ")?.split(" | ").next());
        let ours: Value = probes.iter().filter(|it| it["source"] == source).cloned().collect();
        let asked = each(&ours, "subject").into_iter().filter(|subject| !is_read(subject));
        assert_eq!(asked.collect::<BTreeSet<_>>(), rows.skip(1).collect(), "in {source}");
    }
    rig.assert_untouched();

    let is_plain = |probe: &&Value| probe["seen"]["an unfamiliar status"].is_null();
    let differ = probes.iter().filter(is_plain).filter(|it| it["verdict"] == "different");
    assert_eq!(differ.collect::<Vec<_>>(), [&Value::Null; 0]);
    let reads = probes.iter().filter(|it| is_read(it["subject"].as_str().unwrap()));
    let untried = reads.filter(|it| it["verdict"] == "could-not-tell").count();
    assert!(untried <= 3, "{untried} reads were not tried");
}

#[test]
fn it_says_what_differs_and_what_that_affects() {
    let mut rig = Rig::with(|estate| {
        holding(estate);
        estate.edgeworkers.quirks.limited_access_absent = true;
        estate.property_manager.quirks.bulk_search = BulkSearch::Blind;
        estate.gateway.operator.grant(Api::EdgeDns, Grant::None);
    });
    rig.replies_beyond_spec = true;
    let renamed = Reply::of_json(200, &json!({ "versions": [{ "label": "1" }] }));
    rig.sandbox.inject(Fault::on("GET", "*/ids/42/versions").answer(renamed).always());
    rig.sandbox.inject(Fault::on("GET", "*/ids/42/deactivations").status(410).always());
    let probes = probes(&rig);
    for (subject, verdict) in [
        ("GET /ids", "as-assumed"),
        ("GET /ids/{id}/versions", "different"),
        ("GET /ids/{id}/deactivations", "different"),
        ("A reply without `limitedAccessToProperties`", "different"),
        ("Whether bulk search takes these credentials and expressions", "different"),
        ("GET /zones", "could-not-tell"),
        ("GET /v3/policies/{id}", "could-not-tell"),
        ("Whether a delete is refused during an activation", "could-not-tell"),
    ] {
        let probe = about(&probes, subject);
        assert_eq!(probe["verdict"], verdict, "{probe}");
        assert_eq!(probe["affects"].is_string(), verdict == "different", "{probe}");
    }
    let versions = about(&probes, "GET /ids/{id}/versions");
    assert_eq!(versions["shape"]["version"], json!({ "absent": 1 }));
    assert_eq!(about(&probes, "GET /zones")["statuses"], json!({ "403": 1 }));
    let ran = rig.run("doctor --deep");
    ran.exits(5).says("This affects backups and rollbacks.").says("missing field `version`");
}

#[test]
fn its_report_holds_no_name_id_hostname_or_secret() {
    let rig = demo();
    rig.sandbox.edit(|estate| {
        estate.account.name = "planted account".into();
        estate.group(7_654_001, "planted group", &unmoor::sandbox::Permission::all());
        // Alone, so that they are certain to be in the sample.
        estate.edgeworkers = <_>::default();
        estate.properties.clear();
        estate.dns = <_>::default();
        estate.add_edgeworker(7_654_321, "planted").live(Staging, "planted-1");
        estate.property(7_654_322, "planted.example").version(&[7_654_321]).live(Production);
        estate.zone("planted.example").set("www.planted.example", "TXT", 60, &["\"planted\""]);
        estate.f5xc.add(POLICY, "planted/planted", json!({ "allow_all_requests": {} }));
    });
    // A vendor may put them in an error, in a key, or where a status belongs.
    let problem = json!({ "detail": "planted.example", "requestId": "planted" });
    rig.sandbox.inject(Fault::on("GET", "*/aliases").answer(Reply::of_problem(400, &problem)));
    let keyed = Reply::of_json(200, &json!({ "planted": { "id": 7_654_323, "planted": true } }));
    rig.sandbox.inject(Fault::on("GET", "/cloudlets/api/*/properties").answer(keyed));
    let odd = json!({ "deactivations": [{ "status": "planted.example", "network": "7654324" }] });
    rig.sandbox.inject(Fault::on("GET", "*/deactivations").answer(Reply::of_json(200, &odd)));

    rig.write("report.json", "an older and much longer report".repeat(9999));
    rig.run("doctor --deep --out report.json").says("planted.example");
    let report = std::fs::read_to_string(rig.path("report.json")).unwrap();
    let document: Value = serde_json::from_str(&report).unwrap();
    assert!(document["probes"].as_array().unwrap().len() > 100);
    let keys = rig.sandbox.credentials();
    let tokens = rig.sandbox.edit(|it| [it.f5xc.token.clone(), it.garden.token("admin")]);
    let planted = ["planted", "7654", "example", "127.0.0.1", "3demo7", "retail", "storefront"];
    let secrets = [keys.client_secret, keys.client_token, keys.access_token];
    for word in planted.into_iter().chain(secrets.iter().chain(&tokens).map(String::as_str)) {
        assert!(!report.to_lowercase().contains(&word.to_lowercase()), "{word} in {report}");
    }
}

#[test]
fn a_report_that_cannot_be_written_wastes_no_request() {
    let rig = Rig::with(holding);
    rig.run("doctor --deep --out missing/report.json").exits(1).says("name another file");
    rig.run("doctor --out report.json").exits(2).says("--deep");
    assert!(rig.sandbox.requests().is_empty());
}

#[test]
fn it_looks_at_a_sample_and_not_at_every_object() {
    let rig = Rig::on(Sandbox::start(Estate::with_edgeworkers(200)).unwrap());
    rig.run("doctor --deep").exits(0);
    let requests = rig.sandbox.requests();
    let of_one = requests.iter().filter(|seen| seen.is("GET", "/edgeworkers/v1/ids/*"));
    let ids: BTreeSet<_> = of_one.map(|seen| seen.segments().remove(3)).collect();
    assert!((6..=46).contains(&ids.len()), "{ids:?}");
}
