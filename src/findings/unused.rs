//! Finds what nothing uses. A false finding here leads to an outage, so any doubt suppresses it.

use super::{Evidence, Hit, Reads, Rule};
use crate::{
    inventory::{Depth, Inventory},
    model::{Capability, HOUR, Live, Network, Release, Row, Severity, Traffic, Usage, Verb, text},
};

pub const ORPHANED_ACTIVATION: Rule = Rule {
    name: "orphaned-activation",
    severity: Severity::Warning,
    reads: Reads::Estate(
        |kind| kind.is(Capability::Held) && kind.is(Capability::Networked),
        Depth::Users,
    ),
    check: orphaned_activations,
};

pub const UNUSED: Rule = Rule {
    name: "unused",
    severity: Severity::Info,
    reads: Reads::Estate(|kind| kind.is(Capability::Held), Depth::Users),
    check: unused,
};

/// The objects whose state and users are all known.
fn fully_known(inventory: &Inventory) -> impl Iterator<Item = (&Row, &Usage)> {
    let removable =
        inventory.objects(|kind| kind.is(Capability::Held) && kind.verbs.contains(&Verb::Delete));
    removable.filter_map(|row| Some((row, inventory.usage(&row.address)?))).filter(
        |(row, usage)| usage.gaps.is_empty() && !inventory.soaking().contains_key(&row.address),
    )
}

/// Traffic can withdraw a remedy. Silence never adds one.
fn weigh_traffic(mut hit: Hit, inventory: &Inventory) -> Hit {
    if inventory.own_traffic(&hit.address).is_some_and(Traffic::betrays_a_user) {
        let called =
            "It ran on production in the last 24 hours, so it has a user that we cannot see";
        hit.evidence.insert(0, called.into());
        hit.remedy = None;
    }
    hit
}

fn orphaned_activations(Evidence { inventory, now, .. }: &Evidence<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (row, usage) in fully_known(inventory) {
        for (network, presence) in row.presences() {
            if let Some(release) = presence.release()
                && usage.live(Some(network)).next().is_none()
            {
                let mut hit = orphan(row, network, release, usage);
                if release.since.is_some_and(|since| text::elapsed(since, *now) < HOUR) {
                    let young = "Activated within the last hour, so it may be half of a release";
                    hit.evidence.insert(0, young.into());
                }
                hits.push(weigh_traffic(hit, inventory));
            }
        }
    }
    hits
}

fn orphan(row: &Row, network: Network, release: &Release, usage: &Usage) -> Hit {
    let version = &release.version;
    let mut evidence =
        vec![format!("Version {version} is live on {network}, where nothing live uses it")];
    if let (Some(by), Some(since)) = (&release.by, release.since) {
        evidence.push(format!("{by} activated it at {}", text::moment(since)));
    }
    let flight = row.presence(network).and_then(|presence| presence.flight.as_ref());
    evidence.extend(flight.map(|flight| format!("In flight: {flight}")));
    evidence.extend(usage.checked.iter().chain(&usage.caveats).cloned());
    evidence.extend(
        usage.references.iter().map(|other| format!("Used elsewhere by {}", other.holder())),
    );
    Hit {
        remedy: Some(Verb::Deactivate),
        ..Hit::new(&row.address.on(network), &row.name, evidence)
    }
}

fn unused(Evidence { inventory, .. }: &Evidence<'_>) -> Vec<Hit> {
    let is_off =
        |row: &Row| row.presences().all(|(_, it)| it.live == Live::Inactive && it.flight.is_none());
    let hit = |(row, usage): (&Row, &Usage)| {
        let summary = match row.networks {
            Some(_) => "It is live nowhere, and nothing refers to it",
            None => "Nothing refers to it",
        };
        let evidence = [summary.to_owned()]
            .into_iter()
            .chain(usage.checked.iter().chain(&usage.caveats).cloned());
        // Whoever comes by DNS that is hosted elsewhere cannot be seen.
        let is_endpoint = inventory.catalog().has(&row.address, Capability::Endpoint);
        Hit {
            remedy: (!is_endpoint).then_some(Verb::Delete),
            ..Hit::new(&row.address, &row.name, evidence.collect())
        }
    };
    fully_known(inventory)
        .filter(|(row, usage)| is_off(row) && usage.references.is_empty())
        .map(|found| weigh_traffic(hit(found), inventory))
        .collect()
}
