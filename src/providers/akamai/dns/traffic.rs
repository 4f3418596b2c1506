//! Queries for a zone, from the Reporting API. No report counts a single record.

use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    model::{Fault, HOUR, Measurement, Reading, Sample, Window},
    transport::{Api, Request},
};

/// It comes with every product, unlike the report of totals by zone.
const REPORT: [&str; 4] = ["authoritative-dns-traffic-by-time", "versions", "6", "report-data"];
const RETENTION: Duration = Duration::from_secs(89 * 24 * 60 * 60);

#[derive(Deserialize)]
struct Report {
    metadata: Metadata,
    data: Vec<Bucket>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    start: Option<Timestamp>,
    end: Option<Timestamp>,
    /// Later data is not final.
    available_data_ends: Option<Timestamp>,
    row_count: Option<usize>,
}

#[derive(Deserialize)]
struct Bucket {
    startdatetime: Timestamp,
    /// Queries a second, or `N/A`.
    sum_hits: String,
}

/// Both ends must lie on the hour.
fn on_the_hour(at: Timestamp) -> Timestamp {
    Timestamp::from_second(at.as_second() - at.as_second().rem_euclid(3_600)).unwrap_or(at)
}

pub async fn measure(api: &Api, zone: &str, asked: Window) -> Result<Measurement, Fault> {
    let until = on_the_hour(asked.until);
    let an_hour_before = until.checked_sub(HOUR).unwrap_or(until);
    let since = on_the_hour(asked.at_most(RETENTION).since).min(an_hour_before);
    let request = Request::get("/reporting-api/v1/reports", &REPORT)
        .query("start", since)
        .query("end", until)
        .query("interval", "HOUR")
        .query("objectIds", zone)
        .query("metrics", "startdatetime,sum_hits");
    let Report { metadata, data } = api.get(request).await?;
    if metadata.row_count.is_some_and(|rows| rows > data.len()) {
        return Err(Fault::Failed("the report was cut short; ask about a shorter time".into()));
    }
    let window = Window {
        since: metadata.start.unwrap_or(since),
        until: metadata.available_data_ends.or(metadata.end).unwrap_or(until),
    };
    let mut samples = Vec::new();
    let mut has_holes = window.span().is_zero();
    for bucket in data {
        match bucket.sum_hits.parse::<f64>() {
            Ok(rate) if rate.is_finite() && rate >= 0.0 => {
                let count = (rate * HOUR.as_secs_f64()).round().max(rate.min(1.0).ceil()) as u64;
                samples.push(Sample { at: bucket.startdatetime, count, errors: None });
            }
            _ => has_holes |= bucket.startdatetime < window.until,
        }
    }
    let reading = match Reading::seen(samples, HOUR) {
        Some(seen) => seen,
        None if has_holes => {
            return Err(Fault::Failed("the report has no figure for part of that time".into()));
        }
        None => Reading::NoneReported,
    };
    Ok(Measurement { window, reading, unit: "query" })
}
