//! Keeps the findings in step with the inventory.

use super::Store;
use crate::{
    console::background::{self, Background, VAST},
    model::Findings,
};

pub struct FindingsWorker {
    background: Background<Findings>,
    /// The store revision that the findings were last computed for, or are being computed for.
    revision: u64,
    /// Counts changes to the findings.
    pub results: u64,
}

impl FindingsWorker {
    pub fn new() -> Self {
        Self { background: Background::new(), revision: 0, results: 0 }
    }
}

impl Store {
    /// Whether the findings are yet to take in the latest changes.
    pub fn are_findings_pending(&self) -> bool {
        self.findings_worker.background.is_busy() || self.findings_worker.revision != self.revision
    }

    pub(super) fn findings_worker(&mut self) {
        if let Some(findings) = self.findings_worker.background.take() {
            background::discard(std::mem::replace(&mut self.findings, findings));
            self.findings_worker.results += 1;
        }
        let FindingsWorker { background, revision, results } = &mut self.findings_worker;
        if *revision == self.revision || background.is_busy() || background.is_resting() {
            return;
        }
        *revision = self.revision;
        if self.inventory.count() < VAST {
            self.findings = (self.startup.find)(&self.inventory);
            *results += 1;
        } else {
            let (findings_worker, inventory) = (self.startup.find.clone(), self.inventory.clone());
            background.begin(move || findings_worker(&inventory));
        }
    }
}
