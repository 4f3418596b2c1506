//! The first pass: what each named target should undergo.

use std::fmt::Display;

use futures::future::try_join_all;

use crate::model::{
    Address, Catalog, Change, Error, Network, Providers, Request, Subject, Verb, Want, text,
};

/// The wants, and a notice for each target that `--if-exists` excuses.
pub async fn of(
    request: &Request,
    providers: &Providers,
) -> Result<(Vec<Want>, Vec<String>), Error> {
    if request.targets.is_empty() {
        return Err(Error::usage(format!("name at least one address to {}", request.verb)));
    }
    let changes = request.targets.iter().map(|target| changes(request, target, providers.catalog));
    let changes = changes.collect::<Result<Vec<_>, _>>()?;
    let objects: Vec<_> = request.targets.iter().map(Address::object).collect();
    let found = try_join_all(objects.iter().map(|object| resolve(providers, object))).await?;

    let (mut wants, mut notices) = (Vec::new(), Vec::new());
    for ((address, found), changes) in objects.iter().zip(found).zip(changes) {
        match found {
            Some(object) => {
                for change in changes {
                    let want = Want { object: object.clone(), change };
                    if !wants.contains(&want) {
                        wants.push(want);
                    }
                }
            }
            None if request.choices.if_exists => notices.push(format!("{address} is already gone")),
            None => return Err(providers.missing(address)),
        }
    }
    Ok((wants, notices))
}

/// One read that finds nothing is no reason to say that a target is gone.
async fn resolve(providers: &Providers, address: &Address) -> Result<Option<Subject>, Error> {
    if let Some(found) = providers.resolve(address).await? {
        return Ok(Some(found));
    }
    let unreadable = |why: &dyn Display| Error::failed(format!("cannot read {address}: {why}"));
    if !providers.of(address)?.is_listed(address).await.map_err(|fault| unreadable(&fault))? {
        return Ok(None);
    }
    let found = providers.resolve(address).await?;
    found.map(Some).ok_or_else(|| unreadable(&"it is listed, but not found; try again in a moment"))
}

fn changes(request: &Request, target: &Address, catalog: Catalog) -> Result<Vec<Change>, Error> {
    let verb = request.verb;
    let kind = catalog.kind_of(target)?;
    if let (Verb::Delete, Some((object, _))) = (verb, target.as_activation()) {
        return Err(Error::usage(format!(
            "an activation is not deleted; run `unmoor deactivate {}`, or `unmoor delete {}` for its object",
            target.quoted(),
            object.quoted()
        )));
    }
    let object_kind = catalog.kind_of(&target.object())?;
    if !object_kind.verbs.contains(&verb) {
        let offer = match object_kind.verbs {
            [] => "they can only be looked at".to_owned(),
            verbs => format!("they take {}", text::list(verbs)),
        };
        return Err(Error::usage(format!("`{verb}` does not apply to {}; {offer}", kind.name)));
    }
    let on_network = match verb {
        Verb::Delete | Verb::Prune => return Ok(vec![Change::Delete]),
        Verb::Replace => {
            let missing = || Error::usage("say what replaces it with --type and --rdata");
            return Ok(vec![Change::Replace(
                request.choices.replacement.clone().ok_or_else(missing)?,
            )]);
        }
        Verb::Deactivate => Change::Deactivate,
        Verb::Rollback => Change::Rollback,
        Verb::Cancel => Change::Cancel,
        Verb::Retire => return Err(Error::usage("`retire` takes hostnames")),
        Verb::Prepare => return Err(Error::usage("`prepare` takes a Terraform plan")),
        Verb::Restore => {
            return Err(Error::usage("`restore` takes a run; `unmoor runs` lists them"));
        }
    };
    Ok(networks(request, target)?.into_iter().map(on_network).collect())
}

fn networks(request: &Request, target: &Address) -> Result<Vec<Network>, Error> {
    match (target.as_activation(), request.networks.as_slice()) {
        (Some((_, own)), asked) if asked.is_empty() || asked.contains(&own) => Ok(vec![own]),
        (Some((_, own)), _) => Err(Error::usage(format!(
            "{target} is on {own}, and --network names the other; leave it out"
        ))),
        (None, []) => {
            Err(Error::usage(format!("say where to {} {target} with --network", request.verb)))
        }
        (None, asked) => Ok(asked.to_vec()),
    }
}
