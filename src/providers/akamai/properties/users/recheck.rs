//! Rechecks the known holders just before a removal. A rollback to an old version shows in the
//! holder's history, but in no search or reverse look-up until it is live.

use futures::future::join_all;

use super::unread;
use crate::{
    model::{Fault, Liveness, Network, Subject, Usage},
    providers::akamai::edge_hostnames::name_of,
    providers::akamai::properties::{Id, Properties, cache, rules, wire::Entry},
};

pub(in super::super) async fn of_holders(
    api: &Properties,
    object: &Subject,
    holders: &[Subject],
) -> Usage {
    let mut usage = Usage::default();
    if rules::search_for(&object.address).is_none() && name_of(&object.address).is_none() {
        return usage;
    }
    let ours: Vec<_> =
        holders.iter().filter_map(|holder| Some((holder, Id::of(&holder.address)?))).collect();
    let reads: Vec<_> = ours.iter().map(|(_, id)| held_by(api, *id, object)).collect();
    for ((holder, id), read) in ours.iter().zip(join_all(reads).await) {
        let known = api.shared.directory.get(*id);
        match super::unless_gone(api, known.as_ref().map_or((*id).into(), Entry::at), read).await {
            Ok(held) => usage.merge(held),
            // A holder that was never readable is already a gap, for its group or for the
            // look-up.
            Err(Fault::Denied(_)) if known.is_none() => {}
            Err(fault) => usage.gaps.push(unread(holder, &fault)),
        }
    }
    usage
}

async fn held_by(api: &Properties, id: Id, object: &Subject) -> Result<Usage, Fault> {
    if name_of(&object.address).is_some() {
        return super::edges::edge_held_by(api, id, object).await;
    }
    let mut usage = Usage::default();
    let Some(standing) = super::current(api, id).await? else { return Ok(usage) };
    let holder = standing.entry.subject();
    for network in Network::BOTH {
        for version in standing.live_or_coming(network).collect::<Vec<_>>() {
            let contents = cache::contents_of(api, &standing, version).await?;
            let found = contents.reference(&holder, version, Liveness::on(network), object);
            if standing.has_returned(network, version) {
                usage.returned.extend(found.clone());
            }
            usage.references.extend(found);
        }
    }
    Ok(usage)
}
