//! Gathers the providers' changes into one timeline.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use jiff::Timestamp;

use crate::model::{
    Address, Capability, ChainLinks, Gap, Interest, Network, Node, Providers, Timeline, Trace,
};

pub async fn gather(providers: &Providers, since: Timestamp, interest: Interest<'_>) -> Timeline {
    let asked = providers.connected.iter().map(|provider| provider.changes(since, interest));
    join_all(asked).await.into_iter().collect::<Timeline>().since(since)
}

/// What a trace shows: the activations that it has read, however old, and the edits since then
/// to whatever says that it has changed.
pub async fn beside_trace(providers: &Providers, trace: &Trace, since: Timestamp) -> Timeline {
    let nodes = nodes(trace);
    let changed = nodes.iter().copied().filter(|node| {
        node.unanswered.is_some()
            || node.unserved.is_some()
            || node.changed_at.or(node.maybe_changed_at) >= Some(since)
    });
    let links = ChainLinks { is_brief: true, ..links(providers, changed) };
    [activations(&nodes), gather(providers, since, Interest::Chain(&links)).await]
        .into_iter()
        .collect()
}

/// Every change to a chain since then. Whatever kept the chain from being whole is a gap.
pub async fn of_chain(providers: &Providers, trace: &Trace, since: Timestamp) -> Timeline {
    let nodes = nodes(trace);
    let links = links(providers, nodes.iter().copied());
    let users = nodes.iter().filter(|node| node.is_user && is_networked(providers, node));
    let users: BTreeMap<_, _> =
        users.filter_map(|node| Some((&node.object.as_ref()?.address, node.network))).collect();
    let users = users.into_iter().map(|(user, network)| of_user(providers, user, network, since));
    let (edits, users) =
        futures::join!(gather(providers, since, Interest::Chain(&links)), join_all(users));
    let gaps = trace.gaps.iter().chain(&trace.side_gaps).cloned().collect();
    let known = Timeline { gaps, ..activations(&nodes) };
    [known, edits].into_iter().chain(users).collect::<Timeline>().since(since)
}

/// A trace reads no history of what uses its origin.
async fn of_user(
    providers: &Providers,
    user: &Address,
    network: Option<Network>,
    since: Timestamp,
) -> Timeline {
    let Ok(provider) = providers.of(user) else { return Timeline::default() };
    match provider.glance(user, since).await {
        Ok(None) => Timeline::default(),
        Ok(Some(mut glance)) => {
            glance.changes.retain(|change| network.is_none() || change.network == network);
            Timeline { gaps: glance.detail.gaps, ..Timeline::of(glance.changes) }
        }
        Err(fault) => {
            let lost = format!("The changes of {user} are unknown");
            Timeline::unreadable(Gap::in_object(provider.source(), user, "history", &lost, &fault))
        }
    }
}

fn nodes(trace: &Trace) -> Vec<&Node> {
    trace.branches().into_iter().map(|branch| branch.node).collect()
}

fn is_networked(providers: &Providers, node: &Node) -> bool {
    let kind = node.object.as_ref().and_then(|it| providers.catalog.kind_of(&it.address).ok());
    kind.is_some_and(|kind| kind.is(Capability::Networked))
}

fn links<'a>(providers: &Providers, nodes: impl Iterator<Item = &'a Node>) -> ChainLinks {
    let mut objects = BTreeSet::new();
    let mut hostnames = BTreeSet::new();
    let mut unserved = BTreeSet::new();
    for node in nodes.filter(|node| !is_networked(providers, node)) {
        objects.extend(node.object.clone());
        hostnames.extend(node.unanswered.clone());
        unserved.extend(node.unserved.clone());
    }
    ChainLinks {
        objects: Vec::from_iter(objects),
        hostnames: Vec::from_iter(hostnames),
        unserved: Vec::from_iter(unserved),
        is_brief: false,
    }
}

/// Each once, though an object may be in several places.
fn activations(nodes: &[&Node]) -> Timeline {
    let mut seen = BTreeSet::new();
    let all = nodes.iter().flat_map(|node| &node.changes);
    let distinct = all.filter(|it| seen.insert((&it.address, &it.operation, it.to.is_some())));
    Timeline::of(distinct.cloned().collect())
}
