//! Activating a version takes its hostnames from whichever property has them.

use std::collections::BTreeSet;

use super::{Plan, content};
use crate::{
    model::{Address, Fault, Gap, Network, Rollback, text},
    providers::akamai::properties::{
        Hostname, PROPERTIES, Properties, SOURCE, Served, hostnames, listing,
    },
};

/// Says which other property has one of these hostnames on a network.
pub fn taken(
    active: &[Served],
    claims: &BTreeSet<String>,
    network: Network,
    ours: &Address,
) -> Option<String> {
    let is_taken = |it: &&Served| {
        it.network == network && it.property.address != *ours && claims.contains(&it.hostname.name)
    };
    let Served { hostname, property, .. } = active.iter().find(is_taken)?;
    Some(format!("would take {} from {property}, which now serves it on {network}", hostname.name))
}

pub async fn claim_version(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    version: u64,
    network: Network,
) -> Result<BTreeSet<String>, Fault> {
    let entry = plan.object().entry();
    match hostnames::of_version(api, entry, version).await {
        Ok(hostnames) => claim(api, plan, &hostnames, network).await,
        Err(fault) => {
            plan.out.cautions.push(content::unknown_hostnames(entry, version, &fault).into());
            Ok(BTreeSet::new())
        }
    }
}

/// Finds the hostnames that are served now, and those of them that the version lacks.
pub async fn compare(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    version: u64,
    rollback: &mut Rollback,
) {
    let standing = &plan.object().standing;
    let entry = &standing.entry;
    let read = futures::try_join!(
        hostnames::live(api, standing),
        hostnames::of_version(api, entry, version)
    );
    let (served, kept) = match read {
        Ok(both) => both,
        Err(fault) => {
            return plan
                .out
                .cautions
                .push(content::unknown_hostnames(entry, version, &fault).into());
        }
    };
    let now = served.into_iter().filter(|it| it.network == rollback.network);
    let now: BTreeSet<_> = now.map(|served| served.hostname).collect();
    // A bucket's hostnames belong to no version.
    let is_kept =
        |served: &Hostname| entry.is_bucket() || kept.iter().any(|it| it.covers(&served.name));
    rollback.drops = now.iter().filter(|served| !is_kept(served)).cloned().collect();
    if kept.is_empty() && !rollback.drops.is_empty() {
        let names = text::list(rollback.drops.iter().map(|dropped| &dropped.name));
        plan.notice(&format!("stops serving {names} on {}", rollback.network));
    }
    let gained = kept.iter().filter(|it| now.iter().all(|served| served.name != it.name));
    rollback.hostnames = Some(now.iter().chain(gained).cloned().collect());
}

/// Blocks the plan if another property has one of them, and gives those to check again later.
pub async fn claim(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    hostnames: &[Hostname],
    network: Network,
) -> Result<BTreeSet<String>, Fault> {
    let claims: BTreeSet<_> = hostnames.iter().map(|hostname| hostname.name.clone()).collect();
    if claims.is_empty() {
        return Ok(claims);
    }
    let active = match hostnames::all_active(api).await {
        Ok(active) => active,
        Err(fault @ Fault::Denied(_)) => {
            let lost = "Whether another property has its hostnames is unknown";
            plan.out.cautions.push(Gap::new(SOURCE, "hostnames", lost, &fault).into());
            return Ok(BTreeSet::new());
        }
        Err(fault) => return Err(fault),
    };
    let address = &plan.snapshot.subject.address;
    if let Some(why) = taken(&active, &claims, network, address) {
        plan.block(&format!("{why}; make a version without that hostname instead"));
    }
    let ours = active.iter().filter(|it| it.network == network && it.property.address == *address);
    let now: BTreeSet<_> = ours.map(|served| served.hostname.name.clone()).collect();
    if !claims.is_subset(&now) {
        let unread = listing::read(api, &[&PROPERTIES]).await.gaps;
        plan.out.cautions.extend(unread.into_iter().map(Into::into));
    }
    if !now.is_subset(&claims) {
        plan.notice(&format!("stops serving {} on {network}", text::list(now.difference(&claims))));
    }
    Ok(claims)
}
