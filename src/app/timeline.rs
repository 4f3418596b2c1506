//! What changed: at the vendors, and through our own runs.

use std::{collections::BTreeSet, time::Duration};

use jiff::{SignedDuration, Timestamp};

use super::App;
use crate::{
    inventory,
    model::{
        Access, Action, Address, ChangeEntry, ChangeKind, ChangeState, Error, Gap, Interest,
        Origin, Progress, Reuse, Step, StepProgress, StepState, Stop, Subject, Timeline, ago,
    },
};

/// How far a vendor's clock may be from ours.
const SKEW: SignedDuration = SignedDuration::from_secs(30);

impl App {
    /// The changes of the last `span`: to a chain, or with `None` to the whole estate.
    pub async fn changes(
        &self,
        origin: Option<&Origin>,
        span: Duration,
        reuse: Reuse,
    ) -> Result<Timeline, Error> {
        let since = ago(span);
        let Some(origin) = origin else {
            let mut timeline = self.changes_of_estate(since, reuse).await?;
            let gaps = self.add_runs(&mut timeline, since, None).await;
            timeline.gaps.extend(gaps);
            return Ok(timeline);
        };
        let providers = self.providers(Access::View)?;
        let trace = inventory::trace(&providers, origin, reuse, since, &drop).await?;
        let mut timeline = inventory::timeline::of_chain(&providers, &trace, since).await;
        // A mistyped name has no changes either, and that must not reassure.
        for node in trace.branches().iter().map(|branch| branch.node) {
            timeline.notices.extend(node.trouble().map(|why| format!("{}: {why}", node.title())));
        }
        let gaps = self.add_runs(&mut timeline, since, Some(&trace.objects())).await;
        timeline.gaps.extend(gaps);
        Ok(timeline)
    }

    async fn changes_of_estate(&self, since: Timestamp, reuse: Reuse) -> Result<Timeline, Error> {
        self.check_connected()?;
        let mut providers = self.providers(Access::Scan)?;
        providers.connected =
            self.vendors_in_use().flat_map(|vendor| vendor.providers(Access::Scan)).collect();
        let mut timeline =
            inventory::timeline::gather(&providers, since, Interest::Estate(reuse)).await;
        let scopes: Vec<_> = Self::CATALOG.kinds().map(crate::model::Scope::all).collect();
        timeline.gaps.extend(self.broken_gaps(&scopes));
        for vendor in self.vendors().filter(|vendor| vendor.is_on_standby()) {
            let name = vendor.name();
            timeline.notices.push(format!("{name} is on standby, and was not asked"));
        }
        Ok(timeline)
    }

    /// Names the run beside each change that it made, and adds those that no vendor lists. It gives
    /// a gap for each run that cannot be read.
    pub(super) async fn add_runs(
        &self,
        timeline: &mut Timeline,
        since: Timestamp,
        chain: Option<&BTreeSet<&Address>>,
    ) -> Vec<Gap> {
        let (runs, gaps) = self.runs().unwrap_or_else(|error| {
            let fault = crate::model::Fault::Failed(error.to_string());
            (Vec::new(), vec![Gap::new("runs", "runs", "Our own runs are unknown", &fault)])
        });
        let is_wanted = |step: &Step, progress: &StepProgress| {
            let mut touched = step.touches.iter().chain([&step.object, &step.address]);
            progress.writes() > 0
                && progress.ended.is_none_or(|ended| ended >= since)
                && chain.is_none_or(|chain| touched.any(|it| chain.contains(it)))
        };
        for run in &runs {
            let steps: Vec<_> = run.steps().filter(|(step, now)| is_wanted(step, now)).collect();
            // The state directory also holds the runs of other accounts.
            if steps.is_empty() || self.check_accounts(&run.plan).await.is_err() {
                continue;
            }
            for (step, progress) in steps {
                add_step(timeline, run, step, progress);
            }
        }
        timeline.sort();
        gaps
    }
}

fn add_step(timeline: &mut Timeline, run: &Progress, step: &Step, progress: &StepProgress) {
    let own = entry(run, step, progress);
    let began = progress.started.and_then(|at| at.checked_sub(SKEW).ok());
    let ended = progress.ended.and_then(|at| at.checked_add(SKEW).ok()).unwrap_or(Timestamp::MAX);
    let mut is_listed = false;
    for change in &mut timeline.changes {
        let is_touched = |it: &Address| *it == step.object || step.touches.contains(it);
        if change.run.is_some() || !change.address.as_ref().is_some_and(is_touched) {
            continue;
        }
        match &change.operation {
            // Only a receipt proves that it was ours, and so who made it.
            Some(id) if change.action == own.action && progress.operations().any(|it| it == id) => {
                change.by = change.by.take().or(own.by.clone());
                change.run.clone_from(&own.run);
                is_listed = true;
            }
            Some(_) => {}
            None => {
                let is_meanwhile = change.at >= began && change.at <= Some(ended);
                is_listed |= is_meanwhile && change.action == own.action;
            }
        }
    }
    if !is_listed {
        timeline.changes.push(own);
    }
}

fn entry(run: &Progress, step: &Step, progress: &StepProgress) -> ChangeEntry {
    let action = match step.action {
        Action::Activate => ChangeKind::Activate,
        Action::Deactivate => ChangeKind::Deactivate,
        Action::Create => ChangeKind::Create,
        Action::Delete => ChangeKind::Delete,
        _ => ChangeKind::Edit,
    };
    let address = step.address.object();
    let holders = run.plan.references.iter().map(|reference| &reference.from);
    let named = run.plan.targets.iter().chain(holders).find(|it| it.address.object() == address);
    let name = named.map_or_else(|| address.to_string(), |it| it.name.clone());
    ChangeEntry {
        network: step.address.as_activation().map(|(_, network)| network),
        to: step.activates.clone(),
        by: Some(run.by.clone()).filter(|by| !by.is_empty() && run.resumed_by.is_empty()),
        note: Some(format!("{} (run {})", step.summary, run.id)),
        state: match progress.state {
            StepState::Done(_) => ChangeState::Done,
            StepState::Working | StepState::Waiting(_) => ChangeState::InFlight,
            StepState::Stopped(Stop::Failed | Stop::Refused, _) => ChangeState::Failed,
            StepState::Stopped(..) | StepState::Pending => ChangeState::Unknown,
        },
        run: Some(run.id.clone()),
        ..ChangeEntry::new(&Subject::new(address, name), action, progress.started)
    }
}
