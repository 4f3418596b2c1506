//! Bulk search, which covers the active and latest versions of the whole account in one request.

use std::{
    collections::HashMap,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use http::Method;
use serde_json::{Value, json};

use super::{
    Properties,
    client::request,
    kinds::Id,
    wire::{Entry, Hit, Phase, Search},
};
use crate::model::{Fault, Network};

/// Every tree has a name.
const EVERYTHING: &str = "$.name";
/// In real time.
const PATIENCE: Duration = Duration::from_secs(10 * 60);
/// The synchronous form is meant for small batches. Akamai names no size.
const MOST_FOR_SYNCHRONOUS: usize = 1_000;

/// The status of every active and latest version that bulk search covers.
pub struct Census(HashMap<Id, Vec<Hit>>);

impl Census {
    pub fn covers(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    /// The versions that are on their way on to a network or off it.
    pub fn pending(&self, id: Id, network: Network) -> impl Iterator<Item = &Hit> {
        let hits = self.0.get(&id).into_iter().flatten();
        hits.filter(move |hit| Phase::of(hit.status(network)).is_open())
    }

    pub fn in_flight(&self) -> impl Iterator<Item = Id> {
        let is_busy =
            |id: &Id| Network::BOTH.iter().any(|on| self.pending(*id, *on).next().is_some());
        self.0.keys().copied().filter(is_busy)
    }

    /// Whether the entry's activation history must be read: something is pending, or the listing
    /// and bulk search disagree on what is live.
    pub fn doubts(&self, entry: &Entry) -> bool {
        let Some(hits) = self.0.get(&entry.id) else { return false };
        Network::BOTH.into_iter().any(|network| {
            let active =
                hits.iter().find(|hit| hit.status(network) == "ACTIVE").and_then(Hit::version);
            active != entry.listed_on(network) || self.pending(entry.id, network).next().is_some()
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.0.keys().copied()
    }
}

fn query(path: &str) -> Value {
    json!({"bulkSearchQuery": {"syntax": "JSONPATH", "match": path}})
}

/// Searches for every rule tree. An empty result means that bulk search cannot be trusted.
pub(super) async fn take_census(api: &Properties) -> Result<Census, Fault> {
    let mut census = HashMap::<_, Vec<_>>::new();
    for hit in matching(api, EVERYTHING).await? {
        census.entry(hit.id).or_default().push(hit);
    }
    if census.is_empty() {
        return Err(Fault::Failed("bulk search found no rule tree at all".into()));
    }
    Ok(Census(census))
}

/// The active and latest versions whose tree matches a JSONPath.
pub(super) async fn matching(api: &Properties, path: &str) -> Result<Vec<Hit>, Fault> {
    search_by(api, query(path)).await
}

/// The active and latest versions that have a `hostname` or an `edgeHostname`.
pub(super) async fn versions_with(
    api: &Properties,
    member: &str,
    name: &str,
) -> Result<Vec<Hit>, Fault> {
    let search = request(Method::POST, &["search", "find-by-value"]);
    api.list(search.json(&json!({member: name})), "versions").await
}

/// The versions of every include, which a plain search may leave out.
pub(super) async fn in_includes(api: &Properties) -> Result<Vec<Hit>, Fault> {
    let mut body = query(EVERYTHING);
    body["propertyType"] = "INCLUDE".into();
    search_by(api, body).await
}

async fn search_by(api: &Properties, body: Value) -> Result<Vec<Hit>, Fault> {
    let read = async {
        let search = run_search(api, &body).await?;
        match search.search_target_status.as_str() {
            "COMPLETE" => Ok(search.results),
            status => Err(Fault::Failed(format!("bulk search ended as {status}"))),
        }
    };
    let searches = &api.shared.cache.searches;
    searches.get(body.to_string(), api.asker.access, api.asker.own(), read).await
}

/// The synchronous form takes one request, so it is used until it proves too slow.
async fn run_search(api: &Properties, body: &Value) -> Result<Search, Fault> {
    let is_slow = &api.shared.search_is_slow;
    if !is_slow.load(Ordering::Relaxed) && api.shared.directory.len() <= MOST_FOR_SYNCHRONOUS {
        let at_once = request(Method::POST, &["bulk", "rules-search-requests-synch"]);
        // A read fails only after time-outs or server errors.
        match api.api.read(at_once.json(body)).await {
            Ok(reply) => return api.api.success(reply)?.json(),
            Err(_) => is_slow.store(true, Ordering::Relaxed),
        }
    }
    run_search_job(api, body).await
}

async fn run_search_job(api: &Properties, body: &Value) -> Result<Search, Fault> {
    let submit = request(Method::POST, &["bulk", "rules-search-requests"]).json(body);
    let link: String = api.api.raw(submit).await?.member("bulkSearchLink")?;
    let path = link.split('?').next().unwrap_or_default();
    let id = path.rsplit('/').next().unwrap_or_default();
    let timing = api.shared.timing;
    let began = Instant::now();
    while began.elapsed() < timing.of(PATIENCE) {
        tokio::time::sleep(timing.poll_after(began.elapsed())).await;
        let poll = request(Method::GET, &["bulk", "rules-search-requests", id]);
        let search: Search = api.api.get(poll).await?;
        if !["PENDING", "SUBMITTED", "IN_PROGRESS"].contains(&&*search.search_target_status) {
            return Ok(search);
        }
    }
    Err(Fault::Failed("bulk search did not finish in ten minutes".into()))
}
