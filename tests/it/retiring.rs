//! Edge hostnames, retiring hostnames, and what a teardown leaves behind.

mod console;
mod edge_hostnames;
mod generated;
mod left_behind;
mod one_hostname;
mod whole_site;

use serde_json::Value;
use unmoor::sandbox::{
    Estate,
    Network::{self, Production, Staging},
    akamai::{
        cloudlets::Family,
        properties::{Property, Referent},
    },
};

use crate::{
    harness::{Ran, Rig, each},
    properties::GO,
};

const EDGE: &str = "go.example.com.edgekey.net";
const EDGE_ADDRESS: &str = "edge-hostname/go.example.com.edgekey.net";
const RECORD: &str = "record/example.com/go.example.com/CNAME";

fn point(estate: &mut Estate, name: &str, target: &str) {
    estate.zone("example.com").set(name, "CNAME", 0, &[&format!("{target}.")]);
}

fn site(estate: &mut Estate) -> &mut Property {
    estate.property(1, "site")
}

/// go.example.com, alone on a property with an EdgeWorker and a cloudlet.
pub fn lone_site(estate: &mut Estate) {
    estate.add_edgeworker(42, "geo").live(Staging, "1").live(Production, "1");
    estate.policy(Family::Shared, 7, "redirects").versions(1).live(Staging, 1).live(Production, 1);
    site(estate).version(&[42]).using(Referent::SharedCloudlet(7));
    site(estate).hostname("go.example.com", EDGE).live_on_both();
    point(estate, "go.example.com", EDGE);
    estate.add_edge_hostnames();
}

/// go.example.com and www.example.com on one property, each with its own edge hostname.
pub fn shared_site(estate: &mut Estate) {
    site(estate).version(&[]).hostname("go.example.com", EDGE);
    site(estate).hostname("www.example.com", "www.example.com.edgekey.net").live_on_both();
    point(estate, "go.example.com", EDGE);
    point(estate, "www.example.com", "www.example.com.edgekey.net");
    estate.add_edge_hostnames();
}

pub fn bucket_site(estate: &mut Estate) {
    shared_site(estate);
    site(estate).bucket();
}

fn go(rig: &Rig, line: &str) -> Ran {
    rig.run(&format!("{line} {GO}"))
}

fn plan(rig: &Rig, line: &str, code: i32) -> Value {
    go(rig, &format!("{line} --dry-run --json")).exits(code).json()
}

fn restore(rig: &Rig) -> Ran {
    go(rig, &format!("restore {}", rig.last_run().0))
}

/// Why the plan keeps an object.
#[track_caller]
fn kept<'a>(plan: &'a Value, address: &str) -> &'a str {
    let at = each(&plan["kept"], "address").iter().position(|it| *it == address);
    plan["kept"][at.unwrap_or_else(|| panic!("{address} is not in {}", plan["kept"]))]["reason"]
        .as_str()
        .unwrap()
}

/// What any property serves on a network.
fn served(rig: &Rig, network: Network) -> Vec<String> {
    rig.sandbox.edit(|estate| {
        let all = estate.properties.values().flat_map(|it| it.hostnames_on(network));
        all.map(|it| it.name.clone()).collect()
    })
}

fn has_edge(rig: &Rig) -> bool {
    rig.sandbox.edit(|estate| estate.edge_hostnames.all.contains_key(EDGE))
}

fn snapshot(rig: &Rig) -> crate::proof::snapshot::Snapshot {
    rig.sandbox.edit(|estate| crate::proof::snapshot::Snapshot::of(estate))
}
