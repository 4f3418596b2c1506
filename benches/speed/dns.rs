//! A zone of 100,000 records (or `RECORDS`), with 20 ms added to each reply.

use std::time::{Duration, Instant};

use anyhow::Result;
use unmoor::sandbox::Estate;

use crate::measure::{Bench, Console};

pub fn run() -> Result<()> {
    let records = std::env::var("RECORDS").map_or(Ok(100_000), |count| count.parse())?;
    let mut estate = Estate::default();
    estate.zone("example.com").fill(records);
    let bench = Bench::new(estate, Duration::from_millis(20))?;
    let pages = || bench.sandbox.requests().iter().filter(|seen| seen.is("GET", "*/recordsets")).count();

    let began = Instant::now();
    let mut console = bench.console(&["records"])?;
    console.until(|screen| screen.contains("host-000000"))?;
    println!("  first rows: {:.0?}, with {} pages asked for", began.elapsed(), pages());
    // The SOA and the NS come on top.
    let all = (records + 2).to_string();
    console.until(|screen| screen.replace(',', "").contains(&all) && !screen.contains("loading"))?;
    println!("  {all} rows: {:.2?} in {} pages", began.elapsed(), pages());
    // The table is indexed in the background once it is whole.
    std::thread::sleep(Duration::from_secs(1));
    report(&mut console, "cursor move", "jjjjjjjjj")?;
    report(&mut console, "sort", "sssSsSsss")?;
    console.press('/')?;
    report(&mut console, "filter key", "host-0001")?;
    console.peak_mib().inspect(|peak| println!("  peak memory: {peak} MiB (target 150 MiB)"));
    drop(console);

    let swap = "replace record/example.com/host-000007.example.com/A --type CNAME --rdata www.example.com \
                --yes --allow-production";
    let before = pages();
    let (took, requests) = bench.command(&Vec::from_iter(swap.split(' ')))?;
    println!(
        "  replace: {took:.2?} in {requests} requests, {} of them for pages (target 0)",
        pages() - before
    );
    Ok(())
}

fn report(console: &mut Console, what: &str, keys: &str) -> Result<()> {
    let mut times = Vec::new();
    for key in keys.chars() {
        // As fast as a person types, and no faster than frames are drawn.
        std::thread::sleep(Duration::from_millis(100));
        times.push(console.press(key)?);
    }
    times.sort();
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("  {what}: median {median:.1?}, worst {worst:.1?} (target 16 ms)");
    Ok(())
}
