//! `traffic`.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Exit, Tabular, Text};
use crate::{
    app::App,
    model::{Cell, Error, Export, Origin, Traffic, Window, distinct_gaps, text},
};

const SPARKLINE: usize = 28;

pub async fn run(
    app: &App,
    typed: &[String],
    since: Duration,
    format: Tabular,
) -> Result<Exit, Error> {
    let origins = typed.iter().map(|typed| Origin::parse(App::CATALOG, typed));
    let origins = origins.collect::<Result<Vec<_>, _>>()?;
    let window = Window::last(since);
    let found = app.traffic(&origins, window).await?;
    let gaps = distinct_gaps(found.iter().filter_map(Traffic::gap).cloned());

    let mut text = Text::default();
    let headings = ["ADDRESS", "NETWORK", "TRAFFIC"].map(String::from).into();
    text.table("", [headings].into_iter().chain(found.iter().flat_map(lines)).collect());
    if found.iter().any(|traffic| traffic.hits().is_none() && traffic.gap().is_none()) {
        text.line("");
        text.line("A report can miss traffic, so silence does not prove that nothing calls it.");
    }
    let items: Vec<_> = found.iter().map(|traffic| item(traffic, window)).collect();
    let json = json!({ "since": window.since, "until": window.until, "items": items });
    format.answer(|| export(&found, window), json, &text, &gaps)?;
    Ok(Exit::of_answer(&gaps))
}

fn lines(traffic: &Traffic) -> Vec<Vec<String>> {
    let said = match traffic.gap() {
        // Its gap follows, with the reason.
        Some(_) => traffic.status().into(),
        None => traffic.to_string(),
    };
    let first = vec![traffic.of.to_string(), Cell::maybe(traffic.network).to_string(), said];
    let jump = traffic.error_jump().map(|share| format!("errors have jumped to {share}%"));
    let more = jump.into_iter().chain(traffic.sparkline(SPARKLINE)).chain(whose(traffic));
    [first].into_iter().chain(more.map(|line| vec![String::new(), String::new(), line])).collect()
}

fn whose(traffic: &Traffic) -> Option<String> {
    let object = traffic.user_of.as_ref()?;
    Some(format!("This is the traffic of {}, which uses {object}", traffic.of))
}

/// Why it is unknown, or what else must be known to read it.
fn reason(traffic: &Traffic, asked: Window) -> Option<String> {
    let Window { since, until } = traffic.window;
    let narrower = (since > asked.since || until < asked.until).then(|| {
        format!("The report covers only {} to {}", text::moment(since), text::moment(until))
    });
    let gap = traffic.gap().map(|gap| gap.reason.clone());
    let parts: Vec<_> = [whose(traffic), gap, narrower].into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(". "))
}

fn item(traffic: &Traffic, asked: Window) -> Value {
    let hits = traffic.hits();
    json!({
        "address": traffic.of,
        "network": traffic.network,
        "status": traffic.status(),
        "count": hits.map(|hits| hits.count),
        "errors": hits.and_then(|hits| hits.errors),
        "last_seen": hits.map(|hits| hits.last_seen),
        "reason": reason(traffic, asked),
        "since": traffic.window.since,
        "until": traffic.window.until,
        "user_of": traffic.user_of,
    })
}

fn export(found: &[Traffic], asked: Window) -> Export {
    let mut export = Export::new([
        "address",
        "network",
        "status",
        "count",
        "errors",
        "last_seen",
        "since",
        "until",
        "reason",
    ]);
    for traffic in found {
        let mut cells = vec![Cell::text(&traffic.of), Cell::maybe(traffic.network)];
        cells.extend(Export::traffic_cells(Some(traffic)));
        cells.extend([
            Cell::Time(traffic.window.since),
            Cell::Time(traffic.window.until),
            Cell::maybe(reason(traffic, asked)),
        ]);
        export.rows.push(cells);
    }
    export
}
