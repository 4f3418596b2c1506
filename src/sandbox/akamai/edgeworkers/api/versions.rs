//! Versions and their bundles.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    Scope, bad_request, created, ids, listing, not_found, ok, problem, require_content_type,
};
use crate::sandbox::akamai::Call;
use crate::sandbox::akamai::edgeworkers::limits::{VERSIONS_PER_ID, Write};
use crate::sandbox::akamai::edgeworkers::{Bundle, Version};
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Permission, Reply};

pub const GZIP: &str = "application/gzip";

pub fn list(scope: &Scope) -> Answer {
    let versions = scope.worker(Permission::ViewVersion)?.versions.iter();
    listing("versions", versions.map(|version| render(scope, version)))
}

pub fn get(scope: &Scope, name: &str) -> Answer {
    ok(&render(scope, find(scope, Permission::ViewVersion, name)?))
}

pub fn download(scope: &Scope, name: &str) -> Answer {
    let bundle = &find(scope, Permission::ViewVersion, name)?.bundle;
    let repacked = scope.estate.edgeworkers.quirks.download_repacked;
    Ok(Reply::new(200, GZIP, if repacked { bundle.repacked() } else { bundle.tarball.clone() }))
}

pub fn validate(call: &Call) -> Answer {
    require_content_type(call, GZIP)?;
    let invalid = Bundle::parse(call.request.body.clone()).err();
    let errors: Vec<_> =
        invalid.iter().map(|error| json!({"type": error.kind, "message": error.message})).collect();
    ok(&json!({"errors": errors, "warnings": []}))
}

pub fn upload(scope: &mut Scope) -> Answer {
    let call = scope.call;
    let worker = scope.worker(Permission::CreateVersion)?;
    require_content_type(call, GZIP)?;
    let bundle = Bundle::parse(call.request.body.clone())
        .map_err(|error| bad_request(&format!("{}: {}", error.kind, error.message)))?;
    let name = bundle.version.clone();
    // An identical bundle has an identical name, so this refuses a repeated checksum too.
    if worker.used_names.contains(&name) {
        return Err(bad_request(&format!(
            "Version {name} exists or has existed on this EdgeWorker ID."
        )));
    }
    if worker.versions.len() >= VERSIONS_PER_ID {
        return Err(problem(422, None, "The EdgeWorker ID has reached its limit of versions."));
    }
    scope.metered(Write::Upload, |scope| {
        scope.worker_mut()?.upload(bundle, &call.user, call.now);
        let path =
            format!("{}/versions/{}", scope.id, utf8_percent_encode(&name, NON_ALPHANUMERIC));
        created(&path, &render(scope, find(scope, Permission::CreateVersion, &name)?))
    })
}

pub fn delete(scope: &mut Scope, name: &str) -> Answer {
    let needed =
        scope.estate.account.to_delete(Permission::DeleteVersion, Permission::CreateVersion);
    find(scope, needed, name)?;
    ids::require_idle(scope, scope.worker(needed)?, name)?;
    scope.worker_mut()?.delete_version(name);
    Ok(Reply::empty(204))
}

pub fn find<'a>(scope: &'a Scope, needed: Permission, name: &str) -> Result<&'a Version, Reply> {
    scope.worker(needed)?.version(name).ok_or_else(|| not_found("EdgeWorker version"))
}

fn render(scope: &Scope, version: &Version) -> Value {
    let as_string = scope.estate.edgeworkers.quirks.sequence_number_as_string;
    json!({
        "edgeWorkerId": scope.id,
        "version": version.bundle.version,
        "accountId": scope.estate.account.id,
        "checksum": version.bundle.checksum(),
        "sequenceNumber": if as_string { json!(version.sequence.to_string()) } else { json!(version.sequence) },
        "createdBy": version.by,
        "createdTime": stamp(version.created),
    })
}
