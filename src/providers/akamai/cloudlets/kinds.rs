//! Addresses and columns.

use std::fmt;

use super::SOURCE;
use crate::model::{
    Address, Capability, Column, Dependents, Fault, Kind, Network, Refresh, Shows, Verb, as_id,
};

pub static CLOUDLETS: Kind = Kind {
    name: "cloudlets",
    prefix: "cloudlet",
    title: "Cloudlets",
    key: None,
    noun: "cloudlet policy",
    source: SOURCE,
    grammar: "cloudlet/shared/ID or cloudlet/legacy/ID, where a name may stand for the ID",
    segments: 2,
    canonical: |segments| match segments {
        [family, policy] => Some(vec![
            Family::named(family)?.to_string(),
            as_id(policy).map_or_else(|| policy.clone(), |id| id.to_string()),
        ]),
        _ => None,
    },
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("API", Shows::Cell(0), 1),
        Column::new("Id", Shows::Cell(1), 3),
        Column::new("Type", Shows::Cell(2), 4),
        Column::new("State", Shows::State, 0),
        Column::new("Staging", Shows::Presence(Network::Staging), 0),
        Column::new("Production", Shows::Presence(Network::Production), 0),
        Column::new("Users", Shows::Users, 2),
        Column::new("Changed", Shows::Cell(3), 3),
        Column::new("Activated by", Shows::ActivatedBy, 3),
        Column::new("Group", Shows::Cell(4), 6),
    ],
    verbs: &[Verb::Delete, Verb::Deactivate, Verb::Rollback],
    traits: &[
        Capability::Networked,
        Capability::Held,
        Capability::Comparable,
        Capability::LongRunning,
    ],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

/// Which of the two APIs has a policy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Version 2.
    Legacy,
    /// Version 3.
    Shared,
}

impl Family {
    pub const BOTH: [Self; 2] = [Self::Legacy, Self::Shared];

    pub fn named(name: &str) -> Option<Self> {
        Self::BOTH.into_iter().find(|family| family.to_string().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Legacy => "legacy",
            Self::Shared => "shared",
        })
    }
}

/// The same number can exist in both APIs, so no call takes one without its family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub family: Family,
    pub id: u64,
}

impl Key {
    /// The policy in an exact address.
    pub fn of(address: &Address) -> Result<Self, Fault> {
        let key = split(address).and_then(|(family, id)| Some(Self { family, id: as_id(&id)? }));
        key.ok_or_else(|| Fault::Failed(format!("{address} does not name a cloudlet policy by id")))
    }

    pub fn address(self) -> Address {
        Address::new(CLOUDLETS.prefix, [self.family.to_string(), self.id.to_string()])
    }

    pub fn is_legacy(self) -> bool {
        self.family == Family::Legacy
    }
}

/// The family in an address, and the id or name.
pub fn split(address: &Address) -> Option<(Family, String)> {
    match address.segments().as_slice() {
        [family, policy] if address.prefix() == CLOUDLETS.prefix => {
            Some((Family::named(family)?, policy.clone()))
        }
        _ => None,
    }
}
