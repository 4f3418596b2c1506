//! A table for a spreadsheet or a ticket, in which vendor text stays text.

use super::{Cell, ChangeEntry, Error, Traffic, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ExportFormat {
    Csv,
    Markdown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Export {
    headings: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Export {
    pub fn new(titles: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let headings = titles.into_iter().map(|it| it.as_ref().to_lowercase().replace(' ', "_"));
        Self { headings: headings.collect(), rows: Vec::new() }
    }

    /// The columns are the members of the JSON.
    pub fn of_changes(changes: &[ChangeEntry]) -> Self {
        let columns =
            ["at", "address", "name", "action", "network", "from", "to", "by", "note", "status"];
        let mut export = Self::new(columns);
        for change in changes {
            let members = serde_json::json!(change);
            export.rows.push(columns.map(|column| Cell::maybe(members[column].as_str())).into());
        }
        export
    }

    /// The status, the count, the errors and the last hit.
    pub fn traffic_cells(traffic: Option<&Traffic>) -> [Cell; 4] {
        let hits = traffic.and_then(Traffic::hits);
        [
            Cell::maybe(traffic.map(Traffic::status)),
            Cell::maybe(hits.map(|hits| hits.count)),
            Cell::maybe(hits.and_then(|hits| hits.errors)),
            Cell::time(hits.map(|hits| hits.last_seen)),
        ]
    }

    pub fn render(&self, format: ExportFormat) -> Result<String, Error> {
        match format {
            ExportFormat::Csv => {
                self.csv().map_err(|why| Error::failed(format!("cannot write CSV: {why}")))
            }
            ExportFormat::Markdown => Ok(self.markdown()),
        }
    }

    fn csv(&self) -> anyhow::Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&self.headings)?;
        for row in &self.rows {
            writer.write_record(row.iter().map(inert))?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }

    fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let mut table =
            line(self.headings.clone()) + &line(vec!["---".into(); self.headings.len()]);
        for row in &self.rows {
            table += &line(row.iter().map(|cell| escape_markdown(&inert(cell))).collect());
        }
        table
    }
}

/// One line that no spreadsheet takes for a formula. Some split cells at `;` as well, whatever the
/// quotes say, so what follows one is guarded like the start of a cell.
fn inert(cell: &Cell) -> String {
    let guard = |part: &str| {
        let first = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"').chars().next();
        let is_formula = first.is_some_and(|c| "=+-@＝＋－＠".contains(c));
        if is_formula { format!("'{part}") } else { part.to_owned() }
    };
    match cell {
        Cell::Empty => String::new(),
        Cell::Number(number) => number.to_string(),
        Cell::Time(at) => format!("{at:.0}"),
        Cell::Text(text) if &**text == "-" => String::new(),
        Cell::Text(text) => text::clean(text).split(';').map(guard).collect::<Vec<_>>().join(";"),
    }
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>|~&$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
