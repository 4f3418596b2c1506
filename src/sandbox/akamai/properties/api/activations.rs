//! Activating, deactivating and cancelling.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Property, Scope, invalid, not_found, number, ok, problem, problem_body};
use crate::sandbox::{
    Network, Reply,
    akamai::properties::{Activation, Status},
    message::Answer,
    time::{Pace, stamp},
};

const FALLBACK_SECONDS: i64 = 60 * 60;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Order {
    property_version: u64,
    network: Network,
    notify_emails: Vec<String>,
    activation_type: Option<String>,
    #[serde(default)]
    acknowledge_warnings: Vec<String>,
    #[serde(default)]
    acknowledge_all_warnings: bool,
    #[serde(default)]
    use_fast_fallback: bool,
    #[serde(default)]
    note: String,
    compliance_record: Option<Value>,
}

impl Order {
    fn deactivates(&self) -> bool {
        self.activation_type.as_deref() == Some("DEACTIVATE")
    }
}

/// A cancelled activation leaves the list.
pub fn list(scope: &Scope, property: &Property) -> Answer {
    envelope(
        scope,
        property,
        property.activations.iter().rev().filter(|a| a.status != Status::Aborted),
    )
}

fn find<'a>(property: &'a Property, id: &str) -> Result<&'a Activation, Reply> {
    let id = number(id)?;
    property.activations.iter().find(|activation| activation.id == id).ok_or_else(not_found)
}

pub fn one(scope: &Scope, property: &Property, id: &str) -> Answer {
    let found = find(property, id)?;
    let reply = envelope(scope, property, [found].into_iter())?;
    Ok(if found.status == Status::Pending { reply.with_header("Retry-After", 180) } else { reply })
}

fn envelope<'a>(
    scope: &Scope,
    property: &Property,
    all: impl Iterator<Item = &'a Activation>,
) -> Answer {
    let items: Vec<_> = all.map(|activation| render(scope, property, activation)).collect();
    ok(&scope.placed(property, json!({"activations": {"items": items}})))
}

fn fallback(scope: &Scope, activation: &Activation) -> Option<u64> {
    let is_recent = scope.call.now.as_second() < activation.updated.as_second() + FALLBACK_SECONDS;
    activation.fallback.filter(|_| is_recent && activation.status == Status::Active)
}

fn render(scope: &Scope, property: &Property, activation: &Activation) -> Value {
    let status = match (activation.status, activation.deactivates) {
        (Status::Pending, true) => "PENDING_DEACTIVATION",
        (Status::Pending, false) => "PENDING",
        (Status::Active, true) if scope.quirks.says_deactivated => "DEACTIVATED",
        (Status::Active, _) => "ACTIVE",
        (Status::Inactive, _) => "INACTIVE",
        (Status::Aborted, _) => "ABORTED",
        (Status::Failed, _) => "FAILED",
        (Status::Other(word), _) => word,
    };
    let mut body = json!({
        "activationId": scope.id("atv", activation.id),
        "activationType": if activation.deactivates { "DEACTIVATE" } else { "ACTIVATE" },
        "propertyId": scope.id("prp", property.id),
        "propertyName": property.name,
        "propertyVersion": activation.version,
        "network": activation.network,
        "status": status,
        "note": activation.note,
        "notifyEmails": activation.notify,
        "submitDate": stamp(activation.submitted),
        "updateDate": stamp(activation.updated),
    });
    if property.is_include
        && let Some(members) = body.as_object_mut()
    {
        members.retain(|name, _| !name.starts_with("property") && name != "activationId");
        let id = format!("00000000-0000-4000-8000-{:012}", activation.id);
        members.insert("includeActivationId".into(), id.into());
        members.insert("includeId".into(), scope.id("inc", property.id).into());
        members.insert("includeName".into(), property.name.clone().into());
        members.insert("includeVersion".into(), activation.version.into());
    } else if let Some(version) = activation.fallback {
        body["fallbackInfo"] = json!({
            "canFastFallback": fallback(scope, activation).is_some(),
            "fallbackVersion": version,
            "fastFallbackAttempted": false,
            "fastFallbackExpirationTime": activation.updated.as_second() + FALLBACK_SECONDS,
            "fastFallbackRecoveryState": null,
            "steadyStateTime": activation.updated.as_second(),
        });
    }
    body
}

