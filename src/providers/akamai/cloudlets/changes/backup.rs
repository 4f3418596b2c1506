//! A policy's files in a backup: its record, its history, its properties, what is live, and every
//! version's rules.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Snapshot;
use crate::{
    lifecycle::{self, Digests, Download, Saved},
    model::{Address, Archive, BackupFile, Fault, History, PerNetwork, VersionId},
    providers::akamai::cloudlets::{client::Client, kinds::Key, policy::Policy, rules, v2, v3},
};

pub const RECORD: &str = "policy.json";
const LIVE: &str = "live.json";

/// What one network served.
#[derive(Serialize, Deserialize)]
struct Served {
    version: Option<u64>,
    properties: Vec<String>,
}

pub fn version_name(version: &VersionId) -> String {
    format!("version {version}.json")
}

fn file(key: Key, name: &str, content: impl Into<Vec<u8>>) -> BackupFile {
    BackupFile { object: key.address(), name: name.into(), content: content.into() }
}

pub async fn records(client: &Client, policy: &Policy) -> Result<Vec<BackupFile>, Fault> {
    let key = policy.key;
    let list = |part| async move { client.list(key, part).await.whole().map(Value::from) };
    let single =
        |path: &'static [&'static str]| async move { client.raw(key, path).await?.json::<Value>() };
    let served = |network| Served {
        version: policy.live(network).map(|live| live.version),
        properties: policy.deployed(network).filter_map(|it| it.property.clone()).collect(),
    };
    let mut documents = vec![
        ("versions.json", list("versions").await?),
        ("activations.json", list("activations").await?),
        (LIVE, json!(PerNetwork::from_fn(served))),
    ];
    if key.is_legacy() {
        documents.push(("properties.json", single(&["properties"]).await?));
    }
    documents.push((RECORD, single(&[]).await?));
    Ok(documents.into_iter().map(|(name, json)| file(key, name, format!("{json:#}\n"))).collect())
}

pub fn with_content(digests: Digests, version: &Value) -> Digests {
    let content = json!([rules::of(version), version["description"], version["configuration"]]);
    digests.with("content", lifecycle::digest(content))
}

pub async fn download(
    client: &Client,
    key: Key,
    version: &VersionId,
) -> Result<Option<Download>, Fault> {
    Ok(client.find_version(key, &version.0).await?.map(|reply| Download {
        digests: with_content(Digests::default(), &reply.value()),
        files: vec![file(key, &version_name(version), reply.body)],
    }))
}

pub fn saved(archive: &Archive, address: &Address) -> Result<Saved<Policy>, Fault> {
    let is_legacy = Key::of(address)?.is_legacy();
    let policy = if is_legacy {
        archive.json::<v2::Policy>(address, RECORD)?.existing().ok_or_else(|| {
            Fault::Damaged(format!("{address} was already deleted when it was backed up"))
        })?
    } else {
        archive.json::<v3::Policy>(address, RECORD)?.into()
    };
    let policy = Policy { operations: Vec::new(), other_networks: <_>::default(), ..policy };
    let number = |name: &str| name.strip_prefix("version ")?.strip_suffix(".json")?.parse().ok();
    let mut numbers: Vec<u64> = archive.names(address).filter_map(number).collect();
    numbers.sort_unstable();
    let live: PerNetwork<Served> = archive.json(address, LIVE)?;
    let history = History { is_serial: is_legacy, ..History::default() };
    Ok(Saved {
        snapshot: Snapshot { subject: policy.subject(), history, object: policy },
        versions: numbers.into_iter().map(VersionId::new).collect(),
        live: PerNetwork::from_fn(|network| live[network].version.map(VersionId::new)),
        namesakes: Vec::new(),
    })
}
