//! What a start without usable credentials shows.

use ratatui::text::Span;

use crate::{
    console::{
        Effect, Exit,
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        theme,
        widgets::{Canvas, Page, Room, Scroll, Sheet, words},
        world::World,
    },
    model::Error,
};

pub struct Setup {
    /// Why the settings could not be loaded at all.
    error: Option<Error>,
    sheet: Sheet,
}

impl Setup {
    pub fn new(error: Option<Error>) -> Self {
        Self { error, sheet: Sheet::default() }
    }
}

impl Screen for Setup {
    fn crumb(&self) -> String {
        "Take things off the edge safely".into()
    }

    fn offers(&self, _: &World) -> Vec<Offer> {
        vec![Command::Demo.offer()]
    }

    fn handle(&mut self, _: Command, cx: &mut Context) {
        cx.emit(Effect::Exit(Exit::Demo));
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.sheet
    }

    fn lay_out(&mut self, world: &World, room: Room) {
        let mut page = Page::new(room.inside());
        let vendors = &world.facts.vendors;
        let errors: Vec<_> =
            self.error.iter().chain(vendors.iter().filter_map(|it| it.error.as_ref())).collect();
        page.heading(if errors.is_empty() {
            "There are no credentials yet"
        } else {
            "Something needs mending"
        });
        for error in errors {
            page.item(Span::styled("✗ ", theme::BAD), words::sentence(error), theme::PLAIN);
        }
        for (name, advice) in
            vendors.iter().filter_map(|vendor| Some((vendor.name, vendor.advice?)))
        {
            page.field(name, words::sentence(advice), theme::PLAIN);
        }
        for kind in &world.facts.standby {
            let how = format!(
                "Credentials were found, and may lead anywhere. To use them: unmoor {}",
                kind.name
            );
            page.field(kind.source, how, theme::PLAIN);
        }
        page.heading("Then");
        page.item(
            "unmoor doctor        ",
            "checks the credentials and what they may read",
            theme::QUIET,
        );
        page.item(
            "unmoor --read-only   ",
            "has a first look, and can change nothing",
            theme::QUIET,
        );
        page.heading("Or look around first");
        let demo = "for the demo: an invented company on a private sandbox. It needs no credentials and touches nothing real.";
        page.text(format!("Press {} {demo}", keys::name(Command::Demo)), theme::PLAIN);
        self.sheet.set(room.inside(), page);
    }

    fn draw(&self, _: &World, canvas: &mut Canvas, room: Room) {
        canvas.pane(room, vec![Span::styled("Set-up", theme::TITLE)], Vec::new());
        self.sheet.draw(canvas);
    }
}
