//! The first screen: what is wrong, what is unfinished, what there is, and what could be read.

use ratatui::text::Span;

use super::describe;
use crate::{
    console::{
        focus::{Focus, Target},
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        store::{Health, Store, Tally},
        theme,
        view::View,
        widgets::{Canvas, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Capability, RunId, Scope, Severity, text},
};

const RUNS_SHOWN: usize = 3;

#[derive(Default)]
pub struct Overview {
    body: ScrollView<Entry>,
}

#[derive(PartialEq)]
enum Entry {
    Finding(&'static str, Target),
    Run(RunId),
    View(View),
}

fn runs(page: &mut Page<Entry>, store: &Store) {
    let runs: Vec<_> = store.runs.iter().filter(|run| !run.progress.state.is_over()).collect();
    if runs.is_empty() {
        return;
    }
    page.heading(text::count(runs.len(), "unfinished run"));
    let rows = runs.iter().take(RUNS_SHOWN).map(|run| {
        let (_, state, style) = theme::run_standing(&run.progress, store.now);
        let started = run.progress.started.map(|at| words::ago(at, store.now)).unwrap_or_default();
        let cells = [run.progress.plan.title(), run.position(), started].map(Span::from);
        let cells = [Span::styled(state, style)].into_iter().chain(cells).collect();
        (Some(Entry::Run(run.progress.id.clone())), cells)
    });
    page.table(&[0, 0, 0, 1].map(|rank| Heading::prose("", rank)), rows.collect());
}

fn findings(page: &mut Page<Entry>, store: &Store, most: usize) {
    let findings = &store.findings.findings;
    let mut title = vec![Span::styled("Findings", theme::TITLE)];
    // With none, the line below says whether that is good news; three zeros would claim it.
    let severities = [Severity::Critical, Severity::Warning, Severity::Info];
    for severity in severities.into_iter().filter(|_| !findings.is_empty()) {
        let count = findings.iter().filter(|finding| finding.severity == severity).count();
        let style = if count == 0 { theme::QUIET } else { theme::severity(severity) };
        title.push(Span::styled(format!("  {count} {severity}"), style));
    }
    page.blank();
    page.line(title);
    if findings.is_empty() {
        return describe::no_findings(page, store);
    }
    let shown = if findings.len() > most { most.saturating_sub(1) } else { most };
    let rows = findings.iter().take(shown).map(|finding| {
        let cells = vec![
            Span::styled(finding.severity.to_string(), theme::severity(finding.severity)),
            finding.rule.into(),
            Span::styled(finding.name.clone(), theme::STRONG),
            describe::place(&finding.address).to_owned().into(),
            Span::styled(finding.evidence.first().cloned().unwrap_or_default(), theme::QUIET),
        ];
        (Some(Entry::Finding(finding.rule, finding.into())), cells)
    });
    page.table(&[0, 0, 0, 0, 1].map(|rank| Heading::prose("", rank)), rows.collect());
    if findings.len() > shown {
        let more = Span::styled(format!("and {} more…", findings.len() - shown), theme::QUIET);
        page.pick(Entry::View(View::Findings), |page| page.line(more));
    }
}

fn estate(page: &mut Page<Entry>, store: &Store) {
    let rows = store.startup.views().into_iter().filter_map(|view| {
        let View::Kind(kind) = view else { return None };
        let scope = Scope::all(kind);
        let is_known = !matches!(store.health(&scope), Health::Failed | Health::Denied);
        let count = |applies: bool, count: fn(&Tally) -> usize| {
            let tally = store
                .tallies
                .get(&scope)
                .filter(|it| applies && is_known && (it.read_at.is_some() || it.rows > 0));
            Span::from(tally.map_or("-".into(), |tally| count(tally).to_string()))
        };
        let (health, tone) = store.health(&scope).describe();
        let cached = store.cached(&scope).map(|cached| format!(" · {cached}")).unwrap_or_default();
        let cells = vec![
            kind.title.into(),
            count(true, |tally| tally.rows),
            count(kind.is(Capability::Networked), |tally| tally.live),
            count(kind.is(Capability::Networked), |tally| tally.in_flight.len()),
            Span::styled(format!("{health}{cached}"), theme::tone(tone)),
        ];
        Some((Some(Entry::View(view)), cells))
    });
    page.heading("Estate");
    page.table(
        &["Kind", "Total", "Live", "In flight", "Data"].map(|it| Heading::name(it, 0)),
        rows.collect(),
    );
}

fn sources(page: &mut Page<Entry>, store: &Store) {
    page.heading("Sources");
    let gaps = store.gaps_behind(None);
    for vendor in &store.startup.vendors {
        if vendor.sources.is_empty() {
            page.field(vendor.name, "off: no credentials", theme::QUIET);
        } else if !store.startup.vendors_in_use().any(|used| used.name == vendor.name) {
            page.field(
                vendor.name,
                "on standby: not contacted until you open its table",
                theme::QUIET,
            );
            continue;
        }
        for source in &vendor.sources {
            let (health, tone) = store.estate_health(|kind| kind.source == *source).describe();
            match gaps.iter().filter(|gap| gap.source == *source).count() {
                0 => page.field(source, health, theme::tone(tone)),
                count => {
                    let (gaps, key) = (text::count(count, "gap"), keys::name(Command::Gaps));
                    page.field(
                        source,
                        format!("{health}, with {gaps}; {key} says what is unknown"),
                        theme::WARN,
                    );
                }
            }
        }
    }
    for (vendor, fault) in
        store.identities.iter().filter_map(|(name, it)| Some((name, it.as_ref().err()?)))
    {
        page.field(vendor, fault, theme::BAD);
    }
}

impl Screen for Overview {
    fn crumb(&self) -> String {
        View::Overview.title().into()
    }

    fn view(&self) -> Option<View> {
        Some(View::Overview)
    }

    fn focus(&self, _: &Store) -> Option<Focus> {
        match self.body.picked()? {
            Entry::Finding(_, target) => Some(Focus::on(target.clone())),
            Entry::Run(id) => Some(Focus::Run(id.clone())),
            Entry::View(_) => None,
        }
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        Vec::from_iter(
            matches!(self.body.picked(), Some(Entry::View(_))).then(|| Command::Open.offer()),
        )
    }

    fn handle(&mut self, _: Command, cx: &mut Context) {
        if let Some(Entry::View(view)) = self.body.picked() {
            cx.show(*view);
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let area = pane.inside();
        let write = |most_findings| {
            let mut page = Page::new(area);
            runs(&mut page, store);
            findings(&mut page, store, most_findings);
            estate(&mut page, store);
            sources(&mut page, store);
            page
        };
        // The findings get whatever room the rest leaves.
        let page = write((usize::from(area.height) + 1).saturating_sub(write(1).height()).max(4));
        if self.body.is_touched {
            self.body.set(area, page);
        } else {
            self.body = ScrollView::of(area, page);
        }
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.pane(pane, vec![Span::styled(self.crumb(), theme::TITLE)], Vec::new());
        self.body.draw(canvas);
    }
}
