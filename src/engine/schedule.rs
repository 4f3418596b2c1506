//! Which steps get their turn, and when.

use std::collections::HashSet;

use futures::{StreamExt, stream::FuturesUnordered};
use tracing::Instrument;

use super::{session::Session, soak, step};
use crate::model::{EventKind, Progress, Step, StepProgress, StepState, Stop, text};

/// Backups, then everything else side by side as its needs are met, then tidy-ups.
pub async fn run(session: &Session<'_>) {
    let plan = &session.plan;
    // Computed once, so that a `--hold-before` pause is lifted only by resuming the run.
    let held: Vec<_> = plan.steps.iter().filter(|step| is_held(session, step)).collect();

    run_all(session, plan.steps.iter().filter(|step| step.action.is_backup()).collect()).await;
    // A target that changed is merely left out; any other missing backup stops everything.
    let is_backed_up = session.progress().steps().all(|(step, progress)| {
        !step.action.is_backup() || progress.is_done() || progress.stop() == Some(Stop::Changed)
    });
    if !is_backed_up {
        return session.explain("the backup is incomplete, so nothing was changed".into());
    }
    run_all(
        session,
        plan.steps.iter().filter(|step| !step.action.is_backup() && !held.contains(step)).collect(),
    )
    .await;
    if session.stop.is_cancelled() {
        return;
    }
    announce_holds(session, &held);

    let has_failed = |(step, progress): (&Step, &StepProgress)| {
        progress.stop().is_some_and(Stop::is_failure).then(|| step.clone())
    };
    let failed: Vec<_> = session.progress().steps().filter_map(has_failed).collect();
    tidy(session, |step| failed.iter().any(|other| other.shares_a_target_with(step))).await;
}

async fn run_all(session: &Session<'_>, mut waiting: Vec<&Step>) {
    waiting.retain(|step| gets_a_turn(session, step));
    let mut running = FuturesUnordered::new();
    loop {
        if !session.stop.is_cancelled() {
            let ready: Vec<_> =
                waiting.extract_if(.., |step| needs_are_met(&session.progress(), step)).collect();
            running
                .extend(ready.into_iter().map(|step| drive(session, step).instrument(span(step))));
        }
        if running.next().await.is_none() {
            return;
        }
    }
}

fn gets_a_turn(session: &Session<'_>, step: &Step) -> bool {
    match session.progress().step(&step.id).map(|(_, progress)| &progress.state) {
        Some(StepState::Done(_)) => false,
        Some(StepState::Stopped(cause, _)) if session.operator.leaves_stopped_steps => {
            matches!(cause, Stop::Interrupted | Stop::Held)
        }
        _ => true,
    }
}

/// Puts the step's id on its lines of the request log.
fn span(step: &Step) -> tracing::Span {
    tracing::info_span!("step", id = %step.id)
}

async fn drive(session: &Session<'_>, step: &Step) {
    tracing::info!(summary = ?step.summary, "step started");
    step::drive(session, step).await;
    match session.progress().step(&step.id).map(|(_, progress)| &progress.state) {
        Some(StepState::Stopped(cause, reason)) => tracing::info!(?cause, ?reason, "step stopped"),
        _ => tracing::info!("step done"),
    }
}

fn needs_are_met(progress: &Progress, step: &Step) -> bool {
    step.needs.iter().all(|need| progress.is_done(need))
}

/// A step waits at the hold until the run has once paused there for its target, and then for as
/// long as any soak lasts.
fn is_held(session: &Session<'_>, step: &Step) -> bool {
    let progress = session.progress();
    if !progress.plan.holds(step) {
        return false;
    }
    if progress.plan.soak().is_some() {
        return soak::must_wait(&progress, step, &session.operator.terms);
    }
    !progress
        .steps()
        .any(|(other, past)| past.held_at.is_some() && other.shares_a_target_with(step))
}

/// A hold counts as reached only for targets whose earlier steps all went through. A soak also
/// begins for the held steps that follow other held ones, so that all wait for one date.
fn announce_holds(session: &Session<'_>, held: &[&Step]) {
    let plan = &session.plan;
    let Some(point) = plan.hold_before else { return };
    let progress = session.progress().clone();
    let stopped = progress.steps().filter(|(_, now)| now.stop().is_some_and(|it| it != Stop::Held));
    let unready: HashSet<_> = stopped.flat_map(|(step, _)| &step.targets).collect();
    let held: HashSet<_> = held.iter().map(|step| &step.id).collect();
    let mut reached = HashSet::new();
    for (step, now) in progress.steps().filter(|(_, now)| !now.is_done()) {
        let is_met =
            |need| progress.is_done(need) || plan.soak().is_some() && reached.contains(need);
        if !step.needs.iter().all(is_met) || step.targets.iter().any(|it| unready.contains(it)) {
            continue;
        }
        reached.insert(&step.id);
        if held.contains(&step.id) && now.held_at.is_none() {
            let reason = match plan.soak() {
                Some(soak) => format!("soaking for {}, as asked", text::age(soak)),
                None => format!("pausing before {point}, as asked; test, then resume"),
            };
            session.report(EventKind::StepStopped {
                step: step.id.clone(),
                cause: Stop::Held,
                cautions: Vec::new(),
                reason,
            });
        }
    }
}

/// Runs the chosen tidy-ups, latest first, and says whether all went through.
pub async fn tidy(session: &Session<'_>, is_chosen: impl Fn(&Step) -> bool) -> bool {
    let untidy: Vec<_> =
        session.progress().untidy().filter(|step| is_chosen(step)).cloned().collect();
    let mut is_tidy = true;
    for step in untidy.iter().rev() {
        if let Err(why) = step::tidy(session, step).instrument(span(step)).await {
            session.explain(format!("could not tidy up after `{}`: {why}", step.summary));
            is_tidy = false;
        }
    }
    is_tidy
}
