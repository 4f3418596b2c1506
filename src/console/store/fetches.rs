//! Which reads are due. Vendors' limits are shared with pipelines, so the console asks sparingly.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::Store;
use crate::{
    console::{Effect, Fetch},
    model::{Access, Cost, Refresh, Scope, text},
};

const SCAN_EVERY: Duration = Duration::from_secs(120);
/// How long a scan rests for each request that it took, which keeps an idle console under 20
/// requests a minute, and under 5 where they draw on a shared budget.
const REST: Duration = Duration::from_millis(3_500);
const BUDGETED_REST: Duration = Duration::from_secs(14);
const CHANGES_EVERY: Duration = Duration::from_secs(15 * 60);
const FLIGHT_EVERY: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct Fetches(HashMap<Fetch, Job>);

#[derive(Default)]
struct Job {
    is_running: bool,
    /// Due at once, or as soon as the one that is running ends.
    is_asked: bool,
    ended: Option<Timestamp>,
    cost: Cost,
}

impl Fetches {
    pub fn ask(&mut self, fetch: Fetch) {
        self.0.entry(fetch).or_default().is_asked = true;
    }

    pub fn end(&mut self, fetch: &Fetch, now: Timestamp) {
        if let Some(job) = self.0.get_mut(fetch) {
            (job.is_running, job.ended) = (false, Some(now));
        }
    }

    /// Makes it due as soon as a screen needs it.
    pub fn expire(&mut self, fetch: &Fetch) {
        if self.is_running(fetch) {
            self.ask(fetch.clone());
        } else {
            self.0.remove(fetch);
        }
    }

    pub fn ended(&self, fetch: &Fetch) -> Option<Timestamp> {
        self.0.get(fetch)?.ended
    }

    pub fn note_cost(&mut self, fetch: &Fetch, cost: Cost) {
        if let Some(job) = self.0.get_mut(fetch) {
            job.cost = cost;
        }
    }

    pub fn is_running(&self, fetch: &Fetch) -> bool {
        self.0.get(fetch).is_some_and(|job| job.is_running)
    }

    pub fn has_ended(&self, fetch: &Fetch) -> bool {
        self.0.get(fetch).is_some_and(|job| job.ended.is_some())
    }

    pub fn is_scanning(&self) -> bool {
        self.0.iter().any(|(fetch, job)| job.is_running && matches!(fetch, Fetch::Scan(_)))
    }

    pub fn is_idle(&self) -> bool {
        !self.0.values().any(|job| job.is_running || job.is_asked)
    }

    pub fn known(&self) -> impl Iterator<Item = &Fetch> {
        self.0.keys()
    }
}

impl Store {
    /// Whether every scan of the estate has ended, and none is about to begin.
    pub fn has_scanned(&self) -> bool {
        let mut scans = self.startup.estate().flat_map(|scope| self.behind(Fetch::Scan(scope)));
        scans.all(|scan| {
            let job = self.fetches.0.get(&scan);
            job.is_some_and(|job| job.ended.is_some() && !job.is_running && !job.is_asked)
        })
    }

    /// Starts whatever is due for the estate and for what the open screens need.
    pub fn due(&mut self, needs: impl Iterator<Item = Fetch>) -> Vec<Effect> {
        let mut wanted = vec![Fetch::Identify, Fetch::ListRuns];
        wanted.extend(
            self.startup.estate().map(Fetch::Scan).chain(needs).flat_map(|it| self.behind(it)),
        );
        let flying = self.tallies.values().flat_map(|tally| &tally.in_flight);
        // Skip objects that our own run is polling, since its events trigger their rereads.
        let unpolled = flying.filter(|address| !self.runs.is_polling(&address.object()));
        wanted.extend(unpolled.map(|address| Fetch::Reread(address.object())));

        let is_open = |address: &_| {
            let mut spellings = [Fetch::LookUp, Fetch::Find].into_iter();
            spellings.any(|fetch| wanted.contains(&fetch(Clone::clone(address))))
        };
        self.details.retain(|address, _| is_open(address));
        self.traces.retain(|origin, _| wanted.contains(&Fetch::Trace(origin.clone())));
        self.timelines.retain(|fetch, _| *fetch == Fetch::RecentChanges || wanted.contains(fetch));
        self.fetches.0.retain(|fetch, job| {
            job.is_running
                || job.is_asked
                || matches!(fetch, Fetch::Scan(_) | Fetch::RecentChanges | Fetch::Corpus)
                || wanted.contains(fetch)
        });
        for fetch in &wanted {
            // A row that is in flight has only just been read, so its first reread can wait.
            let ended = matches!(fetch, Fetch::Reread(_)).then_some(self.now);
            self.fetches.0.entry(fetch.clone()).or_insert(Job { ended, ..Job::default() });
        }

        let idle = self.fetches.0.iter().filter(|(_, job)| !job.is_running);
        let due = idle.filter_map(|(fetch, job)| match job.ended {
            Some(ended) if !job.is_asked => {
                let interval = self.interval(fetch).filter(|_| wanted.contains(fetch))?;
                let is_time = match fetch {
                    Fetch::Scan(scope) => self.is_time_to_rescan(scope, interval, &wanted),
                    _ => text::elapsed(ended, self.now) >= interval,
                };
                is_time.then(|| (fetch.clone(), Access::Background))
            }
            _ => Some((fetch.clone(), Access::View)),
        });
        let due: Vec<_> = due.collect();
        for job in due.iter().map(|(fetch, _)| fetch) {
            self.fetches
                .0
                .entry(job.clone())
                .and_modify(|it| (it.is_running, it.is_asked) = (true, false));
        }
        due.into_iter().map(|(fetch, access)| Effect::Do(fetch, access)).collect()
    }

