//! A report as Markdown, for the incident ticket.

use std::fmt::Display;

use jiff::Timestamp;

use super::{Report, StepReport};
use crate::model::{RunState, Undo, text};

impl Report {
    /// Its lines, which are safe for a terminal.
    pub fn markdown(&self) -> Vec<String> {
        write(self).0
    }
}

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn line(&mut self, line: impl Display) {
        self.0.push(text::clean(&line.to_string()).trim_end().into());
    }
}

fn write(report: &Report) -> Lines {
    let mut out = Lines::default();
    out.line(format_args!("# Run {}: {}", plain(&report.run), plain(&report.title)));
    let resumed = (!report.resumed_by.is_empty())
        .then(|| format!("Resumed by: {}", text::list(&report.resumed_by)));
    let facts = [
        Some(format!("State: {}", report.state)),
        Some(format!("Started by: {}", report.by)),
        resumed,
        Some(format!("When: {} to {}", time(report.started_at), time(report.ended_at))),
        Some(format!("Why: {}", report.reason.as_deref().unwrap_or("no reason was given"))),
        Some(format!("Account: {}", text::list(&report.identities))),
    ];
    out.line("");
    facts.into_iter().flatten().for_each(|fact| out.line(format_args!("- {}", plain(fact))));
    list(&mut out, "Targets", &report.targets);
    for rollback in report.rollbacks.iter().filter(|rollback| rollback.to.is_some()) {
        let label = if report.state == RunState::Done { "Took back" } else { "Was to take back" };
        let facts = [
            rollback.taken_back().map(|change| format!("{label}: {change}")),
            rollback.to.as_ref().map(|version| format!("In its place: version {version}")),
            Some(format!("Hostnames affected: {}", rollback.affected())),
        ];
        list(
            &mut out,
            &format!("Rollback of {}", plain(&rollback.object.name)),
            facts.into_iter().flatten(),
        );
    }

    let planned =
        report.cautions.iter().map(|caution| format!("{}: {}", caution.id, caution.reason));
    let patterns = report
        .accepted
        .0
        .iter()
        .filter(|pattern| !report.cautions.iter().any(|it| it.id == **pattern));
    list(
        &mut out,
        "Cautions accepted",
        planned.chain(patterns.map(|pattern| format!("Whatever matches {pattern}"))),
    );

    heading(&mut out, "Steps");
    out.line("| Step | Undo | Started | Ended | Vendor's operation | Outcome |");
    out.line("|---|---|---|---|---|---|");
    report
        .steps
        .iter()
        .for_each(|step| out.line(format_args!("| {} |", cells(step).map(plain).join(" | "))));

    list(&mut out, "Verified gone", &report.gone);
    list(&mut out, "Left behind", &report.left_behind);
    list(&mut out, "New ids", report.renewed.lines());
    let permanent = report
        .steps
        .iter()
        .filter(|step| step.undo == Undo::Permanent && step.started_at.is_some());
    list(&mut out, "Cannot be undone", permanent.map(|step| &step.summary));
    code(&mut out, "To see which version the edge serves", &report.checks);
    code(&mut out, "How to restore", report.restore.as_slice());
    list(&mut out, "Restored by", report.restored_by.iter().map(|run| format!("Run {run}")));
    code(&mut out, "Terraform hand-over", &report.hand_over);
    out
}

fn cells(step: &StepReport) -> [String; 6] {
    let undo = if step.action.writes() { step.undo.to_string() } else { "-".into() };
    let outcome = if step.note.is_empty() {
        step.state.clone()
    } else {
        format!("{}: {}", step.state, step.note)
    };
    let operations =
        if step.operations.is_empty() { "-".into() } else { text::list(&step.operations) };
    [step.summary.clone(), undo, time(step.started_at), time(step.ended_at), operations, outcome]
}

fn time(at: Option<Timestamp>) -> String {
    at.map_or("-".into(), |at| at.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

fn heading(out: &mut Lines, title: &str) {
    ["", &format!("## {title}"), ""].iter().for_each(|line| out.line(line));
}

fn list(out: &mut Lines, title: &str, items: impl IntoIterator<Item = impl Display>) {
    for (position, item) in items.into_iter().enumerate() {
        if position == 0 {
            heading(out, title);
        }
        out.line(format_args!("- {}", plain(item)));
    }
}

/// Indented, since no text can end such a block early.
fn code(out: &mut Lines, title: &str, lines: &[String]) {
    if !lines.is_empty() {
        heading(out, title);
        lines.iter().for_each(|line| out.line(format_args!("    {line}")));
    }
}

/// Text that Markdown shows as it is, in a table too. An underscore inside a word means nothing there.
fn plain(text: impl Display) -> String {
    let chars: Vec<_> = text::clean(&text.to_string()).chars().collect();
    let is_in_word = |at: usize| {
        [at.wrapping_sub(1), at + 1]
            .iter()
            .all(|at| chars.get(*at).is_some_and(|c| c.is_alphanumeric()))
    };
    let mut escaped = String::new();
    for (at, c) in chars.iter().enumerate() {
        if "\\`*[]<>|#~&".contains(*c) || *c == '_' && !is_in_word(at) {
            escaped.push('\\');
        }
        escaped.push(*c);
    }
    escaped
}
