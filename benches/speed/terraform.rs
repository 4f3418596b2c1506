//! A 100 MB state, and the rules over 100,000 objects.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::json;
use unmoor::{
    app::{App, Depth, Environment, Flags},
    sandbox::Estate,
};

use crate::measure::{Bench, median};

const RECORDS: usize = 100_000;

/// One resource with an instance for each record, which is the layout that streams worst.
fn write_state(path: &Path) -> Result<()> {
    let mut out = BufWriter::new(File::create(path)?);
    write!(
        out,
        r#"{{"version":4,"resources":[{{"mode":"managed","type":"akamai_dns_record","name":"r","instances":["#
    )?;
    for n in 0..RECORDS {
        let name = format!("host-{n:06}.example.com");
        let mut attributes = json!({ "id": format!("example.com#{name}#A"), "zone": "example.com", "name": name,
            "recordtype": "A", "ttl": 300, "target": [format!("198.51.100.{}", n % 254 + 1)] });
        (0..40).for_each(|unused| attributes[format!("attribute_{unused}")] = json!(null));
        let instance = json!({ "index_key": name, "schema_version": 0, "attributes": attributes });
        write!(out, "{}{instance}", if n == 0 { "" } else { ",\n" })?;
    }
    Ok(write!(out, "]}}]}}")?)
}

pub fn run() -> Result<()> {
    let mut estate = Estate::default();
    estate.zone("example.com").fill(RECORDS);
    let bench = Bench::new(estate, Duration::ZERO)?;
    let state = bench.dir.path().join("large.tfstate");
    write_state(&state)?;
    let megabytes = state.metadata()?.len() / 1_000_000;
    // The console reads its states before its first frame.
    let (took, memory) =
        median(|| bench.console_takes(&["--tfstate", &state.to_string_lossy()], "Overview"))?;
    println!("  a state of {megabytes} MB: {took:.2?}, {memory} MiB (targets 2 s, 100 MiB)");

    let flags = Flags {
        tfstate: vec![state],
        state_dir: Some(bench.dir.path().join("state")),
        ..Flags::default()
    };
    let app = App::open(flags, Environment::isolated(bench.variables.clone()))?;

    let inventory =
        tokio::runtime::Runtime::new()?.block_on(app.inventory(&app.estate(), Depth::Users))?;
    ensure!(inventory.all_rows().count() >= RECORDS, "the scan is incomplete");
    let took = median(|| {
        let began = Instant::now();
        ensure!(app.findings_in(&inventory).gaps.is_empty(), "a gap cut the rules short");
        Ok(began.elapsed())
    })?;
    println!("  every rule over {RECORDS} objects, all of them owned: {took:.1?} (target 1 s)");
    Ok(())
}
