//! Activating a version takes its hostnames from whichever property has them.

use std::collections::BTreeSet;

use super::{Plan, content};
use crate::{
    model::{Address, Fault, Gap, Network, text},
    providers::akamai::properties::{Hostname, PROPERTIES, Properties, SOURCE, Served},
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
    match api.version_hostnames(entry, version).await {
        Ok(hostnames) => claim(api, plan, &hostnames, network).await,
        Err(fault) => {
            plan.out.cautions.push(content::unknown_hostnames(entry, version, &fault).into());
            Ok(BTreeSet::new())
        }
    }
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
    let active = match api.active_hostnames().await {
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
        let unread = api.listing(&[&PROPERTIES]).await.gaps;
        plan.out.cautions.extend(unread.into_iter().map(Into::into));
    }
    if !now.is_subset(&claims) {
        plan.notice(&format!("stops serving {} on {network}", text::list(now.difference(&claims))));
    }
    Ok(claims)
}
