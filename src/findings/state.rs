//! Where Terraform's states and the estate differ. Unmanaged never means safe to delete, so none
//! of these has a remedy.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashSet},
};

use super::{Evidence, Hit, Reads, Rule};
use crate::{
    inventory::Lookup,
    model::{Address, Capability, Expects, Live, Network, Owner, Row, Severity, Subject},
    terraform::hand_over,
};

pub const UNMANAGED_ACTIVATION: Rule =
    rule("unmanaged-activation", Severity::Warning, unmanaged_activations);
pub const UNMANAGED: Rule = rule("unmanaged", Severity::Info, unmanaged);
pub const STATE_GHOST: Rule = rule("state-ghost", Severity::Warning, ghosts);
pub const STATE_LAG: Rule = rule("state-lag", Severity::Info, lags);
pub const STATE_DRIFT: Rule = rule("state-drift", Severity::Warning, drifts);

const fn rule(
    name: &'static str,
    severity: Severity,
    check: fn(&Evidence<'_>) -> Vec<Hit>,
) -> Rule {
    Rule { name, severity, reads: Reads::States, check }
}

impl Evidence<'_> {
    /// The owners of each address, together.
    fn owned(&self) -> impl Iterator<Item = (&Address, &[Owner])> {
        let groups = self.owners.all().chunk_by(|a, b| a.object == b.object);
        groups.filter_map(|owners| Some((&owners.first()?.object, owners)))
    }

    /// A resource that could not be identified might be the owner.
    fn has_no_owner(&self, address: &Address) -> bool {
        self.owners.of(address).is_empty()
            && !self.owners.unidentified.contains_key(address.prefix())
    }

    fn unowned(&self, summary: String, object: &Subject) -> Hit {
        let import = self.mapping.import(object).map(|(resource_type, id)| {
            format!(
                "Terraform can import it as {resource_type} with the id {id}; `unmoor show` and the detail view have the block"
            )
        });
        let caution = "That does not make it safe to remove".to_owned();
        Hit::new(
            &object.address,
            &object.name,
            [summary, caution].into_iter().chain(import).collect(),
        )
    }
}

fn unmanaged_activations(evidence: &Evidence<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for row in evidence.inventory.objects(|kind| kind.is(Capability::Networked)) {
        let Some(owner) = evidence.owners.of(&row.address).first() else { continue };
        for (network, presence) in row.presences() {
            let activation = Subject::new(row.address.on(network), &*row.name);
            if let Some(release) =
                presence.release().filter(|_| evidence.has_no_owner(&activation.address))
            {
                let version = &release.version;
                let summary = format!(
                    "Version {version} is live on {network}, and no state owns that activation"
                );
                let mut hit = evidence.unowned(summary, &activation);
                hit.evidence.insert(1, format!("The object itself is {owner}"));
                hits.push(hit);
            }
        }
    }
    hits
}

/// Only where a state owns others of the kind, and for a kind with a parent, others under that one.
fn unmanaged(evidence: &Evidence<'_>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for kind in evidence.inventory.catalog().0 {
        let owned = evidence.owners.under(&format!("{}/", kind.prefix));
        if owned.is_empty() {
            continue;
        }
        let parent =
            |address: &Address| kind.parent.as_ref().and_then(|parent| (parent.of)(address));
        let parents = LazyCell::new(|| {
            owned.iter().map(|owner| parent(&owner.object)).collect::<HashSet<_>>()
        });
        for row in evidence.inventory.objects(|other| other == *kind) {
            if evidence.has_no_owner(&row.address) && parents.contains(&parent(&row.address)) {
                let summary = format!("No state owns it, although one owns other {}", kind.title);
                hits.push(evidence.unowned(summary, &row.subject()));
            }
        }
    }
    hits
}

