//! How often an EdgeWorker's handlers ran, from its execution status report.

use std::{collections::BTreeMap, time::Duration};

use futures::future::join_all;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{client::Client, kinds::select};
use crate::{
    model::{Address, Fault, Measurement, Network, Reading, Sample, Traffic, Window},
    providers::akamai::wire_name,
    transport::Request,
};

/// Counts by handler, version, status and time. The totals of report 1 may leave some runs out.
const STATUS_REPORT: &str = "3";
const BUCKET: Duration = Duration::from_secs(5 * 60);
/// A handler that the bundle lacks neither succeeds nor fails, yet something called it.
const NOT_ERRORS: [&str; 2] = ["success", "unimplementedEventHandler"];

#[derive(Deserialize)]
struct Report {
    start: Option<Timestamp>,
    end: Option<Timestamp>,
    #[serde(default)]
    unavailable: bool,
    #[serde(default)]
    data: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Worker {
    edge_worker_id: u64,
    /// By handler.
    data: BTreeMap<String, Vec<Bucket>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Bucket {
    start_date_time: Timestamp,
    edge_worker_version: Option<String>,
    status: String,
    invocations: u64,
}

/// Rows never name a network, so each is asked about apart.
pub async fn of(
    client: &Client,
    object: &Address,
    only: Option<Network>,
    window: Window,
) -> Vec<Traffic> {
    let mut reads = Vec::new();
    for network in Network::BOTH.into_iter().filter(|it| only.is_none_or(|only| only == *it)) {
        reads.push(async move {
            let measured = measure(client, object, network, window).await;
            Traffic::new(object.clone().into(), Some(network), window, measured)
        });
    }
    join_all(reads).await
}

/// Asks for all versions, so that those of one EdgeWorker share a request.
async fn measure(
    client: &Client,
    object: &Address,
    network: Network,
    asked: Window,
) -> Result<Measurement, Fault> {
    let (id, version) = select(object)?;
    let request = Request::get("/edgeworkers/v1", &["reports", STATUS_REPORT])
        .query("edgeWorker", id)
        .query("network", wire_name(network))
        .query("start", asked.since)
        .query("end", asked.until);
    let reply = client.0.raw(request).await?;
    let report: Report = reply.json()?;
    if report.unavailable {
        return Err(Fault::Failed("Akamai says that the report is unavailable; try later".into()));
    }
    let is_empty = report.data.as_object().is_some_and(|members| members.is_empty());
    let workers: Vec<Worker> = if is_empty { Vec::new() } else { reply.member("data")? };
    if workers.iter().any(|worker| worker.edge_worker_id != id) {
        return Err(Fault::Failed("the report is about another EdgeWorker".into()));
    }
    let is_asked = |bucket: &Bucket| version.is_none() || bucket.edge_worker_version == version;
    let sample = |bucket: Bucket| Sample {
        at: bucket.start_date_time,
        count: bucket.invocations,
        errors: Some(if NOT_ERRORS.contains(&&*bucket.status) { 0 } else { bucket.invocations }),
    };
    let buckets = workers.into_iter().flat_map(|worker| worker.data.into_values()).flatten();
    let samples = buckets.filter(is_asked).map(sample).collect();
    Ok(Measurement {
        window: Window {
            since: report.start.unwrap_or(asked.since),
            until: report.end.unwrap_or(asked.until),
        },
        reading: Reading::seen(samples, BUCKET).unwrap_or(Reading::NoneReported),
        unit: "handler run",
    })
}
