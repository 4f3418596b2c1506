//! A landscape of 10,000 Shoots.

use std::time::Duration;

use anyhow::Result;
use unmoor::sandbox::{Estate, gardener::shoot};

use crate::measure::{Bench, median};

const SHOOTS: usize = 10_000;

pub fn run() -> Result<()> {
    let mut estate = Estate::default();
    for n in 0..SHOOTS {
        estate.garden.add(shoot(&format!("garden-project-{:02}", n % 20), &format!("shoot-{n:05}")));
    }
    let bench = Bench::new(estate, Duration::ZERO)?;
    let first = median(|| bench.console_shows(&["shoots"], "shoot-00000"))?;
    println!("  first rows: {first:.1?}");
    let (all, kib) = median(|| bench.console_takes(&["shoots"], &format!("[{SHOOTS}]")))?;
    println!("  all {SHOOTS} in the console: {all:.2?}, peak memory {} MiB (target 75 MiB)", kib / 1024);
    let (took, requests) = median(|| bench.command(&["list", "shoots", "--json"]))?;
    println!("  list: {took:.2?} in {requests} requests");
    Ok(())
}
