//! Puts the steps in an order in which they can run.

use std::collections::HashSet;

use crate::model::{PlanFragment, text};

/// Backups first, and every step after those that it needs. A circle of needs is a blocker.
pub fn sort(fragment: &mut PlanFragment) {
    let mut waiting = std::mem::take(&mut fragment.steps);
    waiting.sort_by_key(|step| !step.action.is_backup());
    let mut placed = HashSet::new();
    loop {
        let before = waiting.len();
        waiting.retain_mut(|step| {
            let is_ready = step.needs.iter().all(|need| placed.contains(need));
            if is_ready {
                step.needs.sort();
                step.needs.dedup();
                placed.insert(step.id.clone());
                fragment.steps.push(step.clone());
            }
            !is_ready
        });
        if waiting.len() == before {
            break;
        }
    }
    if let Some(first) = waiting.first() {
        let mut objects: Vec<_> = waiting.iter().map(|step| &step.object).collect();
        objects.sort();
        objects.dedup();
        let circle = text::list(objects);
        fragment.block(
            &first.object,
            format!("{circle} hold each other in a circle; break it by hand first"),
        );
    }
    fragment.steps.extend(waiting);
}
