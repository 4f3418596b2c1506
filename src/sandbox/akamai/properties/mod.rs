//! The Property Manager API, version 1.

mod activation;
mod api;
mod bucket;
mod property;
mod quirks;
mod seed;
mod tree;

use std::collections::BTreeSet;

pub use activation::{Activation, Status};
pub(in crate::sandbox) use api::route;
pub use bucket::BucketChange;
pub use property::{Hostname, Property, PropertyVersion};
pub use quirks::{BulkSearch, Quirks};
pub(in crate::sandbox) use seed::seed;
pub use tree::Referent;

use super::Network;
use crate::sandbox::{Estate, time::Pace};

/// What the API holds besides properties and includes.
#[derive(Clone, Default)]
pub struct PropertyManager {
    pub quirks: Quirks,
    /// Groups that are listed, and whose properties and includes are refused.
    pub denied_groups: BTreeSet<u64>,
    deleted: BTreeSet<u64>,
    /// The result of each asynchronous bulk search, and when it is ready.
    searches: Vec<(serde_json::Value, Pace)>,
}

impl Estate {
    /// The property with this id, added if it is new.
    pub fn property(&mut self, id: u64, name: &str) -> &mut Property {
        let blank = self.blank(id, name);
        self.properties.entry(id).or_insert(blank).keeping_time(self.clock, self.propagation)
    }

    /// The include with this id, added if it is new.
    pub fn include(&mut self, id: u64, name: &str) -> &mut Property {
        let blank = Property { is_include: true, ..self.blank(id, name) };
        self.includes.entry(id).or_insert(blank).keeping_time(self.clock, self.propagation)
    }

    pub fn delete_property(&mut self, id: u64) {
        self.properties.remove(&id);
        self.property_manager.deleted.insert(id);
    }

    fn blank(&self, id: u64, name: &str) -> Property {
        let group = self.account.groups.first().map_or(0, |group| group.id);
        Property { id, name: name.into(), group, ..Property::default() }
    }

    /// The property versions that are live and whose own tree refers to something.
    pub fn live_referrers(&self, referent: Referent) -> Vec<(&Property, Network, u64)> {
        let places =
            self.properties.values().flat_map(|p| Network::BOTH.map(|network| (p, network)));
        let referring = places.filter(|(property, network)| property.refers_on(*network, referent));
        referring.filter_map(|(p, network)| Some((p, network, p.live_on(network)?))).collect()
    }

    /// The numbers of a property's versions that another API's reverse look-up counts as users.
    pub(super) fn versions_counted(&self, property: &Property, referent: Referent) -> Vec<u64> {
        let holding =
            self.includes.values().filter(|include| !include.versions_using(referent).is_empty());
        let through = holding.filter(|_| self.property_manager.quirks.lookups_cover_includes);
        let referents = through.map(|include| Referent::Include(include.id)).chain([referent]);
        referents.flat_map(|referent| property.versions_using(referent)).collect()
    }

    pub(in crate::sandbox) fn settle_properties(&mut self) {
        let now = self.clock.now();
        let mut arrivals = Vec::new();
        for property in self.properties.values_mut().chain(self.includes.values_mut()) {
            for network in [property.settle(now), property.settle_bucket()].concat() {
                arrivals.push((property.id, network, property.hostnames_on(network).to_vec()));
            }
        }
        // A hostname is served by one property, so activating another takes the first off.
        for (id, network, hostnames) in arrivals {
            for other in self.properties.values_mut().filter(|other| other.id != id) {
                let is_taken =
                    |theirs: &Hostname| hostnames.iter().any(|ours| ours.name == theirs.name);
                if other.hostnames_on(network).iter().any(is_taken) {
                    other.keeping_time(self.clock, self.propagation).off(network);
                }
            }
        }
    }

    pub(in crate::sandbox) fn pace_properties(&mut self) {
        let all = self.properties.values_mut().chain(self.includes.values_mut());
        for activation in all.flat_map(|property| &mut property.activations) {
            activation.pace.follow(self.propagation);
        }
        for change in self.properties.values_mut().flat_map(|it| &mut it.bucket_changes) {
            change.pace.follow(self.propagation);
        }
    }
}
