//! The Edge DNS provider against Akamai's description of the API.

use serde_json::json;
use unmoor::sandbox::{Fault, Reply};

use super::{Exception, SWITCH_KEY, Spec, visit};
use crate::{dns::rig, harness::each};

pub const SPEC: &str = "akamai/edge-dns-v2.json";

pub const EXCEPTIONS: &[Exception] = &[
    SWITCH_KEY,
    ("the docs have the states PENDING and DELETED, and may gain more", |spec| {
        spec.allow_member("activationState", "activationState", json!({"type": "string"}));
    }),
    ("the SDK's fixtures spell a zone's type in lower case", |spec| {
        spec.allow_member("activationState", "type", json!({"type": "string"}));
    }),
    ("a diff's values are described as null where there is no set", |spec| {
        spec.allow_member("fromValue", "fromValue", json!({}));
        spec.allow_member("toValue", "toValue", json!({}));
    }),
    ("the list of groups is where a group's id comes from, so it cannot need one", |spec| {
        spec.at("get", "/data/groups")["parameters"][0]["required"] = json!(false);
    }),
    ("the SDK treats every count in a list's metadata as optional", |spec| {
        visit(&mut spec.document, &mut |schema| {
            if schema.get("properties").is_some_and(|known| known.get("totalElements").is_some()) {
                schema.remove("required");
            }
        });
    }),
];

#[test]
fn the_examples_parse_to_the_right_values() {
    let (spec, rig) = (Spec::load(SPEC), rig(|_| {}));
    for template in ["/zones", "/zones/{zone}", "/zones/{zone}/recordsets", "/changelists/{zone}"] {
        let mut example = spec.example("GET", template);
        if template == "/zones" {
            // The example is the first page of several.
            example["metadata"]["totalElements"] = json!(3);
        }
        let path = format!("/config-dns/v2{}", template.replace("{zone}", "example.com"));
        rig.sandbox.inject(Fault::on("GET", &path).answer(Reply::of_json(200, &example)).always());
    }
    let zones = rig.run("list zones --json").exits(0).never_says("Ok1qR5").json();
    assert_eq!(each(&zones["items"], "state"), ["active", "error"]);
    assert_eq!(zones["items"][1]["columns"]["type"], "secondary");
    let records = rig.run("list records zone/example.com --json").exits(0).json();
    assert_eq!(
        records["items"][1]["columns"],
        json!({"type": "A", "ttl": 300, "data": "192.0.2.51, 192.0.2.90"})
    );
    rig.run("delete record/example.com/www.example.com/A --dry-run")
        .exits(3)
        .says("2021-02-01 12:00 UTC");
}
