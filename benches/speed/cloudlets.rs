//! 500 legacy and 2,000 shared policies, with 100 ms added to each reply.

use std::time::Duration;

use anyhow::Result;
use unmoor::sandbox::{Estate, Network, akamai::cloudlets::Family};

use crate::measure::{Bench, median};

pub fn run() -> Result<()> {
    let mut estate = Estate::default();
    estate.property(1, "www.example.com").version(&[]).live(Network::Production);
    for (family, count) in [(Family::Legacy, 500), (Family::Shared, 2000)] {
        for id in 1..=count {
            estate
                .policy(family, id, &format!("policy_{id}"))
                .versions(2)
                .serving(1)
                .live(Network::Production, 1);
        }
    }
    let bench = Bench::new(estate, Duration::from_millis(100))?;
    let cost = median(|| bench.cost(&["list", "cloudlets", "--json"]))?;
    println!("  live state of all: {cost}");
    Ok(())
}
