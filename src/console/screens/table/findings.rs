//! What is wrong, most severe first.

use ratatui::{style::Style, text::Span};

use super::Listing;
use crate::{
    console::{
        Fetch,
        focus::Target,
        screens::describe,
        store::Store,
        theme,
        view::View,
        widgets::{Heading, Page, words},
    },
    model::{Address, Cell, Finding},
};

pub struct Findings;

impl Listing for Findings {
    type Item = Finding;
    type Key = (Address, &'static str);

    const SORT: Option<usize> = None;

    fn title(&self) -> &'static str {
        View::Findings.title()
    }

    fn view(&self) -> Option<View> {
        Some(View::Findings)
    }

    fn needs(&self) -> Option<Fetch> {
        None
    }

    fn headings(&self, _: &Store) -> Vec<Heading> {
        vec![
            Heading::name("Severity", 0),
            Heading::name("Rule", 0),
            Heading::name("Name", 0),
            Heading::name("Where", 0),
            Heading::name("Address", 2),
            Heading::prose("Summary", 1),
        ]
    }

    fn revision(&self, store: &Store) -> u64 {
        store.findings_worker.results
    }

    fn items(&self, store: &Store) -> Vec<Finding> {
        store.findings.findings.clone()
    }

    fn key(finding: &Finding) -> Self::Key {
        (finding.address.clone(), finding.rule)
    }

    fn cell(&self, finding: &Finding, column: usize, _: &Store) -> Cell {
        match column {
            0 => Cell::text(finding.severity),
            1 => Cell::text(finding.rule),
            2 => Cell::text(&finding.name),
            3 => Cell::text(describe::place(&finding.address)),
            4 => Cell::text(&finding.address),
            _ => Cell::maybe(finding.evidence.first()),
        }
    }

    fn sort_key(&self, finding: &Finding, column: usize, store: &Store) -> Cell {
        match column {
            0 => Cell::Number(-(finding.severity as i64)),
            _ => words::sort_key(self.cell(finding, column, store)),
        }
    }

    fn style(&self, finding: &Finding, column: usize, _: &Store) -> Style {
        if column == 0 { theme::severity(finding.severity) } else { theme::PLAIN }
    }

    fn target(finding: &Finding) -> Option<Target> {
        Some(finding.into())
    }

    fn is_loading(&self, store: &Store) -> bool {
        store.is_first_scan()
    }

    fn is_stale(&self, _: &Finding, store: &Store) -> bool {
        !store.cool_downs.is_empty()
    }

    fn notes(&self, store: &Store) -> Vec<Span<'static>> {
        let mut notes =
            describe::notes(store.estate_health(|_| true), store.gaps_behind(None).len());
        if store.findings.hidden > 0 {
            let gap = if notes.is_empty() { "" } else { " · " };
            notes.insert(
                0,
                Span::styled(
                    format!("{} hidden as intended{gap}", store.findings.hidden),
                    theme::QUIET,
                ),
            );
        }
        notes
    }

    fn explain_emptiness(&self, store: &Store, page: &mut Page) {
        describe::no_findings(page, store);
        describe::gaps(page, &store.gaps_behind(None));
    }

    fn preview(&self, finding: &Finding, store: &Store, page: &mut Page) {
        page.heading(&finding.name);
        describe::summary(page, store, &finding.address);
        page.blank();
        describe::finding(page, finding, usize::MAX);
    }
}
