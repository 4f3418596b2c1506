//! The places that the operator can go to.

use super::{
    screen::{Context, Screen},
    screens::{Chain, Details, Findings, Objects, Overview, Runs, Table},
};
use crate::model::{Address, Catalog, Error, Kind, Origin, Scope, text};

/// An entry of the navigation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Overview,
    Findings,
    Runs,
    Kind(&'static Kind),
}

impl View {
    pub const FIXED: [Self; 3] = [Self::Overview, Self::Findings, Self::Runs];

    pub fn name(self) -> &'static str {
        match self {
            Self::Overview => "overview",
            Self::Findings => "findings",
            Self::Runs => "runs",
            Self::Kind(kind) => kind.name,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Overview => "Overview",
            Self::Findings => "Findings",
            Self::Runs => "Runs",
            Self::Kind(kind) => kind.title,
        }
    }

    pub(super) fn screen(self) -> Box<dyn Screen> {
        match self {
            Self::Overview => Box::new(Overview::default()),
            Self::Findings => Box::new(Table::new(Findings)),
            Self::Runs => Box::new(Table::new(Runs)),
            Self::Kind(kind) => Box::new(Table::new(Objects(Scope::all(kind)))),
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
}

impl Destination {
    pub fn parse(catalog: Catalog, typed: &str) -> Result<Self, Error> {
        let typed = typed.trim();
        if let Ok(hostname @ Origin::Hostname(_)) = Origin::parse(catalog, typed) {
            return Ok(Self::Trace(hostname));
        }
        if typed.contains('/') {
            return catalog.parse(typed).map(Self::Typed);
        }
        let fixed = View::FIXED.into_iter().find(|view| view.name().eq_ignore_ascii_case(typed));
        let view = fixed.or_else(|| catalog.named(typed).ok().map(View::Kind));
        view.map(Self::View).ok_or_else(|| {
            let known =
                View::FIXED.into_iter().chain(catalog.kinds().map(View::Kind)).map(View::name);
            let known = text::list(known);
            Error::usage(format!(
                "`{typed}` is neither a view nor an address; the views are {known}"
            ))
        })
    }

    pub(super) fn go(self, cx: &mut Context) {
        match self {
            Self::View(view) => cx.show(view),
            Self::Object(address) => cx.open(Details::of(address)),
            Self::Trace(origin) => cx.open(Chain::new(origin)),
            Self::Typed(address) => cx.open(Details::typed(address)),
        }
    }
}
