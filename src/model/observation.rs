//! What a provider tells the engine of a step: what a read shows, and how a write was answered.

use std::fmt;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{Address, Caution, Fault, IdMap, StepContext, text};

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
    /// These have come up since the plan was confirmed, and somebody must accept them.
    Unaccepted(Vec<Caution>),
}

impl Observation {
    /// A write whose intent needs no data.
    pub fn ready(summary: impl Into<String>) -> Self {
        Self::Ready(Intent::plain(summary))
    }

    pub fn waiting(subject: impl Into<String>, status: impl Into<String>) -> Self {
        Self::Waiting(Wait::new(subject, status))
    }

    pub fn done(note: impl Into<String>) -> Self {
        Self::Done(Outcome::noting(note))
    }

    /// The end of a backup step.
    pub fn backed_up(context: &StepContext) -> Self {
        Self::done(format!("{} saved", text::count(context.saved.len(), "file")))
    }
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
    /// What is asked of the vendor, for people only: `deactivate version 3 on staging`.
    pub summary: String,
    /// Selectors for the write, and the baseline by which its effect can be recognised.
    pub data: Value,
}

impl Intent {
    pub fn plain(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), data: Value::Null }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        T::deserialize(&self.data).map_err(|why| {
            Fault::Damaged(format!("the intent to {} is damaged ({why}); plan again", self.summary))
        })
    }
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
    #[serde(skip_serializing_if = "IdMap::is_empty")]
    pub renewed: IdMap,
}

impl Outcome {
    pub fn noting(note: impl Into<String>) -> Self {
        Self { note: note.into(), ..Self::default() }
    }
}

/// How the vendor answered one write. A reply is not an outcome: the engine looks again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "reply", rename_all = "kebab-case")]
pub enum WriteResult {
    Accepted {
        /// The vendor's id for the operation that it began.
        operation: Option<String>,
    },
    /// It had no effect, and may be sent again.
    NotYet { reason: String },
    Refused {
        reason: String,
        /// Cautions that arose after the plan was confirmed, and that somebody must accept.
        #[serde(default, skip_serializing_if = "Value::is_null")]
        data: Value,
    },
    /// It may or may not have had its effect.
    Unknown { reason: String },
}

impl WriteResult {
    pub fn refused(reason: impl Into<String>) -> Self {
        Self::Refused { reason: reason.into(), data: Value::Null }
    }
}

/// A fault before a write means that nothing was sent.
impl From<Fault> for WriteResult {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Failed(reason) | Fault::Disputed(reason) => Self::NotYet { reason },
            Fault::Denied(reason) | Fault::Damaged(reason) => Self::refused(reason),
        }
    }
}
