//! Activating, deactivating, rolling back and cancelling.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Scope, bad_request, body, check_text, compact, created, flag, listing, network_parameter,
    not_found, ok, passes, problem, versions,
};
use crate::sandbox::akamai::edgeworkers::limits::Write;
use crate::sandbox::akamai::edgeworkers::operation::Order;
use crate::sandbox::akamai::edgeworkers::{
    Action, ActiveDuringOperation, Cancellation, Operation, Worker,
};
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Network, Permission, Quirks, Reply, Status};

pub fn list(scope: &Scope) -> Answer {
    let worker = scope.worker(Permission::ViewActivation)?;
    let quirks = &scope.estate.edgeworkers.quirks;
    let mut found: Vec<_> = if flag(scope.call, "activeOnNetwork")? {
        Network::BOTH.into_iter().filter_map(|network| active(worker, network, quirks)).collect()
    } else {
        worker
            .history(Action::Activation)
            .filter(|activation| activation.is_listed(quirks))
            .collect()
    };
    let (version, network) =
        (scope.call.request.parameter("version"), network_parameter(scope.call)?);
    found.retain(|activation| {
        passes(&version, &activation.version) && passes(&network, &activation.network)
    });
    listing("activations", found.into_iter().map(|activation| render(scope, activation)))
}

fn active<'a>(worker: &'a Worker, network: Network, quirks: &Quirks) -> Option<&'a Operation> {
    let live = worker.live_activation(network);
    let newest = |action| worker.in_flight(action, network).next_back();
    match quirks.active_during_operation {
        ActiveDuringOperation::Live => live,
        ActiveDuringOperation::InFlight => newest(Action::Activation).or(live),
        ActiveDuringOperation::Nothing => {
            live.filter(|_| newest(Action::Activation).or(newest(Action::Deactivation)).is_none())
        }
    }
}

pub fn list_deactivations(scope: &Scope) -> Answer {
    let version = scope.call.request.parameter("version");
    let found = scope.worker(Permission::ViewActivation)?.history(Action::Deactivation).filter(
        |operation| {
            operation.is_listed(&scope.estate.edgeworkers.quirks)
                && passes(&version, &operation.version)
        },
    );
    listing("deactivations", found.map(|deactivation| render(scope, deactivation)))
}

pub fn get(scope: &Scope, action: Action, id: &str) -> Answer {
    let mut history = scope.worker(Permission::ViewActivation)?.history(action);
    let operation = history
        .find(|operation| id.parse() == Ok(operation.id))
        .ok_or_else(|| not_found(noun(action)))?;
    ok(&render(scope, operation))
}

pub fn activate(scope: &mut Scope) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Body {
        network: Network,
        version: String,
        note: Option<String>,
        auto_pin: Option<bool>,
    }
    let Body { network, version, note, auto_pin } = body(scope.call)?;
    let order = order(scope, network, version, note)?;
    begin_activation(scope, order, auto_pin.unwrap_or(true))
}

pub fn roll_back(scope: &mut Scope) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        network: Network,
        note: Option<String>,
    }
    let Body { network, note } = body(scope.call)?;
    let previous = scope.worker(Permission::Activate)?.previous_version(network);
    let version =
        previous.ok_or_else(|| bad_request("No version was previously active on this network."))?;
    let order = order(scope, network, version.into(), note)?;
    begin_activation(scope, order, true)
}

fn begin_activation(scope: &mut Scope, order: Order, pinned: bool) -> Answer {
    if is_under_way(scope.worker(Permission::Activate)?, Action::Activation, &order) {
        return Err(problem(
            400,
            Some("EW1021"),
            "This version is already being activated on this network.",
        ));
    }
    scope.metered(Write::Activation(order.network), |scope| {
        let begun = scope.estate.edgeworkers.activate(scope.id, order, pinned).cloned();
        accepted(scope, begun)
    })
}

