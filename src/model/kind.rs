//! The half of a kind that needs no credentials: its addresses, columns and verbs.

use std::fmt;

use super::{ACTIVATION, Address, Cell, Network, Row, Usage, Verb};

pub struct Kind {
    /// What `unmoor list` takes: `edgeworkers`.
    pub name: &'static str,
    /// What its addresses begin with: `edgeworker`.
    pub prefix: &'static str,
    pub title: &'static str,
    /// The console's key for its table, since only the first nine views have a number.
    pub key: Option<char>,
    /// One of them, in a sentence.
    pub noun: &'static str,
    /// The provider that serves it.
    pub source: &'static str,
    /// For messages: `edgeworker/ID`.
    pub grammar: &'static str,
    /// How many segments follow the prefix.
    pub segments: usize,
    /// The canonical spelling of an address's segments, or `None` if they break the grammar.
    pub canonical: fn(&[String]) -> Option<Vec<String>>,
    pub parent: Option<Parent>,
    pub columns: &'static [Column],
    pub verbs: &'static [Verb],
    pub traits: &'static [Capability],
    pub refresh: Refresh,
    pub dependents: Dependents,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// Its objects are activated on staging and production.
    Networked,
    /// Its objects serve traffic only through objects that refer to them (their holders), so scans
    /// ask who uses each one.
    Held,
    /// Scans ask for its [`super::OutgoingRefs`]: what each live one refers to.
    Holder,
    /// Its objects can be edited to drop a reference to another object.
    Detachable,
    /// Its provider gives the files of each version, so that two can be compared.
    Comparable,
    /// A vendor's report counts its traffic.
    Metered,
    /// The vendor works on its objects in the background, which can stall or fail.
    LongRunning,
    /// Visitors arrive at it by DNS that may be hosted anywhere. So no holder is edited to let go of
    /// it, and having no user is no reason to remove it.
    Endpoint,
    /// Reading it takes grants that nothing else needs, so a gap in it changes the exit code only
    /// of a command that names it.
    Optional,
}

/// How a kind's table is kept current.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refresh {
    Periodic,
    /// A scan takes too many requests for the overview, so it waits until somebody asks.
    OnRequest,
    /// The provider reports changes as they happen, so an open table need not scan again.
    Watched,
}

/// Whether any API says what depends on a kind's objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependents {
    Visible,
    /// Beside its visible users, anybody on the internet may look such an object up.
    Public,
    /// Nothing may claim that such an object is unused.
    Unknowable,
}

/// What an object is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Member,
    /// Its address ends in a version of the parent, which a rollback can go to.
    Version,
}

/// What a kind's objects are listed under.
pub struct Parent {
    pub prefix: &'static str,
    pub relation: Relation,
    pub of: fn(&Address) -> Option<Address>,
}

impl Kind {
    pub fn is(&self, wanted: Capability) -> bool {
        self.traits.contains(&wanted)
    }

    /// The column that says where the vendor files an object, which tells whose it is.
    pub fn group_column(&self) -> Option<&Column> {
        self.columns.iter().find(|column| ["Group", "Namespace", "Project"].contains(&column.title))
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Kind {}

impl std::hash::Hash for Kind {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

pub struct Column {
    pub title: &'static str,
    pub shows: Shows,
    /// A narrow screen drops the highest numbers first, and never 0.
    pub rank: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shows {
    Name,
    Address,
    State,
    Presence(Network),
    /// How many live objects use it.
    Users,
    /// Who made the newest of its live versions live.
    ActivatedBy,
    /// The row's own cell at this position.
    Cell(usize),
}

impl Column {
    pub const fn new(title: &'static str, shows: Shows, rank: u8) -> Self {
        Self { title, shows, rank }
    }

    /// `usage` is `None` until somebody has asked.
    pub fn value(&self, row: &Row, usage: Option<&Usage>) -> Cell {
        match self.shows {
            Shows::Name => Cell::Text(row.name.clone()),
            Shows::Address => Cell::text(&row.address),
            Shows::State => Cell::text(&row.state.label),
            Shows::Presence(network) => Cell::maybe(row.presence(network)),
            Shows::ActivatedBy => {
                let live = Network::BOTH.into_iter().filter_map(|it| row.presence(it)?.release());
                Cell::maybe(live.max_by_key(|it| it.since).and_then(|it| it.by.as_ref()))
            }
            Shows::Cell(at) => row.cells.get(at).cloned().unwrap_or(Cell::Empty),
            Shows::Users => usage.map_or_else(
                || Cell::text("…"),
                |usage| {
                    let network = row.address.as_activation().map(|(_, network)| network);
                    match (usage.live_holders(network), usage.gaps.is_empty()) {
                        (known, true) => Cell::Number(known.try_into().unwrap_or(i64::MAX)),
                        (0, false) => Cell::text("unknown"),
                        (known, false) => Cell::text(format_args!("{known}+")),
                    }
                },
            ),
        }
    }
}

/// Everything live or in flight, across products. Its rows derive from the networked kinds.
pub static ACTIVATIONS: Kind = Kind {
    name: "activations",
    prefix: ACTIVATION,
    title: "Activations",
    key: None,
    noun: "activation",
    source: "",
    grammar: "activation/OBJECT-ADDRESS/staging or .../production",
    segments: 2,
    canonical: |_| None,
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Kind", Shows::Cell(0), 2),
        Column::new("Network", Shows::Cell(1), 0),
        Column::new("Version", Shows::Cell(2), 0),
        Column::new("State", Shows::State, 0),
        Column::new("Users", Shows::Users, 1),
        Column::new("Since", Shows::Cell(3), 3),
        Column::new("By", Shows::Cell(4), 4),
        Column::new("Address", Shows::Address, 5),
    ],
    verbs: &[Verb::Deactivate, Verb::Rollback, Verb::Cancel],
    traits: &[Capability::Networked],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

/// What one scan covers: a kind, or the part of it under one parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    pub kind: &'static Kind,
    pub parent: Option<Address>,
}

impl Scope {
    pub fn all(kind: &'static Kind) -> Self {
        Self { kind, parent: None }
    }

    pub fn covers(&self, address: &Address) -> bool {
        let parent = || self.kind.parent.as_ref().and_then(|parent| (parent.of)(address));
        self.kind.prefix == address.prefix() && (self.parent.is_none() || self.parent == parent())
    }
}
