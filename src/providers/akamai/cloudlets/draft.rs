//! One policy as it was just read, and its part of a plan.

use serde_json::json;

use super::{
    SOURCE,
    policy::{Policy, Version},
    task::Task,
    v2::Group,
};
use crate::model::{Action, Address, Network, PlanFragment, Step, StepId};

pub struct Draft<'a> {
    pub policy: &'a Policy,
    pub versions: &'a [Version],
    pub groups: &'a [Group],
    pub out: PlanFragment,
}

impl Draft<'_> {
    pub fn address(&self) -> Address {
        self.policy.key.address()
    }

    /// `why` goes on from the policy's name.
    pub fn block(&mut self, why: &str) {
        self.out.block_once(&self.address(), format!("{} {why}", self.policy.subject()));
    }

    pub fn notice(&mut self, what: &str) {
        self.out.notice_once(format!("{} {what}", self.policy.name));
    }

    pub fn require(&mut self, right: &str) {
        if let Some(group) = self.groups.iter().find(|group| group.withholds(right, self.policy)) {
            let name = &group.group_name;
            self.block(&format!(
                "is in the group {name}, where the API client lacks {right}; ask an administrator"
            ));
        }
    }

    /// A step that comes after the backup.
    pub fn step(&self, action: Action, address: Address, summary: String, task: &Task) -> Step {
        Step {
            needs: vec![StepId::new(Action::Backup, &self.address())],
            touches: self.policy.subject().spellings(),
            operation: json!(task),
            ..Step::new(SOURCE, action, address, summary)
        }
    }

    /// A step that changes what a network serves.
    pub fn network_step(
        &mut self,
        action: Action,
        network: Network,
        summary: String,
        task: &Task,
    ) -> Step {
        self.require("Activate");
        if let Some(flight) = self.policy.obstacle(network) {
            let (name, by, on) = (flight.name(), flight.made.author(), flight.network);
            self.notice(&format!(
                "has {name} by {by} in flight on {on} ({}); it is waited out",
                flight.status
            ));
        }
        let mut step = self.step(action, self.address().on(network), summary, task).on(network);
        if self.policy.key.is_legacy() {
            // Akamai takes one change to a legacy policy at a time.
            step.needs.extend(self.out.steps.iter().map(|earlier| earlier.id.clone()));
        }
        step
    }
}
