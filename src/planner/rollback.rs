//! What a rollback would break beyond its target, and whose visitors it reaches.

use futures::future::join_all;

use crate::model::{
    Address, Caution, Fault, Gap, Live, Network, Plan, PlanFragment, Providers, Rollback,
    ServedName, Usage,
};

pub async fn review(fragment: &mut PlanFragment, providers: &Providers) {
    for rollback in &fragment.rollbacks {
        let dropped = rollback.drops.iter().map(|name| dropping(rollback, name, providers));
        let regained = rollback.regains.iter().map(|used| regaining(rollback, used, providers));
        let (dropped, regained) = futures::join!(join_all(dropped), join_all(regained));
        fragment.cautions.extend(dropped.into_iter().flatten());
        fragment.cautions.extend(regained.into_iter().flatten());
    }
}

/// Adds the hostnames that planning did not have to read. They only inform, so they stay unknown
/// where they cannot be read.
pub async fn name_hostnames(plan: &mut Plan, providers: &Providers) {
    for rollback in plan.rollbacks.iter_mut().filter(|it| it.hostnames.is_none()) {
        if let Ok(provider) = providers.of(&rollback.object.address) {
            let read = provider.hostnames_behind(&rollback.object, rollback.network);
            rollback.hostnames = read.await.ok();
        }
    }
}

/// DNS sends nobody to staging.
async fn dropping(rollback: &Rollback, served: &ServedName, providers: &Providers) -> Vec<Caution> {
    let Rollback { object, network: Network::Production, to: Some(to), .. } = rollback else {
        return Vec::new();
    };
    let mut usage = Usage::default();
    for part in join_all(providers.connected.iter().map(|it| it.visitors(served, object))).await {
        usage.merge(part);
    }
    let mut cautions: Vec<_> = usage.cautions(Some(Network::Production)).collect();
    if let Some(record) = usage.references.first() {
        let name = &served.name;
        let reason = format!(
            "version {to} of {object} does not serve {name}, which DNS sends there ({}); its \
             visitors will get errors",
            record.from.address
        );
        cautions.push(Caution::new(format!("traffic:hostname:{name}"), reason));
    }
    cautions
}

async fn regaining(rollback: &Rollback, used: &Address, providers: &Providers) -> Option<Caution> {
    let Rollback { object, network, to: Some(to), .. } = rollback else { return None };
    let provider = providers.of(used).ok()?;
    let unknown = |fault: &Fault| {
        let lost = format!("Whether {used}, which version {to} uses, is live is unknown");
        Caution::from(Gap::in_object(provider.source(), used, "live", &lost, fault))
    };
    let trouble = match provider.row(used).await {
        Err(fault) => return Some(unknown(&fault)),
        Ok(None) => "does not exist".into(),
        Ok(Some(row)) => match row.presence(*network)?.live {
            Live::Active(_) => return None,
            Live::Inactive => format!("is not live on {network}"),
            Live::Unknown | Live::NotAsked => {
                return Some(unknown(&Fault::Failed("its state could not be read".into())));
            }
        },
    };
    let reason = format!(
        "version {to} of {object} uses {used}, which {trouble}; requests that reach it may fail"
    );
    Some(Caution::new(format!("traffic:missing:{used}"), reason))
}
