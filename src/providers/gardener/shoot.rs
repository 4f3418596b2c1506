//! The few fields of a Shoot that are read, and what they mean.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};

use crate::model::{Sign, text};

pub const CONFIRMATION: &str = "confirmation.gardener.cloud/deletion";
pub const OPERATION: &str = "gardener.cloud/operation";
pub const RETRY: &str = "retry";

/// Go writes an empty list or map as `null` in some places.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    reader: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(reader)?.unwrap_or_default())
}

#[derive(Deserialize)]
pub struct Shoot {
    pub metadata: Metadata,
    #[serde(default, deserialize_with = "or_default")]
    pub spec: Spec,
    #[serde(default, deserialize_with = "or_default")]
    pub status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: Option<i64>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_default")]
    pub labels: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "or_default")]
    pub annotations: Annotations,
}

#[derive(Default, Deserialize)]
pub struct Annotations {
    #[serde(rename = "confirmation.gardener.cloud/deletion")]
    pub confirmation: Option<String>,
    #[serde(rename = "deletion.gardener.cloud/confirmed-by")]
    pub confirmed_by: Option<String>,
    #[serde(rename = "gardener.cloud/created-by")]
    pub created_by: Option<String>,
    #[serde(rename = "gardener.cloud/operation")]
    pub operation: Option<String>,
    #[serde(rename = "shoot.gardener.cloud/ignore")]
    ignore: Option<String>,
}

#[derive(Default, Deserialize)]
pub struct Spec {
    purpose: Option<String>,
    pub kubernetes: Option<Kubernetes>,
    pub hibernation: Option<Hibernation>,
    #[serde(default, deserialize_with = "or_default")]
    provider: Infrastructure,
}

#[derive(Default, Deserialize)]
struct Infrastructure {
    #[serde(default, deserialize_with = "or_default")]
    workers: Vec<WorkerPool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorkerPool {
    minimum: u32,
    maximum: u32,
}

#[derive(Deserialize)]
pub struct Kubernetes {
    pub version: Option<String>,
}

#[derive(Deserialize)]
pub struct Hibernation {
    enabled: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    pub schedules: Vec<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    hibernated: Option<bool>,
    observed_generation: Option<i64>,
    #[serde(rename = "technicalID")]
    technical_id: Option<String>,
    pub last_operation: Option<Operation>,
    pub last_maintenance: Option<Maintenance>,
    #[serde(default, deserialize_with = "or_default")]
    pub last_errors: Vec<LastError>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Maintenance {
    pub triggered_time: Option<Timestamp>,
    pub description: String,
    pub state: String,
}

/// Types and states stay text, since Gardener adds new ones.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    #[serde(rename = "type")]
    pub kind: String,
    pub state: String,
    pub progress: i64,
    pub description: String,
    pub last_update_time: Option<Timestamp>,
}

impl Operation {
    pub fn is_over(&self) -> bool {
        matches!(self.state.as_str(), "Succeeded" | "Failed" | "Aborted")
    }
}

/// `Delete Processing 40%`.
impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {} {}%", self.kind, self.state, self.progress).trim_start())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LastError {
    pub description: String,
    #[serde(deserialize_with = "or_default")]
    pub codes: Vec<String>,
    pub last_update_time: Option<Timestamp>,
}

/// How far a deletion has come. The operation before it goes on showing for a while.
pub enum Deletion<'a> {
    NotBegun,
    QueuedBehind(&'a Operation),
    UnderWay(&'a Operation),
    /// It stays so until somebody asks for a retry.
    Failed(&'a Operation),
}

/// The spellings that Go reads as true.
fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "t" | "T" | "true" | "TRUE" | "True"))
}

impl Shoot {
    /// Its purpose, age, creator and size, going on from its name.
    pub fn portrait(&self) -> String {
        let mut said = format!("has the purpose {}", self.purpose());
        let age = self.metadata.creation_timestamp.map(|at| text::elapsed(at, Timestamp::now()));
        said.extend(age.map(|age| format!(", is {} old", text::span(age))));
        said.extend(
            self.metadata.annotations.created_by.iter().map(|by| format!(", was created by {by}")),
        );
        let pools = &self.spec.provider.workers;
        let nodes =
            |count: fn(&WorkerPool) -> u32| pools.iter().map(count).map(u64::from).sum::<u64>();
        match pools.len() {
            0 => format!("{said}, and has no workers"),
            count => {
                let (least, most) = (nodes(|pool| pool.minimum), nodes(|pool| pool.maximum));
                format!("{said}, and has {least} to {most} nodes in {}", text::count(count, "pool"))
            }
        }
    }

