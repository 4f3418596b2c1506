//! A plan as a person reads it.

use std::io::{self, IsTerminal};

use unicode_width::UnicodeWidthStr;

use super::Text;
use crate::model::{Plan, Reference, StepOutline, Traffic, Verb, text};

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
    out.section("Who is affected", plan.who_is_affected().filter(|_| !plan.steps.is_empty()));
    out.section("Traffic", plan.traffic.iter().map(Traffic::line));
    let outline = plan.outline();
    out.table("Steps", fit(outline.iter().map(step_row).collect()));
    for StepOutline { number, step, .. } in &outline {
        out.section(&format!("Changes in step {number}"), &step.diff);
    }
    out.section("Usual time", plan.estimate());
    let kept = plan.kept.iter().map(|kept| vec![kept.address.to_string(), kept.reason.clone()]);
    out.table("Kept", kept.collect());
    out.section("Notices", &plan.notices);
    let cautions = plan.cautions.iter().flat_map(|caution| {
        let state = if caution.accepted { "accepted" } else { "NOT accepted" };
        [format!("{} ({state})", caution.id), format!("  {}", caution.reason)]
    });
    out.section("Cautions", cautions);
    out.section("Blockers", plan.blockers.iter().map(|blocker| &blocker.reason));
    out.line("");
    if plan.steps.is_empty() && plan.blockers.is_empty() {
        out.line(match plan.verb {
            Verb::Prepare => "There is nothing to do here; `check` lists any hazard left to you.",
            _ => "There is nothing to do.",
        });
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

fn step_row(StepOutline { number, step, undo, notes }: &StepOutline<'_>) -> [String; 3] {
    let tags = [undo.map(|undo| undo.to_string()), step.production.then(|| "PRODUCTION".into())];
    let notes: Vec<_> = tags.into_iter().flatten().chain(notes.iter().cloned()).collect();
    [format!("{number}."), step.summary.clone(), notes.join("; ")]
}
