//! The activations of properties and includes, without reading the history of each.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join_all, try_join_all};
use http::{Method, StatusCode};
use jiff::Timestamp;

use super::{
    ActivationState, INCLUDES, Id, PROPERTIES, Properties, SOURCE, browse,
    client::request,
    hostnames, search, standing,
    wire::{Entry, HostnameRow, Hostnames, Items, Place},
};
use crate::{
    model::{ChangeEntry, Fault, Gap, Kind, Network, ServedName, Timeline, text},
    providers::akamai::event_viewer,
};

pub(super) async fn of_estate(api: &Properties, since: Timestamp) -> Timeline {
    let (properties, includes, pending, events) = futures::join!(
        modified(api, &PROPERTIES, since),
        modified(api, &INCLUDES, since),
        pending(api,),
        event_viewer::events(&api.event_viewer, since),
    );
    let mut timeline = Timeline::default();
    let mut entries = BTreeMap::new();
    for (found, gaps) in [properties, includes] {
        entries.extend(found.into_iter().map(|entry| (entry.id, Some(entry))));
        timeline.gaps.extend(gaps);
    }
    for id in pending {
        entries.entry(id).or_default();
    }
    let reads = entries.into_iter().map(|(id, entry)| changes_of(api, id, entry, since));
    let mut timeline: Timeline = join_all(reads).await.into_iter().chain([timeline]).collect();
    let extras = event_viewer::name_activators(&mut timeline.changes, &events);
    timeline.changes.extend(extras);
    timeline
}

/// A property that has stopped serving a hostname is no longer in its chain, and that may be the
/// very change that is looked for.
pub(super) async fn changes_that_dropped(
    api: &Properties,
    hostnames: &[String],
    since: Timestamp,
) -> Timeline {
    if hostnames.is_empty() {
        return Timeline::default();
    }
    let mut timeline = of_estate(api, since).await.since(since);
    for change in std::mem::take(&mut timeline.changes) {
        let id = change.address.as_ref().and_then(Id::of);
        let before = change.from.as_ref().and_then(|version| version.parse().ok());
        let (Some(id @ Id::Property(_)), Some(before), Some(network @ Network::Production)) =
            (id, before, change.network)
        else {
            continue;
        };
        match names_served(api, vec![(id, before)], network).await {
            Ok(served) if served.iter().any(|it| hostnames.iter().any(|name| it.covers(name))) => {
                timeline.changes.push(change);
            }
            Ok(_) => {}
            Err(fault) => timeline.gaps.push(browse::changes_gap(id, &fault)),
        }
    }
    timeline
}

/// One property's changes, with every name that a source gives for those since then.
pub(super) async fn named_changes(
    api: &Properties,
    standing: &ActivationState,
    since: Timestamp,
) -> Vec<ChangeEntry> {
    let mut changes = standing.history().changes(&standing.entry.subject());
    let is_recent = changes.iter().any(|change| change.is_since(since));
    let events = async {
        match standing.entry.id {
            Id::Property(_) if is_recent => event_viewer::events(&api.event_viewer, since).await,
            _ => Vec::new(),
        }
    };
    let ((), events) = futures::join!(name_editors(api, standing, &mut changes), events);
    event_viewer::name_activators(&mut changes, &events);
    changes
}

