//! The policies' activations and deactivations.

use std::collections::BTreeSet;

use futures::future::join_all;
use jiff::Timestamp;

use super::{
    Cloudlets, SOURCE, browse,
    client::Client,
    kinds::{Family, Key},
    policy::Policy,
    users,
};
use crate::providers::akamai::properties::hostnames;
use crate::{
    model::{Detail, Fault, Gap, Glance, Network, ServedName, Subject, Timeline},
    providers::akamai::properties::Id,
};

pub async fn of_estate(client: &Client, since: Timestamp) -> Timeline {
    join_all(Family::BOTH.map(|family| of_family(client, family, since)))
        .await
        .into_iter()
        .collect()
}

async fn of_family(client: &Client, family: Family, since: Timestamp) -> Timeline {
    let (mut policies, fault) = client.policies(family).await;
    // A shared policy's record has its latest operations. A legacy one's may lack a removal.
    policies.retain(|policy| {
        let mut operations = policy.operations.iter();
        family == Family::Legacy
            || operations.any(|it| it.is_open() || it.made.at.is_none_or(|at| at >= since))
    });
    let lost = format!("Not all {family} cloudlet policies are known");
    let gap = fault.map(|fault| Gap::new(SOURCE, format_args!("{SOURCE}:{family}"), &lost, &fault));
    let read = |mut policy: Policy| async move {
        if policy.key.is_legacy()
            && let Err(fault) = client.add_history(&mut policy).await
        {
            return Timeline::unreadable(browse::gap(&policy, "activations", &fault));
        }
        of_one(client, &policy).await
    };
    let parts = join_all(policies.into_iter().map(read)).await;
    let has_legacy = family == Family::Legacy && !parts.is_empty();
    let mut timeline: Timeline = parts.into_iter().chain(gap.map(Timeline::unreadable)).collect();
    if has_legacy {
        timeline.notices.push("A legacy cloudlet's removal is listed only while in flight".into());
    }
    timeline
}

/// A legacy policy must have its history already.
async fn of_one(client: &Client, policy: &Policy) -> Timeline {
    let history = match policy.key.family {
        Family::Legacy => Ok(policy.legacy_history()),
        Family::Shared => {
            client.shared_operations(policy.key).await.map(|listed| policy.shared_history(listed))
        }
    };
    match history {
        Ok(history) => Timeline::of(history.changes(&policy.subject())),
        Err(fault) => Timeline::unreadable(browse::gap(policy, "activations", &fault)),
    }
}

pub async fn glance(client: &Client, key: Key) -> Result<Option<Glance>, Fault> {
    let Some(mut policy) = client.record(key).await? else { return Ok(None) };
    let (row, gaps) = browse::complete(client, &mut policy).await;
    let Timeline { changes, gaps: side_gaps, .. } = of_one(client, &policy).await;
    Ok(Some(Glance { changes, side_gaps, ..Detail::bare(row, gaps).into() }))
}

/// The hostnames of the properties that use it there.
pub async fn hostnames(
    provider: &Cloudlets,
    policy: &Subject,
    network: Network,
) -> Result<BTreeSet<ServedName>, Fault> {
    let Cloudlets { client, properties, .. } = provider;
    let mut usages = users::of(client, properties, std::slice::from_ref(policy)).await;
    let usage = usages.remove(&policy.address).unwrap_or_default();
    if let Some(gap) = usage.gaps.first() {
        return Err(gap.clone().into());
    }
    let users = usage.live(Some(network)).filter_map(|reference| Id::of(&reference.from.address));
    let mut names = BTreeSet::new();
    for served in join_all(
        users.collect::<BTreeSet<_>>().into_iter().map(|id| hostnames::of_property(properties, id)),
    )
    .await
    {
        let there = served?.into_iter().filter(|served| served.network == network);
        names.extend(there.map(|served| served.hostname));
    }
    Ok(names)
}
