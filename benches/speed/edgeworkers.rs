//! An account at its limit of 200 EdgeWorkers, with 100 ms added to each reply.

use std::time::Duration;

use anyhow::Result;
use unmoor::sandbox::Estate;

use crate::measure::{Bench, median};

pub fn run() -> Result<()> {
    let bench = Bench::new(Estate::with_edgeworkers(200), Duration::from_millis(100))?;
    let frame = median(|| bench.console_shows(&[], "Overview"))?;
    println!("  first frame: {frame:.1?} (target 100 ms)");
    let cost = median(|| bench.cost(&["list", "edgeworkers", "--json"]))?;
    println!("  live state of all: {cost}");
    Ok(())
}
