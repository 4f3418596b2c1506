//! Everything about one object, fetched when somebody asks.

use jiff::Timestamp;

use super::{Cell, ChangeEntry, Gap, Reference, Row};

#[derive(Clone, Debug, PartialEq)]
pub struct Detail {
    pub row: Row,
    pub fields: Vec<Field>,
    /// Versions, histories and the like.
    pub sections: Vec<Section>,
    pub uses: Vec<Reference>,
    /// The vendor's own replies, with secrets redacted.
    pub raw: serde_json::Value,
    pub gaps: Vec<Gap>,
}

impl Detail {
    /// With nothing but the row and the gaps.
    pub fn bare(row: Row, gaps: Vec<Gap>) -> Self {
        let raw = serde_json::Value::Null;
        Self { row, fields: Vec::new(), sections: Vec::new(), uses: Vec::new(), raw, gaps }
    }
}

/// As much of an object as a trace needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Glance {
    /// At least the row, what it uses and the gaps.
    pub detail: Detail,
    /// Its activations and deactivations, newest first.
    pub changes: Vec<ChangeEntry>,
    /// What is unknown only about those.
    pub side_gaps: Vec<Gap>,
    /// When an object without networks was last changed.
    pub changed_at: Option<Timestamp>,
}

impl From<Detail> for Glance {
    fn from(detail: Detail) -> Self {
        Self { detail, changes: Vec::new(), side_gaps: Vec::new(), changed_at: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub label: &'static str,
    pub value: Cell,
}

impl Field {
    pub fn new(label: &'static str, value: Cell) -> Self {
        Self { label, value }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub role: SectionRole,
    pub title: &'static str,
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}

/// What a section's rows are. A detail leads with the earliest of the first two that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionRole {
    Rules,
    /// Each row begins with a version whose files can be read.
    Versions,
    Other,
}
