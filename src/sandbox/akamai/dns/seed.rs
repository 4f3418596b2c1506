//! Zones from a file in `assets/`.

use jiff::SignedDuration;
use serde::Deserialize;

use super::zone::key;
use super::{Data, Zone, ZoneType};
use crate::sandbox::Estate;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    zone: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    name: String,
    comment: Option<String>,
    alias_of: Option<String>,
    masters: Vec<String>,
    tsig_secret: Option<String>,
    state: Option<String>,
    delegated: bool,
    hidden: bool,
    hosts: usize,
    /// Name without the zone (`@` for the apex), type, TTL and values.
    records: Vec<(String, String, u32, Vec<String>)>,
    draft: Option<Draft>,
    days_ago: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Draft {
    Current,
    Stale,
}

pub(in crate::sandbox) fn seed(estate: &mut Estate, text: &str) -> anyhow::Result<()> {
    for entry in toml::from_str::<File>(text)?.zone {
        let Entry { name, masters, tsig_secret, .. } = entry;
        let at = estate.clock.ago(SignedDuration::from_hours(entry.days_ago * 24));
        let kind = match entry.alias_of {
            Some(target) => ZoneType::Alias { target },
            None if masters.is_empty() => ZoneType::Primary,
            None => ZoneType::Secondary { masters, tsig_secret },
        };
        let mut zone = Zone::new(&name, kind, "release-pipeline", at);
        (zone.comment, zone.stuck_in) = (entry.comment, entry.state);
        (zone.delegated, zone.hidden) = (entry.delegated, entry.hidden);
        let draft = |zone: &mut Zone| {
            zone.draft(&estate.gateway.operator.user, &format!("preview.{name}"), "192.0.2.200");
        };
        if matches!(entry.draft, Some(Draft::Stale)) {
            zone.commit(zone.apex_records(), "release-pipeline", at);
            draft(&mut zone);
        }
        if !entry.records.is_empty() {
            let mut changes = zone.fill(entry.hosts).apex_records();
            for (label, kind, ttl, rdata) in entry.records {
                let owner = if label == "@" { name.clone() } else { format!("{label}.{name}") };
                changes.insert(key(&owner, &kind), Some(Data { ttl, rdata }));
            }
            zone.commit(changes, "release-pipeline", at);
            zone.backdate(at);
        }
        if matches!(entry.draft, Some(Draft::Current)) {
            draft(&mut zone);
        }
        estate.dns.zones.insert(name, zone);
    }
    Ok(())
}
