//! Records that lead nowhere.

use std::collections::HashSet;

use super::{RECORDS, wire::is_edge_hostname};
use crate::{
    findings::{Evidence, Hit, Reads, Rule},
    inventory::{Depth, Inventory},
    model::{Capability, Network, Row, Severity, Sign, Verb},
    providers::akamai::properties::PROPERTIES,
};

pub const DANGLING_RECORD: Rule = Rule {
    name: "dangling-record",
    severity: Severity::Warning,
    // The networked kinds, because their users may give a hidden property away.
    reads: Reads::Estate(|kind| *kind == RECORDS || kind.is(Capability::Networked), Depth::Users),
    check: dangling_records,
};

fn dangling_records(Evidence { inventory, .. }: &Evidence<'_>) -> Vec<Hit> {
    let Some(served) = Served::read(inventory) else { return Vec::new() };
    let aliases = || {
        inventory.signs(|kind| *kind == RECORDS).filter_map(|(row, sign)| match sign {
            Sign::Alias(target) => Some((row, &**target, is_edge_hostname(target))),
            _ => None,
        })
    };
    let mut suspects: Vec<_> = aliases()
        .filter(|(row, _, is_edge)| *is_edge && !served.has(&row.name, Network::Production))
        .collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    // A name that is served may come through other names on its way to the edge.
    let mut on_the_way = HashSet::new();
    loop {
        let known = on_the_way.len();
        for (row, target, _) in aliases().filter(|(_, _, is_edge)| !is_edge) {
            if on_the_way.contains(&*row.name) || served.has(&row.name, Network::Production) {
                on_the_way.insert(target);
            }
        }
        if on_the_way.len() == known {
            break;
        }
    }
    suspects.retain(|(row, _, _)| !on_the_way.contains(&*row.name));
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
    if served.has(name, Network::Staging) {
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

/// Every hostname that is live, wildcards included.
struct Served<'a>(HashSet<(&'a str, Network)>);

impl<'a> Served<'a> {
    /// `None` unless all of them are known.
    fn read(inventory: &'a Inventory) -> Option<Self> {
        let mut tables = inventory.scanned(|kind| *kind == PROPERTIES).peekable();
        tables.peek()?;
        let all: Option<Vec<_>> = tables
            .map(|table| table.outgoing_refs()?.hostnames.as_ref().filter(|_| table.is_whole()))
            .collect();
        Some(Self(
            all?.into_iter().flatten().map(|(name, network)| (name.as_str(), *network)).collect(),
        ))
    }

    fn has(&self, name: &str, network: Network) -> bool {
        let mut parents = name.match_indices('.').filter_map(|(at, _)| name.get(at..));
        let is_beneath = |suffix: &str| {
            self.0.iter().any(|(served, on)| *on == network && served.ends_with(suffix))
        };
        self.0.contains(&(name, network))
            || parents.any(|parent| self.0.contains(&(format!("*{parent}").as_str(), network)))
            // A wildcard record carries every served name beneath it.
            || name.strip_prefix('*').is_some_and(is_beneath)
    }
}
