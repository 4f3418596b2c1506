//! The JSON forms of rows and references.

use serde_json::{Map, Value, json};

use crate::{
    app::Shown,
    model::{
        Cell, Kind, Live, Owners, PerNetwork, Presence, Reference, Row, Section, Shows, Subject,
    },
};

pub fn item(kind: &Kind, row: &Row, owners: &Owners) -> Map<String, Value> {
    let own_columns = kind.columns.iter().filter(|column| matches!(column.shows, Shows::Cell(_)));
    let columns: Map<_, _> =
        own_columns.map(|column| (key(column.title), cell(&column.value(row, None)))).collect();
    let live = row
        .networks
        .as_ref()
        .map(|networks| PerNetwork::from_fn(|network| presence(&networks[network])));
    Map::from_iter([
        ("address".into(), json!(row.address)),
        ("name".into(), json!(row.name)),
        ("state".into(), json!(row.state.label)),
        ("live".into(), json!(live)),
        ("columns".into(), columns.into()),
        ("owners".into(), json!(owners.of(&row.address))),
    ])
}

pub fn shown(kind: &Kind, shown: &Shown, owners: &Owners) -> Value {
    let Shown { detail, used_by, .. } = shown;
    let fields: Map<_, _> =
        detail.fields.iter().map(|field| (key(field.label), cell(&field.value))).collect();
    let mut document = item(kind, &detail.row, owners);
    document.insert("uses".into(), references(&detail.uses, |reference| &reference.to));
    document.insert("used_by".into(), references(used_by, |reference| &reference.from));
    document.insert("fields".into(), fields.into());
    document.insert("sections".into(), Map::from_iter(detail.sections.iter().map(section)).into());
    document.insert("raw".into(), detail.raw.clone());
    document.into()
}

fn presence(presence: &Presence) -> Value {
    let status = match presence.live {
        Live::Active(_) => "active",
        Live::Inactive => "inactive",
        Live::Unknown | Live::NotAsked => "unknown",
    };
    let version = presence.release().map(|release| &release.version);
    json!({ "status": status, "version": version, "in_flight": presence.flight })
}

/// One entry for each object, in the order given, with every place where the reference is.
fn references(all: &[Reference], other_end: impl Fn(&Reference) -> &Subject) -> Value {
    let mut seen = std::collections::HashSet::new();
    let others = all.iter().map(&other_end).filter(|other| seen.insert(&other.address));
    let entry = |other: &Subject| {
        let own = || all.iter().filter(|reference| other_end(reference).address == other.address);
        let places: Vec<_> = own()
            .map(|reference| json!({ "hold": reference.hold, "via": reference.via }))
            .collect();
        let live = own().any(|reference| reference.hold.is_live(None));
        json!({ "address": other.address, "name": other.name, "live": live, "places": places })
    };
    others.map(entry).collect()
}

fn section(section: &Section) -> (String, Value) {
    let row = |cells: &Vec<Cell>| {
        Map::from_iter(section.headings.iter().map(|h| key(h)).zip(cells.iter().map(cell)))
    };
    (key(section.title), section.rows.iter().map(row).collect())
}

fn key(label: &str) -> String {
    label.to_lowercase().replace(' ', "_")
}

fn cell(cell: &Cell) -> Value {
    match cell {
        Cell::Empty => Value::Null,
        Cell::Number(number) => json!(number),
        Cell::Time(at) => json!(at),
        Cell::Text(text) => json!(text),
    }
}
