//! Expands wants into steps, one object at a time.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;

use super::{
    Activatable, Fingerprint, Job, ObjectPlan, Precondition, Resource, Retention, Right, Task,
    Version, deletion,
    object_plan::{self, is_recent},
    prune, rollback,
};
use crate::model::{
    Action, Address, Change, Choices, Fault, Freeing, History, Kept, Network, Phase, PlanFragment,
    Removal, Step, StepId, Undo, VersionId, Want, text,
};

/// A change to an object, or with a version to that version of it.
type Asked<'a> = (Option<VersionId>, &'a Change);

pub async fn expand<R: Activatable>(
    resource: &R,
    wants: &[Want],
    choices: &Choices,
) -> PlanFragment {
    let mut fragment = PlanFragment::default();
    let mut by_object = BTreeMap::<Address, Vec<Asked>>::new();
    for want in wants {
        match R::locate(&want.object.address) {
            Ok((object, version)) => {
                by_object.entry(object).or_default().push((version, &want.change))
            }
            Err(fault) => fragment.block(&want.object.address, fault.to_string()),
        }
    }
    let objects = Vec::from_iter(by_object.keys().cloned());
    let rights = &object_plan::read_rights(resource, &objects, &mut fragment).await;
    let parts: Vec<_> = (by_object.iter())
        .map(|(address, asked)| expand_one(resource, rights, address, asked, wants, choices))
        .collect();
    for (address, part) in objects.iter().zip(join_all(parts).await) {
        fragment.merge_or_block(address, part, "cannot be read in full");
    }
    fragment
}

async fn expand_one<R: Activatable>(
    resource: &R,
    rights: &R::Rights,
    address: &Address,
    asked: &[Asked<'_>],
    wants: &[Want],
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let found = object_plan::read(resource, address, &R::Options::default()).await?;
    let (snapshot, versions) = &found.ok_or(Fault::Failed("it has just been deleted".into()))?;
    let out = PlanFragment::default();
    let mut plan = ObjectPlan { address, snapshot, versions, choices, out, resource, rights };

    let is_asked = |change: Change| asked.contains(&(None, &change));
    let mut deactivated = Vec::from(Network::BOTH);
    deactivated.retain(|network| is_asked(Change::Deactivate(*network)));
    let mut content = None;
    let mut deleted = BTreeSet::new();
    if is_asked(Change::Delete) {
        content = Some(delete(&mut plan).await?);
    } else {
        let expects = Precondition::new(plan.history(), deactivated.clone());
        for &network in &deactivated {
            plan.mention_unfamiliar(network);
            if deactivate(&mut plan, network, &expects).is_none() {
                plan.notice(&format!(
                    "is not live on {network}, so there is nothing to deactivate"
                ));
            }
        }
        for (version, change) in asked {
            match (version, change) {
                (Some(version), _) if is_spared(&mut plan, version) => {}
                (Some(version), _) => {
                    delete_version(&mut plan, version);
                    deleted.insert(version);
                }
                (None, Change::Deactivate(_)) => {}
                (None, Change::Rollback(network)) => rollback::plan(&mut plan, *network).await?,
                (None, change) if !R::supports(change) => plan.block("cannot be changed that way"),
                (None, Change::Cancel(network)) => cancel(&mut plan, *network),
                (None, _) => {}
            }
        }
    }
    resource.extend(&mut plan, wants).await?;
    if choices.keep.is_some() {
        prune::mention_room(&mut plan, deleted.len()).await;
    }

    let is_kept = |version: &&Version| match version.retention {
        Retention::Never => false,
        Retention::OnRemoval => !deactivated.is_empty() || deleted.contains(&version.id),
        Retention::Always => true,
    };
    let kept = versions.iter().filter(is_kept).map(|version| version.id.clone());
    back_up(&mut plan, content.unwrap_or_else(|| Fingerprint::of_names(kept)));
    Ok(plan.out)
}

/// The version that a network serves, may be serving, or is about to.
fn to_take_off(history: &History, network: Network) -> Option<&VersionId> {
    // The authoritative source may not yet show an activation that has only just succeeded.
    let just_activated = history.last_succeeded(network).filter(|last| {
        let is_witnessed = history.networks[network].witnessed.as_ref() == Some(&last.version);
        last.activates() && is_witnessed && is_recent(last.at)
    });
    let idle = history.on(network).find(|operation| operation.phase == Phase::Idle);
    (history.flight(network).map(|flight| &flight.version))
        .or(history.live(network))
        .or(just_activated.or(idle).map(|operation| &operation.version))
}

fn deactivate<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    network: Network,
    expects: &Precondition,
) -> Option<StepId> {
    let version = to_take_off(plan.history(), network)?;
    plan.mention_flight(network);
    let mut options = plan.options();
    let remark = plan.resource.vet_deactivation(plan, network, &mut options).unwrap_or_default();
    let summary = format!("Deactivate {} version {version} on {network}{remark}", plan.name());
    let task = Task::Deactivate { network, expects: expects.clone() };
    let step = Step {
        removes: Some(Removal { object: plan.address.clone(), network: Some(network) }),
        frees: vec![Freeing { holder: plan.address.clone(), held: None, network: Some(network) }],
        ..plan.network_step(Action::Deactivate, network, summary, Job { task, options })
    };
    Some(plan.add(step))
}

