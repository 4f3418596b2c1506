//! What an object uses and what uses it, as far as is known.

use ratatui::text::Span;

use super::describe::{self, Link};
use crate::{
    console::{
        Fetch,
        focus::Focus,
        screen::Screen,
        store::{Health, Store},
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView},
    },
    model::{Reference, Subject},
};

const DEEPEST: usize = 4;

pub struct Tree {
    root: Subject,
    body: ScrollView<Node>,
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    UsedBy,
    Uses,
}

/// One object can be reached by several paths.
#[derive(Clone, PartialEq)]
struct Node {
    way: Way,
    path: Vec<Subject>,
}

impl Tree {
    pub fn new(root: Subject) -> Self {
        Self { root, body: ScrollView::default() }
    }
}

impl Node {
    fn links(&self, store: &Store) -> Vec<Link> {
        let Some(Subject { address, .. }) = self.path.last() else { return Vec::new() };
        match self.way {
            Way::UsedBy => Link::group(
                store.inventory.usage(address).into_iter().flat_map(|it| &it.references),
                |it| &it.from,
            ),
            Way::Uses => {
                let known: Vec<&Reference> = match store.detail(address) {
                    Some(detail) => detail.uses.iter().collect(),
                    None => store.inventory.uses(address).collect(),
                };
                Link::of_used(known).into_iter().map(|link| link.named(store)).collect()
            }
        }
    }

    /// Writes the node's branches, and then the closing note `last_word` if there is one.
    fn write(
        &self,
        page: &mut Page<Node>,
        store: &Store,
        indent: &str,
        closing_note: Option<Span<'static>>,
    ) {
        let links = self.links(store);
        for (at, link) in links.iter().enumerate() {
            let is_last = at + 1 == links.len() && closing_note.is_none();
            let (branch, trunk) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            let node = Self {
                way: self.way,
                path: [&self.path[..], std::slice::from_ref(&link.subject)].concat(),
            };
            let lead = format!("{indent}{branch}");
            match store.startup.catalog.kind_of(&link.subject.address) {
                Ok(_) => page.pick(node.clone(), |page| link.write(page, &lead)),
                Err(_) => link.write(page, &lead),
            }
            if node.path.len() <= DEEPEST
                && !self.path.iter().any(|it| it.address == link.subject.address)
            {
                node.write(page, store, &format!("{indent}{trunk}"), None);
            }
        }
        if let Some(word) = closing_note {
            page.item(Span::styled(format!("{indent}└─ "), theme::QUIET), word.content, word.style);
        }
    }
}

impl Screen for Tree {
    fn crumb(&self) -> String {
        "References".into()
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::LookUp(self.root.address.clone()))
    }

    fn focus(&self, _: &Store) -> Option<Focus> {
        Some(Focus::on(self.body.picked()?.path.last()?.clone()))
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.inside());
        let [users, used] =
            [Way::UsedBy, Way::Uses].map(|way| Node { way, path: vec![self.root.clone()] });
        let verdict_on_uses = match store.details.get(&self.root.address) {
            None => Some(Span::styled("Asking…", theme::ACCENT)),
            Some(Err(error)) => Some(Span::styled(error.to_string(), theme::BAD)),
            Some(Ok(it)) if !it.gaps.is_empty() => {
                Some(Span::styled("Not all could be read", theme::WARN))
            }
            Some(Ok(it)) => it.uses.is_empty().then(|| Span::styled("Nothing", theme::QUIET)),
        };
        page.pick(users.clone(), |page| page.text(&self.root, theme::STRONG));
        page.line(vec![Span::styled("├─ ", theme::QUIET), Span::styled("Used by", theme::TITLE)]);
        users.write(&mut page, store, "│  ", describe::verdict_on_users(store, &self.root.address));
        page.line(vec![Span::styled("└─ ", theme::QUIET), Span::styled("Uses", theme::TITLE)]);
        used.write(&mut page, store, "   ", verdict_on_uses);
        describe::gaps(&mut page, &store.gaps_behind(self.needs()));
        self.body.set(pane.inside(), page);
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let title = Span::styled(format!("References of {}", self.root.name), theme::TITLE);
        canvas.pane(
            pane,
            vec![title],
            describe::notes(Health::Current, store.gaps_behind(self.needs()).len()),
        );
        self.body.draw(canvas);
    }
}
