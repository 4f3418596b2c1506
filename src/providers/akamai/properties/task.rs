//! What a step's `operation` holds. It is part of the saved-plan format.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Standing, wire::Place};
use crate::model::{Address, Network, PerNetwork, StepId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub place: Place,
    #[serde(flatten)]
    pub task: Task,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Task {
    Backup,
    Edit(Edit),
    Activate(Activate),
    /// Takes off whichever known version the network serves by then.
    Deactivate {
        network: Network,
        notify: Vec<String>,
        seen: Seen,
    },
    Cancel {
        activation: String,
    },
    Delete {
        seen: Seen,
        edge_hostnames: BTreeSet<String>,
    },
    Create,
    Upload,
}

/// Makes a new version from `base`, without some behaviors. In a restore it also follows new ids.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub base: u64,
    pub remove: BTreeSet<Address>,
    /// The networks to which `base` was still on its way. It must be live there first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub awaited: Vec<Network>,
    pub seen: Seen,
}

/// What an edit hands to the activations that follow it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Made {
    pub version: u64,
    pub digest: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Activate {
    pub network: Network,
    pub version: Wanted,
    pub notify: Vec<String>,
    /// The ids of the warnings that the plan showed.
    pub warnings: BTreeSet<String>,
    /// The hostnames that no other property may have by then.
    pub claims: BTreeSet<String>,
    /// The version that it takes the place of, where the backup may be older than its arrival.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<u64>,
    pub seen: Seen,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wanted {
    Existing(u64),
    MadeBy(StepId),
    /// Of a property that the plan creates.
    Uploaded(u64),
}

/// What the plan saw. Anything beyond it is somebody else's doing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seen {
    /// Where a change stops the target.
    pub networks: Vec<Network>,
    /// What was in flight there, and what had the last word.
    pub activations: BTreeSet<String>,
    pub versions: PerNetwork<BTreeSet<u64>>,
    /// Only where the plan deletes every version.
    pub latest: Option<u64>,
}

impl Seen {
    pub fn new(standing: &Standing, networks: Vec<Network>) -> Self {
        let current = networks.iter().flat_map(|network| standing.current(*network));
        Self {
            activations: current.map(|row| row.id.clone()).collect(),
            versions: PerNetwork::from_fn(|network| standing.live_or_coming(network).collect()),
            networks,
            latest: None,
        }
    }
}

/// What an intent holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "write", rename_all = "kebab-case")]
pub enum Write {
    Submit(Submission),
    /// There is no idempotency key, so the new version is one after `latest`.
    Copy {
        base: u64,
        latest: u64,
    },
    Patch {
        version: u64,
        etag: String,
    },
    Cancel {
        activation: String,
    },
    Delete,
    Create,
    PutRules {
        version: u64,
        saved: u64,
        etag: String,
    },
    PutHostnames {
        version: u64,
        saved: u64,
        etag: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    pub activates: bool,
    pub network: Network,
    pub version: u64,
    pub notify: Vec<String>,
    pub acknowledge: BTreeSet<String>,
    pub fast_fallback: bool,
    /// The like operations that existed before; ours is any other.
    pub baseline: BTreeSet<String>,
}

/// What is remembered of a refusal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// Each id with its text.
    Warnings(Vec<(String, String)>),
    NotActive,
    /// The tree was saved, and cannot be activated.
    Invalid(String),
}
