//! What the plan does with each live user of something that it deletes.

use super::{Context, Cure, Danger};
use crate::{
    model::{Change, Reference, Severity, Verb, Want},
    terraform::{Deletion, Effect, Fate, PlannedChange, Share, Unknown},
};

/// What becomes of one reference.
enum Outcome<'a> {
    /// The apply ends it before the delete.
    Ends,
    /// This resource keeps the reference.
    Kept(&'a PlannedChange),
    /// This resource points the reference at another object of the kind, but only after the delete.
    Swapped(&'a PlannedChange),
    /// The configuration drops it after the delete, or does not manage the holder.
    Unwanted,
}

/// The live references that are still there when Terraform sends the delete.
pub fn in_the_way<'a>(deletion: &Deletion<'_>, context: &Context<'a>) -> Vec<&'a Reference> {
    let lasts = |it: &&Reference| !matches!(outcome(it, deletion, context), Outcome::Ends);
    live_references(deletion, context).filter(lasts).collect()
}

fn live_references<'a>(
    deletion: &Deletion<'_>,
    context: &Context<'a>,
) -> impl Iterator<Item = &'a Reference> + use<'a> {
    let is_whole = deletion.claim.share == Share::Whole;
    let usage = context.live.usages.get(&deletion.claim.object).filter(|_| is_whole);
    usage.into_iter().flat_map(|usage| usage.live(None))
}

fn outcome<'a>(
    reference: &Reference,
    deletion: &Deletion<'_>,
    context: &Context<'a>,
) -> Outcome<'a> {
    let planned = context.planned;
    let holder = &reference.from.address;
    let held = &deletion.claim.object;
    let names_it = |it: &&PlannedChange| it.after.description.refers_to.contains(held);
    match context.fates.get(holder) {
        Some(Fate::Gone | Fate::Unknown(..)) => return Outcome::Ends,
        Some(Fate::Replaced(next) | Fate::Moved(next) | Fate::Succeeded(next, _))
            if !names_it(next) =>
        {
            return Outcome::Ends;
        }
        _ => {}
    }
    if let Some(keeper) = planned.of(holder).filter(|it| it.effect.is_configured()).find(names_it) {
        return Outcome::Kept(keeper);
    }
    let is_its_list = |it: &PlannedChange| {
        it.effect == Effect::Delete && it.before.description.refers_to.contains(held)
    };
    if planned.of(holder).any(|it| is_its_list(it) && planned.depends(it, deletion.change)) {
        return Outcome::Ends;
    }

    // On a network, only a change to the activation changes what is live.
    let activation = reference.hold.network().map(|network| holder.on(network));
    let configured = |address| -> Vec<_> {
        planned.of(address).filter(|it| it.effect.is_configured()).collect()
    };
    let activators = activation.as_ref().map(configured).unwrap_or_default();
    let editors = configured(holder);
    let deciding = if activators.is_empty() { &editors } else { &activators };
    let Some(update) = deciding.iter().find(|it| it.effect != Effect::Keep) else {
        let is_dropped = planned.of(holder).any(is_its_list);
        return deciding
            .first()
            .filter(|_| !is_dropped)
            .map_or(Outcome::Unwanted, |it| Outcome::Kept(it));
    };
    let goes_live = activation.is_none() || !activators.is_empty();
    if goes_live && is_destroyed_last(deletion, context) && planned.depends(update, deletion.change)
    {
        return Outcome::Ends;
    }
    let mut updates = editors.iter().chain(&activators).filter(|it| it.effect != Effect::Keep);
    updates
        .find(|it| gains_another(it, deletion, context))
        .map_or(Outcome::Unwanted, |it| Outcome::Swapped(it))
}

/// A plan does not show `create_before_destroy` on a plain delete, but a raw state does.
fn is_destroyed_last(deletion: &Deletion<'_>, context: &Context<'_>) -> bool {
    let owners = context.states.of(&deletion.claim.object);
    deletion.changes.iter().all(|change| {
        change.is_destroyed_last()
            || change.effect == Effect::Delete
                && owners.iter().any(|it| it.is_destroyed_last && *it.resource == *change.resource)
    })
}

/// Whether a holder takes on another object of the same kind. A new object's id is unknown until
/// apply, so to depend on one counts.
fn gains_another(holder: &PlannedChange, deletion: &Deletion<'_>, context: &Context<'_>) -> bool {
    let prefix = deletion.claim.object.prefix();
    let had = &holder.before.description.refers_to;
    let mut has = holder.after.description.refers_to.iter();
    let mut created = context.planned.changes.iter().filter(|it| it.effect.creates());
    has.any(|other| other.prefix() == prefix && !had.contains(other))
        || created
            .any(|it| it.resource_type.prefix == prefix && context.planned.depends(holder, it))
}

pub fn still_referenced(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<Danger> {
    if deletion.fate.is_wanted() {
        return Vec::new();
    }
    let mut dangers = Vec::new();
    for reference in live_references(deletion, context) {
        let cure = match outcome(reference, deletion, context) {
            Outcome::Ends => continue,
            Outcome::Unwanted => {
                withhold(reference, context).unwrap_or_else(|| detach(reference, context))
            }
            Outcome::Kept(holder) => Cure::Withheld(format!(
                "{} keeps using it; take it out of that configuration, and apply that first",
                holder.resource
            )),
            Outcome::Swapped(holder) => Cure::Withheld(format!(
                "{} trades it for another, and would have neither until the apply; apply the new \
                 one first, and delete this in a later plan",
                holder.resource
            )),
        };
        let mut line = format!(
            "It is used by {}; the plan keeps that, and destroys before it updates",
            reference.holder()
        );
        if let Some(remark) = deletion.change.resource_type.if_in_use {
            line = format!("{line}. {remark}");
        }
        dangers.push(Danger { rule: "still-referenced", severity: Severity::Critical, line, cure });
    }
    dangers
}

/// Why a reference that the plan does not keep may be wanted all the same.
fn withhold(reference: &Reference, context: &Context<'_>) -> Option<Cure> {
    let holder = &reference.from.address;
    let activation = reference.hold.network().map(|network| holder.on(network));
    for address in [holder].into_iter().chain(&activation) {
        if let Some(owner) = context.others.owner(address) {
            return Some(Cure::Withheld(format!(
                "{owner} keeps using it; take it out of that configuration, and apply that first"
            )));
        }
        if let Some(change) = context.planned.of(address).find(|it| it.forgets() == Some(address)) {
            return Some(Cure::Withheld(format!(
                "{} is forgotten so that it survives as it is; take this out of it first",
                change.resource
            )));
        }
    }
    let change = context.planned.of(holder).find(|it| it.may_refer_to(&reference.to.address))?;
    let why = format!("{} may keep using it, which is unknown until apply", change.resource);
    Some(Cure::Undecided(why, change.unknown_until_apply(Unknown::References)))
}

fn detach(reference: &Reference, context: &Context<'_>) -> Cure {
    let kind = context.kind(&reference.from.address);
    if context.catalog.can_detach(&reference.from.address, &reference.to.address) {
        let change = Change::Detach(reference.clone());
        return Cure::by(vec![Want { object: reference.from.clone(), change }]);
    }
    let can_go = kind.is_some_and(|kind| kind.verbs.contains(&Verb::Delete));
    let advice = if can_go { "change or delete that first" } else { "take it out of that first" };
    let why = format!(
        "{} is used by {}, which cannot be edited here; {advice}",
        reference.to,
        reference.holder()
    );
    Cure::HeldBy(reference.from.clone(), why)
}
