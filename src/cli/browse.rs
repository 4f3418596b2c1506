//! `list`, `show`, `findings` and `check`.

use serde_json::json;

use std::{path::Path, sync::Arc};

use super::{Exit, Format, Tabular, Text, json};
use crate::{
    app::{App, Depth},
    model::{
        Cell, Dependents, Error, Finding, Findings, Owners, Row, Scope, Severity, Shows, text,
    },
};

/// What the states own, after a word on any that looks wrong.
pub fn owners(app: &App) -> Result<Arc<Owners>, Error> {
    let owners = app.owners()?;
    owners.warnings.iter().for_each(|warning| Text::of(format_args!("warning: {warning}")).warn());
    Ok(owners)
}

pub async fn list(
    app: &App,
    kind: &str,
    parent: Option<&str>,
    output: Tabular,
) -> Result<Exit, Error> {
    let kind = App::CATALOG.named(kind)?;
    let owners = owners(app)?;
    let scope = match parent {
        Some(parent) => app.scope_under(kind, &App::CATALOG.parse(parent)?).await?,
        None => Scope::all(kind),
    };
    let inventory = app.inventory(std::slice::from_ref(&scope), Depth::Rows).await?;
    let (mut rows, mut gaps) = (inventory.rows(&scope), inventory.gaps(&scope));
    rows.sort_by(|a, b| (&a.name, &a.address).cmp(&(&b.name, &b.address)));
    if let Some(parent) = &scope.parent {
        gaps.retain(|gap| {
            gap.about
                .as_ref()
                .is_none_or(|about| about == parent || about.prefix() != parent.prefix())
        });
    }

    let (mut items, mut text) = (Vec::new(), Text::default());
    if output.format == Format::Json {
        items.extend(rows.iter().map(|row| json::item(kind, row, &owners)));
    } else if rows.is_empty() {
        text.line(format_args!(
            "No {}{}",
            kind.title,
            if gaps.is_empty() { "." } else { " could be read." }
        ));
    } else {
        // Users take a sweep of the estate, which `show` and `findings` make.
        let is_shown = |shows| !matches!(shows, Shows::Users | Shows::Address | Shows::ActivatedBy);
        let columns: Vec<_> = kind
            .columns
            .iter()
            .filter(|column| is_shown(column.shows) && column.rank <= 1)
            .collect();
        let headings = ["ADDRESS".into()]
            .into_iter()
            .chain(columns.iter().map(|column| column.title.to_uppercase()));
        let headings = headings.chain(app.has_states().then(|| "OWNER".into()));
        let line = |row: &Row| {
            let cells = columns.iter().map(|column| column.value(row, None).to_string());
            let owner = app.has_states().then(|| owners.cell(&row.address).to_string());
            [row.address.to_string()].into_iter().chain(cells).chain(owner).collect()
        };
        text.table(
            "",
            [headings.collect()].into_iter().chain(rows.iter().map(|row| line(row))).collect(),
        );
    }
    let table = || App::export_rows(kind, rows.iter().map(AsRef::as_ref), &inventory, &owners);
    output.answer(table, json!({ "items": items }), &text, &gaps)?;
    Ok(Exit::of_answer(&gaps))
}

