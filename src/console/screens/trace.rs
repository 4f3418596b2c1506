//! The chain behind a hostname or an object: its newest changes, and then a line for each node.

use ratatui::text::Span;

use super::{Changes, change, describe, traffic_text};
use crate::{
    app::App,
    console::{
        Fetch,
        focus::{Focus, Selection},
        keys::{Command, Offer},
        screen::{Context, Screen},
        store::{Health, Store},
        theme,
        widgets::{Canvas, Page, Pane, Scroll, ScrollView, words},
    },
    model::{Address, Branch, ChangeEntry, Network, Node, Origin, Soundness, Subject, Trace},
};

/// The room that a line keeps for a version, an age and an author.
const FACTS_WIDTH: usize = 30;
const VALUE_WIDTH: usize = 7;

pub struct Chain {
    origin: Origin,
    body: ScrollView<Pick>,
    /// What is on a network is marked by its activation's address.
    marked: Vec<Subject>,
}

#[derive(PartialEq)]
enum Pick {
    Change(Box<ChangeEntry>),
    /// One object can be in several places, so its place is part of the pick.
    Node {
        place: String,
        object: Subject,
        network: Option<Network>,
    },
}

impl Chain {
    pub fn new(origin: Origin) -> Self {
        Self { origin, body: ScrollView::default(), marked: Vec::new() }
    }

    fn write(&self, page: &mut Page<Pick>, store: &Store, trace: &Trace) {
        if !trace.changes.is_empty() {
            page.heading("Newest changes");
            change::table(page, store, &trace.changes, Pick::Change);
            page.heading("Chain");
        }
        let folded = trace.folded();
        let branches = folded.branches();
        let widths =
            branches.iter().map(|it| words::width(&it.lead) + words::width(&title(it.node)));
        let column = widths.max().unwrap_or_default().min(page.width.saturating_sub(FACTS_WIDTH));
        for branch in &branches {
            let Branch { node, lead, .. } = branch;
            let Some(object) = node.object.clone() else {
                write_node(page, store, branch, column, false);
                continue;
            };
            let is_marked = self.marked.contains(&on_network(&object, node.network));
            let pick = Pick::Node { place: lead.clone(), object, network: node.network };
            page.pick(pick, |page| write_node(page, store, branch, column, is_marked));
        }
        if let Origin::Hostname(name) = &self.origin {
            let object = Subject::hostname(name);
            let pick = Pick::Node { place: String::new(), object, network: None };
            page.pick(pick, |page| page.text(format!("hostname {name} as a whole"), theme::QUIET));
        }
    }
}

fn on_network(object: &Subject, network: Option<Network>) -> Subject {
    let address = network.map_or(object.address.clone(), |network| object.address.on(network));
    Subject::new(address, &object.name)
}

/// What to ask about for a node. Staging's traffic is only that of tests.
fn traffic_address(object: &Subject, network: Option<Network>) -> Option<Address> {
    let address = on_network(object, network).address;
    (network != Some(Network::Staging) && App::is_metered(&address)).then_some(address)
}

fn title(node: &Node) -> String {
    let staging = if node.network == Some(Network::Staging) { " on staging" } else { "" };
    format!("{}{staging}", node.title())
}

fn write_node(
    page: &mut Page<Pick>,
    store: &Store,
    branch: &Branch,
    column: usize,
    is_marked: bool,
) {
    let Branch { node, lead, below, .. } = branch;
    let age_style = theme::age(node.changed_at, store.now);
    let style = match node.soundness {
        _ if is_marked => theme::MARKED,
        Soundness::Whole if age_style == theme::RECENT => theme::STRONG,
        Soundness::Whole => theme::PLAIN,
        Soundness::Unknown(_) => theme::WARN,
        Soundness::Broken(_) => theme::BAD,
    };
    let title = format!("{}{}", if is_marked { "* " } else { "" }, title(node));
    let room = column.saturating_sub(words::width(lead)).max(words::width(&title));
    let value = node.value.as_deref().unwrap_or_default();
    let age = node.changed_at.map(|at| words::age(at, store.now)).unwrap_or_default();
    let mut line = vec![
        Span::styled(lead.clone(), theme::QUIET),
        Span::styled(words::pad(&title, room + 1), style),
        words::pad(value, VALUE_WIDTH.max(words::width(value))).into(),
        Span::styled(format!(" {age:>4} "), age_style),
        Span::styled(node.who.clone().unwrap_or_default(), age_style),
    ];
    let address = node.object.as_ref().and_then(|object| traffic_address(object, node.network));
    let traffic = address.and_then(|address| store.inventory.own_traffic(&address));
    let spare = page.width.saturating_sub(line.iter().map(Span::width).sum());
    let brief = traffic.and_then(|traffic| traffic_text::brief(traffic, spare));
    // A jump in errors is what on-call looks for, so it gets a row of its own if need be.
    let unsaid = traffic.filter(|traffic| brief.is_none() && traffic.error_jump().is_some());
    line.extend(brief);
    line.extend((!node.owners.is_empty()).then(|| Span::styled(" (Terraform)", theme::QUIET)));
    page.line(line);
    if let Some(traffic) = unsaid {
        page.item(Span::styled(below.clone(), theme::QUIET), traffic.brief(), theme::BAD);
    }
    if let Some(trouble) = node.trouble() {
        page.item(Span::styled(below.clone(), theme::QUIET), trouble, style);
    }
}

