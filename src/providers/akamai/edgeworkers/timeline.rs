//! Every EdgeWorker's activations and deactivations. There is no list for the whole account.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::{EdgeWorkers, SOURCE, browse::census, kinds::select, wire::Worker};
use crate::providers::akamai::properties;
use crate::{
    model::{Fault, Gap, Network, Reuse, ServedName, Subject, Timeline},
    providers::akamai::properties::Id,
};

pub async fn of_estate(provider: &EdgeWorkers, reuse: Reuse) -> Timeline {
    let (workers, gaps) = census(provider).await;
    let parts = join_all(workers.iter().map(|worker| of_one(provider, worker, reuse))).await;
    parts.into_iter().chain(gaps.into_iter().map(Timeline::unreadable)).collect()
}

async fn of_one(provider: &EdgeWorkers, worker: &Worker, reuse: Reuse) -> Timeline {
    let subject = worker.subject();
    match provider.history(worker.id, reuse).await {
        Ok(history) => Timeline::of(history.changes(&subject)),
        Err(fault) => {
            let lost = format!("The changes of {subject} are unknown");
            Timeline::unreadable(Gap::in_object(SOURCE, &subject.address, "history", &lost, &fault))
        }
    }
}

/// The hostnames of the properties that use it there.
pub async fn hostnames(
    provider: &EdgeWorkers,
    worker: &Subject,
    network: Network,
) -> Result<BTreeSet<ServedName>, Fault> {
    let users = provider.client.properties(select(&worker.address)?.0).await?;
    let live = users.properties.iter().filter_map(|user| {
        let version = match network {
            Network::Staging => user.staging_version,
            Network::Production => user.production_version,
        };
        Some((Id::Property(user.property_id), version.filter(|version| *version > 0)?))
    });
    properties::timeline::names_served(&provider.properties, live.collect(), network).await
}
