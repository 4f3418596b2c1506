//! Edits to zones, from the differences between their versions.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Dns, SOURCE,
    client::{Client, get},
    kinds::{RECORDS, ZONES, is_within, plain, record_address, select, zone_address},
    pages::Metadata,
    route::{Resolver, STEERING},
    wire::{Data, Zone},
};
use crate::{
    model::{
        ChainLinks, ChangeEntry, ChangeKind, Fault, Gap, Replacement, Subject, Timeline, WayBack,
        text,
    },
    transport::Incomplete,
};

const PAGE_SIZE: usize = 500;
const PAGE_LIMIT: usize = 10;
/// How many comparisons one zone may take: for a trace, for a chain's changes, and in all.
const FOR_A_TRACE: usize = 3;
const FOR_A_CHAIN: usize = 16;
const FOR_A_ZONE: usize = 300;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Diffs {
    record_set_diffs: Option<Vec<SetDiff>>,
    settings_diffs: Option<Vec<SettingDiff>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SetDiff {
    name: String,
    r#type: String,
    from_value: Option<Data>,
    to_value: Option<Data>,
}

/// Its values are not read, since one may be a TSIG key.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SettingDiff {
    field_name: String,
}

/// The part of one zone that is asked about.
#[derive(Default)]
struct Part {
    is_whole: bool,
    /// Every type that steers visitors counts at these names, since one may have replaced another.
    hostnames: BTreeSet<String>,
    /// By name and type.
    sets: BTreeSet<(String, String)>,
}