fn block_if_unfamiliar<R: Resource>(plan: &mut ObjectPlan<'_, R>, version: Option<&VersionId>) {
    if let Some(operation) = deletion::unfamiliar(plan.history(), version) {
        let what = deletion::describe_unfamiliar(operation);
        plan.block(&format!("may be in use: {what}. Look at it in the portal, or upgrade unmoor"));
    }
}

/// Plans the deactivations and the delete. Returns the versions that the backup must contain.
async fn delete<R: Activatable>(plan: &mut ObjectPlan<'_, R>) -> Result<Fingerprint, Fault> {
    let (resource, snapshot) = (plan.resource, plan.snapshot);
    block_if_unfamiliar(plan, None);
    plan.require(Right::Delete);
    let mut kept = plan.versions.to_vec();
    kept.retain(|version| version.retention != Retention::Never);
    let content = Fingerprint::read(resource, snapshot, &kept).await?;
    let expects = Precondition {
        content: Some(content.clone()),
        ..Precondition::new(plan.history(), Network::BOTH.into())
    };
    let needs = Network::BOTH.into_iter().filter_map(|on| deactivate(plan, on, &expects)).collect();

    let mut options = plan.options();
    let undo = resource.vet_delete(plan, &mut options).await?;
    if undo != Undo::Permanent {
        // A restore will need this read, so check now that it works.
        resource.namesakes(snapshot).await?;
        if let lost @ 1.. = plan.versions.len() - kept.len() {
            let lost = text::count(lost, "old version");
            plan.notice(&format!(
                "has {lost} that the backup leaves out and no restore brings back"
            ));
        }
    }
    let versions = text::count(plan.versions.len(), "version");
    let summary = format!("Delete {} with its {versions}", plan.name());
    let mut step =
        plan.step(Action::Delete, summary, Job { task: Task::Delete { expects }, options });
    for version in plan.versions {
        step.touches.extend(R::version_addresses(&snapshot.subject, &version.id));
    }
    let removes = Some(Removal { object: plan.address.clone(), network: None });
    plan.add(Step { needs, undo, removes, ..step });
    Ok(content)
}

/// Whether this is a prune that keeps the version. If so, the plan now says why.
fn is_spared<R: Resource>(plan: &mut ObjectPlan<'_, R>, version: &VersionId) -> bool {
    let reason = plan.choices.keep.and_then(|count| prune::reason_to_keep(plan, version, count));
    let Some(reason) = reason else { return false };
    let address = R::version_addresses(&plan.snapshot.subject, version).into_iter().next();
    plan.out.kept.extend(address.map(|address| Kept { address, reason }));
    true
}

