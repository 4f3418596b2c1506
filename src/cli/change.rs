//! The commands that change things: plan, show the plan, ask, run.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
};

use super::{
    Exit, Format, Text,
    args::{Consent, Planning, Running},
    follow, output, plan_text,
};
use crate::{
    app::{self, App, Freshness, Prepared},
    model::{Address, Choices, Error, Network, Origin, Plan, Request, Subject, Verb, text},
};

pub fn request(
    verb: Verb,
    addresses: &[String],
    networks: Vec<Network>,
    to_version: Option<String>,
    planning: &Planning,
) -> Result<Request, Error> {
    let targets = parse(addresses)?;
    Ok(Request { verb, targets, networks, choices: Choices { to_version, ..planning.choices() } })
}

pub async fn plan(
    app: &App,
    request: Request,
    planning: &Planning,
    format: Format,
) -> Result<Exit, Error> {
    super::browse::owners(app)?;
    propose(app, app.plan(&request).await?, planning, format).await
}

pub async fn restore(
    app: &App,
    run: &str,
    addresses: &[String],
    planning: &Planning,
    format: Format,
) -> Result<Exit, Error> {
    let choices = Choices { run: Some(run.into()), ..planning.choices() };
    plan(
        app,
        Request { verb: Verb::Restore, targets: parse(addresses)?, networks: Vec::new(), choices },
        planning,
        format,
    )
    .await
}

pub async fn retire(
    app: &App,
    hostnames: &[String],
    except: &[String],
    planning: &Planning,
    format: Format,
) -> Result<Exit, Error> {
    let target = |typed: &String| {
        Ok(match Origin::parse(App::CATALOG, typed)? {
            Origin::Hostname(name) => Subject::hostname(&name).address,
            Origin::Address(address) => address,
        })
    };
    let targets = hostnames.iter().map(target).collect::<Result<_, Error>>()?;
    let choices = Choices { except: parse(except)?.into_iter().collect(), ..planning.choices() };
    let request = Request { verb: Verb::Retire, targets, networks: Vec::new(), choices };
    plan(app, request, planning, format).await
}

fn parse(addresses: &[String]) -> Result<Vec<Address>, Error> {
    addresses.iter().map(|address| App::CATALOG.parse(address)).collect()
}

pub async fn propose(
    app: &App,
    mut plan: Plan,
    planning: &Planning,
    format: Format,
) -> Result<Exit, Error> {
    plan.accept(&planning.running.terms.terms().accepted);
    if let Some(soak) = planning.running.soak {
        plan.soak_for(soak)?;
    }
    let Some(path) = &planning.out else {
        return carry_out(app, &plan, &planning.running, Freshness::JustPlanned, format).await;
    };
    app::save_plan(&plan, path)?;
    let exit = stop_at(&plan, format);
    Text::of(format_args!(
        "Saved. To run it: {}",
        app.flags().command("apply", &path.to_string_lossy())
    ))
    .warn();
    exit
}

pub async fn apply(
    app: &App,
    path: &Path,
    running: &Running,
    format: Format,
) -> Result<Exit, Error> {
    let mut plan = app::load_plan(path)?;
    app.adopt(&mut plan);
    plan.accept(&running.terms.terms().accepted);
    plan.hold_before = running.hold_before.or(plan.hold_before);
    if let Some(soak) = running.soak.or(plan.soak()) {
        plan.soak_for(soak)?;
    }
    plan.reason = running.reason.clone().filter(|reason| !reason.trim().is_empty()).or(plan.reason);
    carry_out(app, &plan, running, Freshness::Aged, format).await
}

async fn carry_out(
    app: &App,
    plan: &Plan,
    running: &Running,
    age: Freshness,
    format: Format,
) -> Result<Exit, Error> {
    if running.dry_run {
        if age == Freshness::Aged && plan.is_clear() {
            app.recheck(plan, &running.terms.terms())
                .await
                .inspect_err(|_| drop(print(plan, format)))?;
        }
        return stop_at(plan, format);
    }
    match format {
        Format::Text => plan_text::render(plan).print()?,
        Format::Json if running.consent.yes => {}
        Format::Json => plan_text::render(plan).warn(),
    }
    match start(app, plan, running, age).await {
        Ok(run) => follow::run(app, run, running.terms.place(), format).await,
        Err(refusal @ Error::Refused(_)) if format == Format::Json => {
            print(plan, format).and(Err(refusal))
        }
        Err(error) => Err(error),
    }
}

async fn start(
    app: &App,
    plan: &Plan,
    running: &Running,
    mut age: Freshness,
) -> Result<Prepared, Error> {
    app.admit(plan)?;
    if !plan.steps.is_empty() {
        confirm(&running.consent, &plan.phrase(), plan.changes_production())?;
        if !running.consent.yes {
            age = Freshness::Aged;
        }
    }
    app.start(plan, running.terms.terms(), age).await
}

/// Prints the plan, and exits as a real run would if it were confirmed.
fn stop_at(plan: &Plan, format: Format) -> Result<Exit, Error> {
    print(plan, format)?;
    plan.check_clear().map(|()| Exit::Done)
}

fn print(plan: &Plan, format: Format) -> Result<(), Error> {
    match format {
        Format::Text => plan_text::render(plan).print(),
        Format::Json => output::print_json(&format!("{:#}", app::plan_document(plan))),
    }
}

/// The typed phrase, or the flags that stand for it.
pub fn confirm(consent: &Consent, phrase: &str, changes_production: bool) -> Result<(), Error> {
    if consent.yes {
        if changes_production && !consent.allow_production {
            return Err(Error::refused(
                "this changes production; add --allow-production beside --yes",
            ));
        }
        return Ok(());
    }
    if !io::stdin().is_terminal() {
        let flags = if changes_production { "--yes --allow-production" } else { "--yes" };
        return Err(Error::refused(format!("there is no terminal to confirm on; add {flags}")));
    }
    let warning = if changes_production { "This changes PRODUCTION. " } else { "" };
    write!(io::stderr(), "{warning}Type `{}` to go on: ", text::clean(phrase)).ok();
    let mut typed = String::new();
    match io::stdin().read_line(&mut typed) {
        Ok(_) if typed.trim() == phrase => Ok(()),
        _ => Err(Error::refused(format!("that was not `{phrase}`"))),
    }
}
