//! Routes, rights, and what the replies have in common.

mod activations;
mod bucket;
mod hostnames;
mod listing;
mod search;
mod versions;

use serde_json::{Value, json};

use super::{Property, Quirks};
use crate::sandbox::{Estate, Network, Reply, akamai::Call, message::Answer};

/// One request, and what any reply to it may need of the account.
struct Scope<'a> {
    call: &'a Call<'a>,
    quirks: Quirks,
    account: String,
    contract: String,
}

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    let scope = &Scope {
        call,
        quirks: estate.property_manager.quirks.clone(),
        account: estate.account.id.clone(),
        contract: estate.account.contract.clone(),
    };
    match (call.request.method.as_str(), call.path) {
        ("GET", ["groups"]) => listing::groups(scope, estate),
        ("GET", ["properties"]) => listing::of_group(scope, estate, false),
        ("POST", ["properties"]) => listing::create(scope, estate),
        ("GET", ["includes"]) => listing::of_group(scope, estate, true),
        ("GET", ["hostnames"]) => hostnames::active(scope, visible(estate, false)),
        ("POST", ["bulk", "rules-search-requests-synch"]) => search::at_once(scope, estate),
        ("POST", ["bulk", "rules-search-requests"]) => search::submit(scope, estate),
        ("GET", ["bulk", "rules-search-requests", id]) => search::poll(estate, id),
        ("POST", ["search", "find-by-value"]) => search::by_value(scope, estate),
        ("GET", ["edgehostnames"]) => listing::edge_hostnames(scope, estate),
        ("PATCH", ["properties", id, "hostnames"]) => bucket::patch(scope, estate, id),
        ("DELETE", ["properties", id]) => listing::delete(scope, estate, id),
        (method, ["properties", id, rest @ ..]) => {
            under(scope, find(estate, id, false)?, method, rest)
        }
        ("GET", ["includes", id]) => listing::one(scope, find(estate, id, true)?),
        ("GET", ["includes", id, "activations"]) => {
            activations::list(scope, find(estate, id, true)?)
        }
        ("GET", ["includes", id, "versions", number, "rules"]) => {
            versions::rules(scope, find(estate, id, true)?, number)
        }
        _ => Err(not_found()),
    }
}

fn under(scope: &Scope, property: &mut Property, method: &str, path: &[&str]) -> Answer {
    match (method, path) {
        ("GET", []) => listing::one(scope, property),
        ("GET", ["hostnames"]) => hostnames::of_property(scope, property),
        ("GET", ["versions"]) => versions::list(scope, property),
        ("POST", ["versions"]) => versions::create(scope, property),
        ("GET", ["versions", number]) => versions::one(scope, property, number),
        ("GET", ["versions", number, "hostnames"]) => {
            hostnames::of_version(scope, property, number)
        }
        ("GET", ["versions", number, "rules"]) => versions::rules(scope, property, number),
        ("PATCH", ["versions", number, "rules"]) => versions::patch(scope, property, number),
        ("PUT", ["versions", number, "rules"]) => versions::put(scope, property, number),
        ("PUT", ["versions", number, "hostnames"]) => hostnames::put(scope, property, number),
        ("PATCH", ["versions", number, "hostnames"]) => hostnames::patch(scope, property, number),
        ("GET", ["hostname-activations"]) => bucket::list(scope, property),
        ("GET", ["hostname-activations", id]) => bucket::one(scope, property, id),
        ("GET", ["activations"]) => activations::list(scope, property),
        ("POST", ["activations"]) => activations::create(scope, property),
        ("GET", ["activations", id]) => activations::one(scope, property, id),
        ("DELETE", ["activations", id]) => activations::cancel(scope, property, id),
        _ => Err(not_found()),
    }
}

/// The properties, or the includes, that the caller may read.
fn visible(estate: &Estate, includes: bool) -> impl Iterator<Item = &Property> {
    let all = if includes { &estate.includes } else { &estate.properties };
    all.values().filter(|p| !p.hidden && !estate.property_manager.denied_groups.contains(&p.group))
}

fn find<'a>(estate: &'a mut Estate, id: &str, is_include: bool) -> Result<&'a mut Property, Reply> {
    let (id, manager) = (number(id)?, &estate.property_manager);
    let all = if is_include { &mut estate.includes } else { &mut estate.properties };
    match all.get_mut(&id) {
        Some(found) if found.hidden || manager.denied_groups.contains(&found.group) => {
            Err(forbidden())
        }
        Some(found) => Ok(found.keeping_time(estate.clock, estate.propagation)),
        None if manager.quirks.deleted_is_forbidden && manager.deleted.contains(&id) => {
            Err(forbidden())
        }
        None => Err(not_found()),
    }
}

/// The number in an id, with or without its prefix.
fn number(id: &str) -> Result<u64, Reply> {
    id.rsplit('_').next().and_then(|digits| digits.parse().ok()).ok_or_else(not_found)
}

impl Scope<'_> {
    fn id(&self, prefix: &str, id: impl ToString) -> String {
        match self.call.request.header("PAPI-Use-Prefixes") {
            Some("false") => id.to_string(),
            _ => format!("{prefix}_{}", id.to_string()),
        }
    }

    /// An object's members together with the ids of the property's account, contract and group.
    fn placed(&self, property: &Property, mut body: Value) -> Value {
        body["accountId"] = self.id("act", &self.account).into();
        body["contractId"] = self.id("ctr", &self.contract).into();
        body["groupId"] = self.id("grp", property.group).into();
        body
    }

    /// 201 with the link to something new under a property.
    fn created(&self, property: &Property, member: &str, tail: &str) -> Answer {
        let (id, group, contract) = (property.id, property.group, &self.contract);
        let link = format!(
            "/papi/v0/properties/prp_{id}/{tail}?contractId=ctr_{contract}&groupId=grp_{group}"
        );
        Ok(Reply::of_json(201, &json!({member: link})).with_header("Location", link))
    }
}

const NETWORKS: [(Network, &str); 2] =
    [(Network::Staging, "staging"), (Network::Production, "production")];

fn ok(body: &Value) -> Answer {
    Ok(Reply::of_json(200, body))
}

fn problem_body(status: u16, kind: &str, detail: &str) -> Value {
    json!({
        "type": format!("https://problems.luna.akamaiapis.net/papi/v0/{kind}"),
        "title": http::StatusCode::from_u16(status).ok().and_then(|code| code.canonical_reason()),
        "detail": detail,
        "instance": "https://sandbox.example.com/papi/v1",
        "status": status,
    })
}

fn problem(status: u16, kind: &str, detail: &str) -> Reply {
    Reply::of_problem(status, &problem_body(status, kind, detail))
}

fn not_found() -> Reply {
    problem(404, "http/not-found", "The resource does not exist.")
}

fn forbidden() -> Reply {
    problem(403, "http/forbidden", "You may not access this resource.")
}

fn invalid(detail: &str) -> Reply {
    problem(400, "json-schema-invalid", detail)
}