/// Neither a property nor a parent that uses the EdgeWorker stands in the way.
pub fn deactivate(scope: &mut Scope) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        network: Network,
        version: String,
        note: Option<String>,
    }
    let Body { network, version, note } = body(scope.call)?;
    let order = order(scope, network, version, note)?;
    let worker = scope.worker(Permission::Activate)?;
    let quirks = &scope.estate.edgeworkers.quirks;
    let refuse =
        |code, detail| Err(problem(quirks.repeated_deactivation_status, Some(code), detail));
    if is_under_way(worker, Action::Deactivation, &order) {
        return refuse("EW1031", "This version is already being deactivated on this network.");
    }
    if worker.live_version(network) != Some(&order.version) {
        return refuse("EW1032", "This version is already deactivated on this network.");
    }
    let begin = |scope: &mut Scope| {
        let begun = scope.estate.edgeworkers.deactivate(scope.id, order).cloned();
        accepted(scope, begun)
    };
    if quirks.deactivations_limited {
        scope.metered(Write::Activation(network), begin)
    } else {
        begin(scope)
    }
}

pub fn cancel(scope: &mut Scope, id: &str) -> Answer {
    scope.worker(Permission::Activate)?;
    let quirks = scope.estate.edgeworkers.quirks.clone();
    let (pace, now) = (scope.estate.propagation.pace(), scope.call.now);
    let activation = scope
        .worker_mut()?
        .operations
        .iter_mut()
        .find(|operation| operation.action == Action::Activation && id.parse() == Ok(operation.id))
        .ok_or_else(|| not_found("activation"))?;
    if !quirks.cancellable.contains(&activation.status) {
        let status = activation.status.spelled(&quirks);
        return Err(bad_request(&format!("An activation that is {status} cannot be cancelled.")));
    }
    (activation.status, activation.outcome) = match quirks.cancellation {
        Cancellation::AtOnce => (Status::Cancelled, Status::Cancelled),
        Cancellation::Gradual => (Status::Cancelling, Status::Cancelled),
        Cancellation::TooLate => (Status::InProgress, activation.outcome.clone()),
    };
    activation.pace = pace;
    activation.modified = now;
    let activation = activation.clone();
    ok(&render(scope, &activation))
}

/// Checks the right to activate, the version and the note.
pub fn order(
    scope: &Scope,
    network: Network,
    version: String,
    note: Option<String>,
) -> Result<Order, Reply> {
    versions::find(scope, Permission::Activate, &version)?;
    check_text("note", note.as_deref())?;
    Ok(Order {
        version,
        network,
        note,
        by: scope.call.user.clone(),
        at: scope.call.now,
        pace: scope.estate.propagation.pace(),
        submitted: Some(Instant::now()),
    })
}

fn is_under_way(worker: &Worker, action: Action, order: &Order) -> bool {
    worker.in_flight(action, order.network).any(|operation| operation.version == order.version)
}

fn accepted(scope: &Scope, begun: Option<Operation>) -> Answer {
    let begun = begun.ok_or_else(|| not_found("EdgeWorker version"))?;
    created(&format!("{}/{}s/{}", scope.id, noun(begun.action), begun.id), &render(scope, &begun))
}

fn noun(action: Action) -> &'static str {
    match action {
        Action::Activation | Action::Revision => "activation",
        Action::Deactivation => "deactivation",
    }
}

pub fn render(scope: &Scope, operation: &Operation) -> Value {
    compact(json!({
        format!("{}Id", noun(operation.action)): operation.id,
        "edgeWorkerId": scope.id,
        "version": operation.version,
        "network": operation.network,
        "status": operation.status.spelled(&scope.estate.edgeworkers.quirks),
        "note": operation.note,
        "accountId": scope.estate.account.id,
        "createdBy": operation.by,
        "createdTime": stamp(operation.created),
        "lastModifiedTime": stamp(operation.modified),
    }))
}
