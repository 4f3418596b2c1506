//! Zones and records in Terraform.

mod stated;
mod txt;

use std::sync::Arc;

pub use stated::TRUNCATED_TXT;

use self::stated::{Stated, rdata_of};
use super::kinds::{plain, record_address, select, zone_address};
use crate::{
    findings::hazards::{Context, Cure, Danger},
    model::{Address, Change, Expects, Replacement, Severity, Subject, Want},
    providers::akamai::terraform::TYPE_PREFIXES,
    terraform::{
        Attributes, Claim, Deletion, Loss, PlannedChange, ResourceType, Resources, Unclaimed,
        hand_over,
    },
};

const ZONE: &str = "akamai_dns_zone";
const RECORD: &str = "akamai_dns_record";

pub const RESOURCES: Resources = Resources {
    type_prefixes: TYPE_PREFIXES,
    attributes: &[
        "zone",
        "name",
        "recordtype",
        "ttl",
        "target",
        "priority",
        "priority_increment",
        "weight",
        "port",
        "record_sha",
    ],
    types: &[
        ResourceType::new(ZONE, "zone", Loss::Always("every record in it, managed or not"), |it| {
            Ok(Claim::whole(zone_address(&dns_name(it, "zone")?)))
        }),
        ResourceType::new(RECORD, "record", Loss::IfCreatedFirst, claim_record),
    ],
    import,
};

fn dns_name(it: Attributes<'_>, name: &str) -> Result<String, Unclaimed> {
    Some(plain(&it.required(name)?)).filter(|name| !name.is_empty()).ok_or(Unclaimed::Unidentified)
}

fn claim_record(it: Attributes<'_>) -> Result<Claim, Unclaimed> {
    let kind = it.required("recordtype")?.to_uppercase();
    let address = record_address(&dns_name(it, "zone")?, &dns_name(it, "name")?, &kind);
    Ok(Claim {
        expects: Expects::Content(Arc::new(Stated::of(it, &kind))),
        ..Claim::whole(address)
    })
}

fn import(Subject { address, .. }: &Subject) -> Option<(&'static str, String)> {
    Some(match select(address).ok()? {
        (zone, None) => (ZONE, zone),
        (_, Some(_)) => (RECORD, record_id(address)),
    })
}

fn record_id(record: &Address) -> String {
    record.segments().join("#")
}

/// Terraform applies a delete and a create side by side, and a CNAME shares its name with nothing.
pub fn cname_race(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<Danger> {
    let old = &deletion.claim.object;
    if deletion.change.resource_type.name != RECORD {
        return Vec::new();
    }
    let mut dangers = Vec::new();
    for creation in context.planned.changes.iter().filter(|change| change.effect.creates()) {
        let Some(new) = creation.after.object().filter(|new| collide(old, new)) else { continue };
        if deletion.changes.iter().all(|it| context.planned.deletes_first(it, creation)) {
            continue;
        }
        let order = if creation.resource == deletion.change.resource {
            "and creates first"
        } else {
            "with nothing to order the two"
        };
        let line = format!(
            "{} creates {new} at the same name, {order}, so it can collide",
            creation.resource
        );
        // Once the first of them is in place, Terraform can create the others unhindered.
        let cure = if dangers.is_empty() {
            swap(deletion, creation, new, context)
        } else {
            Cure::by(Vec::new())
        };
        dangers.push(Danger { rule: "cname-race", severity: Severity::Critical, line, cure });
    }
    dangers
}

/// Only an AKAMAICDN record may stand beside a CNAME.
fn collide(one: &Address, other: &Address) -> bool {
    let (Some((name, kind)), Some((other_name, other_kind))) =
        (one.as_str().rsplit_once('/'), other.as_str().rsplit_once('/'))
    else {
        return false;
    };
    let kinds = [kind, other_kind];
    name == other_name
        && kind != other_kind
        && kinds.contains(&"CNAME")
        && !kinds.contains(&"AKAMAICDN")
}

fn swap(
    deletion: &Deletion<'_>,
    creation: &PlannedChange,
    new: &Address,
    context: &Context<'_>,
) -> Cure {
    let Some(replacement) = replacement(Attributes(&creation.after.attributes)) else {
        return Cure::Blocked(format!(
            "the plan does not give the data of {}; swap it with `unmoor replace`",
            creation.resource
        ));
    };
    let object = context.subject(&deletion.claim.object);
    let mut afterwards: Vec<_> =
        deletion.changes.iter().map(|change| hand_over::state_rm(&change.resource)).collect();
    if deletion.changes.iter().all(|change| change.resource != creation.resource) {
        afterwards.extend(hand_over::vacate(creation));
    }
    afterwards.push(hand_over::import_command(&creation.resource, &record_id(new)));
    Cure::Clear { wants: vec![Want { object, change: Change::Replace(replacement) }], afterwards }
}

/// What the provider would send, if the attributes say it all.
fn replacement(it: Attributes<'_>) -> Option<Replacement> {
    let kind = it.text("recordtype")?.to_uppercase();
    let ttl = it.0["ttl"].as_u64().and_then(|ttl| ttl.try_into().ok());
    Some(Replacement { values: rdata_of(it, &kind)?, r#type: kind, ttl })
}
