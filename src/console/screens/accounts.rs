//! The profiles, sections and switch keys, of which Enter takes one.

use ratatui::text::Span;

use crate::{
    app::{Account, AccountSource},
    console::{
        Effect, Fetch, Message,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::Error,
};

#[derive(Default)]
pub struct Accounts {
    /// Why the last switch came to nothing.
    refusal: Option<Error>,
    body: ScrollView<Account>,
    pane: Pane,
}

pub fn list<'a>(page: &mut Page<Account>, accounts: impl IntoIterator<Item = &'a Account>) {
    let row = |account: &Account| {
        let source = match account.source {
            AccountSource::Profile => "profile",
            AccountSource::Section => ".edgerc section",
            AccountSource::SwitchKey => "switch key",
        };
        let cells = vec![
            Span::styled(source, theme::QUIET),
            Span::styled(account.name.clone(), theme::STRONG),
            Span::styled(if account.is_current { "in use" } else { "" }, theme::GOOD),
            account.note.clone().into(),
        ];
        (Some(account.clone()), cells)
    };
    page.table(&[Heading::prose("", 0); 4], accounts.into_iter().map(row).collect());
}

impl Screen for Accounts {
    fn crumb(&self) -> String {
        "Switch to another account".into()
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::SwitchKeys)
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Open.called("switch"), Command::Back.called("close")]
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match (command, self.body.picked()) {
            (Command::Open, Some(account)) => {
                cx.emit(Effect::Switch(Box::new(account.flags.clone())))
            }
            _ => cx.close(),
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn hear(&mut self, message: &Message, _: &mut Context) {
        if let Message::SwitchFailed(error) = message {
            self.refusal = Some(error.clone());
        }
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.popup(0).inside());
        if let Some(refusal) = &self.refusal {
            page.item(Span::styled("✗ ", theme::BAD), words::sentence(refusal), theme::PLAIN);
            page.blank();
        }
        let keys = store.switch_keys.iter().flatten().flatten();
        list(&mut page, store.startup.accounts.iter().chain(keys));
        page.blank();
        match &store.switch_keys {
            None => page.text("Asking for the switch keys…", theme::ACCENT),
            Some(Err(why)) => {
                let said = format!("The switch keys could not be read: {}", words::advice(why));
                page.text(said, theme::QUIET)
            }
            Some(Ok(_)) => {}
        }
        page.text("Rows and marks stay behind. A run goes on where it began.", theme::QUIET);
        self.pane = pane.popup(page.height());
        self.body.set(self.pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.pane, theme::ACCENT, &self.crumb(), Vec::new());
        self.body.draw(canvas);
    }
}
