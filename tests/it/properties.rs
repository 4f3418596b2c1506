//! Properties and includes. Each test asserts on what the sandbox received.

mod browsing;
#[cfg(check_specs)]
mod contract;
mod deleting;
mod demands;
mod detaching;
mod mixed;
mod restoring;
mod reverting;
mod users;

use serde_json::Value;
use unmoor::sandbox::{
    Estate, Fault,
    Network::{self, Production, Staging},
    akamai::properties::{BulkSearch, Property, Referent, Status},
};

use crate::harness::{Rig, each};

pub const GO: &str = "--yes --allow-production --notify ops@example.com";
const ACTIVATIONS: &str = "/papi/v1/properties/*/activations";
const WORKER: Referent = Referent::EdgeWorker(42);

pub fn www(estate: &mut Estate) -> &mut Property {
    estate.property(7, "www")
}

/// Version 1 on production and 2 on staging.
fn released(estate: &mut Estate) {
    www(estate).version(&[]).live_on_both().version(&[]).live(Staging);
}

fn staged(estate: &mut Estate) {
    www(estate).version(&[]).live(Staging);
}

fn worker(estate: &mut Estate, id: u64) {
    estate.add_edgeworker(id, &format!("worker-{id}")).live(Staging, "1").live(Production, "1");
}

/// EdgeWorker 42, in the one version that both networks serve.
pub fn holding(estate: &mut Estate) {
    worker(estate, 42);
    www(estate).version(&[42]).live_on_both();
}

fn go(rig: &Rig, line: &str) -> crate::harness::Ran {
    rig.run(&format!("{line} {GO}"))
}

fn plan(rig: &Rig, line: &str, code: i32) -> Value {
    go(rig, &format!("{line} --dry-run --json")).exits(code).json()
}

/// `TYPE NETWORK VERSION` of each activation that was asked for, in order.
pub fn submitted(rig: &Rig) -> Vec<String> {
    let bodies = rig
        .sandbox
        .writes()
        .into_iter()
        .filter(|write| write.is("POST", ACTIVATIONS))
        .map(|write| write.json());
    let describe = |body: Value| {
        format!("{} {} {}", body["activationType"], body["network"], body["propertyVersion"])
    };
    bodies.map(|body| describe(body).replace('"', "")).collect()
}

fn sorted(mut all: Vec<String>) -> Vec<String> {
    all.sort();
    all
}

fn property(rig: &Rig, id: u64) -> Property {
    rig.sandbox.edit(|estate| estate.properties[&id].clone())
}

fn live(rig: &Rig) -> [Option<u64>; 2] {
    Network::BOTH.map(|network| property(rig, 7).live_on(network))
}

fn exists(rig: &Rig) -> bool {
    rig.sandbox.edit(|estate| estate.properties.contains_key(&7))
}

fn count(rig: &Rig, method: &str, path: &str) -> usize {
    rig.sandbox.requests().iter().filter(|seen| seen.is(method, path)).count()
}
