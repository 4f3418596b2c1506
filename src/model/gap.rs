//! What could not be learned, and why. Unknown is never "unused".

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Address, Network};

/// Why a read gave no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// These credentials may not see it; asking again will not help.
    #[error("{0}")]
    Denied(String),
    /// It may work another time.
    #[error("{0}")]
    Failed(String),
    /// Two reads contradict each other, as they may for a moment.
    #[error("{0}")]
    Disputed(String),
    /// A saved step, intent or backup is not as it was written.
    #[error("{0}")]
    Damaged(String),
}

impl From<Gap> for Fault {
    fn from(gap: Gap) -> Self {
        if gap.is_denial() { Self::Denied(gap.reason) } else { Self::Failed(gap.reason) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    /// `gap:denied:WHAT` or `gap:failed:WHAT`; the same each time, so that it can be accepted.
    pub id: String,
    pub source: String,
    pub reason: String,
    /// The one object that the gap concerns. With `None`, whole objects may be missing from a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub about: Option<Address>,
    /// Set if the gap can hide users on this network only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
}

impl Gap {
    pub const DENIED: &str = "gap:denied:";
    pub const FAILED: &str = "gap:failed:";

    /// A gap that may hide whole objects. `lost` says in a few words what is not known.
    pub fn new(source: &str, what: impl fmt::Display, lost: &str, fault: &Fault) -> Self {
        let class = match fault {
            Fault::Denied(_) => Self::DENIED,
            Fault::Failed(_) | Fault::Disputed(_) | Fault::Damaged(_) => Self::FAILED,
        };
        let reason = format!("{lost}: {fault}");
        Self {
            id: format!("{class}{what}"),
            source: source.into(),
            reason,
            about: None,
            network: None,
        }
    }

    /// A gap in one part of one object.
    pub fn in_object(
        source: &str,
        object: &Address,
        part: &str,
        lost: &str,
        fault: &Fault,
    ) -> Self {
        let gap = Self::new(source, format_args!("{object}:{part}"), lost, fault);
        Self { about: Some(object.clone()), ..gap }
    }

    /// Whether it matters to a removal from that network, or with `None` from everywhere.
    pub fn bears_on(&self, network: Option<Network>) -> bool {
        self.network.zip(network).is_none_or(|(own, asked)| own == asked)
    }

    pub fn is_denial(&self) -> bool {
        self.id.starts_with(Self::DENIED)
    }
}

/// The gaps in order of id, each once.
pub fn distinct_gaps(gaps: impl IntoIterator<Item = Gap>) -> Vec<Gap> {
    let mut gaps: Vec<_> = gaps.into_iter().collect();
    gaps.sort();
    gaps.dedup_by(|a, b| a.id == b.id);
    gaps
}
