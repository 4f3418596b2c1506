//! One step of a plan, and the conversation between the engine and its provider.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Accepted, Address, Archive, Fault, HoldPoint, Network, Reference, Renewed};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StepId(String);

impl StepId {
    pub fn new(action: Action, address: &Address) -> Self {
        Self(format!("{action}:{address}"))
    }
}

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Backup,
    Deactivate,
    Activate,
    Cancel,
    /// Marks an object as meant to go, where the vendor asks for that first.
    Confirm,
    /// Asks the vendor to take up a failed operation again.
    Retry,
    Detach,
    Attach,
    Delete,
    Create,
    Upload,
    Replace,
    /// Lets time pass between two writes. The planner keeps it only if a step needs what it frees.
    Wait,
    Edit,
}

impl Action {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Backup | Self::Wait)
    }

    pub fn is_backup(self) -> bool {
        self == Self::Backup
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Undo {
    Reversible,
    /// It can come back, under a new id.
    Recreatable,
    Permanent,
}

impl fmt::Display for Undo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Reversible => "reversible",
            Self::Recreatable => "recreatable",
            Self::Permanent => "permanent",
        })
    }
}

/// A step is data. It holds selectors and digests, never request bodies, which can hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub id: StepId,
    pub action: Action,
    pub address: Address,
    /// What it does, as an order: `Deactivate geo-redirect 3 on staging`.
    pub summary: String,
    pub needs: Vec<StepId>,
    pub undo: Undo,
    pub production: bool,
    /// The provider that carries it out.
    pub source: String,
    /// The object that it writes to. One step at a time, and one run, may do so.
    pub object: Address,
    /// Every spelling of everything that it changes or removes, for protect rules.
    pub touches: Vec<Address>,
    /// The targets that it serves.
    pub targets: Vec<Address>,
    /// What it takes away. Nothing live may refer to that when it writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removes: Option<Removal>,
    /// The references that no longer hold once it is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frees: Vec<Freeing>,
    /// In a restore, the steps of the earlier run whose effect it reverses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub undoes: Vec<StepId>,
    /// What is taken back if the run fails or is abandoned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tidy_up: Option<String>,
    /// What it changes in its object, each line beginning with `-` or `+`. It holds no secrets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<String>,
    /// Only the provider reads this.
    pub operation: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    pub object: Address,
    /// `None` is everywhere.
    pub network: Option<Network>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Freeing {
    pub holder: Address,
    /// `None` is everything that it holds.
    pub held: Option<Address>,
    /// `None` is everywhere.
    pub network: Option<Network>,
}

impl Step {
    /// A reversible step that serves its own object, needs nothing and leaves production alone.
    pub fn new(source: &str, action: Action, address: Address, summary: String) -> Self {
        let object = address.object();
        Self {
            id: StepId::new(action, &address),
            action,
            summary,
            needs: Vec::new(),
            undo: Undo::Reversible,
            production: false,
            source: source.into(),
            touches: Vec::new(),
            targets: vec![object.clone()],
            removes: None,
            frees: Vec::new(),
            undoes: Vec::new(),
            tidy_up: None,
            diff: Vec::new(),
            operation: Value::Null,
            object,
            address,
        }
    }

    pub fn operation<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        T::deserialize(&self.operation)
            .map_err(|why| Fault::Denied(format!("step {} is damaged ({why}); plan again", self.id)))
    }

    pub fn lets_go_of(&self, reference: &Reference) -> bool {
        self.frees.iter().any(|freeing| {
            freeing.holder == reference.from.address
                && freeing.held.as_ref().is_none_or(|held| *held == reference.to.address)
                && freeing.network.is_none_or(|network| reference.hold.network() == Some(network))
        })
    }

    pub fn is_at(&self, point: HoldPoint) -> bool {
        match point {
            HoldPoint::Production => self.production,
            HoldPoint::Delete => self.action == Action::Delete,
        }
    }

    pub fn shares_a_target_with(&self, other: &Self) -> bool {
        self.targets.iter().any(|target| other.targets.contains(target))
    }
}

