//! Rows and findings as tables for those who must sign a clean-up off.

use super::{App, Inventory};
use crate::model::{Address, Cell, Export, Finding, Kind, Owners, Row, Shows, text};

fn owners_of(owners: &Owners, address: &Address) -> Cell {
    let mut all = owners.of(address).to_vec();
    if all.is_empty() {
        all = owners.of(&address.object()).to_vec();
    }
    Cell::text(text::list(all))
}

impl App {
    /// Every column of the kind. The users are among them where they have been asked for.
    pub fn export_rows<'a>(
        kind: &Kind,
        rows: impl IntoIterator<Item = &'a Row>,
        inventory: &Inventory,
        owners: &Owners,
    ) -> Export {
        let rows = Vec::from_iter(rows);
        let knows_users = rows.iter().any(|row| inventory.usage(&row.address).is_some());
        let is_exported = |shows| match shows {
            Shows::Address | Shows::ActivatedBy => false,
            Shows::Users => knows_users,
            _ => true,
        };
        let columns: Vec<_> = kind.columns.iter().filter(|it| is_exported(it.shows)).collect();
        let titles = columns.iter().map(|column| column.title);
        let mut export = Export::new(["address"].into_iter().chain(titles).chain(["terraform"]));
        for row in rows {
            let mut cells = vec![Cell::text(&row.address)];
            cells.extend(columns.iter().map(|it| it.value(row, inventory.usage(&row.address))));
            cells.push(owners_of(owners, &row.address));
            export.rows.push(cells);
        }
        export
    }

    pub fn export_findings<'a>(
        findings: impl IntoIterator<Item = &'a Finding>,
        owners: &Owners,
    ) -> Export {
        let mut export = Export::new([
            "address",
            "name",
            "rule",
            "severity",
            "evidence",
            "traffic",
            "hits",
            "errors",
            "last_seen",
            "traffic_since",
            "group",
            "activator",
            "since",
            "terraform",
            "remedy",
        ]);
        for finding in findings {
            let traffic = finding.traffic.as_ref();
            let mut cells = vec![
                Cell::text(&finding.address),
                Cell::text(&finding.name),
                Cell::text(finding.rule),
                Cell::text(finding.severity),
                Cell::text(finding.evidence.join(". ")),
            ];
            cells.extend(Export::traffic_cells(traffic));
            cells.extend([
                Cell::time(traffic.map(|traffic| traffic.window.since)),
                Cell::maybe(finding.group.as_ref()),
                Cell::maybe(finding.by.as_ref()),
                Cell::time(finding.since),
                owners_of(owners, &finding.address),
                Cell::maybe(finding.remedy.as_ref().map(|remedy| remedy.action)),
            ]);
            export.rows.push(cells);
        }
        export
    }
}
