//! The objects of any kind, in the columns that the kind declares.

use std::sync::Arc;

use ratatui::{style::Style, text::Span};

use super::{Listing, index::Detached};
use crate::{
    app::{App, Inventory},
    console::{
        Fetch,
        background::VAST,
        focus::Target,
        screens::{describe, traffic_text},
        store::{Health, Store},
        theme,
        view::View,
        widgets::{Heading, Page},
    },
    model::{ACTIVATIONS, Address, Cell, Export, Kind, Owners, Refresh, Row, Scope, Shows, State},
};

pub struct Objects(pub Scope);

/// The kind's own columns, and then the two about its owners.
fn cell(kind: &Kind, row: &Row, at: usize, owners: Option<&Owners>, inventory: &Inventory) -> Cell {
    let Some(column) = kind.columns.get(at) else {
        return match owners.map_or(Cell::Empty, |owners| owners.cell(&row.address)) {
            Cell::Text(_) if at == kind.columns.len() => Cell::text("yes"),
            owners => owners,
        };
    };
    column
        .value(row, (column.shows == Shows::Users).then(|| inventory.usage(&row.address)).flatten())
}

impl Listing for Objects {
    type Item = Arc<Row>;
    type Key = Address;

    const SORT: Option<usize> = Some(0);

    fn title(&self) -> &'static str {
        self.0.kind.title
    }

    fn subtitle(&self, store: &Store) -> Option<String> {
        Some(describe::name(store, self.0.parent.as_ref()?))
    }

    fn view(&self) -> Option<View> {
        self.0.parent.is_none().then_some(View::Kind(self.0.kind))
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::Scan(self.0.clone()))
    }

    fn lacks(&self, row: &Arc<Row>) -> Option<Fetch> {
        let (object, network) = row.address.as_activation()?;
        row.presence(network)?.release()?.since.is_none().then_some(Fetch::Date(object))
    }

    fn headings(&self, store: &Store) -> Vec<Heading> {
        let owner = store
            .startup
            .owners
            .as_ref()
            .filter(|owners| owners.name(self.0.kind) || *self.0.kind == ACTIVATIONS);
        let own = self.0.kind.columns.iter().map(|column| Heading::name(column.title, column.rank));
        // An address seldom has room, so a narrow column says whether there is an owner at all.
        own.chain(
            owner.into_iter().flat_map(|_| [Heading::name("TF", 1), Heading::name("Owner", 4)]),
        )
        .collect()
    }

    fn revision(&self, store: &Store) -> u64 {
        store.revision_of(&self.0)
    }

    fn items(&self, store: &Store) -> Vec<Arc<Row>> {
        store.inventory.rows(&self.0)
    }

    fn key(row: &Arc<Row>) -> Address {
        row.address.clone()
    }

    fn cell(&self, row: &Arc<Row>, column: usize, store: &Store) -> Cell {
        cell(self.0.kind, row, column, store.startup.owners.as_deref(), &store.inventory)
    }

    fn detach(&self, store: &Store) -> Option<Detached<Arc<Row>>> {
        store.tallies.get(&self.0).filter(|tally| tally.rows >= VAST)?;
        let (scope, kind, owners) = (self.0.clone(), self.0.kind, store.startup.owners.clone());
        let (listed, read) = (store.inventory.clone(), store.inventory.clone());
        Some(Detached {
            items: Box::new(move || listed.rows(&scope)),
            cell: Box::new(move |row, column| cell(kind, row, column, owners.as_deref(), &read)),
        })
    }

    fn style(&self, row: &Arc<Row>, column: usize, store: &Store) -> Style {
        match self.0.kind.columns.get(column).map(|column| column.shows) {
            Some(Shows::State) => theme::tone(row.state.tone),
            Some(Shows::Presence(network)) => theme::tone(State::of(row.presence(network)).tone),
            Some(Shows::Users)
                if store.inventory.usage(&row.address).is_some_and(|it| !it.gaps.is_empty()) =>
            {
                theme::WARN
            }
            Some(Shows::Address) => theme::QUIET,
            _ => theme::PLAIN,
        }
    }

    fn target(row: &Arc<Row>) -> Option<Target> {
        Some(row.subject().into())
    }

    fn export(&self, rows: &[&Arc<Row>], store: &Store) -> Export {
        let owners = store.startup.owners.clone().unwrap_or_default();
        App::export_rows(
            self.0.kind,
            rows.iter().map(|row| row.as_ref()),
            &store.inventory,
            &owners,
        )
    }

    fn is_loading(&self, store: &Store) -> bool {
        matches!(store.health(&self.0), Health::Unread | Health::Loading)
    }

    fn is_changing(&self, store: &Store) -> bool {
        self.0.kind.refresh == Refresh::Watched
            || store.inventory.tables(&self.0).any(|table| table.is_loading())
    }

    fn is_stale(&self, row: &Arc<Row>, store: &Store) -> bool {
        let object = row.address.object();
        store.is_cooling(&self.0)
            || store.inventory.tables(&self.0).any(|table| table.is_stale(&object))
    }

    fn notes(&self, store: &Store) -> Vec<Span<'static>> {
        let cached =
            store.cached(&self.0).map(|cached| Span::styled(format!("~ {cached} · "), theme::WARN));
        let notes = describe::notes(store.health(&self.0), store.gaps_behind(self.needs()).len());
        cached.into_iter().chain(notes).collect()
    }

    fn explain_emptiness(&self, store: &Store, page: &mut Page) {
        let (title, gaps) = (self.0.kind.title, store.gaps_behind(self.needs()));
        let (text, style) = match store.health(&self.0) {
            _ if !store.startup.kinds.contains(&self.0.kind) => (
                format!("There are no credentials for {title}; `unmoor doctor` says more."),
                theme::WARN,
            ),
            Health::Unread | Health::Loading => (format!("Loading {title}…"), theme::ACCENT),
            Health::Denied => {
                (format!("Denied: these credentials may not list {title}."), theme::BAD)
            }
            _ if !gaps.is_empty() => {
                (format!("{title} could not be read, so there may be some."), theme::BAD)
            }
            _ => (format!("There are no {title}."), theme::PLAIN),
        };
        page.text(text, style);
        describe::gaps(page, &gaps);
    }

    fn preview(&self, row: &Arc<Row>, store: &Store, page: &mut Page) {
        page.heading(&row.name);
        describe::summary(page, store, &row.address);
        for (at, column) in self.0.kind.columns.iter().enumerate() {
            if matches!(column.shows, Shows::Cell(_)) && row.address.as_activation().is_none() {
                page.field(
                    column.title,
                    describe::value(store, &self.cell(row, at, store)),
                    theme::PLAIN,
                );
            }
        }
        for finding in describe::findings_on(store, &row.address) {
            page.blank();
            describe::finding(page, store, finding, 1);
        }
        traffic_text::section(page, store, &row.address, false);
        describe::users(page, store, &row.address);
        describe::uses(page, store, store.inventory.uses(&row.address.object()));
    }
}