    pub fn is_confirmed(&self) -> bool {
        is_true(self.metadata.annotations.confirmation.as_deref())
    }

    pub fn is_ignored(&self) -> bool {
        is_true(self.metadata.annotations.ignore.as_deref())
    }

    pub fn is_retry_asked(&self) -> bool {
        self.metadata.annotations.operation.as_deref() == Some(RETRY)
    }

    pub fn purpose(&self) -> &str {
        self.spec.purpose.as_deref().unwrap_or("evaluation")
    }

    pub fn is_production(&self) -> bool {
        matches!(self.purpose(), "production" | "infrastructure")
    }

    /// From `shoot--PROJECT--NAME`, which saves a request for each namespace; or else the namespace.
    pub fn project(&self) -> &str {
        let id = self.status.technical_id.as_deref().and_then(|id| id.strip_prefix("shoot--"));
        id.and_then(|id| id.split_once("--"))
            .map_or(&self.metadata.namespace, |(project, _)| project)
    }

    pub fn health(&self) -> Option<&str> {
        self.metadata.labels.get("shoot.gardener.cloud/status").map(String::as_str)
    }

    pub fn is_hibernated(&self) -> bool {
        self.status.hibernated == Some(true)
    }

    pub fn hibernation(&self) -> &'static str {
        let is_wanted = self.spec.hibernation.as_ref().is_some_and(|it| it.enabled == Some(true));
        match (is_wanted, self.is_hibernated()) {
            (false, false) => "awake",
            (true, false) => "hibernating",
            (true, true) => "hibernated",
            (false, true) => "waking",
        }
    }

    pub fn deletion(&self) -> Option<Deletion<'_>> {
        self.metadata.deletion_timestamp?;
        let generations = self.status.observed_generation.zip(self.metadata.generation);
        let is_stale = generations.is_some_and(|(observed, current)| observed < current);
        Some(match &self.status.last_operation {
            Some(last) if last.kind == "Delete" && last.state == "Failed" && !is_stale => {
                Deletion::Failed(last)
            }
            Some(last) if last.kind == "Delete" => Deletion::UnderWay(last),
            Some(last) if !last.is_over() && !last.kind.is_empty() => Deletion::QueuedBehind(last),
            _ => Deletion::NotBegun,
        })
    }

    pub fn signs(&self) -> impl Iterator<Item = Sign> {
        let by = self.metadata.annotations.confirmed_by.as_deref().unwrap_or("somebody");
        let fate = match self.metadata.deletion_timestamp {
            Some(_) => Some(Sign::Leaving),
            None => {
                self.is_confirmed().then(|| Sign::Armed(format!("{by} set {CONFIRMATION}").into()))
            }
        };
        let trouble =
            self.status.last_operation.as_ref().and_then(|last| match last.state.as_str() {
                "Failed" => Some(Sign::Failed(
                    format!("Its last operation is {last}: {}", self.trouble(last)).into(),
                )),
                _ if last.is_over() => None,
                _ => {
                    // Retries keep the operation's own time fresh, so a deletion is timed from its start.
                    let since = self.metadata.deletion_timestamp.or(last.last_update_time)?;
                    Some(Sign::Busy {
                        what: format!("Its last operation is {last}: {}", self.trouble(last))
                            .into(),
                        since,
                    })
                }
            });
        fate.into_iter().chain(trouble)
    }

    /// What Gardener last complained of, or else what it is doing.
    pub fn trouble(&self, operation: &Operation) -> String {
        let describe = |error: &LastError| match error.codes.as_slice() {
            [] => error.description.clone(),
            codes => format!("{} [{}]", error.description, text::list(codes)),
        };
        let errors: Vec<_> = self.status.last_errors.iter().map(describe).collect();
        text::shorten(
            &if errors.is_empty() { operation.description.clone() } else { errors.join("; ") },
            600,
        )
    }
}
