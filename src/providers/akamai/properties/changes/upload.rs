//! The writes that make a property from its backup. It is born with a version 1, and each further
//! version begins as a copy of the one before.

use http::Method;
use serde_json::{Value, json};

use super::{
    Changes, Plan, View,
    backup::Backup,
    content::RULES,
    write::{self, Write},
};
use crate::{
    lifecycle::{Digests, Upload, Uploading},
    model::{Blocker, Fault, IdMap, VersionId, WriteResult, text},
    providers::akamai::properties::{
        PROPERTIES, Properties,
        client::{self, Validation},
        listing,
        patch::{digest, patch},
        rules::{Contents, Rule},
        wire::{HostnameRow, Hostnames, Tree},
    },
};

/// Why no new property can be given this tree.
pub fn why_unwritable(version: u64, tree: &Tree) -> Option<String> {
    let element = read_only_element(&tree.rules)?;
    Some(format!("version {version} has {element}, which only Akamai's staff may add"))
}

fn read_only_element(rule: &Rule) -> Option<String> {
    let is_true = |value: &Value| *value == true || *value == "true";
    let listed = |member| rule.get(member).and_then(Value::as_array).into_iter().flatten();
    if rule.get("advancedOverride").is_some_and(|xml| !xml.is_null() && xml != "") {
        return Some("an advanced override".into());
    }
    if rule.get("criteriaLocked").is_some_and(is_true) {
        return Some("a rule with locked criteria".into());
    }
    for (member, noun) in [("behaviors", "behavior"), ("criteria", "criterion")] {
        for element in listed(member) {
            match element["name"].as_str().unwrap_or_default() {
                "advanced" | "matchAdvanced" => return Some(format!("an advanced {noun}")),
                name if is_true(&element["locked"]) => {
                    return Some(format!("the locked {noun} {name}"));
                }
                _ => {}
            }
        }
    }
    listed("children").filter_map(Value::as_object).find_map(read_only_element)
}

pub async fn vet_creation(
    api: &Properties,
    plan: &mut Plan<'_, '_>,
    backup: &Backup<'_>,
) -> Result<(), Fault> {
    // Names are unique in the whole account.
    let listing = listing::read(api, &[&PROPERTIES]).await;
    let mut others = listing.entries.iter().filter(|entry| entry.id != backup.entry.id);
    if let Some(namesake) = others.find(|entry| entry.name == backup.entry.name) {
        let namesake = namesake.id.address();
        plan.block(&format!("has been recreated since, as {namesake}, which is left as it is"));
    }
    backup.creation()?;
    for &version in &backup.context.versions {
        if let Some(why) = why_unwritable(version, &backup.tree(version)?) {
            plan.block(&format!(
                "cannot be restored, since {why}; give Akamai the tree in the backup"
            ));
        }
        if !backup.has_hostnames(version) && !backup.entry.is_bucket() {
            plan.notice(&format!(
                "gets no hostnames in its copy of version {version}, since they were unknown"
            ));
        }
    }
    let numbers =
        backup.context.versions.iter().zip(1..).map(|(old, new)| format!("{old} as {new}"));
    plan.notice(&format!("comes back with version {}, and without any other", text::list(numbers)));
    if backup.entry.is_bucket() {
        let mut idle = backup.bucket()?;
        idle.retain(|it| backup.context.live[it.network].is_none());
        if let Some(first) = idle.first() {
            let why = format!(
                "The bucket of {} stays empty on {}, where it was not live; the backup has its hostnames",
                plan.name(),
                first.network
            );
            plan.out.lost.push(Blocker::new(plan.address, why));
        }
    }
    Ok(())
}

pub async fn create(view: &View<'_, '_>) -> Result<WriteResult, Fault> {
    let backup = Backup::read(&view.context.archive, &view.step.object)?;
    let request = backup.entry.place.narrow(client::request(Method::POST, &["properties"]));
    Ok(write::send(view.resource.0, request.json(&backup.creation()?)).await)
}

fn wanted_rules(backup: &Backup<'_>, saved: u64, renewed: &IdMap) -> Result<Value, Fault> {
    Ok(patch(&backup.tree(saved)?.rules, &<_>::default(), renewed).rules)
}

