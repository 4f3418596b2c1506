//! Plans a return to an earlier version.

use super::{Activatable, ObjectPlan, Wanted};
use crate::model::{Fault, Network, Rollback, Step, Stint, VersionId, text};

/// How many versions a blocker offers.
const OFFERED: usize = 10;

pub async fn plan<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    network: Network,
) -> Result<(), Fault> {
    let mut rollback = describe(plan, network);
    let planned = add_step(plan, &mut rollback).await;
    plan.out.rollbacks.push(rollback);
    planned
}

fn describe<R: Activatable>(plan: &ObjectPlan<'_, R>, network: Network) -> Rollback {
    let history = plan.history();
    let mut others = history.stints(network);
    for version in plan.versions.iter().rev() {
        if others.iter().all(|stint| stint.version != version.id.0) {
            others.push(Stint { version: version.id.to_string(), ..Stint::default() });
        }
    }
    let live = history.live(network).map(|live| {
        let known = others.extract_if(.., |stint| stint.version == live.0).next();
        known.unwrap_or(Stint { version: live.to_string(), ..Stint::default() })
    });
    others.retain(|stint| plan.has_version(&VersionId::new(&stint.version)));
    Rollback {
        object: plan.snapshot.subject.clone(),
        network,
        live,
        to: None,
        others,
        hostnames: None,
        debug_header: R::DEBUG_HEADER.map(|(pragma, header)| (pragma.into(), header.into())),
        drops: Vec::new(),
        regains: Vec::new(),
    }
}

async fn add_step<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    rollback: &mut Rollback,
) -> Result<(), Fault> {
    let (history, network) = (plan.history(), rollback.network);
    let version = match choose(plan, network) {
        Ok(version) => version,
        Err(why) => {
            plan.block(&why);
            return Ok(());
        }
    };
    let mut options = plan.options();
    R::keep_scope(plan.object(), network, &mut options);
    if R::serves(plan.snapshot, network, &version, &options) && history.flight(network).is_none() {
        plan.notice(&format!("already has version {version} live on {network}"));
        return Ok(());
    }
    mention_earlier_rollback(plan, network, &version);
    rollback.to = Some(version.to_string());
    let remark = plan.resource.vet_rollback(plan, network, &version, &mut options).await?;
    plan.resource.weigh_rollback(plan, &version, rollback).await?;
    let mut summary = format!("Activate {} version {version} on {network}", plan.name());
    let coming = history.flight(network).filter(|flight| flight.activates());
    let replaced = coming.map(|flight| &flight.version).or(history.live(network));
    summary.extend(replaced.map(|replaced| format!(", in place of {replaced}")));
    summary.extend(R::scope_remark(&options).into_iter().chain(remark));
    let activates = Some(version.to_string());
    let step = plan.activation(network, Wanted::Existing(version), summary, options);
    plan.add(Step { activates, ..step });
    Ok(())
}

/// Running the same rollback twice would bring the bad version back.
fn mention_earlier_rollback<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    network: Network,
    version: &VersionId,
) {
    let position = |version: &VersionId| plan.versions.iter().position(|it| it.id == *version);
    let mut activations =
        plan.history().on(network).filter(|it| it.activates() && it.phase.took_effect());
    let mut successor = None;
    let was_live = activations.any(|activation| {
        let is_it = activation.version == *version;
        if !is_it {
            successor = Some(activation);
        }
        is_it
    });
    let Some(successor) = successor.filter(|_| was_live) else { return };
    if position(&successor.version).zip(position(version)).is_some_and(|(new, old)| new < old) {
        let mut said = format!("was rolled back from version {version} on {network}");
        said.extend(successor.at.map(|at| format!(" at {}", text::moment(at))));
        said.extend(successor.by.iter().map(|by| format!(" by {by}")));
        plan.notice(&format!("{said}; this brings version {version} back"));
    }
}

/// The version named, or the one that was live before the one that is live now.
fn choose<R: Activatable>(plan: &ObjectPlan<'_, R>, network: Network) -> Result<VersionId, String> {
    let history = plan.history();
    let known = text::list(plan.versions.iter().rev().take(OFFERED).map(|version| &version.id));
    let named = plan.choices.to_version.as_ref().map(VersionId::new);
    let Some(version) = named.or_else(|| history.previous(network).cloned()) else {
        let why = match history.live(network) {
            Some(_) => "shows no other version as having been live (a deleted one leaves no trace)",
            None => "is not live",
        };
        return Err(format!("{why} on {network}; choose a version (--to) from {known}"));
    };
    if !plan.has_version(&version) {
        return Err(format!("has no version {version}; choose one (--to) from {known}"));
    }
    Ok(version)
}
