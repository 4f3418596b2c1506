//! A plan's steps as every front end lists them.

use std::collections::HashMap;

use super::{Plan, Step, Undo, text};

pub struct StepOutline<'a> {
    /// From 1.
    pub number: usize,
    pub step: &'a Step,
    /// `None` for a step that changes nothing.
    pub undo: Option<Undo>,
    /// What it waits for, and what happens before it or if it fails.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn outline(&self) -> Vec<StepOutline<'_>> {
        let numbered = || self.steps.iter().zip(1..);
        // Every write comes after every backup, so saying so each time would only be noise.
        let others = numbered().filter(|(step, _)| !step.action.is_backup());
        let numbers: HashMap<_, usize> = others.map(|(step, number)| (&step.id, number)).collect();
        let mut outline = Vec::new();
        for (step, number) in numbered() {
            let mut needs: Vec<_> = step.needs.iter().filter_map(|id| numbers.get(id)).collect();
            needs.sort_unstable();
            let mut notes = Vec::new();
            if !needs.is_empty() {
                notes.push(format!("after {}", text::list(needs)));
            }
            if self.holds(step) {
                notes.push(match self.soak() {
                    Some(soak) => format!("waits {} first", text::age(soak)),
                    None => "pauses before this".into(),
                });
            }
            notes.extend(step.tidy_up.iter().map(|tidy_up| format!("on failure: {tidy_up}")));
            let undo = step.action.writes().then_some(step.undo);
            outline.push(StepOutline { number, step, undo, notes });
        }
        outline
    }
}
