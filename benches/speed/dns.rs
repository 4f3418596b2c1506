//! A zone of 100,000 records (or `RECORDS`), with 20 ms added to each reply.

use std::time::{Duration, Instant};

use anyhow::Result;
use unmoor::sandbox::Estate;

use crate::{
    console::{self, Console, report_keys},
    measure::Bench,
};

pub fn run() -> Result<()> {
    let records = std::env::var("RECORDS").map_or(Ok(100_000), |count| count.parse())?;
    let mut estate = Estate::default();
    estate.zone("example.com").fill(records);
    let bench = Bench::new(estate, Duration::from_millis(20))?;
    let pages =
        || bench.sandbox.requests().iter().filter(|seen| seen.is("GET", "*/recordsets")).count();

    let began = Instant::now();
    let mut console = bench.console(&["records"])?;
    console.until(|screen| screen.contains("host-000000"))?;
    println!("  first rows: {:.0?}, with {} pages asked for", began.elapsed(), pages());
    // The SOA and the NS come on top.
    let all = (records + 2).to_string();
    console
        .until(|screen| screen.replace(',', "").contains(&all) && !screen.contains("loading"))?;
    println!("  {all} rows: {:.2?} in {} pages", began.elapsed(), pages());
    // The table is indexed in the background once it is whole.
    console.rest(Duration::from_secs(2));
    report(&mut console, "cursor move", "jjjjjjjjj", console::cursor)?;
    report(&mut console, "sort", "sssSsSsss", str::to_owned)?;
    console.press('/', console::filter)?;
    report(&mut console, "filter key", "host-0001", console::filter)?;
    println!("  peak memory: {} MiB (target 150 MiB)", console.peak_mib());
    drop(console);

    let swap = "replace record/example.com/host-000007.example.com/A --type CNAME --rdata www.example.com \
                --yes --allow-production";
    let before = pages();
    let cost = bench.cost(&Vec::from_iter(swap.split(' ')))?;
    println!("  replace: {cost}, and {} pages (target 0)", pages() - before);
    Ok(())
}

fn report<T: PartialEq>(
    console: &mut Console,
    what: &str,
    keys: &str,
    look: fn(&str) -> T,
) -> Result<()> {
    report_keys(what, keys.chars().map(|key| console.press(key, look)).collect::<Result<_>>()?);
    Ok(())
}
