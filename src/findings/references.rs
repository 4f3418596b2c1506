//! References that lead nowhere.

use std::collections::{BTreeMap, HashSet};

use super::{Evidence, Hit, Reads, Rule};
use crate::{
    inventory::{Depth, Inventory, Lookup},
    model::{Capability, Live, Liveness, Network, Reference, Row, Severity, Sign, Verb},
};

pub const BROKEN_REFERENCE: Rule = Rule {
    name: "broken-reference",
    severity: Severity::Critical,
    reads: Reads::Estate(
        |kind| {
            [Capability::Holder, Capability::Held, Capability::Networked]
                .iter()
                .any(|it| kind.is(*it))
        },
        Depth::Users,
    ),
    check: broken_references,
};

pub const DANGLING_RECORD: Rule = Rule {
    name: "dangling-record",
    severity: Severity::Warning,
    // The networked kinds, because their users may give a hidden property away.
    reads: Reads::Estate(
        |kind| {
            [Capability::Aliasing, Capability::Serving, Capability::Networked]
                .iter()
                .any(|it| kind.is(*it))
        },
        Depth::Users,
    ),
    check: dangling_records,
};

fn broken_references(Evidence { inventory, .. }: &Evidence<'_>) -> Vec<Hit> {
    let mut by_holder = BTreeMap::<_, Vec<_>>::new();
    let outlooks = inventory
        .scanned(|kind| kind.is(Capability::Holder))
        .filter_map(|table| table.outgoing_refs());
    for reference in outlooks.flat_map(|outgoing_refs| &outgoing_refs.references) {
        // The holder may have been deleted or taken off since its references were read.
        let is_serving = |row: &Row| {
            reference
                .hold
                .network()
                .is_none_or(|n| row.presence(n).is_some_and(|it| it.release().is_some()))
        };
        if matches!(inventory.look_up(&reference.from.address), Lookup::Present(holder) if is_serving(holder) && !holder.is_fixed())
            && let Some(trouble) = trouble_with(reference, inventory)
        {
            by_holder.entry(&reference.from).or_default().push((reference, trouble));
        }
    }
    let mut hits = Vec::new();
    for (holder, mut broken) in by_holder {
        broken.sort();
        let line = |(it, trouble): &(&Reference, String)| {
            format!("It refers to {}, which {trouble} ({}, {})", it.to, it.via, it.hold)
        };
        let is_staging_only =
            broken.iter().all(|(reference, _)| reference.hold == Liveness::Staging);
        let hit = Hit::new(&holder.address, &holder.name, broken.iter().map(line).collect());
        hits.push(Hit { severity: is_staging_only.then_some(Severity::Warning), ..hit });
    }
    hits
}

fn trouble_with(reference: &Reference, inventory: &Inventory) -> Option<String> {
    match inventory.look_up(&reference.to.address) {
        _ if !reference.hold.is_live(None) => None,
        Lookup::Absent => Some("does not exist".into()),
        Lookup::Present(row) => {
            let network = reference.hold.network()?;
            (row.presence(network)?.live == Live::Inactive)
                .then(|| format!("is not live on {network}"))
        }
        Lookup::Unknown => None,
    }
}

fn dangling_records(Evidence { inventory, .. }: &Evidence<'_>) -> Vec<Hit> {
    let Some(served) = Served::read(inventory) else { return Vec::new() };
    let aliases = || {
        inventory.signs(|kind| kind.is(Capability::Aliasing)).filter_map(|(row, sign)| match sign {
            Sign::Alias { target, is_edge } => Some((row, &**target, *is_edge)),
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
        let mut tables = inventory.scanned(|kind| kind.is(Capability::Serving)).peekable();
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