/// What counts as modified is not documented, so it is asked both with and without networks.
async fn modified(api: &Properties, kind: &Kind, since: Timestamp) -> (Vec<Entry>, Vec<Gap>) {
    let minutes = text::elapsed(since, Timestamp::now()).as_secs() / 60 + 1;
    let (days, hours, minutes) = (minutes / 1_440, minutes / 60 % 24, minutes % 60);
    let plain = request(Method::GET, &[kind.name])
        .query("modifiedSince", format_args!("P{days}DT{hours}H{minutes}M"));
    let ask = async |place: Option<&Place>| {
        let mut entries = Vec::new();
        for request in [plain.clone(), plain.clone().query("modifiedNetwork", "BOTH")] {
            let request = place.into_iter().fold(request, |it, place| place.narrow(it));
            let reply = api.api.read(request).await?;
            if place.is_none() && reply.status == StatusCode::BAD_REQUEST {
                return Ok(None);
            }
            entries.extend(api.api.success(reply)?.member::<Items<Entry>>(kind.name)?.items);
        }
        Ok::<_, Fault>(Some(entries))
    };
    let gap = |what: &str, fault: &Fault| {
        let lost = format!("Which {} have changed is not fully known", kind.name);
        Gap::new(SOURCE, what, &lost, fault)
    };
    // The spec calls the contract and the group required, against its own text.
    let groups = match ask(None).await {
        Ok(Some(entries)) => return (entries, Vec::new()),
        Ok(None) => api.groups().await,
        Err(fault) => Err(fault),
    };
    let groups = match groups {
        Ok(groups) => groups.groups.items,
        Err(fault) => return (Vec::new(), vec![gap(kind.name, &fault)]),
    };
    let mut places = Vec::new();
    for group in groups {
        let place = |contract_id| Place { contract_id, group_id: group.group_id.clone() };
        places.extend(group.contract_ids.iter().cloned().map(place));
    }
    let (mut entries, mut gaps) = (Vec::new(), Vec::new());
    let reads: Vec<_> = places.iter().map(|place| ask(Some(place))).collect();
    for (place, read) in places.iter().zip(join_all(reads).await) {
        match read {
            Ok(found) => entries.extend(found.into_iter().flatten()),
            Err(fault) => gaps.push(gap(&format!("{SOURCE}:{}", place.group_id), &fault)),
        }
    }
    (entries, gaps)
}

/// A second source, in case an activation in flight does not count as a modification.
async fn pending(api: &Properties) -> Vec<Id> {
    search::take_census(api).await.map(|census| census.in_flight().collect()).unwrap_or_default()
}

async fn changes_of(api: &Properties, id: Id, entry: Option<Entry>, since: Timestamp) -> Timeline {
    let standing = match entry {
        Some(entry) => standing::of(api, entry).await.map(Some),
        None => standing::read(api, id.into()).await,
    };
    match standing {
        Ok(None) => Timeline::default(),
        Ok(Some(standing)) => {
            let mut changes = standing.history().changes(&standing.entry.subject());
            if changes.iter().any(|change| change.is_since(since)) {
                name_editors(api, &standing, &mut changes).await;
            }
            Timeline::of(changes)
        }
        Err(fault) => Timeline::unreadable(browse::changes_gap(id, &fault)),
    }
}

/// An activation names nobody, and its version's editor need not be who activated it.
async fn name_editors(api: &Properties, standing: &ActivationState, changes: &mut [ChangeEntry]) {
    let Id::Property(_) = standing.entry.id else { return };
    let versions = api.versions(standing.entry.at()).await.unwrap_or_default();
    for change in changes {
        let mut versions = versions.iter();
        let version = versions.find(|it| Some(it.property_version.to_string()) == change.to);
        change.edited_by = version.and_then(|version| version.updated_by_user.clone());
        let note = version.and_then(|version| version.note.clone());
        change.note = change.note.take().or(note.filter(|note| !note.is_empty()));
    }
}

/// What these versions serve on a network, at one request each.
pub async fn names_served(
    api: &Properties,
    versions: Vec<(Id, u64)>,
    network: Network,
) -> Result<BTreeSet<ServedName>, Fault> {
    let read = async |(id, version): (Id, u64)| {
        let at = super::At::from(id);
        let request = at.get(&["versions", &version.to_string(), "hostnames"]);
        match api.api.get::<Hostnames<HostnameRow>>(request).await.map(|it| it.sorted()) {
            Ok(names) if !names.is_empty() => Ok::<_, Fault>(names),
            // A hostname bucket keeps them apart from its versions.
            _ => {
                let there = hostnames::of_property(api, id).await?.into_iter();
                Ok(there.filter(|it| it.network == network).map(|it| it.hostname).collect())
            }
        }
    };
    let reads: Vec<_> = versions.into_iter().map(read).collect();
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}
