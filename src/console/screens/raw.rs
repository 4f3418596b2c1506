//! The vendor's own replies about an object.

use ratatui::{layout::Rect, text::Span};

use crate::{
    console::{
        Fetch, Message,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Address, text},
};

pub struct Raw {
    address: Address,
    body: ScrollView,
    /// A document can be long, so it is laid out only when it or its area changes.
    laid_out_in: Option<Rect>,
}

impl Raw {
    pub fn new(address: Address) -> Self {
        Self { address, body: ScrollView::default(), laid_out_in: None }
    }

    fn json(&self, store: &Store) -> Option<String> {
        store.detail(&self.address).map(|detail| text::clean_json(&format!("{:#}", detail.raw)))
    }
}

fn write(page: &mut Page, line: &str) {
    let start = line.find("\": ").map_or(line.len() - line.trim_start().len(), |at| at + 3);
    let (key, value) = line.split_at(start);
    let style = if value.starts_with('"') { theme::GOOD } else { theme::PLAIN };
    if words::width(key) <= page.width / 2 {
        page.item(Span::styled(key.to_owned(), theme::ACCENT), value, style);
    } else {
        page.text(line, theme::PLAIN);
    }
}

impl Screen for Raw {
    fn crumb(&self) -> String {
        "Raw JSON".into()
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::LookUp(self.address.clone()))
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Copy.called("copy the JSON").ranked(7)]
    }

    fn handle(&mut self, _: Command, cx: &mut Context) {
        self.json(cx.store).into_iter().for_each(|json| cx.copy("the JSON", json));
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn hear(&mut self, message: &Message, _: &mut Context) {
        if matches!(message, Message::Detail(..)) {
            self.laid_out_in = None;
        }
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let area = pane.inside();
        if self.laid_out_in.replace(area) == Some(area) {
            return;
        }
        let mut page = Page::new(area);
        match (self.json(store), store.details.get(&self.address)) {
            (Some(json), _) => json.lines().for_each(|line| write(&mut page, line)),
            (None, Some(Err(error))) => page.text(words::sentence(error), theme::BAD),
            (None, _) => page.text("Loading…", theme::ACCENT),
        }
        self.body.set(area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        canvas.pane(
            pane,
            vec![Span::styled(format!("Raw JSON of {}", self.address), theme::TITLE)],
            Vec::new(),
        );
        self.body.draw(canvas);
    }
}
