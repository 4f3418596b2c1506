//! How long steps usually take in an account, and what that leaves of a run.

use std::{collections::HashMap, fmt, time::Duration};

use jiff::Timestamp;

use super::{
    Action, Direction, History, Network, Phase, Plan, Progress, Step, StepId, StepProgress,
    StepState, text,
};

/// Only this many of the newest count, since vendors speed up and slow down.
const SAMPLES: usize = 9;

fn median(newest_first: impl IntoIterator<Item = Duration>) -> Option<u64> {
    let mut samples: Vec<_> = newest_first.into_iter().take(SAMPLES).collect();
    samples.sort();
    samples.get(samples.len() / 2).map(Duration::as_secs)
}

impl History {
    /// By the vendor's dates. Those of a superseded operation may have moved since it ended.
    pub fn usual_seconds(&self, direction: Direction, network: Network) -> Option<u64> {
        let alike = self
            .on(network)
            .filter(|it| it.direction == Some(direction) && it.phase == Phase::Succeeded);
        let times = alike.filter_map(|it| Some(text::elapsed(it.at?, it.ended?)));
        median(times.filter(|time| time.as_secs() > 0))
    }
}

/// What steps must share to be expected to take as long as each other.
#[derive(PartialEq, Eq, Hash)]
struct Class {
    action: Action,
    /// The address up to its family, zone or namespace: a legacy cloudlet is no guide to a shared one.
    kind: String,
    network: Option<Network>,
}

impl Class {
    fn of(step: &Step) -> Self {
        let object = step.address.object();
        let mut kind = object.prefix().to_owned();
        if let [family, _, ..] = object.segments().as_slice() {
            kind = format!("{kind}/{family}");
        }
        let network = step.address.as_activation().map(|(_, network)| network);
        Self { action: step.action, kind, network }
    }
}

impl Plan {
    /// Notes how long each step has taken in the account's runs, which come newest first.
    pub fn learn_durations(&mut self, runs: &[Progress]) {
        let mut samples = HashMap::<_, Vec<_>>::new();
        for run in runs {
            let is_ours =
                |theirs| self.identities.iter().any(|identity| identity.is_same_as(theirs));
            if run.plan.identities.iter().all(is_ours) {
                for (step, progress) in run.steps() {
                    samples.entry(Class::of(step)).or_default().extend(progress.took());
                }
            }
        }
        for step in &mut self.steps {
            let own = samples.get(&Class::of(step)).and_then(|it| median(it.iter().copied()));
            step.usual_seconds = own.or(step.usual_seconds);
        }
    }

    /// Of a whole run, up to its hold.
    pub fn estimate(&self) -> Option<Estimate> {
        Estimate::of(self.steps.iter().map(|step| (step, (!self.holds(step)).then_some(Left::ALL))))
    }

    /// For each step, how many steps it must wait for in a row. Steps of one stage run side by side.
    pub fn stages(&self) -> Vec<usize> {
        let mut stages = HashMap::<&StepId, usize>::new();
        let mut in_order = Vec::new();
        for step in &self.steps {
            let after_needs = step.needs.iter().filter_map(|id| stages.get(id)).map(|it| it + 1);
            // Every write comes after every backup.
            let stage = after_needs.max().unwrap_or(0).max(usize::from(!step.action.is_backup()));
            stages.insert(&step.id, stage);
            in_order.push(stage);
        }
        in_order
    }
}

/// A step's usual time counts from its first write, unless all it does is wait.
fn timed_from(step: &Step, progress: &StepProgress) -> Option<Timestamp> {
    if step.action == Action::Wait { progress.started } else { progress.first_write() }
}

/// How far a step under way has come, against how long it usually takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gauge {
    elapsed: Duration,
    usual: Duration,
}

impl Gauge {
    pub fn of(step: &Step, progress: &StepProgress, now: Timestamp) -> Option<Self> {
        let usual = Duration::from_secs(step.usual_seconds.filter(|seconds| *seconds > 0)?);
        let since = timed_from(step, progress).filter(|_| progress.is_under_way())?;
        Some(Self { elapsed: text::elapsed(since, now), usual })
    }

    pub fn is_overdue(self) -> bool {
        self.elapsed.as_secs() > self.usual.as_secs()
    }

    /// Never full, because only a read can say that the step is done.
    pub fn bar(self, width: usize) -> String {
        let share = self.elapsed.div_duration_f64(self.usual);
        let filled = ((share * width as f64) as usize).min(width.saturating_sub(1));
        "█".repeat(filled) + &"░".repeat(width - filled)
    }
}

impl fmt::Display for Gauge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [elapsed, usual] = [self.elapsed, self.usual].map(text::span);
        match self.is_overdue() {
            true => write!(f, "{elapsed}, longer than the usual {usual}"),
            false => write!(f, "{elapsed} of the usual {usual}"),
        }
    }
}

/// What remains of a step that will run.
#[derive(Clone, Copy)]
enum Left {
    Nothing,
    /// Its usual time, less this.
    After(Duration),
}

impl Left {
    const ALL: Self = Self::After(Duration::ZERO);
}

/// The longest chain of steps still to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Estimate {
    time: Duration,
    /// Whether a step has no history, or is overdue.
    is_lower_bound: bool,
}

impl Estimate {
    /// A step without a [`Left`] will not run, and nor will those that need it.
    fn of<'a>(steps: impl Iterator<Item = (&'a Step, Option<Left>)>) -> Option<Self> {
        let mut ends = HashMap::<&StepId, Duration>::new();
        let mut is_lower_bound = false;
        for (step, left) in steps {
            let needs: Option<Vec<_>> = step.needs.iter().map(|id| ends.get(id)).collect();
            let (Some(left), Some(needs)) = (left, needs) else { continue };
            let mut end = needs.into_iter().max().copied().unwrap_or_default();
            if let Left::After(elapsed) = left {
                let usual = step.usual_seconds.map(Duration::from_secs);
                let rest = usual.and_then(|usual| usual.checked_sub(elapsed));
                is_lower_bound |= rest.is_none() && !step.action.is_backup();
                end = end.saturating_add(rest.unwrap_or_default());
            }
            ends.insert(&step.id, end);
        }
        let time = ends.into_values().max().filter(|time| time.as_secs() > 0)?;
        Some(Self { time, is_lower_bound })
    }
}

/// `about 4m`, or `at least 4m`.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = match self.time.as_secs() {
            seconds @ 120..3_600 => format!("{}m", (seconds + 30) / 60),
            _ => text::span(self.time),
        };
        write!(f, "{} {time}", if self.is_lower_bound { "at least" } else { "about" })
    }
}

impl Progress {
    /// The time until it ends or comes to its hold.
    pub fn estimate(&self, now: Timestamp) -> Option<Estimate> {
        let is_past_hold = self.steps().any(|(_, progress)| progress.held_at.is_some());
        let left = |step: &Step, progress: &StepProgress| match &progress.state {
            StepState::Done(_) => Some(Left::Nothing),
            StepState::Pending if self.plan.holds(step) && !is_past_hold => None,
            StepState::Stopped(cause, _) if !cause.is_pause() => None,
            _ => Some(Left::After(text::elapsed(timed_from(step, progress).unwrap_or(now), now))),
        };
        Estimate::of(self.steps().map(|(step, progress)| (step, left(step, progress))))
    }
}
