//! Checks again what refers to whatever a step takes away.

use std::collections::BTreeSet;

use futures::future::join_all;
use tokio::sync::{Mutex, oneshot};

use crate::model::{
    Accepted, Address, Archive, Error, Gap, Observation, Plan, Providers, Reference, Removal,
    StepContext, Subject, Usage, text,
};

/// Why a removal may not go ahead.
pub enum Objection<'a> {
    /// A live reference that the plan does nothing about.
    Referrer(&'a Reference),
    Gap(&'a Gap),
    /// One that the plan has cleared, or will, and that still shows.
    Lingering(&'a Reference),
}

pub fn objection<'a>(
    plan: &Plan,
    removal: &Removal,
    usage: &'a Usage,
    accepted: &Accepted,
) -> Option<Objection<'a>> {
    let is_planned_for = |reference: &Reference| {
        plan.references.contains(reference)
            && plan.steps.iter().any(|step| step.lets_go_of(reference))
    };
    let is_open = |gap: &&Gap| gap.bears_on(removal.network) && !accepted.covers(&gap.id);
    let live = || usage.live(removal.network);
    (live().find(|reference| !is_planned_for(reference)).map(Objection::Referrer))
        .or_else(|| usage.gaps.iter().find(is_open).map(Objection::Gap))
        .or_else(|| live().next().map(Objection::Lingering))
}

pub fn new_referrer(reference: &Reference) -> String {
    format!("{} is now used by {}", reference.to, reference.holder())
}

pub fn new_gap(gap: &Gap) -> String {
    format!("{}. To go on without knowing, add --accept {}", gap.reason, text::shell_word(&gap.id))
}

fn subject(plan: &Plan, object: &Address) -> Subject {
    let target = plan.targets.iter().find(|target| target.address == *object);
    target.cloned().unwrap_or_else(|| Subject::new(object.clone(), ""))
}

/// Refuses a plan that the estate has moved on from, before a run is made of it.
pub async fn recheck(
    plan: &Plan,
    providers: &Providers,
    accepted: &Accepted,
    archive: Archive,
) -> Result<(), Error> {
    let stale = |why: &str| Error::refused(format!("the plan is stale: {why}. Plan again"));
    let renewed =
        plan.restores.as_ref().map(|restores| restores.renewed.clone()).unwrap_or_default();
    let context =
        StepContext { accepted: accepted.clone(), archive, renewed, ..StepContext::default() };
    let observations = plan.steps.iter().filter(|step| step.action.writes()).map(|step| async {
        match providers.get(&step.source)?.observe(step, &context).await {
            Ok(Observation::Changed(why)) => Err(stale(&why)),
            Ok(_) => Ok(()),
            Err(fault) => {
                Err(Error::failed(format!("cannot check {} again: {fault}", step.object)))
            }
        }
    });
    join_all(observations).await.into_iter().collect::<Result<(), _>>()?;

    let removals: Vec<_> = plan.steps.iter().filter_map(|step| step.removes.as_ref()).collect();
    let objects: BTreeSet<_> =
        removals.iter().map(|removal| subject(plan, &removal.object)).collect();
    let usages = providers.usages(&Vec::from_iter(objects)).await;
    for removal in removals {
        match usages
            .get(&removal.object)
            .and_then(|usage| objection(plan, removal, usage, accepted))
        {
            Some(Objection::Referrer(reference)) => return Err(stale(&new_referrer(reference))),
            Some(Objection::Gap(gap)) => return Err(Error::refused(new_gap(gap))),
            Some(Objection::Lingering(_)) | None => {}
        }
    }
    Ok(())
}

/// One sweep of the estate serves all the steps that were ready when it began, and no later one.
#[derive(Default)]
pub struct Sweeper {
    asking: Mutex<Vec<(Subject, oneshot::Sender<Usage>)>>,
    sweeping: Mutex<()>,
}

impl Sweeper {
    pub async fn usage(&self, plan: &Plan, object: &Address, providers: &Providers) -> Usage {
        loop {
            let (sender, mut answer) = oneshot::channel();
            self.asking.lock().await.push((subject(plan, object), sender));
            let _turn = self.sweeping.lock().await;
            if answer.is_empty() {
                self.sweep(providers).await;
            }
            // No answer means that the step which was sweeping for us was interrupted.
            if let Ok(usage) = answer.try_recv() {
                return usage;
            }
        }
    }

    async fn sweep(&self, providers: &Providers) {
        let asking = std::mem::take(&mut *self.asking.lock().await);
        let objects: BTreeSet<_> = asking.iter().map(|(object, _)| object.clone()).collect();
        let usages = providers.usages(&Vec::from_iter(objects)).await;
        for (object, sender) in asking {
            if let Some(usage) = usages.get(&object.address) {
                sender.send(usage.clone()).ok();
            }
        }
    }
}
