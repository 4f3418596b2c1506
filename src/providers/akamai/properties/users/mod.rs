//! Which properties and includes refer to something.
//!
//! Three checks overlap: a search of the whole account (the sweep), a check of the users that
//! another API's reverse look-up has named, and a run's final recheck of known holders. All build
//! identical references, so that their answers merge.

mod confirm;
mod edges;
mod recheck;

pub use confirm::confirm;
pub use edges::edge_hostname_row;
pub(super) use edges::look_up_edges;
pub(super) use edges::sweep_edges;
pub(super) use recheck::of_holders;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

pub use confirm::Candidate;
use futures::future::{join_all, try_join_all};

use super::{
    ActivationState, At, INCLUDES, PROPERTIES, Properties, SOURCE,
    kinds::Id,
    listing::Listing,
    rules,
    search::Census,
    wire::{Entry, Hit},
};
use crate::model::{
    Access, Fault, Gap, Kind, Liveness, Moment, Network, Reference, Reuse, Subject, Usage, Usages,
    distinct_gaps, text,
};
use crate::providers::akamai::properties::cache;
use crate::providers::akamai::properties::listing;
use crate::providers::akamai::properties::search;
use crate::providers::akamai::properties::standing;

const NOT_SERVED: &str = "This host serves no Property Manager API (404), so no rules were searched, and \
                          the only properties known are those that the product's own API lists";

/// Listing 192 groups takes over a minute, so with less a plan's listing would never serve the
/// check before its run.
const LISTING_LIFETIME: Duration = Duration::from_secs(600);

/// What bulk search says of the account.
pub(super) struct SearchResults {
    census: Census,
    /// The versions that have a behavior of the kinds in question.
    hits: BTreeSet<(Id, u64)>,
}

impl SearchResults {
    pub(super) fn may_refer(&self, id: Id) -> bool {
        !self.census.covers(id) || self.matched(id).next().is_some()
    }

    fn matched(&self, id: Id) -> impl Iterator<Item = u64> {
        self.hits.range((id, 0)..=(id, u64::MAX)).map(|(_, version)| *version)
    }
}

/// What some of one holder's trees showed.
#[derive(Default)]
struct Reading {
    references: Vec<Reference>,
    has_opaque_xml: bool,
}

pub(super) async fn of(api: &Properties, objects: &[Subject], reuse: Reuse) -> Usages {
    let ours: Vec<_> = objects.iter().filter(|o| rules::search_for(&o.address).is_some()).collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let paths = ours.iter().filter_map(|object| rules::search_for(&object.address)).collect();
    let (listing, leads) = list_holders(api, paths, reuse).await;
    if listing.entries.is_empty() && !listing.gaps.is_empty() && api.is_absent().await {
        let usage = Usage { caveats: vec![NOT_SERVED.into()], ..Usage::default() };
        return ours.iter().map(|object| (object.address.clone(), usage.clone())).collect();
    }
    let reads: Vec<_> = (listing.entries.iter())
        .map(|entry| async {
            let read = examine_holder(api, entry, leads.as_ref(), &ours).await;
            (entry.subject(), unless_gone(api, entry.at(), read).await)
        })
        .collect();
    let (mut references, mut opaque, mut gaps) =
        (BTreeMap::<_, Vec<_>>::new(), Vec::new(), listing.gaps.clone());
    for (holder, read) in join_all(reads).await {
        match read {
            Ok(reading) => {
                opaque.extend(reading.has_opaque_xml.then_some(holder.name));
                for reference in reading.references {
                    references.entry(reference.to.address.clone()).or_default().push(reference);
                }
            }
            Err(fault) => gaps.push(unread(&holder, &fault)),
        }
    }
    let how = if leads.is_some() { "with bulk search" } else { "by reading each" };
    let checked = vec![format!(
        "Searched the live and latest rules of {} properties and includes {how}",
        listing.entries.len()
    )];
    let caveats = Vec::from_iter(opaque_caveat(&opaque));
    let usage = |object: &Subject| Usage {
        references: references.remove(&object.address).unwrap_or_default(),
        gaps: gaps.clone(),
        checked: checked.clone(),
        caveats: caveats.clone(),
        ..Usage::default()
    };
    ours.iter().map(|object| object.address.clone()).zip(ours.iter().copied().map(usage)).collect()
}

