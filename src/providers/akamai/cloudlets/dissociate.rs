//! Takes a legacy policy off a network, one property at a time.
//!
//! How a removal shows in the history is not documented: as a pending record, or not at all until
//! it is over; and then as `deactivated`, as `inactive`, or by the records' absence.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::{
    client::NOT_ASSOCIATED,
    policy::{Operation, Phase, Policy},
    run::waiting,
    task::Dissociation,
};
use crate::model::{Intent, Network, Observation, StepContext, WriteResult};

pub fn observe(
    policy: &Policy,
    network: Network,
    properties: &BTreeMap<String, u64>,
    context: &StepContext,
) -> Observation {
    let id_of = |operation: &Operation| properties.get(operation.property.as_ref()?).copied();
    let request_for = |operation: &Operation| {
        context.attempts.iter().rev().find_map(|attempt| {
            let asked = Dissociation::deserialize(&attempt.intent.data).ok()?;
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
    last_failure: Option<jiff::Timestamp>,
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
