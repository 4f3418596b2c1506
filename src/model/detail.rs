//! Everything about one object, fetched when somebody asks.

use super::{Cell, Gap, Reference, Row};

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
    pub title: &'static str,
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}
