//! What a step's `operation` and an intent's `data` hold. Both are part of the saved formats.

use serde::{Deserialize, Serialize};

use super::shoot::{CONFIRMATION, OPERATION, RETRY, Shoot};
use crate::{lifecycle::digest, transport::Reply};

pub fn spec_sha256(manifest: &Reply) -> String {
    digest(manifest.value().get("spec").cloned().unwrap_or_default())
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    /// A namesake with another uid is another Shoot.
    pub uid: String,
    /// A digest of the spec that the plan saw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec_sha256: Option<String>,
    #[serde(flatten)]
    pub work: Work,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Work {
    Backup,
    Confirm,
    Delete {
        /// Whether the plan found it confirmed, and so does not confirm it.
        confirmed: bool,
    },
    Retry {
        /// A retry raises it.
        generation: Option<i64>,
    },
    /// The deletion began before the plan.
    Follow,
    /// Takes back the confirmation that an earlier run wrote.
    Withdraw(Annotate),
}

/// One annotation to set, or with no value to remove.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotate {
    pub key: String,
    pub value: Option<String>,
    /// The write is refused if the Shoot has changed since.
    pub resource_version: Option<String>,
    /// What it replaces, and who writes it, for taking it back.
    pub previous: Option<String>,
    pub by: Option<String>,
}

impl Annotate {
    pub fn confirmation() -> Self {
        Self { key: CONFIRMATION.into(), value: Some("true".into()), ..Self::default() }
    }

    /// Whether the Shoot's confirmation is still this one, and not somebody else's since.
    pub fn stands_on(&self, shoot: &Shoot) -> bool {
        let now = &shoot.metadata.annotations;
        let confirmers = now.confirmed_by.as_ref().zip(self.by.as_ref());
        now.confirmation == self.value && confirmers.is_none_or(|(theirs, ours)| theirs == ours)
    }

    pub fn retry() -> Self {
        Self { key: OPERATION.into(), value: Some(RETRY.into()), ..Self::default() }
    }
}
