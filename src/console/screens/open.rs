//! The screen for each place that the operator can go to.

use super::{Chain, Changes, Details, Findings, Objects, Overview, Runs, Table};
use crate::{
    console::{
        screen::{Context, Screen},
        view::{Destination, View},
    },
    model::Scope,
};

impl View {
    pub(in crate::console) fn screen(self) -> Box<dyn Screen> {
        match self {
            Self::Overview => Box::new(Overview::default()),
            Self::Findings => Box::new(Table::new(Findings)),
            Self::Runs => Box::new(Table::new(Runs)),
            Self::Changes => Box::new(Changes::of(None)),
            Self::Kind(kind) => Box::new(Table::new(Objects(Scope::all(kind)))),
        }
    }
}

impl Destination {
    pub(in crate::console) fn go(self, cx: &mut Context) {
        match self {
            Self::View(view) => cx.show(view),
            Self::Object(address) => cx.open(Details::of(address)),
            Self::Trace(origin) => cx.open(Chain::new(origin)),
            Self::Typed(address) => cx.open(Details::typed(address)),
        }
    }
}
