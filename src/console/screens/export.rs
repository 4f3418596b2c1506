//! Where a table's rows go, and in what form.

use crate::{
    console::{
        Effect,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Export, ExportFormat, text},
};

pub struct ExportDialog {
    table: Export,
    /// The file's name, without its extension.
    stem: String,
    body: ScrollView<(ExportFormat, Destination)>,
    pane: Pane,
}

#[derive(Clone, Copy, PartialEq)]
enum Destination {
    File,
    Clipboard,
}

impl ExportDialog {
    pub fn new(title: &str, table: Export, store: &Store) -> Self {
        let title = title.to_lowercase().replace(' ', "-");
        let stem = format!("unmoor-{title}-{}", store.now.strftime("%Y%m%d-%H%M%S"));
        Self { table, stem, body: ScrollView::default(), pane: Pane::default() }
    }

    fn file_name(&self, format: ExportFormat) -> String {
        match format {
            ExportFormat::Csv => format!("{}.csv", self.stem),
            ExportFormat::Markdown => format!("{}.md", self.stem),
        }
    }

    fn rows(&self) -> String {
        text::count(self.table.rows.len(), "row")
    }
}

impl Screen for ExportDialog {
    fn crumb(&self) -> String {
        format!("Export {}", self.rows())
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        vec![Command::Open.called("export"), Command::Back.called("cancel")]
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        cx.close();
        let (Command::Open, Some(&(format, destination))) = (command, self.body.picked()) else {
            return;
        };
        match (self.table.render(format), destination) {
            (Ok(text), Destination::File) => cx.emit(Effect::Save(self.file_name(format), text)),
            (Ok(text), Destination::Clipboard) => cx.copy(&self.rows(), text),
            (Err(error), _) => cx.store.alert = Some(words::sentence(error)),
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, _: &Store, pane: Pane) {
        let mut page = Page::new(pane.popup(0).inside());
        for destination in [Destination::File, Destination::Clipboard] {
            for (format, name) in [(ExportFormat::Csv, "CSV"), (ExportFormat::Markdown, "Markdown")]
            {
                let place = match destination {
                    Destination::File => format!("to ./{}", self.file_name(format)),
                    Destination::Clipboard => "to the clipboard".into(),
                };
                page.pick((format, destination), |page| page.field(name, place, theme::PLAIN));
            }
        }
        self.pane = pane.popup(page.height());
        self.body.set(self.pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.pane, theme::ACCENT, &self.crumb(), Vec::new());
        self.body.draw(canvas);
    }
}