/// What a fresh read says about a step.
#[derive(Debug)]
pub enum Observation {
    /// Keep these files in the backup, then look again.
    Save(Vec<BackupFile>),
    /// This write is due.
    Ready(Intent),
    /// Also the answer for whatever the plan's earlier steps have yet to do.
    Waiting(Wait),
    Done(Outcome),
    /// The object is no longer as the plan saw it.
    Changed(String),
    /// The vendor tried and failed.
    Failed(String),
    /// Somebody has to act, and no tidy-up may run meanwhile.
    NeedsPerson(String),
}

#[derive(Clone, PartialEq)]
pub struct BackupFile {
    pub object: Address,
    /// Unique within the object, and any text: the engine makes a safe file name of it.
    pub name: String,
    pub content: Vec<u8>,
}

impl fmt::Debug for BackupFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.name, self.object)
    }
}

/// One write, journalled before it is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    /// What is asked of the vendor: `deactivate version 3 on staging`.
    pub summary: String,
    /// Selectors for the write, and the baseline by which its effect can be recognised.
    pub data: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    /// What is awaited, naming the vendor's operation: `deactivation 7`.
    pub subject: String,
    /// The vendor's own status.
    pub status: String,
}

impl Wait {
    pub fn new(subject: impl Into<String>, status: impl Into<String>) -> Self {
        Self { subject: subject.into(), status: status.into() }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject, self.status)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// What the last read showed.
    pub note: String,
    /// What later steps may use, such as a new version number.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub outputs: Value,
    /// What a read showed to be gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gone: Vec<Address>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_behind: Vec<String>,
    /// What came back under a new id.
    #[serde(skip_serializing_if = "Renewed::is_empty")]
    pub renewed: Renewed,
}

impl Outcome {
    pub fn noting(note: impl Into<String>) -> Self {
        Self { note: note.into(), ..Self::default() }
    }
}

/// How the vendor answered one write. A reply is not an outcome: the engine looks again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reply", rename_all = "kebab-case")]
pub enum Sent {
    Accepted {
        /// The vendor's id for the operation that it began.
        operation: Option<String>,
    },
    /// It had no effect, and may be sent again.
    NotYet { reason: String },
    Refused {
        reason: String,
        /// What the provider wants to remember of the refusal.
        #[serde(default, skip_serializing_if = "Value::is_null")]
        data: Value,
    },
    /// It may or may not have had its effect.
    Unknown { reason: String },
}

impl Sent {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::Refused { reason: reason.into(), data: Value::Null }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub intent: Intent,
    /// `None` if the process died before the reply was journalled.
    pub sent: Option<Sent>,
    /// When it was answered, or else intended.
    pub at: Timestamp,
}

impl Attempt {
    pub fn is_accepted(&self) -> bool {
        matches!(self.sent, Some(Sent::Accepted { .. }))
    }

    pub fn is_unanswered(&self) -> bool {
        matches!(self.sent, None | Some(Sent::Unknown { .. }))
    }

    pub fn operation(&self) -> Option<&str> {
        match &self.sent {
            Some(Sent::Accepted { operation }) => operation.as_deref(),
            _ => None,
        }
    }

    pub fn age(&self) -> Duration {
        super::text::elapsed(self.at, Timestamp::now())
    }
}

/// What the journal remembers for one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// Its writes, oldest first, since it last failed or was tidied up.
    pub attempts: Vec<Attempt>,
    /// Its writes before that. Their effects may still exist.
    pub earlier: Vec<Attempt>,
    /// The names of the files that it has backed up.
    pub saved: BTreeSet<String>,
    /// The outputs of the finished steps that it needs.
    pub inputs: BTreeMap<StepId, Value>,
    pub accepted: Accepted,
    /// The operator's reason, for the vendor's note.
    pub reason: Option<String>,
    /// In a restore, the backup to restore from.
    pub archive: Archive,
    /// In a restore, the new ids so far.
    pub renewed: Renewed,
}

impl Memory {
    pub fn last(&self) -> Option<&Attempt> {
        self.attempts.last()
    }
}
