//! What every live property or include refers to, whether or not that exists.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::{PROPERTIES, Properties, SOURCE, Standing, rules, wire::Entry};
use crate::model::{Fault, Gap, Kind, Liveness, Network, OutgoingRefs, Reference, Subject};

impl Properties {
    pub(super) async fn read_outlook(&self, kind: &Kind) -> OutgoingRefs {
        // The scan before it has reported the listing's gaps.
        let mut entries = self.listing(&[kind]).await.entries;
        let mut outgoing_refs = OutgoingRefs::default();
        if *kind == PROPERTIES {
            let hostnames = async {
                let all =
                    if entries.is_empty() { Vec::new() } else { self.active_hostnames().await? };
                Ok((self.catch_alls(&entries, &all).await?, all))
            };
            match hostnames.await {
                Ok((catch_alls, all)) => {
                    outgoing_refs.catch_alls = catch_alls;
                    outgoing_refs.hostnames =
                        Some(all.into_iter().map(|it| (it.hostname.name, it.network)).collect())
                }
                Err(fault) => {
                    let lost = "The hostnames that are served are unknown";
                    outgoing_refs.gaps.push(Gap::new(
                        SOURCE,
                        format_args!("{SOURCE}:hostnames"),
                        lost,
                        &fault,
                    ));
                }
            }
            if !entries.is_empty()
                && let Ok(leads) = self.leads(BTreeSet::from(rules::SEARCHES)).await
            {
                entries.retain(|entry| leads.may_refer(entry.id));
            }
        }
        let reads: Vec<_> = entries
            .iter()
            .map(|entry| async move { (entry, self.live_references(entry).await) })
            .collect();
        for (entry, read) in join_all(reads).await {
            match read {
                Ok(references) => outgoing_refs.references.extend(references),
                Err(fault) => {
                    let (holder, lost) = (
                        entry.id.address(),
                        format!("What {} refers to is unknown", entry.subject()),
                    );
                    outgoing_refs
                        .gaps
                        .push(Gap::in_object(SOURCE, &holder, "rules", &lost, &fault));
                }
            }
        }
        outgoing_refs
    }

    async fn live_references(&self, entry: &Entry) -> Result<Vec<Reference>, Fault> {
        let (standing, holder, mut references) =
            (Standing::as_listed(entry.clone()), entry.subject(), Vec::new());
        for network in Network::BOTH {
            let Some(version) = standing.live(network) else { continue };
            let contents = self.contents(&standing, version).await?;
            let referents: BTreeSet<_> =
                contents.mentions.iter().map(|it| Subject::new(it.to.clone(), "")).collect();
            references.extend(
                referents.iter().filter_map(|to| {
                    contents.reference(&holder, version, Liveness::on(network), to)
                }),
            );
        }
        Ok(references)
    }
}
