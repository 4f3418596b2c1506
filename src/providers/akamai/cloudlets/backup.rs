//! Saves a policy: its record, its history, its properties, what is live, and every version's rules.

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{client::Client, kinds::Key, policy::Policy, v2, v3};
use crate::model::{Archive, BackupFile, Fault, Network, Observation, PerNetwork, StepContext};

const RECORD: &str = "policy.json";
const LIVE: &str = "live.json";
/// A version holds up to 5,000 rules, so only a few are in memory at a time.
const BATCH: usize = 16;

pub async fn observe(
    client: &Client,
    key: Key,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Some(policy) = client.policy(key).await? else {
        return Ok(Observation::done("it is already gone"));
    };
    if !context.saved.contains(RECORD) {
        return records(client, &policy).await.map(Observation::Save);
    }
    let versions = client.versions(key).await?;
    let named = versions.iter().map(|version| (version.number, version_name(version.number)));
    let download = |(number, name): (u64, String)| async move {
        Ok(file(key, &name, client.version(key, &number.to_string()).await?.body))
    };
    let batch: Vec<_> =
        named.filter(|(_, name)| !context.saved.contains(name)).take(BATCH).map(download).collect();
    if batch.is_empty() {
        return Ok(Observation::backed_up(context));
    }
    try_join_all(batch).await.map(Observation::Save)
}

fn file(key: Key, name: &str, content: impl Into<Vec<u8>>) -> BackupFile {
    BackupFile { object: key.address(), name: name.into(), content: content.into() }
}

async fn records(client: &Client, policy: &Policy) -> Result<Vec<BackupFile>, Fault> {
    let key = policy.key;
    let list = |part| async move { client.list(key, part).await.whole().map(Value::from) };
    let single =
        |path: &'static [&'static str]| async move { client.raw(key, path).await?.json::<Value>() };
    let mut documents = vec![
        ("versions.json", list("versions").await?),
        ("activations.json", list("activations").await?),
        (LIVE, json!(PerNetwork::from_fn(|network| Served::of(policy, network)))),
    ];
    if key.is_legacy() {
        documents.push(("properties.json", single(&["properties"]).await?));
    }
    documents.push((RECORD, single(&[]).await?));
    Ok(documents
        .into_iter()
        .map(|(name, document)| file(key, name, format!("{document:#}\n")))
        .collect())
}

fn version_name(number: u64) -> String {
    format!("version {number}.json")
}

/// What one network served.
#[derive(Serialize, Deserialize)]
pub struct Served {
    pub version: Option<u64>,
    properties: Vec<String>,
}

impl Served {
    fn of(policy: &Policy, network: Network) -> Self {
        let properties =
            policy.deployed(network).filter_map(|operation| operation.property.clone()).collect();
        Self { version: policy.live(network).map(|live| live.version), properties }
    }
}

/// One policy's part of a backup, read back.
pub struct Saved<'a> {
    archive: &'a Archive,
    key: Key,
}

impl<'a> Saved<'a> {
    pub fn new(archive: &'a Archive, key: Key) -> Self {
        Self { archive, key }
    }

    pub fn record(&self) -> Result<Value, Fault> {
        self.archive.json(&self.key.address(), RECORD)
    }

    pub fn policy(&self) -> Result<Policy, Fault> {
        let address = self.key.address();
        if !self.key.is_legacy() {
            return self.archive.json::<v3::Policy>(&address, RECORD).map(Into::into);
        }
        let policy = self.archive.json::<v2::Policy>(&address, RECORD)?.existing();
        policy.ok_or_else(|| {
            Fault::Denied(format!("{address} was already deleted when it was backed up"))
        })
    }

    pub fn live(&self) -> Result<PerNetwork<Served>, Fault> {
        self.archive.json(&self.key.address(), LIVE)
    }

    /// Oldest first.
    pub fn numbers(&self) -> Vec<u64> {
        let address = self.key.address();
        let names =
            self.archive.0.iter().filter(|file| file.object == address).map(|file| &file.name);
        let mut numbers: Vec<_> = names
            .filter_map(|name| name.strip_prefix("version ")?.strip_suffix(".json")?.parse().ok())
            .collect();
        numbers.sort_unstable();
        numbers
    }

    pub fn version(&self, number: u64) -> Result<Value, Fault> {
        self.archive.json(&self.key.address(), &version_name(number))
    }
}