/// How `version` of the new property stands against `saved` of the backup.
pub async fn compare(
    api: &Properties,
    uploading: &Uploading<'_, Changes<'_>>,
    version: u64,
    saved: u64,
) -> Result<Upload, Fault> {
    let backup = Backup::read(uploading.archive, &uploading.saved.snapshot.subject.address)?;
    let entry = uploading.now.object.entry();
    if version > entry.latest_version {
        let write = Write::Copy { base: version - 1, latest: entry.latest_version };
        return Ok(Upload::Due(write.intent(format!("add version {version}"))));
    }
    let writes: Vec<_> = uploading.writes.iter().filter_map(|it| Write::of(&it.intent)).collect();
    let now = api.tree(entry.at(), version, Validation::Full).await?;
    let wanted = wanted_rules(&backup, saved, uploading.renewed)?;
    // The vendor may add members of its own to a tree that it has taken, such as a `uuid`.
    let was_taken = writes.iter().any(|write| {
        matches!(write, Write::PutRules { version: put, etag, .. } if *put == version && Some(etag) != now.etag.as_ref())
    });
    let has_rules = now.digest() == digest(&wanted)
        || was_taken && wanted.as_object().map(Contents::of) == Some(Contents::of(&now.rules));
    if !has_rules && !is_untouched(api, uploading, version, &now).await? {
        return Ok(Upload::Occupied { version: VersionId::new(version) });
    }
    if backup.has_hostnames(saved) {
        let request = entry.at().get(&["versions", &version.to_string(), "hostnames"]);
        let (hostnames, etag) = match api.api.get::<Hostnames<HostnameRow>>(request).await {
            Ok(listed) => (listed.sorted(), listed.etag.unwrap_or_default()),
            // The list of a property that was created without any can answer 500.
            Err(Fault::Failed(_)) if !uploading.now.object.standing.was_live(version) => {
                <_>::default()
            }
            Err(fault) => return Err(fault),
        };
        if hostnames != backup.hostnames(saved)? {
            // Hostnames are saved before rules. If our rules are in, other hostnames are somebody's
            // edit.
            if was_taken && has_rules && !hostnames.is_empty() {
                return Ok(Upload::Occupied { version: VersionId::new(version) });
            }
            let summary = format!("save the hostnames of version {saved} as version {version}");
            return Ok(Upload::Due(Write::PutHostnames { version, saved, etag }.intent(summary)));
        }
    }
    if !has_rules {
        let summary = format!("save the rules of version {saved} as version {version}");
        return Ok(Upload::Due(
            Write::PutRules { version, saved, etag: now.etag()? }.intent(summary),
        ));
    }
    // Errors matter only in a version that was live. A draft may have had them before the backup.
    let was_live = backup.context.live.iter().any(|(_, live)| *live == Some(saved));
    Ok(match now.faults().filter(|_| was_live) {
        Some(errors) => {
            Upload::Invalid(format!("version {version} was saved with errors: {errors}"))
        }
        None => Upload::Present,
    })
}

/// Whether a version's rules are still those that it was born with.
async fn is_untouched(
    api: &Properties,
    uploading: &Uploading<'_, Changes<'_>>,
    version: u64,
    now: &Tree,
) -> Result<bool, Fault> {
    if version > 1 {
        let base =
            api.tree(uploading.now.object.entry().at(), version - 1, Validation::Skip).await?;
        return Ok(base.digest() == now.digest());
    }
    let born = uploading.born.and_then(|born| born.digests(&VersionId::new(version)));
    Ok(born.is_none_or(|born| !born.differ_from(&Digests::default().with(RULES, now.digest()))))
}

pub async fn send(view: &View<'_, '_>, write: Write) -> Result<WriteResult, Fault> {
    let backup = Backup::read(&view.context.archive, &view.step.object)?;
    let request = match write {
        Write::Copy { base, .. } => write::copy(view, base)?,
        Write::PutRules { version, saved, etag } => {
            let rules = wanted_rules(&backup, saved, &view.context.renewed)?;
            let format = backup.tree(saved)?.rule_format.unwrap_or_else(|| "latest".into());
            let media = format!("application/vnd.akamai.papirules.{format}+json");
            write::to_version(view, Method::PUT, version, "rules", &etag)?
                .body(&media, json!({"rules": rules}).to_string())
        }
        Write::PutHostnames { version, saved, etag } => {
            write::to_version(view, Method::PUT, version, "hostnames", &etag)?
                .json(&backup.hostnames_to_put(saved)?)
        }
        Write::Submit(_)
        | Write::Patch { .. }
        | Write::RemoveHostnames { .. }
        | Write::Bucket { .. } => {
            return Err(view.step.damaged(&"it has no such write"));
        }
    };
    Ok(write::send(view.resource.0, request).await)
}
