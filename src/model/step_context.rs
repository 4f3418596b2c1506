//! What the engine tells a provider of a step's past.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::Timestamp;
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

/// What the journal remembers for one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepContext {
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
    pub renewed: IdMap,
}

impl StepContext {
    pub fn last(&self) -> Option<&Attempt> {
        self.attempts.last()
    }

    /// Every write, oldest first, those before a failure or a tidy-up too.
    pub fn writes(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.earlier.iter().chain(&self.attempts)
    }
}
