//! The client against the specs' own example replies. The rig checks requests in every other test.

use serde_json::json;
use unmoor::sandbox::{Fault, Reply};

use super::*;
use crate::harness::each;
use crate::spec::{Spec, cloudlets};

fn answering_with_examples(name: &str, base: &str) -> Rig {
    let (spec, rig) = (Spec::load(name), Rig::with(|_| {}));
    for rest in [
        "",
        "/{policyId}",
        "/{policyId}/activations",
        "/{policyId}/properties",
        "/{policyId}/versions",
    ] {
        let (reply, path) =
            (spec.example("GET", &format!("/policies{rest}")), rest.replace("{policyId}", "1001"));
        rig.sandbox.inject(
            Fault::on("GET", &format!("{base}/policies{path}"))
                .answer(Reply::of_json(200, &reply))
                .always(),
        );
    }
    let version = spec.example("GET", "/policies/{policyId}/versions/{version}");
    let path = format!("{base}/policies/1001/versions/{}", version["version"]);
    rig.sandbox.inject(Fault::on("GET", &path).answer(Reply::of_json(200, &version)).always());
    rig
}

#[test]
fn the_shared_examples_parse_to_the_right_values() {
    let rig = answering_with_examples(cloudlets::SHARED, "/cloudlets/v3");
    // The examples of lists hold fewer entries than they count, which is a gap.
    let shown = rig.run("show cloudlet/shared/1001 --json").exits(5).json();
    assert_eq!(shown["name"], "static_assets_redirector");
    assert_eq!(
        (&shown["live"]["production"]["version"], &shown["live"]["staging"]["status"]),
        (&json!("1"), &json!("inactive"))
    );
    // Both users are called "property", and this API's ids may not be Property Manager's.
    assert_eq!(each(&shown["used_by"], "address"), ["property/property"]);
    rig.run("show cloudlet/shared/1001").exits(5).says("redirectURL /static/images/*");
    assert_eq!(
        each(&rig.run("list cloudlets --json").exits(5).json()["items"], "address"),
        ["cloudlet/shared/1001"]
    );
}

#[test]
fn the_legacy_examples_parse_to_the_right_values() {
    let rig = answering_with_examples(cloudlets::LEGACY, "/cloudlets/api/v2");
    let shown = rig.run("show cloudlet/legacy/1001 --json").json();
    assert_eq!(
        (&shown["name"], &shown["live"]["staging"]["version"]),
        (&json!("CookieCutter"), &json!("22"))
    );
    assert_eq!(each(&shown["sections"]["versions"], "version"), ["2", "1"]);
    assert_eq!(shown["sections"]["associations"][0]["production"], "5 does not use it");
    let listed =
        rig.run("list cloudlets --json").exits(5).says("the unfamiliar network `test`").json();
    assert_eq!(listed["items"][0]["live"]["staging"]["version"], "1");
}
