//! Deleting many old versions of one object: which of them stay, and the reads that the rest share.

use std::collections::BTreeSet;

use super::{ObjectPlan, Resource, StepView, deletion};
use crate::model::{Fault, History, Network, Occasion, Operation, OperationId, VersionId, text};

/// An object's history and the names of its versions, read together.
pub struct Survey {
    pub history: History,
    pub versions: BTreeSet<VersionId>,
}

/// Why a version must outlive a prune, whatever its age.
pub fn roles(version: &VersionId, history: &History) -> Vec<String> {
    let mut roles = Vec::new();
    for (network, serving) in history.networks.iter() {
        let is_it = |other: Option<&VersionId>| other == Some(version);
        if is_it(serving.live.as_ref()) || is_it(serving.witnessed.as_ref()) {
            roles.push(format!("it is live on {network}"));
        } else if is_it(history.previous(network)) {
            roles.push(format!("{network} would roll back to it"));
        } else if serving.live.is_none() && is_it(last_live(history, network)) {
            roles.push(format!("it was the last to be live on {network}"));
        }
        let flights = history.on(network).filter(|it| it.phase.is_in_flight());
        let own = flights.filter(|flight| flight.version == *version);
        roles.extend(own.map(|flight| format!("{flight} is in flight on {network}")));
    }
    roles.extend(deletion::unfamiliar(history, Some(version)).map(deletion::describe_unfamiliar));
    roles
}

/// What a restore of its deactivation would bring back.
fn last_live(history: &History, network: Network) -> Option<&VersionId> {
    let mut activations = history.on(network).filter(|it| it.activates() && it.phase.took_effect());
    activations.next().map(|activation| &activation.version)
}

/// Why a prune that keeps the newest `count` leaves this version, if it does.
pub fn reason_to_keep<R: Resource>(
    plan: &ObjectPlan<'_, R>,
    version: &VersionId,
    count: usize,
) -> Option<String> {
    let mut reasons = roles(version, plan.history());
    if plan.versions.iter().rev().take(count).any(|newer| newer.id == *version) {
        reasons.push(match count {
            1 => "it is the newest".into(),
            _ => format!("it is among the newest {count}"),
        });
    }
    reasons.extend(R::why_unreadable(version).map(|_| "it cannot be backed up".into()));
    (!reasons.is_empty()).then(|| reasons.join("; "))
}

/// Says what the prune leaves, against the account's limit.
pub async fn mention_room<R: Resource>(plan: &mut ObjectPlan<'_, R>, deleted: usize) {
    let count = plan.versions.len();
    let has = match plan.resource.version_limit().await {
        Ok(Some(limit)) => format!("has {count} of the {limit} versions that the account allows"),
        _ => format!("has {}, against a limit that is unknown", text::count(count, "version")),
    };
    plan.notice(&format!("{has}; {} will be left", count.saturating_sub(deleted)));
    if deleted > 0 {
        plan.notice("can never use a deleted version's name again, and loses its history");
    }
}

/// Whether reads that a prune's steps share show the version to be there and idle. Just before
/// the write, a read of its own activations must agree. Any doubt is left to the full checks.
pub async fn is_plainly_idle<R: Resource>(
    view: &StepView<'_, R>,
    version: &VersionId,
) -> Result<bool, Fault> {
    if view.context.writes().next().is_some() {
        return Ok(false);
    }
    let Some(survey) = view.resource.survey(view.address()).await? else { return Ok(false) };
    if !survey.versions.contains(version) || !roles(version, &survey.history).is_empty() {
        return Ok(false);
    }
    if view.context.occasion != Occasion::BeforeWrite {
        return Ok(true);
    }
    let Ok(now) = view.resource.activations_of(view.address(), version).await else {
        return Ok(false);
    };
    let known = survey.history.operations.iter().filter(|it| it.activates());
    let known = known.filter(|activation| activation.version == *version);
    Ok(ids(&now) == ids(known) && !now.iter().any(|activation| activation.phase.is_open()))
}

fn ids<'a>(operations: impl IntoIterator<Item = &'a Operation>) -> BTreeSet<&'a OperationId> {
    operations.into_iter().map(|operation| &operation.id).collect()
}
