//! The status row and the hints.

use ratatui::{layout::Margin, text::Span};

use crate::{
    console::{
        State,
        keys::{self, Command},
        store::Store,
        theme,
        widgets::{Canvas, words},
    },
    model::{RunState, StepState, text},
};

pub fn draw(state: &State, canvas: &mut Canvas) {
    let mut row = state.layout.status.inner(Margin::new(1, 0));
    let hint_row = state.layout.hints.inner(Margin::new(1, 0));
    canvas.line(hint_row, hints(state, hint_row.width.into()));
    if state.find.is_active() {
        return state.find.draw(canvas, row);
    }
    if state.store.alert.is_some() && state.store.notice.is_none() && state.base() == state.top() {
        row = canvas.right(
            row,
            Span::styled(format!(" {} dismisses", keys::name(Command::Back)), theme::QUIET),
        );
    } else if state.layout.body.is_wide && state.is_connected() {
        row = canvas.right(row, Span::styled(counts(&state.store), theme::QUIET));
    }
    canvas.line(row, status(state).unwrap_or_default());
}

fn counts(store: &Store) -> String {
    let unfinished = store.runs.iter().filter(|run| !run.progress.state.is_over()).count();
    let mut counts = vec![text::count(store.findings.findings.len(), "finding")];
    match store.gaps_behind(None).len() {
        0 => {}
        gaps => counts.push(words::unread(gaps)),
    }
    counts.push(text::count(unfinished, "unfinished run"));
    format!("  {}", counts.join(" · "))
}

fn status(state: &State) -> Option<Span<'static>> {
    let store = &state.store;
    let notice = store.notice.as_ref().map(|(_, text)| Span::styled(text.clone(), theme::STRONG));
    let alert = || store.alert.as_ref().map(|text| Span::styled(format!("✗ {text}"), theme::BAD));
    let gap = || {
        let screen = state.stack.last().filter(|screen| screen.view().is_some())?;
        let gaps = store.gaps_behind(screen.needs());
        let first = gaps.iter().min_by_key(|gap| gap.about.is_some())?;
        Some(Span::styled(format!("! {}", words::sentence(&first.reason)), theme::WARN))
    };
    let ban = || store.ban.as_ref().map(|text| Span::styled(format!("! {text}"), theme::WARN));
    // A gap matters more than the progress of a mere refresh.
    let backlog = || store.backlog.clone().map(|text| Span::styled(text, theme::ACCENT));
    let first_scan = || backlog().filter(|_| store.is_first_scan());
    let urgent = notice.or_else(alert).or_else(ban).or_else(|| active_run(store));
    urgent.or_else(first_scan).or_else(gap).or_else(backlog)
}

fn active_run(store: &Store) -> Option<Span<'static>> {
    let mut running = store.runs.iter().filter(|run| run.progress.state == RunState::Running);
    let run = running.next()?;
    let others = match running.count() {
        0 => String::new(),
        more => format!(" (and {})", text::count(more, "more run")),
    };
    let wait = run.progress.steps().find_map(|(_, step)| match &step.state {
        StepState::Waiting(wait) => Some(format!(" · {wait}")),
        _ => None,
    });
    let (title, mut position) = (run.progress.plan.title(), run.progress.position());
    position.extend(run.progress.estimate(store.now).map(|it| format!(" · {it} left")));
    Some(Span::styled(
        format!("● {title}{others} · {position}{}", wait.unwrap_or_default()),
        theme::ACCENT,
    ))
}

/// As many as fit, most useful first, and always the help.
fn hints(state: &State, max_width: usize) -> Vec<Span<'static>> {
    let mut hints: Vec<_> = (state.routes().into_iter())
        .filter_map(|route| Some((route.offer.rank?, route.keys.first()?.to_string(), route.offer)))
        .collect();
    hints.sort_by_key(|(rank, _, _)| *rank);
    let width = |(_, key, offer): &(u8, String, keys::Offer)| {
        words::width(key) + words::width(&offer.label) + 3
    };
    while hints.iter().map(width).sum::<usize>() > max_width + 2 {
        match hints.iter().rposition(|(_, _, offer)| offer.command != Command::Help) {
            Some(last) => hints.remove(last),
            None => break,
        };
    }
    let mut spans = Vec::new();
    for (_, key, offer) in hints {
        let gap = if spans.is_empty() { "" } else { "  " };
        spans.extend([
            gap.into(),
            Span::styled(key, theme::TITLE),
            format!(" {}", offer.label).into(),
        ]);
    }
    spans
}
