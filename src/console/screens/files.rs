//! The files of one version.

use ratatui::{layout::Rect, text::Span};

use crate::{
    console::{
        Effect, Message, Ticket,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Error, FileText, Subject, VersionFile, text},
};

pub struct Files {
    object: Subject,
    version: String,
    ticket: Ticket,
    /// `None` while they are read.
    files: Option<Result<Vec<VersionFile>, Error>>,
    body: ScrollView,
    /// A bundle can be long, so it is laid out only when it or its area changes.
    laid_out_in: Option<Rect>,
}

impl Files {
    pub fn open(object: Subject, version: String, cx: &mut Context) {
        let mut screen = Self {
            object,
            version,
            ticket: Ticket::default(),
            files: None,
            body: ScrollView::default(),
            laid_out_in: None,
        };
        screen.handle(Command::Refresh, cx);
        cx.open(screen);
    }
}

fn write(page: &mut Page, file: &VersionFile) {
    page.heading(&file.name);
    match &file.content {
        FileText::Withheld(why) => page.text(format!("Not shown, since {why}."), theme::QUIET),
        FileText::Text(text) => {
            let digits = text.lines().count().to_string().len();
            for (line, number) in text.lines().zip(1..) {
                let lead = Span::styled(format!("{number:>digits$}  "), theme::QUIET);
                page.item(lead, line.replace('\t', "    "), theme::PLAIN);
            }
        }
    }
}

impl Screen for Files {
    fn crumb(&self) -> String {
        format!("Version {}", self.version)
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Refresh.offer()]
    }

    fn handle(&mut self, _: Command, cx: &mut Context) {
        self.ticket = cx.store.ticket();
        cx.emit(Effect::ReadFiles(self.ticket, self.object.address.clone(), self.version.clone()));
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn hear(&mut self, message: &Message, _: &mut Context) {
        if let Message::Files(ticket, files) = message
            && *ticket == self.ticket
        {
            self.files = Some(files.clone());
            self.laid_out_in = None;
        }
    }

    fn lay_out(&mut self, _: &Store, pane: Pane) {
        let area = pane.inside();
        if self.laid_out_in.replace(area) == Some(area) {
            return;
        }
        let mut page = Page::new(area);
        match &self.files {
            None => page.text("Loading…", theme::ACCENT),
            Some(Err(error)) => page.text(words::sentence(error), theme::BAD),
            Some(Ok(files)) => {
                for file in files {
                    write(&mut page, file);
                }
            }
        }
        self.body.set(area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        let title = format!("{} version {}", self.object.name, self.version);
        let count = self.files.iter().flatten().map(|files| text::count(files.len(), "file"));
        let notes = count.map(|count| Span::styled(count, theme::QUIET)).collect();
        canvas.pane(pane, vec![Span::styled(title, theme::TITLE)], notes);
        self.body.draw(canvas);
    }
}
