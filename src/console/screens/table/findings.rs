//! What is wrong, most severe first, with each object's findings together.

use ratatui::{style::Style, text::Span};

use super::Listing;
use crate::{
    app::App,
    console::{
        Fetch,
        focus::Target,
        screens::{describe, traffic_text},
        store::Store,
        theme,
        view::View,
        widgets::{Heading, Page, words},
    },
    model::{Address, Cell, Export, Finding, Reading, Traffic, magnitude},
};

pub struct Findings;

const HITS: usize = 4;
const LAST: usize = 5;
const ERRORS: usize = 6;

impl Listing for Findings {
    type Item = Finding;
    type Key = (Address, &'static str);

    const SORT: Option<usize> = None;
    const EXPORT_RANK: u8 = 5;
    const NAME: usize = 2;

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
            Heading::name("Hits", 0),
            Heading::name("Last", 2),
            Heading::name("Errors", 4),
            Heading::name("Age", 1),
            Heading::name("By", 3),
            Heading::name("Address", 6),
            Heading::prose("Summary", 5),
        ]
    }

    fn revision(&self, store: &Store) -> u64 {
        store.findings_worker.results
    }

    fn items(&self, store: &Store) -> Vec<Finding> {
        store.findings.by_object().into_iter().cloned().collect()
    }

    fn key(finding: &Finding) -> Self::Key {
        (finding.address.clone(), finding.rule)
    }

    fn cell(&self, finding: &Finding, column: usize, _: &Store) -> Cell {
        let traffic = finding.traffic.as_ref();
        match column {
            0 => Cell::text(finding.severity),
            1 => Cell::text(finding.rule),
            2 => Cell::text(&finding.name),
            3 => Cell::text(describe::place(&finding.address)),
            HITS => Cell::maybe(traffic.map(|traffic| match &traffic.reading {
                Reading::Seen(hits) => magnitude(hits.count),
                Reading::NoneReported => "none".into(),
                Reading::Unknown(_) => "?".into(),
            })),
            LAST => Cell::maybe(traffic.and_then(Traffic::last_hit)),
            ERRORS => Cell::maybe(traffic.and_then(|it| it.hits()?.errors).map(magnitude)),
            7 => Cell::time(finding.since),
            8 => Cell::maybe(finding.by.as_ref()),
            9 => Cell::text(&finding.address),
            _ => Cell::maybe(finding.evidence.first()),
        }
    }

    fn sort_key(&self, finding: &Finding, column: usize, store: &Store) -> Cell {
        let hits = finding.traffic.as_ref().and_then(Traffic::hits);
        let most_first =
            |count: Option<u64>| Cell::Number(0_i64.saturating_sub_unsigned(count.unwrap_or(0)));
        match column {
            0 => Cell::Number(-(finding.severity as i64)),
            HITS => most_first(hits.map(|hits| hits.count)),
            LAST => most_first(hits.map(|hits| hits.last_seen.as_second().unsigned_abs())),
            ERRORS => most_first(hits.and_then(|hits| hits.errors)),
            _ => words::sort_key(self.cell(finding, column, store)),
        }
    }

    fn style(&self, finding: &Finding, column: usize, _: &Store) -> Style {
        match (column, &finding.traffic) {
            (0, _) => theme::severity(finding.severity),
            (HITS..=ERRORS, Some(traffic)) => traffic_text::style(traffic),
            _ => theme::PLAIN,
        }
    }

    /// A cloudlet has no traffic of its own to put in a column.
    fn traffic(finding: &Finding) -> Option<Address> {
        Some(finding.address.clone()).filter(App::is_metered)
    }

    fn export(&self, findings: &[&Finding], store: &Store) -> Export {
        let owners = store.startup.owners.clone().unwrap_or_default();
        App::export_findings(findings.iter().copied(), &owners)
    }

    fn target(finding: &Finding) -> Option<Target> {
        Some(finding.into())
    }

    fn is_loading(&self, store: &Store) -> bool {
        store.is_first_scan() || store.are_findings_pending()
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
        describe::finding(page, store, finding, usize::MAX);
        traffic_text::section(page, store, &finding.address, false);
        page.heading(&finding.name);
        describe::summary(page, store, &finding.address);
    }
}
