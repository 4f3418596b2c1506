//! Shows a run: events for a script, live lines for a terminal, plain lines for a log.

use std::{
    collections::HashMap,
    convert::Infallible,
    io::{self, IsTerminal},
    sync::Mutex,
    time::Duration,
};

use crossterm::{execute, style::Print, terminal::SetTitle};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;

use super::{Format, Text, output};
use crate::model::{
    Event, EventKind, Gauge, Progress, Step, StepId, StepProgress, StepState, terminal::Lender,
    text,
};

const TICK: Duration = Duration::from_millis(250);
/// More running steps than this would push each other off the screen.
const LIVE_STEPS: usize = 8;
const BAR: usize = 16;

pub struct Display {
    format: Format,
    bars: MultiProgress,
    state: Mutex<State>,
}

struct State {
    progress: Progress,
    /// The one without a step is the whole run's.
    lines: HashMap<Option<StepId>, ProgressBar>,
}

impl Display {
    pub fn new(progress: Progress, format: Format) -> Self {
        Self {
            format,
            bars: MultiProgress::with_draw_target(Self::target(format)),
            state: Mutex::new(State { progress, lines: HashMap::new() }),
        }
    }

    fn target(format: Format) -> ProgressDrawTarget {
        match format {
            Format::Text => ProgressDrawTarget::stderr(),
            Format::Json => ProgressDrawTarget::hidden(),
        }
    }

    /// Keeps the live lines moving, and takes them away while a login prompts.
    pub async fn animate(&self) -> Infallible {
        let mut lender = Lender::register();
        loop {
            self.redraw();
            if let Ok(loan) = tokio::time::timeout(TICK, lender.next()).await {
                self.bars.clear().ok();
                self.bars.set_draw_target(ProgressDrawTarget::hidden());
                loan.grant().await;
                self.bars.set_draw_target(Self::target(self.format));
            }
        }
    }

    pub fn hear(&self, event: &Event) {
        let Ok(mut state) = self.state.lock() else { return };
        state.progress.apply(event);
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
        let line = state.progress.describe(event).filter(|_| self.bars.is_hidden() || !is_small);
        if let Some(line) = line {
            let line = Text::of(format_args!("{} {line}", event.at.strftime("%H:%M:%S")));
            // Not `suspend`, which panics once the terminal is gone.
            self.bars.clear().ok();
            line.warn();
            drop(state);
            self.redraw();
        }
    }

    fn redraw(&self) {
        let Some(mut state) = self.state.lock().ok().filter(|_| !self.bars.is_hidden()) else {
            return;
        };
        let State { progress, lines } = &mut *state;
        let now = Timestamp::now();
        let mut whole = progress.position();
        whole.extend(progress.estimate(now).map(|estimate| format!(", {estimate} left")));
        let under_way = progress.steps().filter(|(_, it)| it.is_under_way()).take(LIVE_STEPS);
        let steps = under_way.map(|(step, it)| (Some(step.id.clone()), live_line(step, it, now)));
        let wanted: Vec<_> = [(None, [whole, String::new()])].into_iter().chain(steps).collect();
        for (_, line) in lines.extract_if(|id, _| wanted.iter().all(|(it, _)| it != id)) {
            line.finish_and_clear();
        }
        for (id, [title, detail]) in wanted {
            let template =
                if id.is_some() { "{spinner} {prefix}\n  {wide_msg}" } else { "{prefix}" };
            let line = lines.entry(id).or_insert_with(|| {
                let style = ProgressStyle::with_template(template);
                let style = style.unwrap_or(ProgressStyle::default_spinner());
                self.bars.add(ProgressBar::new_spinner().with_style(style))
            });
            line.set_prefix(text::clean(&title).into_owned());
            line.set_message(text::clean(&detail).into_owned());
            line.tick();
        }
    }

    /// Takes the live lines away.
    pub fn finish(self) {
        self.bars.clear().ok();
        self.bars.set_draw_target(ProgressDrawTarget::hidden());
    }
}

/// The step, and how it stands.
fn live_line(step: &Step, progress: &StepProgress, now: Timestamp) -> [String; 2] {
    let mut said = match Gauge::of(step, progress, now) {
        Some(gauge) => format!("{} {gauge}", gauge.bar(BAR)),
        None => text::span(text::elapsed(progress.started.unwrap_or(now), now)),
    };
    if let StepState::Waiting(wait) = &progress.state {
        said += &format!(" · {} ({})", wait.status, wait.subject);
        said.extend(progress.next_poll.map(|due| due.strftime(", next poll %H:%M:%S").to_string()));
    }
    [step.summary.clone(), said]
}

/// Rings the terminal's bell, and puts the outcome in its title.
pub fn ring(run: &Progress) {
    if io::stderr().is_terminal() {
        execute!(io::stderr(), SetTitle(text::clean(&run.headline())), Print('\x07')).ok();
    }
}
