//! EdgeWorker ids.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Scope, bad_request, body, check_text, compact, created, flag, listing, ok, parameter, passes,
    problem, require,
};
use crate::sandbox::akamai::Call;
use crate::sandbox::akamai::edgeworkers::limits::IDS_PER_ACCOUNT;
use crate::sandbox::akamai::edgeworkers::{Action, Worker};
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Estate, Network, Permission, Reply};

pub fn list(estate: &Estate, call: &Call) -> Answer {
    let (group, tier) = (parameter(call, "groupId")?, parameter(call, "resourceTierId")?);
    let partners_only =
        flag(call, "isPartner")? && !estate.edgeworkers.quirks.partner_filter_ignored;
    let workers = estate
        .edgeworkers
        .workers
        .values()
        .filter(|worker| estate.account.allows(worker.group, Permission::View))
        .filter(|worker| passes(&group, &worker.group) && passes(&tier, &worker.tier))
        .filter(|worker| !partners_only || worker.customers.is_some());
    listing("edgeWorkerIds", workers.map(|worker| render(estate, worker)))
}

pub fn get(scope: &Scope) -> Answer {
    ok(&render(scope.estate, scope.worker(Permission::View)?))
}

/// Akamai's own command line sends ids as text.
fn number_or_text<'de, D: serde::Deserializer<'de>>(reader: D) -> Result<u64, D::Error> {
    let value = Value::deserialize(reader)?;
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
    number.ok_or_else(|| serde::de::Error::custom("an id must be a whole number"))
}

pub fn create(estate: &mut Estate, call: &Call) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Body {
        name: String,
        #[serde(deserialize_with = "number_or_text")]
        group_id: u64,
        #[serde(deserialize_with = "number_or_text")]
        resource_tier_id: u64,
        description: Option<String>,
    }
    let Body { name, group_id, resource_tier_id, description } = body(call)?;
    if name.is_empty() {
        return Err(bad_request("The name must not be empty."));
    }
    check_text("description", description.as_deref())?;
    require(estate, group_id, Permission::Edit)?;
    if estate.edgeworkers.workers.len() >= IDS_PER_ACCOUNT {
        return Err(problem(
            422,
            Some("EW3002"),
            "The account has reached its limit of EdgeWorker IDs.",
        ));
    }
    let worker = Worker {
        id: estate.edgeworkers.last_id + 1,
        name,
        description,
        group: group_id,
        tier: resource_tier_id,
        by: call.user.clone(),
        created: call.now,
        ..Worker::default()
    };
    let reply = created(&worker.id.to_string(), &render(estate, &worker));
    estate.edgeworkers.insert(worker);
    reply
}

/// Neither a property nor a parent that uses the EdgeWorker stands in the way.
pub fn delete(scope: &mut Scope) -> Answer {
    let worker =
        scope.worker(scope.estate.account.to_delete(Permission::Delete, Permission::Edit))?;
    for version in &worker.versions {
        require_idle(scope, worker, &version.bundle.version)?;
    }
    scope.estate.edgeworkers.workers.remove(&scope.id);
    Ok(Reply::empty(204))
}

/// Refuses a delete that would take a version that is live or on its way there.
pub fn require_idle(scope: &Scope, worker: &Worker, version: &str) -> Result<(), Reply> {
    let quirks = &scope.estate.edgeworkers.quirks;
    let busy = Network::BOTH.into_iter().any(|network| {
        let in_flight = |action| {
            worker.in_flight(action, network).any(|operation| operation.version == version)
        };
        let leaving = quirks.delete_during_deactivation && in_flight(Action::Deactivation);
        in_flight(Action::Activation) || (worker.live_version(network) == Some(version) && !leaving)
    });
    if busy {
        let detail = format!(
            "Version {version} of EdgeWorker ID {} is active or being activated.",
            worker.id
        );
        return Err(problem(quirks.delete_refusal_status, None, &detail));
    }
    Ok(())
}

fn render(estate: &Estate, worker: &Worker) -> Value {
    compact(json!({
        "edgeWorkerId": worker.id,
        "name": worker.name,
        "description": worker.description,
        "accountId": estate.account.id,
        "groupId": worker.group,
        "resourceTierId": worker.tier,
        "createdBy": worker.by,
        "createdTime": stamp(worker.created),
        "lastModifiedBy": worker.by,
        "lastModifiedTime": stamp(worker.created),
    }))
}
