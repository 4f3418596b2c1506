//! The hostnames of a bucket, which change on one network at a time and belong to no version.

use jiff::Timestamp;

use super::{Hostname, Property, Status};
use crate::sandbox::{Network, time::Pace};

#[derive(Clone, Debug)]
pub struct BucketChange {
    pub id: u64,
    pub network: Network,
    pub add: Vec<Hostname>,
    pub remove: Vec<String>,
    pub status: Status,
    pub note: String,
    pub notify: Vec<String>,
    pub submitted: Timestamp,
    pub(in crate::sandbox) pace: Pace,
}

impl Property {
    /// Makes it a bucket, with the latest version's hostnames wherever it is live.
    pub fn bucket(&mut self) -> &mut Self {
        for network in Network::BOTH {
            self.buckets.insert(network, self.hostnames_on(network).to_vec());
        }
        self.is_bucket = true;
        self
    }

    /// A bucket keeps its hostnames while no version is live.
    pub(super) fn listed_on(&self, network: Network) -> &[Hostname] {
        self.buckets.get(&network).map_or_else(|| self.hostnames_on(network), Vec::as_slice)
    }

    pub(super) fn settle_bucket(&mut self) -> Vec<Network> {
        let mut changes = std::mem::take(&mut self.bucket_changes);
        let mut arrived = Vec::new();
        for change in
            changes.iter_mut().filter(|it| it.status == Status::Pending && it.pace.is_over())
        {
            let mut hostnames = self.listed_on(change.network).to_vec();
            let is_named =
                |name| change.remove.contains(name) || change.add.iter().any(|it| it.name == *name);
            hostnames = hostnames
                .iter()
                .filter(|it| !is_named(&it.name))
                .chain(&change.add)
                .cloned()
                .collect();
            hostnames.sort_by(|a, b| a.name.cmp(&b.name));
            self.buckets.insert(change.network, hostnames);
            change.status = Status::Active;
            arrived.push(change.network);
        }
        self.bucket_changes = changes;
        arrived
    }
}
