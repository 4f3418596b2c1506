//! What each stage of the wizard says.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::text::Span;

use super::{
    Choice,
    proposal::{Proposal, WayOut},
    rollback,
};
use crate::{
    console::{
        screens::{describe::Link, table, traffic_text},
        store::Store,
        theme,
        widgets::{Page, words},
    },
    model::{Alternative, Caution, Impact, Network, Plan, StepOutline, Takes, Undo, Verb, text},
};

/// There is no plan yet, so nothing is said of what is live.
pub fn network(page: &mut Page<Choice>, proposal: &Proposal) {
    page.heading("On which network?");
    for network in Network::BOTH {
        page.pick(Choice::Networks(vec![network]), |page| {
            page.text(words::sentence(network), theme::STRONG)
        });
    }
    if proposal.goal.verb == Verb::Deactivate {
        page.pick(Choice::Networks(Network::BOTH.into()), |page| page.text("Both", theme::STRONG));
    }
}

pub fn blockers(page: &mut Page<Choice>, plan: &Plan) {
    let (questions, blockers): (Vec<_>, Vec<_>) =
        plan.blockers.iter().partition(|blocker| blocker.lacks.is_some());
    if !blockers.is_empty() {
        page.blank();
        page.text("Blocked; nothing has been changed", theme::PRODUCTION);
    }
    for blocker in blockers {
        page.item(Span::styled("✗ ", theme::BAD), words::advice(&blocker.reason), theme::PLAIN);
    }
    if !questions.is_empty() {
        page.heading(format!("{} first", text::count(questions.len(), "question")));
    }
    for question in questions {
        page.item(Span::styled("? ", theme::TITLE), words::advice(&question.reason), theme::PLAIN);
    }
}

fn targets_heading(page: &mut Page<Choice>, proposal: &Proposal, plan: &Plan) {
    let count = text::count(plan.targets.len(), "target");
    match proposal.goal.marked {
        0 => page.heading(count),
        marked => page.heading(format!("{count} ({})", table::marks(marked, proposal.goal.hidden))),
    }
}

/// It shows only what the plan has read, since the last scan may be older than the trouble.
pub fn impact(page: &mut Page<Choice>, store: &Store, proposal: &Proposal, plan: &Plan) {
    blockers(page, plan);
    if plan.steps.is_empty() && plan.blockers.is_empty() {
        page.text("There is nothing to do.", theme::GOOD);
    }
    for rollback in &plan.rollbacks {
        rollback::summary(page, store, rollback);
    }
    if plan.rollbacks.is_empty() {
        users(page, plan);
        targets(page, proposal, plan);
    }
    if !plan.notices.is_empty() {
        page.heading("Worth knowing");
        for notice in &plan.notices {
            page.item("· ", words::advice(notice), theme::PLAIN);
        }
    }
}

fn users(page: &mut Page<Choice>, plan: &Plan) {
    page.heading("Who is affected");
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    plan.references.iter().for_each(|it| by_target.entry(&it.to).or_default().push(it));
    let mut groups: Vec<_> =
        by_target.into_iter().map(|(to, all)| (to, Link::group(all, |it| &it.from))).collect();
    groups.sort_by_key(|(_, links)| links.first().map(|link| link.hold));
    for (target, links) in groups {
        page.text(format!("{} is used by", target.name), theme::PLAIN);
        links.iter().for_each(|link| link.write(page, ""));
    }
    if let Some(verdict) = plan.who_is_affected() {
        match plan.impact {
            Impact::Uncertain | Impact::Unknowable { .. } => {
                page.item(Span::styled("! ", theme::WARN), verdict, theme::WARN)
            }
            _ if plan.cautions.iter().any(Caution::is_traffic_seen) => {
                page.item(Span::styled("! ", theme::WARN), verdict, theme::WARN)
            }
            Impact::Public | Impact::Rollback => page.text(verdict, theme::WARN),
            Impact::Nobody { .. } if plan.blockers.is_empty() => {
                page.text(format!("✓ {verdict}"), theme::GOOD)
            }
            _ => page.text(verdict, theme::PLAIN),
        }
    }
}

