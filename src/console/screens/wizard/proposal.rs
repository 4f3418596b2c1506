//! The request that a wizard is shaping, and the latest plan for it.

use std::collections::BTreeSet;

use super::checklist::Checklist;
use crate::{
    console::{Effect, Ticket, screen::Context, screens::describe, store::Store},
    model::{
        Address, Blocker, Capability, Choices, Detach, Error, Live, Network, Plan, Presence,
        Question, Replacement, Request, RunId, Stint, Subject, Takes, Verb,
    },
};

/// How many of the newest versions a prune keeps, until the operator says otherwise.
const KEPT_VERSIONS: usize = 10;

/// What a wizard opens on. The addresses are frozen: no later refresh changes them.
#[derive(Clone, Debug)]
pub struct Goal {
    pub verb: Verb,
    pub targets: Vec<Address>,
    pub to_version: Option<String>,
    /// The run that a restore undoes.
    pub run: Option<RunId>,
    pub replacement: Option<Replacement>,
    /// How many rows were marked, and how many of those a filter hid.
    pub marked: usize,
    pub hidden: usize,
}

impl Goal {
    pub fn new(verb: Verb, target: Address) -> Self {
        Self {
            verb,
            targets: vec![target],
            to_version: None,
            run: None,
            replacement: None,
            marked: 0,
            hidden: 0,
        }
    }
}

/// A way to get a holder out of the way.
#[derive(Clone, PartialEq)]
pub enum WayOut {
    Detach(Subject),
    /// The holder, and the addresses by which it joins the targets.
    Target(Subject, Vec<Address>),
}

pub enum Planning {
    NotAsked,
    Asked(Ticket),
    Made(Box<Plan>),
    Failed(Error),
}

pub struct Proposal {
    pub goal: Goal,
    pub networks: Vec<Network>,
    pub choices: Choices,
    pub planning: Planning,
    /// Each one that a plan has offered, and whether it is taken.
    pub ways_out: Vec<(WayOut, bool)>,
    pub checklist: Checklist,
    /// Each one that a plan has asked.
    pub questions: Vec<&'static Question>,
    /// The targets of the goal that the operator has dropped, because they held the rest up.
    pub left_out: Vec<Address>,
    /// The versions that the last plan of one rollback found.
    pub versions: Vec<Stint>,
    /// By id and reason, so that a caution whose wording changes has to be read again.
    accepted: BTreeSet<(String, String)>,
}

impl Proposal {
    pub fn new(goal: Goal) -> Self {
        let run = goal.run.as_ref().map(RunId::to_string);
        let choices = Choices {
            to_version: goal.to_version.clone(),
            run,
            replacement: goal.replacement.clone(),
            keep: (goal.verb == Verb::Prune).then_some(KEPT_VERSIONS),
            ..Choices::default()
        };
        Self {
            goal,
            networks: Vec::new(),
            choices,
            planning: Planning::NotAsked,
            ways_out: Vec::new(),
            checklist: Checklist::default(),
            questions: Vec::new(),
            left_out: Vec::new(),
            versions: Vec::new(),
            accepted: BTreeSet::new(),
        }
    }

    /// The networks that the targets leave no doubt about, or `None` if the operator has to say.
    pub fn obvious_networks(&self, store: &Store) -> Option<Vec<Network>> {
        let has_networks = |it: &&Address| {
            store.startup.catalog.kind_of(it).is_ok_and(|it| it.is(Capability::Networked))
        };
        let open =
            self.goal.targets.iter().filter(|it| it.as_activation().is_none()).filter(has_networks);
        let open: Vec<_> = open.collect();
        if matches!(self.goal.verb, Verb::Delete | Verb::Prune | Verb::Restore) || open.is_empty() {
            return Some(Vec::new());
        }
        if open.iter().any(|target| describe::staleness(store, target).is_some()) {
            return None;
        }
        let may_apply = |it: &Presence| match self.goal.verb {
            Verb::Cancel => {
                it.flight.is_some() || matches!(it.live, Live::Unknown | Live::NotAsked)
            }
            _ => it.flight.is_some() || it.live != Live::Inactive,
        };
        let presences = open.iter().flat_map(|target| store.presences(target));
        let networks: BTreeSet<_> =
            presences.filter(|(_, it)| may_apply(it)).map(|(network, _)| network).collect();
        (networks.len() == 1).then(|| networks.into_iter().collect())
    }

    /// The networks that it bears on; none for a delete, which bears on all.
    pub fn all_networks(&self) -> BTreeSet<Network> {
        let own = self.goal.targets.iter().filter_map(|target| Some(target.as_activation()?.1));
        own.chain(self.networks.iter().copied()).collect()
    }

    pub fn plan(&self) -> Option<&Plan> {
        match &self.planning {
            Planning::Made(plan) => Some(plan),
            _ => None,
        }
    }

    /// Plans from fresh reads.
    pub fn replan(&mut self, cx: &mut Context) {
        self.ask(Effect::Plan, cx);
    }

    /// Plans for the choices as they now are.
    pub fn revise(&mut self, cx: &mut Context) {
        self.ask(Effect::Revise, cx);
    }

