//! Terraform states and plans, the findings, `check` and `prepare`.

mod advice;
mod beyond;
mod files;
mod generated;
mod hand_over;
mod hazards;
mod records;
mod replacements;
mod rules;
mod shapes;
mod types;

use serde_json::{Value, json};
use unmoor::sandbox::{
    Estate, Fault,
    Network::{Production, Staging},
    gardener,
};

use crate::harness::Rig;

/// A resource: its address, which may end in a key, and its attributes.
pub type Resource = (&'static str, Value);

fn type_of(address: &str) -> &str {
    address.split('.').next().unwrap()
}

/// A state as `show -json` prints it.
pub fn state(resources: &[Resource]) -> String {
    let resource = |(address, values): &Resource| json!({ "address": address, "mode": "managed", "type": type_of(address), "values": values });
    let resources: Vec<_> = resources.iter().map(resource).collect();
    json!({ "format_version": "1.0", "values": { "root_module": { "resources": resources } } })
        .to_string()
}

pub fn change(actions: &[&str], (address, before): Resource, after: Value) -> Value {
    let change = json!({ "actions": actions, "before": before, "after": after });
    json!({ "address": address, "mode": "managed", "type": type_of(address), "change": change })
}

pub fn destroy(resource: Resource) -> Value {
    change(&["delete"], resource, Value::Null)
}

pub fn create((address, after): Resource) -> Value {
    change(&["create"], (address, Value::Null), after)
}

pub fn plan(changes: &[Value]) -> Value {
    json!({ "format_version": "1.2", "planned_values": {}, "resource_changes": changes })
}

pub fn edgeworker() -> Resource {
    ("akamai_edgeworker.geo", json!({ "id": "42", "edgeworker_id": 42, "name": "geo" }))
}

fn edgeworker_activation(network: &str, version: &str) -> Resource {
    (
        "akamai_edgeworkers_activation.geo",
        json!({ "edgeworker_id": 42, "network": network, "version": version }),
    )
}

fn property(staging_version: u64) -> Resource {
    let values = json!({ "id": "prp_7", "property_id": null, "staging_version": staging_version, "production_version": 0 });
    ("akamai_property.www", values)
}

fn property_activation(network: &str, version: u64) -> Resource {
    (
        "akamai_property_activation.www",
        json!({ "property_id": "prp_7", "network": network, "version": version }),
    )
}

pub fn record(address: &'static str, kind: &str, target: &str) -> Resource {
    let values = json!({ "zone": "Example.com", "name": "www.example.com.", "recordtype": kind, "ttl": 60, "target": [target] });
    (address, values)
}

fn shoot() -> Resource {
    let metadata = json!({ "namespace": "garden-shop", "name": "old" });
    let manifest = json!({ "apiVersion": "core.gardener.cloud/v1beta1", "kind": "Shoot", "metadata": metadata });
    ("kubernetes_manifest.old", json!({ "manifest": manifest }))
}

fn add_shoot(estate: &mut Estate, confirmation: &str) {
    estate.garden.add(gardener::shoot("garden-shop", "old"));
    let annotations = json!({ "confirmation.gardener.cloud/deletion": confirmation });
    estate.garden.patch(
        "garden-shop",
        "old",
        &json!({ "metadata": { "annotations": annotations } }),
    );
}

const CHECK: &str = "check plan.json --json";
const PREPARE: &str = "prepare plan.json --yes --allow-production --notify ops@example.com";

#[track_caller]
fn hazards(rig: &Rig, plan: &Value) -> Vec<String> {
    rig.write("plan.json", plan.to_string());
    let (writes, ran) = (rig.writes(), rig.run(CHECK));
    assert_eq!(rig.writes(), writes);
    let found = verdicts(&ran.json());
    ran.exits(if found.is_empty() { 0 } else { 6 });
    found
}

const WWW: &str = "record/example.com/www.example.com";

/// `RULE ADDRESS` of each finding in an answer.
fn verdicts(answer: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!("{} {}", it["rule"].as_str().unwrap(), it["address"].as_str().unwrap())
    };
    answer["findings"].as_array().unwrap().iter().map(line).collect()
}

/// Runs a command whose answer must have a gap and no finding, once this request is denied.
#[track_caller]
fn assert_withheld(rig: &Rig, command: &str, denied: &str) {
    rig.sandbox.inject(Fault::on("GET", denied).status(403).always());
    assert_eq!(verdicts(&rig.run(command).exits(5).json()), [""; 0]);
    rig.sandbox.clear_faults();
}
