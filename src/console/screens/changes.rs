//! The timeline of the estate, or of one chain.

use ratatui::text::Span;

use super::{ExportDialog, change, describe};
use crate::{
    console::{
        Fetch,
        focus::Focus,
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::{Health, Store},
        theme,
        view::View,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::{ChangeEntry, Export, Origin},
};

/// The page is laid out for every frame, and one edit of a zone can hold thousands of changes.
const MOST: usize = 500;

pub struct Changes {
    origin: Option<Origin>,
    days: u32,
    body: ScrollView<Box<ChangeEntry>>,
}

impl Changes {
    pub fn of(origin: Option<Origin>) -> Self {
        Self { origin, days: 1, body: ScrollView::default() }
    }

    fn fetch(&self) -> Fetch {
        Fetch::Changes { origin: self.origin.clone(), days: self.days }
    }

    fn next_days(&self) -> u32 {
        match self.days {
            1 => 7,
            7 => 30,
            _ => 1,
        }
    }
}

fn last(days: u32) -> String {
    if days == 1 { "last day".into() } else { format!("last {days} days") }
}

impl Screen for Changes {
    fn crumb(&self) -> String {
        View::Changes.title().into()
    }

    fn view(&self) -> Option<View> {
        self.origin.is_none().then_some(View::Changes)
    }

    fn needs(&self) -> Option<Fetch> {
        Some(self.fetch())
    }

    fn focus(&self, _: &Store) -> Option<Focus> {
        Some(Focus::Change(self.body.picked()?.clone()))
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        let mut offers = vec![Command::Children.called(last(self.next_days())).ranked(6)];
        if matches!(store.timelines.get(&self.fetch()), Some(Ok(_))) {
            offers.push(Command::Export.offer());
        }
        offers
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        if command != Command::Export {
            self.days = self.next_days();
        } else if let Some(Ok(timeline)) = cx.store.timelines.get(&self.fetch()) {
            let table = Export::of_changes(&timeline.changes);
            cx.open(ExportDialog::new(&self.crumb(), table, cx.store));
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.inside());
        // The overview's will do until the fresh one comes, since the title says that it is loading.
        let earlier = store.timelines.get(&Fetch::RecentChanges).filter(|_| self.origin.is_none());
        let fresh = store.timelines.get(&self.fetch());
        match fresh.or(earlier.filter(|it| it.as_ref().is_ok_and(|it| !it.changes.is_empty()))) {
            None => page.text("Reading the histories…", theme::ACCENT),
            Some(Err(error)) => {
                page.item(Span::styled("✗ ", theme::BAD), words::sentence(error), theme::BAD)
            }
            Some(Ok(timeline)) => {
                change::table(&mut page, store, timeline.changes.iter().take(MOST), |it| it);
                match timeline.changes.len() {
                    0 => describe::no_changes(&mut page, timeline),
                    1..=MOST => {}
                    all => page.text(format!("and {} older ones", all - MOST), theme::WARN),
                }
                describe::gaps(&mut page, &timeline.gaps);
                page.blank();
                for notice in &timeline.notices {
                    page.item("· ", notice, theme::QUIET);
                }
            }
        }
        self.body.set_from_the_top(pane.inside(), page);
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let of = self.origin.iter().map(|origin| format!(" behind {origin}")).collect::<String>();
        let title = Span::styled(format!("Changes{of} in the {}", last(self.days)), theme::TITLE);
        let health =
            if store.fetches.is_running(&self.fetch()) { Health::Loading } else { Health::Current };
        canvas.pane(
            pane,
            vec![title],
            describe::notes(health, store.gaps_behind(self.needs()).len()),
        );
        self.body.draw(canvas);
    }
}