    /// Forgets the plan and asks for another; a reply to an earlier request no longer counts.
    fn ask(&mut self, effect: fn(Ticket, Request) -> Effect, cx: &mut Context) {
        let (mut targets, mut detached) = (self.goal.targets.clone(), BTreeSet::new());
        targets.retain(|target| !self.left_out.contains(target));
        for (way, _) in self.ways_out.iter().filter(|(_, is_taken)| *is_taken) {
            match way {
                WayOut::Detach(holder) => drop(detached.insert(holder.address.clone())),
                WayOut::Target(_, addresses) => targets.extend(addresses.iter().cloned()),
            }
        }
        let choices = Choices { detach: Detach::Only(detached), ..self.choices.clone() };
        let ticket = cx.store.ticket();
        self.planning = Planning::Asked(ticket);
        cx.emit(effect(
            ticket,
            Request { verb: self.goal.verb, targets, networks: self.networks.clone(), choices },
        ));
    }

    pub fn receive(&mut self, ticket: Ticket, reply: &Result<Box<Plan>, Error>) {
        if !matches!(self.planning, Planning::Asked(awaited) if awaited == ticket) {
            return;
        }
        self.planning = match reply.clone() {
            Err(error) => Planning::Failed(error),
            Ok(mut plan) => {
                for caution in &mut plan.cautions {
                    caution.accepted |=
                        self.accepted.contains(&(caution.id.clone(), caution.reason.clone()));
                }
                for way in plan
                    .blockers
                    .iter()
                    .flat_map(|it| self.ways_past(it, &plan))
                    .collect::<Vec<_>>()
                {
                    if !self.ways_out.iter().any(|(known, _)| *known == way) {
                        self.ways_out.push((way, false));
                    }
                }
                for &question in &plan.questions {
                    if !self.questions.contains(&question) {
                        self.questions.push(question);
                    }
                }
                if let [only] = &plan.rollbacks[..] {
                    self.versions.clone_from(&only.others);
                }
                self.checklist.update(&plan);
                Planning::Made(plan)
            }
        };
    }

    fn ways_past(&self, blocker: &Blocker, plan: &Plan) -> Vec<WayOut> {
        let Some(holder) = &blocker.holder else { return Vec::new() };
        let address = &holder.subject.address;
        // Targets that are activations bring their own networks, so the holder must bring its own.
        let removals = plan.steps.iter().filter_map(|step| step.removes.as_ref());
        let networks =
            removals.filter(|it| it.object == blocker.address).filter_map(|it| it.network);
        let mut addresses: Vec<_> = networks.map(|network| address.on(network)).collect();
        if self.goal.verb == Verb::Delete || !self.networks.is_empty() || addresses.is_empty() {
            addresses = vec![address.clone()];
        }
        let detach = holder.can_detach.then(|| WayOut::Detach(holder.subject.clone()));
        detach
            .into_iter()
            .chain(holder.can_be_target.then(|| WayOut::Target(holder.subject.clone(), addresses)))
            .collect()
    }

    pub fn toggle_caution(&mut self, id: &str) {
        let Planning::Made(plan) = &mut self.planning else { return };
        for caution in plan.cautions.iter_mut().filter(|caution| caution.id == id) {
            caution.accepted ^= true;
            let key = (caution.id.clone(), caution.reason.clone());
            if caution.accepted {
                self.accepted.insert(key)
            } else {
                self.accepted.remove(&key)
            };
        }
    }

    /// The targets that hold the plan up, unless there would be none left without them.
    pub fn holding_up(&self) -> Vec<Address> {
        let Some(plan) = self.plan().filter(|_| self.goal.marked > 0) else { return Vec::new() };
        let mut targets = self.goal.targets.clone();
        targets.retain(|target| self.left_out.contains(target) || plan.is_held_up_by(target));
        if targets.len() < self.goal.targets.len() { targets } else { Vec::new() }
    }

    /// An open question whose answer has to be typed.
    pub fn to_be_typed(&self) -> Option<&'static Question> {
        self.plan()?.questions.iter().copied().find(|it| it.takes == Takes::EmailAddresses)
    }

    /// Whether the operator has anything to decide.
    pub fn has_choices(&self) -> bool {
        let is_stuck = |plan: &Plan| self.goal.verb == Verb::Rollback && !plan.blockers.is_empty();
        !self.ways_out.is_empty()
            || self.choices.keep.is_some()
            || !self.left_out.is_empty()
            || !self.holding_up().is_empty()
            || !self.checklist.is_empty()
            || !self.questions.is_empty()
            || self.plan().is_some_and(|plan| !plan.cautions.is_empty() || is_stuck(plan))
    }

    /// The plan, if nothing but the confirmation is missing, or else what is.
    pub fn clear_plan(&self) -> Result<&Plan, String> {
        let plan = self.plan().ok_or("There is no plan yet")?;
        match plan.unaccepted().count() {
            _ if plan.blockers.iter().any(|it| it.lacks.is_none()) => {
                Err("The plan is blocked".into())
            }
            _ if !plan.blockers.is_empty() => Err("Answer the question first".into()),
            _ if plan.steps.is_empty() => Err("There is nothing to do".into()),
            0 => Ok(plan),
            count => {
                Err(format!("{} still to accept", crate::model::text::count(count, "caution")))
            }
        }
    }
}
