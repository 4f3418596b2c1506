//! What a start without usable credentials shows.

use ratatui::text::Span;

use super::accounts;
use crate::{
    app::Account,
    console::{
        Effect, Exit, Message,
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
    body: ScrollView<Account>,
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
        let switch = self.body.picked().map(|_| Command::Open.called("use it"));
        switch.into_iter().chain([Command::Demo.offer()]).collect()
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        cx.emit(match self.body.picked() {
            Some(account) if command == Command::Open => {
                Effect::Switch(Box::new(account.flags.clone()))
            }
            _ => Effect::Exit(Exit::Demo),
        });
    }

    fn hear(&mut self, message: &Message, _: &mut Context) {
        if let Message::SwitchFailed(error) = message {
            self.error = Some(error.clone());
        }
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
        if !store.startup.accounts.is_empty() {
            page.heading("Choose an account");
            accounts::list(&mut page, &store.startup.accounts);
            page.blank();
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
