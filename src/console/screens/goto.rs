//! Going to a view, a known row or any address, by typing part of it.

use ratatui::{layout::Margin, text::Span};

use crate::{
    console::{
        Destination,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        view::View,
        widgets::{Canvas, Field, Heading, Page, Pane, Scroll, ScrollView},
    },
    model::Term,
};

const ROWS: usize = 14;
const MOST_SHOWN: usize = 50;
/// The offer to search stays in sight, however many names match.
const SEARCH_ROW: usize = 5;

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

/// How well a text matches what was typed, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    Start,
    Inside,
    /// It has the typed letters in order.
    Scattered,
}

/// `typed` is in lower case.
fn fit(text: &str, typed: &str) -> Option<Fit> {
    let mut rest = text.bytes();
    if !typed.bytes().all(|wanted| rest.any(|byte| byte.eq_ignore_ascii_case(&wanted))) {
        return None;
    }
    Some(match text.to_ascii_lowercase().find(typed) {
        Some(_) if text.len() == typed.len() => Fit::Whole,
        Some(0) => Fit::Start,
        Some(_) => Fit::Inside,
        None => Fit::Scattered,
    })
}

fn best_fit(texts: [&str; 2], typed: &str) -> Option<Fit> {
    texts.into_iter().filter_map(|text| fit(text, typed)).min()
}

fn views(store: &Store, typed: &str) -> Vec<(Fit, Suggestion)> {
    let kinds = store.startup.kinds.iter().map(|kind| View::Kind(kind));
    let mut found = Vec::new();
    for view in View::FIXED.into_iter().chain(kinds) {
        let note = store.startup.key_of(view).map_or("view".into(), |key| format!("view {key}"));
        let it =
            Suggestion { destination: Destination::View(view), name: view.title().into(), note };
        found.extend(best_fit([view.title(), view.name()], typed).map(|fit| (fit, it)));
    }
    let note = "switch to another account".into();
    let accounts = Suggestion { destination: Destination::Accounts, name: "ctx".into(), note };
    found.extend(best_fit(["ctx", "accounts"], typed).map(|fit| (fit, accounts)));
    found
}

fn rows(store: &Store, typed: &str) -> Vec<(Fit, Suggestion)> {
    let all = store.inventory.all_rows().filter(|_| !typed.is_empty());
    let mut rows: Vec<_> = all
        .filter_map(|row| {
            let fit = best_fit([&row.name, row.address.as_str()], typed)?;
            Some((fit, row.name.len(), &row.address, &row.name))
        })
        .collect();
    if rows.len() > MOST_SHOWN {
        rows.select_nth_unstable(MOST_SHOWN);
        rows.truncate(MOST_SHOWN);
    }
    rows.sort();
    rows.dedup();
    let suggestions = rows.into_iter().map(|(fit, _, address, name)| {
        let destination = Destination::Object(address.clone());
        (fit, Suggestion { destination, name: name.to_string(), note: address.to_string() })
    });
    suggestions.collect()
}

fn suggestions(store: &Store, typed: &str) -> Vec<Suggestion> {
    let lower = typed.to_ascii_lowercase();
    let mut found = views(store, &lower);
    found.extend(rows(store, &lower));
    // The sort is stable, so a view comes before a row that matches as well.
    found.sort_by_key(|(fit, _)| *fit);
    let mut suggestions: Vec<_> = found.into_iter().map(|(_, it)| it).collect();

    let mut insert = |at: usize, destination, name: String, note: &str| {
        suggestions
            .insert(at.min(suggestions.len()), Suggestion { destination, name, note: note.into() });
    };
    let parsed = Destination::parse(store.startup.catalog, typed).ok();
    let is_no_name = typed.starts_with('/') || matches!(Term::new(typed), Term::Network(_));
    let (query, row) = match parsed.clone() {
        Some(Destination::Search(query)) => (query, 0),
        _ => (typed.to_owned(), if is_no_name { 0 } else { SEARCH_ROW }),
    };
    match parsed {
        Some(Destination::Typed(address)) => {
            insert(0, Destination::Typed(address.clone()), address.to_string(), "look it up")
        }
        Some(Destination::Trace(origin)) => {
            insert(0, Destination::Trace(origin.clone()), origin.to_string(), "trace it")
        }
        _ => {}
    }
    if !query.is_empty() {
        let name = format!("search {query}");
        insert(row, Destination::Search(query), name, "in names, records and rules");
    }
    suggestions
}

impl Screen for GoTo {
    fn crumb(&self) -> String {
        "Go to a view, a name or an address, or search".into()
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
