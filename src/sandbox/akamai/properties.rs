//! Properties, as far as other APIs refer to them, and Property Manager's list of groups.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::{Call, Network};
use crate::sandbox::message::Answer;
use crate::sandbox::{Estate, Reply};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Property {
    pub id: u64,
    pub name: String,
    pub staging: Option<u64>,
    pub production: Option<u64>,
    pub versions: Vec<PropertyVersion>,
    /// In a group that the caller cannot see.
    #[serde(default)]
    pub hidden: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PropertyVersion {
    pub number: u64,
    pub edgeworkers: Vec<u64>,
}

impl Property {
    /// Adds the next version, which refers to these EdgeWorkers.
    pub fn version(&mut self, edgeworkers: &[u64]) -> &mut Self {
        let number = self.latest().unwrap_or(0) + 1;
        self.versions.push(PropertyVersion { number, edgeworkers: edgeworkers.into() });
        self
    }

    /// Makes the latest version live.
    pub fn live(&mut self, network: Network) -> &mut Self {
        let latest = self.latest();
        match network {
            Network::Staging => self.staging = latest,
            Network::Production => self.production = latest,
        }
        self
    }

    pub fn hidden(&mut self) -> &mut Self {
        self.hidden = true;
        self
    }

    pub fn latest(&self) -> Option<u64> {
        self.versions.iter().map(|version| version.number).max()
    }

    pub fn live_on(&self, network: Network) -> Option<u64> {
        match network {
            Network::Staging => self.staging,
            Network::Production => self.production,
        }
    }

    /// The numbers of the versions that refer to an EdgeWorker.
    pub(super) fn versions_using(&self, edgeworker: u64) -> Vec<u64> {
        let using = self.versions.iter().filter(|version| version.edgeworkers.contains(&edgeworker));
        using.map(|version| version.number).collect()
    }
}

impl Estate {
    /// The property with this id, added if it is new.
    pub fn property(&mut self, id: u64, name: &str) -> &mut Property {
        self.properties.entry(id).or_insert_with(|| Property { id, name: name.into(), ..Property::default() })
    }
}

pub(in crate::sandbox) fn seed(estate: &mut Estate, text: &str) -> anyhow::Result<()> {
    let file: BTreeMap<String, Vec<Property>> = toml::from_str(text)?;
    estate.properties.extend(file.into_values().flatten().map(|property| (property.id, property)));
    Ok(())
}

pub(in crate::sandbox) fn route(estate: &mut Estate, call: &Call) -> Answer {
    match (call.request.method.as_str(), call.path) {
        ("GET", ["groups"]) => Ok(groups(estate, call)),
        _ => {
            Err(Reply::of_problem(404, &json!({"type": "about:blank", "title": "Not Found", "status": 404})))
        }
    }
}

fn groups(Estate { account, .. }: &Estate, call: &Call) -> Reply {
    let bare = call.request.header("PAPI-Use-Prefixes") == Some("false");
    let id = |prefix: &str, id: &str| {
        if bare { id.into() } else { format!("{prefix}_{id}") }
    };
    let items: Vec<_> = account
        .groups
        .iter()
        .map(|group| {
            json!({
                "groupId": id("grp", &group.id.to_string()),
                "groupName": group.name,
                "contractIds": [id("ctr", &account.contract)],
            })
        })
        .collect();
    Reply::of_json(
        200,
        &json!({"accountId": id("act", &account.id), "accountName": account.name, "groups": {"items": items}}),
    )
}
