//! Everything about one object.

use ratatui::text::Span;

use super::{describe, traffic_text};
use crate::{
    console::{
        Fetch,
        focus::{Focus, Target},
        keys::{Command, Offer},
        screen::Screen,
        store::{Health, Store},
        theme,
        widgets::{Canvas, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Address, Section, Subject},
};

pub struct Details {
    /// As it was asked for, which may be an activation's address.
    asked: Address,
    need: Fetch,
    name: String,
    body: ScrollView,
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

    fn write(&self, page: &mut Page, store: &Store) {
        let (address, looked_up) = (self.address(store), store.details.get(&self.asked.object()));
        if let Some(Err(error)) = looked_up {
            page.text(error, theme::BAD);
            if store.row(&address.object()).is_none() {
                return;
            }
            page.blank();
        }
        describe::summary(page, store, &address);
        let detail = store.detail(&self.asked.object());
        for field in detail.iter().flat_map(|detail| &detail.fields) {
            page.field(field.label, describe::value(store, &field.value), theme::PLAIN);
        }
        traffic_text::section(page, store, &address, detail.is_some());
        for finding in describe::findings_on(store, &address) {
            page.blank();
            describe::finding(page, finding, usize::MAX);
        }
        if let Some(row) = store.row(&address.object()) {
            if let Some(block) =
                (store.startup.import_block)(&Subject::new(address.clone(), &*row.name))
            {
                page.heading("No state owns it; to import it");
                block.iter().for_each(|line| page.text(line, theme::PLAIN));
            }
            describe::users(page, store, &address);
        }
        describe::uses(page, store, detail.iter().flat_map(|detail| &detail.uses));
        describe::gaps(page, &store.gaps_behind(self.needs()));
        detail.iter().flat_map(|detail| &detail.sections).for_each(|it| section(page, store, it));
    }
}

fn section(page: &mut Page, store: &Store, section: &Section) {
    page.heading(section.title);
    if section.rows.is_empty() {
        return page.text("None", theme::QUIET);
    }
    let headings =
        section.headings.iter().zip(0..).map(|(title, rank)| Heading::prose(title, rank));
    let cells = |row: &Vec<_>| row.iter().map(|cell| words::cell(cell, store.now).into()).collect();
    page.table(
        &headings.collect::<Vec<_>>(),
        section.rows.iter().map(|row| (None, cells(row))).collect(),
    );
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

    /// It is open already.
    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Open.offer().hinted_if(false)]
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
