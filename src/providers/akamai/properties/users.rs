//! Which properties and includes refer to something.
//!
//! Two searches overlap, and both spell a reference alike so that their answers merge: a sweep of
//! the account, and a check of what another API's reverse look-up has named.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use futures::{StreamExt, future::try_join_all, stream};

use super::{
    At, INCLUDES, PROPERTIES, Properties, SIDE_BY_SIDE, SOURCE, Standing,
    kinds::Id,
    rules::{self, Contents},
    survey::Census,
    wire::{Entry, Hit},
};
use crate::model::{Access, Fault, Gap, Hold, Network, Reference, Subject, Usage, Usages, text};

const NOT_SERVED: &str = "This host serves no Property Manager API (404), so no rules were searched, and \
                          the only properties known are those that the product's own API lists";

/// A property that a reverse look-up names as a user. That version may not hold the reference.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub property: Subject,
    pub to: Subject,
    pub hold: Hold,
    pub version: Option<u64>,
    /// The look-up speaks of this very version, so a tree with opaque XML cannot refute it.
    pub is_exact: bool,
}

impl Candidate {
    fn unchecked(&self) -> Reference {
        let via = self.version.map_or("a version".into(), |number| format!("version {number}"));
        Reference { hold: self.hold, from: self.property.clone(), to: self.to.clone(), via }
    }
}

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
        let ours: Vec<_> = objects.iter().filter(|o| rules::search_for(&o.address).is_some()).collect();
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
        ours.iter().map(|object| object.address.clone()).zip(ours.iter().copied().map(usage)).collect()
    }

    /// What was deleted while it was being read holds nothing.
    async fn unless_gone<T: Default>(&self, at: At<'_>, read: Result<T, Fault>) -> Result<T, Fault> {
        match read {
            Err(Fault::Failed(_)) if matches!(self.entry(at).await, Ok(None)) => Ok(T::default()),
            // A deleted property may answer 403.
            Err(Fault::Denied(_)) if at.place.is_some() && matches!(self.entry(at).await, Ok(None)) => {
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
        if leads.is_none_or(|leads| leads.matched(id).any(|version| version == entry.latest_version)) {
            others.push((Hold::Dormant, entry.latest_version));
        }
        if let Some(leads) = leads {
            for network in Network::BOTH {
                let pending = leads.census.pending(id, network).filter_map(Hit::version);
                others.extend(pending.map(|version| (Hold::on(network), version)));
            }
            if leads.census.doubts(entry) {
                return self.read_holder(&self.standing_of(entry.clone()).await?, &others, objects).await;
            }
            if leads.matched(id).next().is_none() && matches!(id, Id::Property(_)) {
                return Ok(Reading::default());
            }
        }
        let listed = self.read_holder(&Standing::as_listed(entry.clone()), &others, objects).await?;
        if listed.references.is_empty() || leads.is_some() && self.access != Access::Run {
            return Ok(listed);
        }
        self.read_holder(&self.standing_of(entry.clone()).await?, &others, objects).await
    }

    /// Reads what is live or coming, and the `others`.
    async fn read_holder(
        &self,
        standing: &Standing,
        others: &[(Hold, u64)],
        objects: &[&Subject],
    ) -> Result<Reading, Fault> {
        let live =
            Network::BOTH.into_iter().flat_map(|n| standing.live_or_coming(n).map(move |v| (Hold::on(n), v)));
        let mut holds = BTreeMap::<u64, BTreeSet<Hold>>::new();
        for (hold, version) in live.chain(others.iter().copied()) {
            holds.entry(version).or_default().insert(hold);
        }
        let (holder, mut reading) = (standing.entry.subject(), Reading::default());
        for (version, mut holds) in holds {
            if holds.len() > 1 {
                holds.remove(&Hold::Dormant);
            }
            let contents = self.contents(standing, version).await?;
            reading.has_opaque_xml |= contents.has_opaque_xml;
            for hold in holds {
                reading
                    .references
                    .extend(objects.iter().filter_map(|to| contents.reference(&holder, version, hold, to)));
            }
        }
        Ok(reading)
    }

    /// Adds the candidates to the usages. A live one is dropped only when its tree was read and
    /// lacks the reference. Pass all at once, so that each property is asked about once.
    pub async fn confirm(&self, candidates: Vec<Candidate>, usages: &mut Usages) {
        let mut by_property = BTreeMap::<_, Vec<_>>::new();
        for candidate in candidates {
            by_property.entry(candidate.property.address.clone()).or_default().push(candidate);
        }
        let checks: Vec<_> = by_property.values().map(|candidates| self.confirm_one(candidates)).collect();
        let checked: Vec<_> = stream::iter(checks).buffered(SIDE_BY_SIDE).collect().await;
        for (candidates, (references, fault)) in by_property.values().zip(checked) {
            for reference in references {
                usages.entry(reference.to.address.clone()).or_default().references.push(reference);
            }
            // A denial is a gap already, of the group or of the look-up.
            let Some(fault @ Fault::Failed(_)) = fault else { continue };
            for candidate in candidates {
                usages
                    .entry(candidate.to.address.clone())
                    .or_default()
                    .gaps
                    .push(unread(&candidate.property, &fault));
            }
        }
    }

    /// One property's references, and why there may be more.
    async fn confirm_one(&self, candidates: &[Candidate]) -> (Vec<Reference>, Option<Fault>) {
        let Some(id) = candidates.first().and_then(|first| Id::of(&first.property.address)) else {
            return (candidates.iter().map(Candidate::unchecked).collect(), None);
        };
        let mut references = Vec::new();
        for candidate in candidates {
            let checked = match candidate.version.filter(|_| candidate.hold != Hold::Dormant) {
                Some(version) => self.check(id, version, candidate).await.ok(),
                None => None,
            };
            references.extend(checked.unwrap_or_else(|| Some(candidate.unchecked())));
        }
        let is_held_on =
            |to: &Subject, network| references.iter().any(|r| r.to == *to && r.hold == Hold::on(network));
        let mut loose: Vec<_> = candidates.iter().map(|candidate| &candidate.to).collect();
        loose.retain(|to| !Network::BOTH.into_iter().all(|network| is_held_on(to, network)));
        let read = self.add_from_history(id, &loose, &mut references).await;
        (references, self.unless_gone(id.into(), read).await.err())
    }

    /// Bulk search misses an old version on its way back, which only the history shows.
    async fn add_from_history(
        &self,
        id: Id,
        objects: &[&Subject],
        references: &mut Vec<Reference>,
    ) -> Result<(), Fault> {
        let standing = if objects.is_empty() { None } else { self.standing(id.into()).await? };
        let Some(standing) = standing else { return Ok(()) };
        let latest = [(Hold::Dormant, standing.entry.latest_version)];
        let read = self.read_holder(&standing, &latest, objects).await?.references;
        references.retain(|old| old.hold != Hold::Dormant || !read.iter().any(|new| new.to == old.to));
        for dormant in
            references.iter_mut().filter(|left| left.hold == Hold::Dormant && objects.contains(&&left.to))
        {
            dormant.via = "an older version".into();
        }
        references.extend(read);
        Ok(())
    }

    async fn check(&self, id: Id, version: u64, candidate: &Candidate) -> Result<Option<Reference>, Fault> {
        let contents = self.live_contents(id.into(), version).await?;
        let found = contents.reference(&candidate.property, version, candidate.hold, &candidate.to);
        if found.is_none() {
            if candidate.is_exact && contents.has_opaque_xml {
                return Ok(Some(candidate.unchecked()));
            }
            self.check_includes_are_readable(&contents).await?;
        }
        Ok(found)
    }

    /// A look-up may have meant one of the tree's includes. The sweep reads those that it can.
    async fn check_includes_are_readable(&self, contents: &Contents) -> Result<(), Fault> {
        for include in contents.includes().collect::<HashSet<_>>() {
            self.api.raw(At::from(include).get(&[])).await?;
        }
        Ok(())
    }
}

fn unread(holder: &Subject, fault: &Fault) -> Gap {
    Gap::in_object(SOURCE, &holder.address, "rules", &format!("What {holder} refers to is unknown"), fault)
}

fn opaque_caveat(holders: &[String]) -> Option<String> {
    let names = text::shorten(&text::list(holders), 120);
    (!holders.is_empty()).then(|| {
        format!(
            "Opaque XML (advanced behaviors or overrides) cannot be searched, and there is some in {names}"
        )
    })
}
