//! Shoots that were created, deleted or maintained. A reconciliation runs every hour, and is no change.

use std::sync::{Mutex, PoisonError};

use futures::future::join_all;
use jiff::Timestamp;
use serde::Deserialize;

use super::{
    SOURCE,
    client::Client,
    kind::{self, SHOOTS},
    list,
    shoot::{Deletion, Shoot, or_default},
};
use crate::{
    model::{
        Address, ChainLinks, ChangeEntry, ChangeKind, ChangeState, Fault, Found, Gap, Subject,
        Timeline,
    },
    transport::Request,
};

#[derive(Deserialize)]
struct Events {
    #[serde(deserialize_with = "or_default")]
    items: Vec<Event>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    reason: String,
    regarding: Regarding,
    event_time: Option<Timestamp>,
    deprecated_last_timestamp: Option<Timestamp>,
    series: Option<Series>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Regarding {
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    last_observed_time: Option<Timestamp>,
}

pub async fn of_estate(client: &Client, since: Timestamp) -> Timeline {
    let timeline = Mutex::new(Timeline::default());
    let lock = || timeline.lock().unwrap_or_else(PoisonError::into_inner);
    let on_gap = |found| {
        if let Found::Gap(gap) = found {
            lock().gaps.push(gap);
        }
    };
    let on_shoot = |shoot: &Shoot| {
        let mut timeline = lock();
        // A list that expires starts again.
        for change in changes(shoot).into_iter().filter(|change| change.is_since(since)) {
            if !timeline.changes.contains(&change) {
                timeline.changes.push(change);
            }
        }
    };
    let listed = list::each(client, &on_gap, &on_shoot).await;
    let gone = join_all(listed.iter().map(|it| gone(client, it.namespace.as_deref()))).await;
    let mut timeline = timeline.into_inner().unwrap_or_else(PoisonError::into_inner);
    let gone: Timeline = gone.into_iter().collect();
    for deletion in gone.changes {
        let is_known =
            |it: &ChangeEntry| it.address == deletion.address && it.action == deletion.action;
        if !timeline.changes.iter().any(is_known) {
            timeline.changes.push(deletion);
        }
    }
    timeline.gaps.extend(gone.gaps);
    timeline
        .notices
        .push("A Shoot that is gone shows only while its events last, an hour by default".into());
    timeline
}

pub async fn of_chain(client: &Client, links: &ChainLinks) -> Timeline {
    let read = async |Subject { address, .. }: &Subject| match client.shoot(address).await {
        Ok(shoot) => Timeline::of(shoot.iter().flat_map(changes).collect()),
        Err(fault) => {
            let lost = format!("The changes of {address} are unknown");
            Timeline::unreadable(Gap::in_object(SOURCE, address, "history", &lost, &fault))
        }
    };
    let shoots = links.objects.iter().filter(|it| it.address.prefix() == SHOOTS.prefix);
    let reads: Vec<_> = shoots.map(read).collect();
    join_all(reads).await.into_iter().collect()
}

/// No field says who deleted a Shoot; whoever confirmed it need not have.
fn changes(shoot: &Shoot) -> Vec<ChangeEntry> {
    let (metadata, last) = (&shoot.metadata, shoot.status.last_operation.as_ref());
    let subject = Subject::new(kind::address(shoot), &metadata.name);
    let creation = last.filter(|last| last.kind == "Create");
    let mut changes = vec![ChangeEntry {
        by: metadata.annotations.created_by.clone(),
        status: creation.map(|creation| creation.state.clone()),
        state: creation.map_or(ChangeState::Done, |creation| state(&creation.state)),
        ..ChangeEntry::new(&subject, ChangeKind::Create, metadata.creation_timestamp)
    }];
    if let Some(maintenance) = &shoot.status.last_maintenance {
        changes.push(ChangeEntry {
            note: Some(format!("maintenance: {}", maintenance.description)),
            status: Some(maintenance.state.clone()),
            state: state(&maintenance.state),
            ..ChangeEntry::new(&subject, ChangeKind::Edit, maintenance.triggered_time)
        });
    }
    if let Some(deletion) = shoot.deletion() {
        let has_failed = matches!(deletion, Deletion::Failed(_));
        changes.push(ChangeEntry {
            note: metadata.annotations.confirmed_by.as_ref().map(|by| format!("confirmed by {by}")),
            status: last.filter(|last| last.kind == "Delete").map(|last| last.state.clone()),
            state: if has_failed { ChangeState::Failed } else { ChangeState::InFlight },
            ..ChangeEntry::new(&subject, ChangeKind::Delete, metadata.deletion_timestamp)
        });
    }
    changes
}

fn state(word: &str) -> ChangeState {
    match word {
        "Succeeded" => ChangeState::Done,
        "Pending" | "Processing" | "Error" => ChangeState::InFlight,
        "Failed" => ChangeState::Failed,
        "Aborted" => ChangeState::Cancelled,
        _ => ChangeState::Unknown,
    }
}

async fn gone(client: &Client, namespace: Option<&str>) -> Timeline {
    let path = namespace.map_or(vec!["events"], |it| vec!["namespaces", it, "events"]);
    let request = Request::get("/apis/events.k8s.io/v1", &path)
        .query("fieldSelector", "regarding.kind=Shoot");
    let read: Result<Events, Fault> = client.api.get(request).await;
    let deletion = |event: Event| {
        let Regarding { namespace, name } = &event.regarding;
        let subject = Subject::new(Address::new(SHOOTS.prefix, [namespace, name]), name);
        let latest = event.series.and_then(|series| series.last_observed_time);
        let at = latest.or(event.event_time).or(event.deprecated_last_timestamp);
        ChangeEntry {
            status: Some(event.reason),
            ..ChangeEntry::new(&subject, ChangeKind::Delete, at)
        }
    };
    match read {
        Ok(Events { items }) => Timeline::of(
            items.into_iter().filter(|it| it.reason == "Deleted").map(deletion).collect(),
        ),
        Err(fault) => {
            let what = format_args!("shoots:{}:events", namespace.unwrap_or("all"));
            Timeline::unreadable(Gap::new(
                SOURCE,
                what,
                "Which Shoots have gone is unknown",
                &fault,
            ))
        }
    }
}
