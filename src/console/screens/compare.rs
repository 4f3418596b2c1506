//! What differs between two versions of an object, and the choice of which two.

use ratatui::{layout::Rect, text::Span};

use super::change;
use crate::{
    console::{
        Effect, Message, Ticket,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::Store,
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::{ChangeEntry, ChangedLine, Comparison, Edition, Error, Subject, text},
};

pub struct Compare {
    object: Subject,
    /// `None` is the usual pair.
    chosen: Option<[String; 2]>,
    /// The change that it shows, until other versions are chosen.
    change: Option<ChangeEntry>,
    ticket: Ticket,
    /// `None` while it is read.
    compared: Option<Result<Box<Comparison>, Error>>,
    /// Kept from the last comparison, so that other versions can be chosen after one fails.
    versions: Vec<Edition>,
    picking: Option<Picking>,
    body: ScrollView<String>,
    /// A diff can be long, so it is laid out only when it or its area changes.
    laid_out_in: Option<Rect>,
}

enum Picking {
    Old,
    NewAfter(String),
}

impl Compare {
    pub fn open(object: Subject, cx: &mut Context) {
        Self::open_at(object, None, cx);
    }

    /// With a change, it compares what was live before and after.
    pub fn open_at(object: Subject, change: Option<&ChangeEntry>, cx: &mut Context) {
        let mut screen = Self {
            object,
            chosen: change.and_then(|it| Some([it.from.clone()?, it.to.clone()?])),
            change: change.cloned(),
            ticket: Ticket::default(),
            compared: None,
            versions: Vec::new(),
            picking: None,
            body: ScrollView::default(),
            laid_out_in: None,
        };
        screen.ask(cx);
        cx.open(screen);
    }

    fn ask(&mut self, cx: &mut Context) {
        (self.ticket, self.compared) = (cx.store.ticket(), None);
        cx.emit(Effect::Compare(self.ticket, self.object.address.clone(), self.chosen.clone()));
    }

    fn comparison(&self) -> Option<&Comparison> {
        self.compared.as_ref()?.as_deref().ok()
    }

    fn write_choice(&self, page: &mut Page<String>, picking: &Picking) {
        let old = match picking {
            Picking::Old => None,
            Picking::NewAfter(old) => Some(old),
        };
        page.heading(old.map_or("Compare which version…".into(), |old| {
            format!("Compare version {old} with…")
        }));
        for edition in self.versions.iter().rev().filter(|edition| Some(&edition.version) != old) {
            page.pick(edition.version.clone(), |page| page.text(label(edition), theme::PLAIN));
        }
    }
}

fn label(Edition { version, live_on }: &Edition) -> String {
    match live_on.as_slice() {
        [] => format!("version {version}"),
        [network] => format!("version {version}, live on {network}"),
        _ => format!("version {version}, live on both networks"),
    }
}

fn write(page: &mut Page<String>, comparison: &Comparison) {
    page.item(Span::styled("- ", theme::BAD), label(&comparison.old), theme::BAD);
    page.item(Span::styled("+ ", theme::GOOD), label(&comparison.new), theme::GOOD);
    write_files(page, comparison);
}

pub fn write_files<T>(page: &mut Page<T>, comparison: &Comparison) {
    if comparison.changes.is_empty() {
        page.blank();
        page.text("They do not differ.", theme::PLAIN);
    }
    for change in &comparison.changes {
        page.heading(format_args!("{}: {}", change.name, change.summary));
        let last = change.hunks.iter().flatten().filter_map(|line| line.old.max(line.new)).max();
        let digits = last.unwrap_or_default().to_string().len();
        for (at, hunk) in change.hunks.iter().enumerate() {
            if at > 0 {
                page.text("…", theme::QUIET);
            }
            hunk.iter().for_each(|line| write_line(page, line, digits));
        }
    }
}

fn write_line<T>(page: &mut Page<T>, line: &ChangedLine, digits: usize) {
    let (sign, style) = match (line.old, line.new) {
        (None, _) => ("+ ", theme::GOOD),
        (_, None) => ("- ", theme::BAD),
        _ => ("  ", theme::PLAIN),
    };
    let [old, new] =
        [line.old, line.new].map(|number| number.map(|n| n.to_string()).unwrap_or_default());
    let lead = vec![
        Span::styled(format!("{old:>digits$} {new:>digits$} "), theme::QUIET),
        Span::styled(sign, style),
    ];
    page.item(lead, &line.text, style);
}

impl Screen for Compare {
    fn crumb(&self) -> String {
        "Compare".into()
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        if self.picking.is_some() {
            return vec![Command::Open.called("choose"), Command::Back.offer()];
        }
        let mut offers = vec![Command::Refresh.offer()];
        offers.extend(self.change.iter().map(|it| change::way_back(store, it)));
        offers.extend(
            (!self.versions.is_empty())
                .then(|| Command::Children.called("other versions").ranked(2)),
        );
        offers.extend(self.comparison().map(|_| Command::Reverse.called("swap").ranked(3)));
        offers
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        if let (Command::Rollback, Some(shown)) = (command, &self.change) {
            return change::perform(command, shown, cx);
        }
        let picked = self.body.picked().cloned();
        (self.body, self.laid_out_in) = (ScrollView::default(), None);
        match (command, self.picking.take(), picked) {
            (Command::Children, ..) | (Command::Back, Some(Picking::NewAfter(_)), _) => {
                self.picking = Some(Picking::Old)
            }
            (Command::Open, Some(Picking::Old), Some(old)) => {
                self.picking = Some(Picking::NewAfter(old))
            }
            (Command::Open, Some(Picking::NewAfter(old)), Some(new)) => {
                (self.chosen, self.change) = (Some([old, new]), None);
                self.ask(cx);
            }
            (Command::Reverse, ..) => {
                self.chosen =
                    self.comparison().map(|it| [it.new.version.clone(), it.old.version.clone()]);
                self.ask(cx);
            }
            (Command::Refresh, ..) => self.ask(cx),
            _ => {}
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn hear(&mut self, message: &Message, _: &mut Context) {
        if let Message::Compared(ticket, compared) = message
            && *ticket == self.ticket
        {
            compared.iter().for_each(|comparison| self.versions.clone_from(&comparison.versions));
            (self.compared, self.laid_out_in) = (Some(compared.clone()), None);
        }
    }

    fn lay_out(&mut self, _: &Store, pane: Pane) {
        let area = pane.inside();
        if self.laid_out_in.replace(area) == Some(area) {
            return;
        }
        let mut page = Page::new(area);
        match (&self.picking, &self.compared) {
            (Some(picking), _) => self.write_choice(&mut page, picking),
            (None, Some(Ok(comparison))) => write(&mut page, comparison),
            (None, Some(Err(error))) => page.text(words::sentence(error), theme::BAD),
            (None, None) => page.text("Loading…", theme::ACCENT),
        }
        self.body.set(area, page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, pane: Pane) {
        let tally = |it: &Comparison| {
            let all = text::count(it.changes.len() + it.unchanged, "file");
            Span::styled(format!("{} of {all} changed", it.changes.len()), theme::QUIET)
        };
        let title = vec!["Versions of ".into(), Span::styled(&self.object.name, theme::TITLE)];
        canvas.pane(
            pane,
            title,
            self.comparison().filter(|_| self.picking.is_none()).map(tally).into_iter().collect(),
        );
        self.body.draw(canvas);
    }
}
