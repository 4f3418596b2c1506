//! The API's replies, as far as they are read.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::kinds::{Id, number};
use crate::{
    model::{Direction, Fault, Network, Subject, text},
    providers::akamai::any_case,
};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Items<T> {
    pub items: Vec<T>,
    pub next_link: Option<String>,
    pub total_items: Option<usize>,
}

/// A time that cannot be read is only missing.
fn moment<'de, D: Deserializer<'de>>(reader: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Value::deserialize(reader)?.as_str().and_then(|text| text.parse().ok()))
}

/// An id as a number or as text, with or without its prefix.
pub fn id_in(value: &Value, prefix: &str) -> Option<u64> {
    value.as_u64().or_else(|| number(value.as_str()?.trim(), prefix))
}

/// An include's row may carry a property id too, so its own comes first.
fn id<'de, D: Deserializer<'de>>(reader: D) -> Result<Id, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Ids {
        #[serde(default)]
        property_id: Value,
        #[serde(default)]
        include_id: Value,
    }
    let ids = Ids::deserialize(reader)?;
    let include = id_in(&ids.include_id, "inc_").map(Id::Include);
    include
        .or(id_in(&ids.property_id, "prp_").map(Id::Property))
        .ok_or_else(|| serde::de::Error::missing_field("propertyId"))
}

/// An include's activation has either id, or both.
fn activation_id<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Ids {
        activation_id: Option<String>,
        include_activation_id: Option<String>,
    }
    let ids = Ids::deserialize(reader)?;
    let id = ids.activation_id.or(ids.include_activation_id);
    id.ok_or_else(|| serde::de::Error::missing_field("activationId"))
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Groups {
    pub account_id: Option<String>,
    pub groups: Items<Group>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub group_id: String,
    #[serde(default)]
    pub group_name: String,
    #[serde(default)]
    pub contract_ids: Vec<String>,
}

/// Where a property is filed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub contract_id: String,
    pub group_id: String,
}

/// A property or an include, as its group lists it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(flatten, deserialize_with = "id")]
    pub id: Id,
    #[serde(rename = "propertyName", alias = "includeName")]
    pub name: String,
    #[serde(flatten)]
    pub place: Place,
    pub latest_version: u64,
    staging_version: Option<u64>,
    production_version: Option<u64>,
    #[serde(default)]
    pub property_type: Option<String>,
    pub note: Option<String>,
}

impl Entry {
    pub fn subject(&self) -> Subject {
        Subject::new(self.id.address(), &self.name)
    }

    /// The version that the listing shows as live. It may still show after a deactivation.
    pub fn listed_on(&self, network: Network) -> Option<u64> {
        match network {
            Network::Staging => self.staging_version,
            Network::Production => self.production_version,
        }
        .filter(|version| *version > 0)
    }

    pub fn live_nowhere(self) -> Self {
        Self { staging_version: None, production_version: None, ..self }
    }

