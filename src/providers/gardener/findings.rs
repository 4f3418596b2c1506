//! Shoots whose deletion is one request away.

use super::SHOOTS;
use crate::{
    findings::{Evidence, Hit, Reads, Rule},
    inventory::Depth,
    model::{Severity, Sign},
};

pub const ARMED_SHOOT: Rule = Rule {
    name: "armed-shoot",
    severity: Severity::Warning,
    reads: Reads::Estate(|kind| *kind == SHOOTS, Depth::Rows),
    check: armed,
};

fn armed(Evidence { inventory, .. }: &Evidence<'_>) -> Vec<Hit> {
    let signs = inventory.signs(|kind| *kind == SHOOTS);
    let hits = signs.filter_map(|(row, sign)| match sign {
        Sign::Armed(how) => {
            let summary =
                "Its deletion is confirmed and not under way, so one request would delete it";
            Some(Hit::new(&row.address, &row.name, vec![summary.into(), how.to_string()]))
        }
        _ => None,
    });
    hits.collect()
}
