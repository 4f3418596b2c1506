//! Addresses and columns.

use super::SOURCE;
use crate::model::{
    Address, Capability, Column, Dependents, Fault, Kind, Network, Parent, Refresh, Relation,
    Shows, Verb, as_id,
};

pub static EDGEWORKERS: Kind = Kind {
    name: "edgeworkers",
    prefix: "edgeworker",
    title: "EdgeWorkers",
    key: None,
    noun: "EdgeWorker",
    source: SOURCE,
    grammar: "edgeworker/ID or edgeworker/NAME",
    segments: 1,
    canonical: |segments| match segments {
        [worker] => Some(vec![canonical(worker)]),
        _ => None,
    },
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Id", Shows::Cell(0), 2),
        Column::new("State", Shows::State, 0),
        Column::new("Staging", Shows::Presence(Network::Staging), 0),
        Column::new("Production", Shows::Presence(Network::Production), 0),
        Column::new("Users", Shows::Users, 1),
        Column::new("Changed", Shows::Cell(1), 3),
        Column::new("Activated by", Shows::ActivatedBy, 3),
        Column::new("Group", Shows::Cell(2), 4),
    ],
    verbs: &[Verb::Delete, Verb::Deactivate, Verb::Rollback, Verb::Cancel, Verb::Prune],
    traits: &[
        Capability::Networked,
        Capability::Held,
        Capability::Comparable,
        Capability::Metered,
        Capability::LongRunning,
    ],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

pub static VERSIONS: Kind = Kind {
    name: "edgeworker-versions",
    prefix: "edgeworker-version",
    title: "EdgeWorker versions",
    key: None,
    noun: "EdgeWorker version",
    source: SOURCE,
    grammar: "edgeworker-version/ID/VERSION",
    segments: 2,
    canonical: |segments| match segments {
        [worker, version] => Some(vec![canonical(worker), version.clone()]),
        _ => None,
    },
    parent: Some(Parent {
        prefix: "edgeworker",
        relation: Relation::Version,
        of: |version| Some(worker_address(select(version).ok()?.0)),
    }),
    columns: &[
        Column::new("Version", Shows::Name, 0),
        Column::new("EdgeWorker", Shows::Cell(0), 1),
        Column::new("State", Shows::State, 0),
        Column::new("Staging", Shows::Presence(Network::Staging), 0),
        Column::new("Production", Shows::Presence(Network::Production), 0),
        Column::new("Uploaded", Shows::Cell(1), 2),
        Column::new("By", Shows::Cell(2), 3),
    ],
    verbs: &[Verb::Delete],
    traits: &[Capability::Metered],
    refresh: Refresh::OnRequest,
    dependents: Dependents::Visible,
};

fn canonical(worker: &str) -> String {
    as_id(worker).map_or_else(|| worker.to_owned(), |id| id.to_string())
}

pub fn worker_address(id: u64) -> Address {
    Address::new(EDGEWORKERS.prefix, [id.to_string()])
}

pub fn version_address(worker: impl ToString, version: &str) -> Address {
    Address::new(VERSIONS.prefix, [worker.to_string().as_str(), version])
}

/// The EdgeWorker's id in an exact address, and the version if it names one.
pub fn select(address: &Address) -> Result<(u64, Option<String>), Fault> {
    let mut segments = address.segments().into_iter();
    let is_ours = [EDGEWORKERS.prefix, VERSIONS.prefix].contains(&address.prefix());
    let id = segments.next().as_deref().and_then(as_id).filter(|_| is_ours);
    Ok((
        id.ok_or_else(|| Fault::Failed(format!("{address} does not name an EdgeWorker by id")))?,
        segments.next(),
    ))
}
