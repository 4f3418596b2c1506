//! The objects of any kind, in the columns that the kind declares.

use std::sync::Arc;

use ratatui::{style::Style, text::Span};

use super::{Listing, index::Detached};
use crate::{
    app::Inventory,
    console::{
        Chore,
        actions::Target,
        background::VAST,
        screens::describe,
        theme,
        view::View,
        widgets::{Heading, Page},
        world::{Health, World},
    },
    model::{ACTIVATIONS, Address, Cell, Kind, Owners, Row, Scope, Shows, State, Trait},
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

    fn subtitle(&self, world: &World) -> Option<String> {
        Some(describe::name(world, self.0.parent.as_ref()?))
    }

    fn view(&self) -> Option<View> {
        self.0.parent.is_none().then_some(View::Kind(self.0.kind))
    }

    fn needs(&self) -> Option<Chore> {
        Some(Chore::Scan(self.0.clone()))
    }

    fn headings(&self, world: &World) -> Vec<Heading> {
        let owner = world
            .facts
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

    fn revision(&self, world: &World) -> u64 {
        world.revision_of(&self.0)
    }

    fn items(&self, world: &World) -> Vec<Arc<Row>> {
        world.inventory.rows(&self.0)
    }

    fn key(row: &Arc<Row>) -> Address {
        row.address.clone()
    }

    fn cell(&self, row: &Arc<Row>, column: usize, world: &World) -> Cell {
        cell(self.0.kind, row, column, world.facts.owners.as_deref(), &world.inventory)
    }

    fn detach(&self, world: &World) -> Option<Detached<Arc<Row>>> {
        world.tallies.get(&self.0).filter(|tally| tally.rows >= VAST)?;
        let (scope, kind, owners) = (self.0.clone(), self.0.kind, world.facts.owners.clone());
        let (listed, read) = (world.inventory.clone(), world.inventory.clone());
        Some(Detached {
            items: Box::new(move || listed.rows(&scope)),
            cell: Box::new(move |row, column| cell(kind, row, column, owners.as_deref(), &read)),
        })
    }

    fn style(&self, row: &Arc<Row>, column: usize, world: &World) -> Style {
        match self.0.kind.columns.get(column).map(|column| column.shows) {
            Some(Shows::State) => theme::tone(row.state.tone),
            Some(Shows::Presence(network)) => theme::tone(State::of(row.presence(network)).tone),
            Some(Shows::Users)
                if world.inventory.usage(&row.address).is_some_and(|it| !it.gaps.is_empty()) =>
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

    fn is_loading(&self, world: &World) -> bool {
        matches!(world.health(&self.0), Health::Unread | Health::Loading)
    }

    fn is_changing(&self, world: &World) -> bool {
        self.0.kind.is(Trait::Watched)
            || world.inventory.tables(&self.0).any(|table| table.is_loading())
    }

    fn is_stale(&self, row: &Arc<Row>, world: &World) -> bool {
        let object = row.address.object();
        world.is_cooling(&self.0)
            || world.inventory.tables(&self.0).any(|table| table.is_stale(&object))
    }

    fn notes(&self, world: &World) -> Vec<Span<'static>> {
        let cached =
            world.cached(&self.0).map(|cached| Span::styled(format!("~ {cached} · "), theme::WARN));
        let notes = describe::notes(world.health(&self.0), world.gaps_behind(self.needs()).len());
        cached.into_iter().chain(notes).collect()
    }

    fn explain_emptiness(&self, world: &World, page: &mut Page) {
        let (title, gaps) = (self.0.kind.title, world.gaps_behind(self.needs()));
        let (text, style) = match world.health(&self.0) {
            _ if !world.facts.kinds.contains(&self.0.kind) => (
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

    fn preview(&self, row: &Arc<Row>, world: &World, page: &mut Page) {
        page.heading(&row.name);
        describe::summary(page, world, &row.address);
        for (at, column) in self.0.kind.columns.iter().enumerate() {
            if matches!(column.shows, Shows::Cell(_)) && row.address.as_activation().is_none() {
                page.field(
                    column.title,
                    describe::value(world, &self.cell(row, at, world)),
                    theme::PLAIN,
                );
            }
        }
        for finding in describe::findings_on(world, &row.address) {
            page.blank();
            describe::finding(page, finding, 1);
        }
        describe::users(page, world, &row.address);
        describe::uses(page, world, world.inventory.uses(&row.address.object()));
    }
}
