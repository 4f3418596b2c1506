//! Finds a property that may have moved to another group. Property Manager answers 403 for one
//! that has moved, for one that is deleted, and for one that may not be read.

use http::{Method, StatusCode};

use super::{View, id};
use crate::{
    model::Fault,
    providers::akamai::properties::{
        At, PROPERTIES, Properties,
        kinds::Id,
        listing,
        wire::{Entry, Items, Place},
    },
    transport::Request,
};

/// Where it was last seen, or else where the plan found it.
fn place(api: &Properties, id: Id, planned: Option<&Place>) -> Option<Place> {
    api.shared.directory.get(id).map(|entry| entry.place).or_else(|| planned.cloned())
}

/// A request under the step's property.
pub fn request(view: &View<'_, '_>, method: Method, rest: &[&str]) -> Result<Request, Fault> {
    let id = id(view)?;
    let place = place(view.resource.0, id, view.options.place.as_ref());
    Ok(At { id, place: place.as_ref() }.request(method, rest))
}

fn is_absent(status: StatusCode) -> bool {
    matches!(status, StatusCode::NOT_FOUND | StatusCode::FORBIDDEN)
}

pub async fn entry(
    api: &Properties,
    id: Id,
    planned: Option<&Place>,
) -> Result<Option<Entry>, Fault> {
    let place = place(api, id, planned);
    let mut reply = api.api.read(At { id, place: place.as_ref() }.get(&[])).await?;
    if is_absent(reply.status) && place.is_some() {
        reply = api.api.read(At::from(id).get(&[])).await?;
    }
    if is_absent(reply.status) {
        return Ok(None);
    }
    let listed: Items<Entry> = api.api.success(reply)?.member(id.kind().name)?;
    let found = listed.items.into_iter().find(|entry| entry.id == id);
    api.shared.directory.note(found.as_slice());
    Ok(found)
}

pub async fn is_listed(api: &Properties, id: Id, planned: Option<&Place>) -> Result<bool, Fault> {
    let is_it = |entry: &Entry| entry.id == id;
    let place = place(api, id, planned);
    if let Some(place) = &place
        && api.entries(&PROPERTIES, place).await?.iter().any(is_it)
    {
        return Ok(true);
    }
    let is_unknown = api.api.read(At::from(id).get(&[])).await?.status == StatusCode::NOT_FOUND;
    if is_unknown && place.is_some() {
        return Ok(false);
    }
    let listing = listing::read(api, &[&PROPERTIES]).await;
    match listing.gaps.first() {
        _ if listing.entries.iter().any(is_it) => Ok(true),
        Some(gap) if !is_unknown => Err(Fault::Denied(format!(
            "{} has been deleted, or moved to a group that cannot be read; look for it in Control \
             Center. {}",
            id.address(),
            gap.reason
        ))),
        _ => Ok(false),
    }
}
