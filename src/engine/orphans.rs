//! Finds what a run has left without a user.

use std::collections::BTreeSet;

use futures::future::join_all;

use crate::model::{
    Address, Liveness, Orphan, Progress, Providers, Reference, Reuse, Step, Subject, Usage, Verb,
};

pub async fn of(progress: &Progress, providers: &Providers) -> Vec<Orphan> {
    let done: Vec<_> =
        progress.steps().filter(|(_, now)| now.is_done()).map(|(step, _)| step).collect();
    let is_spare = |object: &&Address| {
        let kind = providers.catalog.kind_of(object);
        kind.is_ok_and(|kind| kind.verbs.contains(&Verb::Delete))
            && !progress.plan.targets.iter().any(|target| target.address == **object)
    };
    let released: BTreeSet<_> = done.iter().flat_map(|it| &it.releases).filter(is_spare).collect();
    let named = join_all(released.into_iter().map(|object| name(object, providers))).await;
    let mut objects: Vec<_> = named.into_iter().flatten().collect();

    let is_used = |usage: &Usage| usage.references.iter().any(|it| remains(it, &done));
    // The direct look-ups are cheap, and most often find another user.
    let looked_up = providers.referrers(&objects).await;
    objects.retain(|object| !looked_up.get(&object.address).is_some_and(is_used));
    let swept = providers.sweep(&objects, Reuse::Nothing).await;
    objects.retain(|object| !swept.get(&object.address).is_some_and(is_used));

    let orphan = |subject: Subject| {
        let mut usages = [&looked_up, &swept].into_iter().filter_map(|it| it.get(&subject.address));
        let is_certain = usages.all(|usage| usage.gaps.is_empty());
        let noun = providers.catalog.kind_of(&subject.address).map_or("object", |kind| kind.noun);
        Orphan { subject, noun: noun.into(), is_certain }
    };
    objects.into_iter().map(orphan).collect()
}

/// `None` if it does not exist.
async fn name(object: &Address, providers: &Providers) -> Option<Subject> {
    if let Ok(Some(found)) = providers.resolve(object).await {
        return Some(found);
    }
    let is_absent = providers.of(object).ok()?.is_listed(object).await == Ok(false);
    (!is_absent).then(|| Subject::new(object.clone(), object.segments().join("/")))
}

/// Look-ups lag behind the run, and what it has switched off keeps its versions.
fn remains(reference: &Reference, done: &[&Step]) -> bool {
    !done.iter().any(|step| {
        let is_switched_off = reference.hold == Liveness::Dormant
            && step.object == reference.from.address
            && step.releases.contains(&reference.to.address);
        is_switched_off || step.ends(reference)
    })
}
