//! A run's steps as a list, with a bracket around those that run side by side.

use ratatui::text::Span;

use super::run_text;
use crate::{
    console::{
        store::Store,
        theme,
        widgets::{Page, words},
    },
    model::{Gauge, Progress, StepId},
};

const BAR: usize = 20;
const PRODUCTION: &str = "prod";
/// Enough for `59m59s`.
const TIME: usize = 6;

/// The bracket on a step's first row, and on its further rows.
fn bracket(stages: &[usize], at: usize) -> [&'static str; 2] {
    let is_beside = |other: Option<usize>| other.and_then(|it| stages.get(it)) == stages.get(at);
    match (is_beside(at.checked_sub(1)), is_beside(Some(at + 1))) {
        (false, false) => ["  ", "  "],
        (false, true) => ["┌ ", "│ "],
        (true, true) => ["├ ", "│ "],
        (true, false) => ["└ ", "  "],
    }
}

/// A summary is wrapped and never cut, since its middle names the object and the version.
pub fn write(page: &mut Page<StepId>, store: &Store, run: &Progress) {
    let (unreachable, stages) = (run_text::unreachable(run), run.plan.stages());
    let looks = run.steps().map(|(step, now)| run_text::look(now, unreachable.contains(&step.id)));
    let looks: Vec<_> = looks.collect();
    let widest_status = looks.iter().map(|look| words::width(&look.status)).max();
    let status_width = widest_status.unwrap_or_default().min(page.width / 5);
    let digits = run.plan.steps.len().to_string().len();
    let tag_width = if run.plan.changes_production() { PRODUCTION.len() + 1 } else { 0 };
    let room = page.width.saturating_sub(digits + 5 + tag_width + status_width + TIME + 2);
    let widest = run.plan.steps.iter().map(|step| words::width(&step.summary)).max();
    let width = room.min(widest.unwrap_or_default() + 2);

    for (at, ((step, progress), look)) in run.steps().zip(looks).enumerate() {
        let [first, further] = bracket(&stages, at);
        let hanging = Span::styled(" ".repeat(digits + 3) + further, theme::QUIET);
        let style = if unreachable.contains(&step.id) { theme::QUIET } else { theme::PLAIN };
        let mut parts = words::wrap(&step.summary, width).into_iter();
        let tag = if step.production { PRODUCTION } else { "" };
        let status = words::pad(&words::clip(&look.status, status_width), status_width);
        let elapsed = run_text::elapsed(progress.started, progress.ended, store.now);
        page.pick(step.id.clone(), |page| {
            page.line(vec![
                Span::styled(format!("{} {:>digits$} ", look.symbol, at + 1), look.style),
                Span::styled(first, theme::QUIET),
                Span::styled(words::pad(&parts.next().unwrap_or_default(), width + 1), style),
                Span::styled(words::pad(tag, tag_width), theme::WARN),
                Span::styled(status, look.style),
                Span::styled(format!(" {elapsed:>TIME$}"), theme::QUIET),
            ]);
            for part in parts {
                page.line(vec![hanging.clone(), Span::styled(part, style)]);
            }
        });
        if let Some(gauge) = Gauge::of(step, progress, store.now) {
            let style = if gauge.is_overdue() { theme::WARN } else { theme::ACCENT };
            page.line(vec![hanging, Span::styled(format!("{} {gauge}", gauge.bar(BAR)), style)]);
        }
    }
}
