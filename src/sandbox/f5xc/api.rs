//! Authentication, routing and the reads.

use serde_json::{Value, json};

use super::{AuditEntry, BUILT_IN, Id, Object, POLICY, SET, Tenant, audit, writes};
use crate::sandbox::{Estate, Reply, Request, traffic};

const KINDS: [&str; 6] =
    [POLICY, SET, "http_loadbalancer", "tcp_loadbalancer", "cdn_loadbalancer", "aws_tgw_site"];
const NEWER_KINDS: [&str; 2] = ["udp_loadbalancer", "unified_policy_group"];

/// A status and its message.
pub struct Refusal(pub u16, pub String);

pub type Outcome = Result<Value, Refusal>;

pub fn not_found(what: &str) -> Refusal {
    Refusal(404, format!("{what} not found"))
}

/// `path` is what follows `/api`.
pub fn route(estate: &mut Estate, request: &Request, path: &[&str]) -> Reply {
    let outcome = serve(estate, request, path);
    if let (true, ["config", "namespaces", rest @ ..]) = (request.is_write(), path) {
        estate.f5xc.audit_log.push(AuditEntry {
            at: estate.clock.now(),
            user: "operator@example.com".into(),
            method: request.method.to_string(),
            path: rest.join("/"),
            status: outcome.as_ref().map_or_else(|refusal| refusal.0, |_| 200),
            body: request.json(),
        });
    }
    match outcome {
        Ok(body) => Reply::of_json(200, &body),
        Err(Refusal(status, message)) if estate.f5xc.quirks.errors_are_text => {
            Reply::of_json(status, &json!(message))
        }
        Err(Refusal(status, message)) => {
            let code = match status {
                401 => 16,
                403 => 7,
                404 => 5,
                409 => 10,
                _ => 3,
            };
            Reply::of_json(status, &json!({"code": code, "message": message, "details": []}))
        }
    }
}

fn serve(estate: &mut Estate, request: &Request, path: &[&str]) -> Outcome {
    let (pace, tenant) = (estate.propagation.pace(), &mut estate.f5xc);
    let is_known = match request.header("authorization") {
        Some(header) => header.strip_prefix("APIToken ") == Some(&tenant.token),
        None => request.has_client_certificate,
    };
    if !is_known {
        return Err(Refusal(401, "invalid credential".into()));
    }
    let (namespace, rest) = match (request.method.as_str(), path) {
        ("GET", ["web", "namespaces"]) => return Ok(namespaces(tenant)),
        ("POST", ["data", "namespaces", namespace, "audit_logs", ..]) => {
            if tenant.denied.contains(*namespace) {
                return Err(Refusal(403, format!("no role in namespace {namespace}")));
            }
            return audit::query(tenant, namespace, &request.json(), estate.clock.now());
        }
        (_, ["config" | "data", "namespaces", namespace, rest @ ..]) => (*namespace, rest),
        _ => return Err(not_found("path")),
    };
    if tenant.denied.contains(namespace) {
        return Err(Refusal(403, format!("no role in namespace {namespace}")));
    }
    let is_built_in = namespace == BUILT_IN && tenant.quirks.built_ins_have_own_namespace;
    if !tenant.namespaces.contains_key(namespace) && !is_built_in {
        return Err(not_found("namespace"));
    }
    if let ["data", ..] = path {
        let (seen, body, now) = (&estate.traffic, request.json(), estate.clock.now());
        return match (request.method.as_str(), rest) {
            ("POST", ["service_policy", "hits"]) => {
                Ok(traffic::f5xc::policy_hits(seen, namespace, &body, now))
            }
            ("POST", ["access_logs"]) => {
                Ok(traffic::f5xc::access_logs(seen, namespace, &body, now))
            }
            _ => Err(not_found("path")),
        };
    }
    match (request.method.as_str(), rest) {
        ("GET", ["active_service_policies"]) => {
            let list = tenant.namespaces.get(namespace).and_then(Option::as_ref);
            Ok(json!({"service_policies": list.ok_or_else(|| not_found("policy set"))?}))
        }
        ("POST", ["active_service_policies"]) => {
            writes::set_active(tenant, namespace, &request.json(), pace)
        }
        ("GET", [collection]) => Ok(list(
            tenant,
            kind(tenant, collection)?,
            namespace,
            request.parameter("report_fields").is_some(),
        )),
        ("POST", ["service_policys"]) => writes::create_policy(tenant, namespace, &request.json()),
        (method, [collection, name]) => {
            let (id, object) = find(tenant, Id::at(kind(tenant, collection)?, namespace, name))?;
            match method {
                "GET" => {
                    let format = request.parameter("response_format").unwrap_or("0".into());
                    tenant
                        .read(&id, &object, &format)
                        .ok_or(Refusal(400, "unknown response_format".into()))
                }
                _ if id.namespace == BUILT_IN || id.kind == SET || object.owner.is_some() => {
                    Err(Refusal(403, "the object is not the tenant's to change".into()))
                }
                "PUT" => writes::replace(tenant, &id, object, &request.json(), pace),
                "DELETE" => writes::delete(tenant, &id, &request.json(), pace),
                _ => Err(not_found("path")),
            }
        }
        _ => Err(not_found("path")),
    }
}

fn kind<'a>(tenant: &Tenant, collection: &'a str) -> Result<&'a str, Refusal> {
    let exists = |kind: &&str| {
        KINDS.contains(kind) || tenant.quirks.has_newer_kinds && NEWER_KINDS.contains(kind)
    };
    collection.strip_suffix('s').filter(exists).ok_or_else(|| not_found("path"))
}

fn find(tenant: &Tenant, id: Id) -> Result<(Id, Object), Refusal> {
    if id.kind == SET {
        return tenant.sets(&id.namespace).remove_entry(&id).ok_or_else(|| not_found(&id.name));
    }
    let may_be_built_in = id.namespace == "shared" && !tenant.quirks.built_ins_have_own_namespace;
    let built_in = || {
        tenant
            .objects
            .get_key_value(&Id::at(&id.kind, BUILT_IN, &id.name))
            .filter(|_| may_be_built_in)
    };
    let (id, object) =
        tenant.objects.get_key_value(&id).or_else(built_in).ok_or_else(|| not_found(&id.name))?;
    Ok((id.clone(), object.clone()))
}

fn namespaces(tenant: &Tenant) -> Value {
    let item =
        |name| json!({"tenant": tenant.id, "namespace": "", "name": name, "disabled": false});
    json!({"items": tenant.namespaces.keys().map(item).collect::<Value>(), "errors": []})
}

/// A namespace's list also has the shared and the built-in objects.
fn list(tenant: &Tenant, kind: &str, namespace: &str, reports_fields: bool) -> Value {
    let sets = if kind == SET { tenant.sets(namespace) } else { <_>::default() };
    let is_listed = |id: &Id| {
        id.kind == kind && [namespace, "shared", BUILT_IN].contains(&id.namespace.as_str())
    };
    let objects = if kind == SET { &sets } else { &tenant.objects };
    let (failed, listed): (Vec<_>, Vec<_>) = objects
        .iter()
        .filter(|(id, _)| is_listed(id))
        .partition(|(_, object)| object.is_unlistable);
    let error = |(id, _): (&Id, _)| json!({"code": "EINTERNAL", "message": format!("cannot read {}", id.name)});
    json!({
        "items": listed.into_iter().map(|(id, object)| tenant.item(id, object, reports_fields)).collect::<Value>(),
        "errors": failed.into_iter().map(error).collect::<Value>(),
    })
}
