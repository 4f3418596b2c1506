//! Checks again what refers to whatever a step takes away.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
    time::Duration,
};

use futures::future::join_all;

use super::session::Session;
use crate::model::{
    Accepted, Address, Archive, Error, Gap, Moment, Observation, Occasion, Period, Plan, Providers,
    Reference, Removal, Reuse, Step, StepContext, StepId, Subject, Timing, Usage, Usages, Verb,
    lock, text,
};

/// How many checks before one write must meet the fixed age limit, before that limit is relaxed.
const STRICT_CHECKS: usize = 2;
/// How many may expire before the run takes it for an outage.
const CHECK_LIMIT: usize = 8;

/// Why a removal may not go ahead.
pub enum Objection<'a> {
    /// A live reference that the plan does nothing about.
    Referrer(&'a Reference),
    Gap(&'a Gap),
    /// A reference that the plan has removed or will remove, and that the vendor still reports.
    Lingering(&'a Reference),
}

pub fn objection<'a>(
    plan: &Plan,
    removal: &Removal,
    usage: &'a Usage,
    accepted: &Accepted,
    is_done: impl Fn(&Step) -> bool,
) -> Option<Objection<'a>> {
    let is_planned_for = |reference: &Reference| {
        // No lag explains a reference that has come back since its step cleared it.
        let may_clear = |step: &Step| {
            step.lets_go_of(reference) && !(is_done(step) && usage.returned.contains(reference))
        };
        plan.references.contains(reference) && plan.steps.iter().any(may_clear)
    };
    let is_open = |gap: &&Gap| gap.bears_on(removal.network) && !accepted.covers(&gap.id);
    let live = || usage.live(removal.network);
    // Compare by the two ends only: a user that the operator agreed to break may since have got a
    // new version.
    let is_new = |reference: &&Reference| {
        let ends = |it: &Reference| [it.from.address.clone(), it.to.address.clone()];
        !plan.references.iter().any(|known| ends(known) == ends(reference))
    };
    (live().find(|reference| !is_planned_for(reference)).map(Objection::Referrer))
        .or_else(|| usage.breakable.iter().find(is_new).map(Objection::Referrer))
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
    reuse: Reuse,
) -> Result<(), Error> {
    let stale = |why: &str| Error::refused(format!("the plan is stale: {why}. Plan again"));
    let renewed =
        plan.restores.as_ref().map(|restores| restores.renewed.clone()).unwrap_or_default();
    let context = StepContext {
        occasion: Occasion::Preflight,
        accepted: accepted.clone(),
        archive,
        renewed,
        ..StepContext::default()
    };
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

    let removals: Vec<_> = plan.steps.iter().flat_map(Step::removals).collect();
    let objects: BTreeSet<_> =
        removals.iter().map(|removal| subject(plan, &removal.object)).collect();
    let usages = providers.usages_reusing(&Vec::from_iter(objects), reuse).await;
    for removal in removals {
        match usages
            .get(&removal.object)
            .and_then(|usage| objection(plan, &removal, usage, accepted, |_| false))
        {
            Some(Objection::Referrer(reference)) => return Err(stale(&new_referrer(reference))),
            Some(Objection::Gap(gap)) => return Err(Error::refused(new_gap(gap))),
            Some(Objection::Lingering(_)) | None => {}
        }
    }
    Ok(())
}

/// Finds an object's users for the steps of one run, which share their searches of the whole
/// account (sweeps).
#[derive(Default)]
pub struct Sweeper {
    last: tokio::sync::Mutex<Option<(Period, Usages)>>,
    last_writes: Mutex<HashMap<StepId, Moment>>,
    ends: Mutex<HashMap<StepId, Moment>>,
}

impl Sweeper {
    pub fn note_write(&self, step: &Step) {
        lock(&self.last_writes).insert(step.id.clone(), Moment::now());
    }

    pub fn note_end(&self, step: &Step) {
        lock(&self.ends).insert(step.id.clone(), Moment::now());
    }

