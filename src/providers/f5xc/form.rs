//! A holder's replace form, edited as untyped JSON so that everything else in it survives.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    WhenEmpty,
    client::{Client, Format},
    object::{AttachPoint, Class, DDOS_PATH, Key, Object, items, list_path, string},
    secrets,
};
use crate::lifecycle::digest;
use crate::model::{Address, Fault};

const DDOS: &str = "l7_ddos_protection";
const DDOS_POLICY: &str = "ddos_policy_custom";
const NO_DDOS_POLICY: &str = "ddos_policy_none";
const OWN_LIST: &str = "active_service_policies";
const NO_POLICIES: &str = "no_service_policies";
const FROM_NAMESPACE: &str = "service_policies_from_namespace";

/// All that a detach changes, and all that a plan depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachments {
    /// In evaluation order.
    pub list: Vec<Address>,
    pub ddos: Option<Address>,
    pub fallback: Option<WhenEmpty>,
}

impl Attachments {
    /// The places that lose or gain a policy.
    pub fn diff(&self, after: &Self) -> Vec<String> {
        let only = |sign, these: &Self, others: &Self| -> Vec<_> {
            let listed =
                these.list.iter().zip(1..).filter(|(policy, _)| !others.list.contains(policy));
            let listed = listed.map(|(policy, at)| {
                format!("{sign} policy {at} of {}: {policy}", these.list.len())
            });
            let ddos = these.ddos.iter().filter(|_| these.ddos != others.ddos);
            listed.chain(ddos.map(|policy| format!("{sign} DDoS policy: {policy}"))).collect()
        };
        [only('-', self, after), only('+', after, self)].concat()
    }

    pub fn has(&self, policy: &Address) -> bool {
        self.list.iter().chain(&self.ddos).any(|held| held == policy)
    }

    pub fn of(holder: &Object) -> Self {
        Self {
            list: holder.held_in(AttachPoint::List).map(Key::address).collect(),
            ddos: holder.held_in(AttachPoint::Ddos).next().map(Key::address),
            fallback: holder.fallback,
        }
    }
}

/// The body of a replace. It holds secrets, so it cannot be printed.
#[derive(Clone)]
pub struct Form {
    key: Key,
    body: Value,
}

impl Form {
    pub async fn read(client: &Client, key: &Key) -> Result<Option<Self>, Fault> {
        Ok(client.raw(key, Format::ForReplace).await?.map(|reply| Self::new(key, &reply)))
    }

    pub fn new(key: &Key, reply: &Value) -> Self {
        let mut body = Map::new();
        if key.class == Class::NamespaceList {
            body.insert("namespace".into(), key.namespace.clone().into());
            body.insert(
                "service_policies".into(),
                reply.get("service_policies").cloned().unwrap_or(json!([])),
            );
        } else {
            body.extend(
                reply.get("replace_form").and_then(Value::as_object).cloned().unwrap_or_default(),
            );
            // The form's own `resource_version` is empty, so take the one at the top of the reply.
            body.shift_remove("resource_version");
            body.extend(
                string(reply, "/resource_version").map(|it| ("resource_version".into(), it.into())),
            );
        }
        Self { key: key.clone(), body: body.into() }
    }

    pub fn body(&self) -> &Value {
        &self.body
    }

    fn spec_path(&self) -> &'static str {
        if self.key.class == Class::NamespaceList { "" } else { "/spec" }
    }

    pub fn object(&self) -> Object {
        Object::new(
            self.key.clone(),
            &self.body,
            self.body.pointer(self.spec_path()).unwrap_or(&Value::Null),
        )
    }

    /// Why it must not be sent.
    pub fn flaw(&self) -> Option<String> {
        let path = secrets::find_stripped(self.body.get("spec")?)?;
        Some(format!(
            "F5 gave {} without the content of its secret spec{path}, which an edit would erase; \
             detach the policy in the F5 console",
            self.key.address()
        ))
    }

    /// `None` if a load balancer's list would be empty and nothing is chosen in its place.
    pub fn without(&self, policies: &[Key], when_empty: Option<WhenEmpty>) -> Option<Self> {
        let goes = |reference: &Value| {
            Key::referred(Class::Policy, reference, &self.key.namespace)
                .is_some_and(|it| policies.contains(&it))
        };
        let mut edited = self.clone();
        let spec = edited.body.pointer_mut(self.spec_path())?;
        if spec.pointer(DDOS_PATH).is_some_and(goes) {
            select(spec.get_mut(DDOS)?, &[DDOS_POLICY], NO_DDOS_POLICY, json!({}));
        }
        if let Some(list) =
            spec.pointer_mut(list_path(&self.key.class)).and_then(Value::as_array_mut)
            && list.iter().any(goes)
        {
            list.retain(|reference| !goes(reference));
            if list.is_empty() && self.key.class != Class::NamespaceList {
                let chosen = match when_empty? {
                    WhenEmpty::None => NO_POLICIES,
                    WhenEmpty::Namespace => FROM_NAMESPACE,
                };
                select(spec, &[OWN_LIST], chosen, json!({}));
            }
        }
        Some(edited)
    }

    /// With the wanted policies, each written as the saved form had it.
    pub fn with(&self, saved: &Self, wanted: &Attachments) -> Option<Self> {
        let is_wanted = |reference: &&Value| {
            let policy = Key::referred(Class::Policy, reference, &self.key.namespace);
            policy.is_some_and(|policy| wanted.list.contains(&policy.address()))
        };
        let old = saved.body.pointer(self.spec_path())?;
        let list: Value =
            items(old, list_path(&self.key.class)).filter(is_wanted).cloned().collect();
        let mut edited = self.clone();
        let spec = edited.body.pointer_mut(self.spec_path())?;
        if self.key.class == Class::NamespaceList {
            select(spec, &[], "service_policies", list);
        } else if !wanted.list.is_empty() {
            let mut own = old.get(OWN_LIST)?.clone();
            *own.get_mut("policies")? = list;
            select(spec, &[NO_POLICIES, FROM_NAMESPACE], OWN_LIST, own);
        }
        if wanted.ddos.is_some() {
            select(
                spec.get_mut(DDOS)?,
                &[NO_DDOS_POLICY],
                DDOS_POLICY,
                old.pointer(DDOS_PATH)?.clone(),
            );
        }
        Some(edited)
    }

    /// A digest of everything but its policies.
    pub fn settings_sha256(&self) -> String {
        let mut settings = json!([self.body.get("metadata"), self.body.get("spec")]);
        for at in ["/1", "/1/l7_ddos_protection"] {
            if let Some(members) = settings.pointer_mut(at).and_then(Value::as_object_mut) {
                let choices = [OWN_LIST, NO_POLICIES, FROM_NAMESPACE, DDOS_POLICY, NO_DDOS_POLICY];
                members.retain(|key, _| !choices.contains(&key.as_str()));
            }
        }
        digest(settings)
    }
}

/// Sets one member of a `oneof` group, and removes the others.
fn select(choice: &mut Value, others: &[&str], member: &str, value: Value) {
    if let Some(members) = choice.as_object_mut() {
        members.retain(|key, _| !others.contains(&key.as_str()));
        members.insert(member.into(), value);
    }
}
