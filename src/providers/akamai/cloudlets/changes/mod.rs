//! Describes cloudlet policies to the lifecycle, which plans and runs every change to them.

mod activatable;
mod backup;
mod dissociate;
mod format1;
mod resource;
mod upload;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Cloudlets, kinds::Key, policy::Policy};
use crate::{
    lifecycle::{self, ObjectPlan, StepView},
    model::{Fault, VersionId},
};

/// Only a legacy policy has any.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The properties to activate it for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    properties: Vec<String>,
    /// The properties to remove it from, with the ids that this API gives them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    removals: BTreeMap<String, u64>,
}

type Snapshot = lifecycle::Snapshot<Policy>;
type Plan<'a> = ObjectPlan<'a, Cloudlets>;
type View<'a> = StepView<'a, Cloudlets>;

/// The key that the step's policy has now.
fn key(view: &View<'_>) -> Result<Key, Fault> {
    Key::of(view.address())
}

fn number(version: &VersionId) -> Result<u64, Fault> {
    version
        .0
        .parse()
        .map_err(|_| Fault::Damaged(format!("`{version}` is no version number; plan again")))
}
