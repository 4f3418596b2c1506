//! The screen for each place that the operator can go to.

use std::time::Duration;

use super::{Accounts, Chain, Changes, Details, Findings, Matches, Objects, Overview, Runs, Table};
use crate::{
    console::{
        Fetch,
        screen::{Context, Screen},
        view::{Destination, View},
    },
    model::{Scope, text},
};

/// For so long, one search after another costs no requests.
const CORPUS_LASTS: Duration = Duration::from_secs(5 * 60);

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
            Self::Accounts => cx.open(Accounts::default()),
            Self::Search(query) => {
                let read = cx.store.fetches.ended(&Fetch::Corpus);
                if read.is_some_and(|at| text::elapsed(at, cx.store.now) > CORPUS_LASTS) {
                    cx.store.fetches.expire(&Fetch::Corpus);
                }
                cx.open(Table::new(Matches(query)))
            }
            Self::Typed(address) => cx.open(Details::typed(address)),
        }
    }
}
