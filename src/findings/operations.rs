//! Operations that have gone wrong.

use std::{collections::BTreeMap, time::Duration};

use super::{Evidence, Hit, Reads, Rule};
use crate::{
    inventory::Depth,
    model::{Capability, Kind, Severity, Sign, text},
};

/// Twice the slowest ordinary operation of any vendor.
const FAR_TOO_LONG: Duration = Duration::from_secs(2 * 60 * 60);

pub const STUCK_OPERATION: Rule = Rule {
    name: "stuck-operation",
    severity: Severity::Warning,
    reads: Reads::Estate(has_operations, Depth::Rows),
    check: stuck_operations,
};

fn has_operations(kind: &Kind) -> bool {
    kind.is(Capability::LongRunning)
}

fn stuck_operations(Evidence { inventory, now, .. }: &Evidence<'_>) -> Vec<Hit> {
    let overdue =
        |since| Some(text::elapsed(since, *now)).filter(|age| *age > FAR_TOO_LONG).map(text::span);
    let in_flight = inventory.objects(|kind| kind.is(Capability::Networked)).flat_map(|row| {
        row.presences().filter_map(move |(network, presence)| {
            let flight = presence.flight.as_ref()?;
            Some((
                row,
                format!("It has been {flight} on {network} for {}", overdue(flight.since?)?),
            ))
        })
    });
    let signalled = inventory.signs(has_operations).filter_map(|(row, sign)| match sign {
        Sign::Failed(what) => Some((row, format!("{what}, and nothing has put it right"))),
        Sign::Busy { what, since } => Some((row, format!("{what}, for {}", overdue(*since)?))),
        _ => None,
    });
    let mut hits = BTreeMap::new();
    for (row, line) in in_flight.chain(signalled) {
        hits.entry(&row.address)
            .or_insert_with(|| Hit::new(&row.address, &row.name, Vec::new()))
            .evidence
            .push(line);
    }
    hits.into_values().collect()
}
