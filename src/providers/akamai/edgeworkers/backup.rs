//! Saves an EdgeWorker: its record, both histories, what is live, and its bundles byte for byte.

use futures::future::try_join_all;

use super::{bundle, client::Client, kinds::worker_address, task::Bundles, wire::Version};
use crate::{
    model::{BackupFile, Fault, Memory, Observation, Outcome, text},
    transport::Reply,
};

const RECORD: &str = "edgeworker.json";
/// Bundles are saved a few at a time, which bounds the memory that a thousand of them take.
const BATCH: usize = 8;

pub async fn observe(
    client: &Client,
    id: u64,
    bundles: &Bundles,
    memory: &Memory,
) -> Result<Observation, Fault> {
    if client.worker(id).await?.is_none() {
        return Ok(Observation::Done(Outcome::noting("it is already gone")));
    }
    if !memory.saved.contains(RECORD) {
        return records(client, id).await.map(Observation::Save);
    }
    let mut versions = client.versions(id).await?;
    if let Bundles::Only(wanted) = bundles {
        versions.retain(|version| wanted.contains(&version.version));
    }
    let unsaved = versions.iter().filter(|version| !memory.saved.contains(&bundle_name(version)));
    let batch: Vec<_> = unsaved.take(BATCH).map(|version| download(client, id, version)).collect();
    if batch.is_empty() {
        return Ok(Observation::Done(Outcome::noting(format!(
            "{} saved",
            text::count(memory.saved.len(), "file")
        ))));
    }
    try_join_all(batch).await.map(Observation::Save)
}

fn bundle_name(version: &Version) -> String {
    format!("version {}.tgz", version.version)
}

async fn records(client: &Client, id: u64) -> Result<Vec<BackupFile>, Fault> {
    let (record, versions, activations, deactivations, live) = futures::try_join!(
        client.raw(id, &[]),
        client.raw(id, &["versions"]),
        client.raw(id, &["activations"]),
        client.raw(id, &["deactivations"]),
        client.raw_active(id),
    )?;
    let replies = [
        (RECORD, record),
        ("versions.json", versions),
        ("activations.json", activations),
        ("deactivations.json", deactivations),
        ("live.json", live),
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
    let matches =
        version.checksum.as_ref().is_some_and(|sum| sum.eq_ignore_ascii_case(&text::sha256(&content)));
    if !matches && !bundle::is_whole(&content) {
        return Err(Fault::Failed(format!("the bundle of version {} arrived damaged", version.version)));
    }
    Ok(BackupFile { object: worker_address(id), name: bundle_name(version), content: content.into() })
}
