//! What a step's `operation` holds. It is part of the saved-plan format.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::policy::{Operation, Phase, Policy, Version};
use crate::model::{Direction, Network};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Task {
    Backup,
    Create,
    Upload,
    /// Takes off whichever known version of a shared policy the network serves by then.
    Deactivate {
        network: Network,
        seen: Seen,
    },
    /// Removes a legacy policy from these properties, given by name with their ids.
    Dissociate {
        network: Network,
        properties: BTreeMap<String, u64>,
        seen: Seen,
    },
    /// Only a legacy policy is activated for properties.
    Activate {
        network: Network,
        version: u64,
        properties: Vec<String>,
        /// The version is a backup's, and has another number in the policy that a restore creates.
        recreated: bool,
        seen: Seen,
    },
    Delete {
        seen: Seen,
    },
}

/// Tells one operation from another. A legacy one has no id, so all that is known of it must do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    network: Network,
    version: u64,
    id: Option<u64>,
    property: Option<String>,
    /// `None` while it is pending, since finishing may change its date.
    at: Option<Timestamp>,
}

impl Mark {
    pub fn of(operation: &Operation) -> Self {
        let Operation { network, version, id, .. } = *operation;
        let at = operation.made.at.filter(|_| id.is_none() && !operation.is(Phase::Pending));
        Self { network, version, id, property: operation.property.clone(), at }
    }

    pub fn fits(&self, operation: &Operation) -> bool {
        let other = Self::of(operation);
        *self == Self { at: self.at.and(operation.made.at), ..other }
    }
}

/// What the plan saw. Anything beyond it is somebody else's doing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// Where a new activation stops the target.
    networks: Vec<Network>,
    /// What was live, might be, or was in flight.
    current: Vec<Mark>,
    /// Where it was live, with nothing in flight.
    settled: Vec<Network>,
    /// Every version in each network's history.
    tried: BTreeSet<(Network, u64)>,
    /// Only where the plan deletes them all: each version, and when it was last edited if it
    /// still can be.
    versions: Option<Vec<(u64, Option<Timestamp>)>>,
}

impl Seen {
    pub fn new(policy: &Policy, networks: Vec<Network>) -> Self {
        let current =
            policy.operations.iter().filter(|op| !matches!(op.phase, Phase::Past | Phase::Failed));
        Self {
            networks,
            current: current.map(Mark::of).collect(),
            settled: Network::BOTH
                .into_iter()
                .filter(|n| policy.live(*n).is_some() && policy.flight(*n).is_none())
                .collect(),
            tried: policy
                .operations
                .iter()
                .map(|operation| (operation.network, operation.version))
                .collect(),
            versions: None,
        }
    }

    pub fn with_versions(self, versions: &[Version]) -> Self {
        let is_draft = |number| self.tried.iter().all(|(_, tried)| *tried != number);
        let versions =
            versions.iter().map(|it| (it.number, it.modified.at.filter(|_| is_draft(it.number))));
        Self { versions: Some(versions.collect()), ..self }
    }

    pub fn was_settled_on(&self, network: Network) -> bool {
        self.settled.contains(&network)
    }

    pub fn has_versions(&self) -> bool {
        self.versions.is_some()
    }

    /// An activation that the plan did not see and that is, or may become, live.
    pub fn intruder<'a>(&self, policy: &'a Policy, wanted: Option<u64>) -> Option<&'a Operation> {
        let is_new = |op: &Operation| match op.phase {
            Phase::Past | Phase::Failed => false,
            _ if self.current.iter().any(|mark| mark.fits(op)) => false,
            Phase::Live => true,
            _ if op.id.is_some() => op.direction == Direction::Activating,
            // A removal looks like a pending activation of a version that has been there. Nothing
            // is written while one is pending, and an activation gives itself away by going live.
            _ => op.version != 0 && !self.tried.contains(&(op.network, op.version)),
        };
        let matters =
            |op: &&Operation| self.networks.contains(&op.network) && Some(op.version) != wanted;
        policy.operations.iter().filter(matters).find(|op| is_new(op))
    }

    /// A version that was added or edited since, which a delete would take along unconfirmed.
    pub fn new_work<'a>(&self, versions: &'a [Version]) -> Option<&'a Version> {
        let known = self.versions.as_ref()?;
        let is_known = |version: &Version| {
            known.iter().any(|(number, at)| {
                *number == version.number && (at.is_none() || *at == version.modified.at)
            })
        };
        versions.iter().find(|version| !is_known(version))
    }
}

/// What the intent of an activation or a deactivation holds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Submission {
    pub version: u64,
    /// The operations on that version before. There is no idempotency key, so ours is any other.
    pub baseline: Vec<Mark>,
}

/// What the intent of a removal holds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Dissociation {
    pub property: u64,
    pub version: u64,
    /// The baseline by which its effect is recognised.
    pub was_active: bool,
    pub was_listed: bool,
    pub last_failure: Option<Timestamp>,
}
