//! Reads whose "not found" is acted on, so that a list has to agree with it.

use super::{
    client::{Client, get, set_request},
    kinds::{plain, record_address, zone_address},
    wire::{RecordSet, Zone},
};
use crate::{lifecycle::absence, model::Fault, transport::Reply};

impl Client {
    pub async fn zone_reply(&self, zone: &str) -> Result<Option<Reply>, Fault> {
        let is_listed = || async {
            let listed: Vec<Zone> =
                self.whole(&get(&["zones"]).query("search", zone), "zones").await?;
            Ok(listed.iter().any(|it| it.zone == zone))
        };
        absence::find(&zone_address(zone), || self.0.find_raw(get(&["zones", zone])), is_listed)
            .await
    }

    pub async fn find_zone(&self, zone: &str) -> Result<Option<Zone>, Fault> {
        self.zone_reply(zone).await?.map(|reply| reply.json()).transpose()
    }

    pub async fn set_reply(
        &self,
        zone: &str,
        name: &str,
        kind: &str,
    ) -> Result<Option<Reply>, Fault> {
        let read = || self.0.find_raw(set_request(zone, name, kind));
        let is_listed =
            || async { Ok(self.types_at(zone, name).await?.iter().any(|it| it == kind)) };
        absence::find(&record_address(zone, name, kind), read, is_listed).await
    }

    pub async fn find_set(
        &self,
        zone: &str,
        name: &str,
        kind: &str,
    ) -> Result<Option<RecordSet>, Fault> {
        self.set_reply(zone, name, kind).await?.map(|reply| reply.json()).transpose()
    }

    pub async fn change_list_reply(&self, zone: &str) -> Result<Option<Reply>, Fault> {
        #[derive(serde::Deserialize)]
        struct Listed {
            zone: String,
        }
        let is_listed = || async {
            let lists: Vec<Listed> =
                self.0.raw(get(&["changelists"])).await?.member("changeLists")?;
            Ok(lists.iter().any(|list| plain(&list.zone) == zone))
        };
        let read = || self.0.find_raw(get(&["changelists", zone]));
        absence::find(&zone_address(zone), read, is_listed).await
    }
}
