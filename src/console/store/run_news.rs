//! What the progress of a run means for the rest of the console.

use super::{Run, Store};
use crate::{
    app::{RunNews, Update},
    console::{Fetch, Ticket, theme, widgets::words},
    model::{
        Action, Capability, Error, Event, EventKind, Identity, Progress, RunId, RunState, Subject,
        soaking,
    },
};

impl Store {
    /// For the terminal's title.
    pub fn title(&self) -> String {
        let running = self.runs.iter().find(|run| run.progress.state == RunState::Running);
        let of_run = self.headline.clone().or(running.map(|run| run.progress.headline()));
        of_run.unwrap_or_else(|| match &self.startup.profile {
            Some(profile) => format!("unmoor: {profile}"),
            None => "unmoor".into(),
        })
    }

    /// Takes over the runs of the store that was shown before a switch of accounts.
    pub fn inherit_runs(&mut self, old: Self) {
        self.tickets = old.tickets;
        self.runs = old.runs;
        self.runs.leave_account();
    }

    fn known_identities(&self) -> impl Iterator<Item = &Identity> {
        self.identities.iter().flat_map(|(_, identity)| identity)
    }

    /// One state directory holds the runs of every account, and ids repeat between accounts.
    fn is_in_this_account(&self, run: &Run) -> bool {
        let is_ours =
            |theirs: &Identity| self.known_identities().any(|identity| identity.is_same_as(theirs));
        run.began_here || run.progress.plan.identities.iter().all(is_ours)
    }

    /// The run's account, if these credentials are known to be for another.
    pub fn foreign_account(&self, id: &RunId) -> Option<&Identity> {
        let mut planned = self.runs.get(id)?.progress.plan.identities.iter();
        planned.find(|theirs| {
            self.known_identities().any(|it| it.vendor == theirs.vendor && !it.is_same_as(theirs))
        })
    }

    pub(super) fn learn_runs(&mut self, news: RunNews) {
        self.runs.remove(&news.removed);
        self.runs.gaps = news.gaps;
        for (progress, events) in news.changed {
            let known = self.runs.get(&progress.id).and_then(|run| run.progress.log.back());
            let known_until = known.map(|line| line.at);
            let Some(before) = self.runs.adopt(progress.clone()) else { continue };
            for event in events.iter().filter(|event| Some(event.at) > known_until) {
                self.read_again_after(event);
            }
            if before == RunState::Running && progress.state != RunState::Running {
                self.conclude(&progress);
            }
        }
        self.note_soaks();
    }

    pub(super) fn end_run(&mut self, ticket: Ticket, end: Result<Box<Progress>, Error>) {
        if end.is_err() {
            self.runs.orphan(ticket);
        }
        match (self.runs.end(ticket, end.as_deref().ok()), end) {
            (_, Ok(progress)) => self.conclude(&progress),
            (true, Err(error)) => self.alert = Some(words::sentence(error)),
            // It never began, and the popup that asked for it says why.
            (false, Err(_)) => {}
        }
        self.note_soaks();
    }

    pub(super) fn note_soaks(&mut self) {
        let runs = self.runs.iter().filter(|run| self.is_in_this_account(run));
        let now = soaking(runs.map(|run| &run.progress));
        if now != *self.inventory.soaking() {
            self.apply(Update::Soaking(now));
        }
    }

    /// Reads again what an event may have changed.
    pub(super) fn read_again_after(&mut self, event: &Event) {
        let run = self.runs.get(&event.run).filter(|run| self.is_in_this_account(run));
        let step = run.and_then(|run| run.progress.step(event.what.step()?));
        let Some(step) = step.map(|(step, _)| step.clone()).filter(|step| step.action.writes())
        else {
            return;
        };
        match &event.what {
            EventKind::WriteAnswered { .. } | EventKind::StepStopped { .. } => {}
            EventKind::StepDone { outcome, .. } => {
                // The objects that it referred to may have lost a user, so ask for their users
                // again.
                let held: Vec<_> =
                    self.inventory.uses(&step.object).map(|it| it.to.clone()).collect();
                held.into_iter().for_each(|subject| self.fetches.ask(Fetch::AskUsers(subject)));
                for address in &outcome.gone {
                    self.vanished.extend(self.fetches.is_scanning().then(|| address.clone()));
                    self.apply(Update::Reread(address.clone(), None));
                }
                if step.action == Action::Replace {
                    step.touches
                        .iter()
                        .for_each(|address| self.fetches.ask(Fetch::Reread(address.clone())));
                }
                self.traces
                    .keys()
                    .for_each(|origin| self.fetches.ask(Fetch::Trace(origin.clone())));
                self.fetches.expire(&Fetch::Corpus);
                for fetch in self.timelines.keys() {
                    self.fetches.expire(fetch);
                }
                if outcome.gone.contains(&step.object) {
                    return;
                }
            }
            _ => return,
        }
        self.fetches.ask(Fetch::Reread(step.object));
    }

    /// A restore's steps name the old addresses, under which nothing is to be found.
    fn read_restored(&mut self, run: &Progress) {
        let renewed = run.renewed();
        for target in &run.plan.targets {
            let object = renewed.current(&target.address.object()).clone();
            if self.startup.catalog.kind_of(&object).is_ok_and(|kind| kind.is(Capability::Held)) {
                self.fetches.ask(Fetch::AskUsers(Subject::new(object.clone(), &target.name)));
            }
            self.fetches.ask(Fetch::Reread(object));
        }
    }

    fn conclude(&mut self, run: &Progress) {
        let is_here = self.runs.get(&run.id).is_some_and(|run| self.is_in_this_account(run));
        if run.plan.restores.is_some() && is_here {
            self.read_restored(run);
        }
        self.headline = Some(run.headline());
        self.must_ring = true;
        let news = format!(
            "{}: {}",
            words::sentence(run.plan.title()),
            theme::run_standing(run, self.now).1
        );
        match run.state {
            RunState::NeedsPerson => self.alert = Some(format!("{news}; Runs says why")),
            _ => self.notify(news),
        }
    }
}
