//! The marked rows of every table, so that one plan can be gathered from several.

use std::collections::BTreeMap;

use crate::console::focus::Target;

#[derive(Default)]
pub struct Marks {
    /// By the table's title.
    tables: BTreeMap<String, Vec<Target>>,
    /// Counts the changes.
    pub revision: u64,
}

impl Marks {
    pub fn of(&self, table: &str) -> &[Target] {
        self.tables.get(table).map_or(&[], Vec::as_slice)
    }

    pub fn outside<'a>(&'a self, table: &'a str) -> impl Iterator<Item = &'a Target> {
        self.tables.iter().filter(move |(other, _)| *other != table).flat_map(|(_, marks)| marks)
    }

    pub fn set(&mut self, table: String, marks: Vec<Target>) {
        self.tables.insert(table, marks);
        self.revision += 1;
    }

    pub fn clear(&mut self) {
        self.tables.clear();
        self.revision += 1;
    }
}
