//! Which of the given states is a plan's own, and what the others own. A plan does not say which
//! state it was made from.

use std::collections::{HashMap, HashSet};

use super::Planned;
use crate::model::{Address, Owner, Owners};

#[derive(Clone, Copy)]
pub struct OtherStates<'a> {
    states: &'a Owners,
    own_lineage: Option<&'a str>,
}

impl<'a> OtherStates<'a> {
    /// The plan's own state is the one that shares the most resources with it. On a tie, each of
    /// them may be somebody else's.
    pub fn beside(planned: &Planned, states: &'a Owners) -> Self {
        let mut shared = HashMap::<_, HashSet<_>>::new();
        for change in &planned.changes {
            let addresses = [Some(change.resource.as_str()), change.previous.as_deref()];
            let owners = change.before.object().into_iter().flat_map(|object| states.of(object));
            for owner in owners.filter(|owner| addresses.contains(&Some(&*owner.resource))) {
                shared.entry(states.lineage(owner)).or_default().insert(&change.resource);
            }
        }
        let most = shared.values().map(HashSet::len).max();
        let mut best = shared.iter().filter(|(_, resources)| Some(resources.len()) == most);
        let own_lineage = best.next().filter(|_| best.next().is_none()).map(|(it, _)| *it);
        Self { states, own_lineage }
    }

    pub fn owner(self, object: &Address) -> Option<&'a Owner> {
        self.states.of(object).iter().find(|owner| self.has(owner))
    }

    pub fn owners(self) -> impl Iterator<Item = &'a Owner> {
        self.states.all().iter().filter(move |owner| self.has(owner))
    }

    fn has(self, owner: &Owner) -> bool {
        self.own_lineage != Some(self.states.lineage(owner))
    }
}
