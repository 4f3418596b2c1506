//! Whose traffic is asked for: what is on screen, and the findings that traffic could speak against.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::Store;
use crate::{
    app::{App, TrafficQuery},
    console::Fetch,
    model::{Access, Address, text},
};

/// An answer lasts this long, or a minute for each answer, so that an idle console stays quiet.
const LIFETIME: Duration = Duration::from_secs(15 * 60);
/// How old an answer may be when its object comes on screen.
const FRESH: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct TrafficBook {
    asked: HashMap<Address, (TrafficQuery, Timestamp)>,
    shown: Vec<Address>,
    /// The findings that were last gone through, and in which minute.
    reviewed: (u64, i64),
}

impl Store {
    /// Whether some findings have yet to be gone through.
    pub fn owes_traffic(&self) -> bool {
        self.traffic.reviewed.0 != self.findings_worker.results
    }

    pub fn ask_for_traffic(&mut self, shown: Vec<Address>) {
        let lifetime = LIFETIME.max(Duration::from_secs(60 * self.traffic.asked.len() as u64));
        for address in shown.iter().filter(|address| App::has_traffic(address)) {
            let is_new = !self.traffic.shown.contains(address);
            let query = TrafficQuery::new(address, &self.inventory);
            self.ask_unless_known(query, if is_new { FRESH } else { lifetime }, Access::View);
        }
        self.traffic.shown = shown;
        let review = (self.findings_worker.results, self.now.as_second() / 60);
        if std::mem::replace(&mut self.traffic.reviewed, review) != review {
            for query in App::traffic_for(&self.findings, &self.inventory) {
                self.ask_unless_known(query, lifetime, Access::Background);
            }
        }
    }

    /// Has what is on screen asked about again.
    pub(super) fn refresh_traffic(&mut self) {
        for address in &self.traffic.shown {
            self.traffic.asked.remove(address);
        }
    }

    fn ask_unless_known(&mut self, query: TrafficQuery, lifetime: Duration, access: Access) {
        let is_known =
            self.traffic.asked.get(&query.address).is_some_and(|(asked, at)| {
                *asked == query && text::elapsed(*at, self.now) < lifetime
            });
        if !is_known && query.can_be_asked() {
            self.traffic.asked.insert(query.address.clone(), (query.clone(), self.now));
            self.fetches.ask(Fetch::Traffic(query, access));
        }
    }
}
