//! What the operator is pointing at.

use crate::model::{ChangeEntry, Finding, Network, Remedy, RunId, Subject};

#[derive(Clone, Debug)]
pub enum Focus {
    Objects(Selection),
    Run(RunId),
    Change(Box<ChangeEntry>),
}

#[derive(Clone, Debug)]
pub struct Selection {
    /// The row that viewing commands act on. `None` if a filter hides every row.
    pub current: Option<Target>,
    /// The marked rows. If there are any, changes apply to them.
    pub marked: Vec<Target>,
    /// How many of those a filter hides.
    pub hidden: usize,
    /// The network that the screen shows it on, so that a change need not ask.
    pub network: Option<Network>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub subject: Subject,
    pub remedy: Option<Remedy>,
}

impl From<Subject> for Target {
    fn from(subject: Subject) -> Self {
        Self { subject, remedy: None }
    }
}

impl From<&Finding> for Target {
    fn from(finding: &Finding) -> Self {
        Self {
            subject: Subject::new(finding.address.clone(), &finding.name),
            remedy: finding.remedy.clone(),
        }
    }
}

impl Focus {
    pub fn on(target: impl Into<Target>) -> Self {
        Self::on_network(target, None)
    }

    pub fn on_network(target: impl Into<Target>, network: Option<Network>) -> Self {
        Self::Objects(Selection {
            current: Some(target.into()),
            marked: Vec::new(),
            hidden: 0,
            network,
        })
    }
}

impl Selection {
    pub fn targets(&self) -> &[Target] {
        if self.marked.is_empty() { self.current.as_slice() } else { &self.marked }
    }
}
