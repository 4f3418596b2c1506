//! What a search has found.

use ratatui::{style::Style, text::Span};

use super::Listing;
use crate::{
    console::{
        Fetch,
        focus::Target,
        screens::describe,
        store::{Health, Store},
        theme,
        view::View,
        widgets::{Heading, Page, words},
    },
    model::{Address, Cell, Export, Passage, Term},
};

/// With its query.
pub struct Matches(pub String);

impl Listing for Matches {
    type Item = Passage;
    type Key = (Address, String, String);

    const SORT: Option<usize> = None;
    const NEEDS_PREVIEW: bool = true;

    fn title(&self) -> &'static str {
        "Matches"
    }

    fn subtitle(&self, _: &Store) -> Option<String> {
        Some(self.0.clone())
    }

    fn view(&self) -> Option<View> {
        None
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::Corpus)
    }

    fn headings(&self, _: &Store) -> Vec<Heading> {
        vec![
            Heading::name("Name", 0),
            Heading::name("Kind", 1),
            Heading::name("Where", 0),
            Heading::prose("Text", 0),
        ]
    }

    fn revision(&self, store: &Store) -> u64 {
        store.corpus_revision
    }

    fn items(&self, store: &Store) -> Vec<Passage> {
        store.corpus.iter().flatten().flat_map(|corpus| corpus.search(&self.0)).cloned().collect()
    }

    fn key(passage: &Passage) -> Self::Key {
        (passage.object.address.clone(), passage.place.clone(), passage.text.clone())
    }

    fn cell(&self, passage: &Passage, column: usize, _: &Store) -> Cell {
        Cell::text(match column {
            0 => &passage.object.name,
            1 => passage.object.address.prefix(),
            2 => &passage.place,
            _ => &passage.text,
        })
    }

    fn style(&self, _: &Passage, _: usize, _: &Store) -> Style {
        theme::PLAIN
    }

    fn target(passage: &Passage) -> Option<Target> {
        Some(passage.object.clone().into())
    }

    fn export(&self, passages: &[&Passage], _: &Store) -> Export {
        Passage::export(passages.iter().copied())
    }

    fn is_loading(&self, store: &Store) -> bool {
        store.corpus.is_none() || store.fetches.is_running(&Fetch::Corpus)
    }

    fn notes(&self, store: &Store) -> Vec<Span<'static>> {
        let health = if self.is_loading(store) { Health::Loading } else { Health::Current };
        let mut notes = describe::notes(health, store.gaps_behind(self.needs()).len());
        if let Some(at) = store.fetches.ended(&Fetch::Corpus).filter(|_| notes.is_empty()) {
            notes.push(Span::styled(format!("read {}", words::ago(at, store.now)), theme::QUIET));
        }
        notes
    }

    fn explain_emptiness(&self, store: &Store, page: &mut Page) {
        if let Err(mistake) = Term::check(&self.0) {
            return page.text(mistake.to_string(), theme::WARN);
        }
        let gaps = store.gaps_behind(self.needs());
        match &store.corpus {
            Some(Err(error)) => page.text(words::sentence(error), theme::BAD),
            _ if self.is_loading(store) => {
                page.text("Reading the names, records and rules…", theme::ACCENT)
            }
            _ if gaps.is_empty() => page.text("Nothing matches.", theme::PLAIN),
            _ => page.text("Nothing matches in what could be read.", theme::WARN),
        }
        describe::gaps(page, &gaps);
    }

    fn preview(&self, passage: &Passage, _: &Store, page: &mut Page) {
        page.text(format!("{}, {}", passage.object, passage.place), theme::STRONG);
        page.text(&passage.text, theme::PLAIN);
    }
}
