//! The steps that change what a network serves: deactivate, activate and cancel.

use super::{
    Activatable, Made, NOT_ACTIVE, Order, Precondition, Snapshot, StepView, Submission, Wanted,
    precondition::is_among, recreation,
};
use crate::model::{
    Attempt,
    Direction::{self, Activating, Deactivating},
    Fault, History, Network, Observation, Operation, OperationId, Phase, Serving, VersionId,
    WriteResult,
};

pub fn waiting_for(operation: &Operation) -> Observation {
    let by = operation.by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
    Observation::waiting(format!("{operation}{by}"), &operation.status)
}

/// Finds the operation that our submission began, when the vendor's reply gave no id.
pub fn adopt<'a>(
    history: &'a History,
    direction: Direction,
    network: Network,
    submission: &Submission,
) -> Option<&'a Operation> {
    let new = || {
        like(history, direction, network, &submission.version)
            .filter(|operation| !is_among(operation, &submission.baseline))
    };
    // One request can make several, and then one failure fails it.
    let failure = new().find(|it| it.scope.is_some() && it.phase.came_to_nothing());
    failure.or_else(|| new().next())
}

fn like<'a>(
    history: &'a History,
    direction: Direction,
    network: Network,
    version: &VersionId,
) -> impl Iterator<Item = &'a Operation> {
    history.on(network).filter(move |operation| {
        operation.version == *version && operation.direction.is_none_or(|its| its == direction)
    })
}

/// The operation that the vendor's receipt names. While it is open, one request is a poll.
async fn receipted<R: Activatable>(
    view: &StepView<'_, R>,
    direction: Direction,
) -> Result<Option<Operation>, Fault> {
    match view.context.last().and_then(Attempt::operation) {
        Some(id) => view.resource.operation(view, direction, id).await,
        None => Ok(None),
    }
}

fn adopted<R: Activatable>(
    view: &StepView<'_, R>,
    history: &History,
    direction: Direction,
    network: Network,
) -> Option<Operation> {
    adopt(history, direction, network, &R::submission(&view.context.last()?.intent)?).cloned()
}

async fn order<R: Activatable>(
    view: &StepView<'_, R>,
    snapshot: &Snapshot<R::Object>,
    direction: Direction,
    network: Network,
    version: &VersionId,
) -> Result<Observation, Fault> {
    let baseline = like(&snapshot.history, direction, network, version).map(|it| it.id.clone());
    let submission = Submission { version: version.clone(), baseline: baseline.collect() };
    view.resource.prepare(view, snapshot, Order { direction, network, submission }).await
}

fn failed(operation: &Operation, consequence: &str) -> Observation {
    let why = operation.failure.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
    Observation::Failed(format!("{operation} ended as {}{why}{consequence}", operation.status))
}

pub async fn deactivate<R: Activatable>(
    view: &StepView<'_, R>,
    network: Network,
    expects: &Precondition,
) -> Result<Observation, Fault> {
    let receipted = receipted(view, Deactivating).await?;
    if let Some(open) = receipted.as_ref().filter(|operation| operation.phase.is_open()) {
        return Ok(waiting_for(open));
    }
    let Some(mut snapshot) = view.read().await? else {
        return Ok(Observation::done("it is gone"));
    };
    if snapshot.history.is_disputed(network) && view.context.attempts.is_empty() {
        snapshot = view.read().await?.unwrap_or(snapshot);
    }
    let observation = match R::take_off(view, &snapshot, network) {
        Some(observation) => observation,
        None => {
            let ours =
                receipted.or_else(|| adopted(view, &snapshot.history, Deactivating, network));
            deactivation(view, &snapshot, network, expects, ours.as_ref()).await?
        }
    };
    // A step that has had its effect is done. Any other drift is for the next step to find.
    if matches!(observation, Observation::Done(_)) {
        return Ok(observation);
    }
    if let Some(changed) = view.new_activation(&snapshot, expects, None).await {
        return Ok(changed);
    }
    // Do not deactivate if the delete that follows would stop over work missing from the backup.
    if matches!(observation, Observation::Ready(_))
        && let Some(changed) = view.unsaved_work(&snapshot, expects).await?
    {
        return Ok(changed);
    }
    Ok(observation)
}