/// Each with the steps that change what it serves, which name the versions that the plan found.
fn targets(page: &mut Page<Choice>, proposal: &Proposal, plan: &Plan) {
    targets_heading(page, proposal, plan);
    let mut by_object = BTreeMap::<_, Vec<_>>::new();
    for step in plan.steps.iter().rev().filter(|step| step.address.as_activation().is_some()) {
        by_object.entry(&step.object).or_default().push(step);
    }
    for target in &plan.targets {
        page.text(target, theme::STRONG);
        for step in by_object.get(&target.address).into_iter().flatten() {
            page.item("  ", &step.summary, if step.production { theme::BAD } else { theme::PLAIN });
        }
        for traffic in &plan.traffic {
            if traffic.user_of.as_ref().or(traffic.of.address()) == Some(&target.address) {
                traffic_text::line(page, "  traffic", traffic);
            }
        }
    }
    if plan.verb == Verb::Prune {
        page.heading("Kept");
        for kept in plan.kept.iter().rev() {
            page.field(
                &kept.address.segments().pop().unwrap_or_default(),
                &kept.reason,
                theme::PLAIN,
            );
        }
    }
}

pub fn choices(page: &mut Page<Choice>, store: &Store, proposal: &Proposal) {
    let is_left_out = !proposal.left_out.is_empty();
    let held_up = if is_left_out { proposal.left_out.clone() } else { proposal.holding_up() };
    if !proposal.ways_out.is_empty() || !held_up.is_empty() {
        page.heading("Ways out");
    }
    if !held_up.is_empty() {
        let offer = format!(
            "Leave out what is blocked or still called: {}",
            text::list(BTreeSet::from_iter(held_up))
        );
        page.pick(Choice::LeaveOut, |page| page.checkbox(is_left_out, offer));
    }
    for (at, (way, is_taken)) in proposal.ways_out.iter().enumerate() {
        let text = match way {
            WayOut::Detach(holder) => format!("Detach from {holder}, which is edited and stays"),
            WayOut::Target(holder, _) => format!("Also {} {holder}", proposal.goal.verb),
        };
        page.pick(Choice::WayOut(at), |page| page.checkbox(*is_taken, text));
    }
    for &question in &proposal.questions {
        let Takes::OneOf(alternatives) = question.takes else { continue };
        page.heading(question.prompt);
        for &Alternative { value, meaning } in alternatives {
            let is_chosen = proposal.choices.answers.to(question) == [value];
            page.pick(Choice::Alternative(question, value), |page| {
                page.checkbox(is_chosen, meaning)
            });
        }
    }
    if let Some(plan) = proposal.plan().filter(|plan| !plan.cautions.is_empty()) {
        page.heading("Cautions: accept each one to go on");
        for caution in &plan.cautions {
            page.pick(Choice::Caution(caution.id.clone()), |page| {
                page.checkbox(caution.accepted, words::advice(&caution.reason))
            });
            page.item("    ", &caution.id, theme::QUIET);
        }
    }
    rollback::versions(page, store, proposal);
    page.heading("Options");
    let choices = &proposal.choices;
    let mut option = |choice, label, value: Option<String>, otherwise: &str| {
        let style = if value.is_some() { theme::STRONG } else { theme::QUIET };
        page.pick(choice, |page| page.field(label, value.unwrap_or(otherwise.into()), style));
    };
    if let Some(count) = choices.keep {
        option(
            Choice::Keep,
            "Keep",
            Some(format!("the newest {count}, and all that is needed")),
            "",
        );
    }
    for &question in proposal.questions.iter().filter(|it| it.takes == Takes::EmailAddresses) {
        let addresses =
            Some(text::list(choices.answers.to(question))).filter(|list| !list.is_empty());
        let missing = "nobody yet; an email address is required";
        option(Choice::Addresses(question), question.label, addresses, missing);
    }
    option(
        Choice::Reason,
        "Reason",
        choices.reason.clone(),
        "none; a ticket or a note for the vendor's history",
    );
    let hold = choices.hold_before.map(|point| format!("before {point}, so that you can test"));
    option(Choice::Pause, "Pause", hold, "never; the run goes straight through");
    if matches!(proposal.goal.verb, Verb::Delete | Verb::Retire) {
        let soak = choices.soak.map(|it| format!("off now, and deleted after {}", text::age(it)));
        option(
            Choice::Soak,
            "Soak",
            soak,
            "none; set a time to take it off now and delete it later",
        );
    }
    proposal.plan().into_iter().for_each(|plan| blockers(page, plan));
}

