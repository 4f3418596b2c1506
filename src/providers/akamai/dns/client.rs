//! The API's calls. None of those that replace a whole zone is here.

use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::{
    kinds::plain,
    pages::{Metadata, Page, Reading},
    task::SetChange,
    wire::{ChangeList, Diffs, Previewed, RecordSet, Zone},
};
use crate::{
    model::{Fault, WriteResult},
    transport::{Api, Reply, Request},
};

const BASE: &str = "/config-dns/v2";
/// How many times to read a zone that keeps changing during the read.
const READINGS: usize = 3;

pub struct Client(pub Api);

pub fn get(segments: &[&str]) -> Request {
    Request::get(BASE, segments)
}

pub fn post(segments: &[&str]) -> Request {
    Request::new(Method::POST, BASE, segments)
}

/// The API may want the content type even without a body.
fn bare_post(segments: &[&str]) -> Request {
    post(segments).body("application/json", "")
}

pub fn set_request(zone: &str, name: &str, kind: &str) -> Request {
    get(&["zones", zone, "names", name, "types", kind])
}

pub fn sets_request(zone: &str) -> Request {
    get(&["zones", zone, "recordsets"]).query("sortBy", "name,type")
}

impl Client {
    /// A list of words that is empty where its owner does not exist.
    async fn words(&self, request: Request, member: &str) -> Result<Vec<String>, Fault> {
        self.0.find_raw(request).await?.map_or(Ok(Vec::new()), |reply| reply.member(member))
    }

    /// How many zones there are.
    pub async fn probe(&self) -> Result<usize, Fault> {
        let reply = self.0.probe(get(&["zones"])).await?;
        let total =
            reply.member::<Metadata>("metadata").ok().and_then(|metadata| metadata.total_elements);
        Ok(total.unwrap_or(reply.member::<Vec<Zone>>("zones")?.len()))
    }

    pub async fn zone(&self, zone: &str) -> Result<Option<Zone>, Fault> {
        self.0.find(get(&["zones", zone])).await
    }

    pub async fn aliases(&self, zone: &str) -> Result<Vec<String>, Fault> {
        let aliases = self.words(get(&["zones", zone, "aliases"]), "aliases").await?;
        Ok(aliases.iter().map(|alias| plain(alias)).collect())
    }

    pub async fn set(
        &self,
        zone: &str,
        name: &str,
        kind: &str,
    ) -> Result<Option<RecordSet>, Fault> {
        self.0.find(set_request(zone, name, kind)).await
    }

    pub async fn types_at(&self, zone: &str, name: &str) -> Result<Vec<String>, Fault> {
        let types = self.words(get(&["zones", zone, "names", name, "types"]), "types").await?;
        Ok(types.iter().map(|kind| kind.to_uppercase()).collect())
    }

    /// The types that the zone may hold; empty where the API does not say.
    pub async fn permitted_types(&self, zone: &str) -> Vec<String> {
        self.words(get(&["data", "recordset-types"]).query("zone", zone), "types")
            .await
            .unwrap_or_default()
    }

