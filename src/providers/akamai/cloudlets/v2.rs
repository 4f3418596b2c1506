//! The objects of the legacy policies' API. Zero stands for "none" in its numbers and dates.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    kinds::{Family, Key},
    policy::{self, Association, Operation, Phase, PropertyVersion, Signature},
};
use crate::model::{Direction, Network, PerNetwork};

pub fn network_name(network: Network) -> &'static str {
    match network {
        Network::Staging => "staging",
        Network::Production => "prod",
    }
}

fn signature(by: Option<String>, milliseconds: Option<i64>) -> Signature {
    let at = milliseconds
        .filter(|time| *time > 0)
        .and_then(|time| Timestamp::from_millisecond(time).ok());
    Signature { by, at }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    policy_id: u64,
    name: String,
    description: Option<String>,
    cloudlet_code: Option<String>,
    group_id: Option<i64>,
    created_by: Option<String>,
    create_date: Option<i64>,
    last_modified_by: Option<String>,
    last_modified_date: Option<i64>,
    deleted: Option<bool>,
    activations: Option<Vec<Activation>>,
}

impl Policy {
    /// `None` if it is deleted.
    pub fn existing(self) -> Option<policy::Policy> {
        let mut policy = policy::Policy {
            key: Key { family: Family::Legacy, id: self.policy_id },
            name: self.name,
            code: self.cloudlet_code,
            description: self.description,
            group: self.group_id,
            created: signature(self.created_by, self.create_date),
            modified: signature(self.last_modified_by, self.last_modified_date),
            operations: Vec::new(),
            other_networks: <_>::default(),
            associations: Vec::new(),
        };
        self.activations
            .into_iter()
            .flatten()
            .for_each(|activation| activation.add_to(&mut policy));
        (self.deleted != Some(true)).then_some(policy)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activation {
    network: String,
    policy_info: PolicyInfo,
    property_info: Option<PropertyInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PolicyInfo {
    version: Option<u64>,
    status: String,
    status_detail: Option<String>,
    activated_by: Option<String>,
    activation_date: Option<i64>,
}

/// Its `status` is the property's, and says nothing of the policy.
#[derive(Default, Deserialize)]
struct PropertyInfo {
    id: Option<u64>,
    name: Option<String>,
}

impl Activation {
    pub fn add_to(self, policy: &mut policy::Policy) {
        let (info, property) = (self.policy_info, self.property_info.unwrap_or_default());
        let version = info.version.unwrap_or_default();
        let detail = info.status_detail.as_deref().unwrap_or_default().to_lowercase();
        let phase = match info.status.to_lowercase().as_str() {
            "active" => Phase::Live,
            "deactivated" => Phase::Past,
            "failed" => Phase::Failed,
            "pending" if detail.contains("fail") => Phase::Failed,
            "pending" => Phase::Pending,
            "inactive" if version == 0 => return,
            "inactive" => Phase::MaybeLive,
            _ => Phase::Unfamiliar,
        };
        let network = if self.network.eq_ignore_ascii_case("prod") {
            Ok(Network::Production)
        } else {
            self.network.parse()
        };
        let Ok(network) = network else {
            if !matches!(phase, Phase::Past | Phase::Failed) {
                policy.other_networks.insert(self.network);
            }
            return;
        };
        // Only for wording: no decision depends on whether a pending record is a removal.
        let is_removal =
            phase == Phase::Pending && (detail.contains("remov") || detail.contains("deactivat"));
        let operation = Operation {
            id: None,
            property: property.name,
            property_id: property.id.filter(|id| *id > 0),
            direction: if is_removal { Direction::Deactivating } else { Direction::Activating },
            network,
            version,
            phase,
            status: info.status,
            note: info.status_detail.filter(|detail| !detail.is_empty()),
            made: signature(info.activated_by, info.activation_date),
            finished: None,
        };
        let is_same = |known: &Operation| {
            (&known.property, known.network, known.version, known.phase, known.made.at)
                == (&operation.property, network, version, phase, operation.made.at)
        };
        if !policy.operations.iter().any(is_same) {
            policy.operations.push(operation);
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    version: u64,
    description: Option<String>,
    last_modified_by: Option<String>,
    last_modified_date: Option<i64>,
    deleted: Option<bool>,
}

impl Version {
    /// `None` if it is deleted.
    pub fn existing(self) -> Option<policy::Version> {
        let modified = signature(self.last_modified_by, self.last_modified_date);
        let version =
            policy::Version { number: self.version, description: self.description, modified };
        (self.deleted != Some(true)).then_some(version)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Property {
    id: Option<u64>,
    newest_version: Option<Referring>,
    staging: Option<Referring>,
    production: Option<Referring>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Referring {
    version: Option<u64>,
    referenced_policies: Option<Vec<String>>,
}

impl Property {
    pub fn named(self, name: String) -> Association {
        let version = |wire: Referring| PropertyVersion {
            number: wire.version.filter(|number| *number > 0),
            policies: wire.referenced_policies,
        };
        Association {
            id: self.id.filter(|id| *id > 0),
            name,
            live: PerNetwork {
                staging: self.staging.map(version),
                production: self.production.map(version),
            },
            newest: self.newest_version.map(version),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    group_id: i64,
    pub group_name: String,
    capabilities: Vec<Rights>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rights {
    cloudlet_code: String,
    capabilities: Vec<String>,
}

impl Group {
    /// Whether it says that the right is missing for this policy. Silence proves nothing.
    pub fn withholds(&self, right: &str, policy: &policy::Policy) -> bool {
        let is_for_it = |rights: &&Rights| Some(&rights.cloudlet_code) == policy.code.as_ref();
        Some(self.group_id) == policy.group
            && self.capabilities.iter().find(is_for_it).is_some_and(|rights| {
                !rights.capabilities.iter().any(|granted| granted.eq_ignore_ascii_case(right))
            })
    }
}
