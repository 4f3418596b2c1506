//! What `doctor --deep` learned about one assumption.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

/// In rising precedence: where observations differ, the later variant wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    CouldNotTell,
    AsAssumed,
    Different,
}

/// How often each thing was seen.
pub type Tally<T> = BTreeMap<T, usize>;

/// Serialized, it is safe to publish: apart from `words`, all of its text is unmoor's own.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Probe {
    pub source: &'static str,
    /// A kind of read, or an open question.
    pub subject: &'static str,
    pub verdict: Verdict,
    /// What would suffer if the vendor differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affects: Option<&'static str>,
    /// Why it could not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<&'static str>,
    #[serde(skip_serializing_if = "Tally::is_empty")]
    pub seen: Tally<&'static str>,
    #[serde(skip_serializing_if = "Tally::is_empty")]
    pub statuses: Tally<u16>,
    /// The JSON types of the members that unmoor reads.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub shape: BTreeMap<&'static str, Tally<&'static str>>,
    /// The values of the members that hold one of the vendor's status words.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub words: BTreeMap<&'static str, BTreeSet<String>>,
    /// The first failure in full. It may name objects, so it is for the operator alone.
    #[serde(skip)]
    pub fault: Option<String>,
}

impl Probe {
    pub fn note(&mut self, verdict: Verdict, seen: &'static str) {
        self.verdict = self.verdict.max(verdict);
        *self.seen.entry(seen).or_default() += 1;
    }
}
