//! What a step's `operation` and a write's intent hold. Both are part of the saved formats.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Fingerprint, Precondition, Resource};
use crate::model::{Address, Fault, Network, OperationId, Step, StepId, VersionId};

/// The `data` of a refusal by which the vendor says that there is nothing to deactivate.
pub const NOT_ACTIVE: &str = "not-active";

/// A task, with the provider's own options for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job<Options> {
    #[serde(flatten)]
    pub task: Task,
    #[serde(flatten)]
    pub options: Options,
}

impl<Options> Job<Options> {
    pub fn of<R: Resource<Options = Options>>(step: &Step) -> Result<Self, Fault>
    where
        Options: serde::de::DeserializeOwned,
    {
        let job = R::upgrade(step.operation.clone()).and_then(serde_json::from_value);
        job.map_err(|why| step.damaged(&why))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Task {
    Backup {
        /// The versions to save. `None` is all that exist when the step runs.
        keeps: Option<Fingerprint>,
    },
    /// Takes off whichever known version the network serves by then.
    Deactivate {
        network: Network,
        expects: Precondition,
    },
    Activate {
        network: Network,
        version: Wanted,
        /// The version that it takes the place of.
        replaces: Option<VersionId>,
        expects: Precondition,
    },
    Cancel {
        activation: OperationId,
    },
    Delete {
        expects: Precondition,
    },
    DeleteVersion {
        version: VersionId,
        /// Nobody named it, so it stays if a rollback has come to need it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_pruned: bool,
    },
    /// From the backup, as is `Upload`.
    Create {
        /// An object that an earlier restore created, but ended before journalling.
        adopts: Option<Address>,
    },
    Upload {
        /// What an earlier restore created, as it was before any upload.
        born: Option<Fingerprint>,
    },
}

/// The version to activate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wanted {
    Existing(VersionId),
    /// That step's outputs are a [`Made`].
    MadeBy(StepId),
    /// The copy that a restore uploads of this version of the backup.
    CopyOf(VersionId),
}

/// What a step that makes a version hands to the activations that follow it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Made {
    pub version: VersionId,
    pub digest: String,
}

/// What the intent of every activation and deactivation holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    pub version: VersionId,
    /// The similar operations that existed before the write. Any other is taken to be ours.
    pub baseline: BTreeSet<OperationId>,
}
