//! Every record in the account that names another host. No API looks those up by their target.

use futures::future::join_all;

use super::{
    Dns, SOURCE,
    browse::records_gap,
    client::{get, sets_request},
    kinds::{is_within, plain, zone_address},
    route::{LONGEST_CHAIN, lineage},
    wire::{RecordSet, Zone, is_edge_hostname, may_reach_the_edge},
};
use crate::model::{Fault, Gap, Subject, text};

/// SOA is included as a check: every zone has one, so a list without it is incomplete.
const TYPES: &str = "AFSDB,AKAMAICDN,AKAMAITLC,CNAME,HTTPS,MX,NS,SOA,SRV,SVCB";

pub struct Pointer {
    pub zone: String,
    pub set: RecordSet,
}

impl Pointer {
    pub fn subject(&self) -> Subject {
        self.set.subject(&self.zone)
    }
}

#[derive(Default)]
pub struct Directory {
    zones: Vec<Zone>,
    pub pointers: Vec<Pointer>,
    pub gaps: Vec<Gap>,
}

fn zones_gap(fault: &Fault) -> Gap {
    Gap::new(SOURCE, "zones", "zones may be missing", fault)
}

impl Directory {
    /// One request for the zones, and one for each zone that has changed since it was last read.
    pub async fn read(dns: &Dns) -> Self {
        let mut directory = Self::default();
        match dns.client.whole(&get(&["zones"]), "zones").await {
            Ok(zones) => directory.zones = zones,
            Err(fault) => directory.gaps.push(zones_gap(&fault)),
        }
        let zones: Vec<_> = directory.zones.iter().filter(|zone| zone.has_records()).collect();
        let reads = join_all(zones.iter().map(|zone| pointers(dns, zone))).await;
        for (Zone { zone, .. }, read) in zones.into_iter().zip(reads) {
            match read {
                Ok(sets) => directory
                    .pointers
                    .extend(sets.into_iter().map(|set| Pointer { zone: zone.clone(), set })),
                Err(fault) => directory.gaps.push(records_gap(&zone_address(zone), &fault)),
            }
        }
        directory
    }

    /// The gaps, for a question about a zone that is known to exist.
    pub fn gaps_around(&self, zone: &str) -> Vec<Gap> {
        if self.gaps.is_empty() && !self.zones.iter().any(|listed| listed.zone == zone) {
            let fault = Fault::Failed(format!("the list leaves out {zone}; try again"));
            return vec![zones_gap(&fault)];
        }
        self.gaps.clone()
    }

    pub fn checked(&self) -> String {
        format!("the records of {}", text::count(self.zones.len(), "zone"))
    }

    /// The zone that answers for a name: the nearest above it.
    pub fn zone_of(&self, name: &str) -> Option<&Zone> {
        let above = self.zones.iter().filter(|zone| is_within(name, &zone.zone));
        above.max_by_key(|zone| zone.zone.len())
    }

    /// The zone that holds a name's records, and what the name is called there.
    pub fn home(&self, name: &str) -> Option<(String, String)> {
        let zone = self.zone_of(name)?;
        let home = zone.mirrored().unwrap_or_else(|| zone.zone.clone());
        let there = format!("{}{home}", name.strip_suffix(&zone.zone)?);
        Some((home, there))
    }

    /// A name in its own zone, and in each zone that mirrors that.
    pub fn spellings(&self, zone: &str, name: &str) -> Vec<String> {
        let labels = name.strip_suffix(zone).unwrap_or_default();
        let aliases = self.zones.iter().filter(|alias| alias.mirrored().as_deref() == Some(zone));
        let mirrored = aliases.map(|alias| format!("{labels}{}", alias.zone));
        [plain(name)].into_iter().chain(mirrored).collect()
    }

    /// The alias records that route a name: its own, or else the nearest wildcard's. For a wildcard
    /// name, also those of the names one label beneath it.
    pub fn steering(&self, name: &str) -> Vec<&Pointer> {
        let Some((zone, name)) = self.home(name) else { return Vec::new() };
        let in_zone =
            || self.pointers.iter().filter(|it| it.zone == zone && it.set.target().is_some());
        let wildcards = lineage(&name).skip(1).map(|ancestor| format!("*.{ancestor}"));
        let owner = [name.clone()]
            .into_iter()
            .chain(wildcards)
            .find(|owner| in_zone().any(|it| it.set.name == *owner));
        let is_beneath = |other: &str| {
            name.strip_prefix("*.").zip(other.split_once('.')).is_some_and(|(a, (_, b))| a == b)
        };
        in_zone()
            .filter(|it| Some(&it.set.name) == owner.as_ref() || is_beneath(&it.set.name))
            .collect()
    }

    /// Whether visitors who follow the record may arrive at Akamai's edge.
    pub fn leads_to_the_edge(&self, pointer: &Pointer, own_edge: Option<&str>) -> bool {
        let onward = |name: &String| self.steering(name).first()?.set.target();
        std::iter::successors(pointer.set.target(), onward).take(LONGEST_CHAIN).any(|name| {
            is_edge_hostname(&name) || may_reach_the_edge(&name) || own_edge == Some(&name)
        })
    }
}

/// A zone's records that name other hosts. They are cached by zone version, but only for a primary
/// zone, since a zone transfer may not make a new version.
async fn pointers(dns: &Dns, zone: &Zone) -> Result<Vec<RecordSet>, Fault> {
    let is_primary = zone.r#type == "PRIMARY";
    let read = async |request: crate::transport::Request| {
        let mut sets: Vec<RecordSet> =
            dns.client.whole(&request.query("types", TYPES), "recordsets").await?;
        if is_primary && !sets.iter().any(|set| set.r#type == "SOA") {
            return Err(Fault::Failed("the list lacks even the SOA; try again".into()));
        }
        sets.retain(|set| !set.hosts().is_empty());
        Ok(sets)
    };
    if is_primary && !zone.version_id.is_empty() {
        let disk_cache = &dns.shared.pointers;
        let entry = text::sha256(format!("{} {}", zone.zone, zone.version_id).as_bytes());
        if let Some(sets) = disk_cache.load(&dns.shared.endpoint, &entry) {
            return Ok(sets);
        }
        let version = get(&["zones", &zone.zone, "versions", &zone.version_id, "recordsets"]);
        if let Ok(sets) = read(version.query("sortBy", "name,type")).await {
            disk_cache.save(&dns.shared.endpoint, &entry, &sets);
            return Ok(sets);
        }
    }
    read(sets_request(&zone.zone)).await
}
