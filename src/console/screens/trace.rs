//! The chain behind a hostname or an object. Each object in it can be opened and acted on.

use ratatui::text::Span;

use super::describe;
use crate::{
    console::{
        Chore,
        actions::Focus,
        screen::Screen,
        theme,
        widgets::{Canvas, Page, Room, Scroll, Sheet},
        world::{Health, World},
    },
    model::{Branch, Origin, Soundness, Subject},
};

pub struct Chain {
    origin: Origin,
    /// One object can be in several places, so its place is part of the pick.
    sheet: Sheet<(String, Subject)>,
}

impl Chain {
    pub fn new(origin: Origin) -> Self {
        Self { origin, sheet: Sheet::default() }
    }
}

fn write<T>(page: &mut Page<T>, Branch { node, lead, below, .. }: &Branch) {
    let quiet = |lead: &String| Span::styled(lead.clone(), theme::QUIET);
    let style = match node.soundness {
        Soundness::Whole => theme::STRONG,
        Soundness::Unknown(_) => theme::WARN,
        Soundness::Broken(_) => theme::BAD,
    };
    page.item(quiet(lead), node.title(), style);
    node.trouble().into_iter().for_each(|trouble| page.item(quiet(below), trouble, style));
    node.facts.iter().for_each(|fact| page.item(quiet(below), fact, theme::QUIET));
}

impl Screen for Chain {
    fn crumb(&self) -> String {
        "Trace".into()
    }

    fn needs(&self) -> Option<Chore> {
        Some(Chore::Trace(self.origin.clone()))
    }

    fn focus(&self, _: &World) -> Option<Focus> {
        Some(Focus::on(self.sheet.picked()?.1.clone()))
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.sheet
    }

    fn lay_out(&mut self, world: &World, room: Room) {
        let mut page = Page::new(room.inside());
        match world.traces.get(&self.origin) {
            None => page.text("Following it…", theme::ACCENT),
            Some(Err(error)) => page.item(Span::styled("✗ ", theme::BAD), error, theme::BAD),
            Some(Ok(trace)) => {
                for branch in trace.branches() {
                    match branch.node.object.clone() {
                        Some(object) => page.pick((branch.lead.clone(), object), |page| write(page, &branch)),
                        None => write(&mut page, &branch),
                    }
                }
                describe::gaps(&mut page, &trace.gaps);
            }
        }
        self.sheet.set(room.inside(), page);
    }

    fn draw(&self, world: &World, canvas: &mut Canvas, room: Room) {
        let title = Span::styled(format!("Trace of {}", self.origin), theme::TITLE);
        canvas.pane(
            room,
            vec![title],
            describe::notes(Health::Current, world.gaps_behind(self.needs()).len()),
        );
        self.sheet.draw(canvas);
    }
}