pub fn steps(page: &mut Page<Choice>, plan: &Plan) {
    const TAGS: usize = 24;
    let digits = plan.steps.len().to_string().len();
    let width = page.width.saturating_sub(digits + 2 + TAGS);
    for StepOutline { number, step, undo, notes } in plan.outline() {
        for (row, part) in words::wrap(&step.summary, width).iter().enumerate() {
            let lead =
                if row == 0 { format!("{number:>digits$}  ") } else { " ".repeat(digits + 2) };
            let mut line = vec![Span::styled(lead, theme::QUIET), words::pad(part, width).into()];
            if row == 0 {
                line.push(Span::styled(
                    if step.production { " PRODUCTION " } else { "            " },
                    theme::PRODUCTION,
                ));
                line.extend(undo.map(|undo| Span::styled(format!(" {undo}"), theme::undo(undo))));
            }
            page.line(line);
        }
        for line in &step.diff {
            page.item(
                " ".repeat(digits + 2),
                line,
                if line.starts_with('-') { theme::BAD } else { theme::GOOD },
            );
        }
        if !notes.is_empty() {
            page.item(" ".repeat(digits + 2), notes.join("; "), theme::QUIET);
        }
    }
    page.blank();
    let legend = "Reversible can be undone, recreatable comes back under a new id, and permanent is for good.";
    page.text(legend, theme::QUIET);
}

pub fn confirmation(page: &mut Page<Choice>, store: &Store, proposal: &Proposal, plan: &Plan) {
    let profile =
        store.startup.profile.as_ref().map(|name| format!(", profile {name}")).unwrap_or_default();
    page.field("Account", format!("{}{profile}", text::list(&plan.identities)), theme::STRONG);
    let networks = proposal.all_networks();
    if !networks.is_empty() {
        page.field("Network", text::list(networks), theme::STRONG);
    }
    let steps = text::count(plan.steps.len(), "step");
    match plan.steps.iter().filter(|step| step.production).count() {
        0 => page.field("Changes", format!("{steps}, none on production"), theme::PLAIN),
        count => {
            page.field("Changes", format!("{steps}, {count} on PRODUCTION"), theme::PRODUCTION)
        }
    }
    if let Some(estimate) = plan.estimate() {
        page.field("Takes", estimate, theme::PLAIN);
    }
    let first = |undo| plan.steps.iter().find(|step| step.undo == undo);
    if plan.first_irreversible().is_none() {
        page.field("Undo", "every step is reversible", theme::GOOD);
    }
    if let Some(step) = first(Undo::Recreatable) {
        let undo = "what it deletes comes back only under a new id";
        page.field("Undo", undo, theme::undo(step.undo));
    }
    if let Some(step) = first(Undo::Permanent) {
        page.field("No undo from", &step.summary, theme::undo(step.undo));
    }
    if !plan.cautions.is_empty() {
        page.field("Accepted", text::count(plan.cautions.len(), "caution"), theme::WARN);
    }
    if let Some(point) = plan.hold_before {
        let soak = plan.soak().map(|soak| format!(", for {}", text::age(soak)));
        page.field("Pauses", format!("before {point}{}", soak.unwrap_or_default()), theme::PLAIN);
    }
    plan.reason.iter().for_each(|reason| page.field("Reason", reason, theme::PLAIN));
    targets_heading(page, proposal, plan);
    for target in &plan.targets {
        page.item("· ", target, theme::PLAIN);
    }
    also_changed(page, store, plan);
}

/// The objects that it writes to without their being targets, such as a holder in a detach.
fn also_changed(page: &mut Page<Choice>, store: &Store, plan: &Plan) {
    let mut others = BTreeMap::<_, bool>::new();
    for step in plan.steps.iter().filter(|step| step.action.writes()) {
        *others.entry(&step.object).or_default() |= step.production;
    }
    for target in &plan.targets {
        others.remove(&target.address);
    }
    if !others.is_empty() {
        page.heading("Also changes");
    }
    for (address, is_production) in others {
        let mut holders = plan.references.iter().map(|reference| &reference.from);
        let known = holders.find(|holder| holder.address == *address).cloned();
        let known = known.or_else(|| store.row(address).map(|row| row.subject()));
        let name = known.map_or_else(|| address.to_string(), |it| it.to_string());
        match is_production {
            true => page.item("· ", format!("{name}, on PRODUCTION"), theme::PRODUCTION),
            false => page.item("· ", name, theme::PLAIN),
        }
    }
}