    /// Hands over the zone's sets page by page. Pages shift when the zone changes, which could hide
    /// a set, so it is then read again.
    pub async fn sets(
        &self,
        zone: &Zone,
        mut each: impl FnMut(Page<RecordSet>) + Send,
    ) -> Result<(), Fault> {
        if !zone.has_records() {
            return Ok(());
        }
        let mut version = zone.version_id.clone();
        for _ in 0..READINGS {
            let mut is_empty = true;
            let take = |page: Page<RecordSet>| {
                is_empty &= page.items.is_empty();
                each(page);
            };
            let reading = self.pages(&sets_request(&zone.zone), "recordsets", take).await?;
            if is_empty && zone.r#type == "PRIMARY" && zone.activation_state == "ACTIVE" {
                let why =
                    format!("{} is active, but not even its SOA is listed; try again", zone.zone);
                return Err(Fault::Disputed(why));
            }
            if matches!(reading, Reading::Single) {
                return Ok(());
            }
            let now = self.zone(&zone.zone).await?.map(|zone| zone.version_id).unwrap_or_default();
            if std::mem::replace(&mut version, now) == version {
                return reading.even();
            }
        }
        Err(crate::transport::Incomplete::Changed.into())
    }

    pub async fn change_list(&self, zone: &str) -> Result<Option<ChangeList>, Fault> {
        self.0.find(get(&["changelists", zone])).await
    }

    /// The zone's change list, if it is of a type that can have one.
    pub async fn draft(&self, zone: &Zone) -> Result<Option<ChangeList>, Fault> {
        if zone.is_alias() { Ok(None) } else { self.change_list(&zone.zone).await }
    }

    /// What a list changes, and the replies that say so. Only a stale list's records are promised
    /// to stay readable, so they stand in for a diff that is refused.
    pub async fn diff(&self, zone: &str) -> Result<Option<(Diffs, Vec<bytes::Bytes>)>, Fault> {
        let reply = self.0.read(get(&["changelists", zone, "diff"])).await?;
        match reply.status {
            StatusCode::NOT_FOUND => Ok(None),
            StatusCode::CONFLICT => {
                let (mut entries, mut replies) = (Vec::new(), Vec::new());
                let keep = |page: Page<Previewed>| {
                    entries.extend(page.items.into_iter().filter_map(Previewed::difference));
                    replies.push(page.raw);
                };
                self.pages(&get(&["changelists", zone, "recordsets"]), "recordsets", keep)
                    .await?
                    .even()?;
                Ok(Some((Diffs { record_set_diffs: Some(entries), settings_diffs: None }, replies)))
            }
            _ => self
                .0
                .success(reply)
                .and_then(|reply| Ok(Some((reply.member("diffs")?, vec![reply.body])))),
        }
    }

    /// Opens a change list, but never over an existing one, which may be a person's draft.
    pub async fn open_list(&self, zone: &str) -> WriteResult {
        let request = bare_post(&["changelists"]).query("zone", zone).query("overwrite", "none");
        self.write(request, Some("changeTag")).await
    }

    pub async fn stage(&self, zone: &str, set: &SetChange) -> WriteResult {
        let mut body = json!({"op": set.operation(), "name": set.name, "type": set.r#type});
        if let (Some(after), Some(body)) = (&set.after, body.as_object_mut()) {
            body.extend([("ttl".into(), json!(after.ttl)), ("rdata".into(), json!(after.rdata))]);
        }
        self.write(post(&["changelists", zone, "recordsets", "add-change"]).json(&body), None).await
    }

    /// It sends no comment, since that would take the place of the zone's own.
    pub async fn submit(&self, zone: &str) -> WriteResult {
        self.write(bare_post(&["changelists", zone, "submit"]), None).await
    }

    pub async fn discard(&self, zone: &str) -> WriteResult {
        self.write(Request::new(Method::DELETE, BASE, &["changelists", zone]), None).await
    }

    /// With the vendor's safety checks on.
    pub async fn delete_zone(&self, zone: &str) -> WriteResult {
        self.write(
            post(&["zones", "delete-requests"]).json(&json!({"zones": [zone]})),
            Some("requestId"),
        )
        .await
    }

    /// `receipt` is the member of a successful reply that names what it made.
    pub async fn write(&self, request: Request, receipt: Option<&str>) -> WriteResult {
        let recognise = |reply: &Reply| {
            let body = reply.value();
            let text = |member| body.get(member).and_then(Value::as_str);
            if reply.status.is_success() {
                return Some(match text(receipt?) {
                    Some(id) => WriteResult::Accepted { operation: Some(id.into()) },
                    None => WriteResult::Unknown {
                        reason: format!("the reply to {} names nothing", reply.to),
                    },
                });
            }
            match text("type")?.rsplit('/').next().filter(|_| reply.status.is_client_error())? {
                "concurrentZoneModification" => Some(WriteResult::NotYet {
                    reason: "somebody else is writing to the zone".into(),
                }),
                "cnameCollision" => Some(WriteResult::refused(format!(
                    "Edge DNS will not make this swap in one change (cnameCollision), and the zone is unchanged. \
                     Deleting the old record first would leave the name unresolvable, so that is not tried; \
                     ask Akamai about it. {}",
                    self.0.explain(reply)
                ))),
                _ => None,
            }
        };
        self.0.write(request, recognise).await
    }
}
