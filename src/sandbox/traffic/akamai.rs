//! The EdgeWorkers' status report, and both versions of the Reporting API.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Source, Span};
use crate::sandbox::message::Answer;
use crate::sandbox::time::stamp;
use crate::sandbox::{Estate, Network, Reply, Request};

const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;

fn problem(status: u16, kind: &str, detail: &str) -> Reply {
    let body = json!({"type": kind, "title": "The report cannot be made", "status": status, "detail": detail});
    Reply::of_problem(status, &body)
}

fn bad_request(detail: &str) -> Reply {
    problem(400, "/reporting-api/error-types/bad-request", detail)
}

fn forbid(estate: &Estate, objects: &[&str]) -> Result<(), Reply> {
    match objects.iter().find(|object| estate.traffic.forbidden.contains(**object)) {
        Some(object) => Err(problem(
            403,
            "/reporting-api/error-types/unauthorized-objects",
            &format!("Some of the requested objects are unauthorized: [{object}]"),
        )),
        None => Ok(()),
    }
}

fn span(request: &Request) -> Result<Span, Reply> {
    Span::parse(request.parameter("start").as_deref(), request.parameter("end").as_deref())
        .ok_or_else(|| bad_request("The start and the end must be times, in that order."))
}

fn time(second: i64) -> String {
    stamp(Timestamp::from_second(second).unwrap_or_default())
}

/// `GET /edgeworkers/v1/reports/3`. An id that does not exist looks like an idle one.
pub(in crate::sandbox) fn edgeworker_statuses(estate: &Estate, request: &Request) -> Answer {
    let traffic = &estate.traffic;
    let mut span = span(request)?;
    if let Some(retention) = traffic.quirks.edgeworker_retention {
        span = span.within(retention, span.end);
    }
    let asked = request.parameter("edgeWorker").unwrap_or_default();
    let (asked_id, asked_version) = asked.split_once('-').unwrap_or((&asked, ""));
    let asked_id: u64 = asked_id.parse().map_err(|_| bad_request("The edgeWorker is invalid."))?;
    let asked_network: Option<Network> =
        serde_json::from_value(json!(request.parameter("network")))
            .map_err(|_| bad_request("The network must be STAGING or PRODUCTION."))?;
    let mut rows = Vec::new();
    for source in traffic.bursts.keys() {
        let Source::EdgeWorker { id, network, version } = source else { continue };
        if *id != asked_id
            || asked_network.is_some_and(|asked| asked != *network)
            || !["", version].contains(&asked_version)
        {
            continue;
        }
        for (second, (count, errors)) in traffic.buckets(source, span, 300) {
            for (status, count) in [("success", count - errors), ("executionError", errors)] {
                if count > 0 && request.parameter("status").is_none_or(|only| only == status) {
                    rows.push(json!({
                        "startDateTime": time(second),
                        "edgeWorkerVersion": version,
                        "status": status,
                        "invocations": count,
                    }));
                }
            }
        }
    }
    let mut body = json!({
        "reportId": 3,
        "name": "Execution statuses by EdgeWorker ID and event handler",
        "start": stamp(span.start),
        "end": stamp(span.end),
        "data": if traffic.quirks.empty_data_is_object { json!({}) } else { json!([]) },
    });
    if traffic.quirks.edgeworker_reports_unavailable {
        body["unavailable"] = true.into();
    } else if !rows.is_empty() {
        body["data"] = json!([{"edgeWorkerId": asked_id, "data": {"onClientRequest": rows}}]);
    }
    Ok(Reply::of_json(200, &body))
}

/// `path` is what follows `/reporting-api`.
pub(in crate::sandbox) fn report(estate: &Estate, request: &Request, path: &[&str]) -> Answer {
    match (request.method.as_str(), path) {
        ("POST", ["v2", "reports", "delivery", "traffic", "current", "data"]) => {
            by_hostname(estate, request)
        }
        (
            "GET",
            ["v1", "reports", "authoritative-dns-traffic-by-time", "versions", "6", "report-data"],
        ) => by_time(estate, request),
        _ => Err(problem(404, "/reporting-api/error-types/not-found", "There is no such report.")),
    }
}

/// Without a filter, a forbidden CP code's rows are merely left out.
fn by_hostname(estate: &Estate, request: &Request) -> Answer {
    let (traffic, body) = (&estate.traffic, request.json());
    let span = span(request)?;
    if span.end.as_second() - span.start.as_second() > 90 * DAY {
        return Err(bad_request("The date range exceeds 90 days."));
    }
    if body["dimensions"] != json!(["hostname", "cpcode", "time1day"]) {
        return Err(bad_request("The sandbox imitates no other dimensions."));
    }
    let filters = body["filters"].as_array().into_iter().flatten();
    let filters = filters.filter(|filter| filter["dimensionName"] == "cpcode");
    let codes = filters.flat_map(|filter| filter["expressions"].as_array()).flatten();
    let codes: Vec<_> = codes.filter_map(Value::as_str).collect();
    forbid(estate, &codes)?;
    let mut rows = Vec::new();
    for source in traffic.bursts.keys() {
        let Source::Hostname { name, cp_code } = source else { continue };
        let code = cp_code.to_string();
        if (codes.is_empty() || codes.contains(&&*code)) && !traffic.forbidden.contains(&code) {
            for (day, (count, _)) in traffic.buckets(source, span, DAY) {
                rows.push(json!({"hostname": name, "cpcode": cp_code, "time1day": day, "edgeHitsSum": count}));
            }
        }
    }
    rows.sort_by_key(|row| Reverse(row["edgeHitsSum"].as_u64()));
    let asked = body["limit"].as_u64().map_or(50_000, |limit| limit as usize);
    let limit = traffic.quirks.most_rows.map_or(asked, |most| most.min(asked));
    rows.truncate(limit);
    let metadata = json!({"name": "delivery/traffic/current", "start": stamp(span.start), "end": stamp(span.end), "limit": limit});
    Ok(Reply::of_json(200, &json!({"metadata": metadata, "data": rows})))
}

/// Every hour has a row, and every value is a string.
fn by_time(estate: &Estate, request: &Request) -> Answer {
    let traffic = &estate.traffic;
    let span = span(request)?;
    let (start, end) = (span.start.as_second(), span.end.as_second());
    if request.parameter("interval").as_deref() != Some("HOUR")
        || start % HOUR != 0
        || end % HOUR != 0
    {
        return Err(bad_request("The start and the end must lie on the interval's boundaries."));
    }
    if end - start > 90 * DAY {
        return Err(bad_request("The data is kept for 90 days."));
    }
    let zone = request.parameter("objectIds").unwrap_or_default();
    forbid(estate, &[&zone])?;
    let hours = traffic.buckets(&Source::Zone(zone.clone()), span, HOUR);
    let row = |hour| {
        let rate = match hours.get(&hour) {
            Some((count, _)) => (*count as f64 / HOUR as f64).to_string(),
            None if traffic.quirks.idle_hours_have_no_figure => "N/A".into(),
            None => "0".into(),
        };
        json!({"startdatetime": time(hour), "sum_hits": rate})
    };
    let rows: Vec<_> = (start..end).step_by(HOUR as usize).map(row).collect();
    let metadata = json!({
        "name": "authoritative-dns-traffic-by-time",
        "version": "6",
        "start": time(start),
        "end": time(end),
        "interval": "HOUR",
        "availableDataEnds": null,
        "rowCount": rows.len(),
        "objectIds": [zone],
    });
    Ok(Reply::of_json(200, &json!({"metadata": metadata, "data": rows, "summaryStatistics": {}})))
}
