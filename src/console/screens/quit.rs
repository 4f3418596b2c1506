//! Asks before quitting while a run is under way.

use ratatui::text::Span;

use crate::console::{
    Effect, Exit,
    keys::{Command, Offer},
    screen::{Context, Screen},
    store::Store,
    theme,
    widgets::{Canvas, Page, Pane, Scroll, ScrollView},
};

#[derive(Default)]
pub struct Quit {
    body: ScrollView,
    pane: Pane,
}

impl Screen for Quit {
    fn crumb(&self) -> String {
        "Quit with a run under way?".into()
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        let again = Command::Quit.offer().hinted_if(false);
        vec![Command::Open.called("pause and quit"), Command::Back.called("stay"), again]
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        if command == Command::Back { cx.close() } else { cx.emit(Effect::Exit(Exit::Quit)) }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.popup(0).inside());
        for run in store.runs.iter().filter(|run| run.driver.is_some()) {
            let what = format!("{}, {} done", run.progress.plan.title(), run.position());
            page.item(Span::styled("● ", theme::ACCENT), what, theme::STRONG);
        }
        page.blank();
        let meaning = match store.runs.is_driving() {
            true => {
                "Quitting pauses it. What the vendor has already taken goes on there; the rest waits until you resume."
            }
            false => "Every run has ended meanwhile.",
        };
        page.text(meaning, theme::PLAIN);
        self.pane = pane.popup(page.height());
        self.body.set(self.pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.pane, theme::WARN, &self.crumb(), Vec::new());
        self.body.draw(canvas);
    }
}