/// Every property and include that may refer to something, and what bulk search says of them.
///
/// Where bulk search works, it shows what has changed, so an earlier listing will do: that
/// only tells which holders the search leaves out, and which groups cannot be read.
async fn list_holders(
    api: &Properties,
    paths: BTreeSet<&str>,
    reuse: Reuse,
) -> (Listing, Option<SearchResults>) {
    let earlier = earlier(api, reuse);
    let fresh = match api.asker.access {
        Access::Run => Reuse::Since(Moment::now()),
        _ => api.asker.own(),
    };
    let list = async |kinds: &[&Kind], reuse| listing::stream(api, kinds, reuse, &|_| ()).await;
    let mut listing = list(&[&PROPERTIES], earlier).await;
    let leads = if listing.entries.is_empty() { None } else { search_for(api, paths).await.ok() };
    let Some(leads) = leads else {
        return (list(&[&PROPERTIES, &INCLUDES], fresh).await, None);
    };

    let (found, parents) =
        futures::join!(search::in_includes(api,), search::matching(api, rules::INCLUDE_SEARCH));
    let is_empty = |hits: &Result<Vec<Hit>, Fault>| hits.as_ref().is_ok_and(Vec::is_empty);
    // An include serves nothing without a parent, so if both searches are empty, includes need
    // not be listed.
    let has_no_includes = is_empty(&found)
        && is_empty(&parents)
        && leads.census.ids().all(|id| matches!(id, Id::Property(_)))
        && listing.entries.iter().all(|entry| leads.census.covers(entry.id));
    let found = found.unwrap_or_default();
    if !has_no_includes {
        let includes = list(&[&INCLUDES], if found.is_empty() { fresh } else { earlier }).await;
        listing.entries.extend(includes.entries);
        listing.gaps.extend(includes.gaps);
    }

    let named = leads.hits.iter().map(|(id, _)| *id).chain(found.iter().map(|hit| hit.id));
    update(api, &mut listing, named.collect()).await;
    (listing, Some(leads))
}

/// The listings that will do where another read shows what has changed since.
fn earlier(api: &Properties, reuse: Reuse) -> Reuse {
    match (api.asker.access, reuse) {
        (Access::Run, _) => Reuse::Within(Duration::MAX),
        (_, Reuse::Within(age)) => Reuse::Within(age.max(LISTING_LIFETIME)),
        _ => api.asker.allowing(reuse),
    }
}

/// Brings a listing up to date with what has been read since, and adds those that it lacks.
async fn update(api: &Properties, listing: &mut Listing, mut named: BTreeSet<Id>) {
    for entry in &mut listing.entries {
        named.remove(&entry.id);
        if let Some(newer) = api.shared.directory.get(entry.id) {
            *entry = newer;
        }
    }
    let reads: Vec<_> = named.iter().map(|id| current(api, *id)).collect();
    for (id, read) in named.iter().zip(join_all(reads).await) {
        match read {
            Ok(found) => listing.entries.extend(found.map(|found| found.entry.clone())),
            Err(fault) => listing.gaps.push(unread(&Subject::new(id.address(), ""), &fault)),
        }
    }
    listing.gaps = distinct_gaps(listing.gaps.drain(..));
}

/// Its entry and its history, as this command has read them. `None` if it does not exist.
async fn current(api: &Properties, id: Id) -> Result<Option<Arc<ActivationState>>, Fault> {
    let read = async {
        let known = api.shared.directory.get(id);
        let standing = match standing::read(api, known.as_ref().map_or(id.into(), Entry::at)).await
        {
            // It may have moved to another group.
            Ok(None) if known.is_some() => standing::read(api, id.into()).await?,
            read => read?,
        };
        if let Some(standing) = &standing {
            api.shared.directory.note(std::slice::from_ref(&standing.entry));
        }
        Ok(standing.map(Arc::new))
    };
    api.shared.cache.standings.get(id, api.asker.access, api.asker.own(), read).await
}

