//! What every live property or include refers to, whether or not that exists.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::{
    ActivationState, PROPERTIES, Properties, SOURCE, cache, hostnames, listing, origins, rules,
    users, wire::Entry,
};
use crate::model::{Fault, Gap, Kind, Liveness, Network, OutgoingRefs, Reference, Subject};

pub(super) async fn read(api: &Properties, kind: &Kind) -> OutgoingRefs {
    // The scan before it has reported the listing's gaps.
    let mut entries = listing::read(api, &[kind]).await.entries;
    let mut outgoing_refs = OutgoingRefs::default();
    if *kind == PROPERTIES {
        let hostnames = async {
            let all =
                if entries.is_empty() { Vec::new() } else { hostnames::all_active(api).await? };
            Ok((origins::catch_alls(api, &entries, &all).await?, all))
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
            && let Ok(leads) = users::search_for(api, BTreeSet::from(rules::SEARCHES)).await
        {
            entries.retain(|entry| leads.may_refer(entry.id));
        }
    }
    let reads: Vec<_> = entries
        .iter()
        .map(|entry| async move { (entry, live_references(api, entry).await) })
        .collect();
    for (entry, read) in join_all(reads).await {
        match read {
            Ok(references) => outgoing_refs.references.extend(references),
            Err(fault) => {
                let (holder, lost) =
                    (entry.id.address(), format!("What {} refers to is unknown", entry.subject()));
                outgoing_refs.gaps.push(Gap::in_object(SOURCE, &holder, "rules", &lost, &fault));
            }
        }
    }
    outgoing_refs
}

async fn live_references(api: &Properties, entry: &Entry) -> Result<Vec<Reference>, Fault> {
    let (standing, holder, mut references) =
        (ActivationState::as_listed(entry.clone()), entry.subject(), Vec::new());
    for network in Network::BOTH {
        let Some(version) = standing.live(network) else { continue };
        let contents = cache::contents_of(api, &standing, version).await?;
        let referents: BTreeSet<_> =
            contents.mentions.iter().map(|it| Subject::new(it.to.clone(), "")).collect();
        references.extend(
            referents
                .iter()
                .filter_map(|to| contents.reference(&holder, version, Liveness::on(network), to)),
        );
    }
    Ok(references)
}
