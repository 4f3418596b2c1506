//! Groups and limits.

use serde_json::{Value, json};

use super::{listing, not_found, ok};
use crate::sandbox::Estate;
use crate::sandbox::akamai::Group;
use crate::sandbox::akamai::edgeworkers::limits::{IDS_PER_ACCOUNT, VERSIONS_PER_ID};
use crate::sandbox::message::Answer;

pub fn groups(estate: &Estate) -> Answer {
    listing("groups", estate.account.groups.iter().map(render))
}

pub fn group(estate: &Estate, id: &str) -> Answer {
    let group = id.parse().ok().and_then(|id| estate.account.group(id));
    ok(&render(group.ok_or_else(|| not_found("group"))?))
}

pub fn limits(estate: &Estate) -> Answer {
    let rates = estate.edgeworkers.write_limits.unwrap_or_default();
    let limits = [
        ("ew-id-per-account-limit", "EdgeWorker IDs per account", IDS_PER_ACCOUNT),
        ("version-per-ew-id-limit", "Versions per EdgeWorker ID", VERSIONS_PER_ID),
        (
            "activation-per-network-per-minute-limit",
            "Activations per network per minute",
            rates.activations_per_minute,
        ),
        ("activation-per-day-limit", "Activations per day", rates.activations_per_day),
    ];
    let render = |(id, name, value)| json!({"limitId": id, "limitName": name, "limitValue": value});
    listing("limits", limits.into_iter().map(render))
}

fn render(group: &Group) -> Value {
    json!({"groupId": group.id, "groupName": group.name, "capabilities": group.capabilities})
}
