//! Saves an EdgeWorker: its record, both histories, what is live, and its bundles byte for byte.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    bundle,
    client::Client,
    kinds::worker_address,
    rollback::is_pinned,
    task::Bundles,
    wire::{Version, Worker},
};
use crate::{
    model::{Archive, BackupFile, Fault, Network, Observation, PerNetwork, StepContext, text},
    transport::Reply,
};

const RECORD: &str = "edgeworker.json";
const VERSIONS: &str = "versions.json";
const CONTEXT: &str = "context.json";
/// Bundles are saved a few at a time, which bounds the memory that a thousand of them take.
const BATCH: usize = 8;

pub async fn observe(
    client: &Client,
    id: u64,
    bundles: &Bundles,
    context: &StepContext,
) -> Result<Observation, Fault> {
    let Some(worker) = client.worker(id).await? else {
        return Ok(Observation::done("it is already gone"));
    };
    if !context.saved.contains(RECORD) {
        let (mut files, context) =
            futures::try_join!(records(client, id), context_file(client, &worker))?;
        files.push(context);
        return Ok(Observation::Save(files));
    }
    let mut versions = client.versions(id).await?;
    if let Bundles::Only(wanted) = bundles {
        versions.retain(|version| wanted.contains(&version.version));
    }
    let unsaved =
        versions.iter().filter(|version| !context.saved.contains(&bundle_name(&version.version)));
    let batch: Vec<_> = unsaved.take(BATCH).map(|version| download(client, id, version)).collect();
    if batch.is_empty() {
        return Ok(Observation::backed_up(context));
    }
    try_join_all(batch).await.map(Observation::Save)
}

fn bundle_name(version: &str) -> String {
    format!("version {version}.tgz")
}

async fn records(client: &Client, id: u64) -> Result<Vec<BackupFile>, Fault> {
    let (record, versions, activations, deactivations) = futures::try_join!(
        client.raw(id, &[]),
        client.raw(id, &["versions"]),
        client.raw(id, &["activations"]),
        client.raw(id, &["deactivations"]),
    )?;
    let replies = [
        (RECORD, record),
        (VERSIONS, versions),
        ("activations.json", activations),
        ("deactivations.json", deactivations),
    ];
    let file = |(name, reply): (&str, Reply)| {
        reply.json::<serde_json::Value>()?;
        Ok(BackupFile { object: worker_address(id), name: name.into(), content: reply.body.into() })
    };
    replies.into_iter().map(file).collect()
}

async fn download(client: &Client, id: u64, version: &Version) -> Result<BackupFile, Fault> {
    let content = client.bundle(id, &version.version).await?;
    // Nothing promises that a download has the upload's checksum, so a whole archive passes too.
    let matches = version
        .checksum
        .as_ref()
        .is_some_and(|sum| sum.eq_ignore_ascii_case(&text::sha256(&content)));
    if !matches && !bundle::is_whole(&content) {
        return Err(Fault::Failed(format!(
            "the bundle of version {} arrived damaged",
            version.version
        )));
    }
    Ok(BackupFile {
        object: worker_address(id),
        name: bundle_name(&version.version),
        content: content.into(),
    })
}

/// What a restore needs and no single reply holds.
#[derive(Serialize, Deserialize)]
struct Context {
    live: PerNetwork<Option<String>>,
    pinned: PerNetwork<Option<bool>>,
    /// The other EdgeWorkers of that name, which are no sign that it was recreated.
    namesakes: BTreeSet<u64>,
}

async fn context_file(client: &Client, worker: &Worker) -> Result<BackupFile, Fault> {
    let (standing, workers) = futures::try_join!(client.standing(worker.id), client.workers())?;
    let standing = standing.unwrap_or_default();
    let pinned = async |network| match standing.live(network) {
        // It only refines a restore, so it must not hold up a teardown whose gaps were accepted.
        Some(live) => is_pinned(client, worker.id, live).await.unwrap_or_default(),
        None => None,
    };
    let context = Context {
        live: PerNetwork::from_fn(|network| {
            standing.live(network).map(|live| live.version.clone())
        }),
        pinned: PerNetwork {
            staging: pinned(Network::Staging).await,
            production: pinned(Network::Production).await,
        },
        namesakes: workers
            .iter()
            .filter(|other| other.name == worker.name)
            .map(|other| other.id)
            .collect(),
    };
    Ok(BackupFile {
        object: worker_address(worker.id),
        name: CONTEXT.into(),
        content: json!(context).to_string().into(),
    })
}

/// An EdgeWorker as a backup has it.
pub struct Saved {
    pub worker: Worker,
    /// Oldest first.
    pub versions: Vec<Version>,
    pub live: PerNetwork<Option<String>>,
    pub pinned: PerNetwork<Option<bool>>,
    namesakes: BTreeSet<u64>,
}

impl Saved {
    pub fn read(archive: &Archive, id: u64) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Listed {
            versions: Vec<Version>,
        }
        let object = worker_address(id);
        let Listed { mut versions } = archive.json(&object, VERSIONS)?;
        versions.sort_by_key(Version::order);
        let Context { live, pinned, namesakes } = archive.json(&object, CONTEXT)?;
        Ok(Self { worker: archive.json(&object, RECORD)?, versions, live, pinned, namesakes })
    }

    pub fn bundle<'a>(&self, archive: &'a Archive, version: &str) -> Result<&'a [u8], Fault> {
        archive.read(&worker_address(self.worker.id), &bundle_name(version))
    }

    pub fn new_namesakes<'a>(&self, workers: &'a [Worker]) -> impl Iterator<Item = &'a Worker> {
        workers
            .iter()
            .filter(|other| other.name == self.worker.name && !self.namesakes.contains(&other.id))
    }
}
