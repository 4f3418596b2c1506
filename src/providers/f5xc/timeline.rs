//! The audit log. Its entries hold whole requests and replies, of which nothing is kept.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    VENDOR,
    client::Client,
    kinds,
    lists::Lists,
    object::{Class, Key, string},
    secrets,
};
use crate::{
    model::{ChainLinks, ChangeEntry, ChangeKind, ChangeState, Fault, Gap, Timeline, text},
    transport::{Incomplete, Request},
};

const LOGS: &str = "/api/data/namespaces";
const PAGE_SIZE: usize = 500;
const PAGE_LIMIT: usize = 10;
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60 + 60);

#[derive(Deserialize)]
struct Page {
    logs: Option<Vec<String>>,
    total_hits: Option<String>,
    scroll_id: Option<String>,
}

/// Whether a POST to this path only reads the log.
pub fn is_query(path: &str) -> bool {
    let rest = path.strip_prefix(LOGS).unwrap_or_default();
    matches!(
        Vec::from_iter(rest.split('/'))[..],
        ["", _, "audit_logs"] | ["", _, "audit_logs", "scroll"]
    )
}

pub async fn of_estate(lists: &Lists, since: Timestamp) -> Timeline {
    let (namespaces, gap) = lists.namespaces().await;
    let reads = namespaces.iter().map(|namespace| of_namespace(&lists.client, namespace, since));
    join_all(reads).await.into_iter().chain(gap.map(Timeline::unreadable)).collect()
}

pub async fn of_chain(client: &Client, links: &ChainLinks, since: Timestamp) -> Timeline {
    let keys = links.objects.iter().filter_map(|object| kinds::key(&object.address).ok());
    let namespaces: BTreeSet<_> =
        keys.filter(|key| !key.is_built_in()).map(|key| key.namespace).collect();
    let reads = namespaces.iter().map(|namespace| of_namespace(client, namespace, since));
    let mut timeline: Timeline = join_all(reads).await.into_iter().collect();
    timeline.changes.retain(|change| {
        links.objects.iter().any(|object| Some(&object.address) == change.address.as_ref())
    });
    timeline
}

async fn of_namespace(client: &Client, namespace: &str, since: Timestamp) -> Timeline {
    let mut timeline = Timeline::default();
    if let Err(fault) = read(client, namespace, since, &mut timeline.changes).await {
        let lost = format!("Not all changes in namespace {namespace} are known");
        let what = format_args!("{VENDOR}:{namespace}:audit-log");
        timeline.gaps.push(Gap::new(VENDOR, what, &lost, &fault));
    }
    timeline
}

async fn read(
    client: &Client,
    namespace: &str,
    since: Timestamp,
    changes: &mut Vec<ChangeEntry>,
) -> Result<(), Fault> {
    let post = |path: &[&str], body| Request::new(Method::POST, LOGS, path).json(&body);
    let oldest = crate::model::ago(KEPT_FOR);
    let mut request = post(
        &[namespace, "audit_logs"],
        json!({
            "namespace": namespace,
            "start_time": since.max(oldest).as_second().to_string(),
            "end_time": (Timestamp::now().as_second() + 1).to_string(),
            "query": r#"{method!="GET"}"#,
            "limit": PAGE_SIZE,
            "scroll": true,
        }),
    );
    let (mut count, mut total, mut unreadable) = (0, None, 0);
    for _ in 0..PAGE_LIMIT {
        let page: Page = client.api.get(request).await?;
        total = total.or(page.total_hits.and_then(|total| total.parse::<usize>().ok()));
        let logs = page.logs.unwrap_or_default();
        count += logs.len();
        for log in &logs {
            match serde_json::from_str::<Value>(log).ok().filter(|it| time(it).is_some()) {
                Some(log) => changes.extend(entry(&log, namespace)),
                None => unreadable += 1,
            }
        }
        let is_whole = total.is_some_and(|total| count >= total);
        match page.scroll_id.filter(|id| !id.is_empty() && !logs.is_empty() && !is_whole) {
            Some(id) => {
                let body = json!({"namespace": namespace, "scroll_id": id});
                request = post(&[namespace, "audit_logs", "scroll"], body);
            }
            None if total.is_some() && !is_whole => return Err(Incomplete::Short.into()),
            None if unreadable > 0 => {
                let some = text::count(unreadable, "entry");
                return Err(Fault::Failed(format!("{some} of the audit log cannot be read")));
            }
            None if since < oldest => {
                return Err(Fault::Failed("the audit log reaches back only 30 days".into()));
            }
            None => return Ok(()),
        }
    }
    Err(Fault::Failed("the audit log is too long to read; ask for a shorter time".into()))
}

fn time(log: &Value) -> Option<Timestamp> {
    string(log, "/time")?.parse().ok()
}

/// `None` for what changes no object, such as a login or a query.
fn entry(log: &Value, asked: &str) -> Option<ChangeEntry> {
    let path = string(log, "/req_path")?.split('?').next()?;
    let (base, path) = path.split_once("/namespaces/")?;
    let segments: Vec<_> = path.split('/').collect();
    let ([namespace, collection], rest) = segments.split_first_chunk()?;
    // The log of `system` may hold every namespace's entries.
    if *namespace != asked || base.ends_with("/data") || collection.ends_with("_logs") {
        return None;
    }
    let known = Class::referring().into_iter().find(|class| class.collection() == *collection);
    let class = known.unwrap_or_else(|| Class::Other(collection.trim_end_matches('s').into()));
    let (action, key) = match (string(log, "/method")?, rest) {
        ("POST", []) if class == Class::NamespaceList => {
            (ChangeKind::Edit, Some(Key::namespace_list(namespace)))
        }
        // Only the body names what is created.
        ("POST", []) if collection.ends_with('s') => (ChangeKind::Create, None),
        ("PUT", [name]) => (ChangeKind::Edit, Some(Key::new(class.clone(), namespace, name))),
        ("DELETE", [name]) => (ChangeKind::Delete, Some(Key::new(class.clone(), namespace, name))),
        _ => return None,
    };
    let code = &log["rsp_code"];
    let code = code.as_u64().or_else(|| code.as_str()?.parse().ok());
    let mut members = log.as_object()?.iter();
    let message = members.find(|(name, _)| name.ends_with("user_message"));
    let message = message.and_then(|(_, it)| it.as_str()).filter(|it| !it.is_empty());
    Some(ChangeEntry {
        at: time(log),
        address: key.as_ref().map(Key::address),
        name: key.map_or_else(|| format!("{} in {namespace}", class.kind()), |key| key.name),
        action: Some(action),
        by: string(log, "/user").map(Into::into),
        note: message.map(|message| text::shorten(&secrets::scrub(message), 200)),
        status: code.map(|code| code.to_string()),
        state: match code {
            Some(500..) => ChangeState::Unknown,
            Some(400..) => ChangeState::Failed,
            _ => ChangeState::Done,
        },
        ..ChangeEntry::default()
    })
}
