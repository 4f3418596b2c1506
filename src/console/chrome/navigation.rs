//! The views with their keys, as a list or as tabs, and the breadcrumbs.

use ratatui::{
    layout::{Margin, Rect},
    text::Span,
};

use crate::{
    console::{
        State,
        store::Store,
        theme,
        view::View,
        widgets::{Canvas, words},
    },
    model::Scope,
};

/// Where each view's name is on screen, for drawing and for the mouse.
pub fn links(state: &State) -> Vec<(Rect, View)> {
    let views = state.store.startup.views();
    if !state.layout.sidebar.area.is_empty() {
        return state.layout.sidebar.inside().rows().zip(views).collect();
    }
    let Some(here) = state.stack.get(state.base()).and_then(|screen| screen.view()) else {
        return Vec::new();
    };
    let row = state.layout.crumbs;
    let tabs_from = |first: usize| {
        let mut x = row.x;
        let tabs = views.iter().skip(first).map(|view| {
            let width =
                u16::try_from(words::width(&label(&state.store, *view)) + 2).unwrap_or(u16::MAX);
            let tab = Rect { x, width, ..row };
            x = x.saturating_add(width);
            (tab, *view)
        });
        tabs.take_while(|(tab, _)| tab.right() < row.right()).collect::<Vec<_>>()
    };
    (0..views.len())
        .map(tabs_from)
        .find(|tabs| tabs.iter().any(|(_, view)| *view == here))
        .unwrap_or_default()
}

fn label(store: &Store, view: View) -> String {
    format!("{} {}", store.startup.key_of(view).unwrap_or(' '), view.title())
}

fn count(store: &Store, view: View) -> Option<usize> {
    match view {
        View::Overview | View::Changes => None,
        View::Findings => Some(store.findings.findings.len()),
        View::Runs => Some(store.runs.iter().filter(|run| !run.progress.state.is_over()).count()),
        View::Kind(kind) => store.tallies.get(&Scope::all(kind)).map(|tally| tally.rows),
    }
}

pub fn draw(state: &State, canvas: &mut Canvas) {
    let (store, layout, links) = (&state.store, &state.layout, links(state));
    let has_sidebar = !layout.sidebar.area.is_empty();
    if has_sidebar {
        canvas.pane(layout.sidebar, vec![Span::styled("Views", theme::TITLE)], Vec::new());
    } else if links.last().is_some_and(|(_, last)| Some(last) != store.startup.views().last()) {
        canvas.right(layout.crumbs, Span::styled("›", theme::QUIET));
    }
    for (area, view) in &links {
        let mut row = area.inner(Margin::new(1, 0));
        if let Some(count) = count(store, *view).filter(|count| has_sidebar && *count > 0) {
            row = canvas.right(row, Span::styled(format!(" {count}"), theme::QUIET));
        }
        canvas.line(row, label(store, *view));
        canvas.style(Rect { width: 1, ..row }, theme::TITLE);
        if state.view() == Some(*view) {
            canvas.style(*area, theme::SELECTED.patch(theme::TITLE));
        }
    }
    if has_sidebar || links.is_empty() {
        crumbs(state, canvas);
    }
}

fn crumbs(state: &State, canvas: &mut Canvas) {
    let row = state.layout.crumbs.inner(Margin::new(1, 0));
    let mut names: Vec<_> =
        state.stack.iter().filter(|it| !it.is_popup()).map(|it| it.crumb()).collect();
    let last = names.pop().unwrap_or_default();
    let mut trail = String::new();
    for name in names.iter().rev() {
        if words::width(&format!("… › {name} › {trail}{last}")) > row.width.into() {
            trail.insert_str(0, "… › ");
            break;
        }
        trail.insert_str(0, &format!("{name} › "));
    }
    canvas.line(row, vec![Span::styled(trail, theme::QUIET), Span::styled(last, theme::STRONG)]);
}
