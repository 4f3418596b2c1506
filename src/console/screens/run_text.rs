//! Passages about a run.

use std::{collections::HashSet, time::Duration};

use jiff::Timestamp;
use ratatui::{style::Style, text::Span};

use crate::{
    console::{
        keys::{self, Command},
        store::{Run, Store},
        theme,
        widgets::{Page, words},
    },
    model::{
        LogLine, Next, Progress, RunState, Step, StepId, StepProgress, StepState, Stop,
        StoppedStep, text,
    },
};

pub struct StepLook {
    pub symbol: &'static str,
    pub status: String,
    pub style: Style,
}

/// The steps that this run will not come to, unless a person mends what stopped it.
pub fn unreachable(run: &Progress) -> HashSet<&StepId> {
    let (mut dead, mut unreachable) = (HashSet::new(), HashSet::new());
    let is_over = matches!(run.state, RunState::Abandoned | RunState::NeedsPerson);
    for (step, progress) in run.steps() {
        if progress.state == StepState::Pending
            && (is_over || step.needs.iter().any(|it| dead.contains(it)))
        {
            unreachable.insert(&step.id);
            dead.insert(&step.id);
        } else if progress.stop().is_some_and(|cause| !cause.is_pause()) {
            dead.insert(&step.id);
        }
    }
    unreachable
}

pub fn look(progress: &StepProgress, is_unreachable: bool) -> StepLook {
    let (symbol, status, style) = match &progress.state {
        StepState::Pending if is_unreachable => ("–", "will not run".into(), theme::QUIET),
        StepState::Pending => ("○", "to do".into(), theme::PLAIN),
        StepState::Working => ("●", "working".into(), theme::ACCENT),
        StepState::Waiting(wait) => ("●", wait.status.clone(), theme::ACCENT),
        StepState::Done(_) => ("✓", "done".into(), theme::GOOD),
        StepState::Stopped(cause, _) if cause.is_pause() => ("‖", cause.to_string(), theme::WARN),
        StepState::Stopped(cause, _) => ("✗", cause.to_string(), theme::BAD),
    };
    StepLook { symbol, status, style }
}

pub fn elapsed(started: Option<Timestamp>, ended: Option<Timestamp>, now: Timestamp) -> String {
    started.map(|at| text::span(text::elapsed(at, ended.unwrap_or(now)))).unwrap_or_default()
}

pub fn facts(page: &mut Page, store: &Store, run: &Run) {
    let progress = &run.progress;
    let (_, state, style) = theme::run_standing(progress, store.now);
    page.field("Run", &progress.id, theme::PLAIN);
    page.field("State", format!("{state}, {}", run.progress.position()), style);
    if let Some(at) = progress.started {
        page.field(
            "Started",
            format!("{} by {}", words::ago(at, store.now), progress.by),
            theme::PLAIN,
        );
    }
    page.field("Account", text::list(&progress.plan.identities), theme::PLAIN);
    progress.plan.reason.iter().for_each(|reason| page.field("Reason", reason, theme::PLAIN));
}

pub fn step(page: &mut Page, store: &Store, step: &Step, progress: &StepProgress) {
    match &progress.state {
        StepState::Pending => page.text(format!("Not started; {}", step.undo), theme::QUIET),
        StepState::Working => page.text("Working…", theme::ACCENT),
        StepState::Done(outcome) => page.text(format!("Done: {}", outcome.note), theme::PLAIN),
        StepState::Stopped(cause, reason) => {
            let reason = words::advice(reason);
            page.text(format!("{}: {reason}", words::sentence(cause)), look(progress, false).style);
        }
        StepState::Waiting(wait) => {
            page.text(format!("Waiting for {wait}"), theme::ACCENT);
            let within = |at: Option<Timestamp>| {
                at.map(|at| text::span(text::elapsed(store.now, at).max(Duration::from_secs(1))))
            };
            let times = [
                Some(format!("{} so far", elapsed(progress.started, None, store.now))),
                within(progress.next_poll).map(|left| format!("next poll in {left}")),
                within(progress.deadline).map(|left| format!("deadline in {left}")),
            ];
            page.text(times.into_iter().flatten().collect::<Vec<_>>().join(" · "), theme::QUIET);
        }
    }
}

