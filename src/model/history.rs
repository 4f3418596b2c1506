//! An object's activations and deactivations, in the same words for every product.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Direction, Network, PerNetwork};

/// Vendors, and so saved plans, give ids both as numbers and as text.
fn number_or_text<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Id {
        Number(u64),
        Text(String),
    }
    Ok(match Id::deserialize(reader)? {
        Id::Number(number) => number.to_string(),
        Id::Text(text) => text,
    })
}

/// A version's name or number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct VersionId(#[serde(deserialize_with = "number_or_text")] pub String);

impl VersionId {
    pub fn new(id: impl fmt::Display) -> Self {
        Self(id.to_string())
    }
}

impl fmt::Display for VersionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Unique among one object's operations in one direction.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OperationId(#[serde(deserialize_with = "number_or_text")] pub String);

impl OperationId {
    pub fn new(id: impl fmt::Display) -> Self {
        Self(id.to_string())
    }
}

impl fmt::Display for OperationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Cancelling,
    Succeeded,
    /// It succeeded, and a later operation has taken its place.
    Superseded,
    /// It may be deployed, but nothing sends it traffic.
    Idle,
    Failed,
    Cancelled,
    /// The vendor gave a status that this release does not know.
    Unfamiliar,
}

impl Phase {
    pub fn is_in_flight(self) -> bool {
        matches!(self, Self::Pending | Self::Cancelling)
    }

    /// Whether it may yet change what is live.
    pub fn is_open(self) -> bool {
        self.is_in_flight() || self == Self::Unfamiliar
    }

    pub fn took_effect(self) -> bool {
        matches!(self, Self::Succeeded | Self::Superseded)
    }

    pub fn came_to_nothing(self) -> bool {
        matches!(self, Self::Failed | Self::Cancelled)
    }
}

/// An activation or a deactivation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    pub id: OperationId,
    /// Where ids are built from dates: the id that the operation had while pending and undated.
    pub pending_id: Option<OperationId>,
    /// `None` where the vendor does not say.
    pub direction: Option<Direction>,
    pub network: Network,
    pub version: VersionId,
    /// The user that the operation is for, where each is activated separately, as the properties of
    /// a legacy cloudlet are.
    pub scope: Option<String>,
    pub phase: Phase,
    /// The vendor's own word for the phase.
    pub status: String,
    pub by: Option<String>,
    /// Whom the vendor tells of it, who need not be its author.
    pub notified: Option<String>,
    pub at: Option<Timestamp>,
    /// When its status last changed.
    pub ended: Option<Timestamp>,
    pub note: Option<String>,
    /// The vendor's reason for a failure.
    pub failure: Option<String>,
}

impl Operation {
    pub fn activates(&self) -> bool {
        self.direction == Some(Direction::Activating)
    }

    pub fn deactivates(&self) -> bool {
        self.direction == Some(Direction::Deactivating)
    }

    pub fn author(&self) -> &str {
        self.by.as_deref().unwrap_or("somebody")
    }
}

/// `deactivation 7 of version 3`.
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, version, .. } = self;
        match (&self.scope, self.direction) {
            (None, Some(Direction::Activating)) => {
                write!(f, "activation {id} of version {version}")
            }
            (None, Some(Direction::Deactivating)) => {
                write!(f, "deactivation {id} of version {version}")
            }
            (None, None) => write!(f, "operation {id} on version {version}"),
            (Some(user), Some(Direction::Activating)) => {
                write!(f, "the activation of version {version} for {user}")
            }
            (Some(user), Some(Direction::Deactivating)) => write!(f, "the removal from {user}"),
            (Some(user), None) => {
                write!(f, "the activation or removal of version {version} for {user}")
            }
        }
    }
}

/// What one network serves, by two sources that lag independently.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Serving {
    /// By the source that the vendor calls authoritative.
    pub live: Option<VersionId>,
    /// By the other source.
    pub witnessed: Option<VersionId>,
}

/// Empty for an object that has no networks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    pub networks: PerNetwork<Serving>,
    /// Oldest first.
    pub operations: Vec<Operation>,
    /// Whether an operation on one network holds up the other as well.
    pub is_serial: bool,
}

impl History {
    /// Newest first.
    pub fn on(&self, network: Network) -> impl Iterator<Item = &Operation> {
        self.operations.iter().rev().filter(move |operation| operation.network == network)
    }

    pub fn live(&self, network: Network) -> Option<&VersionId> {
        self.networks[network].live.as_ref()
    }

    /// The activation that made the live version live, if the history shows it yet.
    pub fn live_activation(&self, network: Network) -> Option<&Operation> {
        let live = self.live(network)?;
        self.on(network)
            .find(|it| it.activates() && it.phase == Phase::Succeeded && it.version == *live)
    }

    pub fn last_succeeded(&self, network: Network) -> Option<&Operation> {
        self.on(network).find(|operation| operation.phase == Phase::Succeeded)
    }

    pub fn flight(&self, network: Network) -> Option<&Operation> {
        self.on(network).find(|operation| operation.phase.is_in_flight())
    }

    /// The operation in flight that must end before this network accepts another.
    pub fn obstacle(&self, network: Network) -> Option<&Operation> {
        let anywhere = || Network::BOTH.into_iter().find_map(|other| self.flight(other));
        self.flight(network).or_else(|| anywhere().filter(|_| self.is_serial))
    }

    /// The version that the network will serve once what is in flight has landed.
    pub fn heading(&self, network: Network) -> Option<&VersionId> {
        match self.flight(network) {
            Some(flight) => (!flight.deactivates()).then_some(&flight.version),
            None => self.live(network),
        }
    }

    /// Whether the two sources disagree, with nothing in flight to explain it.
    pub fn is_disputed(&self, network: Network) -> bool {
        let Serving { live, witnessed } = &self.networks[network];
        live != witnessed && self.flight(network).is_none()
    }

    /// The version that was live before the one that is now. A failed activation does not count.
    pub fn previous(&self, network: Network) -> Option<&VersionId> {
        let (live, activation) = (self.live(network)?, self.live_activation(network));
        self.on(network)
            .skip_while(|operation| activation.is_some_and(|live| live != *operation))
            .filter(|operation| operation.activates() && operation.phase.took_effect())
            .map(|operation| &operation.version)
            .find(|version| *version != live)
    }

    /// An operation with an unfamiliar status that no later success has made irrelevant.
    pub fn unfamiliar(&self, network: Network) -> Option<&Operation> {
        let is_overtaken = |position: usize, operation: &Operation| {
            let mut later = self.on(network).take(position);
            later.any(|it| it.phase == Phase::Succeeded && it.scope == operation.scope)
        };
        let mut operations = self.on(network).enumerate();
        let found =
            operations.find(|(at, it)| it.phase == Phase::Unfamiliar && !is_overtaken(*at, it));
        found.map(|(_, operation)| operation)
    }
}