async fn deactivation<R: Activatable>(
    view: &StepView<'_, R>,
    snapshot: &Snapshot<R::Object>,
    network: Network,
    expects: &Precondition,
    ours: Option<&Operation>,
) -> Result<Observation, Fault> {
    let history = &snapshot.history;
    let is_new = |operation: &&Operation| !expects.knows(operation);
    let open = (history.flight(network))
        .or(ours.filter(|ours| ours.phase.is_open()))
        .or(history.unfamiliar(network).filter(is_new));
    if let Some(open) = open {
        return Ok(waiting_for(open));
    }
    let last = view.context.last();
    let Some(version) = still_serving(history, network, expects, ours, last) else {
        let settle = view.resource.timing().settle();
        return Ok(match ours {
            // Property Manager calls a finished deactivation ACTIVE.
            Some(ours) => Observation::done(format!("{ours} ended as {}", ours.status)),
            None if last.is_some_and(|last| last.is_unanswered() && last.age() < settle) => {
                Observation::waiting("the deactivation to be listed", "not in the history yet")
            }
            None => Observation::done(format!("nothing is live on {network}")),
        });
    };
    match ours {
        Some(ours) if ours.phase.came_to_nothing() => {
            Ok(failed(ours, &format!(", so it is still live on {network}")))
        }
        Some(ours) => Ok(Observation::waiting(format!("{ours} to take effect"), &ours.status)),
        None => order(view, snapshot, Deactivating, network, version).await,
    }
}

/// The version that still counts as live, or `None` once the network is proved off. Proof is that
/// both sources say off; or the authoritative one does, and a deactivation has succeeded since the
/// plan or ours was answered "already off"; or either does, and ours was refused as not active.
fn still_serving<'a>(
    history: &'a History,
    network: Network,
    expects: &Precondition,
    ours: Option<&Operation>,
    last: Option<&Attempt>,
) -> Option<&'a VersionId> {
    let reply = last.and_then(|attempt| attempt.sent.as_ref());
    let is_not_active =
        matches!(reply, Some(WriteResult::Refused { data, .. }) if data == NOT_ACTIVE);
    let is_already_off =
        ours.is_none() && matches!(reply, Some(WriteResult::Accepted { operation: None }));
    let has_left = ours.is_some_and(|ours| ours.phase.took_effect())
        || history.last_succeeded(network).is_some_and(|it| it.deactivates() && !expects.knows(it));
    match &history.networks[network] {
        Serving { live: Some(live), witnessed: Some(_) } => Some(live),
        _ if is_not_active => None,
        Serving { live: Some(live), .. } => Some(live),
        _ if has_left || is_already_off => None,
        Serving { witnessed, .. } => witnessed.as_ref(),
    }
}

