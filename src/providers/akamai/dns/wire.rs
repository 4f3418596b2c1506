//! The API's replies, as far as they are used.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{kinds::plain, rdata};
use crate::model::text;

/// What an edge hostname ends in.
const EDGE_SUFFIXES: [&str; 3] = [".edgesuite.net", ".edgekey.net", ".akamaized.net"];

pub fn is_edge_hostname(name: &str) -> bool {
    EDGE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Whether visitors may get from there to a property by a way that cannot be read: through
/// Akamai's traffic management, or straight to where edge hostnames resolve.
pub fn may_reach_the_edge(name: &str) -> bool {
    [".akadns.net", ".akamaiedge.net"].iter().any(|suffix| name.ends_with(suffix))
}

pub fn is_akamai_name_server(name: &str) -> bool {
    name.ends_with(".akam.net")
}

fn upper_case<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    Ok(String::deserialize(reader)?.to_uppercase())
}

fn plain_name<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    Ok(plain(&String::deserialize(reader)?))
}

/// It has no member for the TSIG key, which therefore cannot reach a row or a plan.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Zone {
    #[serde(deserialize_with = "plain_name")]
    pub zone: String,
    #[serde(deserialize_with = "upper_case")]
    pub r#type: String,
    #[serde(default, deserialize_with = "upper_case")]
    pub activation_state: String,
    #[serde(default)]
    pub version_id: String,
    pub last_modified_by: Option<String>,
    last_modified_date: Option<String>,
    pub contract_id: Option<String>,
    pub comment: Option<String>,
    pub target: Option<String>,
    pub masters: Option<Vec<String>>,
    pub sign_and_serve: Option<bool>,
}

impl Zone {
    pub fn changed(&self) -> Option<Timestamp> {
        self.last_modified_date.as_ref()?.parse().ok()
    }

    pub fn is_alias(&self) -> bool {
        self.r#type == "ALIAS"
    }

    /// The zone whose records an alias serves.
    pub fn mirrored(&self) -> Option<String> {
        self.target.as_deref().filter(|_| self.is_alias()).map(plain)
    }

    /// The API refuses to list the records of an alias zone, or of one that is still `NEW`.
    pub fn has_records(&self) -> bool {
        !self.is_alias() && self.activation_state != "NEW"
    }

    /// `oncall at 2025-01-02 03:04 UTC`.
    pub fn last_change(&self) -> String {
        let when = self.changed().map(|at| format!(" at {}", text::moment(at)));
        format!(
            "{}{}",
            self.last_modified_by.as_deref().unwrap_or("somebody"),
            when.unwrap_or_default()
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Data {
    pub ttl: u32,
    pub rdata: Vec<String>,
}

impl Data {
    /// Whether they mean the same for that type, however each is spelled and ordered.
    pub fn is_same_as(&self, other: &Self, kind: &str) -> bool {
        let meanings = |data: &Self| {
            let mut values: Vec<_> =
                data.rdata.iter().map(|value| rdata::meaning(kind, value)).collect();
            values.sort();
            values
        };
        self.ttl == other.ttl && meanings(self) == meanings(other)
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (TTL {})", self.rdata.join(", "), self.ttl)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordSet {
    #[serde(deserialize_with = "plain_name")]
    pub name: String,
    #[serde(deserialize_with = "upper_case")]
    pub r#type: String,
    pub ttl: u32,
    pub rdata: Vec<String>,
}

impl RecordSet {
    pub fn new(name: &str, kind: &str, Data { ttl, rdata }: Data) -> Self {
        Self { name: plain(name), r#type: kind.to_uppercase(), ttl, rdata }
    }

    pub fn data(&self) -> Data {
        Data { ttl: self.ttl, rdata: self.rdata.clone() }
    }

    /// The name that a CNAME, AKAMAICDN or AKAMAITLC record points to.
    pub fn target(&self) -> Option<String> {
        let value = self.rdata.first()?;
        match self.r#type.as_str() {
            "CNAME" | "AKAMAICDN" => Some(plain(value)),
            // The type of the answer comes first.
            "AKAMAITLC" => value.split_whitespace().next_back().map(plain),
            _ => None,
        }
    }

    /// Every host that a client looks up next, after getting this answer.
    pub fn hosts(&self) -> Vec<String> {
        let field = match self.r#type.as_str() {
            "NS" => 0,
            "MX" | "AFSDB" | "HTTPS" | "SVCB" => 1,
            "SRV" => 3,
            _ => return Vec::from_iter(self.target()),
        };
        let hosts = self.rdata.iter().filter_map(|value| value.split_whitespace().nth(field));
        // A lone dot names no host.
        hosts.map(plain).filter(|host| !host.is_empty()).collect()
    }

    /// `CNAME to www.example.com with TTL 60`.
    pub fn via(&self, host: &str) -> String {
        format!("{} to {host} with TTL {}", self.r#type, self.ttl)
    }

    /// Its target, if that is one of Akamai's edge hostnames.
    pub fn edge_hostname(&self) -> Option<String> {
        self.target().filter(|target| is_edge_hostname(target))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeList {
    pub change_tag: String,
    pub zone_version_id: String,
    pub stale: bool,
    last_modified_date: Option<String>,
}

impl ChangeList {
    pub fn changed(&self) -> Option<Timestamp> {
        self.last_modified_date.as_ref()?.parse().ok()
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Diffs {
    pub record_set_diffs: Option<Vec<Difference>>,
    pub settings_diffs: Option<Vec<Value>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    #[serde(deserialize_with = "plain_name")]
    pub name: String,
    #[serde(deserialize_with = "upper_case")]
    pub r#type: String,
    #[serde(deserialize_with = "upper_case")]
    pub operation: String,
    #[serde(default)]
    pub to_value: Value,
}

/// A set in a change list's preview.
#[derive(Deserialize)]
pub struct Previewed {
    #[serde(flatten)]
    set: RecordSet,
    state: String,
}

impl Previewed {
    pub fn difference(self) -> Option<Difference> {
        let operation = match self.state.as_str() {
            "PRISTINE" => return None,
            "ADDED" => "ADD",
            "EDITED" => "EDIT",
            "DELETED" => "DELETE",
            other => other,
        };
        let to_value = serde_json::json!(self.set.data());
        Some(Difference {
            name: self.set.name,
            r#type: self.set.r#type,
            operation: operation.into(),
            to_value,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletionStatus {
    pub is_complete: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletionResult {
    pub successfully_deleted_zones: Option<Vec<String>>,
    pub failed_zones: Option<Vec<FailedZone>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedZone {
    #[serde(deserialize_with = "plain_name")]
    pub zone: String,
    #[serde(default)]
    pub failure_reason: String,
}

/// Blanks every member called `secret`, however deep it lies.
pub fn redact(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(members) => {
            members.iter_mut().for_each(|(name, member)| match name.as_str() {
                "secret" => *member = "[redacted]".into(),
                _ => redact(member),
            })
        }
        _ => {}
    }
}