fn delete_version<R: Resource>(plan: &mut ObjectPlan<'_, R>, version: &VersionId) {
    let spellings = R::version_addresses(&plan.snapshot.subject, version);
    let Some(address) = spellings.first().cloned() else {
        return plan.block("has no versions that can be deleted by themselves");
    };
    plan.require(Right::DeleteVersion);
    let shared_blockers = plan.out.blockers.len();
    block_if_unfamiliar(plan, Some(version));
    for network in Network::BOTH {
        if let Some(why) = deletion::use_of(version, plan.history(), network) {
            let command = format!("unmoor deactivate {}", plan.address.on(network));
            plan.block(&format!(
                "keeps version {version}, since {why}; activate another, or run `{command}`"
            ));
        }
    }
    for blocker in plan.out.blockers.iter_mut().skip(shared_blockers) {
        blocker.version = Some(address.clone());
    }
    let summary = format!("Delete version {version} of {}", plan.name());
    let is_pruned = plan.choices.keep.is_some();
    let task = Task::DeleteVersion { version: version.clone(), is_pruned };
    let mut step = plan.step(Action::Delete, summary, Job { task, options: plan.options() });
    step.touches.extend(spellings);
    let mut rolls_back = Vec::from(Network::BOTH);
    rolls_back.retain(|network| plan.history().previous(*network) == Some(version));
    step.spoils_rollback = !rolls_back.is_empty();
    plan.add(Step {
        id: StepId::new(Action::Delete, &address),
        targets: vec![address.clone()],
        undo: Undo::Permanent,
        removes: Some(Removal { object: address.clone(), network: None }),
        address,
        ..step
    });
    if is_pruned {
        return;
    }
    for network in rolls_back {
        plan.notice(&format!(
            "would roll back to version {version} on {network}; once that is deleted, it cannot"
        ));
    }
    plan.notice(&format!(
        "can never have a version named {version} again, and loses that version's history"
    ));
}

fn cancel<R: Resource>(plan: &mut ObjectPlan<'_, R>, network: Network) {
    let history = plan.history();
    let Some(flight) = history.on(network).find(|it| it.phase.is_in_flight() && it.activates())
    else {
        let also = history.flight(network).map(|_| "; a deactivation cannot be cancelled");
        return plan.block(&format!(
            "has no activation in flight on {network}, so nothing can be cancelled{}",
            also.unwrap_or_default()
        ));
    };
    let summary = format!("Cancel {flight} of {} on {network}", plan.name());
    let job = Job { task: Task::Cancel { activation: flight.id.clone() }, options: plan.options() };
    let step = plan.network_step(Action::Cancel, network, summary, job);
    plan.add(step);
}

/// Puts the backup in front of whatever was planned.
pub(super) fn back_up<R: Resource>(plan: &mut ObjectPlan<'_, R>, keeps: Fingerprint) {
    if plan.out.steps.is_empty() {
        return;
    }
    let what = if plan.versions.is_empty() && plan.history().operations.is_empty() {
        ""
    } else {
        "the history of "
    };
    let mut summary = format!("Back up {what}{}", plan.name());
    if !keeps.0.is_empty() {
        let versions = text::count(keeps.0.len(), "version");
        summary = format!("Back up {versions} and the history of {}", plan.name());
        plan.require(Right::Download);
    }
    if let Some(why) = keeps.0.iter().find_map(|print| R::why_unreadable(&print.version)) {
        plan.block(&why);
    }
    let job = Job { task: Task::Backup { keeps: Some(keeps) }, options: plan.options() };
    let backup = plan.step(Action::Backup, summary, job);
    let mut targets = BTreeSet::new();
    for step in &mut plan.out.steps {
        step.needs.push(backup.id.clone());
        targets.extend(step.targets.iter().cloned());
    }
    plan.out
        .steps
        .insert(0, Step { touches: Vec::new(), targets: Vec::from_iter(targets), ..backup });
}
