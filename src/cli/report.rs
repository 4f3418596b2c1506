//! `report`: a run as Markdown for the incident ticket, or as JSON.

use std::fmt::Display;

use jiff::Timestamp;

use super::{Exit, Format, Text, output};
use crate::{
    app::{App, Report, StepReport},
    model::{Error, Undo, text},
};

pub fn run(app: &App, run: &str, format: Format) -> Result<Exit, Error> {
    let report = app.report(run)?;
    match format {
        Format::Text => markdown(&report).print()?,
        Format::Json => output::print_json(&format!("{:#}", serde_json::json!(report)))?,
    }
    Ok(Exit::Done)
}

fn markdown(report: &Report) -> Text {
    let mut out = Text::of(format_args!("# Run {}: {}", plain(&report.run), plain(&report.title)));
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

fn heading(out: &mut Text, title: &str) {
    ["", &format!("## {title}"), ""].iter().for_each(|line| out.line(line));
}

fn list(out: &mut Text, title: &str, items: impl IntoIterator<Item = impl Display>) {
    for (position, item) in items.into_iter().enumerate() {
        if position == 0 {
            heading(out, title);
        }
        out.line(format_args!("- {}", plain(item)));
    }
}

/// Indented, since no text can end such a block early.
fn code(out: &mut Text, title: &str, lines: &[String]) {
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
