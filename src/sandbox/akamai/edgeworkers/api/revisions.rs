//! Revisions: what an activation imports, and whether it follows its imports.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::versions::GZIP;
use super::{
    Scope, activations, bad_request, body, check_text, compact, flag, listing, network_parameter,
    not_found, ok, parameter, passes,
};
use crate::sandbox::akamai::edgeworkers::bundle::checksum;
use crate::sandbox::akamai::edgeworkers::limits::Write;
use crate::sandbox::akamai::edgeworkers::worker::{Bom, Pin, Revision};
use crate::sandbox::akamai::edgeworkers::{Action, Operation, PlainRevisions, Worker};
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Permission, Reply, Status};

pub fn list(scope: &Scope) -> Answer {
    let worker = scope.worker(Permission::ViewActivation)?;
    let mut found = select(scope, worker)?;
    if flag(scope.call, "pinnedOnly")? {
        found.retain(|revision| revision.pin.is_some());
    }
    if flag(scope.call, "currentlyPinned")? {
        let outlives = scope.estate.edgeworkers.quirks.pin_outlives_activation;
        let is_live = |revision: &Revision| {
            worker
                .live_activation(revision.network)
                .is_some_and(|live| live.id == revision.activation)
        };
        found.retain(|revision| revision.is_pinned() && (outlives || is_live(revision)));
    }
    listing("revisions", found.into_iter().map(|revision| render(scope, worker, revision)))
}

pub fn activations(scope: &Scope) -> Answer {
    let worker = scope.worker(Permission::ViewActivation)?;
    let found = select(scope, worker)?.into_iter().flat_map(|revision| {
        history(worker, revision).map(|operation| render_activation(scope, revision, operation))
    });
    listing("revisionActivations", found)
}

pub fn get(scope: &Scope, id: &str) -> Answer {
    let (worker, revision) = find(scope, Permission::ViewActivation, id)?;
    ok(&render(scope, worker, revision))
}

pub fn download(scope: &Scope, id: &str) -> Answer {
    let (_, revision) = find(scope, Permission::ViewVersion, id)?;
    Ok(Reply::new(200, GZIP, revision.bom.combined()))
}

pub fn bom(scope: &Scope, id: &str) -> Answer {
    let (_, revision) = find(scope, Permission::ViewActivation, id)?;
    let active = flag(scope.call, "includeActiveVersions")?;
    let pins = flag(scope.call, "includePinnedRevisions")?
        || flag(scope.call, "includeCurrentlyPinnedRevisions")?;
    ok(&render_bom(&revision.bom, &|id| {
        let worker = scope.estate.edgeworkers.workers.get(&id);
        let pinned =
            worker.and_then(|worker| worker.pinned_revision(revision.network)).filter(|_| pins);
        json!({
            "activeVersion": worker.and_then(|worker| worker.live_version(revision.network)).filter(|_| active),
            "pinnedRevisionId": pinned.map(|revision| &revision.id),
            "pinnedTime": pinned.and_then(|revision| revision.pin.as_ref()).map(|pin| stamp(pin.at)),
        })
    }))
}

pub fn reactivate(scope: &mut Scope) -> Answer {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase", deny_unknown_fields)]
    struct Body {
        revision_id: String,
        note: Option<String>,
    }
    let Body { revision_id, note } = body(scope.call)?;
    let (worker, revision) = find(scope, Permission::Activate, &revision_id)?;
    if !history(worker, revision).any(|operation| operation.status == Status::Complete) {
        return Err(bad_request("Only a revision that has been active can be reactivated."));
    }
    let order =
        activations::order(scope, revision.network, revision.bom.bundle.version.clone(), note)?;
    let operation = Operation::new(Action::Revision, revision.activation, Some(revision_id), order);
    let reply = render_activation(scope, revision, &operation);
    scope.metered(Write::Activation(operation.network), |scope| {
        scope.worker_mut()?.operations.push(operation);
        ok(&reply)
    })
}

pub fn pin(scope: &mut Scope, id: &str) -> Answer {
    let (worker, revision) = find(scope, Permission::Activate, id)?;
    if worker.serving.get(&revision.network) != Some(&revision.id) || revision.is_pinned() {
        return Err(bad_request("Only a revision that is active and not pinned can be pinned."));
    }
    let pin = Pin { by: scope.call.user.clone(), at: scope.call.now, lifted: false };
    set_pin(scope, id, pin, "pinNote")
}

