//! References that lead nowhere.

use std::collections::BTreeMap;

use super::{Evidence, Hit, Reads, Rule};
use crate::{
    inventory::{Depth, Inventory, Lookup},
    model::{Capability, Live, Liveness, Reference, Row, Severity},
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

fn broken_references(Evidence { inventory, .. }: &Evidence<'_>) -> Vec<Hit> {
    let mut by_holder = BTreeMap::<_, Vec<_>>::new();
    let outgoing = inventory
        .scanned(|kind| kind.is(Capability::Holder))
        .filter_map(|table| table.outgoing_refs());
    for reference in outgoing.flat_map(|outgoing_refs| &outgoing_refs.references) {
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
