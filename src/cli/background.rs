//! Both ends of `--background`.

use std::{io, sync::Once};

use super::{Exit, Format, Text, log, output, signals};
use crate::{
    app::{App, Environment, Handoff, Prepared, handoff_reply},
    model::{Error, Event, terminal},
};

/// Hands the run over, and prints its id or its first event.
pub async fn start(app: &App, run: Prepared, format: Format) -> Result<Exit, Error> {
    let name = app.name_of(&run);
    let [watch, pause, resume] =
        ["watch", "pause", "resume"].map(|verb| app.flags().command(verb, &name));
    let first = match app.send_to_background(run).await {
        Ok(first) => first,
        Err(why) => {
            let mut said = Text::of(format_args!("error: {why}"));
            said.line(format_args!("It is paused. To go on in this terminal: {resume}"));
            said.warn();
            return Ok(Exit::Unfinished);
        }
    };
    // The run is under way, so the exit code must not depend on whether this can be printed.
    match format {
        Format::Text => drop(Text::of(&first.run).print()),
        Format::Json => drop(output::print_json(&serde_json::json!(first).to_string())),
    }
    let mut said = Text::of("It goes on in the background.");
    said.line(format_args!("  To follow it: {watch}"));
    said.line(format_args!("  To pause it:  {pause}"));
    said.warn();
    Ok(Exit::Done)
}

fn reply(reply: Result<Option<&Event>, &Error>) {
    output::print_json(&handoff_reply(reply)).ok();
}

fn next_line() -> Result<String, Error> {
    let line = io::stdin().lines().next().and_then(Result::ok);
    line.ok_or_else(|| Error::usage("unmoor starts this command itself; see `--background`"))
}

/// The background process.
pub async fn serve() -> Result<Exit, Error> {
    // A session of its own has no terminal to lose.
    rustix::process::setsid().ok();
    terminal::lose();
    take_over().await.inspect_err(|error| reply(Err(error)))
}

async fn take_over() -> Result<Exit, Error> {
    let interrupt = signals::interrupt()?;
    // The parser's message could quote a login.
    let handoff: Handoff = serde_json::from_str(&next_line()?).map_err(|_| {
        Error::failed("unmoor has been replaced by another release; start it again")
    })?;
    log::start(&handoff.flags)?;
    let app = App::open(handoff.flags.clone(), Environment::of_process())?;
    app.check_handoff(&handoff).await?;
    reply(Ok(None));
    next_line()?;

    let run = app.take_over(&handoff).await?;
    let first = Once::new();
    let hear = |event: &Event| first.call_once(|| reply(Ok(Some(event))));
    let progress = run.drive(&interrupt, &hear).await?;
    // The log has any failure.
    app.notify(&progress).await.ok();
    Ok(Exit::of_run(progress.state))
}