pub async fn show(app: &App, address: &str, format: Format) -> Result<Exit, Error> {
    let owners = owners(app)?;
    let shown = app.show(&App::CATALOG.parse(address)?).await?;
    let (detail, gaps) = (&shown.detail, shown.gaps());
    let kind = App::CATALOG.kind_of(&detail.row.address)?;

    let mut text = Text::of(format_args!("{}: {}", kind.noun, detail.row.subject()));
    let mut fields = vec![vec!["State".to_owned(), detail.row.state.label.to_string()]];
    if let Some(soak) = app.soaking().get(&detail.row.address) {
        let said = format!("{}, in run {}", soak.describe(jiff::Timestamp::now()), soak.run);
        fields.push(vec!["Soaking".to_owned(), said]);
    }
    for (network, presence) in detail.row.presences() {
        let flight = presence
            .flight
            .as_ref()
            .map(|flight| format!(" ({})", flight.status))
            .unwrap_or_default();
        fields.push(vec![format!("On {network}"), format!("{presence}{flight}")]);
    }
    fields.extend(
        detail.fields.iter().map(|field| vec![field.label.to_owned(), field.value.to_string()]),
    );
    text.table("", fields);
    let mut users: Vec<_> = shown.used_by.iter().map(|reference| reference.holder()).collect();
    match (users.is_empty(), shown.usage_gaps.is_empty()) {
        (true, true) if kind.dependents == Dependents::Unknowable => {
            users.push("cannot be seen from here".into())
        }
        (true, true) => users.push("nothing".into()),
        (_, false) => users.push("unknown: there are gaps".into()),
        (false, true) => {}
    }
    text.section("Used by", users);
    text.section("Terraform owners", owners.of(&detail.row.address));
    text.section(
        "No state owns it; to import it",
        app.import_block(&detail.row.subject()).into_iter().flatten(),
    );
    text.section(
        "Uses",
        detail
            .uses
            .iter()
            .map(|used| format!("{}, {}{}, {}", used.to, used.whose(), used.via, used.hold)),
    );
    for section in detail.sections.iter().filter(|section| !section.rows.is_empty()) {
        let headings = section.headings.iter().map(|heading| heading.to_uppercase()).collect();
        let rows = section.rows.iter().map(|cells| cells.iter().map(Cell::to_string).collect());
        text.table(section.title, [headings].into_iter().chain(rows).collect());
    }
    format.answer(json::shown(kind, &shown, &owners), &text, &gaps)?;
    Ok(Exit::of_answer(&gaps))
}

pub async fn findings(
    app: &App,
    rules: &[String],
    fail_on: Option<Severity>,
    output: Tabular,
) -> Result<Exit, Error> {
    let owners = owners(app)?;
    let mut found = app.findings(rules).await?;
    if output.export.is_some() {
        app.complete_traffic(&mut found).await?;
    }
    let json =
        json!({ "findings": found.findings, "hidden": found.hidden, "notices": notices(&found) });
    let table = || App::export_findings(found.by_object(), &owners);
    output.answer(table, json, &findings_text(app, &found, "finding"), &found.gaps)?;
    let fails =
        fail_on.is_some_and(|limit| found.findings.iter().any(|finding| finding.severity >= limit));
    Ok(if fails { Exit::Found } else { Exit::of_answer(&found.gaps) })
}

pub async fn check(app: &App, plan: &Path, format: Format) -> Result<Exit, Error> {
    let checked = app.check(plan).await?;
    let found = &checked.hazards;
    let mut text = findings_text(app, found, "hazard");
    if let Some(line) = checked.unchecked_line() {
        text.line(line);
    }
    let json = json!({ "findings": found.findings, "hidden": found.hidden, "unchecked": checked.unchecked, "notices": notices(found) });
    format.answer(json, &text, &found.gaps)?;
    if checked.can_prepare && format == Format::Text {
        let command = app.flags().command("prepare", &plan.to_string_lossy());
        Text::of(format_args!("To plan what clears the way: {command}")).warn();
    }
    Ok(if found.findings.is_empty() { Exit::of_answer(&found.gaps) } else { Exit::Found })
}

fn notices(found: &Findings) -> Vec<&str> {
    found.optional_gaps.iter().map(|gap| gap.reason.as_str()).collect()
}

fn findings_text(app: &App, found: &Findings, noun: &str) -> Text {
    let mut text = Text::default();
    for finding in found.by_object() {
        describe(app, finding, &mut text);
    }
    let mut summary = text::count(found.findings.len(), noun);
    if found.hidden > 0 {
        summary += &format!(", and {} hidden as intended", found.hidden);
    }
    if !found.gaps.is_empty() {
        summary += &format!("; {} may be withholding more", text::count(found.gaps.len(), "gap"));
    }
    text.line(format_args!("{summary}."));
    for gap in &found.optional_gaps {
        text.line(format_args!("Not checked: {}", gap.reason));
    }
    text
}

fn describe(app: &App, finding: &Finding, text: &mut Text) {
    let Finding { severity, rule, address, name, .. } = finding;
    text.line(format_args!("{severity}  {rule}  {address}  {name}"));
    finding.evidence.iter().for_each(|line| text.line(format_args!("    {line}")));
    if let Some(traffic) = &finding.traffic {
        text.line(format_args!("    Traffic: {traffic}"));
    }
    if let Some(remedy) = &finding.remedy {
        let command = app.flags().command(&remedy.action.to_string(), remedy.address.as_str());
        text.line(format_args!("    Remedy: {command}"));
    }
    text.line("");
}
