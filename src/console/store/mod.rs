//! What every screen looks at: the inventory, findings, runs and the clock.

mod fetches;
mod findings_worker;
mod marks;
mod run_news;
mod runs;
mod startup;
mod tally;
mod traffic;

use std::{collections::HashMap, time::Duration};

use fetches::Fetches;
use findings_worker::FindingsWorker;
use jiff::Timestamp;
use marks::Marks;
pub use runs::Run;
use runs::RunBook;
pub use startup::{StartupInfo, VendorInfo};
pub use tally::{Health, Tally};

use super::{Fetch, Message, Ticket, widgets::words};
use crate::{
    app::{Account, Inventory, Update},
    model::{
        ACTIVATION, Address, Budget, Capability, Corpus, Detail, Error, Fault, Findings, Gap,
        Identity, Network, Origin, Presence, Row, RunState, Scope, Timeline, Trace, distinct_gaps,
        text,
    },
};

const NOTICE_LASTS: Duration = Duration::from_secs(8);

pub struct Store {
    pub startup: StartupInfo,
    pub now: Timestamp,
    pub cool_downs: Vec<(&'static str, Duration)>,
    pub budgets: Vec<Budget>,
    /// In words: a vendor's ban, and how far a long scan has come.
    pub ban: Option<String>,
    pub backlog: Option<String>,
    pub identities: Vec<(&'static str, Result<Identity, Fault>)>,
    pub inventory: Inventory,
    pub findings: Findings,
    pub findings_worker: FindingsWorker,
    pub tallies: HashMap<Scope, Tally>,
    /// What the open screens have looked up.
    pub details: HashMap<Address, Result<Box<Detail>, Error>>,
    pub traces: HashMap<Origin, Result<Trace, Error>>,
    /// The traces that are under way, as far as they have come.
    pub sketches: HashMap<Origin, Trace>,
    pub timelines: HashMap<Fetch, Result<Timeline, Error>>,
    pub switch_keys: Option<Result<Vec<Account>, Error>>,
    pub corpus: Option<Result<Corpus, Error>>,
    pub corpus_revision: u64,
    pub runs: RunBook,
    traffic: traffic::TrafficBook,
    pub marks: Marks,
    pub fetches: Fetches,
    /// Shown until the next key, or for a few seconds.
    pub notice: Option<(Timestamp, String)>,
    /// A failure, shown until it is dismissed.
    pub alert: Option<String>,
    /// How a run has stopped, for the terminal's title until the next key.
    pub headline: Option<String>,
    pub must_ring: bool,
    /// Counts changes to the inventory and the details.
    pub revision: u64,
    /// The revision at which each kind, by its prefix, last changed.
    changed: HashMap<String, u64>,
    digested: u64,
    /// Seen to be gone while a scan that may have listed them was under way.
    vanished: Vec<Address>,
    tickets: u64,
}

impl Store {
    pub fn new(startup: StartupInfo, now: Timestamp) -> Self {
        Self {
            inventory: Inventory::new(startup.catalog),
            startup,
            now,
            cool_downs: Vec::new(),
            marks: Marks::default(),
            budgets: Vec::new(),
            ban: None,
            backlog: None,
            identities: Vec::new(),
            findings: Findings::default(),
            findings_worker: FindingsWorker::new(),
            tallies: HashMap::new(),
            details: HashMap::new(),
            traces: HashMap::new(),
            sketches: HashMap::new(),
            timelines: HashMap::new(),
            switch_keys: None,
            corpus: None,
            corpus_revision: 0,
            runs: RunBook::default(),
            traffic: <_>::default(),
            fetches: Fetches::default(),
            notice: None,
            alert: None,
            headline: None,
            must_ring: false,
            revision: 0,
            changed: HashMap::new(),
            digested: 0,
            vanished: Vec::new(),
            tickets: 0,
        }
    }

    pub fn ticket(&mut self) -> Ticket {
        self.tickets += 1;
        Ticket(self.tickets)
    }

    /// A ticket for a start, a resume or an abandon, which quitting has to wait for.
    pub fn run_ticket(&mut self) -> Ticket {
        let ticket = self.ticket();
        self.runs.expect(ticket);
        ticket
    }

    pub fn notify(&mut self, text: impl Into<String>) {
        self.notice = Some((self.now, text.into()));
    }

    /// Takes in a message, and says whether the screen may look different for it.
    pub fn learn(&mut self, message: Message) -> bool {
        match message {
            Message::Tick { now, cool_downs } => return self.tick(now, cool_downs),
            Message::Budgets(mut budgets) => {
                // In tens, so that a budget that is filling up does not keep the screen busy.
                budgets.iter_mut().for_each(|budget| budget.left -= budget.left % 10);
                return std::mem::replace(&mut self.budgets, budgets) != self.budgets;
            }
            Message::Pacing(vendors) => return self.pace(&vendors),
            Message::Input(_)
            | Message::Compared(..)
            | Message::Files(..)
            | Message::SwitchFailed(_)
            | Message::HandoffFailed(_)
            | Message::Planned(..)
            | Message::Report(..) => {}
            Message::Timeline(fetch, timeline) => drop(self.timelines.insert(fetch, timeline)),
            Message::Cost(scope, cost) => {
                self.fetches.note_cost(&Fetch::Scan(scope), cost);
                return false;
            }
            Message::Done(fetch) => {
                self.end(&fetch);
                return fetch.shows();
            }
            Message::Failed(error) => self.alert = Some(words::sentence(error)),
            Message::Saved(path) => self.notify(format!("Saved {}", path.display())),
            Message::Identities(identities) => {
                self.identities = identities;
                self.note_soaks();
            }
            Message::SwitchKeys(keys) => self.switch_keys = Some(keys),
            Message::Corpus(corpus) => {
                self.corpus = Some(corpus);
                self.corpus_revision += 1;
            }
            Message::Inventory(update) => {
                let before = self.revision;
                self.apply(update);
                return self.revision != before;
            }
            Message::Detail(address, detail) => {
                self.details.insert(address, detail);
                self.revision += 1;
            }
            Message::Sketch(origin, trace) => drop(self.sketches.insert(origin, trace)),
            Message::Trace(origin, trace) => {
                self.sketches.remove(&origin);
                self.traces.insert(origin, trace);
            }
            Message::Runs(news) => self.learn_runs(news),
            Message::RunBegan(ticket, progress) => {
                // A mark that has been acted on must not slip into the next plan.
                self.marks.clear();
                // A restore has ended any soak of the run that it undoes.
                if progress.plan.restores.is_some() {
                    self.fetches.ask(Fetch::ListRuns);
                }
                self.runs.begin(ticket, *progress)
            }
            Message::RunEvent(event) => {
                self.runs.apply(&event);
                self.read_again_after(&event);
            }
            Message::HandedOff(ticket) => drop(self.runs.end(ticket, None)),
            Message::RunOver(ticket, end) => self.end_run(ticket, end),
        }
        true
    }

    fn tick(&mut self, now: Timestamp, cool_downs: Vec<(&'static str, Duration)>) -> bool {
        let before = self.clock_face();
        self.now = now;
        // Rounded up, so that a countdown never shows zero.
        let whole = |left: Duration| {
            Duration::from_secs(left.as_secs() + u64::from(left.subsec_nanos() > 0))
        };
        self.cool_downs =
            cool_downs.into_iter().map(|(vendor, left)| (vendor, whole(left))).collect();
        let expired = self.notice.take_if(|(since, _)| text::elapsed(*since, now) >= NOTICE_LASTS);
        expired.is_some() || before != self.clock_face()
    }

    fn pace(&mut self, vendors: &[(&'static str, crate::model::Pacing)]) -> bool {
        let banned = vendors.iter().find(|(_, pacing)| pacing.ban.is_some());
        let slowest = vendors.iter().max_by_key(|(_, pacing)| pacing.backlog.map(|it| it.time));
        let [ban, backlog] =
            [banned, slowest].map(|it| it.and_then(|(vendor, pacing)| pacing.describe(vendor)));
        let has_changed = ban != self.ban || backlog != self.backlog;
        self.ban = ban;
        self.backlog = backlog;
        has_changed
    }

    /// All that the passing of time can change on screen.
    fn clock_face(&self) -> impl PartialEq + use<> {
        let is_counting = self.runs.iter().any(|run| run.progress.state == RunState::Running);
        let beat = self.now.as_second() / if is_counting { 1 } else { 60 };
        (beat, self.read_at().map(|at| words::ago(at, self.now)), self.cool_downs.clone())
    }

    fn end(&mut self, fetch: &Fetch) {
        self.fetches.end(fetch, self.now);
        let asked = match fetch {
            Fetch::Scan(scope) => Some(scope.kind),
            Fetch::LookUp(address) | Fetch::Find(address) => {
                self.startup.catalog.kind_of(address).ok()
            }
            _ => None,
        };
        if let Some(woken) = asked.filter(|kind| self.startup.standby.contains(kind)) {
            self.startup.standby.retain(|kind| kind.source != woken.source);
            self.fetches.ask(Fetch::Identify);
        }
        if matches!(fetch, Fetch::Scan(_)) {
            for address in self.vanished.clone() {
                self.apply(Update::Reread(address, None));
            }
            self.vanished.retain(|_| self.fetches.is_scanning());
        }
    }

    fn apply(&mut self, update: Update) {
        if let Update::Reread(address, row) = &update {
            let known = self.inventory.row(address).map(AsRef::as_ref);
            let is_stale =
                |kind| self.inventory.tables(&Scope::all(kind)).any(|it| it.is_stale(address));
            if known != row.as_ref() || row.is_none() {
                self.look_again(address, row.as_ref());
            } else if !self.startup.catalog.kind_of(address).is_ok_and(is_stale) {
                return;
            }
        }
        self.revision += 1;
        let prefixes = match &update {
            Update::Recalled(scope, _)
            | Update::Began(scope)
            | Update::Rows(scope, _)
            | Update::Gap(scope, _)
            | Update::OutgoingRefs(scope, _)
            | Update::Ended(scope, _) => {
                vec![scope.kind.prefix]
            }
            Update::Usages(usages) => usages.keys().map(Address::prefix).collect(),
            Update::Reread(address, _) => vec![address.prefix()],
            Update::Traffic(_) => Vec::new(),
            Update::Soaking(now) => {
                let both = now.keys().chain(self.inventory.soaking().keys());
                both.map(Address::prefix).collect()
            }
        };
        for kind in self.startup.catalog.kinds().filter(|kind| prefixes.contains(&kind.prefix)) {
            self.changed.insert(kind.prefix.into(), self.revision);
            if kind.is(Capability::Networked) {
                self.changed.insert(ACTIVATION.into(), self.revision);
            }
        }
        self.inventory.apply(update);
    }

    /// Reads again what has been looked up, or listed, under an object that has changed or gone.
    fn look_again(&mut self, object: &Address, row: Option<&Row>) {
        let is_outdated = |fetch: &&Fetch| match fetch {
            Fetch::Scan(scope) => scope.parent.as_ref() == Some(object),
            Fetch::LookUp(asked) | Fetch::Find(asked) => self
                .detail(asked)
                .is_some_and(|it| it.row.address == *object && Some(&it.row) != row),
            _ => false,
        };
        let fetches: Vec<_> = self.fetches.known().filter(is_outdated).cloned().collect();
        fetches.into_iter().for_each(|fetch| self.fetches.ask(fetch));
    }

    /// Brings the findings and the tallies up to date with the inventory.
    pub fn digest(&mut self) {
        self.findings_worker();
        if self.digested == self.revision {
            return;
        }
        self.digested = self.revision;
        let scanned = self.fetches.known().filter_map(|fetch| match fetch {
            Fetch::Scan(scope) => Some(scope.clone()),
            _ => None,
        });
        for scope in self.startup.estate().chain(scanned) {
            let revision = self.revision_of(&scope);
            if self.tallies.get(&scope).is_none_or(|tally| tally.revision != revision) {
                self.tallies.insert(scope.clone(), Tally::of(&self.inventory, &scope, revision));
            }
        }
    }

    pub fn revision_of(&self, scope: &Scope) -> u64 {
        self.changed.get(scope.kind.prefix).copied().unwrap_or_default()
    }

    pub fn detail(&self, address: &Address) -> Option<&Detail> {
        self.details.get(address)?.as_deref().ok()
    }

    /// An object's row, from a scan or else from a look-up.
    pub fn row(&self, object: &Address) -> Option<&Row> {
        let mut looked_up = self.details.values().flatten().map(|detail| &detail.row);
        self.inventory
            .row(object)
            .map(AsRef::as_ref)
            .or_else(|| looked_up.find(|row| row.address == *object))
    }

    /// An object on each network, or an activation on its own.
    pub fn presences(&self, address: &Address) -> Vec<(Network, &Presence)> {
        let only = address.as_activation().map(|(_, network)| network);
        let all = self.row(&address.object()).into_iter().flat_map(Row::presences);
        all.filter(|(network, _)| only.is_none_or(|only| only == *network)).collect()
    }

    /// What is unknown about the thing that a screen needs, or with `None` about the estate.
    pub fn gaps_behind(&self, need: Option<Fetch>) -> Vec<Gap> {
        let of_scope =
            |scope: Scope| self.tallies.get(&scope).into_iter().flat_map(|tally| &tally.gaps);
        let gaps: Vec<_> = match need {
            Some(Fetch::Scan(scope)) => of_scope(scope).collect(),
            Some(Fetch::Trace(origin)) => {
                let trace = self.traces.get(&origin).into_iter().flatten();
                trace.flat_map(|it| it.gaps.iter().chain(&it.side_gaps)).collect()
            }
            Some(fetch @ (Fetch::Changes { .. } | Fetch::RecentChanges)) => {
                self.timelines.get(&fetch).into_iter().flatten().flat_map(|it| &it.gaps).collect()
            }
            Some(Fetch::Corpus) => self.corpus.iter().flatten().flat_map(|it| &it.gaps).collect(),
            Some(Fetch::ListRuns) => self.runs.gaps.iter().collect(),
            Some(Fetch::LookUp(address) | Fetch::Find(address)) => {
                let detail = self.detail(&address);
                let usage =
                    self.inventory.usage(detail.map_or(&address, |detail| &detail.row.address));
                detail
                    .iter()
                    .flat_map(|it| &it.gaps)
                    .chain(usage.iter().flat_map(|it| &it.gaps))
                    .collect()
            }
            _ => {
                let of_scans = self.startup.estate().flat_map(of_scope);
                of_scans.chain(&self.findings.gaps).chain(&self.startup.gaps).collect()
            }
        };
        distinct_gaps(gaps.into_iter().cloned())
    }
}
