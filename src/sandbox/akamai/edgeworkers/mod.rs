//! The EdgeWorkers API, version 1.

mod api;
mod bundle;
mod editor;
mod limits;
mod network;
mod operation;
mod quirks;
mod seed;
mod worker;

use std::collections::BTreeMap;

pub(in crate::sandbox) use api::route;
pub use bundle::{Bundle, Import};
pub use editor::Editor;
pub use limits::WriteLimits;
pub use operation::{Action, Operation, Status};
pub use quirks::{ActiveDuringOperation, Cancellation, PlainRevisions, PropertyVersions, Quirks};
pub(in crate::sandbox) use seed::seed;
pub use worker::{Version, Worker};

#[derive(Clone, Default)]
pub struct EdgeWorkers {
    pub quirks: Quirks,
    /// Writes are not limited unless this is set.
    pub write_limits: Option<WriteLimits>,
    pub workers: BTreeMap<u64, Worker>,
    /// The greatest id ever given out, since a deleted one does not come back.
    last_id: u64,
    usage: limits::Usage,
}

impl EdgeWorkers {
    fn insert(&mut self, worker: Worker) {
        self.last_id = self.last_id.max(worker.id);
        self.workers.insert(worker.id, worker);
    }
}
