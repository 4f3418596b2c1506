//! A policy's hits, and a load balancer's requests.

use futures::future::{join_all, try_join_all};
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    client::Client,
    object::{Class, Key, Protocol, SHARED},
};
use crate::{
    model::{DAY, Fault, HOUR, Measurement, Reading, Sample, WEEK, Window, text},
    transport::Request,
};

const DATA: &str = "/api/data/namespaces";

/// Whether a POST to this path only reads.
pub fn is_query(path: &str) -> bool {
    let segments = path.strip_prefix(DATA).map(|rest| Vec::from_iter(rest.split('/').skip(2)));
    matches!(segments.as_deref(), Some(["service_policy", "hits"] | ["access_logs"]))
}

#[derive(Deserialize)]
struct Counters {
    data: Option<Vec<Series>>,
    step: Option<String>,
}

#[derive(Deserialize)]
struct Series {
    id: Labels,
    metric: Option<Vec<Point>>,
}

#[derive(Deserialize)]
struct Labels {
    policy: String,
}

#[derive(Deserialize)]
struct Point {
    timestamp: f64,
    value: String,
}

/// The logs themselves describe end users, and are never kept.
#[derive(Deserialize)]
struct Logs {
    total_hits: String,
}

pub async fn measure(client: &Client, key: &Key, window: Window) -> Result<Measurement, Fault> {
    match key.class {
        Class::Policy => policy(client, key, window).await,
        Class::LoadBalancer(Protocol::Http) => load_balancer(client, key, window).await,
        _ => Err(Fault::Failed("only HTTP load balancers have logs that can be counted".into())),
    }
}

fn query(namespace: &str, path: &[&str], window: Window, mut body: Value) -> Request {
    body["namespace"] = namespace.into();
    body["start_time"] = window.since.to_string().into();
    body["end_time"] = window.until.to_string().into();
    Request::new(Method::POST, DATA, &[&[namespace], path].concat()).json(&body)
}

fn count(text: &str) -> Result<u64, Fault> {
    let count = text.parse::<f64>().ok().filter(|count| count.is_finite() && *count >= 0.0);
    let count =
        count.ok_or_else(|| Fault::Failed("the reply has a count that is no number".into()));
    Ok(count?.ceil() as u64)
}

/// Hits are counted where they happen, so a shared policy's are in every namespace.
async fn policy(client: &Client, key: &Key, window: Window) -> Result<Measurement, Fault> {
    let mut namespaces = vec![key.namespace.clone()];
    let mut fault = None;
    if key.namespace == SHARED {
        let listed = client.namespaces().await;
        namespaces = listed.items;
        fault = listed.fault;
    }
    let reads: Vec<_> = namespaces.iter().map(|it| hits_in(client, key, it, window)).collect();
    let mut samples = Vec::new();
    let mut resolution = HOUR;
    for read in join_all(reads).await {
        match read {
            Ok((found, step)) => {
                samples.extend(found);
                resolution = resolution.max(step);
            }
            Err(failed) => fault = fault.or(Some(failed)),
        }
    }
    let silent = || {
        Fault::Failed("F5 lists no hit, and may not count a policy that no request matches".into())
    };
    let reading = Reading::seen(samples, resolution).ok_or_else(|| fault.unwrap_or_else(silent))?;
    Ok(Measurement { window, reading, unit: "hit" })
}

/// The samples in one namespace, and the step, which F5 may have widened.
async fn hits_in(
    client: &Client,
    key: &Key,
    namespace: &str,
    window: Window,
) -> Result<(Vec<Sample>, std::time::Duration), Fault> {
    let filter = json!({"label": "POLICY", "op": "EQ", "value": key.name});
    let body = json!({"step": "1h", "group_by": ["POLICY"], "label_filter": [filter]});
    let request = query(namespace, &["service_policy", "hits"], window, body);
    let Counters { data, step } = client.api.get(request).await?;
    let own = data.into_iter().flatten().filter(|series| series.id.policy == key.name);
    let mut samples = Vec::new();
    for point in own.flat_map(|series| series.metric).flatten() {
        let at = Timestamp::from_second(point.timestamp as i64)
            .map_err(|_| Fault::Failed("the reply has a time that is no time".into()))?;
        samples.push(Sample { at, count: count(&point.value)?, errors: None });
    }
    // Hits are listed by name alone.
    let elsewhere = if key.namespace == SHARED { namespace } else { SHARED };
    let namesake = Key::new(Class::Policy, elsewhere, &key.name);
    if !samples.is_empty() && namesake != *key && client.get(&namesake).await?.is_some() {
        return Err(Fault::Failed(format!(
            "its hits in {namespace} cannot be told from those of {}",
            namesake.address()
        )));
    }
    Ok((samples, step.and_then(|step| humantime::parse_duration(&step).ok()).unwrap_or(HOUR)))
}

/// The logs reach back a week, and F5's own tools read them a day at a time.
async fn load_balancer(client: &Client, key: &Key, asked: Window) -> Result<Measurement, Fault> {
    let window = asked.at_most(WEEK);
    let name = json!(format!("ves-io-http-loadbalancer-{}", key.name));
    let body = &json!({"limit": 1, "query": format!("{{vh_name={name}}}")});
    let mut reads = Vec::new();
    let mut rest = window;
    while !text::elapsed(rest.since, rest.until).is_zero() {
        let day = rest.at_most(DAY);
        rest.until = day.since;
        reads.push(async move {
            let request = query(&key.namespace, &["access_logs"], day, body.clone());
            let logs: Logs = client.api.get(request).await?;
            Ok::<_, Fault>(Sample { at: day.since, count: count(&logs.total_hits)?, errors: None })
        });
    }
    let reading = Reading::seen(try_join_all(reads).await?, DAY).unwrap_or(Reading::NoneReported);
    Ok(Measurement { window, reading, unit: "logged request" })
}
