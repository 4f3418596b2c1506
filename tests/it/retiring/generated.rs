//! On generated estates, `retire` never changes what serves another hostname.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;

use super::*;
use crate::proof::{
    trial::{Cue, Trial, assert_done},
    try_each,
};

const LABELS: [&str; 5] = ["a", "b", "c", "d", "e"];

fn edge(random: &mut Rng) -> String {
    format!("edge-{}.edgekey.net", random.u8(..4))
}

fn arrange(estate: &mut Estate, seed: u64) {
    let random = &mut Rng::with_seed(seed);
    for id in 1..=3 {
        let mut worker = estate.add_edgeworker(id, &format!("worker-{id}"));
        if id == 3 && random.bool() {
            worker = worker.importing("1", &[1]);
        }
        worker.live(Staging, "1").live(Production, "1");
    }
    estate.policy(Family::Shared, 7, "redirects").versions(1).live(Staging, 1).live(Production, 1);
    estate.zone("example.com");
    estate.alias_zone("example.net", "example.com");
    let mut hostnames = BTreeMap::<u64, Vec<_>>::new();
    for label in LABELS {
        let (name, own_edge) = (format!("{label}.example.com"), edge(random));
        match random.u8(..8) {
            0 => {}
            1 => point(estate, &name, &format!("{}.example.com", LABELS[random.usize(..5)])),
            2 | 3 => {
                point(estate, &name, "entrance.example.com");
                point(estate, "entrance.example.com", &edge(random));
            }
            4 => point(estate, &name, &edge(random)),
            _ => point(estate, &name, &own_edge),
        }
        hostnames.entry(random.u64(1..=3)).or_default().push((name, own_edge));
    }
    for (name, odds) in [("a.example.net", 6), ("*.example.com", 6)] {
        if random.u8(..odds) == 0 {
            hostnames.entry(random.u64(1..=3)).or_default().push((name.into(), edge(random)));
        }
    }
    if random.u8(..4) == 0 {
        point(estate, "*.example.com", &edge(random));
    }
    for (id, listed) in hostnames {
        let property = estate.property(id, &format!("site-{id}")).version(&[random.u64(1..=3)]);
        if random.bool() {
            property.using(Referent::SharedCloudlet(7));
        }
        for (name, edge) in &listed {
            property.hostname(name, edge);
        }
        property.live_on_both();
        match random.u8(..5) {
            0 => _ = property.bucket(),
            1 => _ = property.version(&[random.u64(1..=3)]).live(Staging),
            2 => _ = property.version(&[]).editing(|it| it.hostnames.truncate(1)).live(Staging),
            3 => _ = property.version(&[random.u64(1..=3)]),
            _ => {}
        }
    }
    estate.add_edge_hostnames();
}

/// The names that a visitor passes, and whether the last of them exists.
fn way(estate: &Estate, name: &str) -> Value {
    let cname = |name: &str| {
        let mut records = estate.dns.zones["example.com"].records();
        let (_, data) = records.find(|((owner, kind), _)| owner == name && kind == "CNAME")?;
        Some(data.rdata[0].trim_end_matches('.').to_owned())
    };
    let next = |name: &String| {
        let name = name.replace("example.net", "example.com");
        cname(&name).or_else(|| cname("*.example.com").filter(|_| name.ends_with(".example.com")))
    };
    let way: Vec<_> = std::iter::successors(Some(name.to_owned()), next).take(8).collect();
    json!([way, estate.edge_hostnames.all.contains_key(way.last().unwrap())])
}

/// For each hostname on each network: its DNS, its edge hostname, its rules, and what those run.
fn service(estate: &Estate) -> BTreeMap<(String, Network), Value> {
    let mut all = BTreeMap::new();
    for (property, network) in
        estate.properties.values().flat_map(|it| Network::BOTH.map(|on| (it, on)))
    {
        let Some(version) = property.serving(network) else { continue };
        let is_live = |id| {
            estate.edgeworkers.workers.get(&id).is_some_and(|it| it.live_version(network).is_some())
        };
        let runs = |id| version.refers_to(Referent::EdgeWorker(id));
        let is_parent = estate
            .edgeworkers
            .workers
            .get(&3)
            .is_some_and(|it| !it.versions[0].bundle.imports.is_empty());
        let workers =
            [1, 2, 3].map(|id| (runs(id) || id == 1 && runs(3) && is_parent) && is_live(id));
        let policy = estate
            .cloudlets
            .policies
            .values()
            .any(|it| !it.deleted && it.live_on(network).is_some());
        let cloudlet = version.refers_to(Referent::SharedCloudlet(7)) && policy;
        for hostname in property.hostnames_on(network) {
            let has_edge = estate.edge_hostnames.all.contains_key(&hostname.edge);
            let dns = way(estate, &hostname.name);
            let what = json!([
                property.id,
                dns,
                hostname.edge,
                has_edge,
                version.rules,
                workers,
                cloudlet
            ]);
            all.insert((hostname.name.clone(), network), what);
        }
    }
    all
}

/// Whether it ran. A refusal must change nothing.
fn retire(seed: &u64) -> bool {
    let mut trial = Trial::on(|estate| arrange(estate, *seed));
    let mut expected = trial.rig.sandbox.edit(|estate| service(estate));
    let names = &["a.example.com", "b.example.com"][..if seed.is_multiple_of(3) { 2 } else { 1 }];
    let planned = trial.plan(&format!("retire {}", names.join(" ")));
    let is_clear = planned.code == Some(0);
    if is_clear {
        assert_done(trial.start(|_| Cue::GoOn));
        expected.retain(|(name, _), _| !names.contains(&name.as_str()));
    } else {
        planned.exits(3).never_says("circle");
    }
    assert_eq!(trial.rig.sandbox.edit(|estate| service(estate)), expected, "{planned}");
    is_clear
}

fn try_seeds(count: u64) {
    let ran = try_each(&Vec::from_iter(0..count), retire).into_iter().filter(|ran| *ran).count();
    assert!(ran as u64 > count / 2, "only {ran} of {count} plans ran");
}

#[test]
fn retire_never_changes_what_serves_another_hostname() {
    try_seeds(4);
}

#[test]
#[ignore = "200 generated estates take a minute or two"]
fn retire_never_changes_what_serves_another_hostname_in_many_estates() {
    try_seeds(200);
}
