//! A screen of text that only scrolls.

use ratatui::text::Span;

use super::change;
use crate::console::{
    Effect, Fetch, Message,
    keys::{Command, Offer},
    screen::{Context, Screen},
    store::Store,
    theme,
    widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
};
use crate::model::{ChangeEntry, RunId};

type Write = Box<dyn Fn(&mut Page, &Store)>;

pub struct Reader {
    title: &'static str,
    need: Option<Fetch>,
    write: Write,
    /// The run whose report it is.
    run: Option<RunId>,
    /// The change that it describes.
    change: Option<ChangeEntry>,
    body: ScrollView,
}

impl Reader {
    /// `write` is called for every frame, so the text keeps up with the store.
    pub fn new(
        title: &'static str,
        need: Option<Fetch>,
        write: impl Fn(&mut Page, &Store) + 'static,
    ) -> Self {
        Self {
            title,
            need,
            write: Box::new(write),
            run: None,
            change: None,
            body: ScrollView::default(),
        }
    }

    pub fn reporting(self, run: RunId) -> Self {
        Self { run: Some(run), ..self }
    }

    pub fn showing(self, change: ChangeEntry) -> Self {
        Self { change: Some(change), ..self }
    }
}

impl Screen for Reader {
    fn crumb(&self) -> String {
        self.title.into()
    }

    fn needs(&self) -> Option<Fetch> {
        self.need.clone()
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        let copy = self.run.iter().map(|_| Command::Copy.called("copy as Markdown").ranked(2));
        let way_back = self.change.iter().map(|it| change::way_back(store, it));
        copy.chain(way_back).chain([Command::Gaps.offer().hinted_if(false)]).collect()
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        if let (Command::Copy, Some(run)) = (command, &self.run) {
            cx.emit(Effect::Report(run.clone()));
        }
        if let (Command::Rollback, Some(shown)) = (command, &self.change) {
            change::perform(command, shown, cx);
        }
    }

    fn hear(&mut self, message: &Message, cx: &mut Context) {
        match message {
            Message::Report(run, _) if Some(run) != self.run.as_ref() => {}
            Message::Report(_, Ok(markdown)) => cx.copy("the report", markdown.clone()),
            Message::Report(_, Err(error)) => cx.store.notify(words::sentence(error)),
            _ => {}
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.inside());
        (self.write)(&mut page, store);
        self.body.set(pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.pane(pane, vec![Span::styled(self.title, theme::TITLE)], Vec::new());
        self.body.draw(canvas);
    }
}
