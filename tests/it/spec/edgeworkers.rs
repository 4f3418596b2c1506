//! The sandbox's EdgeWorkers API against Akamai's description of it.

use std::collections::BTreeMap;

use serde_json::json;
use unmoor::sandbox::akamai::edgeworkers::Bundle;
use unmoor::sandbox::{Estate, Fault, Recorded, Reply, Sandbox};

use super::{Exception, Spec, visit};
use crate::caller::Caller;

pub const SPEC: &str = "akamai/edgeworkers-v1.json";

const BOM: &str = "/ids/{edgeWorkerId}/revisions/{revisionId}/bom";
const PROPERTIES: &str = "/ids/{edgeWorkerId}/properties";
const REPORT: &str = "/reports/{reportId}";

pub const EXCEPTIONS: &[Exception] = &[
    ("Akamai's CLI sends autoPin, which is newer than the spec", |spec| {
        let body = &mut spec.at("post", "/ids/{edgeWorkerId}/activations")["requestBody"];
        body["content"]["application/json"]["schema"]["properties"]["autoPin"] =
            json!({"type": "boolean"});
    }),
    ("Akamai's CLI sends details, and reads these members", |spec| {
        spec.allow_flag(PROPERTIES, "details");
        for network in ["staging", "production"] {
            spec.allow_member(
                "propertyName",
                &format!("{network}EdgeWorkersBehaviorLocations"),
                json!({"type": "array"}),
            );
            spec.allow_member(
                "propertyName",
                &format!("{network}VersionLink"),
                json!({"type": "string"}),
            );
        }
    }),
    ("only Akamai's CLI knows isPartner and active-customers", |spec| {
        spec.allow_flag("/ids", "isPartner");
        *spec.at("get", "/ids/{edgeWorkerId}/active-customers") = json!({
            "parameters": [
                {"in": "path", "name": "edgeWorkerId", "schema": {"type": "integer"}},
                {"in": "query", "name": "accountSwitchKey", "schema": {"type": "string"}},
            ],
            "responses": {"200": {"content": {"application/json": {"schema": {"required": ["customers"]}}}}},
        });
    }),
    (
        "both of Akamai's clients leave a report's status out, and its CLI sends the network",
        |spec| {
            let parameters = spec.at("get", REPORT)["parameters"].as_array_mut().unwrap();
            parameters.retain(|parameter| parameter["name"] != "status");
            parameters.push(json!({"in": "query", "name": "network", "schema": {"enum": ["STAGING", "PRODUCTION"]}}));
        },
    ),
    (
        "the Go SDK's fixtures give report 3 a list of EdgeWorkers, and the CLI meets an empty object",
        |spec| {
            let reply = &mut spec.at("get", REPORT)["responses"]["200"];
            let data = &mut reply["content"]["application/json"]["schema"]["properties"]["data"];
            let one = data["oneOf"][0]["oneOf"][2].clone();
            assert!(one.to_string().contains("\"status\""));
            *data = json!({"oneOf": [{"type": "array", "items": one}, {"type": "object", "maxProperties": 0}]});
        },
    ),
    ("Akamai's CLI has another name for includePinnedRevisions", |spec| {
        spec.allow_flag(BOM, "includeCurrentlyPinnedRevisions")
    }),
    ("a version is a string everywhere but in the spec's paths", |spec| {
        visit(&mut spec.document, &mut |parameter| {
            if parameter.get("name") == Some(&json!("version"))
                && parameter.get("in") == Some(&json!("path"))
            {
                parameter["schema"] = json!({"type": "string"});
            }
        });
    }),
    ("sequenceNumber is an integer in the Go SDK", |spec| {
        spec.allow_member(
            "sequenceNumber",
            "sequenceNumber",
            json!({"type": ["string", "integer"]}),
        );
    }),
    ("the docs have CANCELLING, and the Go SDK has CANCELED", |spec| {
        visit(&mut spec.document, &mut |schema| {
            if let Some(words) = schema.get_mut("enum").and_then(|words| words.as_array_mut())
                && words.contains(&json!("CANCELLED"))
            {
                words.extend([json!("CANCELLING"), json!("CANCELED")]);
            }
        });
    }),
    ("the spec's own examples give a revision a checksum", |spec| {
        spec.allow_member("revisionActivationStatus", "checksum", json!({"type": "string"}));
    }),
    ("the spec's own example wraps revision activations in a list", |spec| {
        let reply =
            &mut spec.at("get", "/ids/{edgeWorkerId}/revisions/activations")["responses"]["200"];
        let schema = &mut reply["content"]["application/json"]["schema"];
        *schema = json!({"required": ["revisionActivations"], "properties": {"revisionActivations": {"items": schema}}});
    }),
    ("the spec's own example keys a BOM's dependencies by alias", |spec| {
        let reply = &mut spec.at("get", BOM)["responses"]["200"];
        let schema =
            &mut reply["content"]["application/json"]["schema"]["properties"]["dependencies"];
        *schema = json!({"type": "object", "additionalProperties": schema});
    }),
    (
        "the spec wants an item in most lists, yet a new id has no versions and a valid bundle no errors",
        |spec| {
            visit(&mut spec.document, &mut |schema| {
                schema.remove("minItems");
            });
        },
    ),
];

