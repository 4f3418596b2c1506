//! Describes properties to the lifecycle, which plans and runs every change to them. Edits to rule
//! trees are Property Manager's own, and are planned and run here.

mod activatable;
mod backup;
mod bucket;
mod claims;
mod content;
mod detach;
mod edit;
mod format1;
mod locate;
mod reattach;
mod resource;
mod submit;
mod unlist;
mod upload;
mod write;

use std::{borrow::Cow, collections::BTreeSet};

pub use backup::saved_name;
use serde::{Deserialize, Serialize};

use self::content::Object;
use super::{Properties, kinds::Id, wire::Place};
use crate::{
    lifecycle::{self, ObjectPlan, StepView},
    model::{
        Action, Choices, Fault, Intent, Observation, PlanFragment, Question, QuestionId, Step,
        StepContext, Takes, Undoing, VersionId, Want, WriteResult,
    },
};

/// Whom Property Manager tells of an activation, in place of those in the profile.
pub static NOTIFY: Question = Question {
    id: QuestionId(Cow::Borrowed("notify")),
    label: "Notify",
    prompt: "say whom to notify",
    takes: Takes::EmailAddresses,
};

/// The part of the provider that changes properties.
pub struct Changes<'a>(pub &'a Properties);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Where the plan found it.
    place: Option<Place>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notify: Vec<String>,
    /// The ids of the warnings that the plan showed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    warnings: BTreeSet<String>,
    /// The hostnames that no other property may have by the time of an activation.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    claims: BTreeSet<String>,
    /// The digest of the hostnames that a new version must still have when it is activated.
    #[serde(skip_serializing_if = "Option::is_none")]
    hostnames: Option<String>,
    /// What a delete leaves behind, in the plans of earlier releases.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    edge_hostnames: BTreeSet<String>,
}

type Snapshot = lifecycle::Snapshot<Object>;
type Plan<'a, 'p> = ObjectPlan<'a, Changes<'p>>;
type View<'a, 'p> = StepView<'a, Changes<'p>>;

fn number(version: &VersionId) -> Result<u64, Fault> {
    version
        .0
        .parse()
        .map_err(|_| Fault::Damaged(format!("`{version}` is no version number; plan again")))
}

impl Changes<'_> {
    pub async fn expand(&self, wants: &[Want], choices: &Choices) -> PlanFragment {
        let mut fragment = lifecycle::expand(self, wants, choices).await;
        detach::order(&mut fragment.steps);
        self.require_notify(fragment, choices)
    }

    pub async fn restore(&self, undoing: &Undoing, choices: &Choices) -> PlanFragment {
        let mut fragment = lifecycle::restore(self, undoing, choices).await;
        bucket::restore(self, undoing, choices, &mut fragment).await;
        self.require_notify(fragment, choices)
    }

    pub async fn observe(&self, step: &Step, context: &StepContext) -> Result<Observation, Fault> {
        match step.action {
            Action::Edit => edit::observe(self, step, context).await,
            Action::Detach | Action::Attach => bucket::observe(self, step, context).await,
            _ => lifecycle::observe(self, step, context).await,
        }
    }

    pub async fn act(&self, step: &Step, intent: &Intent, context: &StepContext) -> WriteResult {
        match step.action {
            Action::Edit => edit::act(self, step, intent, context).await.unwrap_or_else(Into::into),
            Action::Detach | Action::Attach => {
                bucket::act(self, step, intent, context).await.unwrap_or_else(Into::into)
            }
            _ => lifecycle::act(self, step, intent, context).await,
        }
    }

    fn notify<'a>(&'a self, choices: &'a Choices) -> &'a [String] {
        match choices.answers.to(&NOTIFY) {
            [] => &self.0.shared.notify,
            answered => answered,
        }
    }

    fn require_notify(&self, mut fragment: PlanFragment, choices: &Choices) -> PlanFragment {
        let submits = |step: &&Step| matches!(step.action, Action::Activate | Action::Deactivate);
        if let Some(step) = fragment.steps.iter().find(submits)
            && self.notify(choices).is_empty()
        {
            let reason = "Property Manager needs an address to notify; give one (--notify), or set \
                          `notify` in the profile";
            let object = step.object.clone();
            fragment.ask(&object, &NOTIFY, reason);
        }
        fragment
    }
}

/// The id that the step's property has now.
fn id(view: &View<'_, '_>) -> Result<Id, Fault> {
    Id::exact(view.address())
}
