//! A large estate and one a tenth of its size, with 20 ms added to each reply and the pacing lifted.

use std::time::{Duration, Instant};

use anyhow::Result;
use unmoor::sandbox::{
    Estate, Network,
    akamai::{cloudlets::Family, properties::Referent},
};

use crate::{
    console::{self, Console, report_keys},
    measure::Bench,
};

/// For each EdgeWorker: ten properties, five cloudlets, 500 records and ten service policies.
/// Every tenth EdgeWorker and cloudlet is an orphan, and each property has its CNAME.
fn estate(edgeworkers: u64) -> Estate {
    let mut estate = Estate::default();
    let (cloudlets, properties) = (edgeworkers * 5, edgeworkers * 10);
    for id in 1..=edgeworkers {
        let name = format!("worker-{id:03}");
        estate.add_edgeworker(id, &name).live(Network::Staging, "1").live(Network::Production, "1");
    }
    for id in 1..=cloudlets {
        let mut policy = estate.policy(Family::Shared, id, &format!("policy_{id}"));
        policy.versions(1).live(Network::Staging, 1).live(Network::Production, 1);
    }
    for id in 1..=properties {
        let name = format!("site-{id:04}.example.com");
        let (edge, is_user) = (format!("{name}.edgekey.net"), id % 10 != 0);
        let property = estate.property(id, &name);
        property.version(&Vec::from_iter((is_user && id <= edgeworkers).then_some(id)));
        if is_user && id <= cloudlets {
            property.using(Referent::SharedCloudlet(id));
        }
        property.hostname(&name, &edge).live_on_both();
        estate.zone("example.com").set(&name, "CNAME", 300, &[&format!("{edge}.")]);
    }
    estate.zone("example.com").fill((edgeworkers * 500 - properties) as usize);
    estate.f5xc.fill(edgeworkers as usize / 4, 40);
    estate
}

pub fn run() -> Result<()> {
    for edgeworkers in [20, 200] {
        println!(" {edgeworkers} EdgeWorkers and {} records", edgeworkers * 500);
        let mut bench = Bench::new(estate(edgeworkers), Duration::from_millis(20))?;
        bench.variables.push(("UNMOOR_TIME_SCALE".into(), "0.001".into()));
        scan(&bench)?;
        bench.clear_cache()?;
        println!("  findings: {}", bench.cost(&["findings", "--json"])?);
        println!("  findings again: {}", bench.cost(&["findings", "--json"])?);

        bench.clear_cache()?;
        let targets: Vec<_> = (1..=edgeworkers).map(|id| format!("edgeworker/{id}")).collect();
        let mut words = vec!["delete", "--detach", "--notify", "ops@example.com", "--dry-run"];
        words.extend(targets.iter().map(String::as_str));
        println!("  a plan to detach and delete every EdgeWorker: {}", bench.cost(&words)?);
    }
    Ok(())
}

/// The records are the largest table, and the header speaks for the whole estate.
fn scan(bench: &Bench) -> Result<()> {
    let is_scanning =
        |screen: &str| screen.lines().next().is_some_and(|header| header.contains("loading"));
    let (began, mut console) = (Instant::now(), bench.console(&["records"])?);
    console.until(|screen| console::cursor(screen).is_some())?;
    let mut times = Vec::new();
    while is_scanning(&console.screen()) {
        times.extend(browse(&mut console)?);
    }
    let (took, requests) = (began.elapsed(), bench.sandbox.requests().len());
    let (cpu, mib) = (console.cpu_time(), console.peak_mib());
    println!(
        "  full scan in the console: {took:.1?} ({cpu:.1?} of CPU), {requests} requests, {mib} MiB"
    );
    report_keys("keys during it", times);

    console.rest(Duration::from_secs(2));
    let before = console.bytes;
    console.rest(Duration::from_secs(10));
    let idle = console.bytes;
    console.press('j', console::cursor)?;
    console.rest(Duration::from_millis(200));
    println!(
        "  bytes sent: {} in 10 idle seconds, {} for a cursor move",
        idle - before,
        console.bytes - idle
    );
    drop(console);

    let warm = crate::measure::median(|| bench.console_shows(&["records"], "cached"))?;
    println!("  warm start: {warm:.0?} (target 200 ms)");
    Ok(())
}

/// Down and up again, and a filter typed and cleared.
fn browse(console: &mut Console) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    for key in "jjkk".chars() {
        times.push(console.press(key, console::cursor)?);
    }
    for key in "/ho\x1b".chars() {
        times.push(console.press(key, console::filter)?);
    }
    Ok(times)
}
