//! What a step remembers of the plan: addresses and digests, never a form.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{form::Attachments, object::Object};
use crate::{
    lifecycle::{creation::Candidate, digest},
    model::Address,
};

#[derive(Serialize, Deserialize)]
#[serde(tag = "task", rename_all = "lowercase")]
pub enum Task {
    Backup,
    Detach(Detachment),
    Delete(Deletion),
    Create(PolicyFingerprint),
    Attach(Attachment),
}

#[derive(Serialize, Deserialize)]
pub struct Detachment {
    /// The holder's; a namespace's list has none.
    pub uid: Option<String>,
    pub policies: Vec<PolicyFingerprint>,
    pub before: Attachments,
    pub after: Attachments,
}

impl Detachment {
    /// What the holder would have if only these policies had gone.
    pub fn without(&self, policies: &[&Address]) -> Attachments {
        let stays = |policy: &Address| !policies.contains(&policy);
        let list: Vec<_> = self.before.list.iter().filter(|it| stays(it)).cloned().collect();
        let fallback = self.after.fallback.filter(|_| list.is_empty());
        Attachments { list, ddos: self.before.ddos.clone().filter(stays), fallback }
    }
}

/// How a detach left its holder, so that a restore can tell whether anybody has edited it since.
#[derive(Serialize, Deserialize)]
pub struct Left {
    pub settings_sha256: String,
}

#[derive(Serialize, Deserialize)]
pub struct Attachment {
    pub uid: Option<String>,
    pub before: Attachments,
    pub after: Attachments,
}

#[derive(Serialize, Deserialize)]
pub struct Deletion {
    pub policy: PolicyFingerprint,
    /// The holders that the plan edits or deletes first. F5 may go on reporting them for a while.
    pub holders: Vec<Address>,
}

/// A policy as the plan saw it.
#[derive(Clone, Serialize, Deserialize)]
pub struct PolicyFingerprint {
    pub address: Address,
    uid: Option<String>,
    spec_sha256: String,
}

impl PolicyFingerprint {
    pub fn new(policy: &Object, reply: &Value) -> Self {
        Self {
            address: policy.key.address(),
            uid: policy.uid.clone(),
            spec_sha256: spec_sha256(reply),
        }
    }

    pub fn has_rules_of(&self, reply: &Value) -> bool {
        self.spec_sha256 == spec_sha256(reply)
    }

    /// A policy of the same name, as something that a create from the backup may have made.
    pub fn candidate(&self, reply: &Value) -> Candidate<Address> {
        Candidate::namesake(self.address.clone()).alike_if(self.has_rules_of(reply))
    }

    pub fn drift(&self, policy: &Object, reply: &Value) -> Option<String> {
        if policy.uid != self.uid {
            return Some(recreated(&self.address));
        }
        (!self.has_rules_of(reply) && !policy.is_deleting)
            .then(|| format!("the rules of {} were edited after the plan was made", self.address))
    }
}

fn spec_sha256(reply: &Value) -> String {
    digest(reply.get("spec").cloned().unwrap_or_default())
}

pub fn recreated(address: &Address) -> String {
    format!("{address} was deleted and created again, under another uid")
}
