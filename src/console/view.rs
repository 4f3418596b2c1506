//! The places that the operator can go to.

use crate::model::{Address, Catalog, Error, Kind, Origin, text};

/// An entry of the navigation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Overview,
    Findings,
    Runs,
    Changes,
    Kind(&'static Kind),
}

impl View {
    pub const FIXED: [Self; 4] = [Self::Overview, Self::Findings, Self::Runs, Self::Changes];

    pub fn name(self) -> &'static str {
        match self {
            Self::Overview => "overview",
            Self::Findings => "findings",
            Self::Runs => "runs",
            Self::Changes => "changes",
            Self::Kind(kind) => kind.name,
        }
    }

    pub fn is_table(self) -> bool {
        !matches!(self, Self::Overview | Self::Changes)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Findings => "Findings",
            Self::Runs => "Runs",
            Self::Changes => "Changes",
            Self::Kind(kind) => kind.title,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    View(View),
    Object(Address),
    /// An address in which a name may stand for the id.
    Typed(Address),
    Trace(Origin),
    Search(String),
    Accounts,
}

impl Destination {
    pub fn parse(catalog: Catalog, typed: &str) -> Result<Self, Error> {
        let typed = typed.trim();
        if let Some(query) = typed.strip_prefix("search ") {
            return Ok(Self::Search(query.trim().into()));
        }
        if typed.eq_ignore_ascii_case("ctx") {
            return Ok(Self::Accounts);
        }
        if let Ok(hostname @ Origin::Hostname(_)) = Origin::parse(catalog, typed) {
            return Ok(Self::Trace(hostname));
        }
        if typed.contains('/') {
            return catalog.parse(typed).map(Self::Typed);
        }
        let mut views = View::FIXED.into_iter().chain(catalog.kinds().map(View::Kind));
        let labelled = views.find(|view| view.title().eq_ignore_ascii_case(typed));
        let view = labelled.or_else(|| catalog.named(typed).ok().map(View::Kind));
        view.map(Self::View).ok_or_else(|| {
            let known =
                View::FIXED.into_iter().chain(catalog.kinds().map(View::Kind)).map(View::name);
            let known = text::list(known);
            Error::usage(format!(
                "`{typed}` is neither a view nor an address; the views are {known}"
            ))
        })
    }
}
