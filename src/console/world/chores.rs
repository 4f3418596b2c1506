//! Which reads are due. Vendors' limits are shared with pipelines, so the console asks sparingly.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::World;
use crate::{
    console::{Chore, Effect},
    model::{Access, Trait, text},
};

const SCAN_EVERY: Duration = Duration::from_secs(120);
const FLIGHT_EVERY: Duration = Duration::from_secs(15);
/// For a run that another process drives, whose journal is the only way to follow it.
const JOURNAL_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Chores(HashMap<Chore, Job>);

#[derive(Default)]
struct Job {
    is_running: bool,
    /// Due at once, or as soon as the one that is running ends.
    is_asked: bool,
    ended: Option<Timestamp>,
}

impl Chores {
    pub fn ask(&mut self, chore: Chore) {
        self.0.entry(chore).or_default().is_asked = true;
    }

    pub fn end(&mut self, chore: &Chore, now: Timestamp) {
        if let Some(job) = self.0.get_mut(chore) {
            (job.is_running, job.ended) = (false, Some(now));
        }
    }

    pub fn is_running(&self, chore: &Chore) -> bool {
        self.0.get(chore).is_some_and(|job| job.is_running)
    }

    pub fn has_ended(&self, chore: &Chore) -> bool {
        self.0.get(chore).is_some_and(|job| job.ended.is_some())
    }

    pub fn is_scanning(&self) -> bool {
        self.0.iter().any(|(chore, job)| job.is_running && matches!(chore, Chore::Scan(_)))
    }

    pub fn is_idle(&self) -> bool {
        !self.0.values().any(|job| job.is_running || job.is_asked)
    }

    pub fn known(&self) -> impl Iterator<Item = &Chore> {
        self.0.keys()
    }
}

impl World {
    /// Starts whatever is due for the estate and for what the open screens need.
    pub fn due(&mut self, needs: impl Iterator<Item = Chore>) -> Vec<Effect> {
        let mut wanted = vec![Chore::Identify, Chore::ListRuns];
        wanted.extend(
            self.facts.estate().map(Chore::Scan).chain(needs).flat_map(|it| self.behind(it)),
        );
        let flying = self.tallies.values().flat_map(|tally| &tally.in_flight);
        wanted.extend(flying.map(|address| Chore::Reread(address.object())));

        let is_open = |address: &_| {
            let mut spellings = [Chore::LookUp, Chore::Find].into_iter();
            spellings.any(|chore| wanted.contains(&chore(Clone::clone(address))))
        };
        self.details.retain(|address, _| is_open(address));
        self.traces.retain(|origin, _| wanted.contains(&Chore::Trace(origin.clone())));
        self.chores.0.retain(|chore, job| {
            job.is_running
                || job.is_asked
                || matches!(chore, Chore::Scan(_))
                || wanted.contains(chore)
        });
        for chore in &wanted {
            // A row in flight has only just been read by whatever found it so.
            let ended = matches!(chore, Chore::Reread(_)).then_some(self.now);
            self.chores.0.entry(chore.clone()).or_insert(Job { ended, ..Job::default() });
        }

        let idle = self.chores.0.iter().filter(|(_, job)| !job.is_running);
        let due = idle.filter_map(|(chore, job)| match job.ended {
            Some(ended) if !job.is_asked => {
                let is_time = text::elapsed(ended, self.now) >= self.interval(chore)?;
                (is_time && wanted.contains(chore)).then(|| (chore.clone(), Access::Background))
            }
            _ => Some((chore.clone(), Access::View)),
        });
        let due: Vec<_> = due.collect();
        for job in due.iter().map(|(chore, _)| chore) {
            self.chores
                .0
                .entry(job.clone())
                .and_modify(|it| (it.is_running, it.is_asked) = (true, false));
        }
        due.into_iter().map(|(chore, access)| Effect::Do(chore, access)).collect()
    }

    fn interval(&self, chore: &Chore) -> Option<Duration> {
        match chore {
            Chore::ListRuns if self.runs.any_runs_elsewhere() => Some(JOURNAL_EVERY),
            Chore::ListRuns => Some(SCAN_EVERY),
            _ if !self.cool_downs.is_empty() => None,
            Chore::Identify => {
                self.identities.iter().any(|(_, it)| it.is_err()).then_some(SCAN_EVERY)
            }
            Chore::Scan(scope) => (!scope.kind.is(Trait::Watched)).then_some(SCAN_EVERY),
            Chore::Reread(_) => Some(self.facts.timing.of(FLIGHT_EVERY)),
            Chore::AskUsers(_) | Chore::LookUp(_) | Chore::Find(_) | Chore::Trace(_) => None,
        }
    }

    /// Activations are scanned as the kinds that they derive from.
    fn behind(&self, chore: Chore) -> Vec<Chore> {
        let Chore::Scan(scope) = &chore else { return vec![chore] };
        let scopes = self.facts.catalog.scopes_behind(scope).into_iter();
        scopes.filter(|scope| self.facts.kinds.contains(&scope.kind)).map(Chore::Scan).collect()
    }

    /// Reads again what a screen needs, or with `None` the estate, unless that is under way.
    pub fn refresh(&mut self, need: Option<Chore>) {
        let all = || self.facts.estate().map(Chore::Scan).chain([Chore::ListRuns]).collect();
        let chores: Vec<_> = need.map_or_else(all, |chore| vec![chore]);
        for chore in chores.into_iter().flat_map(|chore| self.behind(chore)).collect::<Vec<_>>() {
            if !self.chores.is_running(&chore) {
                self.chores.ask(chore);
            }
        }
    }
}
