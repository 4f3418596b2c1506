//! The command line.

mod args;
mod background;
mod browse;
mod change;
mod changes;
mod demo;
mod display;
mod doctor;
mod follow;
mod json;
mod log;
mod output;
mod plan_text;
mod probes;
mod report;
mod runs;
mod search;
mod signals;
mod trace;
mod traffic;
mod waiting;

use std::{io::IsTerminal, path::Path, process::ExitCode};

pub use args::Cli;
use args::{Command, Operation};
use clap::{CommandFactory, Parser};
use output::{Format, Tabular, Text};

use crate::{
    app::{App, Environment},
    console::{self, Destination, Launch},
    model::{Error, Gap, Replacement, RunState, Terms, Verb},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done = 0,
    Error = 1,
    Usage = 2,
    Refused = 3,
    Unfinished = 4,
    Gaps = 5,
    Found = 6,
    NeedsPerson = 7,
}

impl Exit {
    fn of_answer(gaps: &[Gap]) -> Self {
        if gaps.is_empty() { Self::Done } else { Self::Gaps }
    }

    /// Prints the error.
    fn announcing(error: &Error) -> Self {
        let (label, exit) = match error {
            Error::Failed(_) => ("error", Self::Error),
            Error::Usage(_) => ("error", Self::Usage),
            Error::Refused(_) => ("refused, and nothing was changed", Self::Refused),
        };
        Text::of(format_args!("{label}: {error}")).warn();
        exit
    }

    fn of_run(state: RunState) -> Self {
        match state {
            RunState::Done | RunState::Abandoned => Self::Done,
            RunState::Running | RunState::Paused => Self::Unfinished,
            RunState::NeedsPerson => Self::NeedsPerson,
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match tokio::runtime::Runtime::new() {
        Ok(runtime) => {
            let outcome = runtime.block_on(run(cli));
            // Nothing still in the background is worth keeping the operator waiting for.
            runtime.shutdown_background();
            outcome
        }
        Err(why) => Err(Error::failed(format!("cannot start: {why}"))),
    };
    let exit = outcome.unwrap_or_else(|error| Exit::announcing(&error));
    ExitCode::from(exit as u8)
}

async fn run(cli: Cli) -> Result<Exit, Error> {
    let Cli { goto, command, json, flags } = cli;
    let format = if json { Format::Json } else { Format::Text };
    if let (Some(goto), Some(_)) = (&goto, &command) {
        return Err(Error::usage(format!(
            "`{goto}` cannot come before a command; see `unmoor --help`"
        )));
    }
    // A background process gets its flags from the process that starts it.
    if !matches!(command, Some(Command::RunInBackground { .. })) {
        log::start(&flags)?;
    }
    match command {
        None => {
            let environment = Environment::of_process();
            let launch =
                Launch { goto: goto.clone(), demo: false, flags: flags.clone(), environment };
            match open_console(launch).await? {
                Some(exit) => Ok(exit),
                None => demo::run(flags, goto, None, format).await,
            }
        }
        Some(Command::RunInBackground { .. }) => background::serve().await,
        Some(Command::Demo { goto, operation }) => demo::run(flags, goto, operation, format).await,
        Some(Command::Sandbox { dir, harsh }) => demo::serve(&dir, harsh).await,
        Some(Command::Operation(operation)) => {
            operate(&App::open(flags, Environment::of_process())?, operation, format).await
        }
        Some(Command::Man { dir }) => manual(dir.as_deref()).map(|()| Exit::Done),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "unmoor", &mut script);
            output::write(&script).map(|()| Exit::Done)
        }
    }
}

fn manual(dir: Option<&Path>) -> Result<(), Error> {
    let Some(dir) = dir else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command())
            .render(&mut page)
            .map_err(|why| Error::failed(why.to_string()))?;
        return output::write(&page);
    };
    let written =
        std::fs::create_dir_all(dir).and_then(|()| clap_mangen::generate_to(Cli::command(), dir));
    written.map_err(|why| {
        Error::failed(format!("cannot write to {}: {why}; name another folder", dir.display()))
    })
}

