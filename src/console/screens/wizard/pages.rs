//! What each stage of the wizard says.

use std::collections::{BTreeMap, HashMap};

use ratatui::text::Span;

use super::{
    Choice,
    draft::{Draft, WayOut},
};
use crate::{
    console::{
        screens::{
            describe::{self, Link},
            table,
        },
        store::Store,
        theme,
        widgets::{Page, words},
    },
    model::{Lack, Liveness, Network, Plan, Subject, Verb, WhenEmpty, text},
};

pub fn network(page: &mut Page<Choice>, store: &Store, draft: &Draft) {
    page.heading("On which network?");
    for network in Network::BOTH {
        let presence = match draft.goal.targets.as_slice() {
            [only] => store
                .presences(&only.on(network))
                .first()
                .map(|(_, it)| describe::presence(store, it)),
            _ => None,
        };
        let lead = Span::styled(words::pad(&words::sentence(network), 14), theme::STRONG);
        page.pick(Choice::Networks(vec![network]), |page| {
            page.item(lead, presence.unwrap_or_default(), theme::PLAIN)
        });
    }
    if draft.goal.verb == Verb::Deactivate {
        page.pick(Choice::Networks(Network::BOTH.into()), |page| page.text("Both", theme::STRONG));
    }
    if let [only] = draft.goal.targets.as_slice() {
        describe::warn_if_stale(page, store, only);
    }
}

pub fn blockers(page: &mut Page<Choice>, plan: &Plan) {
    if !plan.blockers.is_empty() {
        page.blank();
        page.text("Blocked; nothing has been changed", theme::PRODUCTION);
    }
    for blocker in &plan.blockers {
        page.item(Span::styled("✗ ", theme::BAD), &blocker.reason, theme::PLAIN);
    }
}

fn targets_heading(page: &mut Page<Choice>, draft: &Draft, plan: &Plan) {
    let count = text::count(plan.targets.len(), "target");
    match draft.goal.marked {
        0 => page.heading(count),
        marked => page.heading(format!("{count} ({})", table::marks(marked, draft.goal.hidden))),
    }
}

pub fn impact(page: &mut Page<Choice>, store: &Store, draft: &Draft, plan: &Plan) {
    blockers(page, plan);
    if plan.steps.is_empty() && plan.blockers.is_empty() {
        page.text("There is nothing to do.", theme::GOOD);
    }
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
    let networks = draft.all_networks();
    let bears_on =
        |network: Option<_>| networks.is_empty() || network.is_none_or(|it| networks.contains(&it));
    let is_unsure = plan.cautions.iter().any(|caution| caution.id.starts_with("gap:"));
    // A name's users are out on the internet, so nothing may claim that it, or its parent, has none.
    let is_replaceable = |it: &Subject| {
        let catalog = store.startup.catalog;
        let kinds = catalog.kind_of(&it.address).into_iter();
        let mut family = kinds.flat_map(|kind| catalog.children_of(kind).chain([kind]));
        family.any(|kind| kind.verbs.contains(&Verb::Replace))
    };
    if plan.targets.iter().any(is_replaceable) && plan.references.is_empty() {
        page.text(
            "Everybody who looks it up, as soon as their cached answer expires.",
            theme::WARN,
        );
    } else if !plan.steps.iter().any(|step| step.removes.is_some())
        && (!plan.steps.is_empty() || matches!(plan.verb, Verb::Rollback | Verb::Cancel))
        && plan.verb != Verb::Delete
    {
        // Such a plan does not ask who the users are, so the last scan has to speak.
        let known = plan.targets.iter().filter_map(|it| store.inventory.usage(&it.address));
        page.text("Whatever uses it gets the version that is live afterwards.", theme::PLAIN);
        Link::group(known.flat_map(|it| it.live(None)), |it| &it.from)
            .iter()
            .for_each(|it| it.write(page, ""));
    } else if is_unsure {
        page.item(
            Span::styled("! ", theme::WARN),
            "Not everything could be seen; there may be users.",
            theme::WARN,
        );
    } else if let Some(it) =
        plan.targets.iter().find(|it| store.startup.catalog.is_opaque(&it.address))
    {
        let unseen = format!("What depends on {} cannot be seen from here.", it.name);
        page.item(Span::styled("! ", theme::WARN), unseen, theme::WARN);
    } else if plan.references.iter().all(|it| it.hold == Liveness::Dormant) {
        let (verdict, style) = match plan.blockers.is_empty() {
            true => ("✓ Nothing live uses it.", theme::GOOD),
            false => ("No live user was found.", theme::PLAIN),
        };
        page.text(verdict, style);
    } else if !plan
        .references
        .iter()
        .any(|it| bears_on(it.hold.network()) && it.hold != Liveness::Dormant)
    {
        page.text(format!("✓ Nothing uses it on {}.", text::list(&networks)), theme::GOOD);
    }

    targets_heading(page, draft, plan);
    for target in &plan.targets {
        page.text(target, theme::STRONG);
        describe::warn_if_stale(page, store, &target.address);
        let mut presences = store.presences(&target.address);
        presences.retain(|(network, _)| bears_on(Some(*network)));
        for (network, presence) in
            presences.into_iter().rev().filter(|(_, it)| it.is_live_or_in_flight())
        {
            let style = if network == Network::Production { theme::BAD } else { theme::PLAIN };
            page.field(&format!("  {network}"), describe::presence(store, presence), style);
        }
    }
    if !plan.notices.is_empty() {
        page.heading("Worth knowing");
        plan.notices.iter().for_each(|notice| page.item("· ", notice, theme::PLAIN));
    }
}

