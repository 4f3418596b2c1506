//! Addresses, columns and rows.

use super::{
    SOURCE,
    wire::{Data, RecordSet, Zone},
};
use crate::model::{
    Address, Capability, Cell, Column, Dependents, Fault, Kind, Parent, Refresh, Relation,
    Replacement, Row, Shows, Sign, State, Subject, Tone, Verb,
};

pub static ZONES: Kind = Kind {
    name: "zones",
    prefix: "zone",
    title: "Zones",
    key: Some('z'),
    noun: "zone",
    source: SOURCE,
    grammar: "zone/NAME",
    segments: 1,
    canonical: |segments| match segments {
        [zone] => Some(vec![plain(zone)]).filter(|_| !plain(zone).is_empty()),
        _ => None,
    },
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Type", Shows::Cell(0), 0),
        Column::new("State", Shows::State, 0),
        Column::new("Alias of", Shows::Cell(1), 1),
        Column::new("Changed", Shows::Cell(2), 2),
        Column::new("By", Shows::Cell(3), 3),
    ],
    verbs: &[Verb::Delete],
    traits: &[Capability::Metered],
    refresh: Refresh::Periodic,
    dependents: Dependents::Public,
};

pub static RECORDS: Kind = Kind {
    name: "records",
    prefix: "record",
    title: "Records",
    key: Some('Z'),
    noun: "record",
    source: SOURCE,
    grammar: "record/ZONE/NAME/TYPE with the name in full, such as record/example.com/www.example.com/A",
    segments: 3,
    canonical: |segments| match segments {
        [zone, name, kind] if is_within(&plain(name), &plain(zone)) => {
            Some(vec![plain(zone), plain(name), kind.to_uppercase()])
        }
        _ => None,
    },
    parent: Some(Parent {
        prefix: "zone",
        relation: Relation::Member,
        of: |record| Some(zone_address(&select(record).ok()?.0)),
    }),
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Type", Shows::Cell(0), 0),
        Column::new("TTL", Shows::Cell(1), 1),
        Column::new("Data", Shows::Cell(2), 0),
    ],
    verbs: &[Verb::Delete, Verb::Replace],
    traits: &[],
    refresh: Refresh::Periodic,
    dependents: Dependents::Public,
};

/// A DNS name as it is compared and addressed: in lower case, without its final dot.
pub fn plain(name: &str) -> String {
    name.strip_suffix('.').unwrap_or(name).to_lowercase()
}

pub fn is_within(name: &str, zone: &str) -> bool {
    !zone.is_empty()
        && name.strip_suffix(zone).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub fn zone_address(zone: &str) -> Address {
    Address::new(ZONES.prefix, [plain(zone)])
}

pub fn record_address(zone: &str, name: &str, kind: &str) -> Address {
    Address::new(RECORDS.prefix, [plain(zone), plain(name), kind.to_uppercase()])
}

/// The zone in an address, and the name and the type if it is a record's.
pub fn select(address: &Address) -> Result<(String, Option<(String, String)>), Fault> {
    match (address.prefix(), address.segments().as_slice()) {
        ("zone", [zone]) => Ok((zone.clone(), None)),
        ("record", [zone, name, kind]) => Ok((zone.clone(), Some((name.clone(), kind.clone())))),
        _ => Err(Fault::Failed(format!("{address} names neither a zone nor a record"))),
    }
}

impl Zone {
    pub fn row(&self) -> Row {
        let tone = match self.activation_state.as_str() {
            "ACTIVE" => Tone::Good,
            "NEW" | "OBSOLETE" => Tone::Quiet,
            "PENDING" | "PENDING_APPROVAL" | "DELETED" => Tone::Busy,
            "ERROR" => Tone::Bad,
            _ => Tone::Doubtful,
        };
        Row {
            address: zone_address(&self.zone),
            name: self.zone.as_str().into(),
            state: State::new(self.activation_state.to_lowercase().replace('_', " "), tone)
                .with(self.mirrored().map(|target| Sign::Alias(target.into()))),
            networks: None,
            cells: Box::new([
                Cell::text(self.r#type.to_lowercase()),
                Cell::maybe(self.target.as_ref()),
                Cell::time(self.changed()),
                Cell::maybe(self.last_modified_by.as_ref()),
            ]),
        }
    }
}

impl RecordSet {
    pub fn address(&self, zone: &str) -> Address {
        record_address(zone, &self.name, &self.r#type)
    }

    pub fn subject(&self, zone: &str) -> Subject {
        Subject::new(self.address(zone), &self.name)
    }

    pub fn row(&self, zone: &str) -> Row {
        let holds = Sign::Holds(Box::new(Replacement {
            r#type: self.r#type.clone(),
            values: self.rdata.clone(),
            ttl: Some(self.ttl),
        }));
        let is_apex =
            plain(&self.name) == plain(zone) && matches!(self.r#type.as_str(), "SOA" | "NS");
        let alias = self.target().map(|target| Sign::Alias(target.into()));
        Row {
            address: self.address(zone),
            name: plain(&self.name).into(),
            state: if is_apex {
                State::fixed("active").with([holds])
            } else {
                State::new("active", Tone::Good).with(alias.into_iter().chain([holds]))
            },
            networks: None,
            cells: Box::new([
                Cell::text(&self.r#type),
                Cell::Number(self.ttl.into()),
                Cell::text(self.rdata.join(", ")),
            ]),
        }
    }

    /// The set behind a row of [`RECORDS`].
    pub fn of_row(row: &Row) -> Option<Self> {
        let Replacement { r#type, values, ttl } = row.contents()?.clone();
        Some(Self::new(&row.name, &r#type, Data { ttl: ttl?, rdata: values }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::providers::CATALOG;

    #[test]
    fn names_match_without_case_or_a_final_dot() {
        let parsed = CATALOG.parse("record/Example.COM./*._Tcp.example.com./txt").unwrap();
        assert_eq!(parsed.as_str(), "record/example.com/*._tcp.example.com/TXT");
        for outside in ["record/example.com/www/A", "record/example.com/badexample.com/A", "zone/."]
        {
            assert!(CATALOG.parse(outside).is_err(), "{outside}");
        }
    }

    #[test]
    fn a_row_keeps_its_values_apart() {
        for rdata in [vec!["\"a, b\""], vec!["\"a, b\"", "\"c\""]] {
            let data = Data { ttl: 60, rdata: rdata.into_iter().map(String::from).collect() };
            let set = RecordSet::new("example.com", "TXT", data);
            assert_eq!(RecordSet::of_row(&set.row("example.com")), Some(set));
        }
    }
}
