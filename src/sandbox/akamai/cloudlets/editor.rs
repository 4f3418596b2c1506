//! Builds policies for the demo and for tests.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Family, Operation, Policy, Status, Version};
use crate::sandbox::time::Pace;
use crate::sandbox::{Clock, Estate, Network, Propagation};

pub struct Editor<'a> {
    pub policy: &'a mut Policy,
    clock: Clock,
    propagation: Propagation,
    property: Option<u64>,
    user: String,
    time: Option<Timestamp>,
}

impl Estate {
    /// The policy with this id; if it is new, an Edge Redirector without versions.
    pub fn policy(&mut self, family: Family, id: u64, name: &str) -> Editor<'_> {
        let policy = self.cloudlets.policies.entry((family, id)).or_insert_with(|| Policy {
            family,
            id,
            name: name.into(),
            code: "ER".into(),
            description: String::new(),
            group: self.account.groups.first().map_or(0, |group| group.id),
            created: self.clock.after(None),
            versions: Vec::new(),
            operations: Vec::new(),
            deleted: false,
        });
        let (clock, propagation) = (self.clock, self.propagation);
        Editor {
            policy,
            clock,
            propagation,
            property: None,
            user: "release-pipeline".into(),
            time: None,
        }
    }
}

impl Editor<'_> {
    /// Who does what follows.
    pub fn by(&mut self, user: &str) -> &mut Self {
        self.user = user.into();
        self
    }

    /// When what follows happens.
    pub fn at(&mut self, time: Timestamp) -> &mut Self {
        self.time = Some(time);
        self
    }

    /// The property that a legacy policy's following operations are for.
    pub fn serving(&mut self, property: u64) -> &mut Self {
        self.property = Some(property).filter(|_| self.policy.family == Family::Legacy);
        self
    }

    fn now(&self) -> Timestamp {
        let operated = self.policy.operations.iter().map(|operation| operation.at);
        let last = operated.chain(self.policy.versions.iter().map(|version| version.at)).max();
        self.time.unwrap_or_else(|| self.clock.after(last))
    }

    /// Adds the next version.
    pub fn version(&mut self, description: &str, rules: Value) -> &mut Self {
        let number = self.policy.versions.last().map_or(1, |last| last.number + 1);
        let (description, by, at) = (description.into(), self.user.clone(), self.now());
        self.policy.versions.push(Version { number, description, rules, by, at });
        self
    }

    /// Adds versions that each redirect `/old` to `/vN`.
    pub fn versions(&mut self, count: usize) -> &mut Self {
        for _ in 0..count {
            let target = format!("/v{}", self.policy.versions.len() + 1);
            let rule = json!({
                "type": "erMatchRule", "name": "Moved", "matchURL": "/old", "redirectURL": target, "statusCode": 301,
            });
            self.version("", json!([rule]));
        }
        self
    }

    pub fn activation(&mut self, network: Network, version: u64, status: Status) -> &mut Self {
        let operation =
            Operation::new(network, version, &self.user, self.now(), self.propagation.pace());
        self.policy.begin(Operation { status, property: self.property, ..operation });
        self
    }

    pub fn live(&mut self, network: Network, version: u64) -> &mut Self {
        self.activation(network, version, Status::Done)
    }

    /// Of whatever is live there; for a legacy policy, the removal of its association.
    pub fn deactivation(&mut self, network: Network, status: Status) -> &mut Self {
        let Some(version) = self.policy.live_on(network) else { return self };
        self.activation(network, version, status).last(|operation| operation.activates = false)
    }

    /// Makes the last operation take this long.
    pub fn lasting(&mut self, length: Duration) -> &mut Self {
        self.last(|operation| operation.pace = Pace::lasting(length))
    }

    /// Ends whatever is pending on a network.
    pub fn finish(&mut self, network: Network, status: Status) -> &mut Self {
        let is_open = |operation: &&mut Operation| {
            operation.network == network && operation.status == Status::Pending
        };
        self.policy
            .operations
            .iter_mut()
            .filter(is_open)
            .for_each(|operation| operation.status = status.clone());
        self
    }

    fn last(&mut self, change: impl FnOnce(&mut Operation)) -> &mut Self {
        if let Some(operation) = self.policy.operations.last_mut() {
            change(operation);
        }
        self
    }
}
