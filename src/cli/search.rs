//! `search`.

use serde_json::{Value, json};

use super::{Exit, Tabular, Text};
use crate::{
    app::App,
    model::{Error, Passage, Term, text},
};

/// A rule can be very long. JSON has all of it.
const WIDEST: usize = 200;

pub async fn run(app: &App, query: &str, format: Tabular) -> Result<Exit, Error> {
    if query.trim().is_empty() {
        return Err(Error::usage("say what to search for, such as /sale or 203.0.113.7"));
    }
    Term::check(query)?;
    let corpus = app.corpus().await?;
    let found = corpus.search(query);
    let mut text = Text::default();
    match (found.is_empty(), corpus.gaps.is_empty()) {
        (true, true) => text.line("Nothing matches."),
        (true, false) => text.line("Nothing matches in what could be read."),
        (false, _) => {
            let headings = ["ADDRESS", "NAME", "WHERE", "TEXT"].map(String::from).into();
            text.table("", [headings].into_iter().chain(found.iter().map(|it| row(it))).collect());
        }
    }
    let json = json!({ "matches": Value::from_iter(found.iter().map(|it| item(it))) });
    format.answer(|| Passage::export(found.iter().copied()), json, &text, &corpus.gaps)?;
    Ok(Exit::of_answer(&corpus.gaps))
}

fn row(Passage { object, place, text }: &Passage) -> Vec<String> {
    let address = object.address.to_string();
    vec![address, object.name.clone(), place.clone(), text::shorten(text, WIDEST)]
}

fn item(Passage { object, place, text }: &Passage) -> Value {
    json!({ "address": object.address, "name": object.name, "where": place, "text": text })
}
