//! What a parent's imports mean for changes to it.

use super::{Object, Plan, backup};
use crate::{
    model::{Action, Address, Change, Fault, Network, StepId, Undo, Undoing, VersionId, Want},
    providers::akamai::edgeworkers::{
        EdgeWorkers, bundle, client::Client, imports, kinds::worker_address, wire::Operation,
    },
};

/// A bundle names its child by an id, which will not come back once the plan has deleted it.
pub async fn mention_deleted(provider: &EdgeWorkers, plan: &mut Plan<'_>, wants: &[Want]) {
    let deleted = wants.iter().filter(|want| want.change == Change::Delete);
    let deleted: Vec<_> =
        deleted.map(|want| &want.object.address).filter(|it| *it != plan.address).collect();
    if deleted.is_empty() || !plan.out.steps.iter().any(|step| step.action == Action::Deactivate) {
        return;
    }
    let Object { worker, standing } = plan.object();
    // An error is ignored here, since the check of the children's users reports it as a gap.
    for import in imports::of(provider, worker.id, standing).await.unwrap_or_default() {
        let (network, child) = (import.by.network, worker_address(import.child));
        let deactivation = StepId::new(Action::Deactivate, &plan.address.on(network));
        if deleted.contains(&&child)
            && let Some(step) = plan.out.steps.iter_mut().find(|step| step.id == deactivation)
        {
            step.undo = Undo::Permanent;
            plan.notice(&format!(
                "imports {child}, so it cannot return to {network} without a new bundle"
            ));
        }
    }
}

/// Says on each deactivation which children the EdgeWorker stops running by it.
pub async fn note_releases(provider: &EdgeWorkers, plan: &mut Plan<'_>) {
    if !plan.out.steps.iter().any(|step| step.action == Action::Deactivate) {
        return;
    }
    // The plan's sweep has read these, and any failure is its gap.
    let imports = provider.imports(plan.object().worker.id, provider.asker.own()).await;
    for import in imports.unwrap_or_default() {
        let deactivation = StepId::new(Action::Deactivate, &plan.address.on(import.by.network));
        if let Some(step) = plan.out.steps.iter_mut().find(|step| step.id == deactivation) {
            step.releases.push(worker_address(import.child));
        }
    }
}

/// A child of a saved version that the run deleted.
pub fn deleted_by(undoing: &Undoing, parent: &Address, version: &VersionId) -> Option<Address> {
    let tgz = undoing.archive.find(parent, &backup::bundle_name(version))?;
    let children = bundle::dependencies(tgz).ok()?;
    children.iter().map(|child| worker_address(child.id)).find(|it| undoing.deleted.contains(it))
}

/// An import of a child's live version fails to activate if the child has none.
pub async fn require_live(
    client: &Client,
    plan: &mut Plan<'_>,
    version: &VersionId,
    network: Network,
) {
    // If the imports cannot be read, go ahead: a rollback is urgent, and Akamai checks this too.
    let Ok(children) = imports::dependencies(client, plan.object().worker.id, &version.0).await
    else {
        return;
    };
    for child in children.iter().filter(|child| child.follows_live) {
        let Ok(standing) = client.standing(child.id).await else { continue };
        if standing.is_none_or(|standing| !standing.presence(network).is_live_or_in_flight()) {
            let child = worker_address(child.id);
            plan.block(&format!(
                "imports {child} in version {version}; activate that on {network} first"
            ));
        }
    }
}

/// A new activation pins a parent by default, so one that follows its children must say otherwise.
/// `None` if it has no children.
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
    let pinned = client.pinned_revisions(id).await?;
    Ok(Some(pinned.iter().any(|pinned| pinned.activation_id == activation.id)))
}
