//! The part of a restore that gives each network back what it served before the run.

use std::collections::BTreeSet;

use super::{Activatable, Job, ObjectPlan, Saved, Task, Wanted, network, recreation};
use crate::model::{
    Action, Address, Attempt, Direction, Fault, History, Network, Past, Step, Undoing, VersionId,
};

/// How a version compares with the one from before the run.
pub enum Likeness {
    /// It is the same, except that it lacks the references to these objects.
    Lacks(BTreeSet<Address>),
    Other,
}

/// The undoing of what one step did to one network.
pub struct Reversal<'a> {
    pub past: &'a Past,
    pub undoing: &'a Undoing,
    pub network: Network,
    /// The version that was live before, as the backup calls it.
    pub before: VersionId,
    /// What the step took out of that version.
    pub detached: BTreeSet<Address>,
    /// The references that stay removed, because their targets are not being restored.
    pub leave_out: BTreeSet<Address>,
    pub wanted: Wanted,
}

impl Reversal<'_> {
    /// Makes a step part of this reversal.
    pub fn claim(&self, step: Step) -> Step {
        let old = &self.past.step;
        // The planner reverses the original order, except among steps that undo the same step.
        // Staging must still go first, so the production step also lists in `undoes` the staging
        // steps that it originally waited for.
        let is_staging = |other: &&Step| match (other.action, old.action) {
            (Action::Activate, Action::Activate) => true,
            (Action::Activate | Action::Deactivate, _) => other.object == old.object,
            _ => false,
        };
        let steps = self.undoing.steps.iter().map(|past| &past.step);
        let followed =
            steps.filter(is_staging).map(|it| &it.id).filter(|id| old.needs.contains(id));
        let targets = old.targets.iter().filter(|target| self.undoing.targets.contains(target));
        Step {
            undoes: followed.chain([&old.id]).cloned().collect(),
            targets: targets.cloned().collect(),
            ..step
        }
    }
}

/// What a step did to a network.
struct Effect {
    network: Network,
    before: Option<VersionId>,
    left: Option<VersionId>,
}

/// `None` if the step changed no network.
fn effect<R: Activatable>(past: &Past, task: Task, saved: &Saved<R::Object>) -> Option<Effect> {
    let sent = || Some(R::submission(&past.effective().next_back()?.intent)?.version);
    match task {
        Task::Deactivate { network, .. } => {
            Some(Effect { network, before: Some(R::taken_off(past).or_else(sent)?), left: None })
        }
        Task::Activate { network, replaces, .. } => {
            let before = replaces.or_else(|| saved.live[network].clone());
            Some(Effect { network, before, left: Some(sent()?) })
        }
        _ => None,
    }
}

/// The reversals that are still to be made, staging first, each with its options.
pub async fn due<'a, R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    saved: &Saved<R::Object>,
    pasts: &[&'a Past],
    undoing: &'a Undoing,
    is_recreated: bool,
) -> Result<Vec<(Reversal<'a>, R::Options)>, Fault> {
    let mut due = Vec::new();
    for &past in pasts {
        if !matches!(past.step.action, Action::Activate | Action::Deactivate) {
            continue;
        }
        let Some(Effect { network, before, left }) =
            effect::<R>(past, Job::of::<R>(&past.step)?.task, saved)
        else {
            if let (Action::Deactivate, Some(_), Some((_, network))) =
                (past.step.action, &past.outcome, past.step.address.as_activation())
            {
                plan.notice(&format!("was taken off {network} by somebody else, and stays off"));
            }
            continue;
        };
        let Some(before) = before else {
            plan.out.lose(
                &past.step.address,
                "had nothing live before; `deactivate` takes it off again",
            );
            continue;
        };
        let (wanted, present) = if is_recreated {
            (
                Wanted::CopyOf(before.clone()),
                recreation::copy_of::<R>(saved, plan.versions, &before),
            )
        } else {
            (Wanted::Existing(before.clone()), plan.has_version(&before).then(|| before.clone()))
        };
        let held = past.step.frees.iter().filter_map(|freeing| freeing.held.clone());
        let detached = held.filter(|it| past.step.targets.contains(it)).collect();
        let leave_out = BTreeSet::new();
        let mut reversal = Reversal { past, undoing, network, before, detached, leave_out, wanted };
        let mut options = plan.options();
        if let Err(why) = R::reverse_options(plan, &reversal, &mut options) {
            plan.out.lose(&past.step.address, why);
            continue;
        }
        let Some(lacks) = lacks(plan, &reversal, left.as_ref(), present.as_ref(), &options).await?
        else {
            continue;
        };
        let can_return = if is_recreated {
            saved.versions.contains(&reversal.before)
        } else {
            present.is_some()
        };
        if !can_return {
            plan.block(&format!(
                "no longer has version {}, which was on {network}",
                reversal.before
            ));
            continue;
        }
        reversal.leave_out = lacks.into_iter().filter(|it| !undoing.targets.contains(it)).collect();
        due.push((reversal, options));
    }
    due.sort_by_key(|(reversal, _)| reversal.network);
    Ok(due)
}

