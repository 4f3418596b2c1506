//! The chain behind a hostname or an object. Each object in it can be opened and acted on.

use ratatui::text::Span;

use super::describe;
use crate::{
    console::{
        Fetch,
        focus::Focus,
        screen::Screen,
        store::{Health, Store},
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView},
    },
    model::{Branch, Network, Origin, Soundness, Subject},
};

pub struct Chain {
    origin: Origin,
    /// One object can be in several places, so its place is part of the pick.
    body: ScrollView<(String, Subject, Option<Network>)>,
}

impl Chain {
    pub fn new(origin: Origin) -> Self {
        Self { origin, body: ScrollView::default() }
    }
}

fn write<T>(page: &mut Page<T>, Branch { node, lead, below, .. }: &Branch, is_wide: bool) {
    let quiet = |lead: &String| Span::styled(lead.clone(), theme::QUIET);
    let style = match node.soundness {
        Soundness::Whole => theme::STRONG,
        Soundness::Unknown(_) => theme::WARN,
        Soundness::Broken(_) => theme::BAD,
    };
    // Owners take two or three rows each, which would leave a small screen room for three objects.
    let facts = &node.facts;
    let owned = if node.owners.is_empty() || is_wide { "" } else { " (Terraform)" };
    page.item(quiet(lead), format!("{}{owned}", node.title()), style);
    node.trouble().into_iter().for_each(|trouble| page.item(quiet(below), trouble, style));
    facts.into_iter().for_each(|fact| page.item(quiet(below), fact, theme::QUIET));
}

impl Screen for Chain {
    fn crumb(&self) -> String {
        "Trace".into()
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::Trace(self.origin.clone()))
    }

    fn focus(&self, _: &Store) -> Option<Focus> {
        let (_, object, network) = self.body.picked()?;
        Some(Focus::on_network(object.clone(), *network))
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.inside());
        let whole = store.traces.get(&self.origin);
        let trace = whole.map_or(store.sketches.get(&self.origin), |whole| whole.as_ref().ok());
        for branch in trace.iter().flat_map(|trace| trace.branches()) {
            match branch.node.object.clone() {
                Some(object) => {
                    let pick = (branch.lead.clone(), object, branch.node.network);
                    page.pick(pick, |page| write(page, &branch, pane.is_wide));
                }
                None => write(&mut page, &branch, pane.is_wide),
            }
        }
        match whole {
            None => page.text("Following it…", theme::ACCENT),
            Some(Err(error)) => page.item(Span::styled("✗ ", theme::BAD), error, theme::BAD),
            Some(Ok(trace)) => describe::gaps(&mut page, &trace.gaps),
        }
        self.body.set(pane.inside(), page);
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let title = Span::styled(format!("Trace of {}", self.origin), theme::TITLE);
        canvas.pane(
            pane,
            vec![title],
            describe::notes(Health::Current, store.gaps_behind(self.needs()).len()),
        );
        self.body.draw(canvas);
    }
}
