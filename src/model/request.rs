//! What an operator asks for, before it is planned.

use std::{collections::BTreeSet, fmt, time::Duration};

use serde::{Deserialize, Serialize};
use wildmatch::WildMatchPattern;

use super::{Address, Answers, Network, Reference, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verb {
    Delete,
    Deactivate,
    Rollback,
    Cancel,
    Restore,
    Prepare,
    Replace,
    Prune,
    Retire,
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Delete => "delete",
            Self::Deactivate => "deactivate",
            Self::Rollback => "rollback",
            Self::Cancel => "cancel",
            Self::Restore => "restore",
            Self::Prepare => "prepare",
            Self::Replace => "replace",
            Self::Prune => "prune",
            Self::Retire => "retire",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub verb: Verb,
    /// Names may stand for ids. An activation's address brings its own network.
    pub targets: Vec<Address>,
    /// For the targets that bring none.
    pub networks: Vec<Network>,
    pub choices: Choices,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// The version to roll back to, instead of the one that was live before.
    pub to_version: Option<String>,
    /// The run that a restore undoes.
    pub run: Option<String>,
    /// What `replace` puts in the place of its targets.
    pub replacement: Option<Replacement>,
    pub detach: Detach,
    /// What `retire` leaves alone.
    pub except: BTreeSet<Address>,
    pub if_exists: bool,
    pub answers: Answers,
    pub reason: Option<String>,
    pub hold_before: Option<HoldPoint>,
    /// How long the hold lasts. Unless another is chosen, the hold is then before the deletes.
    pub soak: Option<Duration>,
    /// In a prune, how many of the newest versions stay.
    pub keep: Option<usize>,
}

/// New contents for a name, as the operator typed them. The provider checks them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replacement {
    pub r#type: String,
    pub values: Vec<String>,
    /// In seconds. `None` keeps that of what is replaced.
    pub ttl: Option<u32>,
}

/// Which holders may be edited to drop their reference to a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detach {
    All,
    Only(BTreeSet<Address>),
}

impl Default for Detach {
    fn default() -> Self {
        Self::Only(BTreeSet::new())
    }
}

impl Detach {
    pub fn covers(&self, holder: &Address) -> bool {
        match self {
            Self::All => true,
            Self::Only(holders) => holders.contains(holder),
        }
    }
}

/// Where a run pauses so that the operator can test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum HoldPoint {
    Production,
    Delete,
    /// Before any step that cannot simply be reversed.
    #[value(skip)]
    Irreversible,
}

impl fmt::Display for HoldPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Production => "production",
            Self::Delete => "delete",
            Self::Irreversible => "anything irreversible",
        })
    }
}

/// One change to one object, which that object's provider expands into steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Want {
    pub object: Subject,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Delete,
    Deactivate(Network),
    Rollback(Network),
    Cancel(Network),
    Replace(Replacement),
    /// Edit the object to drop this reference to a target.
    Detach(Reference),
    /// Marks it as meant to go, and leaves the deleting to somebody else.
    Confirm,
}

/// Patterns for the ids of accepted cautions, in which `*` matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accepted(pub Vec<String>);

impl Accepted {
    pub fn covers(&self, id: &str) -> bool {
        // A person can only copy an id as it was printed.
        let spellings = [id.into(), super::text::clean(id)];
        self.0.iter().any(|pattern| spellings.iter().any(|id| Glob::new(pattern).matches(id)))
    }

    pub fn extend(&mut self, patterns: impl IntoIterator<Item = String>) {
        for pattern in patterns {
            if !self.0.contains(&pattern) {
                self.0.push(pattern);
            }
        }
    }
}

/// A pattern whose only wildcard is `*`.
pub type Glob = WildMatchPattern<'*', '\0'>;

/// What the operator adds when starting or resuming a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub accepted: Accepted,
    /// The longest wait for one step.
    pub timeout: Duration,
    /// Whether a soak ends now, before it is due.
    pub ends_soak: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            accepted: Accepted::default(),
            timeout: Duration::from_secs(2 * 60 * 60),
            ends_soak: false,
        }
    }
}
