//! The Edge DNS API, version 2.

mod api;
mod change_lists;
mod deletions;
mod records;
mod seed;
mod zone;

use std::collections::BTreeMap;

pub(in crate::sandbox) use api::route;
pub(in crate::sandbox) use seed::seed;
pub use zone::{ChangeList, Data, Key, Zone, ZoneType};

use crate::sandbox::{Estate, Propagation};

#[derive(Clone, Default)]
pub struct Dns {
    pub quirks: Quirks,
    pub zones: BTreeMap<String, Zone>,
    deletions: Vec<deletions::Deletion>,
}

/// A switch for each behaviour that Akamai's sources leave open.
#[derive(Clone, Debug)]
pub struct Quirks {
    /// Whether `add-change` looks for collisions too, and not only `submit`.
    pub collisions_at_staging: bool,
    /// The HTTP status of `cnameCollision`.
    pub collision_status: u16,
    /// A set that the same list deletes still collides, so no swap goes through.
    pub refuses_swap: bool,
    /// A submitted list stays in its slot, stale.
    pub submit_keeps_list: bool,
    pub stale_diff_unreadable: bool,
    pub largest_page: usize,
    /// Leaves the counts out of a list's `metadata`.
    pub bare_metadata: bool,
    /// Spells a zone's type `primary`.
    pub lower_case_types: bool,
    pub aliases_block_deletion: bool,
    /// A parent zone's NS records for Akamai's servers fail the delete's safety check.
    pub parent_counts_as_delegation: bool,
    /// The diff of a new zone's first change list shows the SOA and NS that the list is born with.
    pub first_diff_shows_apex: bool,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            collisions_at_staging: true,
            collision_status: 400,
            refuses_swap: false,
            submit_keeps_list: false,
            stale_diff_unreadable: false,
            largest_page: usize::MAX,
            bare_metadata: false,
            lower_case_types: false,
            aliases_block_deletion: false,
            parent_counts_as_delegation: true,
            first_diff_shows_apex: true,
        }
    }
}

impl Dns {
    fn aliases<'a>(&'a self, of: &'a str) -> impl Iterator<Item = &'a str> {
        self.zones
            .values()
            .filter(move |zone| zone.target() == Some(of))
            .map(|zone| zone.name.as_str())
    }

    pub(in crate::sandbox) fn settle(&mut self, propagation: Propagation) {
        self.settle_deletions(propagation);
        self.zones.retain(|_, zone| !zone.is_gone());
    }

    pub(in crate::sandbox) fn follow(&mut self, propagation: Propagation) {
        let of_zones = self.zones.values_mut().filter_map(Zone::pace_in_flight);
        let of_deletions = self.deletions.iter_mut().map(|deletion| &mut deletion.pace);
        of_zones.chain(of_deletions).for_each(|pace| pace.follow(propagation));
    }
}

impl Estate {
    /// The zone with this name: at first a primary one with its SOA and NS.
    pub fn zone(&mut self, name: &str) -> &mut Zone {
        let now = self.clock.now();
        self.dns.zones.entry(name.into()).or_insert_with(|| {
            let mut zone = Zone::new(name, ZoneType::Primary, "release-pipeline", now);
            zone.commit(zone.apex_records(), "release-pipeline", now);
            zone
        })
    }

    pub fn alias_zone(&mut self, name: &str, target: &str) {
        let kind = ZoneType::Alias { target: target.into() };
        self.dns
            .zones
            .insert(name.into(), Zone::new(name, kind, "release-pipeline", self.clock.now()));
    }
}
