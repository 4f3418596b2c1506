//! The whole account's properties and includes, which takes a request for each group.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use futures::{StreamExt, stream};
use http::Method;

use super::{
    ActivationState, Properties, SOURCE,
    client::request,
    kinds::Id,
    wire::{Entry, Group, Place},
};
use crate::model::{
    Fault, Gap, Kind, Live, Network, Presence, Release, Reuse, Sink, Subject, distinct_gaps,
};

/// Few, so that a scan which a plan overtakes can use the plan's answers for the rest.
const GROUPS_AT_ONCE: usize = 16;

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    pub gaps: Vec<Gap>,
}

/// The newest entry that this process has read of each property and include.
#[derive(Default)]
pub struct Directory(Mutex<BTreeMap<Id, Entry>>);

impl Directory {
    fn entries(&self) -> MutexGuard<'_, BTreeMap<Id, Entry>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, entries: &[Entry]) {
        self.entries().extend(entries.iter().map(|entry| (entry.id, entry.clone())));
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn get(&self, id: Id) -> Option<Entry> {
        self.entries().get(&id).cloned()
    }
}

/// When each version went live, as far as this process has read histories. A listing does not say.
#[derive(Default)]
pub struct LiveDates(Mutex<BTreeMap<(Id, Network), Release>>);

impl LiveDates {
    pub fn note(&self, standing: &ActivationState) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for network in Network::BOTH {
            match standing.presence(network).live {
                Live::Active(release) => known.insert((standing.entry.id, network), release),
                _ => known.remove(&(standing.entry.id, network)),
            };
        }
    }

    /// What is listed, with its date where that very version's is known.
    pub fn presence(&self, listed: &ActivationState, network: Network) -> Presence {
        let mut presence = listed.presence(network);
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Live::Active(release) = &mut presence.live {
            let same =
                known.get(&(listed.entry.id, network)).filter(|it| it.version == release.version);
            release.since = same.and_then(|it| it.since);
        }
        presence
    }
}

fn unread(group: &Group, fault: &Fault) -> Gap {
    let id = group.group_id.trim_start_matches("grp_");
    let name = &group.group_name;
    let lost = format!("Property Manager's part of the group {name} (grp_{id}) is unknown");
    Gap::new(SOURCE, format_args!("{SOURCE}:grp_{id}"), &lost, fault)
}

/// The property of this name among those read so far. If several match, the older ones were
/// deleted.
pub fn named(api: &Properties, name: &str) -> Option<Subject> {
    let entries = api.shared.directory.entries();
    let is_it = |entry: &&Entry| matches!(entry.id, Id::Property(_)) && entry.name == name;
    entries.values().rfind(is_it).map(Entry::subject)
}

pub(super) async fn read(api: &Properties, kinds: &[&Kind]) -> Listing {
    stream(api, kinds, api.asker.own(), &|_| ()).await
}

/// Hands over each group's entries as they come.
pub(super) async fn stream(
    api: &Properties,
    kinds: &[&Kind],
    reuse: Reuse,
    sink: Sink<'_, Vec<Entry>>,
) -> Listing {
    let groups = match api.groups().await {
        Ok(groups) => groups.groups.items,
        Err(fault) => {
            let gap = Gap::new(SOURCE, SOURCE, "Properties and includes are unknown", &fault);
            return Listing { gaps: vec![gap], ..Listing::default() };
        }
    };
    let mut reads = Vec::new();
    for group in &groups {
        for contract in &group.contract_ids {
            for kind in kinds {
                let group_id = group.group_id.clone();
                let place = Place { contract_id: contract.clone(), group_id };
                let announced = api.api.announce(1);
                reads.push(async move {
                    drop(announced);
                    let listed = listed_in(api, kind, place, reuse).await;
                    let listed = listed.map_err(|fault| unread(group, &fault))?;
                    sink(listed.clone());
                    Ok(listed)
                });
            }
        }
    }
    let mut entries = BTreeMap::new();
    let mut gaps = Vec::new();
    for read in stream::iter(reads).buffered(GROUPS_AT_ONCE).collect::<Vec<_>>().await {
        match read {
            Ok(listed) => entries.extend(listed.into_iter().map(|entry| (entry.id, entry))),
            Err(gap) => gaps.push(gap),
        }
    }
    Listing { entries: entries.into_values().collect(), gaps: distinct_gaps(gaps) }
}

async fn listed_in(
    api: &Properties,
    kind: &Kind,
    place: Place,
    reuse: Reuse,
) -> Result<Vec<Entry>, Fault> {
    let read = async {
        let request = place.narrow(request(Method::GET, &[kind.name])).in_sweep();
        let entries: Vec<Entry> = api.list(request, kind.name).await?;
        api.shared.directory.note(&entries);
        Ok(entries)
    };
    let key = (kind.name, place.contract_id.clone(), place.group_id.clone());
    api.shared.cache.listings.get(key, api.asker.access, reuse, read).await
}