/// The references that the network's current version lacks. `None` if the network is to be left
/// alone, and then the plan says why. `present` is the current id of the pre-run version.
async fn lacks<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    reversal: &Reversal<'_>,
    left: Option<&VersionId>,
    present: Option<&VersionId>,
    options: &R::Options,
) -> Result<Option<BTreeSet<Address>>, Fault> {
    let (history, network) = (plan.history(), reversal.network);
    let heading = history.heading(network);
    if heading == left {
        return Ok(Some(reversal.detached.clone()));
    }
    let Some(now) = heading else {
        plan.block(&format!("has been taken off {network} since"));
        return Ok(None);
    };
    let is_itself = heading == present && reversal.detached.is_empty();
    let likeness = match is_itself {
        true => Likeness::Lacks(BTreeSet::new()),
        false => plan.resource.likeness(plan, reversal, now).await?,
    };
    let Likeness::Lacks(lacks) = likeness else {
        plan.block(&format!(
            "has had version {now} activated on {network} since, which is left as it is"
        ));
        return Ok(None);
    };
    let has_landed =
        history.flight(network).is_none() && R::serves(plan.snapshot, network, now, options);
    if lacks.iter().any(|it| reversal.undoing.targets.contains(it)) || is_itself && !has_landed {
        return Ok(Some(lacks));
    }
    if left.is_none() && may_yet_leave::<R>(reversal, history) {
        let why =
            "still shows as active; if its removal is under way, restore again when that is over";
        plan.out.lose(&reversal.past.step.address, why);
    } else if is_itself {
        plan.notice(&format!("has version {} on {network} already", reversal.before));
    } else {
        plan.notice(&format!("has its rules back on {network} already"));
    }
    Ok(None)
}

/// Whether the run ended with a deactivation that the vendor took and no history shows yet.
fn may_yet_leave<R: Activatable>(reversal: &Reversal<'_>, history: &History) -> bool {
    let past = reversal.past;
    let is_unlisted = |attempt: &Attempt| match R::submission(&attempt.intent) {
        Some(sent) => {
            attempt.is_accepted()
                && network::adopt(history, Direction::Deactivating, reversal.network, &sent)
                    .is_none()
        }
        None => true,
    };
    past.outcome.is_none()
        && matches!(reversal.wanted, Wanted::Existing(_))
        && past.effective().next_back().is_some_and(is_unlisted)
}

pub async fn plan<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    due: Vec<(Reversal<'_>, R::Options)>,
) -> Result<(), Fault> {
    let (mut reversals, options): (Vec<_>, Vec<_>) = due.into_iter().unzip();
    plan.resource.remake(plan, &mut reversals)?;
    for (reversal, mut options) in reversals.iter().zip(options) {
        if !plan.resource.vet_reversal(plan, reversal, &mut options).await? {
            continue;
        }
        let Reversal { network, before, wanted, .. } = reversal;
        let what = if matches!(wanted, Wanted::MadeBy(_)) { "that copy of " } else { "" };
        let mut summary = format!("Activate {what}{} version {before} on {network}", plan.name());
        summary.extend(R::scope_remark(&options));
        let mut step = reversal.claim(plan.activation(*network, wanted.clone(), summary, options));
        let comes_first = |other: &&Step| match other.action {
            Action::Upload => true,
            Action::Activate => R::STAGES_RESTORES,
            _ => *wanted == Wanted::MadeBy(other.id.clone()),
        };
        step.needs.extend(plan.out.steps.iter().filter(comes_first).map(|other| other.id.clone()));
        plan.add(step);
    }
    Ok(())
}
