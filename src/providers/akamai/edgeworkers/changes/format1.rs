//! Upgrades steps that were saved in the older layout.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    lifecycle::{Fingerprint, Precondition, Wanted},
    model::{Network, OperationId, VersionId},
};

#[derive(Deserialize)]
struct Seen {
    networks: Vec<Network>,
    activations: BTreeSet<OperationId>,
    deactivations: BTreeSet<OperationId>,
    versions: Option<Vec<VersionId>>,
}

pub fn upgrade(mut operation: Value) -> serde_json::Result<Value> {
    if let Some(only) = operation.pointer("/bundles/only") {
        operation["keeps"] = json!(Fingerprint::of_names(Vec::deserialize(only)?));
    }
    let Some(seen) = operation.get("seen") else { return Ok(operation) };
    let Seen { networks, activations, deactivations, versions } = Seen::deserialize(seen)?;
    operation["expects"] = json!(Precondition {
        networks,
        activations,
        deactivations: Some(deactivations),
        content: versions.map(Fingerprint::of_names),
        ..Precondition::default()
    });
    if let Some(version) = operation.get("version") {
        operation["version"] = json!(Wanted::Existing(VersionId::deserialize(version)?));
    }
    Ok(operation)
}
