//! Fills an estate with properties: from a file, or by the thousand.

use std::time::Duration;

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::json;

use super::{Property, Referent};
use crate::sandbox::{Estate, Network, Permission, time::Pace};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    property: Vec<Entry>,
    include: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    id: u64,
    name: String,
    group: u64,
    hidden: bool,
    /// Each is served through `NAME.edgekey.net`.
    hostnames: Vec<String>,
    warnings: Vec<(String, String)>,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Version {
    number: u64,
    by: Option<String>,
    /// In place of the property's.
    hostnames: Option<Vec<String>>,
    edgeworkers: Vec<u64>,
    shared_cloudlets: Vec<u64>,
    legacy_cloudlets: Vec<u64>,
    includes: Vec<u64>,
    /// EdgeWorkers in locked behaviors.
    locked: Vec<u64>,
    advanced: bool,
    activate: Vec<Network>,
    deactivate: Vec<Network>,
    /// Where it is on its way, for half an hour more.
    pending: Vec<Network>,
}

pub(in crate::sandbox) fn seed(estate: &mut Estate, text: &str) -> anyhow::Result<()> {
    let file: File = toml::from_str(text)?;
    for entry in &file.property {
        entry.fill(estate.property(entry.id, &entry.name));
    }
    for entry in &file.include {
        entry.fill(estate.include(entry.id, &entry.name));
    }
    Ok(())
}

impl Entry {
    fn fill(&self, property: &mut Property) {
        (property.group, property.hidden) = (self.group, self.hidden);
        property.warnings.clone_from(&self.warnings);
        for version in &self.versions {
            property.version(&version.edgeworkers).editing(|new| {
                new.number = version.number;
                new.hostnames.clear();
            });
            for name in version.hostnames.as_ref().unwrap_or(&self.hostnames) {
                property.hostname(name, &format!("{name}.edgekey.net"));
            }
            version.fill(property);
        }
    }
}

impl Version {
    fn fill(&self, property: &mut Property) {
        let referents = (self.shared_cloudlets.iter().copied().map(Referent::SharedCloudlet))
            .chain(self.legacy_cloudlets.iter().copied().map(Referent::LegacyCloudlet))
            .chain(self.includes.iter().copied().map(Referent::Include));
        for referent in referents {
            property.using(referent);
        }
        for id in &self.locked {
            let mut behavior = Referent::EdgeWorker(*id).behavior();
            behavior["locked"] = true.into();
            property.rule(json!({"name": "Managed by Akamai", "behaviors": [behavior]}));
        }
        if self.advanced {
            let behavior = json!({"name": "advanced", "options": {"xml": "<edgeservices:modify-outgoing-request/>"}});
            property.rule(json!({"name": "Advanced", "behaviors": [behavior]}));
        }
        if let Some(author) = &self.by {
            property.by(author);
        }
        self.activate.iter().for_each(|network| _ = property.live(*network));
        self.deactivate.iter().for_each(|network| _ = property.off(*network));
        for network in &self.pending {
            let began = property.clock.ago(SignedDuration::from_mins(2));
            if let Some(flight) = property.activating(*network, self.number).activations.last_mut()
            {
                (flight.submitted, flight.updated) = (began, began);
                flight.pace = Pace::lasting(Duration::from_secs(30 * 60));
            }
        }
    }
}

impl Estate {
    /// Properties 1 to `count` in six groups, live on both networks. Every tenth uses EdgeWorker 1.
    pub fn with_properties(count: u64) -> Self {
        let mut estate = Self::default();
        (1001..1006).for_each(|id| estate.group(id, &format!("Team {id}"), &Permission::all()));
        estate
            .add_edgeworker(1, "router")
            .live(Network::Staging, "1")
            .live(Network::Production, "1");
        for id in 1..=count {
            let name = format!("site-{id:04}.example.com");
            let property = estate.property(id, &name).in_group(1000 + id % 6);
            property.version(if id % 10 == 0 { &[1] } else { &[] });
            property.hostname(&name, &format!("{name}.edgekey.net")).live_on_both();
        }
        estate
    }
}
