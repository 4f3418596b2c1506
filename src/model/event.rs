//! What happens in a run: one line of its journal, and of its `--json` output.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Accepted, Address, Caution, IdMap, Intent, Orphan, Outcome, StepId, Wait, WriteResult,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunId(pub String);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunState {
    Running,
    Paused,
    NeedsPerson,
    Done,
    Abandoned,
}

impl RunState {
    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Abandoned)
    }
}

impl fmt::Display for RunState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub format: u32,
    pub run: RunId,
    pub at: Timestamp,
    #[serde(flatten)]
    pub what: EventKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum EventKind {
    RunStarted {
        by: String,
        accepted: Accepted,
    },
    RunResumed {
        by: String,
        accepted: Accepted,
    },
    StepStarted {
        step: StepId,
    },
    BackedUp {
        step: StepId,
        files: Vec<String>,
    },
    WriteIntended {
        step: StepId,
        intent: Intent,
    },
    WriteAnswered {
        step: StepId,
        #[serde(flatten)]
        sent: WriteResult,
    },
    /// Only when what is awaited, or its status, changes.
    StepWaiting {
        step: StepId,
        #[serde(flatten)]
        wait: Wait,
    },
    /// For live displays only; never journalled.
    PollDue {
        step: StepId,
        due: Timestamp,
        deadline: Timestamp,
    },
    StepDone {
        step: StepId,
        #[serde(flatten)]
        outcome: Outcome,
    },
    StepStopped {
        step: StepId,
        cause: Stop,
        reason: String,
        /// What must be accepted before it can go on.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        cautions: Vec<Caution>,
    },
    TidiedUp {
        step: StepId,
    },
    RunEnded {
        state: RunState,
        /// Why it stopped, where no step says so.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
        gone: Vec<Address>,
        left_behind: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        orphans: Vec<Orphan>,
        #[serde(default, skip_serializing_if = "IdMap::is_empty")]
        renewed: IdMap,
    },
}

impl EventKind {
    pub fn is_disposable(&self) -> bool {
        matches!(self, Self::PollDue { .. })
    }

    pub fn step(&self) -> Option<&StepId> {
        match self {
            Self::RunStarted { .. } | Self::RunResumed { .. } | Self::RunEnded { .. } => None,
            Self::StepStarted { step }
            | Self::BackedUp { step, .. }
            | Self::WriteIntended { step, .. }
            | Self::WriteAnswered { step, .. }
            | Self::StepWaiting { step, .. }
            | Self::PollDue { step, .. }
            | Self::StepDone { step, .. }
            | Self::StepStopped { step, .. }
            | Self::TidiedUp { step } => Some(step),
        }
    }
}

/// Why a step ended without being done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    Held,
    Interrupted,
    TimedOut,
    Outage,
    Changed,
    Refused,
    Failed,
    NeedsPerson,
}

impl Stop {
    /// Whether resuming, with nothing else done, may well finish the step.
    pub fn is_pause(self) -> bool {
        matches!(self, Self::Held | Self::Interrupted | Self::TimedOut | Self::Outage)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Changed | Self::Refused | Self::Failed)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Held => "held",
            Self::Interrupted => "paused",
            Self::TimedOut => "timed out",
            Self::Outage => "no answer",
            Self::Changed => "changed",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::NeedsPerson => "needs a person",
        })
    }
}
