//! What intents hold, and what the replies to writes mean. Both are part of the journal's format.

use std::collections::BTreeSet;

use http::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{View, locate, submit::Submission};
use crate::{
    model::{Attempt, Fault, Intent, WriteResult, text},
    providers::akamai::properties::{
        Properties,
        wire::{Remark, Tree},
    },
    transport::{Reply, Request},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "write", rename_all = "kebab-case")]
pub enum Write {
    Submit(Submission),
    /// The new version will be one of those after `latest`.
    Copy {
        base: u64,
        latest: u64,
    },
    Patch {
        version: u64,
        etag: String,
    },
    RemoveHostnames {
        version: u64,
        etag: String,
    },
    /// Adds them to a bucket or takes them out, as its step says.
    Bucket {
        names: BTreeSet<String>,
    },
    PutRules {
        version: u64,
        saved: u64,
        etag: String,
    },
    /// The etag is empty where the list of hostnames could not be read.
    PutHostnames {
        version: u64,
        saved: u64,
        etag: String,
    },
}

impl Write {
    pub fn of(intent: &Intent) -> Option<Self> {
        intent.parse().ok()
    }

    pub fn intent(self, summary: String) -> Intent {
        Intent { summary, data: json!(self) }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Submit(one), Self::Submit(other)) => one.is_same_as(other),
            (Self::Bucket { names: one }, Self::Bucket { names: other }) => one == other,
            (Self::Copy { base: one, .. }, Self::Copy { base: other, .. })
            | (Self::Patch { version: one, .. }, Self::Patch { version: other, .. })
            | (
                Self::RemoveHostnames { version: one, .. },
                Self::RemoveHostnames { version: other, .. },
            )
            | (Self::PutRules { version: one, .. }, Self::PutRules { version: other, .. })
            | (
                Self::PutHostnames { version: one, .. },
                Self::PutHostnames { version: other, .. },
            ) => one == other,
            _ => false,
        }
    }
}

/// What is remembered of a refusal.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refusal {
    /// Each id with its text.
    Warnings(Vec<(String, String)>),
    /// Saved as [`crate::lifecycle::NOT_ACTIVE`].
    NotActive,
    /// The tree was saved, and cannot be activated.
    Invalid(String),
    NeedsComplianceRecord,
}

impl Refusal {
    pub fn of(attempt: &Attempt) -> Option<Self> {
        let Some(WriteResult::Refused { data, .. }) = &attempt.sent else { return None };
        Self::deserialize(data).ok()
    }

    fn because(self, reason: String) -> WriteResult {
        WriteResult::Refused { reason, data: json!(self) }
    }
}

pub fn copy(view: &View<'_, '_>, base: u64) -> Result<Request, Fault> {
    Ok(locate::request(view, Method::POST, &["versions"])?
        .json(&json!({"createFromVersion": base})))
}

/// A write to one part of a version, which is refused if that has changed since it had this etag.
pub fn to_version(
    view: &View<'_, '_>,
    method: Method,
    version: u64,
    part: &str,
    etag: &str,
) -> Result<Request, Fault> {
    let request = locate::request(view, method, &["versions", &version.to_string(), part])?;
    Ok(match etag.trim_matches('"') {
        "" => request,
        etag => request.header("if-match", format_args!("\"{etag}\"")),
    })
}

pub async fn send(api: &Properties, request: Request) -> WriteResult {
    api.api.write(request, |reply| read_reply(api, reply)).await
}

fn read_reply(api: &Properties, reply: &Reply) -> Option<WriteResult> {
    let body = reply.value();
    if reply.status.is_success() {
        if let Some(errors) = reply.json::<Tree>().ok().and_then(|tree| tree.faults()) {
            let reason = format!("the saved tree has errors: {errors}");
            return Some(Refusal::Invalid(errors).because(reason));
        }
        let links = ["activationLink", "versionLink", "propertyLink"];
        let link = links.iter().find_map(|name| body[name].as_str());
        let id = link.and_then(|link| link.split('?').next()?.rsplit('/').next());
        let operation = id.filter(|id| Request::can_name(id)).map(Into::into);
        return Some(WriteResult::Accepted { operation });
    }
    let reason = api.api.explain(reply);
    let is = |words: &str| {
        ["type", "messageId"]
            .iter()
            .any(|name| body[name].as_str().is_some_and(|it| it.contains(words)))
    };
    let warnings = Vec::<Remark>::deserialize(&body["warnings"]).unwrap_or_default();
    let warnings: Vec<_> = warnings
        .iter()
        .filter_map(|it| Some((it.message_id.clone()?, it.text().to_owned())))
        .collect();
    Some(match reply.status.as_u16() {
        400 if !warnings.is_empty() => {
            let said = text::list(warnings.iter().map(|(id, text)| format!("{id} ({text})")));
            Refusal::Warnings(warnings).because(format!("it has warnings to acknowledge: {said}"))
        }
        _ if is("missing_compliance_record") => Refusal::NeedsComplianceRecord.because(format!(
            "this account wants a compliance record with each change to production; set \
             `compliance_record` in the profile's `akamai` table, then resume. {reason}"
        )),
        _ if is("not-active-in") || is("version_not_active") => Refusal::NotActive.because(reason),
        _ if is("lock-error") => WriteResult::refused(format!(
            "the rules have an advanced or locked element, which only Akamai's staff may write. {} gave {}",
            reply.to,
            reply.status.as_u16()
        )),
        // It comes as a 500, and no retry cures it.
        _ if is("cant_delete_property") => WriteResult::refused(reason),
        // The next observation shows whether our write took effect, or another operation is in the
        // way.
        409 | 412 => WriteResult::NotYet { reason },
        422 if is("still_pending") => WriteResult::NotYet { reason },
        _ => return None,
    })
}
