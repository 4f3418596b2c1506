//! Every action for what was under the cursor when the menu opened.

use ratatui::text::Span;

use super::{Objects, Table, table};
use crate::{
    console::{
        focus::Focus,
        keys::{self, Command, Offer},
        screen::{Context, Screen},
        screens::actions,
        store::Store,
        theme,
        widgets::{Canvas, Heading, Page, Pane, Scroll, ScrollView, words},
    },
    model::Scope,
};

pub struct Menu {
    focus: Focus,
    body: ScrollView<Entry>,
    pane: Pane,
}

#[derive(Clone, PartialEq)]
enum Entry {
    Command(Command),
    /// A kind of child beyond the one that has a key.
    List(Scope),
}

impl Menu {
    pub fn new(focus: Focus) -> Self {
        Self { focus, body: ScrollView::default(), pane: Pane::default() }
    }

    fn actions(&self, store: &Store) -> impl Iterator<Item = Offer> {
        actions::offers(store, &self.focus)
            .into_iter()
            .filter(|offer| offer.command != Command::Actions)
    }

    fn further_children(&self, store: &Store) -> Vec<Scope> {
        let Focus::Objects(selection) = &self.focus else { return Vec::new() };
        let addresses = selection.current.iter().map(|target| &target.subject.address);
        addresses
            .flat_map(|address| actions::children(address, store.startup.catalog))
            .skip(1)
            .collect()
    }
}

impl Screen for Menu {
    fn crumb(&self) -> String {
        match &self.focus {
            Focus::Change(change) => change.name.clone(),
            Focus::Run(id) => format!("Run {id}"),
            Focus::Objects(it) if !it.marked.is_empty() => table::marks(it.marked.len(), it.hidden),
            Focus::Objects(it) => {
                it.current.iter().map(|target| target.subject.to_string()).collect()
            }
        }
    }

    fn is_popup(&self) -> bool {
        true
    }

    fn offers(&self, store: &Store) -> Vec<Offer> {
        let own = [Command::Open.called("choose"), Command::Back.called("close")];
        own.into_iter().chain(self.actions(store).map(|offer| offer.hinted_if(false))).collect()
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        cx.close();
        match (command, self.body.picked().cloned()) {
            (Command::Back, _) => {}
            (Command::Open, Some(Entry::List(scope))) => cx.open(Table::new(Objects(scope))),
            (Command::Open, Some(Entry::Command(command))) | (command, _) => {
                actions::perform(command, &self.focus, cx);
            }
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let row = |entry, key: String, label: &str, help: &'static str| {
            let cells = vec![
                Span::styled(key, theme::TITLE),
                words::sentence(label).into(),
                Span::styled(help, theme::QUIET),
            ];
            (Some(entry), cells)
        };
        let commands = self.actions(store).filter_map(|Offer { command, label, .. }| {
            let binding = keys::binding(command, store.startup.is_read_only)?;
            Some(row(Entry::Command(command), keys::name(command), &label, binding.help))
        });
        let lists = self.further_children(store).into_iter();
        let lists =
            lists.map(|scope| row(Entry::List(scope.clone()), String::new(), scope.kind.title, ""));
        let rows: Vec<_> = commands.chain(lists).collect();
        self.pane = pane.popup(rows.len());
        let mut page = Page::new(self.pane.inside());
        page.table(&[Heading::prose("", 0); 3], rows);
        self.body.set(self.pane.inside(), page);
    }

    fn draw(&self, _: &Store, canvas: &mut Canvas, _: Pane) {
        canvas.popup(self.pane, theme::ACCENT, &self.crumb(), Vec::new());
        self.body.draw(canvas);
    }
}
