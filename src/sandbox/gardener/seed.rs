//! Shoots for the demo, the tests and the benchmarks.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{API_VERSION, Project, key, merge, operation};
use crate::sandbox::{Estate, time::stamp};

/// A healthy Shoot for development, with what a real one has of the rest.
pub fn shoot(namespace: &str, name: &str) -> Value {
    let (project, now) = (namespace.trim_start_matches("garden-"), Timestamp::now());
    let conditions = ["APIServerAvailable", "ControlPlaneHealthy", "EveryNodeReady", "SystemComponentsHealthy"]
        .map(|kind| json!({ "type": kind, "status": "True", "reason": "HealthCheck", "message": "All checks passed" }));
    json!({
        "apiVersion": API_VERSION,
        "kind": "Shoot",
        "metadata": {
            "namespace": namespace,
            "name": name,
            "creationTimestamp": stamp(now),
            "finalizers": ["gardener"],
            "labels": { "shoot.gardener.cloud/status": "healthy" },
            "annotations": { "gardener.cloud/created-by": "platform-pipeline" },
        },
        "spec": {
            "purpose": "development",
            "cloudProfile": { "kind": "CloudProfile", "name": "aws" },
            "credentialsBindingName": "aws",
            "region": "eu-west-1",
            "seedName": "aws-eu1",
            "kubernetes": { "version": "1.33.2" },
            "dns": { "domain": format!("{name}.{project}.example.com") },
            "networking": { "type": "calico", "nodes": "10.250.0.0/16" },
            "provider": {
                "type": "aws",
                "workers": [{ "name": "default", "minimum": 2, "maximum": 6, "machine": { "type": "m5.large" } }],
            },
        },
        "status": {
            "technicalID": format!("shoot--{project}--{name}"),
            "hibernated": false,
            "observedGeneration": 1,
            "lastOperation": operation("Reconcile", "Succeeded", 100, "The cluster has been reconciled", now),
            "conditions": conditions,
        },
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    project: Vec<ProjectSeed>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectSeed {
    name: String,
    namespace: String,
    member: bool,
    dual_approval: bool,
    shoots: Vec<ShootSeed>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShootSeed {
    name: String,
    days_old: i64,
    purpose: Option<String>,
    version: Option<String>,
    by: Option<String>,
    hibernated: bool,
    managed_seed: bool,
    confirmed_by: Option<String>,
    last: Option<Last>,
    patch: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Last {
    kind: String,
    state: String,
    progress: u64,
    minutes_ago: i64,
    text: String,
    code: Option<String>,
}

pub fn seed(estate: &mut Estate, source: &str) -> anyhow::Result<()> {
    let clock = estate.clock;
    for ProjectSeed { name, namespace, member, dual_approval, shoots } in
        toml::from_str::<File>(source)?.project
    {
        for seed in shoots {
            let mut shoot = shoot(&namespace, &seed.name);
            for patch in
                patches(&seed, &name, |minutes| clock.ago(SignedDuration::from_mins(minutes)))
            {
                merge(&mut shoot, &patch);
            }
            estate.garden.add(shoot);
            estate
                .garden
                .managed_seeds
                .extend(seed.managed_seed.then(|| key(&namespace, &seed.name)));
        }
        estate
            .garden
            .projects
            .insert(namespace, Project { name, has_member: member, dual_approval });
    }
    Ok(())
}

fn patches(seed: &ShootSeed, project: &str, ago: impl Fn(i64) -> Timestamp) -> Vec<Value> {
    let annotations = json!({
        "gardener.cloud/created-by": seed.by.as_deref().unwrap_or("platform-pipeline"),
        "confirmation.gardener.cloud/deletion": seed.confirmed_by.as_ref().map(|_| "true"),
        "deletion.gardener.cloud/confirmed-by": seed.confirmed_by,
    });
    let mut patches = vec![json!({
        "metadata": { "creationTimestamp": stamp(ago(seed.days_old * 24 * 60 + 12)), "annotations": annotations },
        "spec": {
            "purpose": seed.purpose.as_deref().unwrap_or("development"),
            "kubernetes": { "version": seed.version.as_deref().unwrap_or("1.33.2") },
            "hibernation": { "enabled": seed.hibernated },
        },
        "status": { "hibernated": seed.hibernated, "technicalID": format!("shoot--{project}--{}", seed.name) },
    })];
    patches.extend(seed.last.iter().map(|Last { kind, state, progress, minutes_ago, text, code }| {
        let at = ago(*minutes_ago);
        let errors = code.as_ref().map(|it| json!([{ "description": text, "codes": [it], "lastUpdateTime": stamp(at) }]));
        json!({
            "metadata": {
                "deletionTimestamp": (kind == "Delete").then(|| stamp(ago(minutes_ago + 25))),
                "labels": { "shoot.gardener.cloud/status": if code.is_some() { "unhealthy" } else { "progressing" } },
            },
            "status": { "lastOperation": operation(kind, state, *progress, text, at), "lastErrors": errors },
        })
    }));
    patches.extend(seed.patch.clone());
    patches
}
