//! Asks what becomes of the runs that are under way.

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
    body: ScrollView<Exit>,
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
        vec![Command::Open.called("quit"), Command::Back.called("stay"), again]
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match (command, self.body.picked()) {
            (Command::Back, _) => cx.close(),
            (Command::Open, Some(exit)) => cx.emit(Effect::Exit(*exit)),
            // Ctrl-C twice is how people stop things.
            _ => cx.emit(Effect::Exit(Exit::Quit)),
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.popup(0).inside());
        for run in store.runs.iter().filter(|run| run.driver.is_some()) {
            let what = format!("{}, {} done", run.progress.plan.title(), run.progress.position());
            page.item(Span::styled("● ", theme::ACCENT), what, theme::STRONG);
        }
        page.blank();
        if !store.runs.is_driving() {
            page.text("Every run has ended meanwhile.", theme::PLAIN);
        } else if store.startup.is_demo {
            page.text("It ends with the demo. A real run can be left running.", theme::PLAIN);
        } else {
            let mut choice = |exit, label, meaning| {
                let label = Span::styled(format!("{label:<18}"), theme::STRONG);
                page.pick(exit, |page| page.item(label, meaning, theme::PLAIN));
            };
            choice(Exit::LeaveRunning, "Leave it running", "It goes on in a process of its own.");
            choice(Exit::Quit, "Pause it", "Only what the vendor has already taken goes on.");
        }
        self.pane = pane.popup(page.height());
        self.body.set(self.pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.pane, theme::WARN, &self.crumb(), Vec::new());
        self.body.draw(canvas);
    }
}