fn ghosts(evidence: &Evidence<'_>) -> Vec<Hit> {
    let ghost = |(address, owners): (&Address, &[Owner])| {
        let (name, fate) =
            match (evidence.inventory.look_up(&address.object()), address.as_activation()) {
                (Lookup::Absent, _) => {
                    (address.object().segments().join("/"), "no longer exists".to_owned())
                }
                (Lookup::Present(row), Some((_, network))) => {
                    row.presence(network)
                        .filter(|it| it.live == Live::Inactive && it.flight.is_none())?;
                    (row.name.to_string(), format!("is no longer live on {network}"))
                }
                _ => return None,
            };
        let lines = |owner: &Owner| {
            let command = hand_over::state_rm(&owner.resource);
            [
                format!("It {fate}, and is still {owner}"),
                format!("If that is meant, remove its configuration and run: {command}"),
            ]
        };
        Some(Hit::new(address, &name, owners.iter().flat_map(lines).collect()))
    };
    evidence.owned().filter_map(ghost).collect()
}

/// The owned objects that exist, each once.
fn present<'a>(evidence: &'a Evidence<'_>) -> impl Iterator<Item = &'a Row> {
    let objects: BTreeSet<_> = evidence.owned().map(|(address, _)| address.object()).collect();
    objects.into_iter().filter_map(|object| match evidence.inventory.look_up(&object) {
        Lookup::Present(row) => Some(row),
        _ => None,
    })
}

/// Each network's live version, with the version that each current owner of the activation expects.
fn activations<'a>(
    evidence: &'a Evidence<'_>,
    row: &'a Row,
) -> impl Iterator<Item = (Network, &'a str, &'a Owner, &'a str)> {
    let live = row
        .presences()
        .filter_map(|(network, presence)| Some((network, presence.release()?.version.as_str())));
    live.flat_map(|(network, live)| {
        let owners =
            evidence.owners.of(&row.address.on(network)).iter().filter(|owner| !owner.deposed);
        owners.filter_map(move |owner| match &owner.expects {
            Expects::Version(expected) => Some((network, live, owner, &**expected)),
            _ => None,
        })
    })
}

fn lags(evidence: &Evidence<'_>) -> Vec<Hit> {
    let lag = |row: &Row| {
        let mut lines = Vec::new();
        for (network, live, activation, _) in
            activations(evidence, row).filter(|(_, live, _, expected)| live == expected)
        {
            for owner in evidence.owners.of(&row.address).iter().filter(|owner| !owner.deposed) {
                if let Expects::LastRefreshed(versions) = &owner.expects
                    && let Some(old) = versions[network]
                        .filter(|old| live.parse().is_ok_and(|live: u64| *old < live))
                {
                    let newer = &activation.resource;
                    lines.push(format!(
                        "{owner} has version {old} on {network}; {newer} has {live}, which is live"
                    ));
                }
            }
        }
        let advice =
            "It is harmless, and `terraform apply -refresh-only` brings the state up to date"
                .to_owned();
        (!lines.is_empty())
            .then(|| Hit::new(&row.address, &row.name, [lines, vec![advice]].concat()))
    };
    evidence.inventory.objects(|kind| kind.is(Capability::Networked)).filter_map(lag).collect()
}

fn drifts(evidence: &Evidence<'_>) -> Vec<Hit> {
    let drift = |row: &Row| {
        let differing =
            activations(evidence, row).filter(|(_, live, _, expected)| live != expected);
        let mut lines: Vec<_> = differing
            .map(|(network, live, owner, expected)| {
                format!("Version {live} is live on {network}; {owner} has {expected}")
            })
            .collect();
        for owner in evidence.owners.of(&row.address).iter().filter(|owner| !owner.deposed) {
            if let Expects::Content(expected) = &owner.expects {
                lines.extend(expected.differences(row, owner));
            }
        }
        let advice =
            "The next apply may undo that; change the configuration, or put it back".to_owned();
        (!lines.is_empty())
            .then(|| Hit::new(&row.address, &row.name, [lines, vec![advice]].concat()))
    };
    present(evidence).filter_map(drift).collect()
}
