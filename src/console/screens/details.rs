//! Everything about one object.

use ratatui::text::Span;

use super::{Files, actions, describe, traffic_text};
use crate::{
    console::{
        Fetch,
        focus::{Focus, Target},
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::{Health, Store},
        theme,
        widgets::{Canvas, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Address, Cell, Section, SectionRole, Subject},
};

/// More rows than this would push the findings and the users out of reach.
const LEADING_ROWS: usize = 12;

pub struct Details {
    /// As it was asked for, which may be an activation's address.
    asked: Address,
    need: Fetch,
    name: String,
    /// The picks are versions.
    body: ScrollView<String>,
}

impl Details {
    pub fn of(address: Address) -> Self {
        let (need, name) = (Fetch::LookUp(address.object()), address.to_string());
        Self { asked: address, need, name, body: ScrollView::default() }
    }

    /// For an address in which a name may stand for the id.
    pub fn typed(address: Address) -> Self {
        Self { need: Fetch::Find(address.object()), ..Self::of(address) }
    }

    /// With the id, once that is known.
    fn address(&self, store: &Store) -> Address {
        match (store.detail(&self.asked.object()), self.asked.as_activation()) {
            (None, _) => self.asked.clone(),
            (Some(detail), None) => detail.row.address.clone(),
            (Some(detail), Some((_, network))) => detail.row.address.on(network),
        }
    }

    fn write(&self, page: &mut Page<String>, store: &Store) {
        let (address, looked_up) = (self.address(store), store.details.get(&self.asked.object()));
        if let Some(Err(error)) = looked_up {
            page.text(words::sentence(error), theme::BAD);
            if store.row(&address.object()).is_none() {
                return;
            }
            page.blank();
        }
        describe::summary(page, store, &address);
        let detail = store.detail(&self.asked.object());
        let sections = detail.map_or(&[][..], |detail| &detail.sections);
        let leading = sections.iter().filter(|it| it.role != SectionRole::Other);
        let leading = leading.min_by_key(|section| section.role);
        if let Some(leading) = leading {
            let (rows, rest) = leading.rows.split_at(leading.rows.len().min(LEADING_ROWS));
            page.heading(leading.title);
            write_rows(page, store, leading, rows);
            if !rest.is_empty() {
                page.text(format!("and {} more, further down", rest.len()), theme::QUIET);
            }
            page.blank();
        }
        for field in detail.iter().flat_map(|detail| &detail.fields) {
            page.field(field.label, describe::value(store, &field.value), theme::PLAIN);
        }
        traffic_text::section(page, store, &address, detail.is_some());
        for finding in describe::findings_on(store, &address) {
            page.blank();
            describe::finding(page, store, finding, usize::MAX);
        }
        if let Some(row) = store.row(&address.object()) {
            if let Some(block) =
                (store.startup.import_block)(&Subject::new(address.clone(), &*row.name))
            {
                page.heading("No state owns it; to import it");
                block.iter().for_each(|line| page.text(line, theme::PLAIN));
            }
            describe::users(page, store, &address);
            describe::method(page, store, &address);
        }
        describe::uses(page, store, detail.iter().flat_map(|detail| &detail.uses));
        describe::gaps(page, &store.gaps_behind(self.needs()));
        for section in sections {
            if Some(section) != leading {
                page.heading(section.title);
                write_rows(page, store, section, &section.rows);
            } else if let Some(rest @ [_, ..]) = section.rows.get(LEADING_ROWS..) {
                page.heading(format!("{}, continued", section.title));
                write_rows(page, store, section, rest);
            }
        }
    }

    /// The object and the version whose files Enter shows.
    fn version(&self, store: &Store) -> Option<(Address, String)> {
        let object = self.address(store).object();
        let picked = self.body.picked().map(|version| (object.clone(), version.clone()));
        picked.or_else(|| actions::as_version(&object, store.startup.catalog))
    }
}

fn write_rows(page: &mut Page<String>, store: &Store, section: &Section, rows: &[Vec<Cell>]) {
    if rows.is_empty() {
        return page.text("None", theme::QUIET);
    }
    if section.role == SectionRole::Rules {
        for row in rows {
            write_rule(page, section.headings, row);
        }
        return;
    }
    let headings =
        section.headings.iter().zip(0..).map(|(title, rank)| Heading::prose(title, rank));
    let line = |row: &Vec<Cell>| {
        let version = row.first().filter(|_| section.role == SectionRole::Versions);
        let cells = row.iter().map(|cell| words::cell(cell, store.now).into());
        (version.map(Cell::to_string), cells.collect())
    };
    page.table(&headings.collect::<Vec<_>>(), rows.iter().map(line).collect());
}

/// Wrapped, since a column would cut off what a rule matches or does.
fn write_rule(page: &mut Page<String>, headings: &[&str], cells: &[Cell]) {
    let parts = headings.iter().zip(cells).filter(|(_, cell)| **cell != Cell::Empty);
    let parts: Vec<_> =
        parts.map(|(title, cell)| format!("{} {cell}", title.to_lowercase())).collect();
    page.item(Span::styled("· ", theme::QUIET), parts.join(" · "), theme::PLAIN);
}

impl Screen for Details {
    fn crumb(&self) -> String {
        self.name.clone()
    }

    fn needs(&self) -> Option<Fetch> {
        Some(self.need.clone())
    }

    fn traffic(&self, store: &Store) -> Vec<Address> {
        Vec::from_iter(store.detail(&self.asked.object()).map(|_| self.address(store)))
    }

    fn focus(&self, store: &Store) -> Option<Focus> {
        let address = self.address(store);
        let name = &*store.row(&address.object())?.name;
        let findings = store.findings.findings.iter().filter(|finding| finding.address == address);
        let remedy = findings.filter_map(|finding| finding.remedy.clone()).next();
        Some(Focus::on(Target { subject: Subject::new(address, name), remedy }))
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        vec![Command::Open.called("files").hinted_if(self.version(store).is_some())]
    }

    fn handle(&mut self, _: Command, cx: &mut Context) {
        if let Some((object, version)) = self.version(cx.store) {
            let name = describe::name(cx.store, &object);
            Files::open(Subject::new(object, name), version, cx);
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        self.name = describe::name(store, &self.address(store));
        let mut page = Page::new(pane.inside());
        self.write(&mut page, store);
        self.body.set(pane.inside(), page);
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let noun = store.startup.catalog.kind_of(&self.asked.object()).map_or("", |kind| kind.noun);
        let title = vec![
            format!("{} ", words::sentence(noun)).into(),
            Span::styled(self.crumb(), theme::TITLE),
        ];
        let health =
            if store.fetches.is_running(&self.need) { Health::Loading } else { Health::Current };
        canvas.pane(pane, title, describe::notes(health, store.gaps_behind(self.needs()).len()));
        self.body.draw(canvas);
    }
}
