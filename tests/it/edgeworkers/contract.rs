//! The client against the spec's own example replies. The rig checks requests in every other test.

use serde_json::json;
use unmoor::sandbox::{Fault, Reply};

use super::*;
use crate::{harness::each, spec::Spec};

#[test]
fn the_specs_examples_parse_to_the_right_values() {
    let spec = Spec::load("akamai/edgeworkers-v1.json");
    let rig = Rig::with(|estate| _ = estate.add_edgeworker(42, "geo"));
    let example = |template: &str| Reply::of_json(200, &spec.example("GET", template));
    for rest in ["", "/versions", "/activations", "/deactivations", "/properties"] {
        let reply = example(&format!("/ids/{{edgeWorkerId}}{rest}"));
        rig.sandbox.inject(
            Fault::on("GET", &format!("/edgeworkers/v1/ids/42{rest}")).answer(reply).always(),
        );
    }
    let revisions = example("/ids/{edgeWorkerId}/revisions");
    rig.sandbox.inject(Fault::on("GET", "*/42/revisions").answer(revisions).always());
    let bom = example("/ids/{edgeWorkerId}/revisions/{revisionId}/bom");
    rig.sandbox.inject(Fault::on("GET", "*/bom").answer(bom).always());
    rig.sandbox
        .inject(Fault::on("GET", "/edgeworkers/v1/groups").answer(example("/groups")).always());
    rig.sandbox.inject(Fault::on("GET", "/papi/*").status(403).always());

    let shown = rig.run("show edgeworker/42 --json").json();
    assert_eq!(shown["name"], spec.example("GET", "/ids/{edgeWorkerId}")["name"]);
    assert_eq!(shown["live"]["production"]["version"], "2");
    assert_eq!(
        each(&shown["sections"]["activations"], "status"),
        ["COMPLETE", "PENDING", "IN_PROGRESS"]
    );
    assert_eq!(each(&shown["used_by"], "address"), ["property/prp_6789", "property/prp_4567"]);
    assert_eq!(shown["used_by"][1]["places"], json!([{ "hold": "staging", "via": "version 147" }]));
    assert!(shown["sections"]["versions"].as_array().unwrap().len() > 1);
    assert!(!shown["sections"]["deactivations"].as_array().unwrap().is_empty());

    rig.sandbox.inject(Fault::on("GET", "/edgeworkers/v1/ids").answer(example("/ids")).always());
    let listed = rig.run("list edgeworkers --json").json();
    let mut names = each(&spec.example("GET", "/ids")["edgeWorkerIds"], "name")
        .into_iter()
        .map(String::from)
        .collect::<Vec<_>>();
    names.sort();
    assert_eq!(each(&listed["items"], "name"), names);
}
