//! A policy of either API in the same words: what is live, what may be, and what is in flight.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{SOURCE, kinds::Key};
use crate::model::{
    Direction, Fault, Flight, Gap, Live, Network, PerNetwork, Presence, Release, Sign, Subject,
};

#[derive(Clone, Debug)]
pub struct Policy {
    pub key: Key,
    pub name: String,
    /// The cloudlet's code, such as `ER`.
    pub code: Option<String>,
    pub description: Option<String>,
    pub group: Option<i64>,
    pub created: Signature,
    pub modified: Signature,
    pub operations: Vec<Operation>,
    /// Networks other than the two, on which a legacy policy is not plainly off.
    pub other_networks: BTreeSet<String>,
    /// The properties that a legacy policy is associated with, where they were asked for.
    pub associations: Vec<Association>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub by: Option<String>,
    pub at: Option<Timestamp>,
}

impl Signature {
    pub fn author(&self) -> &str {
        self.by.as_deref().unwrap_or("somebody")
    }
}

#[derive(Clone, Debug)]
pub struct Version {
    pub number: u64,
    pub description: Option<String>,
    pub modified: Signature,
}

/// An activation or a deactivation. A legacy policy has one for each property.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    /// Only shared policies number them.
    pub id: Option<u64>,
    pub property: Option<String>,
    pub property_id: Option<u64>,
    pub direction: Direction,
    pub network: Network,
    pub version: u64,
    pub phase: Phase,
    /// The vendor's own word.
    pub status: String,
    pub note: Option<String>,
    pub made: Signature,
    /// Only shared policies say.
    pub finished: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Pending,
    /// The network serves it.
    Live,
    /// The legacy `inactive`: never activated, or deployed with no live property behind it.
    MaybeLive,
    /// It went through, and nothing is served because of it now.
    Past,
    Failed,
    Unfamiliar,
}

/// A property as one of the reverse look-ups describes it.
#[derive(Clone, Debug)]
pub struct Association {
    pub id: Option<u64>,
    pub name: String,
    pub live: PerNetwork<Option<PropertyVersion>>,
    pub newest: Option<PropertyVersion>,
}

#[derive(Clone, Debug)]
pub struct PropertyVersion {
    pub number: Option<u64>,
    /// The names of the policies that it uses; `None` where the reply does not say.
    pub policies: Option<Vec<String>>,
}

impl PropertyVersion {
    /// Whether this property version may use the policy. If the reply does not say, it is taken to.
    pub fn may_use(&self, policy: &str) -> bool {
        match &self.policies {
            Some(names) => {
                names.iter().any(|name| name == policy || name.split(' ').next() == Some(policy))
            }
            None => self.number.is_some(),
        }
    }
}

impl Operation {
    pub fn is(&self, phase: Phase) -> bool {
        self.phase == phase
    }

    /// Whether its version is on its network, may be, or is on its way there.
    pub fn may_be_served(&self) -> bool {
        self.direction == Direction::Activating
            && !matches!(self.phase, Phase::Past | Phase::Failed)
    }

    /// Whether it may yet take effect.
    pub fn is_open(&self) -> bool {
        matches!(self.phase, Phase::Pending | Phase::Unfamiliar)
    }

    pub fn order(&self) -> (Option<Timestamp>, Option<u64>) {
        (self.made.at, self.id)
    }

    /// `deactivation 7 of version 3`. A legacy record does not say which way it goes.
    pub fn name(&self) -> String {
        let (version, property) = (self.version, self.property.as_deref().unwrap_or("a property"));
        match (self.id, self.direction) {
            (Some(id), Direction::Activating) => format!("activation {id} of version {version}"),
            (Some(id), Direction::Deactivating) => {
                format!("deactivation {id} of version {version}")
            }
            (None, Direction::Deactivating) => format!("the removal from {property}"),
            (None, Direction::Activating) if self.is(Phase::Pending) => {
                format!("the activation or removal of version {version} for {property}")
            }
            (None, Direction::Activating) => {
                format!("the activation of version {version} for {property}")
            }
        }
    }

    pub fn describe_unfamiliar(&self) -> String {
        format!("{} on {} has the unfamiliar status {}", self.name(), self.network, self.status)
    }
}

fn newest<'a>(operations: impl Iterator<Item = &'a Operation>) -> Option<&'a Operation> {
    operations.max_by_key(|operation| operation.order())
}

impl Policy {
    pub fn subject(&self) -> Subject {
        Subject::new(self.key.address(), &self.name)
    }

