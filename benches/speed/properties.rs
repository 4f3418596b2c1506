//! 2,000 properties in six groups, of which 200 use an EdgeWorker, with 100 ms added to each reply.

use std::time::Duration;

use anyhow::Result;
use unmoor::sandbox::Estate;

use crate::measure::{Bench, median};

pub fn run() -> Result<()> {
    let bench = Bench::new(Estate::with_properties(2_000), Duration::from_millis(100))?;
    let cost = median(|| bench.cost(&["list", "properties", "--json"]))?;
    println!("  list: {cost} (target 30 requests)");
    let users = || bench.cost(&["show", "edgeworker/1", "--json"]);
    let cost = users()?;
    println!("  an EdgeWorker's users, cold: {cost}");
    let cost = median(users)?;
    println!("  an EdgeWorker's users, warm: {cost}");
    Ok(())
}
