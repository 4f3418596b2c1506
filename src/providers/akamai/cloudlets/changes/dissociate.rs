//! Takes a legacy policy off a network, one property at a time.
//!
//! How a removal shows in the history is not documented: as a pending record, or not at all until
//! it is over; and then as `deactivated`, as `inactive`, or by the records' absence.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Plan;
use crate::{
    lifecycle::{Reversal, waiting_for},
    model::{Intent, Network, Observation, Past, StepContext, VersionId, WriteResult},
    providers::akamai::{
        cloudlets::{
            client::NOT_ASSOCIATED,
            policy::{Operation, Phase, Policy},
        },
        properties,
    },
};

/// What the intent of a removal holds.
#[derive(Serialize, Deserialize)]
struct Dissociation {
    property: u64,
    version: u64,
    /// This and the rest are the baseline by which its effect is recognised.
    was_active: bool,
    was_listed: bool,
    last_failure: Option<Timestamp>,
}

pub fn property_of(intent: &Intent) -> Option<u64> {
    intent.parse::<Dissociation>().ok().map(|removal| removal.property)
}

/// The properties for which the policy is, or may be about to be, on the network.
pub fn plan(plan: &mut Plan<'_>, network: Network) -> BTreeMap<String, u64> {
    plan.notice(
        "is a legacy policy: each removal can take an hour, and they go one after the other",
    );
    let policy = plan.object();
    let pending = policy.on(network).filter(|operation| operation.is(Phase::Pending));
    let mut properties = BTreeMap::new();
    for operation in policy.deployed(network).chain(pending) {
        let name = operation.property.as_deref().unwrap_or("an unnamed property");
        match policy.association(name).and_then(|listed| listed.id).or(operation.property_id) {
            Some(id) => drop(properties.insert(name.to_owned(), id)),
            None if operation.is(Phase::Pending) => {}
            None => plan.block(&format!(
                "is on {network} for {name}, whose id Akamai does not give; remove it from that \
                 property in Control Center"
            )),
        }
    }
    properties
}

fn asked(past: &Past) -> impl Iterator<Item = Dissociation> {
    past.effective().filter_map(|attempt| attempt.intent.parse().ok())
}

/// The version that a step's removals took off; an active one counts before an idle one.
pub fn taken_off(past: &Past) -> Option<VersionId> {
    let newest = asked(past).max_by_key(|removal| (removal.was_active, removal.version))?;
    Some(VersionId::new(newest.version))
}

/// The properties that a step removed the policy from, but for those that stay deleted.
pub fn to_return_to(reversal: &Reversal<'_>, mut removals: BTreeMap<String, u64>) -> Vec<String> {
    let undoing = reversal.undoing;
    // This API's ids need not be Property Manager's.
    let gone = undoing.deleted.iter().filter(|object| undoing.stays_gone(object));
    let gone: Vec<_> = gone.filter_map(|it| properties::saved_name(&undoing.archive, it)).collect();
    removals.retain(|name, id| {
        !gone.contains(name) && asked(reversal.past).any(|it| it.property == *id)
    });
    removals.into_keys().collect()
}

pub fn observe(
    policy: &Policy,
    network: Network,
    properties: &BTreeMap<String, u64>,
    context: &StepContext,
) -> Observation {
    let waiting = |operation| waiting_for(&policy.legacy_operation(operation));
    let id_of = |operation: &Operation| properties.get(operation.property.as_ref()?).copied();
    let request_for = |operation: &Operation| {
        context.attempts.iter().rev().find_map(|attempt| {
            let asked = attempt.intent.parse::<Dissociation>().ok()?;
            (Some(asked.property) == id_of(operation)).then_some((attempt, asked))
        })
    };
    if let Some(open) = policy.flight(network).or(policy.unfamiliar(network)) {
        let is_ours = request_for(open).is_some_and(|(attempt, _)| attempt.may_have_acted());
        return if is_ours { removal_pending(open) } else { waiting(open) };
    }
    let is_removed = |operation: &Operation| {
        operation.is(Phase::MaybeLive)
            && request_for(operation).is_some_and(|(attempt, asked)| match &attempt.sent {
                Some(WriteResult::Refused { data, .. }) => data == NOT_ASSOCIATED,
                _ => attempt.is_accepted() || asked.was_active && attempt.is_unanswered(),
            })
    };
    let Some(next) =
        policy.deployed(network).filter(|op| !is_removed(op)).min_by_key(|op| &op.property)
    else {
        return Observation::done(format!("no property has it active on {network}"));
    };
    let name = next.property.as_deref().unwrap_or("an unnamed property");
    let Some(property) = id_of(next) else {
        return Observation::Changed(format!(
            "{} is now on {network} for {name} too",
            policy.key.address()
        ));
    };
    if let Some((attempt, asked)) = request_for(next) {
        if let Some(failure) =
            policy.on(network).find(|op| is_new_failure(op, next, asked.last_failure))
        {
            let why = failure.note.as_deref().unwrap_or(&failure.status);
            return Observation::Failed(format!(
                "the removal from {name} failed ({why}), so it is still live on {network}"
            ));
        }
        if attempt.is_accepted()
            || attempt.is_unanswered() && asked.was_listed && policy.association(name).is_none()
        {
            return removal_pending(next);
        }
    }
    if let Some(elsewhere) = policy.obstacle(network) {
        return waiting(elsewhere);
    }
    let last_failure =
        policy.on(network).filter(|op| op.is(Phase::Failed)).filter_map(|op| op.made.at).max();
    let was_listed = policy.association(name).is_some();
    Observation::Ready(Intent {
        summary: format!("remove it from {name} on {network}"),
        data: json!(Dissociation {
            property,
            version: next.version,
            was_active: next.is(Phase::Live),
            was_listed,
            last_failure
        }),
    })
}

fn is_new_failure(
    operation: &Operation,
    live: &Operation,
    last_failure: Option<Timestamp>,
) -> bool {
    operation.is(Phase::Failed)
        && operation.property == live.property
        && operation.made.at > last_failure
}

fn removal_pending(operation: &Operation) -> Observation {
    let property = operation.property.as_deref().unwrap_or("a property");
    let subject = format!("the removal from {property} on {}", operation.network);
    Observation::waiting(subject, "pending; a removal can take an hour")
}
