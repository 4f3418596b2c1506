//! What can be done to the thing under the cursor, on whichever screen it is.

use super::{
    Chain, Compare, Details, Form, Goal, Menu, Objects, Raw, ResumeDialog, RunPane, Table, Tree,
    Wizard,
};
use crate::console::{
    Effect,
    focus::{Focus, Selection, Target},
    keys::{Command, Offer},
    screen::Context,
    store::Store,
};
use crate::model::{
    Address, Capability, Catalog, Kind, Origin, Presence, Relation, RunId, RunState, Scope,
    Subject, Verb,
};

impl Selection {
    fn goal(&self, verb: Verb, targets: impl IntoIterator<Item = Address>) -> Goal {
        let targets = targets.into_iter().collect();
        Goal {
            verb,
            targets,
            to_version: None,
            run: None,
            replacement: None,
            marked: self.marked.len(),
            hidden: self.hidden,
        }
    }

    /// The one verb that cures every target, if there is one.
    fn remedy(&self) -> Option<Goal> {
        let remedies: Vec<_> =
            self.targets().iter().map(|it| it.remedy.as_ref()).collect::<Option<_>>()?;
        let verb = remedies.first()?.action;
        let addresses = remedies.iter().map(|remedy| remedy.address.clone());
        remedies.iter().all(|remedy| remedy.action == verb).then(|| self.goal(verb, addresses))
    }

    /// What a verb would mean here, if every target takes it.
    fn goal_of(&self, verb: Verb, catalog: Catalog) -> Option<Goal> {
        let addresses = || self.targets().iter().map(|target| &target.subject.address);
        if let (Verb::Rollback, [only]) = (verb, self.targets())
            && let Some((parent, version)) = as_version(&only.subject.address, catalog)
        {
            return Some(Goal { to_version: Some(version), ..self.goal(verb, [parent]) });
        }
        let parents = addresses().map(|it| Some(as_version(it, catalog)?.0));
        if verb == Verb::Prune
            && let Some(parents) = parents.collect::<Option<std::collections::BTreeSet<_>>>()
            && !parents.is_empty()
        {
            return Some(Goal { marked: 0, hidden: 0, ..self.goal(verb, parents) });
        }
        let takes_it =
            |it: &Address| kind_of(it, catalog).is_some_and(|kind| kind.verbs.contains(&verb));
        let aim = |it: &Address| match self.network {
            _ if matches!(verb, Verb::Delete | Verb::Prune) => it.object(),
            Some(network)
                if kind_of(it, catalog).is_some_and(|kind| kind.is(Capability::Networked)) =>
            {
                it.object().on(network)
            }
            _ => it.clone(),
        };
        (addresses().len() > 0 && addresses().all(takes_it))
            .then(|| self.goal(verb, addresses().map(aim)))
    }
}

fn kind_of(address: &Address, catalog: Catalog) -> Option<&'static Kind> {
    catalog.kind_of(&address.object()).ok()
}

pub fn as_version(address: &Address, catalog: Catalog) -> Option<(Address, String)> {
    let parent = kind_of(address, catalog)?.parent.as_ref();
    let parent = (parent.filter(|it| it.relation == Relation::Version)?.of)(address)?;
    kind_of(&parent, catalog).filter(|kind| kind.verbs.contains(&Verb::Rollback))?;
    Some((parent, address.segments().pop()?))
}

/// The scopes that are listed under an object.
pub fn children(address: &Address, catalog: Catalog) -> Vec<Scope> {
    let kinds = kind_of(address, catalog).into_iter().flat_map(|kind| catalog.children_of(kind));
    kinds.map(|kind| Scope { kind, parent: Some(address.object()) }).collect()
}

const VERBS: [(Command, Verb); 7] = [
    (Command::Delete, Verb::Delete),
    (Command::Delete, Verb::Retire),
    (Command::Deactivate, Verb::Deactivate),
    (Command::Rollback, Verb::Rollback),
    (Command::Cancel, Verb::Cancel),
    (Command::Replace, Verb::Replace),
    (Command::Prune, Verb::Prune),
];

