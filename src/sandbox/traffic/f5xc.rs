//! F5's hit counters and access logs.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Source, Span, Traffic};

const LOG_RETENTION: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// With either end missing, the window is ten minutes.
fn span(body: &Value, now: Timestamp) -> Span {
    Span::parse(body["start_time"].as_str(), body["end_time"].as_str()).unwrap_or_else(|| {
        Span { start: Timestamp::UNIX_EPOCH, end: now }.within(Duration::from_secs(600), now)
    })
}

pub(in crate::sandbox) fn policy_hits(
    traffic: &Traffic,
    asked: &str,
    body: &Value,
    now: Timestamp,
) -> Value {
    let filters = || body["label_filter"].as_array().into_iter().flatten();
    let mut data = Vec::new();
    for source in traffic.bursts.keys() {
        let Source::Policy { namespace, name } = source else { continue };
        let passes = filters().all(|it| it["label"] != "POLICY" || it["value"] == **name);
        let hours = traffic.buckets(source, span(body, now), 3_600);
        if namespace == asked && passes && !hours.is_empty() {
            let point = |(hour, (count, _)): (i64, (u64, u64))| json!({"timestamp": hour, "value": count.to_string()});
            let metric: Vec<_> = hours.into_iter().map(point).collect();
            data.push(json!({"id": {"policy": name}, "metric": metric}));
        }
    }
    json!({"data": data, "step": "1h"})
}

pub(in crate::sandbox) fn access_logs(
    traffic: &Traffic,
    namespace: &str,
    body: &Value,
    now: Timestamp,
) -> Value {
    let query = body["query"].as_str().unwrap_or_default();
    let name = query.strip_prefix("{vh_name=\"ves-io-http-loadbalancer-");
    let name = name.and_then(|rest| rest.strip_suffix("\"}")).unwrap_or_default();
    let source = Source::LoadBalancer { namespace: namespace.into(), name: name.into() };
    let seconds = traffic.buckets(&source, span(body, now).within(LOG_RETENTION, now), 1);
    let total: u64 = seconds.values().map(|(count, _)| count).sum();
    let log = json!({"src_ip": "203.0.113.7", "req_path": "/account"}).to_string();
    json!({"logs": Vec::from_iter((total > 0).then_some(log)), "total_hits": total.to_string()})
}
