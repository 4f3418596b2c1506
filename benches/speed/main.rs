//! Speed and memory against the sandbox. `cargo bench -- NAME` runs those whose name contains NAME.

mod cloudlets;
mod console;
mod dns;
mod edgeworkers;
mod f5xc;
mod measure;
mod properties;
mod scale;
mod terraform;

use anyhow::Result;

type Benchmark = (&'static str, fn() -> Result<()>);

const BENCHMARKS: &[Benchmark] = &[
    ("cloudlets", cloudlets::run),
    ("dns", dns::run),
    ("edgeworkers", edgeworkers::run),
    ("properties", properties::run),
    ("scale", scale::run),
    ("terraform", terraform::run),
    ("f5xc", f5xc::run),
];

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|word| name.contains(word)) {
            println!("{name}");
            run()?;
        }
    }
    Ok(())
}
