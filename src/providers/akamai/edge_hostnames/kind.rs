//! Addresses and columns.

use super::SOURCE;
use crate::model::{Address, Capability, Column, Dependents, Kind, Refresh, Shows, Subject, Verb};

pub static EDGE_HOSTNAMES: Kind = Kind {
    name: "edge-hostnames",
    prefix: "edge-hostname",
    title: "Edge hostnames",
    key: Some('E'),
    noun: "edge hostname",
    source: SOURCE,
    grammar: "edge-hostname/NAME, such as edge-hostname/www.example.com.edgekey.net",
    segments: 1,
    canonical: |segments| {
        let [name] = segments else { return None };
        let name = name.trim_end_matches('.').to_lowercase();
        split(&name).is_some().then(|| vec![name.clone()])
    },
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Users", Shows::Users, 0),
        Column::new("Security", Shows::Cell(0), 1),
        Column::new("TTL", Shows::Cell(1), 2),
        Column::new("Id", Shows::Cell(2), 3),
    ],
    verbs: &[Verb::Delete],
    traits: &[Capability::Held, Capability::Endpoint, Capability::Optional],
    refresh: Refresh::Periodic,
    dependents: Dependents::Public,
};

pub fn subject(name: &str) -> Subject {
    Subject::new(Address::new(EDGE_HOSTNAMES.prefix, [name]), name)
}

/// `None` for another kind's address.
pub fn name_of(address: &Address) -> Option<String> {
    (address.prefix() == EDGE_HOSTNAMES.prefix).then(|| address.segments().concat())
}

/// The record's name and its zone, which is the last two labels.
pub fn split(name: &str) -> Option<(&str, &str)> {
    let (dot, _) = name.rmatch_indices('.').nth(1)?;
    Some((&name[..dot], &name[dot + 1..])).filter(|_| !name.split('.').any(str::is_empty))
}
