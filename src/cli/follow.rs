//! Follows a run: events for a script, a live display for a terminal, plain lines for a log.

use std::{collections::HashMap, convert::Infallible, path::Path, sync::Mutex, time::Duration};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{Exit, Format, Text, output};
use crate::{
    app::{App, Prepared},
    model::{Error, Event, EventKind, Next, Progress, StepId, StepState, terminal::Lender, text},
};

const TICK: Duration = Duration::from_millis(250);
/// More running steps than this would push each other off the screen.
const LIVE_LINES: usize = 12;

pub async fn run(app: &App, run: Prepared, format: Format) -> Result<Exit, Error> {
    super::waiting::retire();
    let (interrupt, name) = (on_signal()?, app.name_of(&run));
    let (display, backup) = (Display::new(run.progress().clone(), format), run.backup_dir());
    let (lender, hear) = (Lender::register(), |event: &Event| display.hear(event));
    let progress = tokio::select! {
        ended = run.drive(&interrupt, &hear) => ended?,
        never = display.lend(lender) => match never {},
    };
    let summary = summary(app, &progress, &name, &backup);
    match format {
        // The run has happened, so its exit code must not depend on whether this can be printed.
        Format::Text => drop(summary.print()),
        Format::Json => summary.warn(),
    }
    Ok(Exit::of_run(progress.state))
}

/// Cancelled by Ctrl-C, by SIGTERM, or when the connection is lost.
pub fn on_signal() -> Result<CancellationToken, Error> {
    let token = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let mut signals = signal(kind)
            .map_err(|why| Error::failed(format!("cannot listen for signals: {why}")))?;
        let token = token.clone();
        tokio::spawn(async move {
            signals.recv().await;
            token.cancel();
        });
    }
    Ok(token)
}

pub struct Display {
    format: Format,
    bars: MultiProgress,
    state: Mutex<(Progress, HashMap<StepId, ProgressBar>)>,
}

impl Display {
    pub fn new(progress: Progress, format: Format) -> Self {
        Self {
            format,
            bars: MultiProgress::with_draw_target(Self::target(format)),
            state: Mutex::new((progress, HashMap::new())),
        }
    }

    fn target(format: Format) -> ProgressDrawTarget {
        if format == Format::Text {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        }
    }

    /// Takes the live lines away while a login prompts.
    async fn lend(&self, mut lender: Lender) -> Infallible {
        loop {
            let loan = lender.next().await;
            self.bars.clear().ok();
            self.bars.set_draw_target(ProgressDrawTarget::hidden());
            loan.grant().await;
            self.bars.set_draw_target(Self::target(self.format));
        }
    }

    pub fn hear(&self, event: &Event) {
        let Ok(mut state) = self.state.lock() else { return };
        let (progress, bars) = &mut *state;
        progress.apply(event);
        if self.format == Format::Json {
            if !event.what.is_disposable() {
                output::print_json(&serde_json::json!(event).to_string()).ok();
            }
            return;
        }
        // On a terminal the live lines show the small news, and only the milestones stay.
        let is_small = matches!(
            event.what,
            EventKind::StepStarted { .. }
                | EventKind::BackedUp { .. }
                | EventKind::StepWaiting { .. }
        );
        if let Some(line) = progress.describe(event).filter(|_| self.bars.is_hidden() || !is_small)
        {
            self.bars.suspend(|| {
                Text::of(format_args!("{} {line}", event.at.strftime("%H:%M:%S"))).warn()
            });
        }
        if let Some((step, now)) = event.what.step().and_then(|id| progress.step(id)) {
            let message = match (&now.state, now.next_poll) {
                (StepState::Waiting(wait), Some(due)) => {
                    format!(
                        "{}: {} ({}), next poll {}",
                        step.summary,
                        wait.status,
                        wait.subject,
                        due.strftime("%H:%M:%S")
                    )
                }
                (StepState::Working | StepState::Waiting(_), _) => step.summary.clone(),
                _ => return bars.remove(&step.id).iter().for_each(ProgressBar::finish_and_clear),
            };
            if bars.len() < LIVE_LINES && !self.bars.is_hidden() {
                bars.entry(step.id.clone()).or_insert_with(|| self.spinner());
            }
            bars.get(&step.id).inspect(|bar| bar.set_message(text::clean(&message).into_owned()));
        }
    }

    fn spinner(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}");
        let bar = self.bars.add(
            ProgressBar::new_spinner()
                .with_style(style.unwrap_or(ProgressStyle::default_spinner())),
        );
        bar.enable_steady_tick(TICK);
        bar
    }
}

fn summary(app: &App, progress: &Progress, name: &str, backup: &Path) -> Text {
    let (id, steps) = (&progress.id, text::count(progress.plan.steps.len(), "step"));
    let mut out = Text::of("");
    out.line(format_args!(
        "Run {id}: {}, {} of {steps} done.",
        progress.state,
        progress.steps_done()
    ));
    let summary = progress.summary();
    out.section("Verified gone", &summary.gone);
    let removal = progress.orphans.split_first().map(|(first, others)| {
        let command = app.flags().command("delete", first.subject.address.as_str());
        let others = others.iter().map(|it| format!(" {}", it.subject.address.quoted()));
        format!("To plan their removal: {command}{}", others.collect::<String>())
    });
    out.section("Left behind", summary.left_behind.iter().chain(&removal));
    out.section("New ids", summary.new_ids.lines());
    let stopped = summary
        .stopped
        .iter()
        .map(|it| format!("{}: {}: {}", it.step.summary, it.cause, it.reason));
    out.section("Stopped", progress.stop_reason.clone().into_iter().chain(stopped));
    out.section("Not started", summary.not_started.iter().map(|step| &step.summary));
    out.section("Backup", backup.exists().then(|| backup.display()));
    out.section("To see which version the edge serves", &summary.checks);
    out.section("For Terraform", App::hand_over(progress));
    let [resume, abandon] = ["resume", "abandon"].map(|verb| app.flags().command(verb, name));
    let next = match summary.next {
        Next::Nothing => vec![],
        Next::PlanAgain => vec![format!("Look at what changed, then plan again, and: {abandon}")],
        Next::Mend => {
            vec![format!("Mend the cause, then: {resume}"), format!("Or give it up: {abandon}")]
        }
        Next::Wait | Next::Resume => match progress.soak().filter(|_| progress.only_soaks()) {
            Some(soak) => vec![
                format!("When the soak is over, at {}: {resume}", text::moment(soak.due)),
                format!("Or bring it back: {}", app.flags().command("restore", name)),
            ],
            None => vec![resume],
        },
    };
    out.section("Next", next);
    out
}
