//! A screen of text that only scrolls.

use ratatui::text::Span;

use crate::console::{
    Fetch,
    keys::{Command, Offer},
    screen::Screen,
    store::Store,
    theme,
    widgets::{Canvas, Page, Pane, Scroll, ScrollView},
};

type Write = Box<dyn Fn(&mut Page, &Store)>;

pub struct Reader {
    title: &'static str,
    need: Option<Fetch>,
    write: Write,
    body: ScrollView,
}

impl Reader {
    /// `write` is called for every frame, so the text keeps up with the world.
    pub fn new(
        title: &'static str,
        need: Option<Fetch>,
        write: impl Fn(&mut Page, &Store) + 'static,
    ) -> Self {
        Self { title, need, write: Box::new(write), body: ScrollView::default() }
    }
}

impl Screen for Reader {
    fn crumb(&self) -> String {
        self.title.into()
    }

    fn needs(&self) -> Option<Fetch> {
        self.need.clone()
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Gaps.offer().hinted_if(false)]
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
