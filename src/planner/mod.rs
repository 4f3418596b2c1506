//! Turns a request into a plan: targets yield wants, providers expand those into steps, and the
//! references between objects order the steps.

mod holders;
mod order;
mod prune;
mod restore;
mod retire;
mod rollback;
mod wants;

use std::collections::{BTreeMap, HashSet};

use futures::future::try_join_all;
use jiff::Timestamp;
pub use restore::{Source, restore};
pub use rollback::name_hostnames;

use crate::{
    config::Settings,
    model::{
        Change, Choices, Error, FORMAT, Fault, Impact, Plan, PlanFragment, Providers, Request,
        Reuse, Subject, Verb, Want,
    },
};

/// Plans from fresh reads. The caller binds the plan to its accounts.
pub async fn plan(
    request: &Request,
    providers: &Providers,
    settings: &Settings,
    reuse: Reuse,
) -> Result<Plan, Error> {
    if request.verb == Verb::Prune {
        return prune::plan(request, providers, settings, reuse).await;
    }
    if request.verb == Verb::Retire {
        return retire::plan(request, providers, settings, reuse).await;
    }
    let (wants, notices) = wants::of(request, providers).await?;
    let known = PlanFragment { notices, ..PlanFragment::default() };
    fulfil(request.verb, wants, known, &request.choices, providers, settings, reuse).await
}

/// Plans wants that came from elsewhere than named targets. `known` is what is settled already.
pub async fn fulfil(
    verb: Verb,
    mut wants: Vec<Want>,
    known: PlanFragment,
    choices: &Choices,
    providers: &Providers,
    settings: &Settings,
    reuse: Reuse,
) -> Result<Plan, Error> {
    let targets = objects(&wants);

    let removals =
        wants.iter().filter(|want| matches!(want.change, Change::Delete | Change::Deactivate(_)));
    let mut usages = providers.usages_reusing(&objects(removals), reuse).await;
    wants.extend(holders::detachments(&wants, &usages, &choices.detach, providers.catalog));

    let mut fragment = expand(&wants, choices, providers).await?;
    fragment.merge(known);
    rollback::review(&mut fragment, providers).await;
    let unasked = |target: &&Subject| {
        !usages.contains_key(&target.address)
            && fragment.steps.iter().any(|step| step.strands.contains(&target.address))
    };
    let stranding: Vec<_> = targets.iter().filter(unasked).cloned().collect();
    usages.extend(providers.usages(&stranding).await);
    holders::warn_of_stranded(&mut fragment, &usages);
    holders::settle(
        &mut fragment,
        &usages,
        &targets,
        verb,
        providers.catalog,
        &settings.protection,
    );
    holders::delete_holders_last(&mut fragment.steps, &usages, providers.catalog);
    if verb == Verb::Retire {
        retire::order(&mut fragment.steps, providers.catalog);
    }

    let mut references: Vec<_> = usages.into_values().flat_map(|usage| usage.references).collect();
    references.sort();
    let plan = Plan { references, ..assemble(verb, targets, fragment, choices, settings) };
    Ok(Plan { impact: Impact::of(&plan, providers.catalog), ..plan })
}

/// What every plan goes through: protect rules, ordering and standing denials.
fn assemble(
    verb: Verb,
    targets: Vec<Subject>,
    mut fragment: PlanFragment,
    choices: &Choices,
    settings: &Settings,
) -> Plan {
    holders::keep_needed_waits(&mut fragment.steps);
    fragment.blockers.extend(settings.protection.blockers(&fragment.steps));
    order::sort(&mut fragment);
    fragment.cautions.sort_by(|a, b| a.id.cmp(&b.id));
    fragment.cautions.dedup_by(|a, b| a.id == b.id);
    let mut plan = Plan {
        format: FORMAT,
        created_at: Timestamp::now(),
        verb,
        targets,
        identities: Vec::new(),
        steps: fragment.steps,
        blockers: fragment.blockers,
        cautions: fragment.cautions,
        notices: fragment.notices,
        references: Vec::new(),
        impact: Impact::default(),
        questions: fragment.questions,
        reason: choices.reason.clone().filter(|reason| !reason.trim().is_empty()),
        hold_before: choices.hold_before,
        soak_seconds: None,
        kept: fragment.kept,
        traffic: Vec::new(),
        restores: None,
        owners: Vec::new(),
        rollbacks: fragment.rollbacks,
        afterwards: Vec::new(),
    };
    plan.accept(&settings.profile.accepted());
    plan
}

fn unreadable(source: &str, fault: &Fault) -> Error {
    Error::failed(format!("cannot plan, because {source} cannot be read: {fault}"))
}

/// What each want is for, once, in the order first named.
fn objects<'a>(wants: impl IntoIterator<Item = &'a Want>) -> Vec<Subject> {
    let served = wants.into_iter().map(|want| match &want.change {
        Change::Detach(reference) => &reference.to,
        _ => &want.object,
    });
    let mut seen = HashSet::new();
    served.filter(|object| seen.insert(&object.address)).cloned().collect()
}

/// Each provider gets all of its wants at once, since several often share one edit.
async fn expand(
    wants: &[Want],
    choices: &Choices,
    providers: &Providers,
) -> Result<PlanFragment, Error> {
    let mut by_source = BTreeMap::<_, Vec<_>>::new();
    for want in wants {
        by_source
            .entry(providers.of(&want.object.address)?.source())
            .or_default()
            .push(want.clone());
    }
    let parts = by_source.iter().map(|(source, wants)| async move {
        let part = providers.get(source)?.expand(wants, choices).await;
        part.map_err(|fault| unreadable(source, &fault))
    });
    let mut fragment = PlanFragment::default();
    try_join_all(parts).await?.into_iter().for_each(|part| fragment.merge(part));
    Ok(fragment)
}
