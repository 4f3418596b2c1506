//! An EdgeWorker's two histories as one.

use super::{standing::ActivationState, wire};
use crate::model::{
    Direction, History, Network, Operation, OperationId, PerNetwork, Phase, Serving, VersionId,
};

impl wire::Operation {
    pub fn described(&self, direction: Direction) -> Operation {
        Operation {
            id: OperationId::new(self.id),
            pending_id: None,
            direction: Some(direction),
            network: self.network,
            version: VersionId::new(&self.version),
            scope: None,
            phase: match self.status.phase() {
                wire::Phase::InFlight if self.status.0 == "CANCELLING" => Phase::Cancelling,
                wire::Phase::InFlight => Phase::Pending,
                wire::Phase::Complete => Phase::Succeeded,
                wire::Phase::Cancelled => Phase::Cancelled,
                wire::Phase::Failed => Phase::Failed,
                wire::Phase::Unfamiliar => Phase::Unfamiliar,
            },
            status: self.status.to_string(),
            by: self.created_by.clone(),
            notified: None,
            at: self.created_time,
            ended: self.last_modified_time,
            note: self.note.clone(),
            failure: None,
        }
    }
}

impl ActivationState {
    pub fn history(&self) -> History {
        let mut operations = Vec::new();
        for (direction, wire) in self.entries() {
            let mut operation = wire.described(direction);
            // An activation's status stays COMPLETE even after another has replaced it.
            let serving = [self.live(wire.network), self.live_by_history(wire.network)];
            let is_current = serving.into_iter().flatten().any(|live| live.id == wire.id);
            if operation.activates() && operation.phase == Phase::Succeeded && !is_current {
                operation.phase = Phase::Superseded;
            }
            operations.push((wire.id, operation));
        }
        // Times are in whole seconds, and the two histories number their operations apart.
        operations.sort_by_key(|(id, operation)| {
            let is_over = operation.activates() && operation.phase != Phase::Succeeded;
            (operation.at, operation.phase.is_open(), !is_over, operation.activates(), *id)
        });
        let version = |operation: &wire::Operation| VersionId::new(&operation.version);
        let serving = |network: Network| Serving {
            live: self.live(network).map(version),
            witnessed: self.live_by_history(network).map(version),
        };
        History {
            networks: PerNetwork::from_fn(serving),
            operations: operations.into_iter().map(|(_, operation)| operation).collect(),
            is_serial: false,
        }
    }
}
