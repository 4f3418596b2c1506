//! Records that lead nowhere.

use std::collections::{HashMap, HashSet};

use super::{
    RECORDS, ZONES,
    kinds::{select, zone_address},
    wire::{RecordSet, is_akamai_name_server, is_edge_hostname},
};
use crate::{
    findings::{Evidence, Hit, Reads, Rule},
    inventory::{Depth, Inventory, Lookup},
    model::{Capability, Network, Row, Severity, Sign, Verb},
    providers::akamai::properties::PROPERTIES,
};

pub const DANGLING_RECORD: Rule = Rule {
    name: "dangling-record",
    severity: Severity::Warning,
    // Networked kinds are read too, since their users may reveal a property that we cannot list.
    reads: Reads::Estate(
        |kind| *kind == RECORDS || *kind == ZONES || kind.is(Capability::Networked),
        Depth::Users,
    ),
    check: |Evidence { inventory, .. }| {
        let mut hits = unserved_names(inventory);
        hits.extend(
            inventory.objects(|kind| *kind == RECORDS).filter_map(|row| lame(row, inventory)),
        );
        hits
    },
};

/// A delegation to Akamai for a zone that is not here. It has no remedy, since the zone may be
/// another team's.
fn lame(row: &Row, inventory: &Inventory) -> Option<Hit> {
    if !row.address.as_str().ends_with("/NS") {
        return None;
    }
    let servers = RecordSet::of_row(row)?.hosts();
    let server = servers.iter().find(|server| is_akamai_name_server(server))?;
    let evidence = vec![
        format!("It delegates {} to {server}, and this account has no such zone", row.name),
        "Whoever creates that zone at Akamai may get its queries".into(),
        "A zone of another account, or in a group that these credentials cannot read, would not show here".into(),
    ];
    matches!(inventory.look_up(&zone_address(&row.name)), Lookup::Absent)
        .then(|| Hit::new(&row.address, &row.name, evidence))
}

fn unserved_names(inventory: &Inventory) -> Vec<Hit> {
    let Some(served) = Served::read(inventory) else { return Vec::new() };
    let aliases = || {
        inventory.signs(|kind| *kind == RECORDS).filter_map(|(row, sign)| match sign {
            Sign::Alias(target) => Some((row, &**target, is_edge_hostname(target))),
            _ => None,
        })
    };
    let mut suspects: Vec<_> = aliases()
        .filter(|(row, edge, is_edge)| {
            *is_edge && !served.catch_alls.contains(edge) && !served.has(row, Network::Production)
        })
        .collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    // A name that is served may come through other names on its way to the edge.
    let mut on_the_way = HashSet::new();
    loop {
        let known = on_the_way.len();
        for (row, target, _) in aliases().filter(|(_, _, is_edge)| !is_edge) {
            if served.spellings(row).any(|name| on_the_way.contains(&*name))
                || served.has(row, Network::Production)
            {
                on_the_way.insert(target);
            }
        }
        if on_the_way.len() == known {
            break;
        }
    }
    suspects.retain(|(row, _, _)| !served.spellings(row).any(|name| on_the_way.contains(&*name)));
    let mut hits: Vec<_> =
        suspects.into_iter().filter_map(|(row, edge, _)| dangling(row, edge, &served)).collect();
    // A property that no list names shows only as a hidden user of something else.
    let usages = inventory
        .objects(|kind| kind.is(Capability::Networked))
        .filter_map(|row| inventory.usage(&row.address));
    if let Some(hidden) = usages.flat_map(|usage| &usage.gaps).find(|gap| gap.is_denial()) {
        for hit in &mut hits {
            hit.remedy = None;
            hit.evidence.push(format!(
                "A property that these credentials cannot see may serve it: {}",
                hidden.id
            ));
        }
    }
    hits
}

fn dangling(row: &Row, edge: &str, served: &Served<'_>) -> Option<Hit> {
    let name = &row.name;
    if served.has(row, Network::Staging) {
        let evidence =
            vec![format!("It points at {edge}, and a property serves {name} on staging only")];
        let hit = Hit { severity: Some(Severity::Info), ..Hit::new(&row.address, name, evidence) };
        return (!edge.ends_with("-staging.net")).then_some(hit);
    }
    let evidence = vec![
        format!("It points at {edge}, and no live property serves {name}"),
        "A property of another account or in an unlisted group, or an alias in DNS hosted elsewhere, would not show here".into(),
    ];
    Some(Hit { remedy: Some(Verb::Delete), ..Hit::new(&row.address, name, evidence) })
}

struct Served<'a> {
    /// Every hostname that is live, wildcards included.
    names: HashSet<(&'a str, Network)>,
    /// The edge hostnames through which any name is served.
    catch_alls: HashSet<&'a str>,
    /// The zones that mirror each zone.
    aliases: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Served<'a> {
    /// `None` unless all of it is known.
    fn read(inventory: &'a Inventory) -> Option<Self> {
        let whole = |wanted| inventory.scanned(move |kind| kind == wanted).find(|it| it.is_whole());
        let properties = whole(&PROPERTIES)?.outgoing_refs()?;
        let mut aliases = HashMap::<_, Vec<_>>::new();
        for zone in whole(&ZONES)?.rows() {
            if let [Sign::Alias(target)] = zone.signs() {
                aliases.entry(&**target).or_default().push(&*zone.name);
            }
        }
        let names = properties.hostnames.as_ref()?.iter();
        Some(Self {
            names: names.map(|(name, network)| (name.as_str(), *network)).collect(),
            catch_alls: properties.catch_alls.iter().map(String::as_str).collect(),
            aliases,
        })
    }

    /// A record's name in its own zone, and in each that mirrors it.
    fn spellings(&self, record: &Row) -> impl Iterator<Item = String> {
        let zone = select(&record.address).map(|(zone, _)| zone).unwrap_or_default();
        let labels = record.name.strip_suffix(&zone).unwrap_or_default();
        let aliases = self.aliases.get(zone.as_str()).into_iter().flatten();
        aliases.map(move |alias| format!("{labels}{alias}")).chain([record.name.to_string()])
    }

    fn has(&self, record: &Row, network: Network) -> bool {
        self.spellings(record).any(|name| self.has_name(&name, network))
    }

    fn has_name(&self, name: &str, network: Network) -> bool {
        let mut parents = name.match_indices('.').filter_map(|(at, _)| name.get(at..));
        let is_beneath = |suffix: &str| {
            self.names.iter().any(|(served, on)| *on == network && served.ends_with(suffix))
        };
        self.names.contains(&(name, network))
            || parents.any(|parent| self.names.contains(&(format!("*{parent}").as_str(), network)))
            // A wildcard record carries every served name beneath it.
            || name.strip_prefix('*').is_some_and(is_beneath)
    }
}