#[tokio::test]
async fn every_endpoint_of_the_sandbox_keeps_to_the_spec() {
    let sandbox = Sandbox::start(Estate::demo().unwrap()).unwrap();
    sandbox.edit(|estate| {
        estate.freeze();
        estate.edgeworker(55087).unwrap().partner(&["Example Marketplace"]);
    });
    let caller = Caller::new(&sandbox);
    for path in [
        "/ids",
        "/ids?isPartner=true&groupId=18410&resourceTierId=200",
        "/groups",
        "/groups/18450",
        "/limits",
        "/ids/52304/properties",
    ] {
        caller.get(path).await;
    }
    let parent = |path: &str| format!("/ids/55087{path}");
    for path in [
        "",
        "/versions",
        "/versions/3.1.0",
        "/versions/3.1.0/content",
        "/activations?version=3.0.0",
        "/activations?activeOnNetwork=true&network=STAGING",
        "/activations/1",
        "/properties?activeOnly=true&details=true",
        "/active-customers",
        "/revisions?activationId=4&network=PRODUCTION",
        "/revisions/activations",
        "/revisions/4-1",
        "/revisions/4-1/content",
    ] {
        caller.get(&parent(path)).await;
    }
    for (path, body) in [
        ("/revisions/4-1/pin", json!({"pinNote": "Freeze"})),
        ("/revisions/3-1/pin", json!({})),
        ("/revisions/3-1/unpin", json!({"unpinNote": "Thaw"})),
        ("/revisions/activations", json!({"revisionId": "1-1", "note": "Go back"})),
        ("/activations", json!({"network": "STAGING", "version": "3.0.0", "autoPin": false})),
        ("/activations/rollback", json!({"network": "PRODUCTION", "note": "Go back"})),
        ("/deactivations", json!({"network": "STAGING", "version": "3.1.0", "note": "Retire"})),
    ] {
        caller.post(&parent(path), body).await;
    }
    for path in [
        "/deactivations",
        "/deactivations/1",
        "/revisions?currentlyPinned=true&pinnedOnly=true",
        "/revisions/4-1/bom?includeActiveVersions=true&includePinnedRevisions=true",
    ] {
        caller.get(&parent(path)).await;
    }
    caller.delete(&parent("/activations/5")).await;
    let made =
        caller.post("/ids", json!({"name": "new", "groupId": 18410, "resourceTierId": 100})).await;
    let made = format!("/ids/{}", made.json()["edgeWorkerId"]);
    let tarball = Bundle::generate("new", "1.0", BTreeMap::new()).tarball;
    caller.upload("/validations", &tarball).await;
    caller.upload("/validations", b"not a tarball").await;
    caller.upload(&format!("{made}/versions"), &tarball).await;
    caller.delete(&format!("{made}/versions/1.0")).await;
    caller.delete(&made).await;

    let spec = Spec::load(SPEC);
    for seen in sandbox.requests() {
        assert!(spec.covers(&seen) && seen.status().unwrap() < 300, "{seen}: {:?}", seen.reply);
        spec.check_request(&seen).unwrap();
        spec.check_reply(&seen).unwrap();
    }
}

#[tokio::test]
async fn the_checker_passes_the_examples_and_refuses_what_the_spec_does_not_describe() {
    let spec = Spec::load(SPEC);
    let sandbox = Sandbox::start(Estate::default()).unwrap();
    let caller = Caller::new(&sandbox);
    let last = || sandbox.requests().pop().unwrap();
    let complaint = || format!("{:#}", spec.check_request(&last()).unwrap_err());
    for (path, expected) in [
        ("/ids/42/history", "no path matches"),
        ("/validations", "lacks this method"),
        ("/ids/geo", "parameter edgeWorkerId"),
        ("/ids/42/deactivations?network=STAGING", "network is not described"),
        ("/ids/42/activations?network=staging", "parameter network"),
        ("/ids?accountSwitchKey=a&accountSwitchKey=a", "is repeated"),
        ("/resource-tiers", "contractId is missing"),
    ] {
        caller.get(path).await;
        assert!(complaint().contains(expected), "{}", complaint());
    }
    caller.post("/ids/42/deactivations", json!({"network": "STAGING", "version": 3})).await;
    assert!(complaint().contains("/version"), "{}", complaint());

    for (template, path) in [(PROPERTIES, "/ids/42/properties"), (BOM, "/ids/42/revisions/1-1/bom")]
    {
        let mut example = spec.example("GET", template);
        sandbox.inject(Fault::on("GET", "*").answer(Reply::of_json(200, &example)));
        caller.get(path).await;
        spec.check_reply(&Recorded { injected: false, ..last() }).unwrap();
        example["invented"] = json!(true);
        let altered =
            Recorded { injected: false, reply: Some(Reply::of_json(200, &example)), ..last() };
        assert!(spec.check_reply(&altered).is_err());
    }
}
