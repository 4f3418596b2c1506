//! A prune's wants: to delete each version that nothing else runs. The versions' own provider then
//! spares those that are new, live or needed for a rollback.

use std::collections::HashMap;

use futures::future::try_join_all;

use super::{assemble, expand, holders, objects, wants};
use crate::{
    config::Settings,
    model::{
        Address, Change, Error, Impact, Kept, Plan, Providers, Reference, Relation, Request, Reuse,
        Subject, Want,
    },
};

pub async fn plan(
    request: &Request,
    providers: &Providers,
    settings: &Settings,
    reuse: Reuse,
) -> Result<Plan, Error> {
    if request.choices.keep.is_none() {
        return Err(Error::usage("say how many versions to keep with --keep"));
    }
    let (asked, notices) = wants::of(request, providers).await?;
    let targets = objects(&asked);
    let reads: Vec<_> = targets.iter().map(|target| versions(providers, target)).collect();
    let versions = try_join_all(reads).await?.concat();
    let usages = providers.usages_reusing(&versions, reuse).await;

    let mut kept = Vec::new();
    let mut wants = Vec::new();
    for version in &versions {
        let users = usages.get(&version.address).into_iter().flat_map(|usage| usage.in_use(None));
        let users: Vec<_> = users.map(Reference::holder).collect();
        if users.is_empty() {
            wants.push(Want { object: version.clone(), change: Change::Delete });
        } else {
            let reason = format!("it is run by {}", users.join("; "));
            kept.push(Kept { address: version.address.clone(), reason });
        }
    }
    let mut fragment = expand(&wants, &request.choices, providers).await?;
    fragment.notices.extend(notices);
    fragment.kept.extend(kept);
    let age: HashMap<_, _> = versions.iter().map(|it| &it.address).zip(0..).collect();
    fragment.kept.sort_by_key(|kept| age.get(&kept.address).copied());
    let protection = &settings.protection;
    holders::settle(&mut fragment, &usages, &targets, request.verb, providers.catalog, protection);
    let plan = assemble(request.verb, targets, fragment, &request.choices, settings);
    Ok(Plan { impact: Impact::of(&plan, providers.catalog), ..plan })
}

/// Oldest first.
async fn versions(providers: &Providers, object: &Subject) -> Result<Vec<Subject>, Error> {
    let address = &object.address;
    let mut kinds = providers.catalog.children_of(providers.catalog.kind_of(address)?);
    let kind =
        kinds.find(|kind| kind.parent.as_ref().is_some_and(|it| it.relation == Relation::Version));
    let kind = kind.ok_or_else(|| Error::usage(format!("{address} has no versions to prune")))?;
    let provider = providers.of(address)?;
    let mut names = provider.versions(address).await;
    // One empty list is no proof.
    if names.as_ref().is_ok_and(Vec::is_empty) {
        names = provider.versions(address).await;
    }
    let names = names.map_err(|fault| Error::failed(format!("cannot read {address}: {fault}")))?;
    let subject = |name: String| {
        let segments = address.segments().into_iter().chain([name.clone()]);
        Subject::new(Address::new(kind.prefix, segments), name)
    };
    Ok(names.into_iter().map(subject).collect())
}
