//! The body of an activation or a deactivation, and the warnings that it must acknowledge.

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Plan, View, claims, locate, number, unlist,
    write::{self, Refusal, Write},
};
use crate::{
    lifecycle::Order,
    model::{
        Attempt, Caution, Direction, Fault, Network, Observation, OperationId, WriteResult, text,
    },
    providers::akamai::{
        properties::{
            hostnames,
            standing::ActivationState,
            wire::{Activation, Tree},
        },
        wire_name,
    },
};

/// It holds what a [`crate::lifecycle::Submission`] does, under the same names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    activates: bool,
    network: Network,
    version: u64,
    notify: Vec<String>,
    acknowledge: BTreeSet<String>,
    fast_fallback: bool,
    baseline: BTreeSet<OperationId>,
}

impl Submission {
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.version, &self.acknowledge, self.fast_fallback)
            == (other.version, &other.acknowledge, other.fast_fallback)
    }
}

fn warning_id(message: &str) -> String {
    format!("warning:{message}")
}

/// Shows a tree's warnings, and gives the ids of those that can be accepted in advance.
pub fn show_warnings(plan: &mut Plan<'_, '_>, tree: &Tree) -> BTreeSet<String> {
    let mut ids = BTreeSet::new();
    for warning in tree.warnings.iter().flatten() {
        let said = format!("gets a warning from Akamai: {}", warning.text().trim_end_matches('.'));
        match &warning.message_id {
            Some(id) => {
                plan.caution(warning_id(id), &said);
                ids.insert(id.clone());
            }
            None => plan.notice(&format!(
                "{said}. It has no id yet, so the run may stop for you to accept it"
            )),
        }
    }
    ids
}

/// Acknowledges by id, and only what the operator has accepted.
pub async fn prepare(
    view: &View<'_, '_>,
    standing: &ActivationState,
    order: Order,
) -> Result<Observation, Fault> {
    let (options, context, network) = (view.options, view.context, order.network);
    if !options.claims.is_empty() {
        let active = hostnames::all_active(view.resource.0).await?;
        if let Some(why) = claims::taken(&active, &options.claims, network, view.address()) {
            return Ok(Observation::Changed(format!("{} {why}", view.address())));
        }
    }
    if let Some(expected) = &options.hostnames {
        let version = number(&order.submission.version)?;
        let listed = hostnames::of_version(view.resource.0, &standing.entry, version).await?;
        if unlist::digest(&listed) != *expected {
            return Ok(view.changed(&format!("had the hostnames of version {version} edited")));
        }
    }
    let mut raised = BTreeMap::new();
    for refusal in context.writes().filter_map(Refusal::of) {
        if let Refusal::Warnings(warnings) = refusal {
            raised.extend(warnings);
        }
    }
    let caution = |(id, text): (&String, &String)| {
        Caution::new(warning_id(id), format!("Akamai warns: {} ({id})", text.trim_end_matches('.')))
    };
    let open: Vec<_> =
        raised.iter().map(caution).filter(|it| !context.accepted.covers(&it.id)).collect();
    if !open.is_empty() {
        return Ok(Observation::Unaccepted(open));
    }

    let mut summary = order.summary();
    let version = number(&order.submission.version)?;
    let activates = order.direction == Direction::Activating;
    let is_offered = standing.serving(network).and_then(Activation::falls_back_to) == Some(version);
    let submission = Submission {
        activates,
        network,
        version,
        notify: options.notify.clone(),
        acknowledge: options.warnings.iter().cloned().chain(raised.into_keys()).collect(),
        fast_fallback: activates && is_offered && !context.writes().any(is_refused_fallback),
        baseline: order.submission.baseline,
    };
    if submission.fast_fallback {
        summary += " by fast fallback";
    }
    if !submission.acknowledge.is_empty() {
        summary += &format!(", acknowledging {}", text::list(&submission.acknowledge));
    }
    Ok(Observation::Ready(Write::Submit(submission).intent(summary)))
}

/// The offer of a fast fallback may lapse, and an ordinary activation does the same more slowly.
fn is_refused_fallback(attempt: &Attempt) -> bool {
    matches!(attempt.sent, Some(WriteResult::Refused { .. }))
        && Refusal::of(attempt).is_none()
        && matches!(Write::of(&attempt.intent), Some(Write::Submit(sent)) if sent.fast_fallback)
}

pub async fn send(view: &View<'_, '_>, submission: Submission) -> Result<WriteResult, Fault> {
    let api = view.resource.0;
    let mut body = json!({
        "activationType": if submission.activates { "ACTIVATE" } else { "DEACTIVATE" },
        "network": wire_name(submission.network),
        "propertyVersion": submission.version,
        "notifyEmails": submission.notify,
    });
    if !submission.acknowledge.is_empty() {
        body["acknowledgeWarnings"] = json!(submission.acknowledge);
    }
    if submission.fast_fallback {
        body["useFastFallback"] = true.into();
    }
    if let Some(reason) = &view.context.reason {
        body["note"] = json!(reason);
    }
    if let (Some(record), Network::Production) = (&api.shared.compliance_record, submission.network)
    {
        body["complianceRecord"] = json!(record);
    }
    Ok(write::send(api, locate::request(view, Method::POST, &["activations"])?.json(&body)).await)
}
