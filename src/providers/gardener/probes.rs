//! `doctor --deep` for Gardener. It sends no dry run, since that needs the right to delete.

use std::collections::BTreeSet;

use http::Method;
use serde_json::{Value, json};

use super::{
    SOURCE,
    client::{self, Client},
    conventions::{self, WHAT_MAY_I, WHO_AM_I},
    namespaces,
    shoot::Shoot,
};
use crate::{
    model::{Probe, Verdict},
    providers::survey::{Assumption, Read, Survey, sample},
    transport::Request,
};

const CORE: &str = "/apis/core.gardener.cloud/v1beta1";
/// A Shoot's name has at most 21 characters.
const NO_SUCH_SHOOT: &str = "unmoor-doctor-no-such-shoot";

const WHO: Read = Read::new("POST selfsubjectreviews", "telling who confirmed a deletion")
    .with(&["status/userInfo/username"])
    .or(&[403, 404]);
const RIGHTS: Read = Read::new("POST selfsubjectrulesreviews", "finding a member's projects")
    .under("status")
    .with(&["resourceRules", "incomplete"]);
const SHOOTS: Read = Read::new("GET shoots", "every Shoot")
    .under("items")
    .with(&["metadata/uid", "metadata/resourceVersion", "spec/purpose", "status/lastOperation"])
    .words(&["status/lastOperation/type", "status/lastOperation/state"]);
const WATCH: Read = Read::new("GET shoots?watch", "keeping the console's table current");
const SHOOT: Read = Read::new("GET shoots/{name}", "every plan");
const NO_SHOOT: Read =
    Read::new("GET a Shoot that does not exist", "verifying that a Shoot is gone").or(&[404]);
const NAMESPACE: Read = Read::new("GET namespaces/{name}", "foreseeing dual approval")
    .with(&["metadata/labels"])
    .or(&[403]);
const PROJECT: Read = Read::new("GET projects/{name}", "foreseeing dual approval")
    .with(&["spec/namespace", "spec/dualApprovalForDeletion"])
    .or(&[403, 404]);

const READS: &[Read] = &[WHO, RIGHTS, SHOOTS, WATCH, SHOOT, NO_SHOOT, NAMESPACE, PROJECT];

const PROJECT_READ: Assumption = Assumption::new(
    "Whether a Project can be read",
    "a Shoot in a readable namespace",
    "dual approval, which shows only when the delete is refused",
);

const ASSUMPTIONS: &[Assumption] = &[
    Assumption::for_a_write("Whether `LiveMigrate` blocks a deletion"),
    PROJECT_READ,
    Assumption::for_a_write("What a dual-approval selector with `matchLabels: null` matches"),
];

pub async fn run(client: &Client) -> Vec<Probe> {
    let mut survey = Survey::new(&client.api, SOURCE, READS, ASSUMPTIONS);
    let who = json!({ "apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview" });
    survey.get::<Value>(&WHO, Request::new(Method::POST, WHO_AM_I, &[]).json(&who)).await;
    let rights = json!({
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectRulesReview",
        "spec": { "namespace": "default" },
    });
    survey.get::<Value>(&RIGHTS, Request::new(Method::POST, WHAT_MAY_I, &[]).json(&rights)).await;

    let mut shoots = Vec::new();
    for namespace in sample(&places(client).await) {
        shoots.extend(list(&mut survey, client, namespace.as_deref()).await.unwrap_or_default());
    }
    for shoot in sample(&shoots) {
        let namespace = &shoot.metadata.namespace;
        let named = |name| Request::get(CORE, &["namespaces", namespace, "shoots", name]);
        survey.get::<Shoot>(&SHOOT, named(&shoot.metadata.name)).await;
        if let Some(reply) = survey.send(&NO_SHOOT, named(NO_SUCH_SHOOT)).await
            && !conventions::is_missing_object(&reply)
        {
            survey.judge(&NO_SHOOT, Verdict::Different, "no `NotFound`");
        }
        project(&mut survey, namespace).await;
    }
    survey.finish()
}

/// The namespaces to list; `None` stands for the whole cluster.
async fn places(client: &Client) -> Vec<Option<String>> {
    let mut named = BTreeSet::from_iter(client.garden.namespaces.clone());
    if named.is_empty() {
        if client.api.probe(client::shoots(None).query("limit", 1)).await.is_ok() {
            return vec![None];
        }
        named = namespaces::discover(client).await.0;
    }
    named.into_iter().map(Some).collect()
}

async fn list(survey: &mut Survey, client: &Client, namespace: Option<&str>) -> Option<Vec<Shoot>> {
    let reply = survey.send(&SHOOTS, client::shoots(namespace).query("limit", 50)).await?;
    let shoots = survey.parse(&SHOOTS, &reply)?;
    if let Some(version) = reply.value()["metadata"]["resourceVersion"].as_str() {
        let watch =
            client::shoots(namespace).query("watch", true).query("resourceVersion", version);
        match client.api.stream(watch.query("timeoutSeconds", 1)).await {
            Ok(_) => survey.judge(&WATCH, Verdict::AsAssumed, "it opens"),
            Err(_) => survey.judge(&WATCH, Verdict::Different, "it is refused"),
        }
    }
    Some(shoots)
}

async fn project(survey: &mut Survey, namespace: &str) -> Option<()> {
    let about: Value =
        survey.get(&NAMESPACE, Request::get("/api/v1/namespaces", &[namespace])).await?;
    let name = about["metadata"]["labels"]["project.gardener.cloud/name"].as_str()?;
    let reply = survey.send(&PROJECT, Request::get(CORE, &["projects", name])).await?;
    match survey.parse::<Value>(&PROJECT, &reply) {
        Some(_) => survey.as_assumed(&PROJECT_READ, "it can"),
        None => survey.different(&PROJECT_READ, "it cannot"),
    }
    Some(())
}
