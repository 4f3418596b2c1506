//! What retiring hostnames asks of the estate, and what a teardown leaves without a user.

use std::{collections::BTreeSet, fmt};

use serde::{Deserialize, Serialize};

use super::{Action, Address, Blocker, Kept, Plan, Step, Subject, Want};

/// The prefix of a hostname's address.
pub const HOSTNAME: &str = "hostname";

impl Subject {
    pub fn hostname(name: &str) -> Self {
        Self::new(Address::new(HOSTNAME, [name]), name)
    }
}

impl Address {
    pub fn as_hostname(&self) -> Option<String> {
        (self.prefix() == HOSTNAME).then(|| self.segments().concat())
    }
}

/// One provider's part in retiring some hostnames.
#[derive(Debug, Default)]
pub struct Retirement {
    /// The changes by which it stops serving them.
    pub wants: Vec<Want>,
    /// The hostnames that those changes take off.
    pub served: BTreeSet<String>,
    /// What exists for their sake, and goes unless something else uses it.
    pub used: Vec<Subject>,
    /// What sends their visitors to the edge. Nothing is taken off while one of these stays.
    pub entrances: Vec<Subject>,
    pub kept: Vec<Kept>,
    /// Something else takes a hostname's requests, and cannot be edited to give them up.
    pub rivals: Vec<Blocker>,
    /// Why a hostname cannot be retired, should no provider take it off.
    pub refusals: Vec<Blocker>,
    /// The same, where no provider has a better reason.
    pub fallbacks: Vec<Blocker>,
    pub notices: Vec<String>,
}

impl Retirement {
    pub fn merge(&mut self, other: Self) {
        self.wants.extend(other.wants);
        self.served.extend(other.served);
        self.used.extend(other.used);
        self.entrances.extend(other.entrances);
        self.kept.extend(other.kept);
        self.rivals.extend(other.rivals);
        self.refusals.extend(other.refusals);
        self.fallbacks.extend(other.fallbacks);
        self.notices.extend(other.notices);
    }
}

impl Plan {
    /// Each object that a retirement removes or edits, in the order of the steps, with a label.
    pub fn changed_objects(&self) -> Vec<(Address, String)> {
        let mut objects = Vec::<(Address, String)>::new();
        for step in self.steps.iter().filter(|step| step.action.writes()) {
            for target in self.targets.iter().filter(|it| step.targets.contains(&it.address)) {
                let (address, label) = self.fate(step, target);
                if !objects.iter().any(|(known, _)| *known == address) {
                    objects.push((address, label));
                }
            }
        }
        objects
    }

    fn fate(&self, step: &Step, target: &Subject) -> (Address, String) {
        if target.address.as_hostname().is_some() {
            let mut holders = self.references.iter().map(|reference| &reference.from);
            let holder = holders.find(|holder| holder.address == step.object);
            let holder = holder.map_or_else(|| step.object.to_string(), Subject::to_string);
            return (step.object.clone(), format!("{holder}, which only loses the hostname"));
        }
        let remark = if self.deletes(&target.address) { "" } else { ", which is only taken off" };
        (target.address.clone(), format!("{target}{remark}"))
    }

    pub fn deletes(&self, object: &Address) -> bool {
        self.steps.iter().any(|step| step.action == Action::Delete && step.targets.contains(object))
    }
}

/// Something whose last known user a run has removed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orphan {
    #[serde(flatten)]
    pub subject: Subject,
    /// What its kind is called in a sentence.
    pub noun: String,
    /// Whether every place where a user could be was read.
    pub is_certain: bool,
}

impl fmt::Display for Orphan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Subject { address, name } = &self.subject;
        let users = match self.is_certain {
            true => "which has lost its last user",
            false => "which has lost its last known user; not all could be checked",
        };
        write!(f, "the {} {name} ({address}), {users}", self.noun)
    }
}
