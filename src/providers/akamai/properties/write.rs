//! The API's writes, and what their replies mean.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    backup::Saved,
    client::{self, Validation},
    patch::patch,
    run::Look,
    task::{Operation, Refusal, Submission, Task, Write},
    wire::{Remark, Tree},
};
use crate::{
    model::{Fault, Intent, WriteResult, text},
    transport::{Reply, Request},
};

impl Look<'_> {
    pub async fn act(&self, operation: &Operation, intent: &Intent) -> WriteResult {
        match self.request(operation, intent).await {
            Ok(request) => self.api.api.write(request, |reply| self.read_reply(reply)).await,
            Err(Fault::Failed(reason)) => WriteResult::NotYet { reason },
            Err(Fault::Denied(reason)) => WriteResult::refused(reason),
        }
    }

    async fn request(&self, operation: &Operation, intent: &Intent) -> Result<Request, Fault> {
        let damaged =
            || Fault::Denied("the journal's intent does not fit its step; plan again".into());
        let under = |method, version: u64, part, etag: &str| {
            let request = self.at.request(method, &["versions", &version.to_string(), part]);
            request.header("if-match", format_args!("\"{}\"", etag.trim_matches('"')))
        };
        let backup = || Saved::read(&self.context.archive, &self.step.object);
        Ok(match Write::deserialize(&intent.data).map_err(|_| damaged())? {
            Write::Submit(submission) => {
                self.at.request(Method::POST, &["activations"]).json(&self.order(&submission))
            }
            Write::Cancel { activation } => {
                self.at.request(Method::DELETE, &["activations", &activation])
            }
            Write::Delete => self.at.request(Method::DELETE, &[]),
            Write::Copy { base, .. } => self
                .at
                .request(Method::POST, &["versions"])
                .json(&json!({"createFromVersion": base})),
            Write::Patch { version, etag } => {
                let Task::Edit(edit) = &operation.task else { return Err(damaged()) };
                let copy = self.api.tree(self.at, version, Validation::Skip).await?;
                let operations =
                    json!(patch(&copy.rules, &edit.remove, &self.context.renewed).operations);
                under(Method::PATCH, version, "rules", &etag)
                    .body("application/json-patch+json", operations.to_string())
            }
            Write::Create => operation
                .place
                .narrow(client::request(Method::POST, &["properties"]))
                .json(&backup()?.creation()?),
            Write::PutRules { version, saved, etag } => {
                let tree = backup()?.tree(saved)?;
                let rules = patch(&tree.rules, &<_>::default(), &self.context.renewed).rules;
                let format = tree.rule_format.as_deref().unwrap_or("latest");
                let media = format!("application/vnd.akamai.papirules.{format}+json");
                under(Method::PUT, version, "rules", &etag)
                    .body(&media, json!({"rules": rules}).to_string())
            }
            Write::PutHostnames { version, saved, etag } => {
                under(Method::PUT, version, "hostnames", &etag)
                    .json(&backup()?.hostnames_to_put(saved)?)
            }
        })
    }

    fn order(&self, submission: &Submission) -> Value {
        let mut body = json!({
            "activationType": if submission.activates { "ACTIVATE" } else { "DEACTIVATE" },
            "network": crate::providers::akamai::wire_name(submission.network),
            "propertyVersion": submission.version,
            "notifyEmails": submission.notify,
        });
        if !submission.acknowledge.is_empty() {
            body["acknowledgeWarnings"] = json!(submission.acknowledge);
        }
        if submission.fast_fallback {
            body["useFastFallback"] = true.into();
        }
        if let Some(reason) = &self.context.reason {
            body["note"] = json!(reason);
        }
        body
    }

    fn read_reply(&self, reply: &Reply) -> Option<WriteResult> {
        let body = reply.value();
        let refused =
            |reason, refusal: Refusal| Some(WriteResult::Refused { reason, data: json!(refusal) });
        if reply.status.is_success() {
            if let Some(errors) = reply.json::<Tree>().ok().and_then(|tree| tree.faults()) {
                return refused(
                    format!("the saved tree has errors: {errors}"),
                    Refusal::Invalid(errors),
                );
            }
            let link = ["activationLink", "versionLink", "propertyLink"]
                .iter()
                .find_map(|name| body[name].as_str());
            let id = link
                .and_then(|link| link.split('?').next()?.rsplit('/').next())
                .filter(|id| Request::can_name(id));
            return Some(WriteResult::Accepted { operation: id.map(Into::into) });
        }
        let reason = self.api.api.explain(reply);
        let is = |words: &str| {
            ["type", "messageId"]
                .iter()
                .any(|name| body[name].as_str().is_some_and(|t| t.contains(words)))
        };
        let warnings = Vec::<Remark>::deserialize(&body["warnings"]).unwrap_or_default();
        let warnings: Vec<_> = warnings
            .iter()
            .filter_map(|w| Some((w.message_id.clone()?, w.text().to_owned())))
            .collect();
        match reply.status.as_u16() {
            400 if !warnings.is_empty() => {
                let said = text::list(warnings.iter().map(|(id, text)| format!("{id} ({text})")));
                refused(
                    format!("it has warnings to acknowledge: {said}"),
                    Refusal::Warnings(warnings),
                )
            }
            _ if is("not-active-in") || is("version_not_active") => {
                refused(reason, Refusal::NotActive)
            }
            // It comes as a 500, and no retry cures it.
            _ if is("cant_delete_property") => Some(WriteResult::refused(reason)),
            // The next look shows whether it was ours that began, or something to wait for.
            409 | 412 => Some(WriteResult::NotYet { reason }),
            422 if is("still_pending") => Some(WriteResult::NotYet { reason }),
            _ => None,
        }
    }
}
