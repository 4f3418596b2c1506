//! The steps that delete an object or one of its versions.

use super::{Precondition, Resource, Snapshot, StepView, absence, prune, waiting_for};
use crate::model::{
    Action, Attempt, Fault, History, Network, Observation, Operation, Outcome, Phase, VersionId,
    text,
};

pub async fn observe<R: Resource>(
    view: &StepView<'_, R>,
    expects: &Precondition,
) -> Result<Observation, Fault> {
    let is_going = view.context.attempts.iter().any(Attempt::is_accepted);
    read_and_check(view, expects).await.map_err(|fault| match fault {
        // A lagging read may still find the object when its parts are already gone.
        Fault::Failed(why) if is_going => Fault::Disputed(why),
        other => other,
    })
}

async fn read_and_check<R: Resource>(
    view: &StepView<'_, R>,
    expects: &Precondition,
) -> Result<Observation, Fault> {
    let (resource, address, options) = (view.resource, view.address(), view.options);
    let get = || resource.get(address, options);
    let is_listed = || resource.is_listed(address, options);
    let Some(snapshot) =
        absence::find_while_deleting(view.context, address, get, is_listed).await?
    else {
        return Ok(gone(view, R::left_behind(options)));
    };
    let history = &snapshot.history;
    if let Some(changed) = view.new_activation(&snapshot, expects, None).await {
        return Ok(changed);
    }
    if let Some(unfamiliar) = unfamiliar(history, None) {
        return Ok(Observation::Changed(describe_unfamiliar(unfamiliar)));
    }
    if let Some(changed) = view.unsaved_work(&snapshot, expects).await? {
        return Ok(changed);
    }
    if let Some(flight) = Network::BOTH.into_iter().find_map(|network| history.flight(network)) {
        return Ok(waiting_for(flight));
    }
    Ok(still_live(view, &snapshot)
        .unwrap_or_else(|| Observation::ready(format!("delete {address}"))))
}

/// Some vendors delete what is live, so this may be the only guard.
fn still_live<R: Resource>(
    view: &StepView<'_, R>,
    snapshot: &Snapshot<R::Object>,
) -> Option<Observation> {
    let mut leaving = Vec::new();
    for (network, serving) in snapshot.history.networks.iter().filter(|(_, it)| it.live.is_some()) {
        if !view.follows(Action::Deactivate, &view.step.object.on(network)) {
            return Some(view.changed(&format!("turned out to be live on {network}")));
        }
        // The deactivation step has proved it off, so if only one source says live, that is lag.
        if serving.witnessed.is_some() {
            leaving.push(network);
        }
    }
    let subject = format!("it to leave {}", text::list(&leaving));
    (!leaving.is_empty()).then(|| Observation::waiting(subject, "still live"))
}

pub async fn observe_version<R: Resource>(
    view: &StepView<'_, R>,
    version: &VersionId,
    is_pruned: bool,
) -> Result<Observation, Fault> {
    let (resource, address) = (view.resource, &view.step.address);
    let ready =
        || view.unsaved(version).unwrap_or_else(|| Observation::ready(format!("delete {address}")));
    if is_pruned && prune::is_plainly_idle(view, version).await? {
        return Ok(ready());
    }
    let get = || async { Ok(resource.has_version(view.address(), version).await?.then_some(())) };
    let is_listed = || async {
        let Some(snapshot) = view.read().await? else { return Ok(false) };
        Ok(resource.versions(&snapshot).await?.iter().any(|listed| listed.id == *version))
    };
    if absence::find_while_deleting(view.context, address, get, is_listed).await?.is_none() {
        return Ok(gone(view, Vec::new()));
    }
    let Some(Snapshot { history, .. }) = view.read().await? else {
        return Ok(gone(view, Vec::new()));
    };
    let in_use = Network::BOTH.into_iter().find_map(|network| use_of(version, &history, network));
    let in_use = in_use.or_else(|| prune::roles(version, &history).pop().filter(|_| is_pruned));
    if let Some(why) = in_use.or(unfamiliar(&history, Some(version)).map(describe_unfamiliar)) {
        return Ok(Observation::Changed(format!("{address} must stay: {why}")));
    }
    let flight = history.operations.iter().find(|it| it.version == *version && it.phase.is_open());
    Ok(flight.map_or_else(ready, waiting_for))
}

pub(super) fn gone<R: Resource>(view: &StepView<'_, R>, left_behind: Vec<String>) -> Observation {
    Observation::Done(Outcome {
        gone: vec![view.step.address.clone()],
        left_behind,
        ..Outcome::noting("reads show that it is gone")
    })
}

/// Why a version cannot be deleted. One that is being deactivated can, after a wait.
pub fn use_of(version: &VersionId, history: &History, network: Network) -> Option<String> {
    let mut flights =
        history.on(network).filter(|it| it.phase.is_in_flight() && it.version == *version);
    match flights.next() {
        Some(flight) if flight.deactivates() => None,
        Some(_) => Some(format!("it is being activated on {network}")),
        None if history.live(network) == Some(version) => {
            let by = history.live_activation(network).map_or("somebody", Operation::author);
            Some(format!("it is live on {network}, activated by {by}"))
        }
        None => None,
    }
}

/// A delete cannot be taken back, so any unfamiliar status of what it would delete forbids it.
pub fn unfamiliar<'a>(history: &'a History, version: Option<&VersionId>) -> Option<&'a Operation> {
    let mut unfamiliar = history.operations.iter().filter(|it| it.phase == Phase::Unfamiliar);
    unfamiliar.find(|operation| version.is_none_or(|version| operation.version == *version))
}

pub fn describe_unfamiliar(operation: &Operation) -> String {
    format!("{operation} on {} has the unfamiliar status {}", operation.network, operation.status)
}
