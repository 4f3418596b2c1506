//! One EdgeWorker: its versions, its history, and what is live.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Action, Bundle, Operation, Status};
use crate::sandbox::Network;

#[derive(Clone, Debug, Default)]
pub struct Worker {
    pub id: u64,
    pub name: String,
    pub description: Option<String>,
    pub group: u64,
    pub tier: u64,
    pub by: String,
    pub created: Timestamp,
    pub versions: Vec<Version>,
    /// Oldest first.
    pub operations: Vec<Operation>,
    /// Reports `limitedAccessToProperties`, whether or not a property is hidden.
    pub limited_access: bool,
    /// The other accounts that run it, if it is a partner's.
    pub customers: Option<Vec<String>>,
    pub(super) revisions: Vec<Revision>,
    /// The id of the revision that serves on each network.
    pub(super) serving: BTreeMap<Network, String>,
    /// Every version name ever uploaded, since none can be used twice.
    pub(super) used_names: Vec<String>,
    pub(super) last_activation: u64,
    pub(super) last_deactivation: u64,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub bundle: Bundle,
    pub sequence: usize,
    pub by: String,
    pub created: Timestamp,
}

/// An activated version together with the versions that it imported at some moment.
#[derive(Clone, Debug)]
pub(super) struct Revision {
    pub id: String,
    pub activation: u64,
    pub network: Network,
    pub bom: Bom,
    /// Whether every import could be found.
    pub valid: bool,
    pub pin: Option<Pin>,
    pub created: Timestamp,
}

#[derive(Clone, Debug)]
pub(super) struct Pin {
    pub by: String,
    pub at: Timestamp,
    pub lifted: bool,
}

/// A bill of materials.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Bom {
    pub edgeworker: u64,
    pub bundle: Bundle,
    pub dependencies: BTreeMap<String, Bom>,
}

impl Revision {
    pub fn is_pinned(&self) -> bool {
        self.pin.as_ref().is_some_and(|pin| !pin.lifted)
    }

    pub fn is_plain(&self) -> bool {
        self.bom.bundle.imports.is_empty()
    }
}

impl Worker {
    pub fn version(&self, name: &str) -> Option<&Version> {
        self.versions.iter().find(|version| version.bundle.version == name)
    }

    pub fn live_version(&self, network: Network) -> Option<&str> {
        self.live_revision(network).map(|revision| revision.bom.bundle.version.as_str())
    }

    /// Whether what is live there stays as it is when an import changes.
    pub fn is_pinned(&self, network: Network) -> bool {
        self.pinned_revision(network).is_some()
    }

    /// Oldest first.
    pub fn history(&self, action: Action) -> impl DoubleEndedIterator<Item = &Operation> {
        self.operations.iter().filter(move |operation| operation.action == action)
    }

    pub fn in_flight(
        &self,
        action: Action,
        network: Network,
    ) -> impl DoubleEndedIterator<Item = &Operation> {
        self.history(action)
            .filter(move |operation| operation.network == network && operation.status.in_flight())
    }

    pub(super) fn revision(&self, id: &str) -> Option<&Revision> {
        self.revisions.iter().find(|revision| revision.id == id)
    }

    pub(super) fn live_revision(&self, network: Network) -> Option<&Revision> {
        self.revision(self.serving.get(&network)?)
    }

    pub(super) fn pinned_revision(&self, network: Network) -> Option<&Revision> {
        let activation = self.live_revision(network)?.activation;
        self.revisions
            .iter()
            .find(|revision| revision.activation == activation && revision.is_pinned())
    }

    pub(super) fn live_activation(&self, network: Network) -> Option<&Operation> {
        let id = self.live_revision(network)?.activation;
        self.history(Action::Activation).find(|activation| activation.id == id)
    }

    /// The version that was live before the one that is live now, or the last if none is.
    pub(super) fn previous_version(&self, network: Network) -> Option<&str> {
        self.history(Action::Activation)
            .rev()
            .filter(|activation| {
                activation.network == network && activation.status == Status::Complete
            })
            .map(|activation| activation.version.as_str())
            .find(|version| Some(*version) != self.live_version(network))
    }

    pub(super) fn upload(&mut self, bundle: Bundle, by: &str, created: Timestamp) {
        self.used_names.push(bundle.version.clone());
        self.versions.push(Version {
            bundle,
            sequence: self.used_names.len(),
            by: by.into(),
            created,
        });
    }

    /// The version's history goes with it.
    pub(super) fn delete_version(&mut self, name: &str) {
        self.versions.retain(|version| version.bundle.version != name);
        self.operations.retain(|operation| operation.version != name);
        self.revisions.retain(|revision| revision.bom.bundle.version != name);
    }

    pub(super) fn last_event(&self) -> Timestamp {
        let uploads = self.versions.iter().map(|version| version.created);
        uploads
            .chain(self.operations.iter().map(|operation| operation.created))
            .fold(self.created, Timestamp::max)
    }
}
