//! Upgrades steps and intents that were saved in the older layout.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::resource::MODIFIED;
use crate::{
    lifecycle::{Digests, Fingerprint, Precondition, Submission, Wanted},
    model::{Intent, Network, OperationId, PerNetwork, VersionId},
    providers::akamai::cloudlets::history::legacy_id,
};

#[derive(Deserialize)]
struct Mark {
    network: Network,
    version: u64,
    id: Option<u64>,
    property: Option<String>,
    at: Option<Timestamp>,
}

impl Mark {
    fn id(&self) -> OperationId {
        let made_up = || legacy_id(self.property.as_deref(), self.network, self.version, self.at);
        self.id.map_or_else(made_up, OperationId::new)
    }
}

#[derive(Deserialize)]
struct Seen {
    networks: Vec<Network>,
    current: Vec<Mark>,
    settled: Vec<Network>,
    tried: Vec<(Network, VersionId)>,
    versions: Option<Vec<(VersionId, Option<Timestamp>)>>,
}

impl From<Seen> for Precondition {
    fn from(seen: Seen) -> Self {
        let tried_on = |network| {
            let tried = seen.tried.iter().filter(move |(on, _)| *on == network);
            tried.map(|(_, version)| version.clone()).collect()
        };
        let content = |versions: Vec<(VersionId, Option<Timestamp>)>| {
            let names = Fingerprint::of_names(versions.iter().map(|(version, _)| version.clone()));
            names.with_drafts(versions.into_iter().filter_map(|(version, at)| {
                Some((version, Digests::default().with(MODIFIED, at?.to_string())))
            }))
        };
        Self {
            digest: None,
            activations: seen.current.iter().map(Mark::id).collect(),
            deactivations: None,
            serving: PerNetwork::from_fn(tried_on),
            content: seen.versions.map(content),
            networks: seen.networks,
            settled: seen.settled,
        }
    }
}

pub fn upgrade(mut operation: Value) -> serde_json::Result<Value> {
    let Some(seen) = operation.get("seen") else { return Ok(operation) };
    operation["expects"] = json!(Precondition::from(Seen::deserialize(seen)?));
    if operation["task"] == "dissociate" {
        operation["task"] = "deactivate".into();
        operation["removals"] = std::mem::replace(&mut operation["properties"], json!([]));
    }
    if let Some(version) = operation.get("version") {
        let wanted = if operation["recreated"] == true { Wanted::CopyOf } else { Wanted::Existing };
        operation["version"] = json!(wanted(VersionId::deserialize(version)?));
    }
    Ok(operation)
}

pub fn submission(intent: &Intent) -> Option<Submission> {
    #[derive(Deserialize)]
    struct Marked {
        version: VersionId,
        baseline: Vec<Mark>,
    }
    let Marked { version, baseline } = intent.parse().ok()?;
    Some(Submission { version, baseline: baseline.iter().map(Mark::id).collect() })
}