/// Turns a failed read into an empty result if the property was deleted meanwhile.
async fn unless_gone<T: Default>(
    api: &Properties,
    at: At<'_>,
    read: Result<T, Fault>,
) -> Result<T, Fault> {
    match read {
        Err(Fault::Failed(_)) if matches!(api.entry(at).await, Ok(None)) => Ok(T::default()),
        // A deleted property may answer 403.
        Err(Fault::Denied(_)) if at.place.is_some() && matches!(api.entry(at).await, Ok(None)) => {
            Ok(T::default())
        }
        read => read,
    }
}

pub(super) async fn search_for(
    api: &Properties,
    paths: BTreeSet<&str>,
) -> Result<SearchResults, Fault> {
    let census = search::take_census(api).await?;
    let hits = try_join_all(paths.into_iter().map(|path| search::matching(api, path))).await?;
    let hits = hits.iter().flatten().filter_map(|hit| Some((hit.id, hit.version()?))).collect();
    Ok(SearchResults { census, hits })
}

/// Whatever bulk search does not cover is read. So is every include, with its history, since
/// no reverse look-up is known to name one.
async fn examine_holder(
    api: &Properties,
    entry: &Entry,
    leads: Option<&SearchResults>,
    objects: &[&Subject],
) -> Result<Reading, Fault> {
    let id = entry.id;
    let is_include = matches!(id, Id::Include(_));
    let listed = ActivationState::as_listed(entry.clone());
    let Some(leads) = leads else {
        let latest = [(Liveness::Dormant, entry.latest_version)];
        let reading = read_holder(api, &listed, &latest, objects).await?;
        if reading.references.is_empty() && !is_include {
            return Ok(reading);
        }
        return read_holder(api, &standing::of(api, entry.clone()).await?, &latest, objects).await;
    };
    let is_covered = leads.census.covers(id);
    let standing = if is_include || !is_covered || leads.census.doubts(entry) {
        current(api, id).await?
    } else {
        leads.may_refer(id).then(|| Arc::new(listed))
    };
    let Some(standing) = standing else { return Ok(Reading::default()) };
    let latest = standing.entry.latest_version;
    let mut others = Vec::new();
    if !is_covered || leads.matched(id).any(|version| version == latest) {
        others.push((Liveness::Dormant, latest));
    }
    for network in Network::BOTH {
        let pending = leads.census.pending(id, network).filter_map(Hit::version);
        others.extend(pending.map(|version| (Liveness::on(network), version)));
    }
    read_holder(api, &standing, &others, objects).await
}

/// Reads what is live or coming, and the `others`.
async fn read_holder(
    api: &Properties,
    standing: &ActivationState,
    others: &[(Liveness, u64)],
    objects: &[&Subject],
) -> Result<Reading, Fault> {
    let live = Network::BOTH
        .into_iter()
        .flat_map(|n| standing.live_or_coming(n).map(move |v| (Liveness::on(n), v)));
    let mut holds = BTreeMap::<u64, BTreeSet<Liveness>>::new();
    for (hold, version) in live.chain(others.iter().copied()) {
        holds.entry(version).or_default().insert(hold);
    }
    let (holder, mut reading) = (standing.entry.subject(), Reading::default());
    for (version, mut holds) in holds {
        if holds.len() > 1 {
            holds.remove(&Liveness::Dormant);
        }
        let contents = cache::contents_of(api, standing, version).await?;
        reading.has_opaque_xml |= contents.has_opaque_xml;
        for hold in holds {
            reading.references.extend(
                objects.iter().filter_map(|to| contents.reference(&holder, version, hold, to)),
            );
        }
    }
    Ok(reading)
}

fn unread(holder: &Subject, fault: &Fault) -> Gap {
    Gap::in_object(
        SOURCE,
        &holder.address,
        "rules",
        &format!("What {holder} refers to is unknown"),
        fault,
    )
}

fn opaque_caveat(holders: &[String]) -> Option<String> {
    let names = text::shorten(&text::list(holders), 120);
    (!holders.is_empty()).then(|| {
        format!(
            "Opaque XML (advanced behaviors or overrides) cannot be searched, and there is some in {names}"
        )
    })
}
