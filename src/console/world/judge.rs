//! Keeps the findings in step with the inventory.

use super::World;
use crate::{
    console::background::{self, Background, VAST},
    model::Findings,
};

pub struct Judge {
    background: Background<Findings>,
    /// The revision that was judged last, or is being judged.
    revision: u64,
    /// Counts changes to the findings.
    pub verdicts: u64,
}

impl Judge {
    pub fn new() -> Self {
        Self { background: Background::new(), revision: 0, verdicts: 0 }
    }
}

impl World {
    /// Whether the findings are yet to take in the latest changes.
    pub fn is_judging(&self) -> bool {
        self.judge.background.is_busy() || self.judge.revision != self.revision
    }

    pub(super) fn judge(&mut self) {
        if let Some(findings) = self.judge.background.take() {
            background::discard(std::mem::replace(&mut self.findings, findings));
            self.judge.verdicts += 1;
        }
        let Judge { background, revision, verdicts } = &mut self.judge;
        if *revision == self.revision || background.is_busy() || background.is_resting() {
            return;
        }
        *revision = self.revision;
        if self.inventory.count() < VAST {
            self.findings = (self.facts.judge)(&self.inventory);
            *verdicts += 1;
        } else {
            let (judge, inventory) = (self.facts.judge.clone(), self.inventory.clone());
            background.begin(move || judge(&inventory));
        }
    }
}
