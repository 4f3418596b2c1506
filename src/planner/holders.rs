//! What refers to the targets: each live reference is cleared by an earlier step, or blocks.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Protection;
use crate::model::{
    Action, Address, Blocker, Capability, Catalog, Caution, Change, Detach, Holder, Liveness,
    PlanFragment, Reference, Step, StepId, Subject, Usages, Verb, Want, text,
};

/// A want for each live reference whose holder may be edited and is not going away itself.
pub fn detachments(
    wants: &[Want],
    usages: &Usages,
    detach: &Detach,
    catalog: Catalog,
) -> Vec<Want> {
    let is_going = |reference: &Reference| {
        wants.iter().filter(|want| want.object.address == reference.from.address).any(|want| {
            match want.change {
                Change::Deactivate(network) => reference.hold == Liveness::on(network),
                _ => true,
            }
        })
    };
    let mut references = BTreeSet::new();
    for want in wants {
        let network = match want.change {
            Change::Delete => None,
            Change::Deactivate(network) => Some(network),
            _ => continue,
        };
        references.extend(
            usages.get(&want.object.address).into_iter().flat_map(|usage| usage.live(network)),
        );
    }
    references
        .into_iter()
        .filter(|reference| {
            let holder = &reference.from.address;
            detach.covers(holder)
                && catalog.can_detach(holder, &reference.to.address)
                && !is_going(reference)
        })
        .map(|reference| Want {
            object: reference.from.clone(),
            change: Change::Detach(reference.clone()),
        })
        .collect()
}

/// Makes each removal wait for the steps that drop the references to its object. A live reference
/// that no step drops becomes a blocker.
pub fn settle(
    fragment: &mut PlanFragment,
    usages: &Usages,
    targets: &[Subject],
    verb: Verb,
    catalog: Catalog,
    protection: &Protection,
) {
    let freeing: Vec<_> =
        fragment.steps.iter().filter(|step| !step.frees.is_empty()).cloned().collect();
    let mut unfreed = BTreeMap::<_, BTreeSet<&Reference>>::new();
    let mut bearing = BTreeSet::new();

    for step in &mut fragment.steps {
        let Some(removal) = &step.removes else { continue };
        let Some(usage) = usages.get(&removal.object) else { continue };
        bearing.insert(removal.object.clone());
        fragment.cautions.extend(usage.cautions(removal.network));
        for reference in usage.live(removal.network) {
            let freers: Vec<_> =
                freeing.iter().filter(|other| other.lets_go_of(reference)).collect();
            if freers.is_empty() {
                unfreed.entry((&reference.to, &reference.from)).or_default().insert(reference);
            }
            step.needs
                .extend(freers.iter().map(|other| other.id.clone()).filter(|id| *id != step.id));
        }
    }

    for ((target, holder), references) in unfreed {
        // A holder that is blocked itself has no steps, and its own blocker says why, so no second
        // one is added. An unanswered question does not count if the holder has steps.
        let has_steps = || fragment.steps.iter().any(|step| step.object == holder.address);
        let is_explained = fragment.blockers.iter().any(|blocker| {
            blocker.address == holder.address
                && blocker.holder.is_none()
                && !(blocker.lacks.is_some() && has_steps())
        });
        if !is_explained {
            fragment.blockers.push(blocker(target, holder, &references, verb, catalog, protection));
        }
    }
    for (_, usage) in usages.iter().filter(|(object, _)| bearing.contains(object)) {
        for caveat in &usage.caveats {
            fragment.notice_once(caveat.clone());
        }
        let stays = |r: &&Reference| !targets.iter().any(|target| target.address == r.from.address);
        for reference in
            usage.references.iter().filter(|r| r.hold == Liveness::Dormant).filter(stays)
        {
            let (from, via, to) = (&reference.from, &reference.via, &reference.to);
            fragment.notices.push(format!("{from} refers to {to} in {via}, which is not live"));
        }
    }
}

