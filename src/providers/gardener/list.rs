//! The paged list: a small page to fill the screen, then large ones.

use std::collections::BTreeSet;

use futures::future::join_all;
use http::StatusCode;
use serde::Deserialize;

use super::{
    SOURCE,
    client::{self, Client},
    kind, namespaces,
    shoot::{Shoot, or_default},
};
use crate::{
    model::{Fault, Found, Gap, Sink},
    transport::{Incomplete, Pages},
};

const FIRST_PAGE: usize = 50;
/// Real Shoots are some 20 kB each, and a page is in memory whole.
const LATER_PAGES: usize = 500;
const PAGE_LIMIT: usize = 10_000;
const RESTART_LIMIT: usize = 2;

/// Where a watch takes over from a list.
pub struct Bookmark {
    pub namespace: Option<String>,
    pub version: String,
}

#[derive(Deserialize)]
struct Page {
    metadata: Position,
    #[serde(deserialize_with = "or_default")]
    items: Vec<Shoot>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    pub resource_version: Option<String>,
    #[serde(rename = "continue")]
    next: Option<String>,
}

pub fn gap(namespace: Option<&str>, fault: &Fault) -> Gap {
    match namespace {
        Some(it) => Gap::new(
            SOURCE,
            format_args!("shoots:{it}"),
            &format!("Shoots in {it} may be missing"),
            fault,
        ),
        None => Gap::new(SOURCE, "shoots", "Shoots may be missing", fault),
    }
}

/// Streams every Shoot that the caller may list. There are no bookmarks if another try may find more.
pub async fn all(client: &Client, sink: Sink<'_, Found>) -> Vec<Bookmark> {
    each(client, sink, &|_| {}).await
}

type Visitor<'a> = &'a (dyn Fn(&Shoot) + Send + Sync);

/// As [`all`], and shows each Shoot to `visit`.
pub async fn each(client: &Client, sink: Sink<'_, Found>, visit: Visitor<'_>) -> Vec<Bookmark> {
    let (mut namespaces, mut gaps) =
        (BTreeSet::from_iter(client.garden.namespaces.clone()), Vec::new());
    if namespaces.is_empty() {
        match list(client, None, sink, visit).await {
            Ok(bookmark) => return Vec::from_iter(bookmark),
            Err(Fault::Denied(_)) => {
                let (found, doubt) = namespaces::discover(client).await;
                namespaces = found;
                gaps.extend(doubt);
            }
            Err(failed) => gaps.push(gap(None, &failed)),
        }
    }
    let lists =
        join_all(namespaces.iter().map(|namespace| list(client, Some(namespace), sink, visit)))
            .await;
    let mut bookmarks = Vec::new();
    for (namespace, listed) in namespaces.iter().zip(lists) {
        match listed {
            Ok(bookmark) => bookmarks.push(bookmark),
            Err(fault) => gaps.push(gap(Some(namespace), &fault)),
        }
    }
    let is_settled = gaps.iter().all(Gap::is_denial);
    gaps.into_iter().map(Found::Gap).for_each(sink);
    bookmarks.into_iter().collect::<Option<_>>().filter(|_| is_settled).unwrap_or_default()
}

/// A list that had to start again has no bookmark: a watch would miss what went in between.
async fn list(
    client: &Client,
    namespace: Option<&str>,
    sink: Sink<'_, Found>,
    visit: Visitor<'_>,
) -> Result<Option<Bookmark>, Fault> {
    let (mut next, mut restarts) = (None::<String>, 0);
    let mut pages = Pages::up_to(PAGE_LIMIT);
    loop {
        let request = match &next {
            None => client::shoots(namespace).query("limit", FIRST_PAGE),
            Some(token) => {
                client::shoots(namespace).query("limit", LATER_PAGES).query("continue", token)
            }
        };
        let reply = client.read(request).await?;
        if reply.status == StatusCode::GONE && restarts < RESTART_LIMIT {
            next = None;
            restarts += 1;
            pages = Pages::up_to(PAGE_LIMIT);
            continue;
        }
        let Page { metadata, items } = client.api.success(reply)?.json()?;
        for shoot in &items {
            visit(shoot);
        }
        let rows: Vec<_> = items.iter().map(kind::row).collect();
        pages.add(rows.iter().map(|row| &row.address), None);
        sink(Found::Rows(rows));
        match metadata.next.filter(|token| !token.is_empty()) {
            None => {
                let bookmark = |version| Bookmark { namespace: namespace.map(Into::into), version };
                return Ok(metadata.resource_version.filter(|_| restarts == 0).map(bookmark));
            }
            token if token == next => return Err(Incomplete::Repeats.into()),
            token => next = token,
        }
        pages.check_progress()?;
    }
}
