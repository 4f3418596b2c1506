//! What a plan saw of an object. Anything beyond it is somebody else's doing, and stops the target.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Fingerprint;
use crate::model::{History, Network, Operation, OperationId, PerNetwork, Phase, VersionId};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Precondition {
    /// The networks on which somebody else's change stops the target.
    pub networks: Vec<Network>,
    pub activations: BTreeSet<OperationId>,
    /// `None` where the plan did not record them.
    pub deactivations: Option<BTreeSet<OperationId>>,
    /// What each network served, might serve, or was about to.
    pub serving: PerNetwork<BTreeSet<VersionId>>,
    /// Where it was live, with nothing in flight.
    pub settled: Vec<Network>,
    /// Only where the plan deletes every version.
    pub content: Option<Fingerprint>,
    /// The whole of an object that has no versions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

/// A version that somebody else has put on a network, or is putting there.
pub(super) struct Intrusion<'a> {
    pub network: Network,
    pub version: &'a VersionId,
    /// `None` if the history has yet to show it.
    pub operation: Option<&'a Operation>,
}

pub(super) fn is_among(operation: &Operation, ids: &BTreeSet<OperationId>) -> bool {
    ids.contains(&operation.id) || operation.pending_id.as_ref().is_some_and(|id| ids.contains(id))
}

impl Precondition {
    pub fn new(history: &History, networks: Vec<Network>) -> Self {
        let watched = || networks.iter().flat_map(|network| history.on(*network));
        let id = |operation: &Operation| operation.id.clone();
        let is_current = |it: &&Operation| {
            it.phase.is_open() || matches!(it.phase, Phase::Idle | Phase::Succeeded)
        };
        let serving = |network| {
            let current = history.on(network).filter(is_current).filter(|it| !it.deactivates());
            let served = &history.networks[network];
            let sources = served.live.iter().chain(&served.witnessed);
            current.map(|operation| &operation.version).chain(sources).cloned().collect()
        };
        let is_settled = |network: &Network| {
            history.live(*network).is_some() && history.flight(*network).is_none()
        };
        Self {
            activations: watched().filter(|it| !it.deactivates()).map(id).collect(),
            deactivations: Some(watched().filter(|it| it.deactivates()).map(id).collect()),
            serving: PerNetwork::from_fn(serving),
            settled: Network::BOTH.into_iter().filter(is_settled).collect(),
            content: None,
            digest: None,
            networks,
        }
    }

    pub(super) fn knows(&self, operation: &Operation) -> bool {
        // A pending per-user operation may first look like an activation, and later like a removal.
        if operation.scope.is_some() && is_among(operation, &self.activations) {
            true
        } else if operation.deactivates() {
            self.deactivations.as_ref().is_none_or(|known| is_among(operation, known))
        } else {
            is_among(operation, &self.activations)
        }
    }

    /// An activation that the plan did not see and that is, or may become, live. One of the
    /// `wanted` version is ignored, since it does what the plan would have done.
    pub(super) fn intrusion<'a>(
        &self,
        history: &'a History,
        wanted: Option<&VersionId>,
    ) -> Option<Intrusion<'a>> {
        self.networks.iter().find_map(|&network| {
            let was_there = |version| self.serving[network].contains(version);
            let may_go_live = |operation: &'a Operation| match operation.phase {
                _ if operation.deactivates() => false,
                Phase::Succeeded => true,
                // A removal may leave idle records behind, so they count only for a new version. A
                // real activation is caught when it goes live.
                Phase::Idle => !was_there(&operation.version),
                phase if operation.activates() && operation.scope.is_none() => phase.is_open(),
                phase => phase.is_open() && !was_there(&operation.version),
            };
            let mut new = history.on(network).filter(|it| !self.knows(it) && may_go_live(it));
            if let Some(operation) = new.find(|operation| Some(&operation.version) != wanted) {
                let version = &operation.version;
                return Some(Intrusion { network, version, operation: Some(operation) });
            }
            let version = history.live(network).filter(|live| Some(*live) != wanted)?;
            let is_new = history.live_activation(network).is_none() && !was_there(version);
            is_new.then_some(Intrusion { network, version, operation: None })
        })
    }

    /// A deactivation that the plan did not see, in flight or the last to succeed.
    pub(super) fn withdrawal<'a>(
        &self,
        history: &'a History,
        network: Network,
    ) -> Option<&'a Operation> {
        let mut current =
            history.flight(network).into_iter().chain(history.last_succeeded(network));
        current.find(|operation| operation.deactivates() && !self.knows(operation))
    }
}
