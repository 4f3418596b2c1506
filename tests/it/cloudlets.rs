//! Cloudlet policies, from the command line.

mod browse;
mod compare;
#[cfg(check_specs)]
mod contract;
mod legacy;
mod restoring;
mod shared;
mod teardown;

use serde_json::Value;
use unmoor::sandbox::akamai::cloudlets::{Editor, Family};
use unmoor::sandbox::akamai::properties::Referent;
use unmoor::sandbox::{Estate, Network};

use crate::harness::Rig;

const BOTH: [Family; 2] = [Family::Legacy, Family::Shared];
const GO: &str = "--yes --allow-production";

/// Policy 7 with three versions. A legacy one is activated for property 1, which does not use it.
fn policy(estate: &mut Estate, family: Family) -> Editor<'_> {
    if !estate.properties.contains_key(&1) {
        estate
            .property(1, "www.example.com")
            .version(&[])
            .live(Network::Staging)
            .live(Network::Production);
    }
    let mut editor = estate.policy(family, 7, "redirects");
    editor.versions(3 - editor.policy.versions.len().min(3)).serving(1);
    editor
}

/// Version 3 is live on staging, and 2 on production.
fn released(family: Family, arrange: impl FnOnce(&mut Estate)) -> Rig {
    Rig::with(|estate| {
        policy(estate, family).live(Network::Staging, 3).live(Network::Production, 2);
        arrange(estate);
    })
}

/// Makes property 1 use policy 7 on a network.
fn hold(estate: &mut Estate, family: Family, network: Network) {
    let referent = match family {
        Family::Legacy => Referent::LegacyCloudlet(7),
        Family::Shared => Referent::SharedCloudlet(7),
    };
    estate.property(1, "www.example.com").version(&[]).using(referent).live(network);
}

fn address(family: Family) -> String {
    format!("cloudlet/{family:?}/7").to_lowercase()
}

fn delete(rig: &Rig, family: Family, flags: &str) -> crate::harness::Ran {
    rig.run(&format!("delete {} {GO} {flags}", address(family)))
}

fn exists(rig: &Rig, family: Family) -> bool {
    rig.sandbox.edit(|estate| estate.cloudlet(family, 7).is_some())
}

fn live(rig: &Rig, family: Family) -> [Option<u64>; 2] {
    rig.sandbox.edit(|estate| {
        Network::BOTH.map(|network| estate.cloudlet(family, 7).unwrap().live_on(network))
    })
}

/// The method and the path of a deactivation.
fn deactivation(family: Family) -> (&'static str, &'static str) {
    match family {
        Family::Legacy => ("DELETE", "/cloudlets/api/v2/policies/7/properties/*"),
        Family::Shared => ("POST", "/cloudlets/v3/policies/7/activations"),
    }
}

/// Each deactivation that the vendor received, in order of network: `production 2`, `prod 1`.
fn deactivations(rig: &Rig, family: Family) -> Vec<String> {
    let (method, path) = deactivation(family);
    let describe = |write: &unmoor::sandbox::Recorded| match write.json() {
        Value::Null => {
            format!("{} {}", write.parameter("network").unwrap(), write.segments().pop().unwrap())
        }
        body => {
            assert_eq!(body["operation"], "DEACTIVATION");
            format!(
                "{} {}",
                body["network"].as_str().unwrap().to_lowercase(),
                body["policyVersion"]
            )
        }
    };
    let mut all: Vec<_> =
        rig.sandbox.writes().iter().filter(|write| write.is(method, path)).map(describe).collect();
    all.sort();
    all
}
