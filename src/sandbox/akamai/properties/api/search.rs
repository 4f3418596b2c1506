//! Bulk search, which covers active and latest versions only.

use serde_json::{Value, json};

use super::{NETWORKS, Property, Scope, forbidden, invalid, visible};
use crate::sandbox::{
    Estate, Network, Reply,
    akamai::properties::{BulkSearch, tree},
    message::Answer,
    time::stamp,
};

pub fn bulk(scope: &Scope, estate: &Estate) -> Answer {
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
    let reply = json!({
        "bulkSearchId": 1,
        "bulkSearchQuery": query,
        "searchSubmitDate": stamp(scope.call.now),
        "searchTargetStatus": if mode == BulkSearch::Fails { "ERROR" } else { "COMPLETE" },
        "results": results,
    });
    Ok(Reply::of_json(202, &reply))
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
