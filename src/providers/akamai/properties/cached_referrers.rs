//! The whole account in a few requests: each group's listing, and bulk search's statuses.

use std::collections::{BTreeMap, HashMap};

use futures::{StreamExt, stream};

use super::{
    Properties, SIDE_BY_SIDE, SOURCE,
    kinds::Id,
    wire::{Entry, Hit, Phase, Place},
};
use crate::model::{Fault, Gap, Kind, Network, Sink, distinct_gaps};

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    pub gaps: Vec<Gap>,
}

/// The status of every active and latest version that bulk search covers.
pub struct Census(HashMap<Id, Vec<Hit>>);

impl Census {
    pub fn covers(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    /// The versions that are on their way on to a network or off it.
    pub fn pending(&self, id: Id, network: Network) -> impl Iterator<Item = &Hit> {
        self.0
            .get(&id)
            .into_iter()
            .flatten()
            .filter(move |hit| Phase::of(hit.status(network)).is_open())
    }

    /// Whether only its history can tell: something is pending, or the listing says otherwise.
    pub fn doubts(&self, entry: &Entry) -> bool {
        let Some(hits) = self.0.get(&entry.id) else { return false };
        Network::BOTH.into_iter().any(|network| {
            let active =
                hits.iter().find(|hit| hit.status(network) == "ACTIVE").and_then(Hit::version);
            active != entry.listed_on(network) || self.pending(entry.id, network).next().is_some()
        })
    }
}

impl Properties {
    pub(super) async fn census(&self) -> Result<Census, Fault> {
        let mut census = HashMap::<_, Vec<_>>::new();
        // Every tree has a name.
        for hit in self.search("$.name").await? {
            census.entry(hit.id).or_default().push(hit);
        }
        if census.is_empty() {
            return Err(Fault::Failed("bulk search found no rule tree at all".into()));
        }
        Ok(Census(census))
    }

    pub(super) async fn listing(&self, kinds: &[&Kind]) -> Listing {
        self.stream_listing(kinds, &|_| ()).await
    }

    /// Hands over each group's entries as they come.
    pub(super) async fn stream_listing(
        &self,
        kinds: &[&Kind],
        sink: Sink<'_, Vec<Entry>>,
    ) -> Listing {
        let groups = match self.groups().await {
            Ok(groups) => groups.groups.items,
            Err(fault) => {
                let gap = Gap::new(SOURCE, SOURCE, "Properties and includes are unknown", &fault);
                return Listing { gaps: vec![gap], ..Listing::default() };
            }
        };
        let mut reads = Vec::new();
        for group in &groups {
            for (contract, kind) in
                group.contract_ids.iter().flat_map(|c| kinds.iter().map(move |k| (c, k)))
            {
                let place =
                    Place { contract_id: contract.clone(), group_id: group.group_id.clone() };
                reads.push(async move { (group, self.entries(kind, &place).await) });
            }
        }
        let (mut entries, mut gaps) = (BTreeMap::new(), Vec::new());
        let mut reads = stream::iter(reads).buffer_unordered(SIDE_BY_SIDE);
        while let Some((group, read)) = reads.next().await {
            match read {
                Ok(listed) => {
                    sink(listed.clone());
                    entries.extend(listed.into_iter().map(|entry| (entry.id, entry)));
                }
                Err(fault) => {
                    let (id, name) = (group.group_id.trim_start_matches("grp_"), &group.group_name);
                    let lost = format!(
                        "Property Manager's part of the group {name} (grp_{id}) is unknown"
                    );
                    gaps.push(Gap::new(SOURCE, format_args!("{SOURCE}:grp_{id}"), &lost, &fault));
                }
            }
        }
        Listing { entries: entries.into_values().collect(), gaps: distinct_gaps(gaps) }
    }
}
