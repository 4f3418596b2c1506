//! `runs`, `resume`, `pause` and `abandon`.

use jiff::Timestamp;
use serde_json::json;

use super::{
    Exit, Format, Text,
    args::{Consent, Place},
    change,
    display::Display,
    follow, signals,
};
use crate::{
    app::App,
    model::{Error, Progress, RunState, Terms, text},
};

pub fn list(app: &App, format: Format) -> Result<Exit, Error> {
    let (runs, gaps) = app.runs()?;
    let line = |run: &Progress| {
        let steps = format!("{}/{}", run.steps_done(), run.plan.steps.len());
        let soak = run.soak().map(|soak| format!(" ({})", soak.describe(Timestamp::now())));
        let what = run.plan.title() + &soak.unwrap_or_default();
        vec![run.id.to_string(), run.state.to_string(), steps, run.by.clone(), what]
    };
    let mut text = Text::default();
    if runs.is_empty() {
        text.line("No runs.");
    } else {
        let headings = ["RUN", "STATE", "STEPS", "BY", "WHAT"].map(String::from).into();
        text.table("", [headings].into_iter().chain(runs.iter().map(line)).collect());
    }
    format.answer(json!({ "runs": runs.iter().map(item).collect::<Vec<_>>() }), &text, &gaps)?;
    Ok(Exit::of_answer(&gaps))
}

fn item(run: &Progress) -> serde_json::Value {
    json!({
        "id": run.id,
        "state": run.state,
        "verb": run.plan.verb,
        "targets": run.plan.targets,
        "by": run.by,
        "reason": run.plan.reason,
        "started_at": run.started,
        "ended_at": run.ended,
        "due_at": run.due_at(),
    })
}

pub async fn pause(app: &App, run: &str, format: Format) -> Result<Exit, Error> {
    let progress = app.pause(run).await?;
    let (id, state, position) = (&progress.id, progress.state, progress.position());
    let mut text = Text::of(format_args!("Run {id}: {state}, {position} done."));
    if state.is_over() {
        text.line("It had ended, so there was nothing to pause.");
    } else {
        text.line("Whatever the vendor has already taken goes on there.");
        text.section("Next", [app.flags().command("resume", &app.locate(run)?.0)]);
    }
    format.answer(item(&progress), &text, &[])?;
    Ok(Exit::Done)
}

pub async fn resume(
    app: &App,
    run: &str,
    terms: Terms,
    place: Place,
    format: Format,
) -> Result<Exit, Error> {
    let progress = app.run(run)?;
    if progress.state == RunState::Done {
        let (id, title) = (&progress.id, progress.plan.title());
        let said = Text::of(format_args!(
            "Run {id} ({title}) is already done, so there is nothing to resume."
        ));
        match format {
            Format::Text => return said.print().map(|()| Exit::Done),
            // A script still gets its first and last event.
            Format::Json => said.warn(),
        }
    }
    follow::run(app, app.resume(run, terms).await?, place, format).await
}

/// Resumes each run whose soak is over, oldest first. One that fails does not hold up the others.
pub async fn resume_due(
    app: &App,
    terms: &Terms,
    place: Place,
    format: Format,
) -> Result<Exit, Error> {
    let (mut runs, gaps) = app.runs()?;
    for gap in gaps {
        Text::of(format_args!("warning: {}", gap.reason)).warn();
    }
    runs.retain(|run| run.is_due(Timestamp::now()));
    if runs.is_empty() && format == Format::Text {
        Text::of("No run is due.").print()?;
    }
    let interrupt = signals::interrupt()?;
    let mut worst = Exit::Done;
    for run in runs.iter().rev() {
        let ended = match interrupt.is_cancelled() {
            true => Ok(Exit::Unfinished),
            false => resume(app, &run.id.0, terms.clone(), place, format).await,
        };
        worst = worst.max(ended.unwrap_or_else(|error| Exit::announcing(&error)));
    }
    Ok(worst)
}

pub async fn abandon(
    app: &App,
    run: &str,
    consent: &Consent,
    format: Format,
) -> Result<Exit, Error> {
    let progress = app.run(run)?;
    if !progress.state.is_over() && progress.state != RunState::Running {
        let done = text::count(progress.steps_done(), "step");
        let mut plan =
            Text::of(format_args!("Abandon run {}: {}.", progress.id, progress.plan.title()));
        plan.line(format_args!(
            "Its {done} done stay done, and whatever the vendor has in flight goes on."
        ));
        let unfinished = progress.steps().filter(|(_, now)| !now.is_done());
        plan.section("Given up", unfinished.map(|(step, _)| &step.summary));
        plan.section("Tidy-ups", progress.untidy().filter_map(|step| step.tidy_up.as_ref()));
        plan.warn();
        change::confirm(consent, "abandon", progress.untidy().any(|step| step.production))?;
    }
    let was_over = progress.state.is_over();
    let display = Display::new(progress, format);
    let ended = app.abandon(run, &|event| display.hear(event)).await?;
    if !was_over {
        follow::notify(app, &ended).await;
    }
    Ok(Exit::of_run(ended.state))
}
