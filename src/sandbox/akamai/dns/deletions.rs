//! Requests to delete zones, which take time and may end in a refusal.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use uuid::Uuid;

use super::Dns;
use super::api::{body, invalid, not_found, ok};
use crate::sandbox::akamai::Call;
use crate::sandbox::message::Answer;
use crate::sandbox::time::{Pace, stamp};
use crate::sandbox::{Estate, Propagation, Reply};

#[derive(Clone)]
pub(super) struct Deletion {
    id: String,
    zones: Vec<String>,
    bypasses_checks: bool,
    expires: Timestamp,
    pub pace: Pace,
    /// Each refused zone with the reason, once the request is complete.
    failures: Option<BTreeMap<String, &'static str>>,
}

impl Dns {
    fn delegates(&self, child: &str) -> bool {
        let parents =
            self.zones.values().filter(|zone| zone.name != child && zone.vanishing.is_none());
        let mut servers = parents.filter_map(|zone| zone.get(child, "NS")).flat_map(|it| &it.rdata);
        servers.any(|server| server.trim_end_matches('.').ends_with(".akam.net"))
    }

    pub(super) fn settle_deletions(&mut self, propagation: Propagation) {
        let mut deletions = std::mem::take(&mut self.deletions);
        for deletion in deletions.iter_mut().filter(|it| it.failures.is_none() && it.pace.is_over())
        {
            let mut failures = BTreeMap::new();
            for name in &deletion.zones {
                let is_mirrored =
                    self.quirks.aliases_block_deletion && self.aliases(name).next().is_some();
                let is_delegated = self.quirks.parent_counts_as_delegation && self.delegates(name);
                let reason = match self.zones.get_mut(name).filter(|zone| !zone.hidden) {
                    None => "ZONE_NOT_FOUND",
                    Some(_) if is_mirrored => "ZONE_HAS_ALIASES",
                    Some(zone) if (zone.delegated || is_delegated) && !deletion.bypasses_checks => {
                        "ZONE_DELEGATION_ERROR"
                    }
                    Some(zone) => {
                        zone.vanishing.get_or_insert(propagation.pace());
                        continue;
                    }
                };
                failures.insert(name.clone(), reason);
            }
            deletion.failures = Some(failures);
        }
        self.deletions = deletions;
    }
}

pub(super) fn submit(estate: &mut Estate, call: &Call) -> Answer {
    let mut members: BTreeMap<String, Vec<String>> = body(call)?;
    let zones = members
        .remove("zones")
        .filter(|zones| !zones.is_empty())
        .ok_or_else(|| invalid("zones is required"))?;
    let deletion = Deletion {
        id: Uuid::new_v4().to_string(),
        zones: zones.iter().map(|zone| zone.to_lowercase()).collect(),
        bypasses_checks: call.request.parameter("bypassSafetyChecks").as_deref() == Some("true"),
        expires: call.now.checked_add(SignedDuration::from_hours(24)).unwrap_or(call.now),
        pace: estate.propagation.pace(),
        failures: None,
    };
    let reply = Reply::of_json(
        201,
        &json!({"requestId": deletion.id, "expirationDate": stamp(deletion.expires)}),
    );
    estate.dns.deletions.push(deletion);
    Ok(reply)
}

fn find<'a>(estate: &'a Estate, id: &str) -> Result<&'a Deletion, Reply> {
    estate
        .dns
        .deletions
        .iter()
        .find(|deletion| deletion.id == id)
        .ok_or_else(|| not_found("request"))
}

pub(super) fn status(estate: &Estate, id: &str) -> Answer {
    let Deletion { zones, failures, expires, .. } = find(estate, id)?;
    ok(json!({
        "requestId": id,
        "expirationDate": stamp(*expires),
        "isComplete": failures.is_some(),
        "zonesSubmitted": zones.len(),
        "successCount": failures.as_ref().map_or(0, |failures| zones.len() - failures.len()),
        "failureCount": failures.as_ref().map_or(0, BTreeMap::len),
    }))
}

pub(super) fn result(estate: &Estate, id: &str) -> Answer {
    let Deletion { zones, failures: Some(failures), .. } = find(estate, id)? else {
        return ok(json!({"requestId": id}));
    };
    let failed =
        failures.iter().map(|(zone, reason)| json!({"zone": zone, "failureReason": reason}));
    ok(json!({
        "requestId": id,
        "successfullyDeletedZones": Vec::from_iter(zones.iter().filter(|zone| !failures.contains_key(*zone))),
        "failedZones": Value::from_iter(failed),
    }))
}