pub fn offers(store: &Store, focus: &Focus) -> Vec<Offer> {
    let mut offers = match focus {
        Focus::Objects(selection) => [looks(store, selection), changes(store, selection)].concat(),
        Focus::Run(id) => run_commands(store, id),
        Focus::Change(change) => super::change::offers(store, change),
    };
    offers.push(Command::Actions.offer());
    offers
}

fn looks(store: &Store, selection: &Selection) -> Vec<Offer> {
    let Some(Target { subject, .. }) = &selection.current else { return Vec::new() };
    let catalog = store.startup.catalog;
    if kind_of(&subject.address, catalog).is_none() {
        return vec![Command::Copy.offer()];
    }
    let mut offers = vec![Command::Open.offer()];
    if let Some(scope) = children(&subject.address, catalog).first() {
        offers
            .push(Command::Children.called(scope.kind.name.rsplit('-').next().unwrap_or_default()));
    }
    if kind_of(&subject.address, catalog).is_some_and(|kind| kind.is(Capability::Comparable)) {
        offers.push(Command::Compare.offer());
    }
    offers.extend(
        [Command::References, Command::Trace, Command::Raw, Command::Copy].map(Offer::from),
    );
    offers
}

fn changes(store: &Store, selection: &Selection) -> Vec<Offer> {
    let catalog = store.startup.catalog;
    let remedy = selection.remedy().map(|goal| goal.verb);
    let mut offers = Vec::new();
    if selection.targets().iter().any(|target| target.remedy.is_some()) {
        offers.push(
            remedy.map_or(Command::Remedy.offer(), |verb| Command::Remedy.called(verb.to_string())),
        );
    }
    let Some(first) = selection.targets().first().map(|it| &it.subject.address) else {
        return offers;
    };
    let any = |test: fn(&Presence) -> bool| store.presences(first).iter().any(|(_, it)| test(it));
    let mut rows =
        selection.targets().iter().filter_map(|it| store.inventory.row(&it.subject.address));
    let is_fixed = rows.any(|row| row.is_fixed());
    for (command, verb) in VERBS {
        let Some(goal) = selection.goal_of(verb, catalog).filter(|_| !is_fixed) else { continue };
        let offer = match verb {
            Verb::Delete if goal.marked > 0 => command.called("delete marked"),
            Verb::Delete => match first.as_activation().and(kind_of(first, catalog)) {
                Some(kind) => command.called(format!("delete {}", kind.noun)),
                None => command.offer(),
            },
            Verb::Rollback if goal.to_version.is_some() => {
                command.called("roll back to it").ranked(5)
            }
            Verb::Rollback if selection.network.is_some() => command.offer().ranked(2),
            Verb::Replace => command.offer(),
            Verb::Prune if as_version(first, catalog).is_some() => command.offer().ranked(3),
            Verb::Prune => command.offer().hinted_if(first.as_activation().is_none()),
            Verb::Retire => command.called("retire"),
            Verb::Cancel => command.offer().hinted_if(any(|it| it.flight.is_some())),
            _ => {
                command.offer().hinted_if(any(|it| it.release().is_some()) && remedy != Some(verb))
            }
        };
        offers.push(offer);
    }
    offers
}

fn run_commands(store: &Store, id: &RunId) -> Vec<Offer> {
    let mut offers = vec![Command::Open.offer(), Command::Copy.offer()];
    match store.runs.get(id) {
        Some(run) if run.driver.is_some() || run.progress.state == RunState::Running => {
            offers.push(Command::Pause.offer())
        }
        Some(run) if run.is_stopped() => {
            offers.extend([Command::Resume, Command::Abandon].map(Offer::from))
        }
        _ => {}
    }
    if store.runs.get(id).is_some_and(|run| run.progress.is_restorable()) {
        offers.push(Command::Restore.offer());
    }
    if store.runs.get(id).is_some_and(|run| !run.progress.orphans.is_empty()) {
        offers.push(Command::Remedy.called("remove what is left"));
    }
    offers
}

