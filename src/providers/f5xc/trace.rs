//! From a hostname to the load balancers that serve it.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::{
    detail,
    lists::Lists,
    object::{Class, Key, Object, Protocol, SHARED},
};
use crate::model::{Blocker, Fault, Gap, Glance, Kept, Node, Retirement, Subject, Trace};

/// The other sorts of load balancer are listed only if no HTTP one has the very name, and never
/// for an origin, since every trace has origins.
pub async fn serving(lists: &Lists, hostname: &str, is_origin: bool) -> Trace {
    let http = [Class::LoadBalancer(Protocol::Http)];
    let (mut found, mut side_gaps) = listing(lists, hostname, &http).await;
    if !is_origin && !found.iter().any(|(fit, _)| *fit == usize::MAX) {
        (found, side_gaps) = listing(lists, hostname, &Class::load_balancers()).await;
    }
    let best = found.iter().map(|(fit, _)| *fit).max();
    let serving = found.iter().filter(|(fit, _)| Some(*fit) == best);
    let nodes = serving.map(|(_, key)| Node::unread(key.subject(), None)).collect();
    Trace { nodes, side_gaps, ..Trace::default() }
}

/// A load balancer's domains are never edited here.
pub async fn retirement(lists: &Lists, hostnames: &BTreeSet<String>) -> Retirement {
    let mut out = Retirement::default();
    for name in hostnames {
        let nodes = serving(lists, name, false).await.nodes;
        for balancer in nodes.into_iter().filter_map(|node| node.object) {
            let reason = format!(
                "{name} is served by {balancer}, and `retire` does not edit a load balancer. Take \
                 the domain off it in F5's console; `unmoor trace {name}` shows its records and \
                 policies, which `unmoor delete` removes"
            );
            out.rivals.push(Blocker::new(&Subject::hostname(name).address, reason));
            let reason = format!("it takes requests for {name} too, and is never edited here");
            out.kept.push(Kept { address: balancer.address, reason });
        }
    }
    out
}

/// Those that list the name or a wildcard over it, each with how well it fits.
async fn listing(
    lists: &Lists,
    hostname: &str,
    classes: &[Class],
) -> (BTreeSet<(usize, Key)>, Vec<Gap>) {
    let (namespaces, gap) = lists.namespaces().await;
    // Every other namespace's list has the shared objects too.
    let asked = namespaces.iter().filter(|it| *it != SHARED || namespaces.len() == 1);
    let (mut found, mut gaps) = (BTreeSet::new(), Vec::from_iter(gap));
    for contents in join_all(asked.map(|namespace| lists.contents(namespace, classes))).await {
        found
            .extend(contents.objects().filter_map(|it| Some((fit(it, hostname)?, it.key.clone()))));
        gaps.extend(contents.gaps);
    }
    (found, gaps)
}

/// An exact name wins over a wildcard, and a longer wildcard over a shorter.
fn fit(balancer: &Object, hostname: &str) -> Option<usize> {
    let of_domain = |domain: &String| {
        let domain = domain.trim_end_matches('.').to_lowercase();
        match domain.strip_prefix('*') {
            Some(suffix) => hostname.ends_with(suffix).then_some(suffix.len()),
            None => (domain == hostname).then_some(usize::MAX),
        }
    };
    balancer.domains.iter().filter_map(of_domain).max()
}

pub async fn glance(lists: &Lists, key: &Key) -> Result<Option<Glance>, Fault> {
    let Some((object, _)) = lists.client.find(key).await? else { return Ok(None) };
    Ok(Some(Glance { changed_at: object.changed, ..detail::bare(&object).into() }))
}
