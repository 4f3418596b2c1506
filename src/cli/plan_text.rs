//! A plan as a person reads it.

use std::io::{self, IsTerminal};

use unicode_width::UnicodeWidthStr;

use super::Text;
use crate::model::{Plan, Reference, Step, text};

pub fn render(plan: &Plan) -> Text {
    let place = if plan.identities.is_empty() {
        String::new()
    } else {
        format!(", in {}", text::list(&plan.identities))
    };
    let mut out = Text::of(format_args!("Plan: {}{place}", plan.title()));
    if let Some(reason) = &plan.reason {
        out.line(format_args!("Reason: {reason}"));
    }
    out.section("Targets", &plan.targets);
    let user = |reference: &Reference| format!("{} uses {}", reference.holder(), reference.to);
    out.section(
        "Users",
        plan.references.iter().filter(|reference| reference.hold.is_live(None)).map(user),
    );
    let steps = plan.steps.iter().zip(1..).map(|(step, number)| step_row(plan, step, number));
    out.table("Steps", fit(steps.collect()));
    for (step, number) in plan.steps.iter().zip(1..) {
        out.section(&format!("Changes in step {number}"), &step.diff);
    }
    out.section("Notices", &plan.notices);
    let cautions = plan.cautions.iter().flat_map(|caution| {
        let state = if caution.accepted { "accepted" } else { "NOT accepted" };
        [format!("{} ({state})", caution.id), format!("  {}", caution.reason)]
    });
    out.section("Cautions", cautions);
    out.section("Blockers", plan.blockers.iter().map(|blocker| &blocker.reason));
    out.line("");
    if plan.steps.is_empty() && plan.blockers.is_empty() {
        out.line("There is nothing to do.");
    }
    out
}

/// Puts each step's notes under it where a terminal would break PRODUCTION in two.
fn fit(rows: Vec<[String; 3]>) -> Vec<Vec<String>> {
    let widest = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.width()).max()
    };
    let needed: usize = (0..3).filter_map(widest).map(|width| width + 2).sum();
    let is_narrow = io::stdout().is_terminal()
        && crossterm::terminal::size().is_ok_and(|(columns, _)| usize::from(columns) < needed);
    let lay_out = |[number, summary, notes]: [String; 3]| {
        if is_narrow && !notes.is_empty() {
            vec![vec![number, summary], vec![String::new(), format!("  {notes}")]]
        } else {
            vec![vec![number, summary, notes]]
        }
    };
    rows.into_iter().flat_map(lay_out).collect()
}

fn step_row(plan: &Plan, step: &Step, number: usize) -> [String; 3] {
    // Every write comes after every backup, so saying so each time would only be noise.
    let is_needed = |other: &Step| !other.action.is_backup() && step.needs.contains(&other.id);
    let after = text::list(
        plan.steps.iter().zip(1..).filter(|(other, _)| is_needed(other)).map(|(_, n)| n),
    );
    let notes = [
        step.action.writes().then(|| step.undo.to_string()),
        step.production.then(|| "PRODUCTION".into()),
        (!after.is_empty()).then(|| format!("after {after}")),
        plan.hold_before.filter(|point| step.is_at(*point)).map(|_| "pauses first".into()),
        step.tidy_up.as_ref().map(|tidy_up| format!("on failure: {tidy_up}")),
    ];
    [
        format!("{number}."),
        step.summary.clone(),
        notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
    ]
}
