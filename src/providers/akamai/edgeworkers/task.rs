//! What a step's `operation` holds. It is part of the saved-plan format.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::standing::Standing;
use crate::model::{Direction, Network};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Task {
    Backup {
        bundles: Bundles,
    },
    /// Takes off whichever known activation the network serves by then.
    Deactivate {
        network: Network,
        seen: Seen,
    },
    Activate {
        network: Network,
        version: String,
        auto_pin: Option<bool>,
        seen: Seen,
    },
    Cancel {
        activation: u64,
    },
    Delete {
        seen: Seen,
    },
    DeleteVersion {
        version: String,
    },
    /// From the backup, as is `Upload`.
    Create,
    Upload,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bundles {
    All,
    Only(BTreeSet<String>),
}

/// What the plan saw. Anything beyond it is somebody else's doing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// Where a new activation stops the target.
    pub networks: Vec<Network>,
    pub activations: BTreeSet<u64>,
    pub deactivations: BTreeSet<u64>,
    /// Only where the plan deletes them all.
    pub versions: Option<BTreeSet<String>>,
}

impl Seen {
    pub fn new(standing: &Standing, networks: Vec<Network>) -> Self {
        Self {
            networks,
            activations: ids(standing, Direction::Activating),
            deactivations: ids(standing, Direction::Deactivating),
            versions: None,
        }
    }
}

/// What an activation's or a deactivation's intent holds.
#[derive(Debug, Serialize, Deserialize)]
pub struct Submission {
    pub version: String,
    /// The operations that existed before. There is no idempotency key, so ours is any other.
    pub baseline: BTreeSet<u64>,
}

pub fn ids(standing: &Standing, direction: Direction) -> BTreeSet<u64> {
    standing
        .entries()
        .filter(|(of, _)| *of == direction)
        .map(|(_, operation)| operation.id)
        .collect()
}
