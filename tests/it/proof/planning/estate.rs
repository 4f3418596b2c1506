//! Random estates in which everything that a live holder refers to is live.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use unmoor::sandbox::{
    Estate, Network, Permission,
    akamai::{cloudlets::Family, properties::Referent},
    f5xc,
};

const WORKERS: [u64; 3] = [1, 2, 3];
const POLICY: u64 = 5;
const EDGE: &str = "example.com.edgekey.net";
const INCLUDE: u64 = 8;
pub const PROPERTIES: [u64; 3] = [11, 12, 13];
/// Some of the properties are in it.
pub const OTHER_GROUP: u64 = 777;

fn referents() -> impl Iterator<Item = Referent> {
    let others = [
        Referent::SharedCloudlet(POLICY),
        Referent::LegacyCloudlet(POLICY),
        Referent::Include(INCLUDE),
    ];
    WORKERS.map(Referent::EdgeWorker).into_iter().chain(others)
}

fn is_live(estate: &Estate, referent: Referent, network: Network) -> bool {
    let policy =
        |family, id| estate.cloudlet(family, id).is_some_and(|it| it.live_on(network).is_some());
    match referent {
        Referent::EdgeWorker(id) => estate.live_version(id, network).is_some(),
        Referent::SharedCloudlet(id) => policy(Family::Shared, id),
        Referent::LegacyCloudlet(id) => policy(Family::Legacy, id),
        Referent::Include(id) => {
            estate.includes.get(&id).is_some_and(|it| it.live_on(network).is_some())
        }
    }
}

fn networks(random: &mut Rng) -> Vec<Network> {
    Network::BOTH.into_iter().filter(|_| random.u8(..4) > 0).collect()
}

/// Some of what is live on all these networks.
fn usable(estate: &Estate, networks: &[Network], random: &mut Rng) -> Vec<Referent> {
    let is_usable = |referent: &Referent| {
        !networks.is_empty() && networks.iter().all(|network| is_live(estate, *referent, *network))
    };
    referents().filter(is_usable).filter(|_| random.u8(..3) == 0).collect()
}

fn usable_workers(estate: &Estate, networks: &[Network], random: &mut Rng) -> Vec<u64> {
    let usable = usable(estate, networks, random);
    WORKERS.into_iter().filter(|id| usable.contains(&Referent::EdgeWorker(*id))).collect()
}

pub fn fill(estate: &mut Estate, random: &mut Rng) {
    estate.group(OTHER_GROUP, "Other", &Permission::all());
    for id in WORKERS {
        let networks = networks(random);
        let mut children = usable_workers(estate, &networks, random);
        // Akamai allows one level of imports.
        children.retain(|child| {
            estate.edgeworkers.workers[child].versions[0].bundle.imports.is_empty()
        });
        let worker = estate.add_edgeworker(id, &format!("worker-{id}")).importing("1", &children);
        networks
            .iter()
            .fold(worker, |it, network| it.live(*network, if random.bool() { "1" } else { "2" }));
    }
    for network in networks(random) {
        estate.policy(Family::Shared, POLICY, "shared").versions(1).live(network, 1);
    }
    let on = networks(random);
    let workers = usable_workers(estate, &on, random);
    on.iter()
        .fold(estate.include(INCLUDE, "common").version(&workers), |it, network| it.live(*network));
    for id in PROPERTIES {
        (0..random.u8(1..3)).for_each(|_| release_property(estate, id, random));
    }
    fill_zone(estate, random);
    fill_tenant(&mut estate.f5xc, random);
}

pub fn hostname(property: u64) -> String {
    format!("site-{property}.example.com")
}

fn fill_zone(estate: &mut Estate, random: &mut Rng) {
    estate.zone("example.com").set(
        "example.com",
        "MX",
        0,
        &["20 b.example.net.", "10 a.example.net."],
    );
    for id in PROPERTIES {
        if estate.properties[&id].live_on(Network::Production).is_some() && random.bool() {
            estate.zone("example.com").set(&hostname(id), "CNAME", 0, &[&format!("{EDGE}.")]);
        }
    }
}

/// The names that lead to the edge, where nothing serves them.
fn unserved(estate: &Estate) -> impl Iterator<Item = String> {
    let served = || estate.properties.values().flat_map(|it| it.hostnames_on(Network::Production));
    let names = PROPERTIES.map(hostname).into_iter();
    names.filter(move |name| {
        estate.dns.zones["example.com"].get(name, "CNAME").is_some()
            && !served().any(|it| it.name == *name)
    })
}

fn fill_tenant(tenant: &mut f5xc::Tenant, random: &mut Rng) {
    let policies = ["shop/old", "shared/block"];
    for policy in policies {
        tenant.add(
            f5xc::POLICY,
            policy,
            json!({ "deny_list": { "default_action_next_policy": {} } }),
        );
    }
    let mut some = || {
        let mut some: Vec<_> = policies.into_iter().filter(|_| random.bool()).collect();
        random.shuffle(&mut some);
        some
    };
    tenant.add_load_balancer("http", "shop/web", &some());
    tenant.add_load_balancer("tcp", "shop/db", &some());
    tenant.set_active("shop", &some());
}

fn missing_policies(tenant: &f5xc::Tenant) -> impl Iterator<Item = String> {
    let own = tenant
        .objects
        .values()
        .filter_map(|it| it.spec["active_service_policies"]["policies"].as_array());
    let listed = own.chain(tenant.namespaces.values().flatten()).flatten();
    let paths = listed.map(|it| format!("{}/{}", it["namespace"], it["name"]).replace('"', ""));
    paths.filter(|path| tenant.get(f5xc::POLICY, path).is_none())
}

fn release_property(estate: &mut Estate, id: u64, random: &mut Rng) {
    let networks = networks(random);
    let mut used = usable(estate, &networks, random);
    // A legacy policy is activated for each property that uses it.
    used.retain(|it| *it != Referent::LegacyCloudlet(POLICY));
    if random.u8(..4) == 0 && !networks.is_empty() {
        used.push(Referent::LegacyCloudlet(POLICY));
        let mut policy = estate.policy(Family::Legacy, POLICY, "legacy");
        policy.versions(1).serving(id);
        networks.iter().for_each(|network| _ = policy.live(*network, 1));
    }
    let property = estate.property(id, &format!("site-{id}")).version(&[]);
    if property.latest() == Some(1) {
        property.hostname(&hostname(id), EDGE);
    }
    if random.u8(..3) == 0 {
        property.in_group(OTHER_GROUP);
    }
    let property = used.into_iter().fold(property, |it, referent| it.using(referent));
    networks.iter().fold(property, |it, network| it.live(*network));
}

/// Each live holder that refers to something which is not live there.
pub fn dangling(estate: &Estate) -> BTreeSet<String> {
    let mut held = Vec::new();
    for network in Network::BOTH {
        for holder in estate.properties.values().chain(estate.includes.values()) {
            let used = referents().filter(|referent| holder.refers_on(network, *referent));
            held.extend(used.map(|referent| (&holder.name, referent, network)));
        }
        for parent in estate.edgeworkers.workers.values() {
            let live = parent.live_version(network).and_then(|name| parent.version(name));
            let imports = live.iter().flat_map(|version| version.bundle.imports.values());
            held.extend(
                imports
                    .map(|import| (&parent.name, Referent::EdgeWorker(import.edgeworker), network)),
            );
        }
    }
    held.retain(|(_, referent, network)| !is_live(estate, *referent, *network));
    held.iter()
        .map(|place| format!("{place:?}"))
        .chain(missing_policies(&estate.f5xc))
        .chain(unserved(estate))
        .collect()
}
