//! The calls that are made of the garden cluster.

use std::sync::Arc;

use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use url::Position;

use super::{
    conventions::{self, Kubernetes, Refusal},
    kind,
    kubeconfig::Cluster,
    login::Login,
    shoot::Shoot,
    task::Annotate,
};
use crate::{
    lifecycle::absence,
    model::{Access, Address, Fault, Timing},
    transport::{Api, Host, Pacer, Reply, Request, Trust},
};

const CORE: &str = "/apis/core.gardener.cloud/v1beta1";
const NOT_READY_LIMIT: u32 = 10;

/// What every level of access has in common.
pub struct Garden {
    pub host: Arc<Host>,
    pub login: Login,
    pub origin: String,
    pub endpoint: String,
    /// From the profile.
    pub namespaces: Vec<String>,
    pub context_namespace: Option<String>,
    pub timing: Timing,
    pacer: Arc<Pacer>,
    user: OnceCell<Option<String>>,
}

impl Garden {
    pub fn new(cluster: Cluster, namespaces: Vec<String>, timing: Timing) -> Self {
        let Cluster { config, server, namespace, source } = cluster;
        let endpoint =
            server[Position::BeforeHost..Position::AfterPath].trim_end_matches('/').to_owned();
        let unchecked =
            if config.accept_invalid_certs { ", whose certificate is NOT checked" } else { "" };
        let login = Login::new(config, timing);
        let host = Host::new(server, Kubernetes(login.clone()), Trust::default(), timing);
        Self {
            host: Arc::new(host.through(login.clone())),
            login,
            origin: format!("{source}, for {endpoint}{unchecked}"),
            endpoint,
            namespaces,
            context_namespace: namespace,
            timing,
            pacer: Arc::default(),
            user: OnceCell::new(),
        }
    }
}

pub struct Client {
    pub api: Api,
    pub garden: Arc<Garden>,
}

impl Client {
    pub fn new(garden: Arc<Garden>, access: Access) -> Self {
        Self { api: Api::new(garden.host.clone(), garden.pacer.clone(), access), garden }
    }

    pub fn in_background(&self) -> Self {
        Self::new(self.garden.clone(), Access::Background)
    }

    /// A read or a dry run, repeated while a server that has just started asks for time.
    pub async fn read(&self, request: Request) -> Result<Reply, Fault> {
        for _ in 0..NOT_READY_LIMIT {
            let reply = self.api.read(request.clone()).await?;
            if Refusal::of(&reply) != Some(Refusal::NotReady) {
                return Ok(reply);
            }
            tokio::time::sleep(self.garden.timing.seconds(1)).await;
        }
        Err(Fault::Failed(
            "Gardener is not yet ready to handle requests; try again in a minute".into(),
        ))
    }

    /// `None` only if the list of its namespace agrees.
    pub async fn manifest(&self, address: &Address) -> Result<Option<Reply>, Fault> {
        let is_listed = || async {
            let [namespace, name] = kind::select(address)?;
            let list =
                shoots(Some(&namespace)).query("fieldSelector", format!("metadata.name={name}"));
            match self.read(list).await? {
                // Without the right to list, a second read is the only witness there is.
                reply if reply.status == StatusCode::FORBIDDEN => {
                    Ok(self.get(address).await?.is_some())
                }
                reply => {
                    let listed: Option<Vec<Shoot>> = self.api.success(reply)?.member("items")?;
                    Ok(listed.iter().flatten().any(|shoot| shoot.metadata.name == name))
                }
            }
        };
        absence::find(address, || self.get(address), is_listed).await
    }

    async fn get(&self, address: &Address) -> Result<Option<Reply>, Fault> {
        match self.read(on_shoot(Method::GET, address)?).await? {
            reply if conventions::is_missing_object(&reply) => Ok(None),
            reply => self.api.success(reply).map(Some),
        }
    }

    pub async fn shoot(&self, address: &Address) -> Result<Option<Shoot>, Fault> {
        self.manifest(address).await?.map(|reply| reply.json()).transpose()
    }

    /// `None` for what this caller may not read, or this server does not have.
    async fn if_offered<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>, Fault> {
        match self.read(request).await? {
            reply if matches!(reply.status, StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => {
                Ok(None)
            }
            reply => self.api.success(reply)?.json().map(Some),
        }
    }

    pub async fn project<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Fault> {
        self.if_offered(Request::get(CORE, &["projects", name])).await
    }

    /// The name of the project that a namespace belongs to.
    pub async fn project_of(&self, namespace: &str) -> Result<Option<String>, Fault> {
        let namespace =
            self.if_offered::<Value>(Request::get("/api/v1/namespaces", &[namespace])).await?;
        Ok(namespace.and_then(|it| {
            Some(it["metadata"]["labels"]["project.gardener.cloud/name"].as_str()?.into())
        }))
    }

    /// The caller's username, where the server will say.
    pub async fn user(&self) -> Result<Option<String>, Fault> {
        let ask = async || {
            let review =
                json!({ "apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview" });
            let request = Request::new(Method::POST, conventions::WHO_AM_I, &[]).json(&review);
            let review = self.if_offered::<Value>(request).await?;
            Ok(review
                .and_then(|it| Some(it["status"]["userInfo"]["username"].as_str()?.to_owned())))
        };
        self.garden.user.get_or_try_init(ask).await.cloned()
    }

    pub async fn rules<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectRulesReview",
            "spec": { "namespace": "default" },
        });
        let reply = self
            .read(Request::new(Method::POST, conventions::WHAT_MAY_I, &[]).json(&review))
            .await?;
        self.api.success(reply)?.member("status")
    }
}

/// The Shoots of one namespace, or of all.
pub fn shoots(namespace: Option<&str>) -> Request {
    match namespace {
        Some(namespace) => Request::get(CORE, &["namespaces", namespace, "shoots"]),
        None => Request::get(CORE, &["shoots"]),
    }
}

/// The transport refuses an empty name, with which a DELETE would take the whole project.
fn on_shoot(method: Method, address: &Address) -> Result<Request, Fault> {
    let [namespace, name] = kind::select(address)?;
    Ok(Request::new(method, CORE, &["namespaces", &namespace, "shoots", &name]))
}

/// A merge patch, which leaves the other annotations as they are.
pub fn annotation(address: &Address, change: &Annotate) -> Result<Request, Fault> {
    let mut metadata = json!({ "annotations": { &change.key: change.value } });
    if let Some(version) = &change.resource_version {
        metadata["resourceVersion"] = json!(version);
    }
    let patch = json!({ "metadata": metadata }).to_string();
    Ok(on_shoot(Method::PATCH, address)?.body("application/merge-patch+json", patch))
}

fn delete_options(uid: &str) -> Value {
    json!({ "apiVersion": "v1", "kind": "DeleteOptions", "preconditions": { "uid": uid } })
}

pub fn deletion(address: &Address, uid: &str) -> Result<Request, Fault> {
    Ok(on_shoot(Method::DELETE, address)?.json(&delete_options(uid)))
}

/// The server heeds the body alone. The query is for a proxy that drops the body of a DELETE.
pub fn dry_run_deletion(address: &Address, uid: &str) -> Result<Request, Fault> {
    let mut options = delete_options(uid);
    options["dryRun"] = json!(["All"]);
    Ok(on_shoot(Method::DELETE, address)?.query("dryRun", "All").json(&options))
}
