//! What the engine tells a provider of a step's past.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Accepted, Archive, IdMap, Intent, StepId, WriteResult};

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub intent: Intent,
    /// `None` if the process died before the reply was journalled.
    pub sent: Option<WriteResult>,
    /// When it was answered, or else intended.
    pub at: Timestamp,
}

impl Attempt {
    pub fn is_accepted(&self) -> bool {
        matches!(self.sent, Some(WriteResult::Accepted { .. }))
    }

    pub fn is_unanswered(&self) -> bool {
        matches!(self.sent, None | Some(WriteResult::Unknown { .. }))
    }

    /// Whether the vendor did not turn it away.
    pub fn may_have_acted(&self) -> bool {
        self.is_accepted() || self.is_unanswered()
    }

    pub fn operation(&self) -> Option<&str> {
        match &self.sent {
            Some(WriteResult::Accepted { operation }) => operation.as_deref(),
            _ => None,
        }
    }

    pub fn age(&self) -> Duration {
        super::text::elapsed(self.at, Timestamp::now())
    }
}

/// Why a step is being observed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Occasion {
    /// To see whether its plan still holds. No step has run, not even a backup.
    Preflight,
    #[default]
    Run,
    /// In a run, for the last time before it writes.
    BeforeWrite,
}

/// What the journal remembers for one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepContext {
    pub occasion: Occasion,
    /// Its writes, oldest first, since it last failed or was tidied up.
    pub attempts: Vec<Attempt>,
    /// Its writes before that. Their effects may still exist.
    pub earlier: Vec<Attempt>,
    /// The names of the files that it has backed up.
    pub saved: BTreeSet<String>,
    /// The names of the files that the run has backed up of its object.
    pub backup: BTreeSet<String>,
    /// The outputs of the finished steps that it needs.
    pub inputs: BTreeMap<StepId, Value>,
    pub accepted: Accepted,
    /// The operator's reason, for the vendor's note.
    pub reason: Option<String>,
    /// In a restore, the backup to restore from.
    pub archive: Archive,
    /// In a restore, the new ids so far.
    pub renewed: IdMap,
}

impl StepContext {
    pub fn is_preflight(&self) -> bool {
        self.occasion == Occasion::Preflight
    }

    /// The outputs of a finished step that it needs.
    pub fn input<T: DeserializeOwned>(&self, step: &StepId) -> Option<T> {
        T::deserialize(self.inputs.get(step)?).ok()
    }

    /// The latest of its attempts with such an intent.
    pub fn latest(&self, is_it: impl Fn(&Intent) -> bool) -> Option<&Attempt> {
        self.attempts.iter().rfind(|attempt| is_it(&attempt.intent))
    }

    pub fn last(&self) -> Option<&Attempt> {
        self.attempts.last()
    }

    /// Every write, oldest first, those before a failure or a tidy-up too.
    pub fn writes(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.earlier.iter().chain(&self.attempts)
    }
}
