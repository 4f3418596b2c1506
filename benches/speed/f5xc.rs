//! A tenant of 50 namespaces with 20 policies and 20 load balancers each, and 100 ms added to each reply.

use std::time::Duration;

use anyhow::Result;
use unmoor::sandbox::Estate;

use crate::measure::{Bench, median};

pub fn run() -> Result<()> {
    let mut estate = Estate::default();
    estate.f5xc.fill(50, 20);
    let bench = Bench::new(estate, Duration::from_millis(100))?;
    for (what, words) in [
        ("1,001 policies", ["list", "service-policies"]),
        ("1,000 load balancers", ["list", "load-balancers"]),
        ("every user of a shared policy", ["show", "service-policy/shared/allow-all"]),
    ] {
        let cost = median(|| bench.cost(&words))?;
        println!("  {what}: {cost}");
    }
    Ok(())
}
