//! `report`: a run as Markdown for the incident ticket, or as JSON.

use super::{Exit, Format, output};
use crate::{app::App, model::Error};

pub fn run(app: &App, run: &str, format: Format) -> Result<Exit, Error> {
    let report = app.report(run)?;
    match format {
        Format::Text => output::write((report.markdown().join("\n") + "\n").as_bytes())?,
        Format::Json => output::print_json(&format!("{:#}", serde_json::json!(report)))?,
    }
    Ok(Exit::Done)
}
