//! Following changes from where a list ended.

use std::time::{Duration, Instant};

use bytes::BytesMut;
use futures::{StreamExt, stream::FuturesUnordered};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{
    client::{self, Client},
    kind,
    list::{Bookmark, Position},
    shoot::Shoot,
};
use crate::model::{Found, News, Sink};

/// The server ends a watch after this long, so a longer silence is a dead connection.
const SPELL: Duration = Duration::from_secs(120);
const GRACE: Duration = Duration::from_secs(15);
/// etcd stores no object near this size.
const EVENT_LIMIT: usize = 16 << 20;

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Marker {
    metadata: Position,
}

/// Returns once any namespace can no longer be followed. The next list then says why, as a gap.
pub async fn follow(client: &Client, bookmarks: Vec<Bookmark>, sink: Sink<'_, News>) {
    let each = bookmarks.into_iter().map(|mut bookmark| async move {
        loop {
            let began = Instant::now();
            if spell(client, &mut bookmark, sink).await.is_none() {
                return;
            }
            tokio::time::sleep(client.garden.timing.seconds(1).saturating_sub(began.elapsed()))
                .await;
        }
    });
    each.collect::<FuturesUnordered<_>>().next().await;
}

/// One watch request. `Some` if the next may go on from the bookmark.
async fn spell(client: &Client, bookmark: &mut Bookmark, sink: Sink<'_, News>) -> Option<()> {
    let request = client::shoots(bookmark.namespace.as_deref())
        .query("watch", true)
        .query("resourceVersion", &bookmark.version)
        .query("allowWatchBookmarks", true)
        .query("timeoutSeconds", SPELL.as_secs());
    let (mut chunks, mut unread) = (client.api.stream(request).await.ok()?, BytesMut::new());
    while let Ok(Some(Ok(chunk))) = tokio::time::timeout(SPELL + GRACE, chunks.next()).await {
        unread.extend_from_slice(&chunk);
        while let Some(end) = unread.iter().position(|byte| *byte == b'\n') {
            hear(&unread.split_to(end + 1), bookmark, sink)?;
        }
        if unread.len() > EVENT_LIMIT {
            return None;
        }
    }
    Some(())
}

/// `None` for an `ERROR`, such as a bookmark that is too old, and for whatever cannot be read.
fn hear(line: &[u8], bookmark: &mut Bookmark, sink: Sink<'_, News>) -> Option<()> {
    if line.trim_ascii().is_empty() {
        return Some(());
    }
    let Event { kind, object } = serde_json::from_slice(line).ok()?;
    if kind == "BOOKMARK" {
        bookmark.version =
            serde_json::from_str::<Marker>(object.get()).ok()?.metadata.resource_version?;
        return Some(());
    }
    let shoot: Shoot = serde_json::from_str(object.get()).ok()?;
    sink(match kind {
        "ADDED" | "MODIFIED" => News::Found(Found::Rows(vec![kind::row(&shoot)])),
        "DELETED" => News::Gone(kind::address(&shoot)),
        _ => return None,
    });
    bookmark.version = shoot.metadata.resource_version;
    Some(())
}
