//! Who is calling, and what their role allows.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{Garden, status};
use crate::sandbox::{Reply, Request};

/// The kubeconfig has a context for each. `admin` and `colleague` may do anything, `viewer` may
/// read Shoots everywhere, and `member` may do anything in their own projects only.
pub const USERS: [&str; 4] = ["admin", "colleague", "viewer", "member"];

#[derive(Clone)]
pub struct Secret(String);

impl Default for Secret {
    fn default() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string())
    }
}

impl Garden {
    pub fn token(&self, user: &str) -> String {
        format!("{user}.{}", self.secret.0)
    }

    pub(in crate::sandbox) fn kubeconfig(&self, host: &str, ca_pem: &str) -> String {
        let cluster = json!({
            "server": format!("https://{host}"),
            "certificate-authority-data": BASE64_STANDARD.encode(ca_pem),
        });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "admin",
            "clusters": [{ "name": "garden", "cluster": cluster }],
            "users": USERS.map(|user| json!({ "name": user, "user": { "token": self.token(user) } })),
            "contexts": USERS.map(|user| json!({ "name": user, "context": { "cluster": "garden", "user": user } })),
        });
        format!("{config:#}\n")
    }

    pub(super) fn authenticate(&self, request: &Request) -> Result<String, Reply> {
        let token = request
            .header("authorization")
            .and_then(|it| it.strip_prefix("Bearer "))
            .unwrap_or_default();
        let own = USERS.into_iter().find(|user| self.token(user) == token).map(String::from);
        // TLS has checked the certificate, and the sandbox issues only one.
        let certified = request.has_client_certificate.then(|| "admin".into());
        certified
            .or(own)
            .or(self.tokens.get(token).cloned())
            .ok_or_else(|| status(401, "Unauthorized", "Unauthorized"))
    }

    pub(super) fn authorize(
        &self,
        user: &str,
        verb: &str,
        resource: &str,
        namespace: Option<&str>,
    ) -> Result<(), Reply> {
        let is_allowed = match user {
            "viewer" => matches!(verb, "get" | "list" | "watch") && resource != "projects",
            "member" => {
                namespace.and_then(|it| self.projects.get(it)).is_some_and(|it| it.has_member)
            }
            _ => true,
        };
        let place = namespace
            .map_or("at the cluster scope".into(), |it| format!("in the namespace \"{it}\""));
        let refusal = || {
            let why = format!("User \"{user}\" cannot {verb} resource \"{resource}\" {place}");
            status(403, "Forbidden", &format!("{resource} is forbidden: {why}"))
        };
        is_allowed.then_some(()).ok_or_else(refusal)
    }

    /// Membership is granted by rules that name the project and its namespace.
    pub(super) fn rules(&self, user: &str) -> Value {
        let own =
            self.projects.iter().filter(|(_, project)| user == "member" && project.has_member);
        let rule = |group: &str, resource: &str, name: &str| json!({ "verbs": ["get"], "apiGroups": [group], "resources": [resource], "resourceNames": [name] });
        let rules = own.flat_map(|(namespace, project)| {
            [
                rule("", "namespaces", namespace),
                rule("core.gardener.cloud", "projects", &project.name),
            ]
        });
        json!({ "resourceRules": rules.collect::<Vec<_>>(), "nonResourceRules": [], "incomplete": false })
    }
}
