//! Addresses, columns and rows.

use super::{
    SOURCE,
    shoot::{Deletion, Shoot},
};
use crate::model::{
    Address, Capability, Cell, Column, Dependents, Fault, Kind, Refresh, Row, Shows, State, Tone,
    Verb,
};

pub static SHOOTS: Kind = Kind {
    name: "shoots",
    prefix: "shoot",
    title: "Shoots",
    key: Some('K'),
    noun: "Shoot",
    source: SOURCE,
    grammar: "shoot/NAMESPACE/NAME",
    segments: 2,
    canonical: |segments| (segments.len() == 2).then(|| segments.to_vec()),
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Project", Shows::Cell(0), 0),
        Column::new("Purpose", Shows::Cell(1), 1),
        Column::new("State", Shows::State, 0),
        Column::new("Done", Shows::Cell(2), 1),
        Column::new("Confirmed", Shows::Cell(3), 1),
        Column::new("Last operation", Shows::Cell(4), 1),
        Column::new("Health", Shows::Cell(5), 2),
        Column::new("Version", Shows::Cell(6), 3),
        Column::new("Hibernation", Shows::Cell(7), 5),
        Column::new("Created", Shows::Cell(8), 4),
        Column::new("Creator", Shows::Cell(9), 6),
        Column::new("Namespace", Shows::Cell(10), 7),
    ],
    verbs: &[Verb::Delete],
    traits: &[Capability::LongRunning],
    refresh: Refresh::Watched,
    dependents: Dependents::Unknowable,
};

pub fn address(shoot: &Shoot) -> Address {
    Address::new(SHOOTS.prefix, [&shoot.metadata.namespace, &shoot.metadata.name])
}

/// The namespace and the name.
pub fn select(address: &Address) -> Result<[String; 2], Fault> {
    let segments = address.segments().try_into().ok().filter(|_| address.prefix() == SHOOTS.prefix);
    segments.ok_or_else(|| Fault::Failed(format!("{address} is not {}", SHOOTS.grammar)))
}

pub fn row(shoot: &Shoot) -> Row {
    let metadata = &shoot.metadata;
    Row {
        address: address(shoot),
        name: metadata.name.as_str().into(),
        state: state(shoot).with(shoot.signs()),
        networks: None,
        cells: Box::new([
            Cell::text(shoot.project()),
            Cell::text(shoot.purpose()),
            Cell::maybe(progress(shoot).map(|percent| format!("{percent}%"))),
            Cell::text(if shoot.is_confirmed() { "yes" } else { "no" }),
            Cell::maybe(shoot.status.last_operation.as_ref()),
            Cell::maybe(shoot.health()),
            Cell::maybe(shoot.spec.kubernetes.as_ref().and_then(|it| it.version.as_ref())),
            Cell::text(shoot.hibernation()),
            Cell::time(metadata.creation_timestamp),
            Cell::maybe(metadata.annotations.created_by.as_ref()),
            Cell::text(&metadata.namespace),
        ]),
    }
}

/// The progress of the operation that the state column names, so that `deleting` never shows an
/// earlier operation's percentage.
fn progress(shoot: &Shoot) -> Option<i64> {
    match shoot.deletion() {
        Some(Deletion::UnderWay(last) | Deletion::Failed(last)) => Some(last.progress),
        Some(Deletion::NotBegun | Deletion::QueuedBehind(_)) => None,
        None => shoot
            .status
            .last_operation
            .as_ref()
            .filter(|it| it.state != "Succeeded")
            .map(|it| it.progress),
    }
}

fn state(shoot: &Shoot) -> State {
    let (label, tone) = match (shoot.deletion(), &shoot.status.last_operation) {
        (Some(Deletion::QueuedBehind(_)), _) => ("deletion queued", Tone::Busy),
        (Some(Deletion::Failed(_)), _) => ("deletion failed", Tone::Bad),
        (Some(Deletion::UnderWay(last)), _) if last.state == "Error" => {
            ("deleting", Tone::Doubtful)
        }
        (Some(_), _) => ("deleting", Tone::Busy),
        (None, None) => ("pending", Tone::Quiet),
        (None, Some(last)) => match (last.kind.as_str(), last.state.as_str()) {
            (_, "Succeeded") if shoot.is_hibernated() => ("hibernated", Tone::Quiet),
            (_, "Succeeded") if shoot.health() == Some("unhealthy") => {
                ("unhealthy", Tone::Doubtful)
            }
            (_, "Succeeded") => ("ready", Tone::Good),
            ("Create", "Processing") => ("creating", Tone::Busy),
            ("Reconcile", "Processing") => ("reconciling", Tone::Busy),
            ("Migrate" | "LiveMigrate" | "Restore", "Processing") => ("migrating", Tone::Busy),
            (_, "Pending") => ("pending", Tone::Quiet),
            (_, "Error") => ("retrying", Tone::Doubtful),
            (_, "Aborted") => ("aborted", Tone::Doubtful),
            (_, "Failed") => ("failed", Tone::Bad),
            _ => ("unknown", Tone::Doubtful),
        },
    };
    State::new(label, tone)
}
