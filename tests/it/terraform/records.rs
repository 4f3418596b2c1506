//! Records as Terraform's provider and external-dns see them.

use super::*;

/// The rules that fire when the state has these attributes, and the zone these values.
fn findings(rig: &Rig, kind: &str, stated: &Value, live: &[&str]) -> Vec<String> {
    let (address, mut attributes) = record("akamai_dns_record.www", kind, "");
    gardener::merge(&mut attributes, stated);
    rig.write("state.json", state(&[(address, attributes)]));
    rig.sandbox
        .edit(|estate| _ = estate.zone("example.com").set("www.example.com", kind, 60, live));
    let ran =
        rig.run("findings --tfstate state.json --rule state-drift --rule truncated-txt --json");
    let found = ran.exits(0).json();
    let line = |it: &Value| format!("{} {}", it["severity"], it["rule"]).replace('"', "");
    found["findings"].as_array().unwrap().iter().map(line).collect()
}

const DRIFT: &[&str] = &["warning state-drift"];

#[test]
fn txt_data_is_converted_as_the_provider_does_before_it_is_compared() {
    let rig = Rig::with(|_| {});
    for (stated, live, expected) in [
        ("v=spf1 mx -all", r#""v=spf1" "mx" "-all""#, &[][..]),
        ("café", r#""caf\195\169""#, &[]),
        ("a\tb", r#""a\009b""#, &[]),
        (r#""one"two"#, r#""one" "two""#, &[]),
        ("(a b)", r#""a" "b""#, &[]),
        ("a) b", r#""a) b""#, &[]),
        (r"a\;b\065", r#""a;bA""#, &[]),
        ("end;", r#""end""#, &[]),
        (r#""v=DMARC1; p=none""#, r#""v=DMARC1; p=none""#, &[]),
        ("v=DMARC1; p=none", r#""v=DMARC1""#, &["info truncated-txt"]),
        ("v=DMARC1; p=none", r#""v=DMARC1; p=none""#, DRIFT),
        ("v=spf1 mx -all", r#""v=spf1" "-all""#, DRIFT),
    ] {
        assert_eq!(
            findings(&rig, "TXT", &json!({ "target": [stated] }), &[live]),
            expected,
            "{stated}"
        );
    }
}

#[test]
fn bare_mx_and_srv_hosts_take_their_numbers_from_the_other_attributes() {
    let rig = Rig::with(|_| {});
    let bare = json!({ "target": ["a.example.com", "b.example.com."], "priority": 10, "priority_increment": 5 });
    let (a, b, extra) = ("10 a.example.com.", "15 b.example.com.", "30 c.example.com.");
    assert_eq!(findings(&rig, "MX", &bare, &[b, a]), [""; 0]);
    assert_eq!(findings(&rig, "MX", &bare, &[a, "15 other.example.com."]), DRIFT);
    assert_eq!(findings(&rig, "MX", &bare, &[a, "20 b.example.com."]), DRIFT);
    assert_eq!(findings(&rig, "MX", &bare, &[a, b, extra]), [""; 0]);
    // The SHA-1 of `10 a.example.com. 30 c.example.com.`.
    let watched =
        json!({ "target": [a], "record_sha": "caf9a36f0292388990ab7af54e5c156ee16068e9" });
    assert_eq!(findings(&rig, "MX", &watched, &[a, extra]), [""; 0]);
    assert_eq!(findings(&rig, "MX", &watched, &[a, b, extra]), DRIFT);

    let service =
        |target: &str| json!({ "target": [target], "priority": 1, "weight": 2, "port": 3 });
    assert_eq!(
        findings(&rig, "SRV", &service("a.example.com"), &["1 2 3 a.example.com."]),
        [""; 0]
    );
    assert_eq!(findings(&rig, "SRV", &service("a.example.com"), &["1 2 4 a.example.com."]), DRIFT);
    assert_eq!(
        findings(&rig, "SRV", &service("7 8 9 a.example.com"), &["7 8 9 a.example.com."]),
        [""; 0]
    );
}

#[test]
fn external_dns_is_named_whatever_its_prefix_or_suffix() {
    let claim = r#""heritage=external-dns,external-dns/owner=platform""#;
    for (txt, is_ours) in [
        ("k8s-cname-app", true),
        ("k8s-app", true),
        ("_owner.cname-app", true),
        ("cname-k8s-app", true),
        ("cname-app-k8s", true),
        ("app-k8s.cname", true),
        ("k8s-a-app", false),
        ("k8s-cname-webapp", false),
        ("k8s-cname-my-app", false),
        ("k8s-cname-app.eu", false),
    ] {
        let rig = Rig::with(|estate| {
            let zone = estate.zone("example.com");
            zone.set("app.example.com", "CNAME", 60, &["origin.example.net."]);
            zone.set("my-app.example.com", "CNAME", 60, &["origin.example.net."]);
            zone.set(&format!("{txt}.example.com"), "TXT", 60, &[claim]);
        });
        let shown = rig.run("show record/example.com/app.example.com/CNAME");
        assert_eq!(shown.exits(0).stdout.contains("external-dns (platform)"), is_ours, "{txt}");
    }
}