impl Part {
    fn covers(&self, diff: &SetDiff) -> bool {
        let (name, kind) = (plain(&diff.name), diff.r#type.to_uppercase());
        let answers_for = |hostname: &String| {
            *hostname == name || name.strip_prefix("*.").is_some_and(|it| is_within(hostname, it))
        };
        let steers = STEERING.contains(&kind.as_str()) && self.hostnames.iter().any(answers_for);
        // Every version has a new serial.
        kind != "SOA" && (self.is_whole || steers || self.sets.contains(&(name, kind)))
    }
}

pub async fn of_estate(dns: &Dns, since: Timestamp) -> Timeline {
    let zones = match dns.client.whole::<Zone>(&get(&["zones"]), "zones").await {
        Ok(zones) => zones,
        Err(fault) => {
            let lost = "Which zones have changed is unknown";
            return Timeline::unreadable(Gap::new(SOURCE, SOURCE, lost, &fault));
        }
    };
    let moved = moved_since(dns, &zones, since);
    let has_changed =
        |zone: &&Zone| zone.changed().is_none_or(|at| at >= since) || moved.contains(&zone.zone);
    let whole = Part { is_whole: true, ..Part::default() };
    let reads = zones.iter().filter(has_changed);
    let reads = reads.map(|zone| of_zone(&dns.client, &zone.zone, &whole, since, FOR_A_ZONE));
    join_all(reads).await.into_iter().collect()
}

/// The zones that were seen to get a new version since then. That a record's edit moves a zone's
/// date is not documented.
fn moved_since(dns: &Dns, zones: &[Zone], since: Timestamp) -> BTreeSet<String> {
    type Sightings = BTreeMap<String, (String, Option<Timestamp>)>;
    let (cache, endpoint) = (&dns.shared.versions_seen, &dns.shared.endpoint);
    let before: Sightings = cache.load(endpoint, "zones").unwrap_or_default();
    let mut now = Sightings::new();
    for zone in zones {
        let moved = before.get(&zone.zone).and_then(|(version, moved)| {
            if *version == zone.version_id { *moved } else { Some(Timestamp::now()) }
        });
        now.insert(zone.zone.clone(), (zone.version_id.clone(), moved));
    }
    cache.save(endpoint, "zones", &now);
    now.into_iter().filter(|(_, (_, moved))| *moved >= Some(since)).map(|(zone, _)| zone).collect()
}

pub async fn of_chain(dns: &Dns, links: &ChainLinks, since: Timestamp) -> Timeline {
    let mut parts = BTreeMap::<String, Part>::new();
    let is_own = |it: &&Subject| [ZONES.prefix, RECORDS.prefix].contains(&it.address.prefix());
    for (zone, set) in links.objects.iter().filter(is_own).flat_map(|it| select(&it.address)) {
        let part = parts.entry(zone).or_default();
        match set {
            None => part.is_whole = true,
            Some((name, kind)) if STEERING.contains(&kind.as_str()) => {
                part.hostnames.insert(name);
            }
            Some(set) => drop(part.sets.insert(set)),
        }
    }
    let mut gaps = Vec::new();
    let resolver = Resolver::new(&dns.client);
    for hostname in &links.hostnames {
        match resolver.home(hostname).await {
            Ok(Some((zone, name))) => {
                parts.entry(zone.zone.clone()).or_default().hostnames.insert(name);
            }
            Ok(None) => {}
            Err(gap) => gaps.push(Timeline::unreadable(gap)),
        }
    }
    let reads = parts.iter().map(|(zone, part)| {
        let budget = match part {
            _ if links.is_brief => FOR_A_TRACE,
            Part { is_whole: true, .. } => FOR_A_ZONE,
            Part { .. } => FOR_A_CHAIN,
        };
        of_zone(&dns.client, zone, part, since, budget)
    });
    join_all(reads).await.into_iter().chain(gaps).collect()
}

async fn of_zone(
    client: &Client,
    zone: &str,
    part: &Part,
    since: Timestamp,
    budget: usize,
) -> Timeline {
    let mut timeline = Timeline::default();
    let read = async {
        let versions = versions(client, zone, since).await?;
        if let Some(first) =
            versions.last().filter(|it| part.is_whole && it.changed() >= Some(since))
        {
            timeline.changes.push(entry(first, &subject(zone), ChangeKind::Create));
        }
        compare(client, zone, &versions, part, budget, &mut timeline).await
    };
    if let Err(fault) = read.await {
        let lost = format!("Not all edits of {zone} are known");
        timeline.gaps.push(Gap::in_object(SOURCE, &zone_address(zone), "versions", &lost, &fault));
    }
    timeline
}

/// Newest first: those since then, and the one before them if there is one.
async fn versions(client: &Client, zone: &str, since: Timestamp) -> Result<Vec<Zone>, Fault> {
    let mut versions: Vec<Zone> = Vec::new();
    for page in 1..=PAGE_LIMIT {
        let request = get(&["zones", zone, "versions"]).query("page", page);
        let reply = client.0.raw(request.query("pageSize", PAGE_SIZE)).await?;
        let listed: Vec<Zone> = reply.member("versions")?;
        let total = reply.member::<Metadata>("metadata").ok().and_then(|it| it.total_elements);
        let is_past_the_end = listed.is_empty();
        for version in listed {
            let is_base = version.changed().is_some_and(|at| at < since);
            // An edit meanwhile pushes a version on to the next page.
            if versions.iter().all(|known| known.version_id != version.version_id) {
                versions.push(version);
            }
            if is_base {
                return Ok(versions);
            }
        }
        match total {
            Some(total) if versions.len() >= total && !versions.is_empty() => return Ok(versions),
            None if is_past_the_end && !versions.is_empty() => return Ok(versions),
            _ if is_past_the_end => return Err(Incomplete::Short.into()),
            _ => {}
        }
    }
    Err(Incomplete::Endless(PAGE_LIMIT).into())
}

/// Compares each version with the one before. Where they are too many, it halves the span until it
/// has found those that touch the part.
async fn compare(
    client: &Client,
    zone: &str,
    versions: &[Zone],
    part: &Part,
    budget: usize,
    timeline: &mut Timeline,
) -> Result<(), Fault> {
    let edits = versions.len().saturating_sub(1);
    let too_many = || {
        let all = text::count(edits, "edit");
        Fault::Failed(format!("its {all} are too many to compare here; ask for a shorter time"))
    };
    let diff = async |span: &[Zone]| {
        let [newest, .., oldest] = span else { return Ok(Diffs::default()) };
        let request = get(&["zones", zone, "versions", "diff"])
            .query("from", &oldest.version_id)
            .query("to", &newest.version_id);
        let mut diffs: Diffs = client.0.raw(request).await?.member("diffs")?;
        diffs.record_set_diffs.get_or_insert_default().retain(|diff| part.covers(diff));
        Ok::<_, Fault>(diffs)
    };
    if edits <= budget || part.is_whole {
        let reads: Vec<_> = versions.windows(2).take(budget).map(&diff).collect();
        let mut outcome = if edits <= budget { Ok(()) } else { Err(too_many()) };
        for (version, read) in versions.iter().zip(join_all(reads).await) {
            match read {
                Ok(diffs) => timeline.changes.extend(entries(zone, version, diffs, part)),
                Err(fault) => outcome = Err(fault),
            }
        }
        return outcome;
    }
    timeline.notices.push(format!(
        "{zone} had {}, so one that was undone again may be missing; `changes zone/{zone}` \
         compares them all",
        text::count(edits, "edit")
    ));
    let mut spans = vec![versions];
    for _ in 0..budget {
        let Some(span) = spans.pop() else { break };
        let diffs = diff(span).await?;
        match span {
            _ if diffs.record_set_diffs.iter().flatten().next().is_none() => {}
            [version, _] => timeline.changes.extend(entries(zone, version, diffs, part)),
            _ => {
                let middle = span.len() / 2;
                spans.extend(span.get(middle..).into_iter().chain(span.get(..=middle)));
            }
        }
    }
    if spans.is_empty() { Ok(()) } else { Err(too_many()) }
}

fn subject(zone: &str) -> Subject {
    Subject::new(zone_address(zone), zone)
}

fn entry(version: &Zone, subject: &Subject, action: ChangeKind) -> ChangeEntry {
    let by = version.last_modified_by.clone().filter(|by| !by.is_empty());
    ChangeEntry { by, ..ChangeEntry::new(subject, action, version.changed()) }
}

fn entries(zone: &str, version: &Zone, diffs: Diffs, part: &Part) -> Vec<ChangeEntry> {
    let sets = diffs.record_set_diffs.unwrap_or_default();
    let mut by_name = BTreeMap::<String, Vec<&SetDiff>>::new();
    for set in &sets {
        by_name.entry(plain(&set.name)).or_default().push(set);
    }
    let mut entries = Vec::new();
    for (name, together) in &by_name {
        for set in together {
            let kind = set.r#type.to_uppercase();
            let (action, note) = match (&set.from_value, &set.to_value) {
                (None, _) => (ChangeKind::Create, kind.clone()),
                (_, None) => (ChangeKind::Delete, kind.clone()),
                (Some(old), Some(new)) if old.ttl != new.ttl => {
                    (ChangeKind::Edit, format!("{kind}, TTL {} → {}", old.ttl, new.ttl))
                }
                _ => (ChangeKind::Edit, kind.clone()),
            };
            let record = Subject::new(record_address(zone, name, &kind), name);
            entries.push(ChangeEntry {
                from: set.from_value.as_ref().map(|data| data.rdata.join(", ")),
                to: set.to_value.as_ref().map(|data| data.rdata.join(", ")),
                note: Some(note),
                way_back: way_back(zone, name, set, together),
                ..entry(version, &record, action)
            });
        }
    }
    let settings = diffs.settings_diffs.unwrap_or_default();
    if part.is_whole && !settings.is_empty() {
        let note = format!("settings: {}", text::list(settings.iter().map(|it| &it.field_name)));
        let edit = entry(version, &subject(zone), ChangeKind::Edit);
        entries.push(ChangeEntry { note: Some(note), ..edit });
    }
    entries
}

/// `together` is all that one version did at that name, in which one type may have replaced another.
fn way_back(zone: &str, name: &str, set: &SetDiff, together: &[&SetDiff]) -> Option<WayBack> {
    let replace = |new: &SetDiff, old: &SetDiff| {
        let Data { ttl, rdata } = old.from_value.clone()?;
        Some(WayBack::Replace {
            target: record_address(zone, name, &new.r#type.to_uppercase()),
            with: Replacement { r#type: old.r#type.to_uppercase(), values: rdata, ttl: Some(ttl) },
        })
    };
    if set.from_value.is_some() && set.to_value.is_some() {
        return replace(set, set);
    }
    let created: Vec<_> = together.iter().filter(|it| it.from_value.is_none()).collect();
    let deleted: Vec<_> = together.iter().filter(|it| it.to_value.is_none()).collect();
    match (&created[..], &deleted[..]) {
        ([new], [old]) => replace(new, old),
        (_, []) => Some(WayBack::Delete),
        _ => None,
    }
}
