//! A policy's operations as the lifecycle reads them.

use jiff::Timestamp;

use super::policy::{self, Policy};
use crate::model::{
    Direction, History, Network, Operation, OperationId, PerNetwork, Phase, Serving, VersionId,
};

/// A legacy record has no id, so one is built from its fields. It has no date until it finishes.
pub fn legacy_id(
    property: Option<&str>,
    network: Network,
    version: u64,
    at: Option<Timestamp>,
) -> OperationId {
    let date = at.map(|at| format!("/{at}")).unwrap_or_default();
    OperationId(format!("{}/{network}/{version}{date}", property.unwrap_or_default()))
}

impl policy::Operation {
    /// This record as a model `Operation`, without regard to later ones that may supersede it.
    pub fn described(&self) -> Operation {
        let phase = match self.phase {
            policy::Phase::Pending => Phase::Pending,
            policy::Phase::Live | policy::Phase::Past => Phase::Succeeded,
            policy::Phase::MaybeLive => Phase::Idle,
            policy::Phase::Failed => Phase::Failed,
            policy::Phase::Unfamiliar => Phase::Unfamiliar,
        };
        Operation {
            id: OperationId::new(self.id.unwrap_or_default()),
            pending_id: None,
            direction: Some(self.direction),
            network: self.network,
            version: VersionId::new(self.version),
            scope: None,
            phase,
            status: self.status.clone(),
            by: self.made.by.clone(),
            notified: None,
            at: self.made.at,
            ended: self.finished,
            note: None,
            failure: self.note.clone().filter(|_| phase == Phase::Failed),
        }
    }
}

impl Policy {
    fn live_version(&self, network: Network) -> Option<VersionId> {
        self.live(network).map(|live| VersionId::new(live.version))
    }

    /// A legacy policy's record and its list of activations are merged, so they count as one
    /// source.
    pub fn legacy_history(&self) -> History {
        let mut records: Vec<_> = self.operations.iter().collect();
        records.sort_by_key(|record| (record.order(), record.is(policy::Phase::Live)));
        let serving = |network| Serving {
            live: self.live_version(network),
            witnessed: self.live_version(network),
        };
        History {
            networks: PerNetwork::from_fn(serving),
            operations: records.into_iter().map(|record| self.legacy_operation(record)).collect(),
            is_serial: true,
        }
    }

    pub fn legacy_operation(&self, record: &policy::Operation) -> Operation {
        let id = |at| legacy_id(record.property.as_deref(), record.network, record.version, at);
        let scope = Some(record.property.clone().unwrap_or_else(|| "a property".into()));
        let mut operation = Operation { scope, ..record.described() };
        if record.is(policy::Phase::Pending) {
            // A removal may look just like an activation.
            let is_removal = record.direction == Direction::Deactivating || record.version == 0;
            operation.direction = is_removal.then_some(Direction::Deactivating);
            operation.status += "; it can take an hour";
            return Operation { id: id(None), ..operation };
        }
        let is_current = match record.phase {
            policy::Phase::Past => false,
            policy::Phase::MaybeLive => self.deployed(record.network).any(|it| it == record),
            policy::Phase::Unfamiliar => self.is_newest(record),
            _ => true,
        };
        if !is_current {
            operation.phase = Phase::Superseded;
        }
        Operation { id: id(record.made.at), pending_id: Some(id(None)), ..operation }
    }

    /// The policy's record decides what is live. `listed`, its list of activations, is the
    /// cross-check.
    pub fn shared_history(&self, mut listed: Vec<policy::Operation>) -> History {
        listed.sort_by_key(policy::Operation::order);
        let serving = |network| {
            let mut succeeded =
                listed.iter().filter(|it| it.network == network && it.is(policy::Phase::Past));
            let last = succeeded.next_back().filter(|last| last.direction == Direction::Activating);
            Serving {
                live: self.live_version(network),
                witnessed: last.map(|last| VersionId::new(last.version)),
            }
        };
        let mut operations: Vec<_> =
            self.operations.iter().map(|it| (it.order(), it.described())).collect();
        for record in
            listed.iter().filter(|it| self.operations.iter().all(|known| known.id != it.id))
        {
            let is_older = self.on(record.network).any(|known| known.order() > record.order());
            let operation = record.described();
            let phase = match operation.phase {
                // The list is lagging.
                Phase::Pending if is_older => continue,
                Phase::Succeeded if is_older => Phase::Superseded,
                phase => phase,
            };
            operations.push((record.order(), Operation { phase, ..operation }));
        }
        operations.sort_by_key(|(order, _)| *order);
        History {
            networks: PerNetwork::from_fn(serving),
            operations: operations.into_iter().map(|(_, operation)| operation).collect(),
            is_serial: false,
        }
    }
}
