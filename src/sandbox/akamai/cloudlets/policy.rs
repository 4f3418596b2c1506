//! A policy of either API. Only a legacy one's operations are for a property.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::sandbox::Network;
use crate::sandbox::time::Pace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Legacy,
    Shared,
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub family: Family,
    pub id: u64,
    pub name: String,
    pub code: String,
    pub description: String,
    pub group: u64,
    pub created: Timestamp,
    /// Oldest first.
    pub versions: Vec<Version>,
    /// Oldest first.
    pub operations: Vec<Operation>,
    pub deleted: bool,
}

#[derive(Clone, Debug)]
pub struct Version {
    pub number: u64,
    pub description: String,
    pub rules: Value,
    pub by: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub id: u64,
    /// Or else it is a deactivation, or the removal of an association.
    pub activates: bool,
    pub network: Network,
    pub version: u64,
    pub property: Option<u64>,
    pub status: Status,
    pub by: String,
    pub at: Timestamp,
    pub(super) pace: Pace,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pending,
    Done,
    Failed,
    /// Any other word, as it is sent.
    Other(String),
}

impl Policy {
    pub fn version(&self, number: u64) -> Option<&Version> {
        self.versions.iter().find(|version| version.number == number)
    }

    /// The last operation that went through on a network, for one property or for none.
    pub(super) fn effective(&self, network: Network, property: Option<u64>) -> Option<&Operation> {
        let mut done = self.operations.iter().filter(|operation| operation.status == Status::Done);
        done.rfind(|operation| operation.network == network && operation.property == property)
    }

    pub(super) fn serves(&self, operation: &Operation) -> bool {
        let effective = self.effective(operation.network, operation.property);
        operation.activates && effective.is_some_and(|effective| effective.id == operation.id)
    }

    pub fn live_on(&self, network: Network) -> Option<u64> {
        let live = self
            .operations
            .iter()
            .rfind(|operation| operation.network == network && self.serves(operation));
        live.map(|operation| operation.version)
    }

    pub fn pending(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| operation.status == Status::Pending)
    }

    /// Whether it was activated for the property there, and not removed from it since.
    pub(super) fn is_associated(&self, property: u64, network: Network) -> bool {
        let of_it = self
            .operations
            .iter()
            .filter(|op| op.network == network && op.property == Some(property));
        of_it
            .rev()
            .find(|op| op.activates || op.status == Status::Done)
            .is_some_and(|last| last.activates)
    }

    /// Gives the operation its id.
    pub(super) fn begin(&mut self, operation: Operation) -> u64 {
        let id = self.operations.last().map_or(self.id.saturating_mul(100), |last| last.id) + 1;
        self.operations.push(Operation { id, ..operation });
        id
    }

    pub(super) fn settle(&mut self) {
        for operation in
            self.operations.iter_mut().filter(|operation| operation.status == Status::Pending)
        {
            if operation.pace.is_over() {
                operation.status = Status::Done;
            }
        }
    }
}

impl Operation {
    /// A pending activation.
    pub(super) fn new(network: Network, version: u64, by: &str, at: Timestamp, pace: Pace) -> Self {
        let (status, by) = (Status::Pending, by.into());
        Self { id: 0, activates: true, network, version, property: None, status, by, at, pace }
    }
}

impl Version {
    /// The rules, each with the id that the server gives it.
    pub(super) fn served_rules(&self) -> Value {
        let mut rules = self.rules.clone();
        for (at, rule) in
            rules.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).enumerate()
        {
            rule.insert("akaRuleId".into(), format!("{:08x}{at:08x}", self.number).into());
            // Akamai's own tools strip this from such rules, so replies are taken to have it.
            if rule.get("type").is_some_and(|kind| kind == "igMatchRule") {
                rule.entry("matchURL").or_insert(Value::Null);
            }
        }
        rules
    }
}
