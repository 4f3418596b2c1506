//! Live on a network where nothing live uses it.

use super::Rule;
use crate::{
    inventory::Inventory,
    model::{Finding, Network, Release, Remedy, Row, Severity, Trait, Usage, Verb, text},
};

pub const RULE: Rule = Rule { name: "orphaned-activation", reads: &[Trait::Held, Trait::Networked], check };

fn check(inventory: &Inventory) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, table, row) in inventory.objects(Trait::Held) {
        let Some(usage) = inventory.usage(&row.address) else { continue };
        if !usage.gaps.is_empty() || table.is_in_doubt(&row.address) {
            continue;
        }
        for (network, presence) in row.presences() {
            if let Some(release) = presence.release()
                && usage.live(Some(network)).next().is_none()
            {
                findings.push(finding(row, network, release, usage));
            }
        }
    }
    findings
}

fn finding(row: &Row, network: Network, release: &Release, usage: &Usage) -> Finding {
    let version = &release.version;
    let mut evidence = vec![format!("Version {version} is live on {network}, where nothing live uses it")];
    if let (Some(by), Some(since)) = (&release.by, release.since) {
        evidence.push(format!("{by} activated it at {}", text::moment(since)));
    }
    let flight = row.presence(network).and_then(|presence| presence.flight.as_ref());
    evidence.extend(flight.map(|flight| format!("In flight: {flight}")));
    evidence.extend(usage.checked.iter().chain(&usage.caveats).cloned());
    evidence.extend(usage.references.iter().map(|r| format!("Used elsewhere by {}", r.holder())));

    let address = row.address.on(network);
    Finding {
        rule: RULE.name,
        name: row.name.to_string(),
        severity: Severity::Warning,
        evidence,
        remedy: Some(Remedy { action: Verb::Deactivate, address: address.clone() }),
        address,
    }
}
