//! Where the operator is, whether anything can be changed, and how old the data is.

use ratatui::{
    layout::{Margin, Rect},
    text::Span,
};

use crate::{
    console::{
        State, VendorInfo,
        store::{Health, Store},
        theme,
        widgets::{Canvas, words},
    },
    model::{Budget, text},
};

pub fn draw(state: &State, canvas: &mut Canvas) {
    write(state, canvas);
    if let Some(colour) = state.store.startup.colour {
        canvas.style(Rect { height: 1, ..state.layout.header }, theme::band(colour));
    }
}

fn write(state: &State, canvas: &mut Canvas) {
    let store = &state.store;
    let mut rows = state.layout.header.rows();
    let Some(first) = rows.next() else { return };
    let mut spans = vec![theme::badge("unmoor", theme::ACCENT)];
    if !state.is_connected() {
        canvas.line(first, spans);
        return;
    }
    if store.startup.is_demo {
        spans.extend([" ".into(), theme::badge("DEMO", theme::MARKED)]);
    }
    spans.push(" ".into());
    spans.push(match store.startup.is_read_only {
        true => theme::badge("READ-ONLY", theme::GOOD),
        false => Span::styled("read-write", theme::WARN),
    });
    let connected = || store.startup.vendors_in_use();

    let (Some(second), Some(third)) = (rows.next(), rows.next()) else {
        return write_narrow(store, canvas, first, spans);
    };
    let rest = canvas.right(first, vec![" ".into(), freshness(store), " ".into()]);
    if let Some(profile) = &store.startup.profile {
        spans.extend([
            Span::styled("  profile ", theme::QUIET),
            Span::styled(profile.clone(), theme::STRONG),
        ]);
    }
    let rest = canvas.right(rest, budgets(store));
    canvas.line(rest, spans);
    let accounts =
        connected().map(|vendor| vec![Span::styled(account(store, vendor), theme::STRONG)]);
    labelled(canvas, second, "Account", accounts);
    let sources = connected().flat_map(|vendor| &vendor.sources).map(|source| {
        let (word, tone) = store.estate_health(|kind| kind.source == *source).describe();
        vec![format!("{source} ").into(), Span::styled(word, theme::tone(tone))]
    });
    labelled(canvas, third, "Sources", sources);
}

/// The accounts that a change would reach matter most, so all else gives way to them.
fn write_narrow(store: &Store, canvas: &mut Canvas, mut row: Rect, mut spans: Vec<Span<'static>>) {
    let list = |name: fn(&Store, &VendorInfo) -> String| -> Vec<_> {
        let accounts = store.startup.vendors_in_use().map(|vendor| name(store, vendor));
        store.startup.profile.iter().cloned().chain(accounts).collect()
    };
    let width = |spans: &[Span]| spans.iter().map(Span::width).sum::<usize>();
    let joined = |places: &[String]| format!("  {}", places.join(" · "));
    let mut places = list(account);
    let freshness = vec![" ".into(), freshness(store), " ".into()];
    let least = width(&spans[1..]) + words::width(&joined(&list(short_account)));
    let is_current =
        store.cool_downs.is_empty() && store.estate_health(|_| true) == Health::Current;
    if !is_current || least + width(&freshness) <= row.width.into() {
        row = canvas.right(row, freshness);
    }
    let needed = width(&spans) + words::width(&joined(&places));
    if needed + width(&budgets(store)) <= row.width.into() || store.budgets.iter().any(is_low) {
        row = canvas.right(row, budgets(store));
    }
    if needed > row.width.into() {
        // The program's own name.
        spans.remove(0);
    }
    let room = usize::from(row.width).saturating_sub(width(&spans));
    if words::width(&joined(&places)) > room {
        places = list(short_account);
    }
    let cut = |most| Vec::from_iter(places.iter().map(|place| words::squeeze(place, most)));
    let fitting =
        (1..=room).rev().map(|most| joined(&cut(most))).find(|it| words::width(it) <= room);
    spans.push(Span::styled(fitting.unwrap_or_default(), theme::STRONG));
    canvas.line(row, spans);
}

fn short_account(store: &Store, vendor: &VendorInfo) -> String {
    match store.identities.iter().find(|(name, _)| *name == vendor.name) {
        Some((_, Ok(identity))) => identity.account.as_ref().unwrap_or(&identity.endpoint).clone(),
        _ => format!("{}?", vendor.name),
    }
}

fn is_low(budget: &Budget) -> bool {
    budget.left < budget.size / 5
}

fn budgets(store: &Store) -> Vec<Span<'static>> {
    let span = |budget @ Budget { name, left, size }: &Budget| match is_low(budget) {
        true => Span::styled(format!(" {name} low {left}/{size} ·"), theme::WARN),
        false => Span::styled(format!(" {name} {left}/{size} ·"), theme::QUIET),
    };
    store.budgets.iter().map(span).collect()
}

fn labelled(
    canvas: &mut Canvas,
    row: Rect,
    label: &str,
    parts: impl Iterator<Item = Vec<Span<'static>>>,
) {
    let mut spans = vec![Span::styled(label, theme::QUIET)];
    for part in parts {
        spans.push("  ".into());
        spans.extend(part);
    }
    canvas.line(row.inner(Margin::new(1, 0)), spans);
}

fn account(store: &Store, vendor: &VendorInfo) -> String {
    match store.identities.iter().find(|(name, _)| *name == vendor.name) {
        Some((_, Ok(identity))) => identity.to_string(),
        Some((name, Err(_))) => format!("{name} (account unknown)"),
        None => format!("{} …", vendor.name),
    }
}

fn freshness(store: &Store) -> Span<'static> {
    if !store.cool_downs.is_empty() {
        let waits =
            store.cool_downs.iter().map(|(vendor, left)| format!("{vendor} {}", text::span(*left)));
        return theme::badge(&format!("cool-down: {}", text::list(waits)), theme::WARN);
    }
    let read = store.read_at().map(|at| format!("read {}", words::ago(at, store.now)));
    match (store.estate_health(|_| true), read) {
        (Health::Current, Some(read)) => Span::styled(read, theme::QUIET),
        (Health::Current, None) => Span::styled("live", theme::QUIET),
        (health @ (Health::Refreshing | Health::Incomplete | Health::Stale), Some(read)) => {
            let (word, tone) = health.describe();
            Span::styled(format!("{word} · {read}"), theme::tone(tone))
        }
        (Health::Loading, Some(read))
            if store.startup.estate().any(|scope| store.cached(&scope).is_some()) =>
        {
            Span::styled(format!("loading… · {read}"), theme::WARN)
        }
        (health, _) => Span::styled(health.describe().0, theme::tone(health.describe().1)),
    }
}
