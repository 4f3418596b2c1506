//! An EdgeWorker's files in a backup: its record, both histories, and its bundles byte for byte.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Object, children, snapshot};
use crate::{
    lifecycle::{Digests, Download, Saved},
    model::{Address, Archive, BackupFile, Fault, Network, PerNetwork, VersionId, text},
    providers::akamai::edgeworkers::{
        bundle, client::Client, kinds::worker_address, standing::ActivationState,
    },
};

const RECORD: &str = "edgeworker.json";
const CONTEXT: &str = "context.json";

/// What a restore needs and no single reply holds.
#[derive(Serialize, Deserialize)]
struct Context {
    live: PerNetwork<Option<VersionId>>,
    pinned: PerNetwork<Option<bool>>,
    /// Every EdgeWorker of that name.
    namesakes: BTreeSet<u64>,
}

pub fn bundle_name(version: &VersionId) -> String {
    format!("version {version}.tgz")
}

fn file(id: u64, name: &str, content: impl Into<Vec<u8>>) -> BackupFile {
    BackupFile { object: worker_address(id), name: name.into(), content: content.into() }
}

pub async fn records(client: &Client, object: &Object) -> Result<Vec<BackupFile>, Fault> {
    let id = object.worker.id;
    let record = async |name, path: &[&str]| {
        let reply = client.raw(id, path).await?;
        reply.json::<serde_json::Value>()?;
        Ok(file(id, name, reply.body))
    };
    let files = futures::try_join!(
        record(RECORD, &[]),
        record("versions.json", &["versions"]),
        record("activations.json", &["activations"]),
        record("deactivations.json", &["deactivations"]),
        context(client, object),
    )?;
    Ok(<[BackupFile; 5]>::from(files).into())
}

async fn context(
    client: &Client,
    Object { worker, standing }: &Object,
) -> Result<BackupFile, Fault> {
    let mut workers = client.workers().await?;
    workers.retain(|other| other.name == worker.name);
    let pinned = async |network| match standing.live(network) {
        // It only refines a restore, so it must not hold up a teardown whose gaps were accepted.
        Some(live) => children::is_pinned(client, worker.id, live).await.unwrap_or_default(),
        None => None,
    };
    let context = Context {
        live: PerNetwork::from_fn(|network| Some(VersionId::new(&standing.live(network)?.version))),
        pinned: PerNetwork {
            staging: pinned(Network::Staging).await,
            production: pinned(Network::Production).await,
        },
        namesakes: workers.iter().map(|other| other.id).collect(),
    };
    Ok(file(worker.id, CONTEXT, json!(context).to_string()))
}

pub async fn download(
    client: &Client,
    id: u64,
    version: &VersionId,
) -> Result<Option<Download>, Fault> {
    let Some(content) = client.find_bundle(id, &version.0).await? else { return Ok(None) };
    // Nothing promises that a download has the upload's checksum, so a whole archive is enough.
    if !bundle::is_whole(&content) {
        let checksum = client.version(id, &version.0).await?.and_then(|listed| listed.checksum);
        if !checksum.is_some_and(|sum| sum.eq_ignore_ascii_case(&text::sha256(&content))) {
            return Err(Fault::Failed(format!("the bundle of version {version} arrived damaged")));
        }
    }
    let files = vec![file(id, &bundle_name(version), content)];
    Ok(Some(Download { files, digests: Digests::default() }))
}

pub fn saved(archive: &Archive, address: &Address) -> Result<Saved<Object>, Fault> {
    let snapshot = snapshot(archive.json(address, RECORD)?, ActivationState::default());
    let Context { live, namesakes, .. } = archive.json(address, CONTEXT)?;
    let version =
        |name: &str| Some(VersionId::new(name.strip_prefix("version ")?.strip_suffix(".tgz")?));
    Ok(Saved {
        snapshot,
        // They were saved oldest first.
        versions: archive.names(address).filter_map(version).collect(),
        live,
        namesakes: namesakes.into_iter().map(worker_address).collect(),
    })
}

pub fn was_pinned(
    archive: &Archive,
    address: &Address,
    network: Network,
) -> Result<Option<bool>, Fault> {
    Ok(archive.json::<Context>(address, CONTEXT)?.pinned[network])
}