pub fn unpin(scope: &mut Scope, id: &str) -> Answer {
    let (_, revision) = find(scope, Permission::Activate, id)?;
    let pin = revision
        .pin
        .clone()
        .filter(|pin| !pin.lifted)
        .ok_or_else(|| bad_request("The revision is not pinned."))?;
    set_pin(scope, id, Pin { lifted: true, ..pin }, "unpinNote")
}

fn set_pin(scope: &mut Scope, id: &str, pin: Pin, note_field: &str) -> Answer {
    let note = scope.call.request.json().get(note_field).and_then(Value::as_str).map(String::from);
    check_text(note_field, note.as_deref())?;
    let (worker, revision) = find(scope, Permission::Activate, id)?;
    let mut reply = render(scope, worker, revision);
    reply[note_field] = json!(note);
    reply["pinnedBy"] = json!(pin.by);
    reply["pinnedTime"] = json!(stamp(pin.at));
    if pin.lifted {
        reply["unpinnedBy"] = json!(scope.call.user);
        reply["unpinnedTime"] = json!(stamp(scope.call.now));
    }
    if let Some(revision) =
        scope.worker_mut()?.revisions.iter_mut().find(|revision| revision.id == id)
    {
        revision.pin = Some(pin);
    }
    ok(&compact(reply))
}

fn is_shown(scope: &Scope, revision: &Revision) -> bool {
    !revision.is_plain()
        || scope.estate.edgeworkers.quirks.plain_revisions == PlainRevisions::WithoutDependencies
}

/// The revisions that pass the filters that both lists take.
fn select<'a>(scope: &Scope, worker: &'a Worker) -> Result<Vec<&'a Revision>, Reply> {
    let mut found: Vec<_> =
        worker.revisions.iter().filter(|revision| is_shown(scope, revision)).collect();
    if found.is_empty()
        && scope.estate.edgeworkers.quirks.plain_revisions == PlainRevisions::NotFound
    {
        return Err(not_found("revisions"));
    }
    let call = scope.call;
    let (version, activation, network) = (
        call.request.parameter("version"),
        parameter(call, "activationId")?,
        network_parameter(call)?,
    );
    found.retain(|revision| {
        passes(&version, &revision.bom.bundle.version)
            && passes(&activation, &revision.activation)
            && passes(&network, &revision.network)
    });
    Ok(found)
}

fn find<'a>(
    scope: &'a Scope,
    needed: Permission,
    id: &str,
) -> Result<(&'a Worker, &'a Revision), Reply> {
    let worker = scope.worker(needed)?;
    let revision = worker.revision(id).filter(|revision| is_shown(scope, revision));
    Ok((worker, revision.ok_or_else(|| not_found("revision"))?))
}

/// The operations that tried to make a revision live, oldest first.
fn history<'a>(worker: &'a Worker, revision: &'a Revision) -> impl Iterator<Item = &'a Operation> {
    worker.operations.iter().filter(|operation| operation.revision.as_ref() == Some(&revision.id))
}

fn status<'a>(scope: &Scope, revision: &Revision, operation: &'a Operation) -> &'a str {
    match &operation.status {
        Status::Error if !revision.valid => "INVALID_COMBINED_BUNDLE",
        status => status.spelled(&scope.estate.edgeworkers.quirks),
    }
}

fn render(scope: &Scope, worker: &Worker, revision: &Revision) -> Value {
    let last = history(worker, revision).last();
    json!({
        "revisionId": revision.id,
        "activationId": revision.activation,
        "edgeWorkerId": scope.id,
        "version": revision.bom.bundle.version,
        "network": revision.network,
        "revisionActivationStatus": last.map(|operation| status(scope, revision, operation)),
        "checksum": checksum(&revision.bom.combined()),
        "accountId": scope.estate.account.id,
        "createdTime": stamp(revision.created),
        "lastModifiedTime": stamp(last.map_or(revision.created, |operation| operation.modified)),
    })
}

fn render_activation(scope: &Scope, revision: &Revision, operation: &Operation) -> Value {
    let mut body = activations::render(scope, operation);
    body["revisionId"] = json!(revision.id);
    body["status"] = json!(status(scope, revision, operation));
    body
}

/// `extras` gives the optional members for an EdgeWorker id.
fn render_bom(bom: &Bom, extras: &dyn Fn(u64) -> Value) -> Value {
    let children =
        bom.dependencies.iter().map(|(alias, child)| (alias.clone(), render_bom(child, extras)));
    let mut body = compact(extras(bom.edgeworker));
    body["edgeWorkerId"] = json!(bom.edgeworker);
    body["version"] = json!(bom.bundle.version);
    body["dependencies"] = children.collect::<Map<_, _>>().into();
    body
}
