//! What a start without usable credentials shows.

use ratatui::text::Span;

use crate::{
    console::{
        Effect, Exit,
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::Error,
};

pub struct Setup {
    /// Why the settings could not be loaded at all.
    error: Option<Error>,
    body: ScrollView,
}

impl Setup {
    pub fn new(error: Option<Error>) -> Self {
        Self { error, body: ScrollView::default() }
    }
}

impl Screen for Setup {
    fn crumb(&self) -> String {
        "Take things off the edge safely".into()
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Demo.offer()]
    }

    fn handle(&mut self, _: Command, cx: &mut Context) {
        cx.emit(Effect::Exit(Exit::Demo));
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.inside());
        let vendors = &store.startup.vendors;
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
        for kind in &store.startup.standby {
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
        self.body.set(pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.pane(pane, vec![Span::styled("Set-up", theme::TITLE)], Vec::new());
        self.body.draw(canvas);
    }
}
