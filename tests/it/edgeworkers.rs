//! EdgeWorkers through the command line. Each test asserts on what the sandbox received.

mod browsing;
#[cfg(check_specs)]
mod contract;
mod deleting;
mod drift;
mod pruning;
mod restoring;
mod reverting;
mod rights;

use unmoor::sandbox::{
    Estate,
    Network::{self, Production, Staging},
};

use crate::harness::Rig;

pub const DELETE: &str = "delete edgeworker/42 --yes --allow-production";
pub const DELETED: &str = "DELETE /edgeworkers/v1/ids/42";
pub const DEACTIVATED: &str = "POST /edgeworkers/v1/ids/42/deactivations";

/// Version 3 on staging and 2 on production, used by nothing.
pub fn orphan(estate: &mut Estate) {
    estate
        .add_edgeworker(42, "geo-redirect")
        .versions(&["1"])
        .live(Production, "2")
        .live(Staging, "3");
}

/// One network, so that one write is all there is to count.
pub fn staged(estate: &mut Estate) {
    estate.add_edgeworker(42, "geo-redirect").live(Staging, "3");
}

/// `ID NETWORK VERSION` of each deactivation that was asked for, sorted.
pub fn deactivations(rig: &Rig) -> Vec<String> {
    let writes = rig
        .sandbox
        .writes()
        .into_iter()
        .filter(|write| write.is("POST", "*/edgeworkers/*/deactivations"));
    let describe = |write: unmoor::sandbox::Recorded| {
        let body = write.json();
        format!(
            "{} {} {}",
            write.segments()[3],
            body["network"].as_str().unwrap(),
            body["version"].as_str().unwrap()
        )
    };
    let mut all: Vec<_> = writes.map(describe).collect();
    all.sort();
    all
}

pub fn exists(rig: &Rig, id: u64) -> bool {
    rig.sandbox.edit(|estate| estate.has_edgeworker(id))
}

pub fn live(rig: &Rig, network: Network) -> Option<String> {
    rig.sandbox.edit(|estate| estate.live_version(42, network))
}
