//! `changes`.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::{Exit, Tabular, Text};
use crate::{
    app::App,
    model::{ChangeEntry, Error, Export, Moment, Origin, Reuse, text},
};

/// A record's data can be very long. JSON has all of it.
const WIDEST: usize = 100;

pub async fn run(
    app: &App,
    typed: Option<&str>,
    span: Duration,
    format: Tabular,
) -> Result<Exit, Error> {
    let origin = typed.map(|typed| Origin::parse(App::CATALOG, typed)).transpose()?;
    let timeline = app.changes(origin.as_ref(), span, Reuse::Since(Moment::now())).await?;
    let span = humantime::format_duration(span);
    let mut text = Text::default();
    match (timeline.changes.is_empty(), timeline.gaps.is_empty()) {
        (true, true) => text.line(format_args!("No changes in the last {span}.")),
        (true, false) => text.line(format_args!(
            "Not every source could be read, so what changed in the last {span} is not known."
        )),
        (false, _) => {
            let headings = ["AGE", "NAME", "NETWORK", "CHANGE", "BY", "ADDRESS", "NOTE"];
            let headings = headings.map(String::from).into();
            text.table(
                "",
                [headings].into_iter().chain(timeline.changes.iter().map(row)).collect(),
            );
        }
    }
    text.section("Notices", &timeline.notices);
    let document = json!({ "changes": timeline.changes, "notices": timeline.notices });
    format.answer(|| Export::of_changes(&timeline.changes), document, &text, &timeline.gaps)?;
    Ok(Exit::of_answer(&timeline.gaps))
}

pub fn row(change: &ChangeEntry) -> Vec<String> {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    let mut what = text::shorten(&change.what(), WIDEST);
    what.extend(change.mark().map(|mark| format!(" {mark}")));
    vec![
        or_dash(change.at.map(|at| text::age(text::elapsed(at, Timestamp::now())))),
        change.name.clone(),
        or_dash(change.network.map(|network| network.to_string())),
        what,
        or_dash(change.who()),
        or_dash(change.address.as_ref().map(ToString::to_string)),
        change.note.clone().unwrap_or_default(),
    ]
}
