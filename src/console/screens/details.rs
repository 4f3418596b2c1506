//! Everything about one object.

use ratatui::text::Span;

use super::describe;
use crate::{
    console::{
        Chore,
        actions::{Focus, Target},
        keys::{Command, Offer},
        screen::Screen,
        theme,
        widgets::{Canvas, Heading, Page, Room, Scroll, Sheet, words},
        world::{Health, World},
    },
    model::{Address, Section, Subject},
};

pub struct Details {
    /// As it was asked for, which may be an activation's address.
    asked: Address,
    need: Chore,
    name: String,
    sheet: Sheet,
}

impl Details {
    pub fn of(address: Address) -> Self {
        let (need, name) = (Chore::LookUp(address.object()), address.to_string());
        Self { asked: address, need, name, sheet: Sheet::default() }
    }

    /// For an address in which a name may stand for the id.
    pub fn typed(address: Address) -> Self {
        Self { need: Chore::Find(address.object()), ..Self::of(address) }
    }

    /// With the id, once that is known.
    fn address(&self, world: &World) -> Address {
        match (world.detail(&self.asked.object()), self.asked.as_activation()) {
            (None, _) => self.asked.clone(),
            (Some(detail), None) => detail.row.address.clone(),
            (Some(detail), Some((_, network))) => detail.row.address.on(network),
        }
    }

    fn write(&self, page: &mut Page, world: &World) {
        let (address, looked_up) = (self.address(world), world.details.get(&self.asked.object()));
        if let Some(Err(error)) = looked_up {
            page.text(error, theme::BAD);
            if world.row(&address.object()).is_none() {
                return;
            }
            page.blank();
        }
        describe::summary(page, world, &address);
        let detail = world.detail(&self.asked.object());
        for field in detail.iter().flat_map(|detail| &detail.fields) {
            page.field(field.label, describe::value(world, &field.value), theme::PLAIN);
        }
        for finding in describe::findings_on(world, &address) {
            page.blank();
            describe::finding(page, finding, usize::MAX);
        }
        if let Some(row) = world.row(&address.object()) {
            if let Some(block) =
                (world.facts.import_block)(&Subject::new(address.clone(), &*row.name))
            {
                page.heading("No state owns it; to import it");
                block.iter().for_each(|line| page.text(line, theme::PLAIN));
            }
            describe::users(page, world, &address);
        }
        describe::uses(page, world, detail.iter().flat_map(|detail| &detail.uses));
        describe::gaps(page, &world.gaps_behind(self.needs()));
        detail.iter().flat_map(|detail| &detail.sections).for_each(|it| section(page, world, it));
    }
}

fn section(page: &mut Page, world: &World, section: &Section) {
    page.heading(section.title);
    if section.rows.is_empty() {
        return page.text("None", theme::QUIET);
    }
    let headings =
        section.headings.iter().zip(0..).map(|(title, rank)| Heading::prose(title, rank));
    let cells = |row: &Vec<_>| row.iter().map(|cell| words::cell(cell, world.now).into()).collect();
    page.table(
        &headings.collect::<Vec<_>>(),
        section.rows.iter().map(|row| (None, cells(row))).collect(),
    );
}

impl Screen for Details {
    fn crumb(&self) -> String {
        self.name.clone()
    }

    fn needs(&self) -> Option<Chore> {
        Some(self.need.clone())
    }

    fn focus(&self, world: &World) -> Option<Focus> {
        let address = self.address(world);
        let name = &*world.row(&address.object())?.name;
        let findings = world.findings.findings.iter().filter(|finding| finding.address == address);
        let remedy = findings.filter_map(|finding| finding.remedy.clone()).next();
        Some(Focus::on(Target { subject: Subject::new(address, name), remedy }))
    }

    /// It is open already.
    fn offers(&self, _: &World) -> Vec<Offer> {
        vec![Command::Open.offer().hinted_if(false)]
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.sheet
    }

    fn lay_out(&mut self, world: &World, room: Room) {
        self.name = describe::name(world, &self.address(world));
        let mut page = Page::new(room.inside());
        self.write(&mut page, world);
        self.sheet.set(room.inside(), page);
    }

    fn draw(&self, world: &World, canvas: &mut Canvas, room: Room) {
        let noun = world.facts.catalog.kind_of(&self.asked.object()).map_or("", |kind| kind.noun);
        let title = vec![
            format!("{} ", words::sentence(noun)).into(),
            Span::styled(self.crumb(), theme::TITLE),
        ];
        let health =
            if world.chores.is_running(&self.need) { Health::Loading } else { Health::Current };
        canvas.pane(room, title, describe::notes(health, world.gaps_behind(self.needs()).len()));
        self.sheet.draw(canvas);
    }
}
