//! Routes, and what every handler needs: rights, parameters and errors.

mod account;
mod activations;
mod ids;
mod revisions;
mod users;
mod versions;

use std::time::Instant;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::limits::Write;
use super::{Action, Worker};
use crate::sandbox::akamai::Call;
use crate::sandbox::message::Answer;
use crate::sandbox::{Estate, Network, Permission, Reply, traffic};

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    match (call.request.method.as_str(), call.path) {
        ("GET", ["groups"]) => account::groups(estate),
        ("GET", ["groups", id]) => account::group(estate, id),
        ("GET", ["limits"]) => account::limits(estate),
        ("GET", ["reports", "3"]) => traffic::akamai::edgeworker_statuses(estate, call.request),
        ("POST", ["validations"]) => versions::validate(call),
        ("GET", ["ids"]) => ids::list(estate, call),
        ("POST", ["ids"]) => ids::create(estate, call),
        (_, ["ids", id, rest @ ..]) => {
            let id = id.parse().map_err(|_| not_found("EdgeWorker ID"))?;
            route_worker(&mut Scope { estate, call, id }, rest)
        }
        _ => Err(not_found("resource")),
    }
}

fn route_worker(scope: &mut Scope, path: &[&str]) -> Answer {
    use Action::{Activation, Deactivation};
    match (scope.call.request.method.as_str(), path) {
        ("GET", []) => ids::get(scope),
        ("DELETE", []) => ids::delete(scope),
        ("GET", ["versions"]) => versions::list(scope),
        ("POST", ["versions"]) => versions::upload(scope),
        ("GET", ["versions", name]) => versions::get(scope, name),
        ("DELETE", ["versions", name]) => versions::delete(scope, name),
        ("GET", ["versions", name, "content"]) => versions::download(scope, name),
        ("GET", ["activations"]) => activations::list(scope),
        ("POST", ["activations"]) => activations::activate(scope),
        ("POST", ["activations", "rollback"]) => activations::roll_back(scope),
        ("GET", ["activations", id]) => activations::get(scope, Activation, id),
        ("DELETE", ["activations", id]) => activations::cancel(scope, id),
        ("GET", ["deactivations"]) => activations::list_deactivations(scope),
        ("POST", ["deactivations"]) => activations::deactivate(scope),
        ("GET", ["deactivations", id]) => activations::get(scope, Deactivation, id),
        ("GET", ["properties"]) => users::properties(scope),
        ("GET", ["active-customers"]) => users::customers(scope),
        ("GET", ["revisions"]) => revisions::list(scope),
        ("GET", ["revisions", "activations"]) => revisions::activations(scope),
        ("POST", ["revisions", "activations"]) => revisions::reactivate(scope),
        ("GET", ["revisions", id]) => revisions::get(scope, id),
        ("GET", ["revisions", id, "bom"]) => revisions::bom(scope, id),
        ("GET", ["revisions", id, "content"]) => revisions::download(scope, id),
        ("POST", ["revisions", id, "pin"]) => revisions::pin(scope, id),
        ("POST", ["revisions", id, "unpin"]) => revisions::unpin(scope, id),
        _ => Err(not_found("resource")),
    }
}

/// A call about one EdgeWorker.
struct Scope<'a> {
    estate: &'a mut Estate,
    call: &'a Call<'a>,
    id: u64,
}

impl Scope<'_> {
    /// The EdgeWorker, if it exists and its group gives the caller this capability.
    fn worker(&self, needed: Permission) -> Result<&Worker, Reply> {
        let worker = self
            .estate
            .edgeworkers
            .workers
            .get(&self.id)
            .ok_or_else(|| not_found("EdgeWorker ID"))?;
        require(self.estate, worker.group, needed)?;
        Ok(worker)
    }

    fn worker_mut(&mut self) -> Result<&mut Worker, Reply> {
        self.estate.edgeworkers.workers.get_mut(&self.id).ok_or_else(|| not_found("EdgeWorker ID"))
    }

    /// Does a write if the rate limits have room for it, and reports them in the headers.
    fn metered(&mut self, write: Write, act: impl FnOnce(&mut Self) -> Answer) -> Answer {
        let reply =
            if self.estate.edgeworkers.meters(write).iter().any(|meter| meter.remaining == 0) {
                problem(429, None, "The rate limit is exceeded.")
            } else {
                let reply = act(self)?;
                self.estate.edgeworkers.usage.push((write, Instant::now()));
                reply
            };
        Ok(self.estate.edgeworkers.meters(write).into_iter().fold(reply, |reply, meter| {
            let header = |part| format!("X-RateLimit-{}-{part}", meter.name);
            let reply = reply
                .with_header(&header("Limit"), meter.limit)
                .with_header(&header("Remaining"), meter.remaining);
            // The form of `Reset` is not documented; this is the form of `X-RateLimit-Next`.
            match (write, self.call.now.checked_add(meter.reset)) {
                (Write::Activation(_), Ok(reset)) => {
                    reply.with_header(&header("Reset"), format!("{reset:.3}"))
                }
                _ => reply,
            }
        }))
    }
}

