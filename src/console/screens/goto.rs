//! Going to a view, a known row or any address, by typing part of it.

use std::{cmp::Reverse, sync::Arc};

use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use ratatui::{layout::Margin, text::Span};

use crate::{
    console::{
        Destination,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        view::View,
        widgets::{Canvas, Field, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::Row,
};

const ROWS: usize = 14;
const MOST_SHOWN: usize = 50;
/// Scoring is slow, so only this many of the rows that could match are scored.
const MOST_SCORED: usize = 500;

#[derive(Default)]
pub struct GoTo {
    field: Field,
    body: ScrollView<Destination>,
    /// The typed text, store revision and pane that the list was last laid out for.
    made_for: Option<(String, u64, Pane)>,
}

struct Suggestion {
    destination: Destination,
    name: String,
    note: String,
}

fn suggestions(store: &Store, typed: &str) -> Vec<Suggestion> {
    let matcher = SkimMatcherV2::default().ignore_case();
    let score = |text: &str| matcher.fuzzy_match(text, typed);
    let views =
        View::FIXED.into_iter().chain(store.startup.kinds.iter().map(|kind| View::Kind(kind)));
    let mut scored: Vec<_> = views
        .filter_map(|view| {
            let it = Suggestion {
                destination: Destination::View(view),
                name: view.name().into(),
                note: "view".into(),
            };
            Some((score(view.name())?, it))
        })
        .collect();
    for row in candidates(store, typed) {
        let (name, note) = (row.name.to_string(), row.address.to_string());
        let best = score(&name).max(score(&note));
        let destination = Destination::Object(row.address.clone());
        scored.extend(best.map(|score| (score, Suggestion { destination, name, note })));
    }
    // The sort is stable, so a view comes before a row that matches as well.
    scored.sort_by_key(|(score, it)| (!it.name.eq_ignore_ascii_case(typed), Reverse(*score)));

    let literal = Destination::parse(store.startup.catalog, typed).ok().and_then(|destination| {
        let (name, note) = match &destination {
            Destination::Typed(address) => (address.to_string(), "look it up"),
            Destination::Trace(hostname) => (hostname.to_string(), "trace it"),
            Destination::View(_) | Destination::Object(_) => return None,
        };
        Some(Suggestion { destination, name, note: note.into() })
    });
    literal.into_iter().chain(scored.into_iter().map(|(_, it)| it)).take(MOST_SHOWN).collect()
}

/// The rows that hold the typed letters in order, shortest names first.
fn candidates<'a>(store: &'a Store, typed: &str) -> Vec<&'a Arc<Row>> {
    let could_match = |text: &str| {
        let mut rest = text.bytes();
        typed.bytes().all(|wanted| rest.any(|byte| byte.eq_ignore_ascii_case(&wanted)))
    };
    let rows = store.inventory.all_rows().filter(|_| !typed.is_empty());
    let mut rows: Vec<_> =
        rows.filter(|row| could_match(&row.name) || could_match(row.address.as_str())).collect();
    if rows.len() > MOST_SCORED {
        rows.select_nth_unstable_by_key(MOST_SCORED, |row| row.name.len());
        rows.truncate(MOST_SCORED);
    }
    rows.sort_by_key(|row| (row.name.len(), &row.address));
    rows.dedup_by_key(|row| &row.address);
    rows
}

impl Screen for GoTo {
    fn crumb(&self) -> String {
        "Go to a view, a name or an address".into()
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![
            Command::Open.called("go"),
            Command::NextView.called("next").ranked(2),
            Command::Back.called("close"),
        ]
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match (command, self.body.picked()) {
            (Command::Open, None) => {}
            (Command::Open, Some(destination)) => {
                cx.close();
                destination.clone().go(cx);
            }
            (Command::NextView, _) => self.body.go(crate::console::keys::Motion::Down),
            _ => cx.close(),
        }
    }

    fn is_typing(&self) -> bool {
        true
    }

    fn field(&mut self) -> Option<&mut Field> {
        Some(&mut self.field)
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let typed = self.field.value().trim();
        let old = self.made_for.replace((typed.into(), store.revision, pane));
        if old == self.made_for {
            return;
        }
        let area = Pane { area: pane.popup(ROWS).inside(), ..pane }.split(2).1.area;
        let mut page = Page::new(area);
        let rows =
            suggestions(store, typed).into_iter().map(|Suggestion { destination, name, note }| {
                (Some(destination), vec![name.into(), Span::styled(note, theme::QUIET)])
            });
        page.table(&[Heading::name("", 0); 2], rows.collect());
        if let (0, Err(error)) = (page.height(), Destination::parse(store.startup.catalog, typed)) {
            page.text(words::sentence(error), theme::WARN);
        }
        if old.is_none_or(|(old, _, _)| old != typed) {
            self.body = ScrollView::default();
        }
        self.body.set(area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        let popup = pane.popup(ROWS);
        canvas.popup(popup, theme::ACCENT, &self.crumb(), Vec::new());
        self.field.draw(canvas, popup.inside().inner(Margin::new(1, 0)), ":");
        self.body.draw(canvas);
    }
}