impl Screen for Chain {
    fn crumb(&self) -> String {
        "Trace".into()
    }

    fn needs(&self) -> Option<Fetch> {
        Some(Fetch::Trace(self.origin.clone()))
    }

    /// Only once the chain is whole, so that it never delays the chain.
    fn traffic(&self, store: &Store) -> Vec<Address> {
        let picks = self.body.picks_in_sight().filter(|_| store.traces.contains_key(&self.origin));
        let address = |pick: &Pick| match pick {
            Pick::Node { object, network, .. } => traffic_address(object, *network),
            Pick::Change(_) => None,
        };
        picks.filter_map(address).collect()
    }

    fn focus(&self, _: &Store) -> Option<Focus> {
        let (current, network) = match self.body.picked()? {
            Pick::Change(change) if self.marked.is_empty() => {
                return Some(Focus::Change(change.clone()));
            }
            Pick::Change(change) => (change.subject(), None),
            Pick::Node { object, network, .. } => (Some(object.clone()), *network),
        };
        Some(Focus::Objects(Selection {
            current: current.map(Into::into),
            marked: self.marked.iter().cloned().map(Into::into).collect(),
            hidden: 0,
            network: network.filter(|_| self.marked.is_empty()),
        }))
    }

    fn offers(&self, _: &Store) -> Vec<Offer> {
        let mut offers = vec![Command::Changes.called("all changes").ranked(6)];
        offers.extend(
            matches!(self.body.picked(), Some(Pick::Node { .. })).then(|| Command::Mark.offer()),
        );
        offers.extend((!self.marked.is_empty()).then(|| Command::Back.called("unmark")));
        offers
    }

    fn handle(&mut self, command: Command, cx: &mut Context) {
        match (command, self.body.picked()) {
            (Command::Changes, _) => cx.open(Changes::of(Some(self.origin.clone()))),
            (Command::Back, _) => self.marked.clear(),
            (Command::Mark, Some(Pick::Node { object, network, .. })) => {
                let subject = on_network(object, *network);
                match self.marked.iter().position(|it| *it == subject) {
                    Some(position) => drop(self.marked.remove(position)),
                    None => self.marked.push(subject),
                }
                self.body.is_touched = true;
            }
            _ => {}
        }
    }

    fn scroll(&mut self) -> &mut dyn Scroll {
        &mut self.body
    }

    fn lay_out(&mut self, store: &Store, pane: Pane) {
        let mut page = Page::new(pane.inside());
        let whole = store.traces.get(&self.origin);
        if let Some(trace) = whole.map_or(store.sketches.get(&self.origin), |it| it.as_ref().ok()) {
            self.write(&mut page, store, trace);
        }
        match whole {
            None => page.text("Following it…", theme::ACCENT),
            Some(Err(error)) => {
                page.item(Span::styled("✗ ", theme::BAD), words::sentence(error), theme::BAD)
            }
            Some(Ok(_)) => describe::gaps(&mut page, &store.gaps_behind(self.needs())),
        }
        self.body.set_from_the_top(pane.inside(), page);
    }

    fn draw(&self, store: &Store, canvas: &mut Canvas, pane: Pane) {
        let mut title = vec![Span::styled(format!("Trace of {}", self.origin), theme::TITLE)];
        if !self.marked.is_empty() {
            title.push(Span::styled(format!(" · {} marked", self.marked.len()), theme::MARKED));
        }
        canvas.pane(
            pane,
            title,
            describe::notes(Health::Current, store.gaps_behind(self.needs()).len()),
        );
        self.body.draw(canvas);
    }
}
