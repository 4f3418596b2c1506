//! `doctor`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{
    Exit, Format, Text,
    probes::{self, Report},
};
use crate::{
    app::{App, Examined},
    model::{Check, Error, Fault, Gap},
};

pub async fn run(
    app: &App,
    deep: bool,
    out: Option<PathBuf>,
    format: Format,
) -> Result<Exit, Error> {
    let report = out.map(Report::open).transpose()?;
    let diagnosis = app.doctor().await;
    let mut text = Text::default();
    let config = diagnosis.config_file.as_ref().map(|path| path.display().to_string());
    let mode = if app.is_read_only() { "read-only" } else { "changes allowed" };
    text.table(
        "",
        vec![
            vec!["Configuration".into(), config.clone().unwrap_or("none".into())],
            vec!["Profile".into(), format!("{}, {mode}", app.profile_name().unwrap_or("none"))],
            vec!["Runs".into(), diagnosis.state_dir.display().to_string()],
        ],
    );
    let (mut vendors, mut gaps) = (Vec::new(), Vec::new());
    let (mut works, mut is_broken) = (false, false);
    for (vendor, examined) in &diagnosis.vendors {
        let (rows, item) = describe(vendor, examined);
        text.table(vendor, rows);
        vendors.push(item);
        match examined {
            Examined::Off(_) | Examined::Standby(_) => {}
            Examined::Broken(_) => is_broken = true,
            Examined::On { checks, .. } => {
                let mut checks = checks.clone();
                checks.retain(|check| !App::CATALOG.is_optional(check.source));
                let answers =
                    checks.iter().any(|check| !matches!(check.result, Err(Fault::Failed(_))));
                works |= answers;
                is_broken |= !answers;
                let gap = |check: &Check| {
                    Some(Gap::new(
                        check.source,
                        check.source,
                        "It cannot be read",
                        check.result.as_ref().err()?,
                    ))
                };
                gaps.extend(checks.iter().filter_map(gap));
            }
        }
    }
    text.section("Warnings", &diagnosis.warnings);
    let mut document = json!({
        "config": config,
        "profile": app.profile_name(),
        "read_only": app.is_read_only(),
        "state_dir": diagnosis.state_dir.display().to_string(),
        "vendors": vendors,
        "warnings": diagnosis.warnings,
    });
    let probes = if deep { app.probe(&diagnosis).await } else { Vec::new() };
    if deep {
        probes::describe(&probes, &mut text);
        document["probes"] = json!(probes);
    }
    // The text has every gap in its place already.
    format.answer(document, &text, if format == Format::Json { &gaps } else { &[] })?;
    if let Some(report) = report {
        report.save(&probes)?;
    }
    Ok(if is_broken || !works { Exit::Error } else { Exit::of_answer(&gaps) })
}

fn describe(vendor: &str, examined: &Examined) -> (Vec<Vec<String>>, Value) {
    let row = |label: &str, value: &str| vec![label.to_owned(), value.to_owned()];
    match examined {
        Examined::Off(how) => (
            vec![row("off", &format!("no credentials; {how}"))],
            json!({ "vendor": vendor, "status": "off", "detail": how }),
        ),
        Examined::Standby(origin) => (
            vec![row("standby", origin)],
            json!({ "vendor": vendor, "status": "standby", "detail": origin }),
        ),
        Examined::Broken(why) => (
            vec![row("BROKEN", why)],
            json!({ "vendor": vendor, "status": "broken", "detail": why }),
        ),
        Examined::On { origin, identity, checks } => {
            let account = identity.as_ref().and_then(|identity| identity.account.as_deref());
            let endpoint = identity.as_ref().map(|identity| identity.endpoint.as_str());
            let mut rows = vec![
                row("credentials", origin),
                row("account", account.or(endpoint).unwrap_or("unknown")),
            ];
            let mut sources = Vec::new();
            for check in checks {
                let (status, detail) = match &check.result {
                    Ok(detail) => ("ok", detail),
                    Err(Fault::Denied(why)) => ("denied", why),
                    Err(Fault::Failed(why) | Fault::Disputed(why) | Fault::Damaged(why)) => {
                        ("failed", why)
                    }
                };
                rows.push(row(check.source, &format!("{status}: {detail}")));
                sources.push(json!({ "source": check.source, "status": status, "detail": detail }));
            }
            (
                rows,
                json!({ "vendor": vendor, "status": "on", "origin": origin, "account": account, "sources": sources }),
            )
        }
    }
}
