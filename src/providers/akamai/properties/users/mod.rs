//! Which properties and includes refer to something.
//!
//! Two searches overlap, and both spell a reference alike so that their answers merge: a sweep of
//! the account, and a check of what another API's reverse look-up has named.

mod confirm;

use std::collections::{BTreeMap, BTreeSet};

pub use confirm::Candidate;
use futures::{StreamExt, future::try_join_all, stream};

use super::{
    At, INCLUDES, PROPERTIES, Properties, SIDE_BY_SIDE, SOURCE, Standing,
    cached_referrers::Census,
    kinds::Id,
    rules,
    wire::{Entry, Hit},
};
use crate::model::{
    Access, Fault, Gap, Liveness, Network, Reference, Subject, Usage, Usages, text,
};

const NOT_SERVED: &str = "This host serves no Property Manager API (404), so no rules were searched, and \
                          the only properties known are those that the product's own API lists";

/// What bulk search says of the account.
pub(super) struct Leads {
    census: Census,
    /// The versions that have a behavior of the kinds in question.
    hits: BTreeSet<(Id, u64)>,
}

impl Leads {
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

impl Properties {
    pub(super) async fn users(&self, objects: &[Subject]) -> Usages {
        let ours: Vec<_> =
            objects.iter().filter(|o| rules::search_for(&o.address).is_some()).collect();
        if ours.is_empty() {
            return Usages::new();
        }
        let listing = self.listing(&[&PROPERTIES, &INCLUDES]).await;
        if listing.entries.is_empty() && !listing.gaps.is_empty() && self.is_absent().await {
            let usage = Usage { caveats: vec![NOT_SERVED.into()], ..Usage::default() };
            return ours.iter().map(|object| (object.address.clone(), usage.clone())).collect();
        }
        let paths = ours.iter().filter_map(|object| rules::search_for(&object.address)).collect();
        let leads = if listing.entries.is_empty() { None } else { self.leads(paths).await.ok() };
        let reads: Vec<_> = (listing.entries.iter())
            .map(|entry| async {
                let read = self.examine_holder(entry, leads.as_ref(), &ours).await;
                (entry.subject(), self.unless_gone(entry.at(), read).await)
            })
            .collect();
        let (mut references, mut opaque, mut gaps) =
            (BTreeMap::<_, Vec<_>>::new(), Vec::new(), listing.gaps.clone());
        for (holder, read) in stream::iter(reads).buffered(SIDE_BY_SIDE).collect::<Vec<_>>().await {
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
        ours.iter()
            .map(|object| object.address.clone())
            .zip(ours.iter().copied().map(usage))
            .collect()
    }

    /// What was deleted while it was being read holds nothing.
    async fn unless_gone<T: Default>(
        &self,
        at: At<'_>,
        read: Result<T, Fault>,
    ) -> Result<T, Fault> {
        match read {
            Err(Fault::Failed(_)) if matches!(self.entry(at).await, Ok(None)) => Ok(T::default()),
            // A deleted property may answer 403.
            Err(Fault::Denied(_))
                if at.place.is_some() && matches!(self.entry(at).await, Ok(None)) =>
            {
                Ok(T::default())
            }
            read => read,
        }
    }

    pub(super) async fn leads(&self, paths: BTreeSet<&str>) -> Result<Leads, Fault> {
        // The census must match everything, so it also shows that searches can be believed.
        let census = self.census().await?;

        let hits = try_join_all(paths.into_iter().map(|path| self.search(path))).await?;
        let hits = hits.iter().flatten().filter_map(|hit| Some((hit.id, hit.version()?))).collect();
        Ok(Leads { census, hits })
    }

    /// Whatever bulk search does not cover is read, and so is every include, which no reverse
    /// look-up is known to cover.
    async fn examine_holder(
        &self,
        entry: &Entry,
        leads: Option<&Leads>,
        objects: &[&Subject],
    ) -> Result<Reading, Fault> {
        let (id, leads) = (entry.id, leads.filter(|leads| leads.census.covers(entry.id)));
        let mut others = Vec::new();
        if leads
            .is_none_or(|leads| leads.matched(id).any(|version| version == entry.latest_version))
        {
            others.push((Liveness::Dormant, entry.latest_version));
        }
        if let Some(leads) = leads {
            for network in Network::BOTH {
                let pending = leads.census.pending(id, network).filter_map(Hit::version);
                others.extend(pending.map(|version| (Liveness::on(network), version)));
            }
            if leads.census.doubts(entry) {
                return self
                    .read_holder(&self.standing_of(entry.clone()).await?, &others, objects)
                    .await;
            }
            if leads.matched(id).next().is_none() && matches!(id, Id::Property(_)) {
                return Ok(Reading::default());
            }
        }
        let listed =
            self.read_holder(&Standing::as_listed(entry.clone()), &others, objects).await?;
        if listed.references.is_empty() || leads.is_some() && self.access != Access::Run {
            return Ok(listed);
        }
        self.read_holder(&self.standing_of(entry.clone()).await?, &others, objects).await
    }

    /// Reads what is live or coming, and the `others`.
    async fn read_holder(
        &self,
        standing: &Standing,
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
            let contents = self.contents(standing, version).await?;
            reading.has_opaque_xml |= contents.has_opaque_xml;
            for hold in holds {
                reading.references.extend(
                    objects.iter().filter_map(|to| contents.reference(&holder, version, hold, to)),
                );
            }
        }
        Ok(reading)
    }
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
