//! Activations and deactivations, and how they come to an end.

use jiff::Timestamp;

use super::Property;
use crate::sandbox::{Network, time::Pace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    /// Finished, and the last word on its network.
    Active,
    /// Superseded.
    Inactive,
    Aborted,
    Failed,
    /// A word that no source documents.
    Other(&'static str),
}

#[derive(Clone, Debug)]
pub struct Activation {
    pub id: u64,
    pub deactivates: bool,
    pub network: Network,
    pub version: u64,
    pub status: Status,
    pub note: String,
    pub notify: Vec<String>,
    pub submitted: Timestamp,
    pub updated: Timestamp,
    /// The version that it replaced, if that had the same hostnames.
    pub fallback: Option<u64>,
    pub(super) pace: Pace,
}

impl Property {
    pub fn in_flight(&self, network: Network) -> Option<&Activation> {
        self.activations.iter().find(|a| a.network == network && a.status == Status::Pending)
    }

    /// Starts to activate a version. It takes the estate's propagation time.
    pub fn activating(&mut self, network: Network, version: u64) -> &mut Self {
        self.begin(network, version, false);
        self
    }

    /// Starts to deactivate what is live.
    pub fn deactivating(&mut self, network: Network) -> &mut Self {
        if let Some(version) = self.live_on(network) {
            self.begin(network, version, true);
        }
        self
    }

    /// Makes the latest version live.
    pub fn live(&mut self, network: Network) -> &mut Self {
        self.activating(network, self.latest().unwrap_or(1)).finish(network, Status::Active)
    }

    /// Makes the latest version live on staging and production.
    pub fn live_on_both(&mut self) -> &mut Self {
        self.live(Network::Staging).live(Network::Production)
    }

    /// Deactivates at once.
    pub fn off(&mut self, network: Network) -> &mut Self {
        self.deactivating(network).finish(network, Status::Active)
    }

    /// Ends whatever is in flight on a network.
    pub fn finish(&mut self, network: Network, status: Status) -> &mut Self {
        let now = self.next_moment();
        while self.end(network, status, now) {}
        self
    }

    fn next_moment(&self) -> Timestamp {
        self.clock.after(self.activations.iter().map(|activation| activation.updated).max())
    }

    fn begin(&mut self, network: Network, version: u64, deactivates: bool) {
        let now = self.next_moment();
        let hostnames = self.numbered(version).map(|version| version.hostnames.as_slice());
        let can_fall_back = !deactivates && hostnames == Some(self.hostnames_on(network));
        self.activations.push(Activation {
            id: self.id * 1000 + self.activations.len() as u64 + 1,
            deactivates,
            network,
            version,
            status: Status::Pending,
            note: String::new(),
            notify: vec!["releases@example.com".into()],
            submitted: now,
            updated: now,
            fallback: self.live_on(network).filter(|_| can_fall_back),
            pace: self.propagation.pace(),
        });
    }

    fn end(&mut self, network: Network, status: Status, now: Timestamp) -> bool {
        let Some(ending) = self.in_flight(network).map(|activation| activation.id) else {
            return false;
        };
        for activation in
            self.activations.iter_mut().filter(|activation| activation.network == network)
        {
            if activation.id == ending {
                (activation.status, activation.updated) = (status, now);
            } else if activation.status == Status::Active && status == Status::Active {
                activation.status = Status::Inactive;
            }
        }
        status != Status::Pending
    }

    /// Finishes what is due, and returns the networks on which a version went live.
    pub(super) fn settle(&mut self, now: Timestamp) -> Vec<Network> {
        let mut arrived = Vec::new();
        for network in Network::BOTH {
            if self.in_flight(network).is_some_and(|flight| flight.pace.is_over()) {
                self.end(network, Status::Active, now);
                arrived.push(network);
            }
        }
        arrived
    }

    /// The activation or deactivation that has the last word on a network.
    pub fn effective(&self, network: Network) -> Option<&Activation> {
        self.activations.iter().find(|a| a.network == network && a.status == Status::Active)
    }

    pub fn live_on(&self, network: Network) -> Option<u64> {
        self.effective(network).filter(|last| !last.deactivates).map(|last| last.version)
    }

    pub(super) fn version_status(&self, number: u64, network: Network) -> &'static str {
        let of_it = |activation: &&Activation| activation.version == number;
        match (self.in_flight(network).filter(of_it), self.effective(network).filter(of_it)) {
            (Some(flight), _) if flight.deactivates => "PENDING_DEACTIVATION",
            (Some(_), _) => "PENDING",
            (None, Some(last)) if last.deactivates => "DEACTIVATED",
            (None, Some(_)) => "ACTIVE",
            (None, None) => "INACTIVE",
        }
    }
}
