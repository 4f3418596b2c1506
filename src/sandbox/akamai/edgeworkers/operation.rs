//! Activations and deactivations, and the statuses that they pass through.

use std::time::Instant;

use jiff::Timestamp;
use serde::Deserialize;

use super::Quirks;
use crate::sandbox::Network;
use crate::sandbox::time::Pace;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    Presubmit,
    Pending,
    InProgress,
    Cancelling,
    Complete,
    Cancelled,
    Error,
    /// Any other word. It is final, and changes nothing on the network.
    #[serde(untagged)]
    Other(String),
}

impl Status {
    pub fn in_flight(&self) -> bool {
        matches!(self, Self::Presubmit | Self::Pending | Self::InProgress | Self::Cancelling)
    }

    pub(super) fn spelled(&self, quirks: &Quirks) -> &str {
        match self {
            Self::Presubmit => "PRESUBMIT",
            Self::Pending => "PENDING",
            Self::InProgress => "IN_PROGRESS",
            Self::Cancelling => "CANCELLING",
            Self::Complete => "COMPLETE",
            Self::Cancelled if quirks.canceled_with_one_l => "CANCELED",
            Self::Cancelled => "CANCELLED",
            Self::Error => "ERROR",
            Self::Other(word) => word,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Activation,
    Deactivation,
    /// A revision goes live under an existing activation, whose id it shares.
    Revision,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub action: Action,
    pub id: u64,
    pub version: String,
    pub network: Network,
    pub status: Status,
    pub note: Option<String>,
    pub by: String,
    pub created: Timestamp,
    pub modified: Timestamp,
    /// The revision that it makes live, unless it is a deactivation.
    pub(super) revision: Option<String>,
    /// The status that it ends with if nobody interferes.
    pub(super) outcome: Status,
    pub(super) pace: Pace,
    /// When it came through the API, if it did.
    pub(super) submitted: Option<Instant>,
}

/// Who asks for an operation, and for what.
pub(super) struct Order {
    pub version: String,
    pub network: Network,
    pub note: Option<String>,
    pub by: String,
    pub at: Timestamp,
    pub pace: Pace,
    pub submitted: Option<Instant>,
}

impl Operation {
    pub(super) fn new(action: Action, id: u64, revision: Option<String>, order: Order) -> Self {
        let Order { version, network, note, by, at, pace, submitted } = order;
        Self {
            action,
            id,
            version,
            network,
            status: Status::Presubmit,
            note,
            by,
            created: at,
            modified: at,
            revision,
            outcome: Status::Complete,
            pace,
            submitted,
        }
    }

    /// The status that it has reached by now, if that is a new one.
    pub(super) fn next_status(&self) -> Option<Status> {
        if !self.status.in_flight() {
            return None;
        }
        let reached = match (self.pace.done(), &self.status) {
            (Some(1.0..), _) => self.outcome.clone(),
            (Some(0.7..), Status::Presubmit | Status::Pending) => Status::InProgress,
            (Some(0.1..) | None, Status::Presubmit) => Status::Pending,
            _ => return None,
        };
        Some(reached)
    }

    pub(super) fn is_listed(&self, quirks: &Quirks) -> bool {
        self.submitted.is_none_or(|time| time.elapsed() >= quirks.history_lag)
    }
}
