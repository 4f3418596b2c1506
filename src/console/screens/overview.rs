//! The first screen: what is wrong, what changed in the last day, and what is under way.

use ratatui::text::Span;

use super::{change, describe};
use crate::{
    console::{
        Fetch,
        focus::{Focus, Target},
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        store::{Health, Run, Store},
        theme,
        view::View,
        widgets::{Canvas, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::{
        ACTIVATIONS, Capability, ChangeEntry, ChangeState, RunId, RunState, Severity, Sign,
        Subject, Tone, text,
    },
};

const RUNS_SHOWN: usize = 3;
/// The rows that each list gets, however small the screen.
const FEWEST_ROWS: usize = 3;

#[derive(Default)]
pub struct Overview {
    body: ScrollView<Entry>,
}

#[derive(PartialEq)]
enum Entry {
    Finding(&'static str, Target),
    Change(Box<ChangeEntry>),
    Busy(Subject),
    Run(RunId),
    View(View),
}

type Rows = Vec<(Option<Entry>, Vec<Span<'static>>)>;

/// How many of a list to show in so many rows, the last of which may have to count the rest.
fn fitting(all: usize, rows: usize) -> usize {
    if all > rows { rows.saturating_sub(1) } else { all }
}

fn more(page: &mut Page<Entry>, count: usize, view: View) {
    if count > 0 {
        let line = Span::styled(format!("and {count} more…"), theme::QUIET);
        page.pick(Entry::View(view), |page| page.line(line));
    }
}

fn run_row(store: &Store, run: &Run) -> (Option<Entry>, Vec<Span<'static>>) {
    let (_, state, style) = theme::run_standing(&run.progress, store.now);
    let started = run.progress.started.map(|at| words::ago(at, store.now)).unwrap_or_default();
    let cells = [run.progress.plan.title(), run.progress.position(), started].map(Span::from);
    let cells = [Span::styled(state, style)].into_iter().chain(cells).collect();
    (Some(Entry::Run(run.progress.id.clone())), cells)
}

/// They wait for a person, so they come before everything else.
fn stopped_runs(page: &mut Page<Entry>, store: &Store) {
    let is_stopped = |state: RunState| !state.is_over() && state != RunState::Running;
    let runs: Vec<_> = store.runs.iter().filter(|run| is_stopped(run.progress.state)).collect();
    if runs.is_empty() {
        return;
    }
    page.heading(text::count(runs.len(), "unfinished run"));
    let rows = runs.iter().take(RUNS_SHOWN).map(|run| run_row(store, run));
    page.table(&[0, 0, 0, 1].map(|rank| Heading::prose("", rank)), rows.collect());
}

fn findings(page: &mut Page<Entry>, store: &Store, most: usize) {
    let findings = &store.findings.findings;
    let mut title = vec![Span::styled("Findings", theme::TITLE)];
    // Hide the counts when there are no findings: three zeros would claim that all is well, and the
    // line below says whether that is known.
    let severities = [Severity::Critical, Severity::Warning, Severity::Info];
    for severity in severities.into_iter().filter(|_| !findings.is_empty()) {
        let count = findings.iter().filter(|finding| finding.severity == severity).count();
        let style = if count == 0 { theme::QUIET } else { theme::severity(severity) };
        title.push(Span::styled(format!("  {count} {severity}"), style));
    }
    if !findings.is_empty() && (!store.has_scanned() || store.are_findings_pending()) {
        title.push(Span::styled("  so far; still looking…", theme::ACCENT));
    }
    page.blank();
    page.line(title);
    if findings.is_empty() {
        return describe::no_findings(page, store);
    }
    let shown = fitting(findings.len(), most);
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
    more(page, findings.len() - shown, View::Findings);
}

/// What is in flight is under way, and has not changed anything yet.
fn changes(page: &mut Page<Entry>, store: &Store, most: usize) {
    let mut title = vec![Span::styled("Changed in the last day", theme::TITLE)];
    let read = store.fetches.ended(&Fetch::RecentChanges);
    title.extend(
        read.map(|at| Span::styled(format!("  read {}", words::ago(at, store.now)), theme::QUIET)),
    );
    let gaps = store.gaps_behind(Some(Fetch::RecentChanges)).len();
    if gaps > 0 {
        let key = keys::name(Command::Changes);
        title.push(Span::styled(format!("  {gaps} could not be read ({key})"), theme::WARN));
    }
    page.blank();
    page.line(title);
    match store.timelines.get(&Fetch::RecentChanges) {
        None => page.text("Looking…", theme::ACCENT),
        Some(Err(error)) => page.text(words::sentence(error), theme::WARN),
        Some(Ok(timeline)) => {
            let over = || timeline.changes.iter().filter(|it| it.state != ChangeState::InFlight);
            let all = over().count();
            if all == 0 {
                describe::no_changes(page, timeline);
            }
            change::table(page, store, over().take(fitting(all, most)), Entry::Change);
            more(page, all - fitting(all, most), View::Changes);
        }
    }
}

fn busy_rows(store: &Store) -> Rows {
    let running = store.runs.iter().filter(|run| run.progress.state == RunState::Running);
    let mut rows: Rows = running.map(|run| run_row(store, run)).collect();
    let mut add = |subject: Subject, what: String, place: &str, since: Option<_>| {
        let since = since.map(|at| words::ago(at, store.now)).unwrap_or_default();
        let cells = vec![
            Span::styled(what, theme::ACCENT),
            Span::styled(subject.name.clone(), theme::STRONG),
            place.to_owned().into(),
            since.into(),
        ];
        rows.push((Some(Entry::Busy(subject)), cells));
    };
    for scope in store.startup.estate().filter(|scope| {
        scope.kind.is(Capability::LongRunning) || scope.kind.is(Capability::Networked)
    }) {
        if *scope.kind == ACTIVATIONS {
            continue;
        }
        for row in store.inventory.tables(&scope).flat_map(|table| table.shown()) {
            for (network, presence) in row.presences() {
                if let Some(flight) = &presence.flight {
                    let subject = Subject::new(row.address.on(network), &*row.name);
                    add(subject, presence.to_string(), network.name(), flight.since);
                }
            }
            let is_leaving = row.signs().contains(&Sign::Leaving) && row.state.tone != Tone::Bad;
            if row.networks.is_none() && (row.state.tone == Tone::Busy || is_leaving) {
                add(row.subject(), row.state.label.to_string(), scope.kind.noun, None);
            }
        }
    }
    rows
}

fn under_way(page: &mut Page<Entry>, store: &Store, most: usize) {
    let mut rows = busy_rows(store);
    let (all, shown) = (rows.len(), fitting(rows.len(), most));
    page.heading("Under way");
    match all {
        0 if store.is_first_scan() => page.text("Looking…", theme::ACCENT),
        0 if store.gaps_behind(None).is_empty() => page.text("Nothing.", theme::QUIET),
        0 => page.text("Nothing in what could be read.", theme::QUIET),
        _ => {}
    }
    rows.truncate(shown);
    page.table(&[0, 0, 0, 1].map(|rank| Heading::prose("", rank)), rows);
    more(page, all - shown, View::Changes);
}

/// Only those that are not simply working.
fn sources(page: &mut Page<Entry>, store: &Store) {
    let mut troubles = Vec::new();
    for vendor in store.startup.vendors.iter().filter(|vendor| !vendor.sources.is_empty()) {
        if !store.startup.vendors_in_use().any(|used| used.name == vendor.name) {
            let standby = "on standby: not contacted until you open its table";
            troubles.push((vendor.name, standby.to_owned(), theme::QUIET));
            continue;
        }
        for source in &vendor.sources {
            let health = store.estate_health(|kind| kind.source == *source);
            let (word, tone) = health.describe();
            if health > Health::Loading {
                let mut scopes = store.startup.estate().filter(|it| it.kind.source == *source);
                let cached = scopes.find_map(|scope| store.cached(&scope));
                let words = [word.to_owned()].into_iter().chain(cached).collect::<Vec<_>>();
                troubles.push((source, words.join(" · "), theme::tone(tone)));
            }
        }
    }
    for vendor in &store.startup.vendors {
        troubles
            .extend(vendor.error.iter().map(|why| (vendor.name, words::advice(why), theme::BAD)));
    }
    for (vendor, identity) in &store.identities {
        troubles.extend(
            identity.as_ref().err().map(|fault| (*vendor, words::advice(fault), theme::BAD)),
        );
    }
    if !troubles.is_empty() {
        page.heading("Sources");
    }
    for (source, trouble, style) in troubles {
        page.field(source, trouble, style);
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
            Entry::Change(change) => Some(Focus::Change(change.clone())),
            Entry::Busy(subject) => Some(Focus::on(subject.clone())),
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
        let write = |most_findings, most| {
            let mut page = Page::new(area);
            stopped_runs(&mut page, store);
            findings(&mut page, store, most_findings);
            changes(&mut page, store, most);
            under_way(&mut page, store, (most * 2 / 3).max(FEWEST_ROWS));
            sources(&mut page, store);
            page
        };
        // The findings get whatever room the rest leaves.
        let height = usize::from(area.height);
        let most = (height / 4).max(FEWEST_ROWS);
        let page =
            write((height + 1).saturating_sub(write(1, most).height()).max(FEWEST_ROWS), most);
        self.body.set_from_the_top(area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.pane(pane, vec![Span::styled(self.crumb(), theme::TITLE)], Vec::new());
        self.body.draw(canvas);
    }
}
