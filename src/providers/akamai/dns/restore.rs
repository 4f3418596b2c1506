//! Plans the undoing of change lists and of deleted zones.

use super::{
    backup,
    client::Client,
    edit,
    kinds::{record_address, select, zone_address},
    plan::step,
    plan_records::change_list,
    recreate,
    task::{Edit, SetChange, Task},
    wire::{RecordSet, Zone},
};
use crate::lifecycle::creation::{self, Creator};
use crate::model::{Action, Address, Fault, Past, PlanFragment, Step, StepId, Undoing, text};

pub async fn expand(client: &Client, undoing: &Undoing) -> Result<PlanFragment, Fault> {
    let mut draft = PlanFragment::default();
    for Past { step, .. } in &undoing.steps {
        let (zone, mut part) = (select(&step.object)?.0, PlanFragment::default());
        let targets: Vec<_> =
            step.targets.iter().filter(|it| undoing.targets.contains(it)).cloned().collect();
        match step.operation()? {
            Task::Edit(edit) if !edit.sets.is_empty() => {
                let sets = reversed(&zone, edit, &targets, undoing)?;
                records(client, &zone, sets, &targets, &mut part).await?;
            }
            Task::DeleteZone { .. } => {
                whole_zone(client, &zone, &targets, undoing, &mut part).await?
            }
            _ => part.notices.push(format!("{} stays; delete it if it should not", step.object)),
        }
        part.steps
            .iter_mut()
            .filter(|new| new.action.writes())
            .for_each(|new| new.undoes = vec![step.id.clone()]);
        draft.merge(part);
    }
    // An alias needs its target only if that comes back too.
    let planned: Vec<_> = draft.steps.iter().map(|step| step.id.clone()).collect();
    draft.steps.iter_mut().for_each(|step| step.needs.retain(|need| planned.contains(need)));
    Ok(draft)
}

