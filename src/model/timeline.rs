//! What changed, when and by whom, in the same words for every product.

use std::{cmp::Reverse, collections::BTreeMap, fmt, time::Duration};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Address, Direction, Gap, History, Network, Phase, Replacement, Reuse, RunId, Subject,
    distinct_gaps,
};

/// What counts as recent, and how far back a timeline looks unless told.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Activate,
    Deactivate,
    Create,
    Edit,
    Delete,
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeState {
    #[default]
    Done,
    InFlight,
    Failed,
    Cancelled,
    Unknown,
}

impl From<Phase> for ChangeState {
    fn from(phase: Phase) -> Self {
        match phase {
            Phase::Pending | Phase::Cancelling => Self::InFlight,
            Phase::Succeeded | Phase::Superseded | Phase::Idle => Self::Done,
            Phase::Failed => Self::Failed,
            Phase::Cancelled => Self::Cancelled,
            Phase::Unfamiliar => Self::Unknown,
        }
    }
}

/// What would put back the state before a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WayBack {
    Activate { version: String, network: Network },
    Replace { target: Address, with: Replacement },
    Delete,
}

/// One row of a timeline. Whatever the vendor does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ChangeEntry {
    pub at: Option<Timestamp>,
    pub address: Option<Address>,
    pub name: String,
    pub action: Option<ChangeKind>,
    pub network: Option<Network>,
    /// A version, or a record's data.
    pub from: Option<String>,
    pub to: Option<String>,
    pub by: Option<String>,
    /// Who last edited the version, and need not have activated it.
    pub edited_by: Option<String>,
    pub note: Option<String>,
    /// The vendor's own word.
    pub status: Option<String>,
    pub state: ChangeState,
    /// The run of ours that made it.
    pub run: Option<RunId>,
    /// The vendor's id for the operation.
    #[serde(skip)]
    pub operation: Option<String>,
    #[serde(skip)]
    pub way_back: Option<WayBack>,
}

impl ChangeEntry {
    pub fn new(subject: &Subject, action: ChangeKind, at: Option<Timestamp>) -> Self {
        Self {
            at,
            address: Some(subject.address.clone()),
            name: subject.name.clone(),
            action: Some(action),
            ..Self::default()
        }
    }

    pub fn subject(&self) -> Option<Subject> {
        Some(Subject::new(self.address.clone()?, &self.name))
    }

    /// What is in flight counts however long ago it began.
    pub fn is_since(&self, since: Timestamp) -> bool {
        self.state == ChangeState::InFlight || self.at.is_some_and(|at| at >= since)
    }

    /// `2.2.0 → 2.3.0`, `3 → off` or `deleted`.
    pub fn what(&self) -> String {
        let (from, to) = (self.from.as_deref(), self.to.as_deref());
        let is_done = self.state == ChangeState::Done;
        match (self.action, from, to) {
            (Some(action), None, None) if !is_done => action.to_string(),
            (_, Some(from), Some(to)) => format!("{from} → {to}"),
            (Some(ChangeKind::Deactivate), Some(from), None) => format!("{from} → off"),
            (Some(ChangeKind::Delete), Some(from), None) => format!("deleted {from}"),
            (Some(ChangeKind::Create), None, Some(to)) => format!("created {to}"),
            (_, _, Some(to)) => format!("→ {to}"),
            (Some(ChangeKind::Activate), ..) => "activated".into(),
            (Some(ChangeKind::Deactivate), ..) => "deactivated".into(),
            (Some(ChangeKind::Create), ..) => "created".into(),
            (Some(ChangeKind::Edit), ..) => "edited".into(),
            (Some(ChangeKind::Delete), ..) => "deleted".into(),
            (None, ..) => "event".into(),
        }
    }

    /// Its author; where nobody is named, the version's editor as such.
    pub fn who(&self) -> Option<String> {
        let editor = || self.edited_by.as_ref().map(|editor| format!("edited by {editor}"));
        self.by.clone().or_else(editor)
    }