pub fn perform(command: Command, focus: &Focus, cx: &mut Context) {
    match (command, focus) {
        (Command::Actions, _) => cx.open(Menu::new(focus.clone())),
        (_, Focus::Change(change)) => super::change::perform(command, change, cx),
        (_, Focus::Objects(selection)) => on_objects(command, selection, cx),
        (Command::Open, Focus::Run(id)) => cx.open(RunPane::new(id.clone())),
        (Command::Copy, Focus::Run(id)) => cx.copy(&id.0, id.0.clone()),
        (Command::Resume, Focus::Run(id)) => match cx.store.foreign_account(id) {
            Some(account) => {
                cx.store.notify(format!("Switch to its account first, with @: {account}"));
            }
            None => cx.open(ResumeDialog::resume(cx.store, id.clone())),
        },
        (Command::Abandon, Focus::Run(id)) => cx.open(ResumeDialog::abandon(id.clone())),
        (Command::Restore, Focus::Run(id)) => {
            let targets =
                cx.store.runs.get(id).into_iter().flat_map(|run| &run.progress.plan.targets);
            let targets = targets.map(|target| target.address.clone()).collect();
            Wizard::open(
                Goal {
                    verb: Verb::Restore,
                    targets,
                    run: Some(id.clone()),
                    marked: 0,
                    hidden: 0,
                    to_version: None,
                    replacement: None,
                },
                cx,
            );
        }
        (Command::Remedy, Focus::Run(id)) => {
            let orphans = cx.store.runs.get(id).into_iter().flat_map(|run| &run.progress.orphans);
            let targets: Vec<_> = orphans.map(|orphan| orphan.subject.address.clone()).collect();
            let nothing = Selection { current: None, marked: Vec::new(), hidden: 0, network: None };
            Wizard::open(nothing.goal(Verb::Delete, targets), cx);
        }
        (Command::Pause, Focus::Run(id)) => {
            cx.store.notify("Pausing; what the vendor has already taken goes on there");
            cx.emit(match cx.store.runs.get(id).and_then(|run| run.driver) {
                Some(ticket) => Effect::Pause(ticket),
                None => Effect::PauseElsewhere(id.clone()),
            });
        }
        _ => {}
    }
}

fn on_objects(command: Command, selection: &Selection, cx: &mut Context) {
    let catalog = cx.store.startup.catalog;
    if command == Command::Remedy {
        return match selection.remedy() {
            Some(goal) => Wizard::open(goal, cx),
            None => {
                cx.store.notify("The marked findings do not share one remedy; mark those that do")
            }
        };
    }
    let mut verbs = VERBS.into_iter().filter(|(it, _)| *it == command);
    if let Some(goal) = verbs.find_map(|(_, verb)| selection.goal_of(verb, catalog)) {
        return match goal.verb {
            Verb::Replace => cx.open(Form::new(goal)),
            _ => Wizard::open(goal, cx),
        };
    }
    if command == Command::Copy && selection.marked.len() > 1 {
        let mut addresses: Vec<_> =
            selection.marked.iter().map(|it| it.subject.address.as_str()).collect();
        addresses.dedup();
        return cx.copy(&format!("{} addresses", addresses.len()), addresses.join("\n"));
    }
    if let (Command::Copy, [Target { subject, .. }]) = (command, selection.targets()) {
        return cx.copy(subject.address.as_str(), subject.address.to_string());
    }
    let Some(Target { subject, .. }) = &selection.current else { return };
    let address = &subject.address;
    match command {
        Command::Open => cx.open(Details::of(address.clone())),
        Command::References => cx.open(Tree::new(Subject::new(address.object(), &subject.name))),
        Command::Compare => Compare::open(Subject::new(address.object(), &subject.name), cx),
        Command::Trace => cx.open(Chain::new(Origin::Address(address.clone()))),
        Command::Raw => cx.open(Raw::new(address.object())),
        Command::Children => {
            if let Some(scope) = children(address, catalog).into_iter().next() {
                cx.open(Table::new(Objects(scope)));
            }
        }
        _ => {}
    }
}