    pub fn is_bucket(&self) -> bool {
        self.property_type.as_deref() == Some("HOSTNAME_BUCKET")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Version {
    pub property_version: u64,
    pub updated_by_user: Option<String>,
    #[serde(default, deserialize_with = "moment")]
    pub updated_date: Option<Timestamp>,
    pub staging_status: Option<String>,
    pub production_status: Option<String>,
    pub note: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tree {
    pub rule_format: Option<String>,
    pub etag: Option<String>,
    pub rules: serde_json::Map<String, Value>,
    errors: Option<Vec<Remark>>,
    pub warnings: Option<Vec<Remark>>,
}

impl Tree {
    pub fn etag(&self) -> Result<String, Fault> {
        self.etag.clone().ok_or_else(|| Fault::Failed("the rule tree came without its etag".into()))
    }

    pub fn digest(&self) -> String {
        super::patch::digest(&self.rules.clone().into())
    }

    /// Its errors in words, if it has any.
    pub fn faults(&self) -> Option<String> {
        let texts: Vec<_> =
            self.errors.iter().flatten().map(|error| error.text().trim_end_matches('.')).collect();
        (!texts.is_empty()).then(|| text::shorten(&texts.join("; "), 600))
    }
}

/// An error or a warning of the vendor's validation.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remark {
    pub message_id: Option<String>,
    detail: Option<String>,
    title: Option<String>,
}

impl Remark {
    pub fn text(&self) -> &str {
        self.detail.as_deref().or(self.title.as_deref()).unwrap_or("no text given")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    InFlight,
    Finished,
    Superseded,
    CameToNothing,
    Unfamiliar,
}

impl Phase {
    /// Of an activation's status, or a version's on one network.
    pub fn of(status: &str) -> Self {
        match status {
            "NEW" | "PENDING" | "ZONE_1" | "ZONE_2" | "ZONE_3" => Self::InFlight,
            "PENDING_DEACTIVATION" | "PENDING_CANCELLATION" => Self::InFlight,
            "ACTIVE" | "DEACTIVATED" => Self::Finished,
            "INACTIVE" => Self::Superseded,
            "ABORTED" | "FAILED" => Self::CameToNothing,
            _ => Self::Unfamiliar,
        }
    }

    /// Whether it may yet change what is live.
    pub fn is_open(self) -> bool {
        matches!(self, Self::InFlight | Self::Unfamiliar)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum ActivationType {
    Activate,
    Deactivate,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activation {
    #[serde(flatten, deserialize_with = "activation_id")]
    pub id: String,
    activation_type: ActivationType,
    #[serde(deserialize_with = "any_case")]
    pub network: Network,
    #[serde(rename = "propertyVersion", alias = "includeVersion")]
    pub version: u64,
    pub status: String,
    #[serde(default, deserialize_with = "moment")]
    pub submit_date: Option<Timestamp>,
    #[serde(default, deserialize_with = "moment")]
    pub update_date: Option<Timestamp>,
    pub note: Option<String>,
    pub notify_emails: Option<Vec<String>>,
    fallback_info: Option<Fallback>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fallback {
    can_fast_fallback: Option<bool>,
    fallback_version: Option<u64>,
}

impl Activation {
    pub fn direction(&self) -> Direction {
        match self.activation_type {
            ActivationType::Activate => Direction::Activating,
            ActivationType::Deactivate => Direction::Deactivating,
        }
    }

    pub fn activates(&self) -> bool {
        self.activation_type == ActivationType::Activate
    }

    pub fn phase(&self) -> Phase {
        Phase::of(&self.status)
    }

    /// `activation atv_1 of version 3`.
    pub fn name(&self) -> String {
        let noun = if self.activates() { "activation" } else { "deactivation" };
        format!("{noun} {} of version {}", self.id, self.version)
    }

    /// The addresses that it notifies. Akamai does not record an activation's author.
    pub fn notifies(&self) -> Option<String> {
        self.notify_emails.as_ref().filter(|all| !all.is_empty()).map(|all| all.join(", "))
    }

    pub fn falls_back_to(&self) -> Option<u64> {
        self.fallback_info
            .as_ref()
            .filter(|info| info.can_fast_fallback == Some(true))?
            .fallback_version
    }
}

/// One version that a bulk search matched.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    #[serde(flatten, deserialize_with = "id")]
    pub id: Id,
    #[serde(default)]
    pub property_name: String,
    property_version: Option<u64>,
    include_version: Option<u64>,
    staging_status: Option<String>,
    production_status: Option<String>,
}

impl Hit {
    pub fn subject(&self) -> Subject {
        Subject::new(self.id.address(), &self.property_name)
    }

    /// Where that version serves, or soon may.
    pub fn live_or_coming_on(&self) -> Vec<Network> {
        let mut networks = Vec::from(Network::BOTH);
        networks.retain(|it| self.status(*it) == "ACTIVE" || Phase::of(self.status(*it)).is_open());
        networks
    }

    pub fn version(&self) -> Option<u64> {
        self.include_version.or(self.property_version)
    }

    pub fn status(&self, network: Network) -> &str {
        let status = match network {
            Network::Staging => &self.staging_status,
            Network::Production => &self.production_status,
        };
        status.as_deref().unwrap_or("INACTIVE")
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    pub search_target_status: String,
    #[serde(default)]
    pub results: Vec<Hit>,
}

/// The hostnames of one version.
#[derive(Deserialize)]
pub struct Hostnames<T> {
    pub etag: Option<String>,
    pub hostnames: Items<T>,
}

/// A row of any of the three lists of hostnames.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostnameRow {
    pub cname_from: String,
    pub cname_to: Option<String>,
    pub property_id: Option<Value>,
    #[serde(default)]
    pub property_name: String,
    staging_cname_to: Option<String>,
    staging_edge_hostname_id: Option<Value>,
    staging_cert_type: Option<String>,
    production_cert_type: Option<String>,
    production_cname_to: Option<String>,
    production_edge_hostname_id: Option<Value>,
}

impl HostnameRow {
    /// What adds it to a bucket on that network, if the row says enough.
    pub fn addition(&self, network: Network) -> Option<Value> {
        let (id, certificate) = match network {
            Network::Staging => (&self.staging_edge_hostname_id, &self.staging_cert_type),
            Network::Production => (&self.production_edge_hostname_id, &self.production_cert_type),
        };
        Some(serde_json::json!({
            "cnameFrom": self.cname_from,
            "cnameType": "EDGE_HOSTNAME",
            "certProvisioningType": certificate.as_ref()?,
            "edgeHostnameId": id.as_ref()?,
        }))
    }

    /// `None` if it is not active there; otherwise its edge hostname, where the row names it.
    pub fn on(&self, network: Network) -> Option<Option<&str>> {
        let (edge, id) = match network {
            Network::Staging => (&self.staging_cname_to, &self.staging_edge_hostname_id),
            Network::Production => (&self.production_cname_to, &self.production_edge_hostname_id),
        };
        (edge.is_some() || id.is_some()).then_some(edge.as_deref())
    }
}