pub async fn activate<R: Activatable>(
    view: &StepView<'_, R>,
    network: Network,
    wanted: &Wanted,
    expects: &Precondition,
) -> Result<Observation, Fault> {
    let receipted = receipted(view, Activating).await?;
    if let Some(open) = receipted.as_ref().filter(|operation| operation.phase.is_open()) {
        return Ok(waiting_for(open));
    }
    let Some(snapshot) = view.read().await? else { return Ok(view.changed("was deleted")) };
    let history = &snapshot.history;
    let made = match wanted {
        Wanted::MadeBy(step) => view.context.input::<Made>(step),
        _ => None,
    };
    let version = match wanted {
        Wanted::Existing(version) => Some(version.clone()),
        Wanted::MadeBy(_) => made.as_ref().map(|made| made.version.clone()),
        Wanted::CopyOf(saved) => recreation::uploaded_copy(view, &snapshot, saved).await?,
    };
    if let Some(changed) = view.new_activation(&snapshot, expects, version.as_ref()).await {
        return Ok(changed);
    }
    if let Some(changed) = taken_off(view, history, network, expects) {
        return Ok(changed);
    }
    let Some(version) = version else {
        return Ok(Observation::waiting("the version to activate", "not made yet"));
    };
    if let Some(flight) = history.obstacle(network) {
        return Ok(waiting_for(flight));
    }
    if let Some(made) = made
        && view.resource.made_digest(&snapshot, &version).await?.is_some_and(|it| it != made.digest)
    {
        return Ok(view.saved_by(&snapshot, &version, None).await);
    }

    let ours = receipted.or_else(|| adopted(view, history, Activating, network));
    if R::serves(&snapshot, network, &version, view.options) {
        // A lagging source may still show the old version that this rollback is to bring back, so
        // "live" needs confirming.
        let is_witnessed = !history.is_disputed(network)
            || ours.is_some_and(|ours| ours.phase.took_effect())
            || expects.serving[network].contains(&version)
            || history.live_activation(network).is_some_and(|live| !expects.knows(live));
        return Ok(if is_witnessed {
            Observation::done(format!("version {version} is live on {network}"))
        } else {
            Observation::waiting(format!("the reads of {network} to agree"), "they do not yet")
        });
    }
    match ours {
        Some(ours) if ours.phase.came_to_nothing() => Ok(failed(&ours, "")),
        Some(ours) if ours.phase == Phase::Idle => Ok(Observation::done(format!(
            "{ours} is {}, as it is when nothing live uses it",
            ours.status
        ))),
        Some(ours) => Ok(waiting_for(&ours)),
        None => order(view, &snapshot, Activating, network, &version).await,
    }
}

/// An activation must not bring back what somebody has since taken off on purpose.
fn taken_off<R: Activatable>(
    view: &StepView<'_, R>,
    history: &History,
    network: Network,
    expects: &Precondition,
) -> Option<Observation> {
    let has_written = view.context.attempts.iter().any(Attempt::may_have_acted);
    // Our own pending activation for a new user can look like a removal, so once we have written,
    // per-user removals are ignored.
    let withdrawal =
        expects.withdrawal(history, network).filter(|it| it.scope.is_none() || !has_written);
    let is_off = history.networks[network] == Serving::default()
        && !history.on(network).any(|it| it.phase.is_open() || it.phase == Phase::Idle);
    let has_left = is_off && !has_written && expects.settled.contains(&network);
    (withdrawal.is_some() || has_left).then(|| {
        Observation::Changed(format!(
            "{} deactivated {} on {network} after the plan was made",
            withdrawal.map_or("somebody", Operation::author),
            view.address()
        ))
    })
}

pub async fn cancel<R: Activatable>(
    view: &StepView<'_, R>,
    activation: &OperationId,
) -> Result<Observation, Fault> {
    let mut found = view.resource.operation(view, Activating, &activation.0).await?;
    if found.is_none() {
        let listed = view.read().await?.into_iter().flat_map(|it| it.history.operations);
        found = listed.filter(Operation::activates).find(|operation| operation.id == *activation);
    }
    if found.is_none() {
        // A cancelled one may have left the list, and be readable by its id alone.
        found = view.resource.operation(view, Activating, &activation.0).await?;
    }
    let Some(found) = found else {
        return Ok(Observation::Changed(format!("activation {activation} no longer exists")));
    };
    let is_asked = view.context.last().is_some_and(Attempt::is_accepted);
    Ok(match found.phase {
        Phase::Cancelled | Phase::Failed => {
            Observation::done(format!("{found} is {}", found.status))
        }
        Phase::Succeeded | Phase::Superseded | Phase::Idle => Observation::NeedsPerson(format!(
            "the cancel lost the race: {found} is {} and went live on {}. Nothing was deactivated; \
             `unmoor rollback {2}` goes back to an earlier version, and `unmoor deactivate {2}` \
             takes it off",
            found.status, found.network, view.step.address
        )),
        Phase::Pending if !is_asked => {
            Observation::ready(format!("cancel activation {activation}"))
        }
        Phase::Pending | Phase::Cancelling | Phase::Unfamiliar => waiting_for(&found),
    })
}
