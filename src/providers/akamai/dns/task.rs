//! What steps and intents hold. It is part of the saved-plan format.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::wire::{Data, Difference};
use crate::model::{Address, Intent, Observation, Outcome, StepContext, text};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Task {
    BackUpRecords(Edit),
    /// The version that the plan saw, and how many record sets it had.
    BackUpZone {
        version: String,
        #[serde(default)]
        sets: Option<usize>,
    },
    Edit(Edit),
    DeleteZone {
        version: String,
    },
    /// This and the next take their contents from the backup.
    CreateZone {
        group: Option<u64>,
    },
    FillZone,
    OutwaitCaches {
        ttl: u32,
    },
}

/// One change list. Swapping each set's `before` and `after` reverses it. An empty one
/// gives a new zone its SOA and NS.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    /// In the order of staging: whatever goes comes before whatever it would collide with.
    pub sets: Vec<SetChange>,
    /// The tag of the stale draft that the plan saw, and may discard.
    pub stale_draft: Option<String>,
}

/// `None` is no set at all. `before` is exactly as the API returned it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetChange {
    pub name: String,
    pub r#type: String,
    pub before: Option<Data>,
    pub after: Option<Data>,
}

impl SetChange {
    pub fn operation(&self) -> &'static str {
        match (&self.before, &self.after) {
            (_, None) => "DELETE",
            (None, Some(_)) => "ADD",
            (Some(_), Some(_)) => "EDIT",
        }
    }

    /// `www.example.com A`.
    pub fn label(&self) -> String {
        format!("{} {}", self.name, self.r#type)
    }

    pub fn is_same(&self, one: Option<&Data>, other: Option<&Data>) -> bool {
        match (one, other) {
            (Some(one), Some(other)) => one.is_same_as(other, &self.r#type),
            (one, other) => one == other,
        }
    }

    /// Whether an entry of a diff is this very change.
    pub fn is(&self, entry: &Difference) -> bool {
        let has_our_data = |after: &Data| {
            Data::deserialize(&entry.to_value).is_ok_and(|to| to.is_same_as(after, &self.r#type))
        };
        (&entry.name, &entry.r#type, entry.operation.as_str())
            == (&self.name, &self.r#type, self.operation())
            && self.after.as_ref().is_none_or(has_our_data)
    }
}

/// What an intent holds. Entries are positions in [`Edit::sets`], and `tag` is the list's as last read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "write", rename_all = "kebab-case")]
pub enum Write {
    Open { entries: Vec<usize> },
    Stage { entry: usize, tag: String },
    Submit { tag: String },
    Discard { tag: String },
    DeleteZone,
    CreateZone,
    FillZone,
}

impl Write {
    pub fn of(intent: &Intent) -> Option<Self> {
        Self::deserialize(&intent.data).ok()
    }

    /// Whether it asks for the same, whatever the list's tag was.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Stage { entry: one, .. }, Self::Stage { entry: other, .. }) => one == other,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn intent(self, summary: impl Into<String>) -> Intent {
        Intent { summary: summary.into(), data: json!(self) }
    }
}

/// The outputs of a step that changed records. Resolvers' cached answers expire counting from
/// `since`.
#[derive(Serialize, Deserialize)]
struct ServedSince {
    since: Timestamp,
}

pub fn served_from_now(note: impl Into<String>, gone: Vec<Address>) -> Observation {
    Observation::Done(Outcome {
        outputs: json!(ServedSince { since: Timestamp::now() }),
        gone,
        ..Outcome::noting(note)
    })
}

pub fn outwait(ttl: u32, context: &StepContext) -> Observation {
    let ttl = Duration::from_secs(ttl.into());
    let since = context
        .inputs
        .values()
        .filter_map(|outputs| ServedSince::deserialize(outputs).ok())
        .map(|it| it.since);
    let subject = format!("the TTL of {} to pass", text::span(ttl));
    match since.max().map(|since| since.checked_add(ttl).unwrap_or(Timestamp::MAX)) {
        None => Observation::waiting(subject, "the record is still there"),
        Some(end) if end > Timestamp::now() => {
            Observation::waiting(subject, format!("until {}", end.strftime("%H:%M:%S UTC")))
        }
        Some(_) => Observation::done("resolvers have forgotten it"),
    }
}
