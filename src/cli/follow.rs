//! Follows a run to its end, whether this process drives it or another does.

use std::{path::Path, time::Duration};

use super::{
    Exit, Format, Text,
    args::Place,
    background,
    display::{self, Display},
    signals,
};
use crate::{
    app::{App, Prepared},
    model::{Error, Event, Next, Progress, RunState, text},
};

const JOURNAL_POLL: Duration = Duration::from_millis(200);

pub async fn run(app: &App, run: Prepared, place: Place, format: Format) -> Result<Exit, Error> {
    super::waiting::retire();
    if place == Place::Background && app.environment().is_isolated() {
        Text::of("The demo leaves no process behind, so this run stays in the foreground.").warn();
    } else if place == Place::Background {
        return background::start(app, run, format).await;
    }
    let (interrupt, name) = (signals::interrupt()?, app.name_of(&run));
    let (display, backup) = (Display::new(run.progress().clone(), format), run.backup_dir());
    let was_over = run.progress().state.is_over();
    let hear = |event: &Event| display.hear(event);
    let progress = tokio::select! {
        ended = run.drive(&interrupt, &hear) => ended?,
        never = display.animate() => match never {},
    };
    display.finish();
    if !interrupt.is_cancelled() {
        display::ring(&progress);
    }
    let exit = conclude(app, &progress, &name, &backup, format);
    if !was_over {
        notify(app, &progress).await;
    }
    Ok(exit)
}

pub async fn notify(app: &App, run: &Progress) {
    if let Err(why) = app.notify(run).await {
        Text::of(format_args!("warning: {why}")).warn();
    }
}

/// `watch`. It only reads, so an interrupt leaves the run alone.
pub async fn watch(app: &App, run: &str, format: Format) -> Result<Exit, Error> {
    super::waiting::retire();
    let (name, backup) = app.locate(run)?;
    let (mut follower, mut events) = app.follow(run)?;
    let (id, plan) = (follower.progress().id.clone(), follower.progress().plan.clone());
    let display = Display::new(Progress::new(id, plan), format);
    let interrupt = signals::interrupt()?;
    let follow = async {
        loop {
            for event in &events {
                display.hear(event);
            }
            if follower.progress().state != RunState::Running {
                return Ok::<_, Error>(follower.into_progress());
            }
            tokio::time::sleep(JOURNAL_POLL).await;
            events = follower.poll()?.unwrap_or_default();
        }
    };
    let ended = tokio::select! {
        ended = interrupt.run_until_cancelled(follow) => ended.transpose()?,
        never = display.animate() => match never {},
    };
    display.finish();
    let Some(progress) = ended else {
        let pause = app.flags().command("pause", &name);
        Text::of(format_args!("The run goes on. To pause it: {pause}")).warn();
        return Ok(Exit::Unfinished);
    };
    display::ring(&progress);
    Ok(conclude(app, &progress, &name, &backup, format))
}

fn conclude(app: &App, progress: &Progress, name: &str, backup: &Path, format: Format) -> Exit {
    let summary = summary(app, progress, name, backup);
    match format {
        // The run has happened, so its exit code must not depend on whether this can be printed.
        Format::Text => drop(summary.print()),
        Format::Json => summary.warn(),
    }
    Exit::of_run(progress.state)
}

fn summary(app: &App, progress: &Progress, name: &str, backup: &Path) -> Text {
    let mut out = Text::of("");
    out.line(format_args!(
        "Run {}: {}, {} done.",
        progress.id,
        progress.state,
        progress.position()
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