/// `None` if the operator took up the offer of the demo.
async fn open_console(launch: Launch) -> Result<Option<Exit>, Error> {
    let app = App::open(launch.flags.clone(), launch.environment.clone());
    if let Some(goto) = &launch.goto {
        let known = Destination::parse(App::CATALOG, goto);
        known
            .map_err(|why| Error::usage(format!("{why}. For the commands, see `unmoor --help`")))?;
    }
    // Keys then come from the controlling terminal.
    let is_piped_a_state = app.as_ref().is_ok_and(App::reads_standard_input);
    if !(std::io::stdin().is_terminal() || is_piped_a_state) || !std::io::stdout().is_terminal() {
        return Err(Error::usage("the console needs a terminal; for scripts, see `unmoor --help`"));
    }
    let exit = console::run(app, launch).await;
    Ok(match exit.map_err(|why| Error::failed(format!("{why:#}")))? {
        console::Exit::Quit | console::Exit::LeaveRunning => Some(Exit::Done),
        console::Exit::Signal | console::Exit::HangUp => Some(Exit::Error),
        console::Exit::Unfinished => Some(Exit::Unfinished),
        console::Exit::Demo => None,
    })
}

async fn operate(app: &App, operation: Operation, format: Format) -> Result<Exit, Error> {
    let plan = async |verb, addresses: Vec<String>, networks, to, planning| {
        change::plan(
            app,
            change::request(verb, &addresses, networks, to, &planning)?,
            &planning,
            format,
        )
        .await
    };
    let work = async {
        match operation {
            Operation::Doctor { deep, out } => doctor::run(app, deep, out, format).await,
            Operation::List { kind, parent, export } => {
                browse::list(app, &kind, parent.as_deref(), format.with(export.table)?).await
            }
            Operation::Show { address } => browse::show(app, &address, format).await,
            Operation::Trace { origin } => trace::run(app, &origin, format).await,
            Operation::Changes { origin, since, export } => {
                changes::run(app, origin.as_deref(), since, format.with(export.table)?).await
            }
            Operation::Findings { rules, fail_on, export } => {
                browse::findings(app, &rules, fail_on, format.with(export.table)?).await
            }
            Operation::Search { words, export } => {
                search::run(app, &words.join(" "), format.with(export.table)?).await
            }
            Operation::Traffic { origins, since, export } => {
                traffic::run(app, &origins, since, format.with(export.table)?).await
            }
            Operation::Prune { addresses, keep, planning } => {
                let mut request =
                    change::request(Verb::Prune, &addresses, Vec::new(), None, &planning)?;
                request.choices.keep = Some(keep);
                change::plan(app, request, &planning, format).await
            }
            Operation::Delete { addresses, planning } => {
                plan(Verb::Delete, addresses, Vec::new(), None, planning).await
            }
            Operation::Retire { hostnames, except, planning } => {
                change::retire(app, &hostnames, &except, &planning, format).await
            }
            Operation::Deactivate { addresses, network, planning } => {
                let networks = network.map(args::Networks::each).unwrap_or_default();
                plan(Verb::Deactivate, addresses, networks, None, planning).await
            }
            Operation::Rollback { address, network, to, planning } => {
                plan(Verb::Rollback, vec![address], Vec::from_iter(network), to, planning).await
            }
            Operation::Cancel { address, network, planning } => {
                plan(Verb::Cancel, vec![address], Vec::from_iter(network), None, planning).await
            }
            Operation::Replace { addresses, new_type, rdata, ttl, planning } => {
                let mut request =
                    change::request(Verb::Replace, &addresses, Vec::new(), None, &planning)?;
                request.choices.replacement =
                    Some(Replacement { r#type: new_type, values: rdata, ttl });
                change::plan(app, request, &planning, format).await
            }
            Operation::Restore { run, addresses, planning } => {
                change::restore(app, &run, &addresses, &planning, format).await
            }
            Operation::Check { plan } => browse::check(app, &plan, format).await,
            Operation::Prepare { plan, planning } => {
                change::propose(
                    app,
                    app.plan_preparation(&plan, &planning.choices()).await?,
                    &planning,
                    format,
                )
                .await
            }
            Operation::Report { run } => report::run(app, &run, format),
            Operation::Apply { plan, running } => change::apply(app, &plan, &running, format).await,
            Operation::Runs => runs::list(app, format),
            Operation::Resume { run, now, terms: flags, .. } => {
                let terms = Terms { ends_soak: now, ..flags.terms() };
                match run {
                    Some(run) => runs::resume(app, &run, terms, flags.place(), format).await,
                    None => runs::resume_due(app, &terms, flags.place(), format).await,
                }
            }
            Operation::Watch { run } => follow::watch(app, &run, format).await,
            Operation::Pause { run } => runs::pause(app, &run, format).await,
            Operation::Abandon { run, consent } => runs::abandon(app, &run, &consent, format).await,
        }
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        never = waiting::announce(app) => match never {},
    };
    waiting::erase();
    outcome
}
