//! Describes EdgeWorkers to the lifecycle, which plans and runs every change to them.

mod activatable;
mod backup;
mod children;
mod format1;
mod resource;

use serde::{Deserialize, Serialize};

use super::{EdgeWorkers, kinds::select, standing::ActivationState, wire::Worker};
use crate::{
    lifecycle::{self, ObjectPlan, StepView},
    model::Fault,
};

pub struct Object {
    worker: Worker,
    standing: ActivationState,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Options {
    /// Whether an activation pins the parent to its children's present versions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    auto_pin: Option<bool>,
}

type Snapshot = lifecycle::Snapshot<Object>;
type Plan<'a> = ObjectPlan<'a, EdgeWorkers>;
type View<'a> = StepView<'a, EdgeWorkers>;

fn snapshot(worker: Worker, standing: ActivationState) -> Snapshot {
    Snapshot {
        subject: worker.subject(),
        history: standing.history(),
        object: Object { worker, standing },
    }
}

/// The id that the step's EdgeWorker has now.
fn id(view: &View<'_>) -> Result<u64, Fault> {
    Ok(select(view.address())?.0)
}
