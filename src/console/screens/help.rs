//! Every key, from the key table.

use ratatui::text::Span;

use crate::console::{
    keys::{self, Command, Offer},
    screen::{Context, Screen},
    store::Store,
    theme,
    widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
};

#[derive(Default)]
pub struct Help {
    body: ScrollView,
}

impl Screen for Help {
    fn crumb(&self) -> String {
        "Keys".into()
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        let scroll = Command::Move(keys::Motion::Down).called("scroll").ranked(7);
        vec![Command::Back.called("close"), Command::Help.offer().hinted_if(false), scroll]
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match command {
            Command::Move(motion) => self.body.go(motion),
            _ => cx.close(),
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let area = pane.popup(usize::MAX).inside();
        let mut page = Page::new(area);
        let promise = match store.startup.is_read_only {
            true => "This console is read-only, so no key changes anything.",
            false => "Nothing changes until you have read its plan and typed the phrase.",
        };
        page.text(promise, theme::PLAIN);
        for group in keys::groups(store.startup.is_read_only) {
            page.heading(group.title);
            for binding in group.bindings {
                let keys =
                    binding.keys.iter().map(ToString::to_string).collect::<Vec<_>>().join("  ");
                page.item(
                    Span::styled(words::pad(&keys, 14), theme::STRONG),
                    binding.help,
                    theme::PLAIN,
                );
            }
        }
        page.heading("Views");
        for view in store.startup.views() {
            let key = String::from_iter(store.startup.key_of(view));
            page.item(
                Span::styled(words::pad(&key, 14), theme::STRONG),
                view.title(),
                theme::PLAIN,
            );
        }
        page.heading("Signs");
        for (sign, meaning) in [
            ("*", "Marked"),
            ("~", "Stale: not confirmed by the latest read"),
            ("!", "Something could not be read"),
        ] {
            page.item(Span::styled(words::pad(sign, 14), theme::STRONG), meaning, theme::PLAIN);
        }
        self.body.set(area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.popup(pane.popup(usize::MAX), theme::ACCENT, &self.crumb(), Vec::new());
        self.body.draw(canvas);
    }
}
