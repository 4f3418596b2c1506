//! How operations begin, move on, and change what the networks serve.

use jiff::Timestamp;

use super::operation::Order;
use super::worker::{Bom, Pin, Revision};
use super::{Action, Bundle, EdgeWorkers, Import, Operation, Status, Worker};
use crate::sandbox::{Network, Propagation};

impl EdgeWorkers {
    /// Begins an activation, which is bound to fail if an import is missing.
    pub(super) fn activate(&mut self, id: u64, order: Order, pinned: bool) -> Option<&Operation> {
        let bundle = &self.workers.get(&id)?.version(&order.version)?.bundle;
        let bom = self.resolve(id, bundle, order.network);
        let worker = self.workers.get_mut(&id)?;
        worker.last_activation += 1;
        let pin = pinned.then(|| Pin { by: order.by.clone(), at: order.at, lifted: false });
        worker.begin_revision(Action::Activation, worker.last_activation, bom, pin, order);
        worker.operations.last()
    }

    pub(super) fn deactivate(&mut self, id: u64, order: Order) -> Option<&Operation> {
        let worker = self.workers.get_mut(&id)?;
        worker.last_deactivation += 1;
        worker.operations.push(Operation::new(
            Action::Deactivation,
            worker.last_deactivation,
            None,
            order,
        ));
        worker.operations.last()
    }

    pub(in crate::sandbox) fn settle(&mut self, now: Timestamp, propagation: Propagation) {
        let mut moved = Vec::new();
        for worker in self.workers.values() {
            for (index, operation) in worker.operations.iter().enumerate() {
                moved.extend(operation.next_status().map(|status| (worker.id, index, status)));
            }
        }
        for (id, index, status) in moved {
            self.set_status(id, index, status, now, propagation);
        }
    }

    pub(in crate::sandbox) fn follow(&mut self, propagation: Propagation) {
        for operation in self.workers.values_mut().flat_map(|worker| &mut worker.operations) {
            operation.pace.follow(propagation);
        }
    }

    /// Only completion changes what is live.
    pub(super) fn set_status(
        &mut self,
        id: u64,
        index: usize,
        status: Status,
        now: Timestamp,
        propagation: Propagation,
    ) {
        let Some(worker) = self.workers.get_mut(&id) else {
            return;
        };
        let Some(operation) = worker.operations.get_mut(index) else {
            return;
        };
        operation.status = status;
        operation.modified = now;
        if operation.status != Status::Complete {
            return;
        }
        let Operation { network, version, revision, .. } = operation.clone();
        if let Some(revision) = revision {
            worker.serving.insert(network, revision);
            self.revise_parents(id, network, now, propagation);
        } else if worker.live_version(network) == Some(&version) {
            worker.serving.remove(&network);
        }
    }

    /// Unpinned parents follow a child to its new version.
    fn revise_parents(
        &mut self,
        child: u64,
        network: Network,
        at: Timestamp,
        propagation: Propagation,
    ) {
        let follows = |import: &Import| import.edgeworker == child && import.revision.is_none();
        let revised: Vec<_> = self
            .workers
            .values()
            .filter(|parent| !parent.is_pinned(network))
            .filter_map(|parent| parent.live_revision(network))
            .filter(|live| live.bom.bundle.imports.values().any(follows))
            .map(|live| (live, self.resolve(live.bom.edgeworker, &live.bom.bundle, network)))
            // Two that import each other would revise each other without end.
            .filter(|(live, bom)| *bom != live.bom && !bom.imports(bom.edgeworker))
            .map(|(live, bom)| (live.activation, bom))
            .collect();
        for (activation, bom) in revised {
            let version = bom.bundle.version.clone();
            let order = Order {
                version,
                network,
                note: None,
                by: "system".into(),
                at,
                pace: propagation.pace(),
                submitted: None,
            };
            if let Some(parent) = self.workers.get_mut(&bom.edgeworker) {
                parent.begin_revision(Action::Revision, activation, bom, None, order);
            }
        }
    }

    /// An import that cannot be found is left out.
    fn resolve(&self, edgeworker: u64, bundle: &Bundle, network: Network) -> Bom {
        let dependencies = bundle.imports.iter().filter_map(|(alias, import)| {
            let child = self.workers.get(&import.edgeworker)?;
            let revision = match &import.revision {
                Some(id) => child.revision(id),
                None => child.live_revision(network),
            };
            Some((alias.clone(), revision?.bom.clone()))
        });
        Bom { edgeworker, bundle: bundle.clone(), dependencies: dependencies.collect() }
    }
}

impl Bom {
    fn imports(&self, id: u64) -> bool {
        self.dependencies.values().any(|child| child.edgeworker == id || child.imports(id))
    }
}

impl Worker {
    fn begin_revision(
        &mut self,
        action: Action,
        activation: u64,
        bom: Bom,
        pin: Option<Pin>,
        order: Order,
    ) {
        let earlier = self.revisions.iter().filter(|revision| revision.activation == activation);
        let id = format!("{activation}-{}", earlier.count() + 1);
        let valid = bom.dependencies.len() == bom.bundle.imports.len();
        self.revisions.push(Revision {
            id: id.clone(),
            activation,
            network: order.network,
            bom,
            valid,
            pin,
            created: order.at,
        });
        let outcome = if valid { Status::Complete } else { Status::Error };
        self.operations
            .push(Operation { outcome, ..Operation::new(action, activation, Some(id), order) });
    }
}