fn require(estate: &Estate, group: u64, needed: Permission) -> Result<(), Reply> {
    if estate.account.allows(group, needed) {
        return Ok(());
    }
    let code = match needed {
        Permission::View => Some("EW0011"),
        Permission::ViewVersion => Some("EW0012"),
        Permission::ViewActivation => Some("EW0013"),
        Permission::Edit => Some("EW0014"),
        Permission::CreateVersion => Some("EW0015"),
        Permission::Activate | Permission::Delete | Permission::DeleteVersion => None,
    };
    Err(problem(403, code, &format!("Permission is denied in group {group}.")))
}

/// A query parameter that is a number or a boolean.
fn parameter<T: std::str::FromStr>(call: &Call, name: &str) -> Result<Option<T>, Reply> {
    let parsed = call.request.parameter(name).map(|text| text.parse());
    parsed.transpose().map_err(|_| bad_request(&format!("The parameter {name} is invalid.")))
}

fn flag(call: &Call, name: &str) -> Result<bool, Reply> {
    Ok(parameter(call, name)?.unwrap_or(false))
}

fn network_parameter(call: &Call) -> Result<Option<Network>, Reply> {
    serde_json::from_value(json!(call.request.parameter("network")))
        .map_err(|_| bad_request("The network must be STAGING or PRODUCTION."))
}

/// Whether a value passes a filter that may be absent.
fn passes<T: PartialEq>(filter: &Option<T>, value: &T) -> bool {
    filter.as_ref().is_none_or(|wanted| wanted == value)
}

fn require_content_type(call: &Call, wanted: &str) -> Result<(), Reply> {
    match call.request.header("content-type") {
        Some(given) if given.starts_with(wanted) => Ok(()),
        _ => Err(problem(415, None, &format!("The content type must be {wanted}."))),
    }
}

fn body<T: DeserializeOwned>(call: &Call) -> Result<T, Reply> {
    require_content_type(call, "application/json")?;
    serde_json::from_slice(&call.request.body)
        .map_err(|error| bad_request(&format!("The request body is invalid: {error}.")))
}

/// Notes and descriptions.
fn check_text(field: &str, text: Option<&str>) -> Result<(), Reply> {
    match text.map(|text| text.chars().count()) {
        None | Some(1..=128) => Ok(()),
        Some(_) => Err(bad_request(&format!("The {field} must have 1 to 128 characters."))),
    }
}

/// Drops the members that are null, since the API leaves optional ones out.
fn compact(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

fn ok(body: &Value) -> Answer {
    Ok(Reply::of_json(200, body))
}

fn created(path: &str, body: &Value) -> Answer {
    Ok(Reply::of_json(201, body).with_header("Location", format!("/edgeworkers/v1/ids/{path}")))
}

/// Akamai promises no order, so the newest is at neither end of a longer list.
fn listing(name: &str, items: impl Iterator<Item = Value>) -> Answer {
    let mut items: Vec<_> = items.collect();
    let third = items.len() / 3;
    items.reverse();
    items.rotate_right(third);
    ok(&json!({name: items}))
}

fn problem(status: u16, code: Option<&str>, detail: &str) -> Reply {
    let title = http::StatusCode::from_u16(status)
        .ok()
        .and_then(|status| status.canonical_reason())
        .unwrap_or("Error");
    Reply::of_problem(
        status,
        &compact(json!({
            "type": format!("/edgeworkers/error-types/edgeworkers-{}", title.to_lowercase().replace(' ', "-")),
            "title": title,
            "detail": detail,
            "instance": format!("/edgeworkers/error-instances/{}", uuid::Uuid::new_v4()),
            "status": status,
            "errorCode": code,
        })),
    )
}

fn bad_request(detail: &str) -> Reply {
    problem(400, None, detail)
}

fn not_found(what: &str) -> Reply {
    problem(404, Some("EW2002"), &format!("Unable to find the requested {what}."))
}