    /// A vendor's scans go together, since they share their listings, and rest by what they cost.
    fn is_time_to_rescan(&self, scope: &Scope, shortest: Duration, wanted: &[Fetch]) -> bool {
        let vendor = |scope: &Scope| {
            self.startup.vendors.iter().position(|it| it.sources.contains(&scope.kind.source))
        };
        let is_together = |fetch: &Fetch| {
            matches!(fetch, Fetch::Scan(other) if vendor(other) == vendor(scope))
                && wanted.contains(fetch)
        };
        let jobs = || self.fetches.0.iter().filter(|(it, _)| is_together(it)).map(|(_, job)| job);
        let cost = jobs().fold(Cost::default(), |sum, job| sum + job.cost);
        let rest = shortest.max(REST * cost.requests).max(BUDGETED_REST * cost.budgeted);
        let oldest = jobs().filter(|job| !job.is_running).filter_map(|job| job.ended).min();
        oldest.is_some_and(|ended| text::elapsed(ended, self.now) >= rest)
    }

    fn interval(&self, fetch: &Fetch) -> Option<Duration> {
        match fetch {
            Fetch::ListRuns | Fetch::SwitchKeys | Fetch::Corpus => None,
            _ if !self.cool_downs.is_empty() => None,
            Fetch::Identify => {
                self.identities.iter().any(|(_, it)| it.is_err()).then_some(SCAN_EVERY)
            }
            Fetch::Scan(scope) => (scope.kind.refresh != Refresh::Watched).then_some(SCAN_EVERY),
            Fetch::Reread(_) => Some(self.startup.timing.of(FLIGHT_EVERY)),
            Fetch::Traffic(..) => None,
            Fetch::RecentChanges => Some(CHANGES_EVERY),
            Fetch::Changes { .. } | Fetch::Date(_) => None,
            Fetch::AskUsers(_) | Fetch::LookUp(_) | Fetch::Find(_) | Fetch::Trace(_) => None,
        }
    }

    /// Activations are scanned as the kinds that they derive from.
    fn behind(&self, fetch: Fetch) -> Vec<Fetch> {
        let Fetch::Scan(scope) = &fetch else { return vec![fetch] };
        let scopes = self.startup.catalog.scopes_behind(scope).into_iter();
        scopes.filter(|scope| self.startup.kinds.contains(&scope.kind)).map(Fetch::Scan).collect()
    }

    /// Reads again what a screen needs, or with `None` the estate, unless that is under way.
    pub fn refresh(&mut self, need: Option<Fetch>) {
        self.refresh_traffic();
        if need.is_none() {
            self.fetches.expire(&Fetch::RecentChanges);
        }
        let all = || self.startup.estate().map(Fetch::Scan).chain([Fetch::ListRuns]).collect();
        let fetches: Vec<_> = need.map_or_else(all, |fetch| vec![fetch]);
        for fetch in fetches.into_iter().flat_map(|fetch| self.behind(fetch)).collect::<Vec<_>>() {
            if !self.fetches.is_running(&fetch) {
                self.fetches.ask(fetch);
            }
        }
    }
}
