//! Everything that the command line prints passes through here, and is made harmless on the way.

use std::{
    fmt::Display,
    io::{self, Write},
};

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::model::{Error, Export, ExportFormat, FORMAT, Gap, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    /// Prints an answer one way or the other. Its gaps also go to standard error, where they are
    /// seen even when the answer is piped away.
    pub fn answer(self, json: Value, text: &Text, gaps: &[Gap]) -> Result<(), Error> {
        match self {
            Self::Text => text.print()?,
            Self::Json => {
                let mut document = serde_json::Map::from_iter([("format".into(), FORMAT.into())]);
                document.extend(json.as_object().cloned().unwrap_or_default());
                document.insert("gaps".into(), serde_json::json!(gaps));
                print_json(&format!("{:#}", Value::Object(document)))?;
            }
        }
        warn_of(gaps);
        Ok(())
    }

    pub fn with(self, export: Option<ExportFormat>) -> Result<Tabular, Error> {
        if self == Self::Json && export.is_some() {
            return Err(Error::usage("--json and --format exclude each other; leave one out"));
        }
        Ok(Tabular { format: self, export })
    }
}

/// The format of an answer that can also be exported.
#[derive(Clone, Copy)]
pub struct Tabular {
    pub format: Format,
    pub export: Option<ExportFormat>,
}

impl Tabular {
    pub fn answer(
        self,
        table: impl FnOnce() -> Export,
        json: Value,
        text: &Text,
        gaps: &[Gap],
    ) -> Result<(), Error> {
        let Some(export) = self.export else { return self.format.answer(json, text, gaps) };
        write(table().render(export)?.as_bytes())?;
        warn_of(gaps);
        Ok(())
    }
}

fn warn_of(gaps: &[Gap]) {
    let mut warning = Text::default();
    for gap in gaps {
        warning.line(format_args!("{}  {}", gap.id, gap.reason));
    }
    warning.warn();
}

/// Lines that are safe for a terminal.
#[derive(Default)]
pub struct Text(String);

impl Text {
    pub fn of(line: impl Display) -> Self {
        let mut text = Self::default();
        text.line(line);
        text
    }

    pub fn line(&mut self, line: impl Display) {
        self.0.push_str(text::clean(&line.to_string()).trim_end());
        self.0.push('\n');
    }

    /// A titled list, unless it is empty.
    pub fn section(&mut self, title: &str, lines: impl IntoIterator<Item = impl Display>) {
        self.table(title, lines.into_iter().map(|line| vec![line.to_string()]).collect());
    }

    /// Aligned columns, indented under the title if there is one.
    pub fn table(&mut self, title: &str, rows: Vec<Vec<String>>) {
        if rows.is_empty() {
            return;
        }
        let indent = if title.is_empty() { "" } else { "  " };
        if !title.is_empty() {
            self.line("");
            self.line(title);
        }
        let mut widths = Vec::new();
        for row in &rows {
            widths.resize(widths.len().max(row.len()), 0);
            widths
                .iter_mut()
                .zip(row)
                .for_each(|(width, cell)| *width = text::clean(cell).width().max(*width));
        }
        for row in &rows {
            let pad = |(cell, width): (&String, &usize)| {
                cell.clone() + &" ".repeat(width + 2 - text::clean(cell).width())
            };
            self.line(format_args!(
                "{indent}{}",
                row.iter().zip(&widths).map(pad).collect::<String>()
            ));
        }
    }

    pub fn print(&self) -> Result<(), Error> {
        write(self.0.as_bytes())
    }

    /// To standard error, which may be gone with the operator's connection.
    pub fn warn(&self) {
        super::waiting::erase();
        io::stderr().write_all(self.0.as_bytes()).ok();
    }
}

pub fn print_json(serialized: &str) -> Result<(), Error> {
    write((text::clean_json(serialized) + "\n").as_bytes())
}

/// A reader that has seen enough, like `head`, is not an error.
pub fn write(bytes: &[u8]) -> Result<(), Error> {
    super::waiting::erase();
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(why) if why.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failed(format!("cannot print: {why}")))
        }
        _ => Ok(()),
    }
}
