//! A property's activations as the lifecycle reads them.

use super::{
    standing::ActivationState,
    wire::{self, Activation},
};
use crate::model::{History, Operation, OperationId, PerNetwork, Phase, Serving, VersionId};

impl Activation {
    /// This record as a model `Operation`, without regard to later ones that may supersede it.
    pub fn described(&self) -> Operation {
        Operation {
            id: OperationId::new(&self.id),
            pending_id: None,
            direction: Some(self.direction()),
            network: self.network,
            version: VersionId::new(self.version),
            scope: None,
            phase: match (self.phase(), self.status.as_str()) {
                (wire::Phase::InFlight, "PENDING_CANCELLATION") => Phase::Cancelling,
                (wire::Phase::InFlight, _) => Phase::Pending,
                (wire::Phase::Finished, "DEACTIVATED") if self.activates() => Phase::Superseded,
                (wire::Phase::Finished, _) => Phase::Succeeded,
                (wire::Phase::Superseded, _) => Phase::Superseded,
                (wire::Phase::CameToNothing, "ABORTED") => Phase::Cancelled,
                (wire::Phase::CameToNothing, _) => Phase::Failed,
                (wire::Phase::Unfamiliar, _) => Phase::Unfamiliar,
            },
            status: self.status.clone(),
            // Akamai records whom an activation notifies, but not its author.
            by: None,
            notified: self.notifies(),
            at: self.submit_date.or(self.update_date),
            ended: self.update_date,
            note: self.note.clone(),
            failure: None,
        }
    }
}

impl ActivationState {
    pub fn history(&self) -> History {
        let describe = |row: &Activation| {
            let mut operation = row.described();
            let is_last = self.last_finished(row.network).is_some_and(|last| last.id == row.id);
            if operation.phase == Phase::Succeeded && !is_last {
                operation.phase = Phase::Superseded;
            }
            operation
        };
        let serving = |network| Serving {
            live: self.live(network).map(VersionId::new),
            witnessed: self.entry.listed_on(network).map(VersionId::new),
        };
        History {
            networks: PerNetwork::from_fn(serving),
            operations: self.history.iter().map(describe).collect(),
            is_serial: false,
        }
    }
}
