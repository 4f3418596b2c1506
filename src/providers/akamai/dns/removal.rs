//! Deletes a zone, and reads whether the vendor really did.

use super::{
    client::{Client, get},
    kinds::{plain, zone_address},
    slot,
    task::{Write, served_from_now},
    wire::{DeletionResult, DeletionStatus, Zone},
};
use crate::model::{Attempt, Fault, Observation, StepContext, Timing};

/// A request whose id was lost cannot be looked up, and the zone shows nothing until it is complete.
const LOST_REQUEST_SECONDS: u64 = 120;

pub async fn observe(
    client: &Client,
    name: &str,
    version: &str,
    context: &StepContext,
    timing: Timing,
) -> Result<Observation, Fault> {
    let Some(zone) = client.find_zone(name).await? else {
        return Ok(served_from_now("the zone is gone", vec![zone_address(name)]));
    };
    if zone.activation_state == "DELETED" {
        return Ok(Observation::waiting("the zone to disappear", "DELETED"));
    }
    if let Some(request) = context.last().and_then(Attempt::operation) {
        return follow(client, name, request).await;
    }
    if let Some(drift) = drift(&zone, version) {
        return Ok(drift);
    }
    if context.last().is_some_and(|last| {
        last.is_unanswered() && last.age() < timing.seconds(LOST_REQUEST_SECONDS)
    }) {
        return Ok(Observation::waiting(
            "a delete request whose reply was lost",
            "the zone still shows",
        ));
    }
    Ok(match client.draft(&zone).await?.filter(|list| !list.stale) {
        Some(list) => Observation::Changed(slot::occupied(name, &list)),
        None => Observation::Ready(Write::DeleteZone.intent("delete the zone")),
    })
}

/// A newer version has records that the plan neither listed nor checked against the protect rules.
pub fn drift(zone: &Zone, version: &str) -> Option<Observation> {
    let why = || format!("{} was changed since the plan, by {}", zone.zone, zone.last_change());
    (zone.version_id != version).then(|| Observation::Changed(why()))
}

/// A refusal arrives inside a successful reply.
async fn follow(client: &Client, zone: &str, request: &str) -> Result<Observation, Fault> {
    let waiting = |status| Ok(Observation::waiting(format!("delete request {request}"), status));
    let status: Option<DeletionStatus> =
        client.0.find(get(&["zones", "delete-requests", request])).await?;
    if status.as_ref().is_some_and(|status| !status.is_complete) {
        return waiting("in progress");
    }
    let result: Option<DeletionResult> =
        client.0.find(get(&["zones", "delete-requests", request, "result"])).await?;
    // Both are purged together in the end, and only then is the request worth sending again.
    if status.is_some() != result.is_some() {
        return Err(Fault::Disputed(format!("only part of delete request {request} can be read")));
    }
    let (deleted, failed) =
        result.map_or((None, None), |it| (it.successfully_deleted_zones, it.failed_zones));
    let why = match failed.into_iter().flatten().find(|failed| failed.zone == zone) {
        Some(failed) if failed.failure_reason.contains("DELEGATION") => format!(
            "{}. The zone is still delegated to Akamai; change its name servers at the registrar, then resume",
            failed.failure_reason
        ),
        Some(failed) => format!("{}. Put that right, then resume", failed.failure_reason),
        None if deleted.iter().flatten().any(|deleted| plain(deleted) == zone) => {
            return waiting("complete, and the zone still shows");
        }
        None => "its result does not name the zone. Resume to ask again".into(),
    };
    Ok(Observation::Failed(format!("Edge DNS did not delete {zone} (request {request}): {why}")))
}