/// A caution for each object whose removal breaks something that the plan leaves in place.
pub fn warn_of_stranded(fragment: &mut PlanFragment, usages: &Usages) {
    let stays = |it: &&Reference| !fragment.steps.iter().any(|step| step.lets_go_of(it));
    for object in fragment.steps.iter().flat_map(|step| &step.strands) {
        let Some(usage) = usages.get(object) else { continue };
        fragment.cautions.extend(usage.cautions(None));
        let broken: Vec<_> = usage.breakable.iter().filter(stays).map(Reference::holder).collect();
        if !broken.is_empty() {
            let reason = format!("without {object}, these stop working: {}", broken.join("; "));
            fragment.cautions.push(Caution::new(format!("traffic:{object}"), reason));
        }
    }
}

/// Deletes an inactive holder only after the objects that it referred to are deactivated, because a
/// vendor may need the holder in order to deactivate them.
pub fn delete_holders_last(steps: &mut [Step], usages: &Usages, catalog: Catalog) {
    let mut held_by = BTreeMap::<&Address, Vec<StepId>>::new();
    for step in steps.iter().filter(|step| step.action == Action::Deactivate) {
        for reference in usages.get(&step.object).into_iter().flat_map(|usage| &usage.references) {
            held_by.entry(&reference.from.address).or_default().push(step.id.clone());
        }
    }
    held_by.retain(|holder, _| {
        catalog.kind_of(holder).is_ok_and(|kind| kind.is(Capability::Networked))
    });
    for step in
        steps.iter_mut().filter(|step| step.action == Action::Delete && step.frees.is_empty())
    {
        step.needs.extend(held_by.get(&step.address).into_iter().flatten().cloned());
    }
}

/// Drops each wait step that nothing needs. The rest get the targets of the steps that need them.
pub fn keep_needed_waits(steps: &mut Vec<Step>) {
    let mut waiters = BTreeMap::<StepId, BTreeSet<Address>>::new();
    for step in steps.iter() {
        for need in &step.needs {
            waiters.entry(need.clone()).or_default().extend(step.targets.iter().cloned());
        }
    }
    steps.retain(|step| step.action != Action::Wait || waiters.contains_key(&step.id));
    for wait in steps.iter_mut().filter(|step| step.action == Action::Wait) {
        wait.targets = waiters.remove(&wait.id).into_iter().flatten().collect();
    }
}

fn blocker(
    target: &Subject,
    holder: &Subject,
    references: &BTreeSet<&Reference>,
    verb: Verb,
    catalog: Catalog,
    protection: &Protection,
) -> Blocker {
    let can_replace =
        catalog.kind_of(&holder.address).is_ok_and(|kind| kind.verbs.contains(&Verb::Replace));
    let spellings = holder.spellings();
    let rule = protection
        .rules()
        .iter()
        .find(|rule| spellings.iter().any(|spelling| rule.matches(spelling)));
    let can_detach = rule.is_none() && catalog.can_detach(&holder.address, &target.address);
    let can_be_target = rule.is_none()
        && catalog.kind_of(&holder.address).is_ok_and(|kind| kind.verbs.contains(&verb));
    let ways_out = match (can_detach, can_be_target) {
        (_, true) if can_replace => {
            "point it elsewhere first (`unmoor replace`), or name it as a target too"
        }
        (_, false) if can_replace => "point it elsewhere (`unmoor replace`) or delete it first",
        (false, _) if catalog.has(&holder.address, Capability::Detachable) => {
            "retire the hostnames that use it (`unmoor retire`)"
        }
        (true, true) => "detach it (--detach), or name that as a target too",
        (true, false) => "detach it (--detach)",
        (false, true) => "take it out of there first, or name that as a target too",
        (false, false) => "take it out of there first",
    };
    let ways_out = rule
        .map_or(ways_out.into(), |rule| format!("that is protected by the rule `{}`", rule.text()));
    let places = text::list(
        references.iter().map(|reference| format!("{} {}", reference.via, reference.hold)),
    );
    Blocker {
        address: target.address.clone(),
        reason: format!("{target} is used by {holder}: {places}; {ways_out}"),
        holder: Some(Holder { subject: holder.clone(), can_detach, can_be_target }),
        lacks: None,
        version: None,
    }
}
