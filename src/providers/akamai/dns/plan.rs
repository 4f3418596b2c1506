//! Groups wants by zone, since one change list or one delete serves them all.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use serde_json::json;

use super::{
    SOURCE, browse,
    client::Client,
    kinds::{select, zone_address},
    plan_records, slot,
    task::Task,
    wire::{RecordSet, Zone},
};
use crate::model::{
    Action, Address, Change, Choices, Fault, Freeing, PlanFragment, Removal, Step, Undo, Want, text,
};

pub async fn expand(
    client: &Client,
    wants: &[Want],
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let (mut by_zone, mut names) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for want in wants {
        let (zone, record) = select(&want.object.address)?;
        names.push((zone.clone(), record.map(|(name, _)| name)));
        by_zone.entry(zone).or_default().push(want);
    }
    let mut draft = PlanFragment::default();
    // The operator gave one new record, so a second name is most likely a slip.
    if choices.replacement.is_some()
        && let Some((other, _)) =
            wants.iter().zip(&names).find(|(_, name)| Some(*name) != names.first())
    {
        let reason = format!("{} is at another name; replace one name at a time", other.object);
        draft.block(&other.object.address, reason);
        return Ok(draft);
    }
    let parts: Vec<_> = by_zone.iter().map(|(zone, wants)| in_zone(client, zone, wants)).collect();
    try_join_all(parts).await?.into_iter().for_each(|part| draft.merge(part));
    Ok(draft)
}

async fn in_zone(client: &Client, name: &str, wants: &[&Want]) -> Result<PlanFragment, Fault> {
    let (address, mut draft) = (zone_address(name), PlanFragment::default());
    let Some(zone) = client.find_zone(name).await? else {
        draft.block(&address, format!("{address} has just disappeared; plan again"));
        return Ok(draft);
    };
    draft.cautions.extend(browse::unfamiliar_state(&zone).map(Into::into));
    if wants.iter().any(|want| want.object.address == address && want.change == Change::Delete) {
        delete_zone(client, &zone, &addresses(wants), &mut draft).await?;
    } else {
        plan_records::expand(client, &zone, wants, &mut draft).await?;
    }
    Ok(draft)
}

pub fn step(
    action: Action,
    zone: &Zone,
    address: &Address,
    summary: String,
    task: Task,
    targets: &[Address],
) -> Step {
    Step {
        object: zone_address(&zone.zone),
        targets: targets.into(),
        operation: json!(task),
        ..Step::new(SOURCE, action, address.clone(), summary)
    }
}

pub fn addresses(wants: &[&Want]) -> Vec<Address> {
    wants.iter().map(|want| want.object.address.clone()).collect()
}

pub fn frees_everything(holder: Address) -> Freeing {
    Freeing { holder, held: None, network: None }
}

/// A step that waits out the TTL. Resolvers cache a deleted record, so removing its target must
/// wait too.
pub fn outwait(zone: &Zone, address: &Address, sets: &[&RecordSet], delete: &Step) -> Option<Step> {
    let pointers = || sets.iter().filter(|set| set.target().is_some());
    let longest = pointers().max_by_key(|set| set.ttl)?;
    let summary =
        format!("Wait out the TTL of {} {}, {} s", longest.name, longest.r#type, longest.ttl);
    Some(Step {
        needs: vec![delete.id.clone()],
        frees: pointers().map(|set| frees_everything(set.address(&zone.zone))).collect(),
        usual_seconds: Some(longest.ttl.into()),
        ..step(Action::Wait, zone, address, summary, Task::OutwaitCaches { ttl: longest.ttl }, &[])
    })
}

async fn delete_zone(
    client: &Client,
    zone: &Zone,
    targets: &[Address],
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let (name, address, version) =
        (&zone.zone, zone_address(&zone.zone), || zone.version_id.clone());
    match client.draft(zone).await? {
        Some(list) if list.stale => {
            draft.notices.push(format!("a stale draft goes with {name}, and is backed up"))
        }
        Some(list) => draft.block(&address, slot::occupied(name, &list)),
        None => {}
    }
    // Protect rules need every record's address, so a zone that cannot be read whole has no plan.
    let mut sets = BTreeMap::new();
    client
        .sets(zone, |page| sets.extend(page.items.into_iter().map(|set| (set.address(name), set))))
        .await?;
    if zone.sign_and_serve == Some(true) {
        draft.notices.push(format!("{name} is signed, and its DNSSEC keys cannot be brought back"));
    }

    let contents = match &zone.target {
        Some(target) => format!("an alias of {target}"),
        None => format!("with {}", text::count(sets.len(), "record set")),
    };
    let task = Task::BackUpZone { version: version(), sets: Some(sets.len()) };
    let backup =
        step(Action::Backup, zone, &address, format!("Back up zone {name}"), task, targets);
    let (summary, task) =
        (format!("Delete zone {name}, {contents}"), Task::DeleteZone { version: version() });
    let pointers = sets.iter().filter(|(_, set)| !set.hosts().is_empty()).map(|(at, _)| at);
    let delete = Step {
        needs: vec![backup.id.clone()],
        undo: Undo::Recreatable,
        production: true,
        touches: sets.keys().cloned().collect(),
        removes: Some(Removal { object: address.clone(), network: None }),
        strands: vec![address.clone()],
        releases: super::site::edge_hostnames(sets.values()),
        frees: pointers.chain([&address]).cloned().map(frees_everything).collect(),
        ..step(Action::Delete, zone, &address, summary, task, targets)
    };
    let wait = outwait(zone, &address, &Vec::from_iter(sets.values()), &delete);
    draft.steps.extend([backup, delete].into_iter().chain(wait));
    Ok(())
}