pub fn stops<T>(page: &mut Page<T>, run: &Progress) {
    if let Some(reason) = &run.stop_reason {
        page.field("Stopped", words::sentence(reason), theme::WARN);
    }
    for StoppedStep { step, cause, reason } in run.summary().stopped {
        let style = match cause {
            Stop::Interrupted => theme::PLAIN,
            _ if cause.is_pause() => theme::WARN,
            _ => theme::BAD,
        };
        let label =
            if cause == Stop::NeedsPerson { "Stopped".into() } else { words::sentence(cause) };
        page.field(&label, format!("{}: {}", step.summary, words::advice(reason)), style);
    }
}

/// What a run has come to, and what to do next.
pub fn summary(page: &mut Page, store: &Store, run: &Run) {
    let progress = &run.progress;
    let summary = progress.summary();
    stops(page, progress);
    if !summary.gone.is_empty() {
        page.field("Verified gone", text::list(&summary.gone), theme::GOOD);
    }
    for left in &summary.left_behind {
        page.field("Left behind", left, theme::WARN);
    }
    for line in summary.new_ids.lines() {
        page.field("New id", line, theme::GOOD);
    }
    let (resume, abandon) = (keys::name(Command::Resume), keys::name(Command::Abandon));
    let next = match summary.next {
        Next::Wait if store.startup.is_demo => "It goes on while you browse.".into(),
        Next::Wait if run.driver.is_some() => {
            "It goes on while you browse, and if the connection is lost.".into()
        }
        Next::Wait => "It goes on in another process.".into(),
        Next::Nothing if progress.state == RunState::Done => {
            "Nothing; a read has confirmed every step.".into()
        }
        Next::Nothing => "Nothing. What it did stays done; plan again to go further.".into(),
        _ if store.startup.is_read_only => {
            "Resume or abandon it from a console that is not read-only.".into()
        }
        Next::Resume if let Some(soak) = progress.soak().filter(|_| progress.only_soaks()) => {
            let when = match soak.is_due(store.now) {
                true => format!("The soak is over: {resume} looks again and deletes."),
                false => format!("At {}, {resume} deletes.", text::moment(soak.due)),
            };
            match progress.is_restorable() {
                true => format!("{when} {} brings it back instead.", keys::name(Command::Restore)),
                false => format!("{when} {abandon} keeps it instead."),
            }
        }
        Next::Resume => format!("{resume} resumes it, and {abandon} gives it up."),
        Next::PlanAgain => {
            format!("Look at what changed, then plan again, and give this run up with {abandon}.")
        }
        Next::Mend => {
            format!("Mend the cause and resume with {resume}, or give it up with {abandon}.")
        }
    };
    page.field("Next", next, theme::STRONG);
    if summary.has_backup {
        page.field("Backup", (store.startup.backup_dir)(&progress.id).display(), theme::PLAIN);
    }
    for check in &summary.checks {
        page.field("At the edge", check, theme::PLAIN);
    }
    let hand_over = crate::app::App::hand_over(progress);
    if !hand_over.is_empty() {
        page.heading("For Terraform");
        hand_over.iter().for_each(|line| {
            page.text(line, if line.starts_with('#') { theme::QUIET } else { theme::PLAIN })
        });
    }
}

/// Each line names its step by number, since the steps are on screen beside it.
pub fn log(page: &mut Page, run: &Progress, most: usize) {
    for LogLine { at, step, news } in run.log.iter().skip(run.log.len().saturating_sub(most)) {
        let number = step.map(|position| (position + 1).to_string()).unwrap_or_default();
        page.item(
            Span::styled(format!("{} {number:>2}  ", at.strftime("%H:%M:%S")), theme::QUIET),
            words::advice(news),
            theme::PLAIN,
        );
    }
}
