//! Upgrades steps that were saved in the older layout.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    lifecycle::{Fingerprint, Precondition, Wanted},
    model::{Network, OperationId, PerNetwork, VersionId},
};

#[derive(Deserialize)]
struct Seen {
    networks: Vec<Network>,
    /// Deactivations too.
    activations: BTreeSet<OperationId>,
    versions: PerNetwork<BTreeSet<VersionId>>,
    latest: Option<u64>,
}

pub fn upgrade(mut operation: Value) -> serde_json::Result<Value> {
    let Some(seen) = operation.get("seen") else { return Ok(operation) };
    let Seen { networks, activations, versions, latest } = Seen::deserialize(seen)?;
    let content = latest.map(|latest| {
        let serving = versions.iter().flat_map(|(_, serving)| serving).cloned();
        Fingerprint::of_names(serving.chain([VersionId::new(latest)]))
    });
    operation["expects"] = json!(Precondition {
        digest: None,
        networks,
        deactivations: Some(activations.clone()),
        activations,
        serving: versions,
        settled: Vec::new(),
        content,
    });
    // The older layout already stored the version's number in the new property.
    if let Some(uploaded) = operation.pointer("/version/uploaded") {
        operation["version"] = json!(Wanted::Existing(VersionId::deserialize(uploaded)?));
    }
    Ok(operation)
}
