//! Plans the undoing of a run, from its journal and its backup.

use std::collections::{BTreeMap, BTreeSet};

use super::{assemble, unreadable};
use crate::{
    config::Settings,
    model::{
        Action, Address, Archive, Blocker, Capability, Choices, Error, Impact, Past, Plan,
        PlanFragment, Progress, Providers, Restores, Step, StepId, Subject, Undoing, Verb, text,
    },
};

/// A run to undo.
pub struct Source<'a> {
    pub run: &'a Progress,
    pub archive: Archive,
    pub restores: Restores,
    /// The restores that have been made of it, oldest first.
    pub earlier: Vec<Progress>,
}

/// With no addresses it restores every target of the run.
pub async fn restore(
    Source { run, archive, restores, earlier }: Source<'_>,
    addresses: &[Address],
    choices: &Choices,
    providers: &Providers,
    settings: &Settings,
) -> Result<Plan, Error> {
    let targets = chosen(&run.plan, addresses)?;
    let chosen: Vec<_> = targets.iter().map(|target| target.address.clone()).collect();
    let pasts: Vec<_> = run.pasts().filter(|past| past.step.action.writes()).collect();
    let deletes = pasts.iter().filter(|past| past.step.action == Action::Delete);
    let deleted: Vec<_> = deletes.flat_map(|past| past.step.targets.clone()).collect();

    // Nothing may be sent to an endpoint that is gone, whether or not it was chosen.
    let is_endpoint = |it: &Address| providers.catalog.has(it, Capability::Endpoint);
    let mut by_source = BTreeMap::<_, Vec<Past>>::new();
    for past in pasts
        .into_iter()
        .filter(|past| past.step.targets.iter().any(|it| chosen.contains(it) || is_endpoint(it)))
    {
        by_source.entry(past.step.source.clone()).or_default().push(past);
    }
    let mut fragment = PlanFragment::default();
    for (source, steps) in by_source {
        let undoing = Undoing {
            steps,
            targets: chosen.clone(),
            deleted: deleted.clone(),
            archive: archive.clone(),
            renewed: restores.renewed.clone(),
            earlier_restores: earlier.iter().flat_map(Progress::pasts).collect(),
        };
        fragment.merge(
            providers
                .get(&source)?
                .restore(&undoing, choices)
                .await
                .map_err(|why| unreadable(&source, &why))?,
        );
    }
    leave_out_holders_of_the_lost(&mut fragment, &run.plan);
    reverse_order(&mut fragment.steps, &run.plan);
    leave_out_users_of_lost_endpoints(&mut fragment, &run.plan, is_endpoint);
    let hostnames = chosen.iter().filter(|it| it.as_hostname().is_some());
    fragment.blockers.extend(hostnames.filter_map(|it| settings.protection.blocker_for(it)));
    // A restore that can bring nothing back must not look like a success.
    let lost = std::mem::take(&mut fragment.lost);
    if fragment.steps.is_empty() {
        fragment.blockers.extend(lost);
    } else {
        fragment.notices.splice(..0, lost.into_iter().map(|lost| lost.reason));
    }
    fragment.steps = fragment.steps.into_iter().map(|step| step.under(&restores.renewed)).collect();
    let plan = assemble(Verb::Restore, targets, fragment, choices, settings);
    Ok(Plan { restores: Some(restores), impact: Impact::of(&plan, providers.catalog), ..plan })
}

/// Does not restore a holder on a network where an object that it refers to cannot be restored.
fn leave_out_holders_of_the_lost(fragment: &mut PlanFragment, earlier: &Plan) {
    let mut left_out = Vec::new();
    for (object, network) in fragment.lost.iter().filter_map(|lost| lost.address.as_activation()) {
        let holding = earlier
            .references
            .iter()
            .filter(|it| it.to.address == object && it.hold.is_live(Some(network)));
        for holder in holding.map(|reference| &reference.from) {
            let why =
                format!("{holder} stays as it is on {network}, where {object} cannot come back");
            let returns =
                fragment.steps.iter().filter(|step| step.address == holder.address.on(network));
            left_out.extend(returns.map(|step| (step.id.clone(), why.clone())));
        }
    }
    leave_out(fragment, left_out);
}

/// A record or a hostname that led to an endpoint would dangle without it.
fn leave_out_users_of_lost_endpoints(
    fragment: &mut PlanFragment,
    earlier: &Plan,
    is_endpoint: impl Fn(&Address) -> bool,
) {
    let mut left_out = Vec::new();
    for endpoint in fragment.lost.iter().map(|lost| &lost.address).filter(|it| is_endpoint(it)) {
        let references = || earlier.references.iter().filter(|it| it.to.address == *endpoint);
        let led_there = |id: &StepId| {
            let mut undone = earlier.steps.iter().filter(|step| step.id == *id);
            undone.any(|step| references().any(|it| step.lets_go_of(it)))
        };
        let returning = fragment.steps.iter().filter(|step| step.undoes.iter().any(led_there));
        left_out.extend(returning.map(|step| (step.id.clone(), format!("{endpoint} is gone"))));
    }
    leave_out(fragment, left_out);
}

/// Drops these steps, each for its reason, and all that need them.
fn leave_out(fragment: &mut PlanFragment, mut left_out: Vec<(StepId, String)>) {
    while let Some((id, why)) = left_out.pop() {
        if let Some(step) = fragment.remove(&id) {
            fragment.lost.push(Blocker::new(
                &step.address,
                format!("`{}` is left out: {why}", step.summary),
            ));
        }
        let dependants = fragment.steps.iter().filter(|step| step.needs.contains(&id));
        left_out.extend(dependants.map(|step| (step.id.clone(), why.clone())));
    }
}

fn chosen(plan: &Plan, addresses: &[Address]) -> Result<Vec<Subject>, Error> {
    if addresses.is_empty() {
        return Ok(plan.targets.clone());
    }
    let mut chosen = BTreeSet::new();
    for address in addresses {
        let found: Vec<_> =
            plan.targets.iter().filter(|target| target.spellings().contains(address)).collect();
        let [target] = found.as_slice() else {
            let known = text::list(plan.targets.iter().map(|target| &target.address));
            return Err(Error::usage(format!(
                "`{address}` is not one target of that run; name one of {known}"
            )));
        };
        chosen.insert((*target).clone());
    }
    Ok(Vec::from_iter(chosen))
}

/// Orders the steps in reverse of the original run. Objects that get a new id are created before
/// all else, so that every later step knows the id.
fn reverse_order(steps: &mut [Step], earlier: &Plan) {
    // A plan lists each step after those that it needs, so one pass finds all that came before it.
    let mut ancestors = BTreeMap::<&StepId, BTreeSet<&StepId>>::new();
    for step in &earlier.steps {
        let inherited = step.needs.iter().filter_map(|need| ancestors.get(need)).flatten().copied();
        let all = step.needs.iter().chain(inherited).collect();
        ancestors.insert(&step.id, all);
    }
    let went_after = |late: &Step, early: &Step| {
        let mut before = late.undoes.iter().filter_map(|id| ancestors.get(id)).flatten();
        before.any(|id| early.undoes.contains(id))
            && !late.undoes.iter().any(|id| early.undoes.contains(id))
    };
    let others = steps.to_vec();
    for step in
        steps.iter_mut().filter(|step| step.action.writes() && step.action != Action::Create)
    {
        let first =
            others.iter().filter(|other| other.action == Action::Create || went_after(other, step));
        let needs: Vec<_> = first.map(|other| other.id.clone()).collect();
        step.needs.extend(needs);
    }
}
