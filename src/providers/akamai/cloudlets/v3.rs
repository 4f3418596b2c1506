//! The objects of the shared policies' API.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    kinds::{Family, Key},
    policy::{self, Operation, Phase, Signature},
};
use crate::{
    model::{Direction, Network},
    providers::akamai::any_case,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    id: u64,
    name: String,
    description: Option<String>,
    cloudlet_type: Option<String>,
    group_id: Option<i64>,
    created_by: Option<String>,
    created_date: Option<Timestamp>,
    modified_by: Option<String>,
    modified_date: Option<Timestamp>,
    /// Required, so that a reply without it is never "live nowhere".
    current_activations: Networks,
}

#[derive(Deserialize)]
struct Networks {
    staging: Current,
    production: Current,
}

#[derive(Deserialize)]
struct Current {
    effective: Option<Activation>,
    latest: Option<Activation>,
}

impl Current {
    fn operations(self) -> impl Iterator<Item = Operation> {
        let mut effective = self.effective.map(Operation::from);
        // An effective deactivation still carries a version, and is not live.
        if let Some(done) = effective
            .as_mut()
            .filter(|op| op.is(Phase::Past) && op.direction == Direction::Activating)
        {
            done.phase = Phase::Live;
        }
        let latest = self.latest.map(Operation::from);
        let is_other = |latest: &Operation| {
            effective.as_ref().is_none_or(|effective| effective.id != latest.id)
        };
        latest.filter(is_other).into_iter().chain(effective)
    }
}

impl From<Policy> for policy::Policy {
    fn from(wire: Policy) -> Self {
        let Networks { staging, production } = wire.current_activations;
        Self {
            key: Key { family: Family::Shared, id: wire.id },
            name: wire.name,
            code: wire.cloudlet_type,
            description: wire.description,
            group: wire.group_id,
            created: Signature { by: wire.created_by, at: wire.created_date },
            modified: Signature { by: wire.modified_by, at: wire.modified_date },
            operations: staging.operations().chain(production.operations()).collect(),
            other_networks: <_>::default(),
            associations: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activation {
    pub id: u64,
    policy_version: u64,
    #[serde(deserialize_with = "any_case")]
    network: Network,
    operation: String,
    status: String,
    failure_details: Option<String>,
    created_by: Option<String>,
    created_date: Option<Timestamp>,
    finish_date: Option<Timestamp>,
}

impl From<Activation> for Operation {
    fn from(wire: Activation) -> Self {
        let direction = match wire.operation.as_str() {
            "ACTIVATION" => Some(Direction::Activating),
            "DEACTIVATION" => Some(Direction::Deactivating),
            _ => None,
        };
        let status = if direction.is_some() {
            wire.status
        } else {
            format!("{} {}", wire.operation, wire.status)
        };
        Self {
            id: Some(wire.id),
            property: None,
            property_id: None,
            direction: direction.unwrap_or(Direction::Activating),
            network: wire.network,
            version: wire.policy_version,
            phase: match status.as_str() {
                "IN_PROGRESS" => Phase::Pending,
                "SUCCESS" => Phase::Past,
                "FAILED" => Phase::Failed,
                _ => Phase::Unfamiliar,
            },
            status,
            note: wire.failure_details,
            finished: wire.finish_date,
            made: Signature { by: wire.created_by, at: wire.created_date },
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    version: u64,
    description: Option<String>,
    created_by: Option<String>,
    created_date: Option<Timestamp>,
    modified_by: Option<String>,
    modified_date: Option<Timestamp>,
}

impl From<Version> for policy::Version {
    fn from(wire: Version) -> Self {
        let modified = Signature {
            by: wire.modified_by.or(wire.created_by),
            at: wire.modified_date.or(wire.created_date),
        };
        Self { number: wire.version, description: wire.description, modified }
    }
}

/// A property version that is live and uses the policy.
#[derive(Deserialize)]
pub struct Property {
    pub name: String,
    #[serde(deserialize_with = "any_case")]
    pub network: Network,
    pub version: Option<u64>,
}