    /// Its users, and when the direct look-ups of them began.
    pub async fn usage(
        &self,
        session: &Session<'_>,
        step: &Step,
        object: &Address,
    ) -> (Usage, Moment) {
        let plan = &session.plan;
        let mut usage = self.swept(session, step, object).await;
        let known = plan.references.iter().filter(|reference| reference.to.address == *object);
        let holders: BTreeSet<_> =
            known.chain(&usage.references).map(|reference| reference.from.clone()).collect();
        let holders = Vec::from_iter(holders);
        let began = Moment::now();
        usage.merge(session.operator.providers.recheck(&subject(plan, object), &holders).await);
        (usage, began)
    }

    async fn swept(&self, session: &Session<'_>, step: &Step, object: &Address) -> Usage {
        let plan = &session.plan;
        let asked = Moment::now();
        let earliest = self.earliest_sweep(plan, step, object);
        let mut last = self.last.lock().await;
        // A prune would otherwise spend as many requests on sweeps as on its many versions.
        let is_recent = |period: &Period| match plan.verb {
            Verb::Prune => period.is_within_limit(session.operator.timing),
            _ => period.is_recent(session.operator.timing),
        };
        let serves = |period: &Period| {
            period.began >= asked || Some(period.began) >= earliest && is_recent(period)
        };
        if !last.as_ref().is_some_and(|(period, _)| serves(period)) {
            let open = plan.steps.iter().filter(|step| !session.progress().is_done(&step.id));
            let objects: BTreeSet<_> = open
                .flat_map(Step::removals)
                .map(|removal| subject(plan, &removal.object))
                .collect();
            let objects = Vec::from_iter(objects);
            let began = Moment::now();
            let usages = session.operator.providers.sweep(&objects, Reuse::Nothing).await;
            *last = Some((Period::since(began), usages));
        }
        last.as_ref().and_then(|(_, usages)| usages.get(object).cloned()).unwrap_or_default()
    }

    /// The earliest start of a sweep that this step may use: after the writes of the steps that it
    /// needs, and after the object's holders have dropped their references.
    fn earliest_sweep(&self, plan: &Plan, step: &Step, object: &Address) -> Option<Moment> {
        let held = || plan.references.iter().filter(|reference| reference.to.address == *object);
        let needs = plan.steps.iter().filter(|other| step.needs.contains(&other.id));
        let moment = |need: &Step| {
            let frees = held().any(|reference| need.lets_go_of(reference));
            lock(if frees { &self.ends } else { &self.last_writes }).get(&need.id).copied()
        };
        needs.filter_map(moment).max()
    }
}

/// The age at which each successive check before one write expired.
#[derive(Default)]
pub struct Expiries(Vec<Duration>);

impl Expiries {
    /// Whether a check of this age must be repeated. If checks keep taking longer than their
    /// lifetime, none can be fresher, so up to twice the age of the quickest is accepted.
    pub fn has_expired(&mut self, age: Duration, timing: Timing) -> bool {
        let quickest = self.0.iter().min().filter(|_| self.0.len() >= STRICT_CHECKS);
        let has_expired = age > quickest.map_or(timing.look_up_lifetime(), |age| *age * 2);
        if has_expired {
            self.0.push(age);
        } else {
            self.0.clear();
        }
        has_expired
    }

    pub fn is_hopeless(&self) -> bool {
        self.0.len() >= CHECK_LIMIT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts<const N: usize>(ages: [u64; N]) -> [bool; N] {
        let mut expiries = Expiries::default();
        ages.map(|age| expiries.has_expired(Duration::from_secs(age), Timing::default()))
    }

    #[test]
    fn an_account_that_is_always_slow_gets_its_write_but_one_stall_does_not() {
        assert_eq!(verdicts([15, 16, 3]), [false, true, false]);
        assert_eq!(verdicts([20, 20, 22]), [true, true, false]);
        assert_eq!(verdicts([20, 20, 600, 21]), [true, true, true, false]);
    }
}
