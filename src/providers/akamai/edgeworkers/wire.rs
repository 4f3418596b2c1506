//! The API's objects, as far as they matter here. Lists are required, so `{}` is never "none".

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::Deserialize;

use super::kinds::worker_address;
use crate::{
    model::{Network, Subject},
    providers::akamai::any_case,
};

pub const VIEW: &str = "VIEW";
pub const VIEW_VERSION: &str = "VIEW_VERSION";
pub const EDIT: &str = "EDIT";
pub const CREATE_VERSION: &str = "CREATE_VERSION";
pub const ACTIVATE: &str = "ACTIVATE";
const DELETE: &str = "DELETE";
pub const DELETE_VERSION: &str = "DELETE_VERSION";

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Worker {
    #[serde(rename = "edgeWorkerId")]
    pub id: u64,
    pub name: String,
    pub description: Option<String>,
    pub account_id: Option<String>,
    pub group_id: Option<i64>,
    pub resource_tier_id: Option<i64>,
    pub created_by: Option<String>,
    pub created_time: Option<Timestamp>,
    pub last_modified_by: Option<String>,
    pub last_modified_time: Option<Timestamp>,
}

impl Worker {
    pub fn subject(&self) -> Subject {
        Subject::new(worker_address(self.id), &self.name)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub version: String,
    pub checksum: Option<String>,
    /// A number or its text.
    #[serde(default)]
    sequence_number: serde_json::Value,
    pub created_by: Option<String>,
    pub created_time: Option<Timestamp>,
}

impl Version {
    /// Times are in whole seconds, so the sequence breaks ties.
    pub fn order(&self) -> (Option<Timestamp>, Option<u64>) {
        let number = &self.sequence_number;
        (self.created_time, number.as_u64().or_else(|| number.as_str()?.parse().ok()))
    }
}

/// An activation or a deactivation. Ids overlap between the two histories.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Operation {
    #[serde(alias = "activationId", alias = "deactivationId")]
    pub id: u64,
    pub version: String,
    #[serde(deserialize_with = "any_case")]
    pub network: Network,
    pub status: Status,
    pub note: Option<String>,
    pub created_by: Option<String>,
    pub created_time: Option<Timestamp>,
    pub last_modified_time: Option<Timestamp>,
}

impl Operation {
    /// Times are in whole seconds, so ids break ties within one history.
    pub fn order(&self) -> (Option<Timestamp>, u64) {
        (self.created_time, self.id)
    }
}

/// The vendor's own word, whatever it is.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Status(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    InFlight,
    Complete,
    Cancelled,
    Failed,
    Unfamiliar,
}

impl Status {
    pub fn phase(&self) -> Phase {
        match self.0.as_str() {
            "PRESUBMIT" | "PENDING" | "IN_PROGRESS" | "CANCELLING" => Phase::InFlight,
            "COMPLETE" => Phase::Complete,
            "CANCELLED" | "CANCELED" => Phase::Cancelled,
            "ABORTED" | "ERROR" | "EXPIRED" | "DELETED_BY_AKAMAI" | "INVALID_COMBINED_BUNDLE" => {
                Phase::Failed
            }
            _ => Phase::Unfamiliar,
        }
    }

    pub fn is(&self, phase: Phase) -> bool {
        self.phase() == phase
    }

    /// Whether it may yet take effect.
    pub fn is_open(&self) -> bool {
        matches!(self.phase(), Phase::InFlight | Phase::Unfamiliar)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub group_id: i64,
    pub group_name: String,
    capabilities: Vec<String>,
}

impl Group {
    pub fn allows(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|granted| granted == capability)
    }
}

/// Akamai's spec has no delete capabilities, but recorded replies do. They are taken to apply if
/// any group has one.
pub fn has_delete_rights(groups: &[Group]) -> bool {
    groups.iter().any(|group| group.allows(DELETE) || group.allows(DELETE_VERSION))
}

pub fn right_to_delete(groups: &[Group]) -> &'static str {
    if has_delete_rights(groups) { DELETE } else { EDIT }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Properties {
    pub properties: Vec<Property>,
    pub limited_access_to_properties: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Property {
    pub property_id: u64,
    pub property_name: String,
    pub staging_version: Option<u64>,
    pub production_version: Option<u64>,
    pub latest_version: Option<u64>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Customer {
    pub customer_name: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub revision_id: String,
    pub activation_id: u64,
    #[serde(rename = "revisionActivationStatus")]
    pub status: Status,
    pub created_time: Option<Timestamp>,
    pub revision_activated_time: Option<Timestamp>,
}

/// A revision's bill of materials.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bom {
    pub edge_worker_id: u64,
    pub version: String,
    #[serde(default)]
    pub dependencies: BTreeMap<String, Bom>,
}
