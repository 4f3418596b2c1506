//! Addresses and columns.

use std::fmt;

use super::SOURCE;
use crate::model::{
    Address, Capability, Column, Dependents, Fault, HOSTNAME, Kind, Network, Refresh, Shows, Verb,
    as_id,
};

pub static PROPERTIES: Kind = Kind {
    name: "properties",
    prefix: "property",
    title: "Properties",
    key: None,
    noun: "property",
    source: SOURCE,
    grammar: "property/prp_ID or property/NAME",
    segments: 1,
    canonical: |segments| canonical(segments, "prp_"),
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Id", Shows::Cell(0), 2),
        Column::new("State", Shows::State, 0),
        Column::new("Staging", Shows::Presence(Network::Staging), 0),
        Column::new("Production", Shows::Presence(Network::Production), 0),
        Column::new("Latest", Shows::Cell(1), 1),
        Column::new("Group", Shows::Cell(2), 3),
    ],
    verbs: &[Verb::Delete, Verb::Deactivate, Verb::Rollback, Verb::Cancel],
    traits: &[
        Capability::Networked,
        Capability::Detachable,
        Capability::Comparable,
        Capability::Metered,
        Capability::Holder,
        Capability::LongRunning,
    ],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

pub static INCLUDES: Kind = Kind {
    name: "includes",
    prefix: "include",
    title: "Includes",
    key: None,
    noun: "include",
    grammar: "include/inc_ID or include/NAME",
    segments: 1,
    canonical: |segments| canonical(segments, "inc_"),
    verbs: &[],
    traits: &[Capability::Networked, Capability::Holder, Capability::LongRunning],
    parent: None,
    ..PROPERTIES
};

pub static HOSTNAMES: Kind = Kind {
    name: "hostnames",
    prefix: HOSTNAME,
    title: "Hostnames",
    key: Some('H'),
    noun: "hostname",
    grammar: "hostname/NAME",
    canonical: |segments| {
        let [name] = segments else { return None };
        Some(vec![name.trim_end_matches('.').to_lowercase()])
            .filter(|_| name.trim_matches('.').contains('.'))
    },
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Property", Shows::Cell(0), 0),
        Column::new("Live on", Shows::Cell(2), 1),
        Column::new("Edge hostname", Shows::Cell(1), 2),
    ],
    verbs: &[Verb::Retire],
    traits: &[],
    parent: None,
    refresh: Refresh::OnRequest,
    dependents: Dependents::Public,
    ..PROPERTIES
};

fn canonical(segments: &[String], prefix: &str) -> Option<Vec<String>> {
    let [only] = segments else { return None };
    Some(vec![number(only, prefix).map_or_else(|| only.clone(), |id| format!("{prefix}{id}"))])
}

/// Digits always mean an id, with or without their prefix.
pub fn number(text: &str, prefix: &str) -> Option<u64> {
    as_id(text.strip_prefix(prefix).unwrap_or(text))
}

/// Something that has versions of a rule tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Property(u64),
    Include(u64),
}

impl Id {
    /// `None` for a name, and for another kind's address.
    pub fn of(address: &Address) -> Option<Self> {
        match (address.prefix(), address.segments().as_slice()) {
            ("property", [id]) => number(id, "prp_").map(Self::Property),
            ("include", [id]) => number(id, "inc_").map(Self::Include),
            _ => None,
        }
    }

    pub(super) fn exact(address: &Address) -> Result<Self, Fault> {
        Self::of(address)
            .ok_or_else(|| Fault::Failed(format!("{address} does not name a property by id")))
    }

    pub fn kind(self) -> &'static Kind {
        match self {
            Self::Property(_) => &PROPERTIES,
            Self::Include(_) => &INCLUDES,
        }
    }

    pub fn address(self) -> Address {
        Address::new(self.kind().prefix, [self.to_string()])
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Property(id) => write!(f, "prp_{id}"),
            Self::Include(id) => write!(f, "inc_{id}"),
        }
    }
}
