//! Groups, and the properties and includes in them.

use serde_json::{Value, json};

use super::{NETWORKS, Property, Scope, find, forbidden, invalid, number, ok, problem, visible};
use crate::sandbox::{Estate, Network, Reply, message::Answer};

pub fn groups(scope: &Scope, Estate { account, .. }: &Estate) -> Answer {
    let contracts = [scope.id("ctr", &account.contract)];
    let items: Vec<_> = (account.groups.iter())
        .map(|group| json!({"groupId": scope.id("grp", group.id), "groupName": group.name, "contractIds": contracts}))
        .collect();
    ok(
        &json!({"accountId": scope.id("act", &account.id), "accountName": account.name, "groups": {"items": items}}),
    )
}

fn group(scope: &Scope, estate: &Estate) -> Result<u64, Reply> {
    let request = scope.call.request;
    let group = request.parameter("contractId").and(request.parameter("groupId"));
    let group = number(&group.ok_or_else(|| invalid("contractId and groupId are required."))?)?;
    if estate.account.group(group).is_none()
        || estate.property_manager.denied_groups.contains(&group)
    {
        return Err(forbidden());
    }
    Ok(group)
}

pub fn of_group(scope: &Scope, estate: &Estate, includes: bool) -> Answer {
    let request = scope.call.request;
    let Some(span) = request.parameter("modifiedSince") else {
        let group = group(scope, estate)?;
        return envelope(scope, includes, visible(estate, includes).filter(|it| it.group == group));
    };
    let days = jiff::SpanRelativeTo::days_are_24_hours();
    let span = span.parse::<jiff::Span>().and_then(|span| span.to_duration(days));
    let since = estate.clock.ago(span.map_err(|_| invalid("modifiedSince is not a duration."))?);
    let needs_group = scope.quirks.modified_needs_group || request.parameter("groupId").is_some();
    let group = needs_group.then(|| group(scope, estate)).transpose()?;
    let by_network = request.parameter("modifiedNetwork").is_some();
    let is_modified = |property: &&Property| {
        let mut activations = property.activations.iter().filter(|it| {
            !(scope.quirks.pending_is_unmodified && it.status == super::super::Status::Pending)
        });
        // The narrowest reading: an edit counts only without a network, and an activation only with one.
        let is_recent = match by_network {
            true => activations.any(|activation| activation.updated >= since),
            false => property.versions.iter().any(|version| version.updated >= since),
        };
        is_recent
            && group.is_none_or(|group| group == property.group)
            && !estate.property_manager.denied_groups.contains(&property.group)
    };
    envelope(scope, includes, visible(estate, includes).filter(is_modified))
}

pub fn edge_hostnames(scope: &Scope, estate: &Estate) -> Answer {
    group(scope, estate)?;
    let items = estate.edge_hostnames.all.values().map(|edge| {
        let (prefix, suffix) = edge.parts();
        json!({
            "edgeHostnameId": scope.id("ehn", edge.id), "edgeHostnameDomain": edge.name,
            "domainPrefix": prefix, "domainSuffix": suffix, "secure": edge.is_enhanced(),
            "ipVersionBehavior": "IPV6_COMPLIANCE", "productId": scope.id("prd", "Fresca"),
        })
    });
    ok(&json!({"edgeHostnames": {"items": Value::from_iter(items)}}))
}

pub fn one(scope: &Scope, property: &Property) -> Answer {
    envelope(scope, property.is_include, [property].into_iter())
}

fn envelope<'a>(scope: &Scope, includes: bool, all: impl Iterator<Item = &'a Property>) -> Answer {
    let items: Vec<_> = all.map(|property| render(scope, property)).collect();
    let member = if includes { "includes" } else { "properties" };
    ok(&json!({member: {"items": items}}))
}

fn render(scope: &Scope, property: &Property) -> Value {
    let Property { id, name, .. } = property;
    let mut body = if property.is_include {
        json!({"includeId": scope.id("inc", id), "includeName": name, "includeType": "MICROSERVICES"})
    } else {
        let kind = if property.is_bucket { "HOSTNAME_BUCKET" } else { "TRADITIONAL" };
        json!({"propertyId": scope.id("prp", id), "propertyName": name, "propertyType": kind})
    };
    body["assetId"] = scope.id("aid", id + 10_000_000).into();
    body["note"] = "".into();
    body["latestVersion"] = property.latest().unwrap_or(1).into();
    for (network, prefix) in NETWORKS {
        let last = property
            .effective(network)
            .filter(|last| !last.deactivates || scope.quirks.numbers_linger);
        body[format!("{prefix}Version")] = json!(last.map(|last| last.version));
    }
    scope.placed(property, body)
}

pub fn delete(scope: &Scope, estate: &mut Estate, id: &str) -> Answer {
    let property = find(estate, id, false)?;
    let is_busy = |network| {
        property.live_on(network).is_some()
            || property.in_flight(network).is_some() && !scope.quirks.delete_while_pending
    };
    if Network::BOTH.into_iter().any(is_busy) {
        return Err(problem(
            500,
            "toolkit/cant_delete_property",
            "The property has an active version.",
        ));
    }
    let id = property.id;
    estate.delete_property(id);
    ok(&json!({"message": "Deletion Successful."}))
}

pub fn create(scope: &Scope, estate: &mut Estate) -> Answer {
    let (body, group) = (scope.call.request.json(), group(scope, estate)?);
    let name = body["propertyName"].as_str().filter(|_| body["productId"].is_string());
    let name = name.ok_or_else(|| invalid("propertyName and productId are required."))?;
    if estate.properties.values().any(|other| other.name == name) {
        return Err(problem(400, "property/name-in-use", "A property has that name already."));
    }
    let used = estate.properties.keys().chain(&estate.property_manager.deleted);
    let id = used.max().unwrap_or(&0) + 1;
    estate.property(id, name).in_group(group).by(&scope.call.user).is_bucket =
        body["useHostnameBucket"] == true;
    let link = format!(
        "/papi/v0/properties/prp_{id}?contractId=ctr_{}&groupId=grp_{group}",
        scope.contract
    );
    Ok(Reply::of_json(201, &json!({"propertyLink": link})))
}