pub fn warning((id, text): &(String, String)) -> Value {
    let kind = "https://problems.luna.akamaiapis.net/papi/v0/validation/validation_message";
    json!({"type": kind, "messageId": id, "detail": text})
}

fn unprocessable(kind: &str, detail: &str) -> Reply {
    let mut body = problem_body(422, kind, detail);
    body["messageId"] = kind.rsplit('/').next().into();
    Reply::of_problem(422, &body)
}

fn check(scope: &Scope, property: &Property, order: &Order) -> Result<(), Reply> {
    let network = order.network;
    let version = property.numbered(order.property_version).ok_or_else(not_found)?;
    let is_live = property.live_on(network) == Some(version.number);
    let is_open = |(id, _): &&(String, String)| {
        !order.acknowledge_all_warnings && !order.acknowledge_warnings.contains(id)
    };
    let warnings: Vec<_> = property.warnings.iter().filter(is_open).map(warning).collect();
    let offered = property.effective(network).and_then(|live| fallback(scope, live));
    Err(if order.notify_emails.is_empty() {
        invalid("notifyEmails needs at least one address.")
    } else if property.in_flight(network).is_some() {
        unprocessable("property_activation_still_pending", "Another activation is still pending.")
    } else if scope.quirks.one_network_at_a_time
        && Network::BOTH.iter().any(|n| property.in_flight(*n).is_some())
    {
        problem(409, "resource-busy", "The property is being changed.")
    } else if scope.quirks.demands_compliance_record
        && network == Network::Production
        && !order.compliance_record.as_ref().is_some_and(|it| it["noncomplianceReason"].is_string())
    {
        let mut body = problem_body(400, "missing_compliance_record", "missing_compliance_record");
        body["messageId"] = "missing_compliance_record".into();
        Reply::of_problem(400, &body)
    } else if order.deactivates() && !is_live {
        let kind = format!("deactivation/not-active-in-{network:?}").to_lowercase();
        unprocessable(&kind, "The version is not active there.")
    } else if !order.deactivates() && is_live {
        unprocessable("already-activated", "The version is already active.")
    } else if !order.deactivates() && !version.errors.is_empty() {
        problem(400, "validation-errors", "The version has errors.")
    } else if order.use_fast_fallback && offered != Some(version.number) {
        problem(400, "fast-fallback-unavailable", "Fast fallback is not available.")
    } else if !warnings.is_empty() {
        let mut body =
            problem_body(400, "activation-warnings-not-acknowledged", "Acknowledge the warnings.");
        body["warnings"] = warnings.into();
        Reply::of_problem(400, &body)
    } else {
        return Ok(());
    })
}

pub fn create(scope: &Scope, property: &mut Property) -> Answer {
    let order =
        Order::deserialize(scope.call.request.json()).map_err(|why| invalid(&why.to_string()))?;
    check(scope, property, &order)?;
    if order.deactivates() {
        property.deactivating(order.network);
    } else {
        property.activating(order.network, order.property_version);
    }
    let new = property.activations.last_mut().ok_or_else(not_found)?;
    (new.note, new.notify) = (order.note, order.notify_emails);
    if order.use_fast_fallback {
        (new.pace, new.fallback) = (Pace::lasting(Duration::ZERO), None);
    }
    let tail = format!("activations/atv_{}", new.id);
    scope.created(property, "activationLink", &tail)
}

pub fn cancel(scope: &Scope, property: &mut Property, id: &str) -> Answer {
    let found = find(property, id)?;
    if found.status != Status::Pending {
        return Err(unprocessable(
            "activation-unprocessable",
            "The activation is no longer pending.",
        ));
    }
    property.finish(found.network, Status::Aborted);
    one(scope, property, id)
}
