//! The hostnames of a version, and those that are active.

use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::{NETWORKS, Property, Scope, invalid, ok, versions};
use crate::sandbox::{
    Network,
    akamai::{edge_hostnames::usual_id, properties::Hostname},
    message::Answer,
};

fn edge_id(scope: &Scope, hostname: &Hostname) -> String {
    scope.id("ehn", usual_id(&hostname.edge))
}

pub fn of_version(scope: &Scope, property: &Property, version: &str) -> Answer {
    let version = versions::find(property, version)?;
    if scope.quirks.empty_hostnames_fail
        && version.hostnames.is_empty()
        && scope.call.request.method == "GET"
    {
        return Err(super::problem(500, "internal-server-error", "An unexpected error occurred."));
    }
    let render = |hostname: &Hostname| {
        json!({
            "cnameFrom": hostname.name,
            "cnameTo": hostname.edge,
            "cnameType": "EDGE_HOSTNAME",
            "certProvisioningType": "CPS_MANAGED",
            "edgeHostnameId": edge_id(scope, hostname),
        })
    };
    let items: Vec<_> =
        version.hostnames.iter().filter(|_| !property.is_bucket).map(render).collect();
    let id = scope.id("prp", property.id);
    let body = json!({"propertyId": id, "propertyVersion": version.number, "etag": version.etag(), "hostnames": {"items": items}});
    ok(&scope.placed(property, body))
}

pub fn put(scope: &Scope, property: &mut Property, version: &str) -> Answer {
    let read = |row: &Value| {
        Some(Hostname {
            name: row["cnameFrom"].as_str()?.into(),
            edge: row["cnameTo"].as_str()?.into(),
        })
    };
    let new: Option<_> =
        scope.call.request.json().as_array().and_then(|rows| rows.iter().map(read).collect());
    versions::editable(scope, property, version)?.hostnames =
        new.ok_or_else(|| invalid("Send a list of hostnames."))?;
    of_version(scope, property, version)
}

/// It is plain JSON, unlike the patch of a rule tree.
pub fn patch(scope: &Scope, property: &mut Property, version: &str) -> Answer {
    let request = scope.call.request;
    if request.header("content-type") != Some("application/json") {
        return Err(super::problem(415, "http/unsupported-media-type", "Send application/json."));
    }
    let body = request.json();
    let remove = body["remove"].as_array().filter(|_| body.get("add").is_none());
    let remove = remove.ok_or_else(|| invalid("The sandbox imitates only `remove`."))?;
    let hostnames = &mut versions::editable(scope, property, version)?.hostnames;
    hostnames.retain(|hostname| !remove.iter().any(|name| *name == hostname.name));
    of_version(scope, property, version)
}

/// One row for each hostname and network that the query asks for.
fn rows<'a>(scope: &Scope, on: impl Fn(Network) -> &'a [Hostname]) -> Vec<Value> {
    let fits = |parameter, text: &str| {
        let pattern = scope.call.request.parameter(parameter);
        pattern.is_none_or(|pattern| WildMatch::new_case_insensitive(&pattern).matches(text))
    };
    let mut rows = Vec::new();
    for (network, prefix) in NETWORKS.into_iter().filter(|(_, name)| fits("network", name)) {
        let served = on(network).iter();
        for hostname in served.filter(|h| fits("hostname", &h.name) && fits("cnameTo", &h.edge)) {
            let mut row = json!({"cnameFrom": hostname.name});
            row[format!("{prefix}CnameTo")] = hostname.edge.clone().into();
            row[format!("{prefix}EdgeHostnameId")] = edge_id(scope, hostname).into();
            row[format!("{prefix}CertType")] = "CPS_MANAGED".into();
            rows.push(row);
        }
    }
    rows
}

pub fn of_property(scope: &Scope, property: &Property) -> Answer {
    page(scope, rows(scope, |network| property.listed_on(network)))
}

pub fn active<'a>(scope: &Scope, properties: impl Iterator<Item = &'a Property>) -> Answer {
    let mut all = Vec::new();
    for property in properties {
        for mut row in rows(scope, |network| property.hostnames_on(network)) {
            row["propertyId"] = scope.id("prp", property.id).into();
            row["propertyName"] = property.name.clone().into();
            row["contractId"] = scope.id("ctr", &scope.contract).into();
            row["groupId"] = scope.id("grp", property.group).into();
            all.push(row);
        }
    }
    page(scope, all)
}

fn page(scope: &Scope, mut rows: Vec<Value>) -> Answer {
    let request = scope.call.request;
    let given = |name| request.parameter(name).and_then(|text| text.parse::<usize>().ok());
    let limit = given("limit").unwrap_or(500).min(scope.quirks.hostname_page.unwrap_or(999)).max(1);
    let (offset, total) = (given("offset").unwrap_or(0), rows.len());
    let (first, next) = match scope.quirks.offset_counts_pages {
        true => (offset.saturating_mul(limit), offset.saturating_add(1)),
        false => (offset, offset.saturating_add(limit)),
    };
    rows.sort_by(|a, b| a["cnameFrom"].as_str().cmp(&b["cnameFrom"].as_str()));
    let items: Vec<_> = rows.into_iter().skip(first).take(limit).collect();
    let link = (first.saturating_add(limit) < total)
        .then(|| format!("{}?offset={next}&limit={limit}", request.path));
    ok(&json!({
        "accountId": scope.id("act", &scope.account),
        "availableSort": ["hostname:a", "hostname:d"],
        "currentSort": "hostname:a",
        "defaultSort": "hostname:a",
        "hostnames": {"currentItemCount": items.len(), "totalItems": total, "nextLink": link, "items": items},
    }))
}
