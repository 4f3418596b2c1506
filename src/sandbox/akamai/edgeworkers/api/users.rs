//! Who uses an EdgeWorker: properties, and a partner's customers.

use serde_json::{Value, json};

use super::{Scope, compact, flag, listing, ok, problem};
use crate::sandbox::akamai::edgeworkers::PropertyVersions;
use crate::sandbox::akamai::properties::{Property, Referent};
use crate::sandbox::message::Answer;
use crate::sandbox::{Network, Permission};

pub fn properties(scope: &Scope) -> Answer {
    let worker = scope.worker(Permission::View)?;
    let (active_only, details) = (flag(scope.call, "activeOnly")?, flag(scope.call, "details")?);
    let (hidden, visible): (Vec<_>, Vec<_>) = scope
        .estate
        .properties
        .values()
        .filter(|property| !counted(scope, property).is_empty())
        .partition(|property| property.hidden);
    let is_active = |property: &Property| {
        Network::BOTH.into_iter().any(|network| reported(scope, property, network).is_some())
    };
    let properties: Vec<_> = visible
        .into_iter()
        .filter(|property| !active_only || is_active(property))
        .map(|property| render(scope, property, details))
        .collect();
    let limited = worker.limited_access || !hidden.is_empty();
    ok(&compact(json!({
        "properties": properties,
        "limitedAccessToProperties": (!scope.estate.edgeworkers.quirks.limited_access_absent).then_some(limited),
    })))
}

pub fn customers(scope: &Scope) -> Answer {
    let customers = &scope.worker(Permission::View)?.customers;
    if let (None, Some(status)) = (customers, scope.estate.edgeworkers.quirks.no_customers_status) {
        return Err(problem(status, None, "This is not a partner EdgeWorker."));
    }
    let render =
        |(name, vcd): (&String, u64)| json!({"customerName": name, "vcds": [{"vcd": vcd}]});
    listing("customers", customers.iter().flatten().zip(7001..).map(render))
}

fn counted(scope: &Scope, property: &Property) -> Vec<u64> {
    scope.estate.versions_counted(property, Referent::EdgeWorker(scope.id))
}

/// The property's live version, if that very version refers to the EdgeWorker.
fn referring(scope: &Scope, property: &Property, network: Network) -> Option<u64> {
    property.live_on(network).filter(|live| counted(scope, property).contains(live))
}

fn reported(scope: &Scope, property: &Property, network: Network) -> Option<u64> {
    match scope.estate.edgeworkers.quirks.property_versions {
        PropertyVersions::Referring => referring(scope, property, network),
        PropertyVersions::Live => property.live_on(network),
    }
}

fn render(scope: &Scope, property: &Property, details: bool) -> Value {
    let mut body = json!({"propertyId": property.id, "propertyName": property.name, "latestVersion": property.latest()});
    for (network, prefix) in [(Network::Staging, "staging"), (Network::Production, "production")] {
        let version = reported(scope, property, network);
        body[format!("{prefix}Version")] = json!(version);
        if details && let Some(version) = version {
            let location =
                json!({"location": "/rules/children/0/behaviors/0", "continueOnError": false});
            let locations = Vec::from_iter(referring(scope, property, network).map(|_| location));
            body[format!("{prefix}EdgeWorkersBehaviorLocations")] = locations.into();
            body[format!("{prefix}VersionLink")] =
                format!("/papi/v1/properties/prp_{}/versions/{version}", property.id).into();
        }
    }
    body
}
