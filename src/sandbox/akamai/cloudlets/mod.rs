//! The Cloudlets APIs: version 2 for legacy policies, and version 3 for shared ones.

mod editor;
pub(in crate::sandbox) mod legacy;
mod making;
mod policy;
mod quirks;
mod seed;
pub(in crate::sandbox) mod shared;
mod users;

use std::collections::BTreeMap;

pub use editor::Editor;
pub use policy::{Family, Operation, Policy, Status, Version};
pub use quirks::{AfterRemoval, DuringRemoval, Quirks};
pub(in crate::sandbox) use seed::seed;

use crate::sandbox::{Estate, Propagation};

#[derive(Clone, Default)]
pub struct Cloudlets {
    pub quirks: Quirks,
    pub policies: BTreeMap<(Family, u64), Policy>,
}

impl Cloudlets {
    pub(in crate::sandbox) fn settle(&mut self) {
        self.policies.values_mut().for_each(Policy::settle);
    }

    pub(in crate::sandbox) fn follow(&mut self, propagation: Propagation) {
        let operations = self.policies.values_mut().flat_map(|policy| &mut policy.operations);
        operations.for_each(|operation| operation.pace.follow(propagation));
    }

    fn of(&self, family: Family) -> impl Iterator<Item = &Policy> {
        self.policies.values().filter(move |policy| policy.family == family)
    }
}

impl Estate {
    /// `None` once it is deleted.
    pub fn cloudlet(&self, family: Family, id: u64) -> Option<&Policy> {
        self.cloudlets.policies.get(&(family, id)).filter(|policy| !policy.deleted)
    }
}
