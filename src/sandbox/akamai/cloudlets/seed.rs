//! Fills an estate with policies from a data file.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value;

use super::{Family, Status};
use crate::sandbox::{Estate, Network};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    api: Family,
    id: u64,
    name: String,
    code: String,
    description: String,
    group: u64,
    #[serde(default)]
    properties: Vec<u64>,
    history: Vec<Event>,
}

/// Described at the top of `assets/cloudlets.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Event {
    days_ago: u16,
    #[serde(default)]
    note: String,
    #[serde(default)]
    add: Vec<Value>,
    #[serde(default)]
    activate: Vec<Network>,
    #[serde(default)]
    deactivate: Vec<Network>,
    status: Option<Status>,
    seconds_left: Option<u64>,
    by: Option<String>,
}

pub(in crate::sandbox) fn seed(estate: &mut Estate, text: &str) -> anyhow::Result<()> {
    let file: BTreeMap<String, Vec<Entry>> = toml::from_str(text)?;
    let clock = estate.clock;
    for entry in file.into_values().flatten() {
        let mut editor = estate.policy(entry.api, entry.id, &entry.name);
        let mut rules = BTreeMap::new();
        for event in entry.history {
            let mut age = SignedDuration::from_mins(24 * 60 * i64::from(event.days_ago) + 50);
            editor.by(event.by.as_deref().unwrap_or("release-pipeline")).at(clock.ago(age));
            if !event.add.is_empty() {
                rules.extend(event.add.into_iter().map(|rule| (rule["name"].to_string(), rule)));
                editor.version(&event.note, rules.values().cloned().collect());
            }
            let latest = editor.policy.versions.last().map_or(0, |version| version.number);
            let status = event.status.unwrap_or(Status::Done);
            for (network, activates) in (event.activate.iter().map(|n| (*n, true)))
                .chain(event.deactivate.iter().map(|n| (*n, false)))
            {
                age -= SignedDuration::from_mins(19);
                let properties =
                    if entry.api == Family::Shared { &[0][..] } else { &entry.properties };
                for property in properties {
                    editor.at(clock.ago(age)).serving(*property);
                    if activates {
                        editor.activation(network, latest, status.clone());
                    } else {
                        editor.deactivation(network, status.clone());
                    }
                    if let Some(seconds) = event.seconds_left {
                        editor.lasting(Duration::from_secs(seconds));
                    }
                }
            }
        }
        let policy = editor.policy;
        policy.created = policy.versions.first().map_or(policy.created, |first| first.at);
        (policy.code, policy.description, policy.group) =
            (entry.code, entry.description, entry.group);
    }
    Ok(())
}
