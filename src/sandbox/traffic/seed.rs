//! Gives the demo a week of traffic: a daily rhythm for all that is in use, and some exceptions.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use super::{CP_CODE, Source};
use crate::sandbox::akamai::edgeworkers::{Action, Status, Worker};
use crate::sandbox::akamai::properties::Referent;
use crate::sandbox::{Estate, Network, f5xc::POLICY};

/// Described in `assets/traffic.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    unseen_callers: Vec<u64>,
    bad_releases: Vec<(u64, String)>,
    fading_hostnames: Vec<(String, u64)>,
    zones: Vec<String>,
}

/// A moment in the last week, and the hits of something of average size around it.
struct Tick {
    ago: Duration,
    hits: u64,
}

/// Hourly, and for the last hour every five minutes.
fn ticks(now: Timestamp) -> Vec<Tick> {
    let minutes = (1..60).step_by(5).map(|ago| (ago, 5));
    let hours = (90..7 * 24 * 60).step_by(60).map(|ago| (ago, 60));
    let tick = |(ago, length): (u64, u64)| {
        let hour = (now.as_second().unsigned_abs() / 60 - ago) / 60 % 24;
        Tick { ago: Duration::from_secs(ago * 60), hits: length * (16 - hour.abs_diff(14)) }
    };
    minutes.chain(hours).map(tick).collect()
}

fn version_at(worker: &Worker, network: Network, at: Timestamp) -> Option<String> {
    let mut done = worker.history(Action::Activation).filter(|it| it.status == Status::Complete);
    done.rfind(|it| it.network == network && it.created <= at).map(|it| it.version.clone())
}

pub(in crate::sandbox) fn seed(estate: &mut Estate, text: &str) -> anyhow::Result<()> {
    let file: File = toml::from_str(text)?;
    let now = estate.clock.now();
    let ticks = ticks(now);
    let mut traffic = std::mem::take(&mut estate.traffic);

    for worker in estate.edgeworkers.workers.values() {
        let (id, network) = (worker.id, Network::Production);
        let users = estate.live_referrers(Referent::EdgeWorker(id));
        let size = match users.iter().any(|(_, on, _)| *on == network) {
            true => 20 + id % 90,
            false if file.unseen_callers.contains(&id) => 1,
            false => continue,
        };
        for tick in &ticks {
            let Some(version) = version_at(worker, network, now - tick.ago) else { continue };
            let count = size * tick.hits;
            let is_bad = file.bad_releases.contains(&(id, version.clone()));
            let errors = if is_bad { count * 2 / 5 } else { count / 50_000 };
            traffic.add(Source::EdgeWorker { id, network, version }, tick.ago, count, errors);
        }
    }

    let mut steady = Vec::new();
    for property in estate.properties.values() {
        for hostname in property.hostnames_on(Network::Production) {
            let name = hostname.name.clone();
            let fading = file.fading_hostnames.iter().find(|(fading, _)| *fading == name);
            let quiet_days = fading.map_or(0, |(_, days)| *days);
            steady.push((Source::Hostname { name, cp_code: CP_CODE }, quiet_days));
        }
    }
    steady.extend(file.zones.into_iter().map(|zone| (Source::Zone(zone), 0)));
    let tenant = &estate.f5xc;
    for id in tenant.objects.keys().filter(|id| id.kind == "http_loadbalancer") {
        let (namespace, name) = (id.namespace.clone(), id.name.clone());
        steady.push((Source::LoadBalancer { namespace, name }, 0));
    }
    for (namespace, list) in &tenant.namespaces {
        let holders = tenant.objects.iter().filter(|(id, _)| id.namespace == *namespace);
        let specs = holders.filter(|(id, _)| id.kind != POLICY).map(|(_, object)| &object.spec);
        let named: String = specs.chain(list.iter().flatten()).map(ToString::to_string).collect();
        let policies = tenant.objects.keys().filter(|id| id.kind == POLICY);
        for policy in policies.filter(|policy| named.contains(&format!("\"{}\"", policy.name))) {
            let source = Source::Policy { namespace: namespace.clone(), name: policy.name.clone() };
            steady.push((source, 0));
        }
    }
    for (size, (source, quiet_days)) in (40..).step_by(7).zip(steady) {
        for tick in ticks.iter().filter(|tick| tick.ago.as_secs() > quiet_days * 86_400) {
            traffic.add(source.clone(), tick.ago, size * tick.hits, 0);
        }
    }
    estate.traffic = traffic;
    Ok(())
}
