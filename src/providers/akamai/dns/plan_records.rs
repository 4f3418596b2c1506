//! Plans the one change list that deletes and replaces a zone's records.

use std::collections::BTreeMap;

use futures::future::try_join_all;

use super::{
    client::Client,
    external_dns,
    kinds::{plain, record_address, select, zone_address},
    plan::{addresses, frees_everything, outwait, step},
    rdata,
    route::{Resolver, STEERING},
    slot,
    task::{Edit, SetChange, Task},
    wire::{Data, RecordSet, Zone, is_edge_hostname},
};
use crate::model::{
    Action, Address, Caution, Change, Fault, PlanFragment, Replacement, Step, Want, text,
};

const AKAMAICDN_TTL: u32 = 20;
const TTL_LIMIT: u32 = i32::MAX.unsigned_abs();

pub async fn expand(
    client: &Client,
    zone: &Zone,
    wants: &[&Want],
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let reads: Vec<_> =
        wants.iter().map(|want| target(client, zone, &want.object.address)).collect();
    let (mut old, mut replaced) = (Vec::new(), BTreeMap::new());
    for (want, found) in wants.iter().zip(try_join_all(reads).await?) {
        let address = &want.object.address;
        let Some((set, owners)) = found else {
            draft.block(address, format!("{address} has just disappeared; plan again"));
            continue;
        };
        match (refusal(zone, &set.name, &set.r#type), &want.change) {
            (Some(why), _) => draft.block(address, why),
            (None, Change::Replace(with)) => {
                replaced.entry(set.name.clone()).or_insert((address, with));
            }
            (None, Change::Delete) => {}
            (None, _) => draft.block(address, format!("{address} can only be deleted or replaced")),
        }
        let claim = |owner| {
            format!("{owner} owns {address}, and will put it back unless its source changes too")
        };
        draft.notices.extend(owners.into_iter().map(claim));
        old.push(set);
    }

    let deletion = |set: &RecordSet| SetChange {
        name: set.name.clone(),
        r#type: set.r#type.clone(),
        before: Some(set.data()),
        after: None,
    };
    let mut sets: Vec<_> = old.iter().map(deletion).collect();
    for (name, (address, with)) in replaced {
        let old_ttl =
            old.iter().filter(|set| set.name == name).map(|set| set.ttl).min().unwrap_or_default();
        let added = match new_set(client, zone, &name, with, old_ttl).await {
            Ok(new) => add(new, &client.types_at(&zone.zone, &name).await?, zone, &mut sets),
            Err(why) => Err(why),
        };
        added.unwrap_or_else(|why| draft.block(address, why));
    }
    for same in sets.extract_if(.., |set| set.is_same(set.before.as_ref(), set.after.as_ref())) {
        draft.notices.push(format!("{} is already as asked", same.label()));
    }
    if sets.is_empty() || !draft.blockers.is_empty() {
        return Ok(());
    }
    let strands = stranding(client, zone, &sets).await?;
    change_list(client, zone, sets, &addresses(wants), draft).await?;
    if let Some(write) = draft.steps.iter_mut().find(|step| step.action.writes()) {
        write.strands = strands;
    }
    Ok(())
}

/// The deleted sets that leave their name with no equivalent answer. An A record covers for a
/// deleted AAAA, since every client falls back to IPv4, but not the other way round.
async fn stranding(
    client: &Client,
    zone: &Zone,
    sets: &[SetChange],
) -> Result<Vec<Address>, Fault> {
    let reads = sets.iter().filter(|set| set.after.is_none()).map(async |set| {
        let address = record_address(&zone.zone, &set.name, &set.r#type);
        if !STEERING.contains(&set.r#type.as_str()) {
            return Ok(Some(address));
        }
        let mut types = client.types_at(&zone.zone, &set.name).await?;
        for other in sets.iter().filter(|other| other.name == set.name) {
            types.retain(|kind| *kind != other.r#type);
            types.extend(other.after.as_ref().map(|_| other.r#type.clone()));
        }
        let resolves = types.iter().any(|kind| kind != "AAAA" && STEERING.contains(&kind.as_str()));
        Ok::<_, Fault>((!resolves).then_some(address))
    });
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}

async fn target(
    client: &Client,
    zone: &Zone,
    address: &Address,
) -> Result<Option<(RecordSet, Vec<String>)>, Fault> {
    let (_, Some((name, kind))) = select(address)? else { return Ok(None) };
    let Some(set) = client.find_set(&zone.zone, &name, &kind).await? else { return Ok(None) };
    let owners = external_dns::owners(client, &zone.zone, &set).await?;
    Ok(Some((set, owners)))
}

/// Why such a set may not be written at all.
pub fn refusal(zone: &Zone, name: &str, kind: &str) -> Option<String> {
    let apex = &zone.zone;
    if kind == "SOA" || (kind == "NS" && name == apex) {
        Some(format!(
            "the {kind} of {apex} is part of the zone itself, and is never deleted or replaced here"
        ))
    } else if zone.r#type == "SECONDARY" && !matches!(kind, "AKAMAICDN" | "AKAMAITLC") {
        Some(format!(
            "{apex} is a secondary zone, so {name} {kind} is read-only; change it on the zone's master"
        ))
    } else {
        None
    }
}

async fn new_set(
    client: &Client,
    zone: &Zone,
    name: &str,
    with: &Replacement,
    old_ttl: u32,
) -> Result<SetChange, String> {
    let kind = with.r#type.trim().to_uppercase();
    if !rdata::is_known(&kind) {
        let permitted = client.permitted_types(&zone.zone).await;
        let is_a_word = !kind.is_empty() && kind.chars().all(|c| c.is_ascii_alphanumeric());
        if !is_a_word || !(permitted.is_empty() || permitted.contains(&kind)) {
            return Err(format!(
                "`{kind}` is not a record type of {}; name one such as A or CNAME",
                zone.zone
            ));
        }
    }
    let mut values = Vec::new();
    for value in &with.values {
        let value = rdata::checked(&kind, value)?;
        if !values.contains(&value) {
            values.push(value);
        }
    }
    let ttl = with.ttl.unwrap_or(if kind == "AKAMAICDN" { AKAMAICDN_TTL } else { old_ttl });
    let wrong = match (kind.as_str(), values.as_slice()) {
        (_, []) => Some("the new record needs at least one value".into()),
        _ if ttl > TTL_LIMIT => Some(format!("a TTL is at most {TTL_LIMIT}")),
        ("CNAME" | "AKAMAICDN", [_, _, ..]) => Some(format!("{kind} takes exactly one target")),
        ("CNAME", _) if name == zone.zone => {
            Some("a zone's apex cannot be a CNAME; use AKAMAICDN there".into())
        }
        ("CNAME", [target]) if plain(target) == name => {
            Some(format!("{name} cannot be a CNAME for itself"))
        }
        ("CNAME", [target]) if leads_to(client, &plain(target), name).await => {
            Some(format!("{target} leads back to {name}, so neither would resolve"))
        }
        ("AKAMAICDN", _) if ttl != AKAMAICDN_TTL => {
            Some(format!("the TTL of AKAMAICDN must be {AKAMAICDN_TTL}"))
        }
        ("AKAMAITLC", _) if name != zone.zone => Some("AKAMAITLC is only for a zone's apex".into()),
        _ => refusal(zone, name, &kind),
    };
    let after = Some(Data { ttl, rdata: values });
    wrong.map_or(Ok(SetChange { name: name.into(), r#type: kind, before: None, after }), Err)
}

async fn leads_to(client: &Client, start: &str, name: &str) -> bool {
    if is_edge_hostname(start) {
        return false;
    }
    let route = Resolver::new(client).route(start, &[]).await;
    route.all().iter().any(|passed| passed.name == name)
}

/// Puts the new set last, as an edit if it takes the place of one of its own type.
fn add(
    mut new: SetChange,
    present: &[String],
    zone: &Zone,
    sets: &mut Vec<SetChange>,
) -> Result<(), String> {
    let is_its_own = |set: &mut SetChange| (&set.name, &set.r#type) == (&new.name, &new.r#type);
    new.before = sets.extract_if(.., is_its_own).next().and_then(|old| old.before);
    if let Some(other) = collision(&new, present, sets) {
        let other = record_address(&zone.zone, &new.name, other);
        return Err(format!(
            "the new {} cannot stand beside {other}; name that as a target too",
            new.r#type
        ));
    }
    sets.push(new);
    Ok(())
}

/// A record type that stays at the new set's name and cannot coexist with the new set.
pub fn collision<'a>(
    new: &SetChange,
    present: &'a [String],
    sets: &[SetChange],
) -> Option<&'a str> {
    let goes = |kind: &str| {
        sets.iter().any(|set| set.name == new.name && set.r#type == kind && set.after.is_none())
    };
    let collides = |other: &str| match (new.r#type.as_str(), other) {
        (own, other) if own == other => new.before.is_none(),
        ("AKAMAICDN", "AKAMAITLC") | ("AKAMAITLC", "AKAMAICDN") => true,
        ("AKAMAICDN", _) | (_, "AKAMAICDN") => false,
        (own, other) => own == "CNAME" || other == "CNAME",
    };
    present.iter().map(String::as_str).find(|kind| collides(kind) && !goes(kind))
}

/// The backup and the change list for any sets, with the checks on the zone and its slot.
pub async fn change_list(
    client: &Client,
    zone: &Zone,
    sets: Vec<SetChange>,
    targets: &[Address],
    draft: &mut PlanFragment,
) -> Result<(), Fault> {
    let (name, object) = (&zone.zone, zone_address(&zone.zone));
    let (list, aliases) = futures::try_join!(client.change_list(name), client.aliases(name))?;
    match &list {
        Some(list) if !list.stale => draft.block(&object, slot::occupied(name, list)),
        Some(_) => draft.cautions.push(Caution::new(
            format!("draft:{object}"),
            format!(
                "{name} has somebody's stale change list, which can no longer be submitted; \
                 it is backed up and then discarded"
            ),
        )),
        None => {}
    }
    match zone.activation_state.as_str() {
        "DELETED" => {
            draft.block(&object, format!("{name} is being deleted, so its records cannot change"))
        }
        "ACTIVE" | "PENDING" | "NEW" => {}
        state => draft
            .notices
            .push(format!("{name} is in state {state}, so the change may not be served")),
    }
    if !aliases.is_empty() {
        draft.notices.push(format!(
            "the change also shows in the aliases of {name}: {}",
            text::list(&aliases)
        ));
    }

    let (going, coming): (Vec<_>, Vec<_>) = sets.iter().partition(|set| set.after.is_none());
    let (action, summary) = match (going.as_slice(), coming.as_slice()) {
        ([only], []) => (Action::Delete, format!("Delete {}", only.label())),
        (all, []) => (
            Action::Delete,
            format!("Delete {} of {name} in one change", text::count(all.len(), "record set")),
        ),
        ([], [new]) if new.before.is_none() => (Action::Replace, format!("Add {}", new.label())),
        ([], [new]) => (Action::Replace, format!("Change {}", new.label())),
        (old, [new]) if old.iter().all(|old| old.name == new.name) => {
            let old = text::list(old.iter().map(|set| &set.r#type));
            (
                Action::Replace,
                format!("Replace {} {old} with {} in one change", new.name, new.r#type),
            )
        }
        _ => (
            Action::Replace,
            format!("Change {} of {name} at once", text::count(sets.len(), "record set")),
        ),
    };
    // Never the zone, or the step would read as its deletion.
    let address = targets.first().unwrap_or(&object);
    let edit = Edit {
        sets: sets.clone(),
        stale_draft: list.filter(|list| list.stale).map(|list| list.change_tag),
    };
    let saved = format!("Back up {} of {name}", text::count(targets.len(), "record set"));
    let backup =
        step(Action::Backup, zone, address, saved, Task::BackUpRecords(edit.clone()), targets);
    let as_it_was =
        |set: &&SetChange| Some(RecordSet::new(&set.name, &set.r#type, set.before.clone()?));
    let going: Vec<_> = going.iter().filter_map(as_it_was).collect();
    let pointers = going.iter().filter(|set| !set.hosts().is_empty());
    let write = Step {
        frees: pointers.map(|set| frees_everything(set.address(name))).collect(),
        needs: vec![backup.id.clone()],
        production: true,
        touches: sets.iter().flat_map(|set| spellings(set, name, &aliases)).collect(),
        releases: super::site::edge_hostnames(&going),
        tidy_up: Some("discard our change list".into()),
        ..step(action, zone, address, summary, Task::Edit(edit), targets)
    };
    sets.iter().flat_map(describe).for_each(|line| draft.notice_of(&write.id, line));
    let waits = going.iter().filter_map(|set| outwait(zone, &set.address(name), &[set], &write));
    let waits: Vec<_> = waits.collect();
    draft.steps.extend([backup, write].into_iter().chain(waits));
    Ok(())
}

/// A set's address in its zone and in each zone that mirrors it.
fn spellings(set: &SetChange, zone: &str, aliases: &[String]) -> Vec<Address> {
    let labels = set.name.strip_suffix(zone).unwrap_or_default();
    let zones = [zone].into_iter().chain(aliases.iter().map(String::as_str));
    zones.map(|zone| record_address(zone, &format!("{labels}{zone}"), &set.r#type)).collect()
}

/// Every value that goes and every value that comes.
fn describe(set: &SetChange) -> Vec<String> {
    let mut lines = Vec::new();
    for (sign, data) in [("-", &set.before), ("+", &set.after)] {
        let Some(Data { ttl, rdata }) = data else { continue };
        lines.extend(
            rdata.iter().map(|value| format!("{sign} {} {ttl} {} {value}", set.name, set.r#type)),
        );
    }
    if set.r#type == "AKAMAICDN" && set.after.is_none() {
        lines.push("creating an AKAMAICDN record again takes more rights than deleting it".into());
    }
    lines
}