/// A swap comes back whole, whichever of its targets was chosen.
fn reversed(
    zone: &str,
    edit: Edit,
    targets: &[Address],
    undoing: &Undoing,
) -> Result<Vec<SetChange>, Fault> {
    let address = |set: &SetChange| record_address(zone, &set.name, &set.r#type);
    let is_chosen = |set: &SetChange| {
        let neighbours = || edit.sets.iter().filter(|other| other.name == set.name);
        let is_swap = neighbours().any(|other| other.after.is_some());
        targets.contains(&address(set))
            || (is_swap && neighbours().any(|other| targets.contains(&address(other))))
    };
    let mut sets = Vec::new();
    for set in edit.sets.iter().filter(|set| is_chosen(set)) {
        let after = match undoing.archive.find(&address(set), backup::SET).and(set.before.as_ref())
        {
            Some(_) => Some(undoing.archive.json::<RecordSet>(&address(set), backup::SET)?.data()),
            None => set.before.clone(),
        };
        sets.push(SetChange { before: set.after.clone(), after, ..set.clone() });
    }
    sets.sort_by_key(|set| set.after.is_some());
    Ok(sets)
}

async fn records(
    client: &Client,
    name: &str,
    sets: Vec<SetChange>,
    targets: &[Address],
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let object = zone_address(name);
    let Some(zone) = client.find_zone(name).await? else {
        draft.block(&object, format!("{object} is gone; restore the run that deleted it first"));
        return Ok(());
    };
    let edit = Edit { sets, stale_draft: None };
    match edit::due(client, name, &edit).await? {
        Err(drift) => {
            let blocked = if let [only] = targets { only } else { &object };
            draft
                .block(blocked, format!("since the run, {drift}. Newer work is never overwritten"));
        }
        Ok(due) if due.is_empty() => {
            draft.notices.push(format!("the records of {name} are already as they were"))
        }
        Ok(due) => {
            let sets = due.iter().filter_map(|at| edit.sets.get(*at)).cloned().collect();
            change_list(client, &zone, sets, targets, draft).await?;
        }
    }
    Ok(())
}

async fn whole_zone(
    client: &Client,
    name: &str,
    targets: &[Address],
    undoing: &Undoing,
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let address = zone_address(name);
    if undoing.archive.find(&address, backup::SETTINGS).is_none() {
        draft.block(&address, format!("{address} was gone before the run could back it up"));
        return Ok(());
    }
    let old: Zone = undoing.archive.json(&address, backup::SETTINGS)?;
    let sets = recreate::saved_sets(name, &undoing.archive)?;
    let now = client.find_zone(name).await?;
    let mut stages = Vec::new();
    match &now {
        None => {
            let group = recreate::group_for(client, &old).await;
            draft.notices.push(format!(
                "Edge DNS does not say which group {name} was in; it comes back in {}",
                group.as_ref().map_or("the one that Akamai picks", |group| &group.group_name)
            ));
            let group = group.map(|group| group.group_id);
            stages.push((
                Action::Create,
                format!("Create zone {name}"),
                Task::CreateZone { group },
            ));
        }
        Some(now) if is_half_made(client, now, &old, &sets, undoing, draft).await? => {}
        Some(_) => return Ok(()),
    }
    if old.r#type == "PRIMARY" && old.has_records() && !now.as_ref().is_some_and(Zone::has_records)
    {
        let empty = Task::Edit(Edit { sets: Vec::new(), stale_draft: None });
        stages.push((Action::Activate, format!("Give {name} its SOA and NS"), empty));
        draft.notices.push(format!(
            "{name} gets a new SOA and apex NS and none of its old versions; check the name servers at the registrar"
        ));
    }
    if !sets.is_empty() {
        stages.push((
            Action::Upload,
            format!("Add {} to {name}", text::count(sets.len(), "record set")),
            Task::FillZone,
        ));
    }
    let mut needs = Vec::from_iter(
        old.target.iter().map(|target| StepId::new(Action::Create, &zone_address(target))),
    );
    for (action, summary, task) in stages {
        let new = Step {
            needs,
            production: true,
            tidy_up: matches!(task, Task::Edit(_)).then(|| "discard our change list".into()),
            touches: sets
                .iter()
                .filter(|_| action == Action::Upload)
                .map(|set| set.address(name))
                .collect(),
            ..step(action, &old, &address, summary, task, targets)
        };
        needs = vec![new.id.clone()];
        draft.steps.push(new);
    }
    Ok(())
}

/// Whether an earlier restore made the zone and left it unfilled. If not, the plan is told why
/// there is nothing to do.
async fn is_half_made(
    client: &Client,
    now: &Zone,
    old: &Zone,
    sets: &[RecordSet],
    undoing: &Undoing,
    draft: &mut PlanFragment,
) -> Result<bool, Fault> {
    let address = zone_address(&now.zone);
    if now.activation_state == "DELETED" {
        draft.block(
            &address,
            format!("{address} is still being deleted; restore it once it is gone"),
        );
        return Ok(false);
    }
    let shown = recreate::shown(client, now, sets).await?;
    let is_same_sort = now.r#type == old.r#type && now.target == old.target;
    let lacks_apex = old.has_records() && !now.has_records();
    if is_same_sort && shown.same == sets.len() && !lacks_apex {
        draft.notices.push(format!("{address} is already as it was"));
        return Ok(false);
    }
    let creates = undoing.earlier(Action::Create, &address).flat_map(|past| &past.attempts);
    let is_ours =
        matches!(creation::creator(&[recreate::candidate(now, old)], creates), Creator::Us(_));
    let was_filled = undoing.earlier(Action::Upload, &address).any(|past| past.outcome.is_some());
    let is_half_made = is_ours && !was_filled && shown.same + shown.different == 0;
    if !is_half_made {
        let why = format!("{address} exists again and differs. Newer work is never overwritten");
        draft.block(&address, why);
    }
    Ok(is_half_made)
}
