//! An account of a given size, and how many requests each answer takes there.

use std::time::Duration;

use jiff::Timestamp;
use unmoor::sandbox::{
    Estate,
    Network::{Production, Staging},
    Permission,
    akamai::{cloudlets::Family, properties::Referent},
};

use crate::{console::driver::Driver, harness::Rig, properties::GO};

const TIME_SCALE: f64 = 0.1;
pub const LONG_HOSTNAME: &str = "www.example.com";

#[derive(Clone, Copy)]
pub struct Size {
    pub edgeworkers: u64,
    pub used_edgeworkers: u64,
    pub cloudlets: u64,
    pub used_cloudlets: u64,
    pub properties: u64,
    pub groups: u64,
    /// Before scaling.
    pub activation: Duration,
    /// Requests a second; 0 for no limit.
    pub pace: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    pub all: usize,
    pub to_property_manager: usize,
}

/// Each used EdgeWorker and cloudlet has a property of its own. The last property runs the first
/// twelve EdgeWorkers too. Each EdgeWorker serves another version on each network.
fn fill(estate: &mut Estate, size: Size) {
    estate.propagation.time = size.activation.mul_f64(TIME_SCALE);
    let first_group = estate.account.groups[0].id;
    for group in first_group + 1..first_group + size.groups {
        estate.group(group, &format!("Team {group}"), &Permission::all());
    }
    for id in 1..=size.edgeworkers {
        let worker = estate.add_edgeworker(id, &format!("worker-{id}"));
        worker.live(Production, "1").live(Staging, "2");
    }
    for id in 1..=size.cloudlets {
        let mut policy = estate.policy(Family::Shared, id, &format!("policy_{id}"));
        policy.versions(1).live(Staging, 1).live(Production, 1);
    }
    for id in 1..=size.properties {
        let is_last = id == size.properties;
        let name = if is_last { LONG_HOSTNAME.into() } else { format!("site-{id}.example.com") };
        let edge = format!("{name}.edgekey.net");
        let property = estate.property(id, &name).in_group(first_group + id % size.groups);
        if is_last {
            property.version(&Vec::from_iter(1..=12));
        } else if id <= size.used_edgeworkers {
            property.version(&[id]);
        } else if id <= size.used_edgeworkers + size.used_cloudlets {
            property.using(Referent::SharedCloudlet(id - size.used_edgeworkers));
        }
        property.hostname(&name, &edge).live_on_both();
        estate.zone("example.com").set(&name, "CNAME", 300, &[&format!("{edge}.")]);
    }
    estate.zone("example.com").backdate(unmoor::model::ago(30 * unmoor::model::DAY));
}

/// With an empty cache.
pub fn rig(size: Size) -> Rig {
    let mut rig = Rig::with(|estate| fill(estate, size));
    rig.set("UNMOOR_TIME_SCALE", TIME_SCALE);
    rig.set("AKAMAI_REQUEST_LIMIT", size.pace);
    rig.profile(r#"notify = ["ops@example.com"]"#);
    for other_vendor in ["F5XC_API_URL", "F5XC_API_TOKEN", "KUBECONFIG"] {
        rig.unset(other_vendor);
    }
    rig
}

fn since(rig: &Rig, before: usize) -> Count {
    let sent = rig.sandbox.requests().split_off(before);
    let to_property_manager = sent.iter().filter(|it| it.path.starts_with("/papi/")).count();
    Count { all: sent.len(), to_property_manager }
}

pub fn command(rig: &Rig, line: &str) -> Count {
    let before = rig.sandbox.requests().len();
    rig.run(line).exits(0);
    since(rig, before)
}

pub fn delete(rig: &Rig, edgeworkers: impl IntoIterator<Item = u64>) -> Count {
    let targets: Vec<_> = edgeworkers.into_iter().map(|id| format!("edgeworker/{id}")).collect();
    command(rig, &format!("delete {} --detach {GO}", targets.join(" ")))
}

/// From a settled table through the wizard to the end of the run.
pub async fn delete_in_console(rig: &Rig, edgeworker: u64) -> Count {
    let name = format!("worker-{edgeworker}");
    let mut console = Driver::open(rig, "edgeworkers").await;
    console.press(&format!("/{name} Enter")).settle().await;
    let before = rig.sandbox.requests().len();
    console.press("Ctrl-D").sees("Blocked").await.press("Enter").shows("[Choices]");
    console.press("Space").sees("Enter go on").await;
    console.press("Enter Enter").shows("[Confirm]").press(&name).press("Enter");
    // Write by write, since the whole run may outlast the driver's patience.
    let is_gone = || !rig.sandbox.edit(|estate| estate.has_edgeworker(edgeworker));
    while !is_gone() {
        let writes = rig.sandbox.writes().len();
        console.until("a write", |_| is_gone() || rig.sandbox.writes().len() > writes).await;
    }
    console.sees(&format!("Verified gone edgeworker/{edgeworker}")).await.settle().await;
    since(rig, before)
}

/// The average for each minute, from the first scan's end to the end of the third that follows it.
pub async fn idle_console(rig: &Rig) -> [f64; 2] {
    let mut console = Driver::open(rig, "overview").await;
    let before = rig.sandbox.requests().len();
    let (mut minutes, mut rescans) = (0, 0);
    while rescans < 3 {
        assert!(minutes < 24 * 60, "the console never scans again");
        minutes += 1;
        console.skipped = Duration::from_secs(60 * minutes);
        console.session.tick(Timestamp::now() + console.skipped);
        let sent = rig.sandbox.requests().len();
        console.settle().await;
        rescans += u32::from(rig.sandbox.requests().len() > sent + 1);
    }
    let Count { all, to_property_manager } = since(rig, before);
    [all, to_property_manager].map(|count| count as f64 / minutes as f64)
}
