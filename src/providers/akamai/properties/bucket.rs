//! Reads a bucket's hostnames, and the changes to them, which are listed apart from activations.

use serde::Deserialize;

use super::{
    At, Properties, Served,
    hostnames::{self, served},
    wire::{Entry, Items, Phase},
};
use crate::{
    model::{Fault, Observation},
    transport::{Pages, Reply},
};

const PAGE_SIZE: usize = 100;
const PAGE_LIMIT: usize = 500;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BucketActivation {
    hostname_activation_id: Option<String>,
    activation_id: Option<String>,
    status: String,
}

impl BucketActivation {
    pub fn phase(&self) -> Phase {
        Phase::of(&self.status)
    }

    fn id(&self) -> &str {
        self.hostname_activation_id.as_ref().or(self.activation_id.as_ref()).map_or("", |id| id)
    }

    pub fn waiting(&self) -> Observation {
        Observation::waiting(format!("hostname activation {}", self.id()), &self.status)
    }

    pub fn failed(&self) -> Observation {
        Observation::Failed(format!("hostname activation {} ended as {}", self.id(), self.status))
    }
}

/// Akamai's SDK and its spec name the list differently.
fn activations(reply: &Reply) -> Result<Items<BucketActivation>, Fault> {
    reply.member("hostnameActivations").or_else(|_| reply.member("activations"))
}

/// Its hostnames on each network, whether or not a version is live there.
pub(super) async fn read(api: &Properties, entry: &Entry) -> Result<Vec<Served>, Fault> {
    let rows = hostnames::read_pages(api, entry.at().get(&["hostnames"])).await?.0;
    Ok(rows.iter().flat_map(|row| served(row, &entry.subject())).collect())
}

pub(super) async fn activation(
    api: &Properties,
    at: At<'_>,
    id: &str,
) -> Result<Option<BucketActivation>, Fault> {
    let reply = api.api.find_raw(at.get(&["hostname-activations", id])).await?;
    Ok(reply.as_ref().map(activations).transpose()?.and_then(|mut found| found.items.pop()))
}

/// No source says in which order they are listed, so all are read.
pub(super) async fn flight(
    api: &Properties,
    at: At<'_>,
) -> Result<Option<BucketActivation>, Fault> {
    let mut tally = Pages::up_to(PAGE_LIMIT);
    let mut offset = 0;
    loop {
        let request = at.get(&["hostname-activations"]).query("offset", offset);
        let page = activations(&api.api.raw(request.query("limit", PAGE_SIZE)).await?)?;
        tally.add(page.items.iter().map(BucketActivation::id), page.total_items);
        offset += page.items.len();
        let is_last = page.items.is_empty() || page.total_items.is_none_or(|all| offset >= all);
        let flight = page.items.into_iter().find(|it| it.phase() == Phase::InFlight);
        if flight.is_some() || is_last {
            return Ok(flight);
        }
        tally.check_progress()?;
    }
}
