//! Plans a return to an earlier version.

use super::{
    client::Client,
    draft::Draft,
    imports,
    kinds::worker_address,
    standing::Standing,
    task::{Seen, Task},
    wire::{Operation, Phase},
};
use crate::model::{Action, Choices, Fault, Network, text};

pub async fn plan(
    draft: &mut Draft<'_>,
    client: &Client,
    network: Network,
    choices: &Choices,
) -> Result<(), Fault> {
    let (worker, standing) = (draft.worker, draft.standing);
    let live = standing.live(network);
    let known = text::list(draft.versions.iter().rev().take(10).map(|version| &version.version));
    let Some(version) = choices.to_version.as_ref().or_else(|| previous(standing, live?)) else {
        let why = if live.is_some() { "has had no other version live" } else { "is not live" };
        draft.block(&format!("{why} on {network}; choose a version (--to) from {known}"));
        return Ok(());
    };
    if !draft.versions.iter().any(|listed| listed.version == *version) {
        draft.block(&format!("has no version {version}; choose one (--to) from {known}"));
        return Ok(());
    }
    if live.is_some_and(|live| live.version == *version) && standing.flight(network).is_none() {
        draft.notice(&format!("already has version {version} live on {network}"));
        return Ok(());
    }
    check_children(draft, client, version, network).await;
    draft.doubt(network);
    draft.mention_flights(network);

    let auto_pin = match live {
        Some(live) => is_pinned(client, worker.id, live).await?,
        None => None,
    };
    if auto_pin == Some(false) {
        draft.notice(&format!("follows its children on {network}, and is kept unpinned"));
    }
    let replacing = live.map(|live| format!(", in place of {}", live.version)).unwrap_or_default();
    let summary = format!("Activate {} version {version} on {network}{replacing}", worker.name);
    let task = Task::Activate {
        network,
        version: version.clone(),
        auto_pin,
        seen: Seen::new(standing, vec![network]),
    };
    let step = draft.network_step(Action::Activate, network, summary, &task);
    draft.out.steps.push(step);
    Ok(())
}

fn completed(standing: &Standing, network: Network) -> impl Iterator<Item = &Operation> {
    standing
        .activations
        .iter()
        .filter(move |op| op.network == network && op.status.is(Phase::Complete))
}

/// The version that was live before this activation. A failed one does not count.
fn previous<'a>(standing: &'a Standing, live: &Operation) -> Option<&'a String> {
    let earlier = completed(standing, live.network)
        .filter(|op| op.order() < live.order() && op.version != live.version);
    earlier.max_by_key(|activation| activation.order()).map(|activation| &activation.version)
}

/// An import of a child's live version fails to activate if the child has none.
async fn check_children(draft: &mut Draft<'_>, client: &Client, version: &str, network: Network) {
    // A rollback is urgent, and Akamai makes this check too, so not being able to is no obstacle.
    let Ok(children) = imports::dependencies(client, draft.worker.id, version).await else {
        return;
    };
    for child in children.iter().filter(|child| child.follows_live) {
        let Ok(standing) = client.standing(child.id).await else { continue };
        if standing.is_none_or(|standing| !standing.presence(network).is_live_or_in_flight()) {
            let child = worker_address(child.id);
            draft.block(&format!(
                "imports {child} in version {version}; activate that on {network} first"
            ));
        }
    }
}

/// A new activation pins a parent by default, so one that follows its children must say otherwise.
/// `None` if there is nothing to keep.
pub async fn is_pinned(
    client: &Client,
    id: u64,
    activation: &Operation,
) -> Result<Option<bool>, Fault> {
    let revisions = client.revisions(id).await?.unwrap_or_default();
    let Some(revision) = revisions.iter().find(|revision| revision.activation_id == activation.id)
    else {
        return Ok(None);
    };
    if client.bom(id, &revision.revision_id).await?.dependencies.is_empty() {
        return Ok(None);
    }
    Ok(Some(
        client
            .pinned_revisions(id)
            .await?
            .iter()
            .any(|pinned| pinned.activation_id == activation.id),
    ))
}
