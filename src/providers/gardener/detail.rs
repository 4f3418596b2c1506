//! Everything about one Shoot.

use serde_json::Value;

use super::{
    kind,
    shoot::{LastError, Shoot},
};
use crate::{
    model::{Cell, Detail, Fault, Field, Section, SectionRole, Shows, text},
    transport::Reply,
};

/// Each with the places where it may be, the newer first.
const FIELDS: [(&str, &[&str]); 9] = [
    ("Confirmed by", &["/metadata/annotations/deletion.gardener.cloud~1confirmed-by"]),
    ("Deleting since", &["/metadata/deletionTimestamp"]),
    ("Doing", &["/status/lastOperation/description"]),
    ("Last change", &["/status/lastOperation/lastUpdateTime"]),
    ("Expires", &["/metadata/annotations/shoot.gardener.cloud~1expiration-timestamp"]),
    ("Cloud profile", &["/spec/cloudProfile/name", "/spec/cloudProfileName"]),
    ("Credentials", &["/spec/credentialsBindingName", "/spec/secretBindingName"]),
    ("Seed", &["/status/seedName", "/spec/seedName"]),
    ("Uid", &["/metadata/uid"]),
];

pub fn of(reply: &Reply) -> Result<Detail, Fault> {
    let (shoot, raw): (Shoot, Value) = (reply.json()?, reply.json()?);
    let row = kind::row(&shoot);
    let columns =
        kind::SHOOTS.columns.iter().filter(|column| matches!(column.shows, Shows::Cell(_)));
    let mut fields: Vec<_> =
        columns.map(|column| Field::new(column.title, column.value(&row, None))).collect();
    fields.extend(FIELDS.iter().filter_map(|(label, places)| {
        Some(Field::new(label, cell(places.iter().find_map(|place| raw.pointer(place))?)))
    }));
    let error = |it: &LastError| {
        vec![
            Cell::time(it.last_update_time),
            Cell::text(text::list(&it.codes)),
            Cell::text(&it.description),
        ]
    };
    let table = |place: &str, members: &[&str]| {
        let entries = raw.pointer(place).and_then(Value::as_array).into_iter().flatten();
        entries.map(|entry| members.iter().map(|member| cell(&entry[member])).collect()).collect()
    };
    let mut sections = vec![
        Section {
            role: SectionRole::Other,
            title: "Errors",
            headings: &["Since", "Codes", "Description"],
            rows: shoot.status.last_errors.iter().map(error).collect(),
        },
        Section {
            role: SectionRole::Other,
            title: "Conditions",
            headings: &["Type", "Status", "Message"],
            rows: table("/status/conditions", &["type", "status", "message"]),
        },
        Section {
            role: SectionRole::Other,
            title: "Hibernation schedules",
            headings: &["Sleeps", "Wakes", "Location"],
            rows: table("/spec/hibernation/schedules", &["start", "end", "location"]),
        },
    ];
    sections.retain(|section| !section.rows.is_empty());
    Ok(Detail { row, fields, sections, uses: Vec::new(), raw, gaps: Vec::new() })
}

fn cell(value: &Value) -> Cell {
    value
        .as_str()
        .map_or(Cell::Empty, |text| text.parse().map_or_else(|_| Cell::text(text), Cell::Time))
}
