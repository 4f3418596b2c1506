//! Shoots in Terraform.

use super::{SHOOTS, kind::select};
use crate::{
    findings::hazards::{Context, Cure, Danger},
    model::{Address, Change, Severity, Sign, Subject, Want},
    terraform::{Attributes, Claim, Deletion, Loss, ResourceType, Resources, Share, Unclaimed},
};

const MANIFEST: &str = "kubernetes_manifest";
const CLUSTER: Loss = Loss::Always("the cluster, with its workloads and volumes");

pub const RESOURCES: Resources = Resources {
    type_prefixes: &["gardener_"],
    attributes: &[
        "metadata",
        "manifest",
        "object",
        "api_version",
        "kind",
        "namespace",
        "name",
        "apply_only",
    ],
    types: &[
        ResourceType::new("gardener_shoot", "shoot", CLUSTER, |it| shoot(it.block("metadata"))),
        ResourceType::new(MANIFEST, "shoot", CLUSTER, kubernetes_manifest),
        ResourceType::new("kubectl_manifest", "shoot", CLUSTER, kubectl_manifest),
    ],
    import,
};

fn shoot(metadata: Attributes<'_>) -> Result<Claim, Unclaimed> {
    let segments = [metadata.required("namespace")?, metadata.required("name")?];
    Ok(Claim::whole(Address::new(SHOOTS.prefix, segments)))
}

fn is_shoot(it: Attributes<'_>, version: &str) -> bool {
    it.0["kind"] == "Shoot"
        && it.text(version).is_some_and(|version| version.starts_with("core.gardener.cloud/"))
}

/// A raw state wraps a dynamically typed attribute as `{value, type}`.
fn kubernetes_manifest(it: Attributes<'_>) -> Result<Claim, Unclaimed> {
    let plain = [it.block("manifest"), it.block("object")];
    let mut manifests = plain.into_iter().flat_map(|it| [it, it.block("value")]);
    let manifest = manifests.find(|it| is_shoot(*it, "apiVersion")).ok_or(Unclaimed::Foreign)?;
    shoot(manifest.block("metadata"))
}

/// The provider derives these attributes from the YAML, so they are unknown when that is.
fn kubectl_manifest(it: Attributes<'_>) -> Result<Claim, Unclaimed> {
    it.required("kind")?;
    if !is_shoot(it, "api_version") {
        return Err(Unclaimed::Foreign);
    }
    let share = if it.0["apply_only"] == true { Share::Nothing } else { Share::Whole };
    Ok(Claim { share, ..shoot(it)? })
}

fn import(Subject { address, .. }: &Subject) -> Option<(&'static str, String)> {
    let [namespace, name] = select(address).ok()?;
    let version = "core.gardener.cloud/v1beta1";
    Some((MANIFEST, format!("apiVersion={version},kind=Shoot,namespace={namespace},name={name}")))
}

pub fn unconfirmed_shoot(deletion: &Deletion<'_>, context: &Context<'_>) -> Vec<Danger> {
    let object = &deletion.claim.object;
    let is_teardown = object.prefix() == SHOOTS.prefix && !deletion.fate.is_wanted();
    let Some(row) = context.row(object).filter(|_| is_teardown) else { return Vec::new() };
    let is_confirmed = row.signs().iter().any(|it| matches!(it, Sign::Armed(_) | Sign::Leaving));
    let (line, cure) = match context.live.refusals.get(object) {
        Some(refusal) => (refusal.clone(), Cure::Manual),
        None if is_confirmed => return Vec::new(),
        None => (
            "It lacks the deletion confirmation, so its delete will be refused".into(),
            Cure::by(vec![Want { object: row.subject(), change: Change::Confirm }]),
        ),
    };
    vec![Danger { rule: "unconfirmed-shoot", severity: Severity::Warning, line, cure }]
}
