//! 2,000 properties in six groups, of which 200 use an EdgeWorker, with 100 ms added to each reply.

use std::time::Duration;

use anyhow::Result;
use unmoor::sandbox::Estate;

use crate::measure::{Bench, median};

pub fn run() -> Result<()> {
    let bench = Bench::new(Estate::with_properties(2_000), Duration::from_millis(100))?;
    let (took, requests) = median(|| bench.command(&["list", "properties", "--json"]))?;
    println!("  list: {took:.2?} in {requests} requests (target 30 requests)");
    let users = || bench.command(&["show", "edgeworker/1", "--json"]);
    let (took, requests) = users()?;
    println!("  an EdgeWorker's users, cold: {took:.2?} in {requests} requests");
    let (took, requests) = median(users)?;
    println!("  an EdgeWorker's users, warm: {took:.2?} in {requests} requests");
    Ok(())
}