pub fn choices(page: &mut Page<Choice>, draft: &Draft) {
    if !draft.ways_out.is_empty() {
        page.heading("Ways out");
    }
    for (at, (way, is_taken)) in draft.ways_out.iter().enumerate() {
        let text = match way {
            WayOut::Detach(holder) => format!("Detach from {holder}, which is edited and stays"),
            WayOut::Target(holder, _) => format!("Also {} {holder}", draft.goal.verb),
        };
        page.pick(Choice::WayOut(at), |page| page.checkbox(*is_taken, text));
    }
    if draft.choices.when_empty.is_some() || draft.lacks(Lack::WhenEmpty) {
        page.heading("When a holder's last policy goes, it gets");
        for (choice, text) in [
            (WhenEmpty::None, "No policy, so that nothing is filtered"),
            (WhenEmpty::Namespace, "Its namespace's list"),
        ] {
            page.pick(Choice::WhenEmpty(choice), |page| {
                page.checkbox(draft.choices.when_empty == Some(choice), text)
            });
        }
    }
    if let Some(plan) = draft.plan().filter(|plan| !plan.cautions.is_empty()) {
        page.heading("Cautions: accept each one to go on");
        for caution in &plan.cautions {
            page.pick(Choice::Caution(caution.id.clone()), |page| {
                page.checkbox(caution.accepted, &caution.reason)
            });
            page.item("    ", &caution.id, theme::QUIET);
        }
    }
    page.heading("Options");
    let choices = &draft.choices;
    let mut option = |choice, label, value: Option<String>, otherwise: &str| {
        let style = if value.is_some() { theme::STRONG } else { theme::QUIET };
        page.pick(choice, |page| page.field(label, value.unwrap_or(otherwise.into()), style));
    };
    if draft.goal.verb == Verb::Rollback {
        option(
            Choice::Version,
            "Version",
            choices.to_version.clone(),
            "the one that was live before",
        );
    }
    if draft.lacks(Lack::Notify) || !choices.notify.is_empty() {
        let addresses = Some(text::list(&choices.notify)).filter(|list| !list.is_empty());
        option(Choice::Notify, "Notify", addresses, "nobody yet; an email address is required");
    }
    option(
        Choice::Reason,
        "Reason",
        choices.reason.clone(),
        "none; a ticket or a note for the vendor's history",
    );
    let hold = choices.hold_before.map(|point| format!("before {point}, so that you can test"));
    option(Choice::Liveness, "Pause", hold, "never; the run goes straight through");
    draft.plan().into_iter().for_each(|plan| blockers(page, plan));
}

pub fn steps(page: &mut Page<Choice>, plan: &Plan) {
    const TAGS: usize = 24;
    let digits = plan.steps.len().to_string().len();
    let width = page.width.saturating_sub(digits + 2 + TAGS);
    // Every write comes after the backups, which goes without saying.
    let writes = plan.steps.iter().zip(1..).filter(|(step, _)| !step.action.is_backup());
    let numbers: HashMap<_, _> = writes.map(|(step, number)| (&step.id, number)).collect();
    for (at, step) in plan.steps.iter().enumerate() {
        for (row, part) in words::wrap(&step.summary, width).iter().enumerate() {
            let lead =
                if row == 0 { format!("{:>digits$}  ", at + 1) } else { " ".repeat(digits + 2) };
            let mut line = vec![Span::styled(lead, theme::QUIET), words::pad(part, width).into()];
            if row == 0 {
                line.push(Span::styled(
                    if step.production { " PRODUCTION " } else { "            " },
                    theme::PRODUCTION,
                ));
                line.push(Span::styled(format!(" {}", step.undo), theme::undo(step.undo)));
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
        let mut needs: Vec<_> = step.needs.iter().filter_map(|id| numbers.get(id)).collect();
        needs.sort_unstable();
        let notes = [
            (!needs.is_empty()).then(|| format!("after {}", text::list(needs))),
            plan.hold_before
                .filter(|point| step.is_at(*point))
                .map(|_| "pauses before this".into()),
            step.tidy_up.as_ref().map(|tidy_up| format!("on failure: {tidy_up}")),
        ];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        if !notes.is_empty() {
            page.item(" ".repeat(digits + 2), notes.join("; "), theme::QUIET);
        }
    }
    page.blank();
    let legend = "Reversible can be undone, recreatable comes back under a new id, and permanent is for good.";
    page.text(legend, theme::QUIET);
}

pub fn confirmation(page: &mut Page<Choice>, store: &Store, draft: &Draft, plan: &Plan) {
    let profile =
        store.startup.profile.as_ref().map(|name| format!(", profile {name}")).unwrap_or_default();
    page.field("Account", format!("{}{profile}", text::list(&plan.identities)), theme::STRONG);
    let networks = draft.all_networks();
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
    match plan.first_irreversible() {
        None => page.field("Undo", "every step is reversible", theme::GOOD),
        Some(step) => page.field(
            "No undo from",
            format!("{} ({})", step.summary, step.undo),
            theme::undo(step.undo),
        ),
    }
    if !plan.cautions.is_empty() {
        page.field("Accepted", text::count(plan.cautions.len(), "caution"), theme::WARN);
    }
    plan.hold_before
        .iter()
        .for_each(|point| page.field("Pauses", format!("before {point}"), theme::PLAIN));
    plan.reason.iter().for_each(|reason| page.field("Reason", reason, theme::PLAIN));
    targets_heading(page, draft, plan);
    plan.targets.iter().for_each(|target| page.item("· ", target, theme::PLAIN));
}
