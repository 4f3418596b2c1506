//! One change: its row, its diff, and the way back from it.

use ratatui::text::Span;

use super::{Compare, Goal, RunPane, Wizard, actions, reader::Reader};
use crate::{
    console::{
        focus::Focus,
        keys::{self, Command, Offer},
        screen::Context,
        store::Store,
        theme,
        widgets::{Heading, Page, words},
    },
    model::{Capability, ChangeEntry, ChangeState, Kind, Network, Verb, WayBack, text},
};

/// `20m  waiting-room  production  2.2.0 → 2.3.0  who  note`, each row a stop for the cursor.
pub fn table<'a, T>(
    page: &mut Page<T>,
    store: &Store,
    changes: impl IntoIterator<Item = &'a ChangeEntry>,
    pick: impl Fn(Box<ChangeEntry>) -> T,
) {
    let rows = changes.into_iter().map(|change| {
        let what = change.what();
        let (what, style) = match (change.mark(), change.state) {
            (None, _) => (what, theme::PLAIN),
            // On a narrow screen the words would cut off the version that is coming.
            (_, ChangeState::InFlight) => (format!("● {what}"), theme::ACCENT),
            (Some(mark), ChangeState::Failed) => (format!("{mark} {what}"), theme::BAD),
            (Some(mark), _) => (format!("{mark} {what}"), theme::WARN),
        };
        let in_flight = (change.state == ChangeState::InFlight).then(|| "in flight".to_owned());
        let note: Vec<_> = in_flight.into_iter().chain(change.note.clone()).collect();
        let is_production = change.network == Some(Network::Production);
        let place = change.network.map(Network::name);
        let place = place.or(change.address.as_ref().map(|it| it.prefix())).unwrap_or_default();
        let cells = vec![
            Span::styled(
                change.at.map_or("-".into(), |at| words::age(at, store.now)),
                theme::age(change.at, store.now),
            ),
            Span::styled(change.name.clone(), theme::STRONG),
            Span::styled(place.to_owned(), if is_production { theme::PLAIN } else { theme::QUIET }),
            Span::styled(what, style),
            change.who().unwrap_or_default().into(),
            Span::styled(note.join(": "), theme::QUIET),
        ];
        (Some(pick(Box::new(change.clone()))), cells)
    });
    page.table(&[0, 0, 0, 0, 0, 1].map(|rank| Heading::prose("", rank)), rows.collect());
}

fn kind(store: &Store, change: &ChangeEntry) -> Option<&'static Kind> {
    store.startup.catalog.kind_of(change.address.as_ref()?).ok()
}

fn object(change: &ChangeEntry) -> Option<Focus> {
    Some(Focus::on_network(change.subject()?, change.network))
}

fn goal(store: &Store, change: &ChangeEntry) -> Option<Goal> {
    let address = change.address.clone()?;
    let goal = match change.way_back.clone()? {
        WayBack::Activate { version, network } => {
            Goal { to_version: Some(version), ..Goal::new(Verb::Rollback, address.on(network)) }
        }
        WayBack::Replace { target, with } => {
            Goal { replacement: Some(with), ..Goal::new(Verb::Replace, target) }
        }
        WayBack::Delete => Goal::new(Verb::Delete, address),
    };
    kind(store, change)?.verbs.contains(&goal.verb).then_some(goal)
}

pub fn way_back(store: &Store, change: &ChangeEntry) -> Offer {
    Command::Rollback.called("take it back").ranked(2).hinted_if(goal(store, change).is_some())
}

/// Its own commands, and those of its object that still make sense.
pub fn offers(store: &Store, change: &ChangeEntry) -> Vec<Offer> {
    let mut offers = vec![Command::Compare.called("diff").ranked(3), way_back(store, change)];
    let of_object = object(change).map(|it| actions::offers(store, &it)).unwrap_or_default();
    for offer in of_object {
        match offer.command {
            Command::Compare | Command::Rollback | Command::Actions => {}
            Command::Cancel => offers
                .push(Command::Cancel.offer().hinted_if(change.state == ChangeState::InFlight)),
            Command::Delete | Command::Deactivate | Command::Replace | Command::Children => {
                offers.push(offer.hinted_if(false))
            }
            _ => offers.push(offer),
        }
    }
    if change.run.is_some() && !offers.iter().any(|offer| offer.command == Command::Open) {
        offers.push(Command::Open.offer());
    }
    offers
}

pub fn perform(command: Command, change: &ChangeEntry, cx: &mut Context) {
    match (command, &change.run) {
        (Command::Compare, _) => show_diff(change, cx),
        (Command::Rollback, _) => match goal(cx.store, change) {
            Some(goal) => Wizard::open(goal, cx),
            None => cx.store.notify(why_no_way_back(change)),
        },
        // Its object may be gone.
        (Command::Open, Some(run)) if change.operation.is_none() => {
            cx.open(RunPane::new(run.clone()))
        }
        _ => {
            if let Some(focus) = object(change) {
                actions::perform(command, &focus, cx);
            }
        }
    }
}

fn why_no_way_back(change: &ChangeEntry) -> String {
    match change {
        ChangeEntry { state: ChangeState::Failed | ChangeState::Cancelled, .. } => {
            "It came to nothing, so there is nothing to take back".into()
        }
        ChangeEntry { run: Some(_), operation: None, .. } => {
            let (open, restore) = (keys::name(Command::Open), keys::name(Command::Restore));
            format!("{open} opens its run, and {restore} there plans a restore")
        }
        ChangeEntry { network: Some(_), from, to, .. } if from.is_none() || from == to => {
            "No other version is known to have been live just before it".into()
        }
        _ => {
            format!("It cannot be taken back from here; {} shows it", keys::name(Command::Compare))
        }
    }
}

fn show_diff(change: &ChangeEntry, cx: &mut Context) {
    let is_comparable = kind(cx.store, change).is_some_and(|kind| kind.is(Capability::Comparable));
    let has_both_sides = change.from.is_some() && change.to.is_some();
    if let Some(subject) = change.subject().filter(|_| is_comparable && has_both_sides) {
        return Compare::open_at(subject, Some(change), cx);
    }
    let (shown, change) = (change.clone(), change.clone());
    let reader = Reader::new("Change", None, move |page, _| {
        page.text(change.subject().map_or(change.name.clone(), |it| it.to_string()), theme::STRONG);
        page.field("When", change.at.map_or("not said".into(), text::moment), theme::PLAIN);
        page.field("By", change.who().unwrap_or("not said".into()), theme::PLAIN);
        let optional = [
            ("Action", change.action.map(|action| action.to_string())),
            ("Status", change.status.clone()),
            ("Note", change.note.clone()),
        ];
        for (label, value) in optional {
            if let Some(value) = value {
                page.field(label, value, theme::PLAIN);
            }
        }
        page.blank();
        for (sign, side, style) in
            [("- ", &change.from, theme::BAD), ("+ ", &change.to, theme::GOOD)]
        {
            if let Some(side) = side {
                page.item(Span::styled(sign, style), side, style);
            }
        }
        if change.from.is_none() && change.to.is_none() {
            page.text("What it held before and after is not known.", theme::QUIET);
        }
    });
    cx.open(reader.showing(shown));
}
