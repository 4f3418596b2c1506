//! One EdgeWorker as it was just read, and its part of a plan.

use serde_json::json;

use super::{
    SOURCE,
    kinds::worker_address,
    standing::{self, Standing},
    task::Task,
    wire::{self, Group, Version, Worker},
};
use crate::model::{Action, Address, Direction, Network, Past, PlanFragment, Step, StepId};

pub struct Draft<'a> {
    pub worker: &'a Worker,
    pub standing: &'a Standing,
    pub versions: &'a [Version],
    group: Option<&'a Group>,
    pub out: PlanFragment,
}

impl<'a> Draft<'a> {
    pub fn new(
        worker: &'a Worker,
        standing: &'a Standing,
        versions: &'a [Version],
        groups: &'a [Group],
    ) -> Self {
        let group = groups.iter().find(|group| Some(group.group_id) == worker.group_id);
        Self { worker, standing, versions, group, out: PlanFragment::default() }
    }

    pub fn address(&self) -> Address {
        worker_address(self.worker.id)
    }

    /// `why` goes on from the EdgeWorker's name.
    pub fn block(&mut self, why: &str) {
        self.out.block_once(&self.address(), format!("{} {why}", self.worker.subject()));
    }

    pub fn notice(&mut self, what: &str) {
        self.out.notices.push(format!("{} {what}", self.worker.name));
    }

    /// Any one of the capabilities will do.
    pub fn require(&mut self, capabilities: &[&str]) {
        if let Some(group) =
            self.group.filter(|group| !capabilities.iter().any(|needed| group.allows(needed)))
        {
            let (name, needed) = (&group.group_name, capabilities.join(" or "));
            self.block(&format!(
                "is in the group {name}, where the API client lacks {needed}; ask an administrator"
            ));
        }
    }

    /// A step that comes after the backup.
    pub fn step(&self, action: Action, address: Address, summary: String, task: &Task) -> Step {
        Step {
            needs: vec![StepId::new(Action::Backup, &self.address())],
            object: self.address(),
            touches: self.worker.subject().spellings(),
            operation: json!(task),
            ..Step::new(SOURCE, action, address, summary)
        }
    }

    /// A step of a restore, which has no backup to wait for.
    pub fn undoing(&self, past: &Past, action: Action, summary: String, task: &Task) -> Step {
        Step {
            needs: Vec::new(),
            undoes: vec![past.step.id.clone()],
            ..self.step(action, self.address(), summary, task)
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
        self.require(&[wire::ACTIVATE]);
        self.step(action, self.address().on(network), summary, task).on(network)
    }

    /// Says that a step will wait for whatever is in flight.
    pub fn mention_flights(&mut self, network: Network) {
        let standing = self.standing;
        for flight @ (direction, operation) in standing.flights(network) {
            let (name, by, status) =
                (standing::name(flight), operation.author(), &operation.status);
            let fate = if direction == Direction::Activating {
                "waited out"
            } else {
                "followed, not repeated"
            };
            self.notice(&format!(
                "has {name} by {by} in flight on {network} ({status}); it is {fate}"
            ));
        }
    }

    /// Makes a caution of an unfamiliar status, where it does not block.
    pub fn doubt(&mut self, network: Network) {
        let unfamiliar = self.standing.unfamiliar(|operation| operation.network == network);
        self.out
            .cautions
            .extend(unfamiliar.map(|entry| standing::unfamiliar_gap(self.worker.id, entry).into()));
    }
}
