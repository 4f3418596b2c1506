//! Bulk search, which covers active and latest versions only.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    NETWORKS, Property, Scope, forbidden, invalid, not_found, number, ok, problem, visible,
};
use crate::sandbox::{
    Estate, Network, Reply,
    akamai::properties::{BulkSearch, Hostname, tree},
    message::Answer,
    time::{Pace, stamp},
};

const SEARCH_TIME: Duration = Duration::from_millis(100);

pub fn at_once(scope: &Scope, estate: &Estate) -> Answer {
    if scope.quirks.search_is_slow {
        return Err(problem(504, "http/gateway-timeout", "The search took too long."));
    }
    Ok(Reply::of_json(202, &search(scope, estate, 1)?))
}

pub fn submit(scope: &Scope, estate: &mut Estate) -> Answer {
    let id = estate.property_manager.searches.len() + 1;
    let result = search(scope, estate, id)?;
    // A search is no activation, so it takes its time whether or not those are held.
    estate.property_manager.searches.push((result, Pace::lasting(SEARCH_TIME)));
    let link = format!("/papi/v0/bulk/rules-search-requests/{id}");
    Ok(Reply::of_json(202, &json!({"bulkSearchLink": link})).with_header("Location", link))
}

pub fn poll(estate: &Estate, id: &str) -> Answer {
    let id = number(id)?;
    let mut searches = estate.property_manager.searches.iter();
    let (result, pace) = searches.find(|(it, _)| it["bulkSearchId"] == id).ok_or_else(not_found)?;
    let mut reply = result.clone();
    if !pace.is_over() {
        reply["searchTargetStatus"] = "IN_PROGRESS".into();
        reply["results"] = json!([]);
    }
    ok(&reply)
}

fn search(scope: &Scope, estate: &Estate, id: usize) -> Result<Value, Reply> {
    let (body, mode) = (scope.call.request.json(), scope.quirks.bulk_search);
    if mode == BulkSearch::Denied {
        return Err(forbidden());
    }
    let query = &body["bulkSearchQuery"];
    let path =
        query["match"].as_str().ok_or_else(|| invalid("bulkSearchQuery.match is required."))?;
    let only_includes = body["propertyType"] == "INCLUDE";
    let properties = visible(estate, false).filter(|_| !only_includes);
    let includes =
        visible(estate, true).filter(|_| only_includes || !scope.quirks.search_skips_includes);
    let mut results = Vec::new();
    for property in properties.chain(includes).filter(|_| mode == BulkSearch::Works) {
        let [staging, production] = Network::BOTH.map(|network| property.live_on(network));
        let covered = [staging, production, property.latest()];
        for version in
            property.versions.iter().filter(|version| covered.contains(&Some(version.number)))
        {
            let places = tree::search(&version.rules, path);
            let places =
                places.ok_or_else(|| invalid("The sandbox does not imitate this expression."))?;
            if !places.is_empty() {
                results.push(render(scope, property, version.number, &places));
            }
        }
    }
    Ok(json!({
        "bulkSearchId": id,
        "bulkSearchQuery": query,
        "searchSubmitDate": stamp(scope.call.now),
        "searchTargetStatus": if mode == BulkSearch::Fails { "ERROR" } else { "COMPLETE" },
        "results": results,
    }))
}

/// The active and latest versions with a hostname, or with an edge hostname.
pub fn by_value(scope: &Scope, estate: &Estate) -> Answer {
    let asked = scope.call.request.json();
    let is_asked = |it: &Hostname| asked["hostname"] == it.name || asked["edgeHostname"] == it.edge;
    let mut items = Vec::new();
    for property in visible(estate, false) {
        for version in &property.versions {
            let live = Network::BOTH
                .into_iter()
                .filter(|it| property.live_on(*it) == Some(version.number));
            let live: Vec<_> = live.collect();
            let is_found = match property.is_bucket {
                true => live.iter().flat_map(|it| property.hostnames_on(*it)).any(is_asked),
                false => version.hostnames.iter().any(is_asked),
            };
            if is_found && (!live.is_empty() || property.latest() == Some(version.number)) {
                let mut item = json!({
                    "propertyId": scope.id("prp", property.id),
                    "propertyName": property.name,
                    "propertyVersion": version.number,
                });
                for (network, prefix) in NETWORKS {
                    item[format!("{prefix}Status")] =
                        property.version_status(version.number, network).into();
                }
                items.push(scope.placed(property, item));
            }
        }
    }
    ok(&json!({"versions": {"items": items}}))
}

fn render(scope: &Scope, property: &Property, version: u64, places: &[String]) -> Value {
    let mut body = json!({
        "propertyId": scope.id("prp", property.id),
        "propertyName": property.name,
        "propertyType": if property.is_include { "INCLUDE" } else { "TRADITIONAL" },
        "propertyVersion": version,
        "isLatest": property.latest() == Some(version),
        "isLocked": property.is_locked(version),
        "matchLocations": places,
    });
    if property.is_include {
        body["includeId"] = scope.id("inc", property.id).into();
        body["includeVersion"] = version.into();
    }
    for (network, prefix) in NETWORKS {
        body[format!("{prefix}Status")] = property.version_status(version, network).into();
    }
    body
}