    pub fn on(&self, network: Network) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(move |operation| operation.network == network)
    }

    pub fn association(&self, property: &str) -> Option<&Association> {
        self.associations.iter().find(|association| association.name == property)
    }

    /// The newest of the active operations. A later one may exist that is not active.
    pub fn live(&self, network: Network) -> Option<&Operation> {
        newest(self.on(network).filter(|operation| operation.is(Phase::Live)))
    }

    pub fn flight(&self, network: Network) -> Option<&Operation> {
        newest(self.on(network).filter(|operation| operation.is(Phase::Pending)))
    }

    /// Whether it is the newest record for its property and network, failures aside.
    pub fn is_newest(&self, operation: &Operation) -> bool {
        !self.on(operation.network).any(|other| {
            other.property == operation.property
                && other.order() > operation.order()
                && !other.is(Phase::Failed)
        })
    }

    /// What the network serves, or may.
    pub fn deployed(&self, network: Network) -> impl Iterator<Item = &Operation> {
        self.on(network).filter(|operation| {
            let is_associated =
                || operation.property.as_ref().is_some_and(|name| self.association(name).is_some());
            operation.is(Phase::Live)
                || operation.is(Phase::MaybeLive) && is_associated() && self.is_newest(operation)
        })
    }

    /// Whether this version is live there, for these properties and in place of any other.
    pub fn serves(&self, network: Network, version: u64, properties: &[String]) -> bool {
        let is_replaced = |old: &Operation| {
            self.deployed(network)
                .any(|new| new.property == old.property && new.order() > old.order())
        };
        let has_it = |name| self.deployed(network).any(|op| op.property.as_ref() == Some(name));
        self.live(network).is_some()
            && properties.iter().all(has_it)
            && self.deployed(network).all(|op| op.version == version || is_replaced(op))
    }

    pub fn unfamiliar(&self, network: Network) -> Option<&Operation> {
        let matters = |operation: &Operation| !self.key.is_legacy() || self.is_newest(operation);
        self.on(network).find(|operation| operation.is(Phase::Unfamiliar) && matters(operation))
    }

    /// On each network, the latest operation if it failed.
    pub fn failures(&self) -> impl Iterator<Item = Sign> {
        Network::BOTH.into_iter().filter_map(|network| {
            let Operation { version, status, .. } =
                newest(self.on(network)).filter(|it| it.is(Phase::Failed))?;
            Some(Sign::Failed(
                format!(
                    "On {network}, the latest change, for version {version}, ended as {status}"
                )
                .into(),
            ))
        })
    }

    /// What must end before a write to this network. A legacy policy takes one change at a time.
    pub fn obstacle(&self, network: Network) -> Option<&Operation> {
        let elsewhere = || Network::BOTH.into_iter().find_map(|other| self.flight(other));
        self.flight(network).or_else(|| elsewhere().filter(|_| self.key.is_legacy()))
    }

    /// The properties that a legacy policy is deployed for, and those whose live version needs it.
    pub fn served_properties(&self, network: Network) -> Vec<String> {
        let deployed = self.deployed(network).filter_map(|operation| operation.property.clone());
        let using = self.associations.iter().filter(|property| {
            property.live[network].as_ref().is_some_and(|version| version.may_use(&self.name))
        });
        let names: BTreeSet<_> =
            deployed.chain(using.map(|property| property.name.clone())).collect();
        Vec::from_iter(names)
    }

    pub fn presence(&self, network: Network) -> Presence {
        let is_in_doubt = self.deployed(network).next().or(self.unfamiliar(network)).is_some();
        Presence {
            live: match self.live(network) {
                Some(live) => Live::Active(Release {
                    version: live.version.to_string(),
                    by: live.made.by.clone(),
                    since: live.made.at,
                }),
                None if is_in_doubt => Live::Unknown,
                None => Live::Inactive,
            },
            flight: self.flight(network).map(|operation| Flight {
                // A legacy removal may look just like an activation.
                direction: Some(operation.direction)
                    .filter(|way| !self.key.is_legacy() || *way == Direction::Deactivating),
                version: operation.version.to_string(),
                status: operation.status.clone(),
                by: operation.made.by.clone(),
                since: operation.made.at,
            }),
        }
    }

    /// What the vendor said of it that cannot be understood.
    pub fn gaps(&self) -> Vec<Gap> {
        let statuses = Network::BOTH.into_iter().filter_map(|network| self.unfamiliar(network));
        let statuses = statuses.map(|operation| self.doubt(operation.describe_unfamiliar()));
        statuses.chain(self.network_gaps()).collect()
    }

    pub fn network_gaps(&self) -> impl Iterator<Item = Gap> {
        let gap = |name| self.doubt(format!("it is on the unfamiliar network `{name}`"));
        self.other_networks.iter().map(gap)
    }

    fn doubt(&self, why: String) -> Gap {
        let lost = format!("The state of {} is not certain", self.subject());
        Gap::in_object(SOURCE, &self.key.address(), "status", &lost, &Fault::Failed(why))
    }
}
