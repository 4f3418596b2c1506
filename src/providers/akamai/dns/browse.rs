//! Lists zones and records.

use futures::{StreamExt, stream};

use super::{
    SIDE_BY_SIDE, SOURCE,
    client::{Client, get},
    kinds::{ZONES, select, zone_address},
    pages::{Page, Reading},
    wire::Zone,
};
use crate::model::{Address, Fault, Found, Gap, Row, Scope, Sink};

const STATES: [&str; 8] =
    ["NEW", "PENDING", "ACTIVE", "ERROR", "PENDING_APPROVAL", "LOCKED", "OBSOLETE", "DELETED"];

pub async fn scan(client: &Client, scope: &Scope, sink: Sink<'_, Found>) {
    if let Some(parent) = &scope.parent {
        return match named(client, parent).await {
            Ok(Some(zone)) => records(client, zone, sink).await,
            Ok(None) => {}
            Err(fault) => sink(Found::Gap(records_gap(parent, &fault))),
        };
    }
    let mut zones = Vec::new();
    let take = |page: Page<Zone>| {
        if *scope.kind == ZONES {
            sink(Found::Rows(page.items.iter().map(Zone::row).collect()));
            page.items.iter().filter_map(unfamiliar_state).for_each(|gap| sink(Found::Gap(gap)));
        } else {
            zones.extend(page.items);
        }
    };
    if let Err(fault) = client.pages(&get(&["zones"]), "zones", take).await.and_then(Reading::even)
    {
        sink(Found::Gap(Gap::new(SOURCE, "zones", "zones may be missing", &fault)));
    }
    stream::iter(zones).for_each_concurrent(SIDE_BY_SIDE, |zone| records(client, zone, sink)).await;
}

async fn named(client: &Client, address: &Address) -> Result<Option<Zone>, Fault> {
    client.find_zone(&select(address)?.0).await
}

async fn records(client: &Client, zone: Zone, sink: Sink<'_, Found>) {
    let read = client.sets(&zone, |page| {
        sink(Found::Rows(page.items.iter().map(|set| set.row(&zone.zone)).collect()))
    });
    if let Err(fault) = read.await {
        sink(Found::Gap(records_gap(&zone_address(&zone.zone), &fault)));
    }
}

pub fn records_gap(zone: &Address, fault: &Fault) -> Gap {
    Gap::new(
        SOURCE,
        format_args!("{zone}:records"),
        &format!("the records of {zone} are incomplete"),
        fault,
    )
}

pub fn unfamiliar_state(zone: &Zone) -> Option<Gap> {
    let state = zone.activation_state.as_str();
    (!STATES.contains(&state)).then(|| {
        let fault = Fault::Failed(format!(
            "`{state}` is not a documented state; look at it in Control Center"
        ));
        let lost = format!("whether {} is served is unknown", zone.zone);
        Gap::in_object(SOURCE, &zone_address(&zone.zone), "state", &lost, &fault)
    })
}

pub async fn row(client: &Client, address: &Address) -> Result<Option<Row>, Fault> {
    let (zone, Some((name, kind))) = select(address)? else {
        return Ok(named(client, address).await?.as_ref().map(Zone::row));
    };
    let set = client.find_set(&zone, &name, &kind).await;
    if !matches!(set, Ok(Some(_))) {
        refuse_alias(client.zone(&zone).await?.as_ref())?;
    }
    Ok(set?.map(|set| set.row(&zone)))
}

/// A record named under an alias zone still resolves, so it must not be reported as gone.
pub fn refuse_alias(zone: Option<&Zone>) -> Result<(), Fault> {
    match zone.filter(|zone| zone.is_alias()) {
        Some(Zone { zone, target, .. }) => Err(Fault::Failed(format!(
            "{zone} is an alias of {} and has no records of its own; name the record there",
            target.as_deref().unwrap_or("another zone")
        ))),
        None => Ok(()),
    }
}
