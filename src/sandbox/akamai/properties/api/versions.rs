//! Versions and their rule trees.

use serde_json::{Value, json};

use super::{NETWORKS, Property, Scope, activations, invalid, not_found, number, ok, problem};
use crate::sandbox::{
    Reply,
    akamai::properties::{PropertyVersion, tree},
    message::Answer,
    time::stamp,
};

const RULE_FORMAT: &str = "v2025-10-16";

pub fn find<'a>(property: &'a Property, version: &str) -> Result<&'a PropertyVersion, Reply> {
    property.numbered(number(version)?).ok_or_else(not_found)
}

pub fn list(scope: &Scope, property: &Property) -> Answer {
    envelope(scope, property, property.versions.iter().rev().take(500))
}

pub fn one(scope: &Scope, property: &Property, version: &str) -> Answer {
    envelope(scope, property, [find(property, version)?].into_iter())
}

fn envelope<'a>(
    scope: &Scope,
    property: &Property,
    all: impl Iterator<Item = &'a PropertyVersion>,
) -> Answer {
    let render = |version: &PropertyVersion| {
        let mut body = json!({
            "propertyVersion": version.number,
            "etag": version.etag(),
            "note": "",
            "productId": scope.id("prd", "Fresca"),
            "ruleFormat": RULE_FORMAT,
            "updatedByUser": version.author,
            "updatedDate": stamp(version.updated),
        });
        for (network, prefix) in NETWORKS {
            body[format!("{prefix}Status")] =
                property.version_status(version.number, network).into();
        }
        body
    };
    let items: Vec<_> = all.map(render).collect();
    let id = scope.id("prp", property.id);
    ok(&scope.placed(
        property,
        json!({"propertyId": id, "propertyName": property.name, "versions": {"items": items}}),
    ))
}

pub fn create(scope: &Scope, property: &mut Property) -> Answer {
    let body = scope.call.request.json();
    let base = body["createFromVersion"].as_u64().and_then(|number| property.numbered(number));
    let base = base.ok_or_else(|| invalid("createFromVersion names no version."))?.clone();
    if body.get("createFromVersionEtag").is_some_and(|etag| *etag != base.etag()) {
        return Err(stale());
    }
    let number = property.latest().unwrap_or(0) + 1;
    let author = scope.call.user.clone();
    property.versions.push(PropertyVersion { number, author, updated: scope.call.now, ..base });
    scope.created(property, "versionLink", &format!("versions/{number}"))
}

fn stale() -> Reply {
    problem(412, "etag-conflict", "The etag does not match the current one.")
}

pub fn rules(scope: &Scope, property: &Property, version: &str) -> Answer {
    let version = find(property, version)?;
    let mut body = if property.is_include {
        json!({"includeId": scope.id("inc", property.id), "includeVersion": version.number})
    } else {
        json!({"propertyId": scope.id("prp", property.id), "propertyVersion": version.number})
    };
    body["etag"] = version.etag().into();
    body["ruleFormat"] = RULE_FORMAT.into();
    body["rules"] = version.rules.clone();
    if scope.call.request.parameter("validateRules").as_deref() != Some("false") {
        if !version.errors.is_empty() {
            let kind = "https://problems.luna.akamaiapis.net/papi/v0/validation/attribute_required";
            body["errors"] =
                version.errors.iter().map(|text| json!({"type": kind, "detail": text})).collect();
        }
        if scope.quirks.warnings_in_trees {
            let render = |warning| {
                let mut warning = activations::warning(warning);
                if let Some(members) =
                    warning.as_object_mut().filter(|_| scope.quirks.warnings_lack_ids)
                {
                    members.shift_remove("messageId");
                }
                warning
            };
            body["warnings"] = property.warnings.iter().map(render).collect();
        }
    }
    let media = format!("application/vnd.akamai.papirules.{RULE_FORMAT}+json");
    let reply = Reply::new(200, &media, scope.placed(property, body).to_string());
    Ok(reply.with_header("ETag", format!("\"{}\"", version.etag())))
}

/// A version that may be written to, by somebody who has seen it as it is.
pub fn editable<'a>(
    scope: &Scope,
    property: &'a mut Property,
    version: &str,
) -> Result<&'a mut PropertyVersion, Reply> {
    let number = number(version)?;
    if property.is_locked(number) {
        return Err(problem(
            403,
            "property-version/locked",
            "A version that was activated is read-only.",
        ));
    }
    let found = property
        .versions
        .iter_mut()
        .find(|version| version.number == number)
        .ok_or_else(not_found)?;
    // Akamai's own provider sends no etag with a PUT.
    let request = scope.call.request;
    let is_current = match (request.header("if-match"), request.json()["etag"].as_str()) {
        (Some(quoted), _) => quoted == format!("\"{}\"", found.etag()),
        (None, Some(etag)) => etag == found.etag(),
        (None, None) => request.method == "PUT",
    };
    if !is_current {
        return Err(stale());
    }
    Ok(found)
}

pub fn patch(scope: &Scope, property: &mut Property, version: &str) -> Answer {
    let (request, old) = (scope.call.request, find(property, version)?);
    if request.header("content-type") != Some("application/json-patch+json") {
        return Err(problem(
            415,
            "http/unsupported-media-type",
            "Send application/json-patch+json.",
        ));
    }
    let mut document = json!({"rules": old.rules});
    for operation in request.json().as_array().ok_or_else(|| invalid("A patch is a list."))? {
        tree::patch(&mut document, operation)
            .ok_or_else(|| invalid("The patch does not apply."))?;
    }
    save(scope, property, version, &document)
}

pub fn put(scope: &Scope, property: &mut Property, version: &str) -> Answer {
    save(scope, property, version, &scope.call.request.json())
}

fn save(scope: &Scope, property: &mut Property, version: &str, document: &Value) -> Answer {
    let new = document
        .get("rules")
        .filter(|rules| rules["children"].is_array() || rules["behaviors"].is_array());
    let (new, errors) =
        (new.ok_or_else(|| invalid("rules is required."))?, property.errors.clone());
    let saved = editable(scope, property, version)?;
    if read_only(new) != read_only(&saved.rules) {
        let why = "Read-only behaviors and criteria cannot be added, changed or removed.";
        return Err(problem(403, "property-version/lock-error", why));
    }
    (saved.rules, saved.errors) = (new.clone(), errors);
    (saved.author, saved.updated) = (scope.call.user.clone(), scope.call.now);
    rules(scope, property, version)
}

/// What only Akamai's staff may write.
fn read_only(rule: &Value) -> Vec<&Value> {
    let listed = |member: &str| rule[member].as_array().into_iter().flatten();
    let is_read_only = |element: &&Value| {
        element["name"] == "advanced" || element["locked"] == true || element["locked"] == "true"
    };
    let own = listed("behaviors").chain(listed("criteria")).filter(is_read_only);
    own.chain(rule.get("advancedOverride")).chain(listed("children").flat_map(read_only)).collect()
}