    /// Has a symbol, since colour alone says nothing.
    pub fn mark(&self) -> Option<&'static str> {
        match self.state {
            ChangeState::Done => None,
            ChangeState::InFlight => Some("● in flight"),
            ChangeState::Failed => Some("✗ failed"),
            ChangeState::Cancelled => Some("– cancelled"),
            ChangeState::Unknown => Some("? unknown"),
        }
    }
}

impl History {
    /// Each operation with the version that it replaced, newest first.
    pub fn changes(&self, subject: &Subject) -> Vec<ChangeEntry> {
        let mut live = BTreeMap::new();
        let mut changes = Vec::new();
        for operation in &self.operations {
            let (network, version) = (operation.network, operation.version.to_string());
            let place = (network, &operation.scope);
            let before: Option<String> = live.get(&place).cloned().flatten();
            let (action, from, to) = match operation.direction {
                Some(Direction::Activating) => (Some(ChangeKind::Activate), before, Some(version)),
                Some(Direction::Deactivating) => {
                    (Some(ChangeKind::Deactivate), before.or(Some(version)), None)
                }
                None => (None, before, Some(version)),
            };
            let state = ChangeState::from(operation.phase);
            if state == ChangeState::Done {
                live.insert(place, to.clone());
            }
            let earlier = from.clone().filter(|_| from != to && !operation.phase.came_to_nothing());
            let scope = operation.scope.as_ref().map(|user| format!("for {user}"));
            let note = operation.failure.clone().or(operation.note.clone()).or(scope);
            changes.push(ChangeEntry {
                action,
                network: Some(network),
                from,
                to,
                by: operation.by.clone().filter(|by| !by.is_empty()),
                note: note.filter(|note| !note.is_empty()),
                status: Some(operation.status.clone()),
                state,
                operation: Some(operation.id.to_string()),
                way_back: earlier.map(|version| WayBack::Activate { version, network }),
                ..ChangeEntry::new(subject, ChangeKind::Activate, operation.at)
            });
        }
        changes.reverse();
        changes
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    /// Newest first, once sorted.
    pub changes: Vec<ChangeEntry>,
    pub gaps: Vec<Gap>,
    /// What no source can show.
    pub notices: Vec<String>,
}

impl Timeline {
    pub fn of(changes: Vec<ChangeEntry>) -> Self {
        Self { changes, ..Self::default() }
    }

    pub fn unreadable(gap: Gap) -> Self {
        Self { gaps: vec![gap], ..Self::default() }
    }

    /// What is in flight and has no time yet is the newest of all.
    pub fn sort(&mut self) {
        self.changes.sort_by_key(|change| {
            Reverse(change.at.or((change.state == ChangeState::InFlight).then_some(Timestamp::MAX)))
        });
        self.gaps = distinct_gaps(self.gaps.drain(..));
        self.notices.sort();
        self.notices.dedup();
    }

    pub fn since(mut self, since: Timestamp) -> Self {
        self.changes.retain(|change| change.is_since(since));
        self
    }
}

impl FromIterator<Self> for Timeline {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.changes.extend(part.changes);
            whole.gaps.extend(part.gaps);
            whole.notices.extend(part.notices);
        }
        whole.sort();
        whole
    }
}

/// Which changes a provider is asked for.
#[derive(Clone, Copy, Debug)]
pub enum Interest<'a> {
    /// Histories that scans have read may stand in for new reads, as far as `Reuse` allows.
    Estate(Reuse),
    Chain(&'a ChainLinks),
}

/// The parts of a chain that have no history of activations.
#[derive(Clone, Debug, Default)]
pub struct ChainLinks {
    pub objects: Vec<Subject>,
    /// Names that have no record now, and may have had one.
    pub hostnames: Vec<String>,
    /// Names that no property serves now, and one may have.
    pub unserved: Vec<String>,
    /// It is for a trace, which has few requests to spare.
    pub is_brief: bool,
}

/// The moment that long before now.
pub fn ago(span: Duration) -> Timestamp {
    let then = Timestamp::now().checked_sub(span).unwrap_or(Timestamp::UNIX_EPOCH);
    then.max(Timestamp::UNIX_EPOCH)
}
