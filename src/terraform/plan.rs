//! What a plan document would delete and create.

use std::{path::Path, sync::Arc};

use serde_json::Value;

use super::{
    document::{Attributes, ResourceChange},
    input::{self, Layout},
    ordering::Ordering,
    state::unidentified,
};
use crate::model::{Claimed, Error, Fault, Gap, Mapped, Owner};

pub struct Planned {
    pub changes: Vec<PlannedChange>,
    /// The deletions that cannot be told apart.
    pub gaps: Vec<Gap>,
    ordering: Ordering,
}

/// One resource's part, decided from its `actions` alone. A `forget` deletes nothing.
pub struct PlannedChange {
    pub deletes: Option<Owner>,
    pub creates: Option<Owner>,
    /// What it creates is unknown until apply: the prefix of its address, and the gap to raise
    /// if that matters.
    pub creates_unknown: Option<(&'static str, Gap)>,
    pub creates_first: bool,
    /// The identifying attributes of what it creates.
    pub after: Value,
}

impl Planned {
    pub fn deletions(&self) -> impl Iterator<Item = &Owner> {
        self.changes.iter().filter_map(|change| change.deletes.as_ref())
    }

    /// Whether a dependency makes Terraform finish the one's delete before the other's create.
    pub fn are_ordered(&self, deleted: &Owner, created: &Owner) -> bool {
        self.ordering.links(&deleted.resource, &created.resource)
    }
}

pub fn read_plan<M: Mapped>(path: &Path) -> Result<Planned, Error> {
    let document =
        input::read::<M>(path, Layout::Plan).map_err(|why| why.explain(path, Layout::Plan))?;
    let file: Arc<str> = input::name(path).into();
    if document.errored {
        return Err(Error::failed(format!(
            "{file} is a plan that errored, so it is incomplete; run `terraform plan` again"
        )));
    }
    let prior = document
        .prior_state
        .and_then(|state| state.values)
        .into_iter()
        .flat_map(|values| values.into_instances());
    let mut planned = Planned {
        changes: Vec::new(),
        gaps: Vec::new(),
        ordering: Ordering::new(
            document.configuration,
            prior.map(|instance| (instance.address, instance.depends_on)),
        ),
    };
    for resource in document.resource_changes.unwrap_or_default() {
        add(&resource, &file, &mut planned);
    }
    Ok(planned)
}

fn add<M: Mapped>(resource: &ResourceChange<M>, file: &Arc<str>, planned: &mut Planned) {
    let ResourceChange { address, mode, r#type, deposed, change } = resource;
    let position = |action| change.actions.iter().position(|listed| listed == action);
    let claim = |action, attributes: &Option<Attributes<M>>| match position(action) {
        Some(_) => Attributes::claim(attributes.as_ref(), *mode, r#type),
        None => Claimed::Foreign,
    };
    let (before, after) = (claim("delete", &change.before), claim("create", &change.after));
    let gap = |why: &str| unidentified(address, &Fault::Failed(why.into()));
    if matches!(before, Claimed::Unidentified(_)) {
        planned.gaps.push(gap("the plan deletes it, and its attributes do not say"));
    }
    let creates_unknown = match after {
        Claimed::Unidentified(prefix) => Some((prefix, gap("that is unknown until apply"))),
        _ => None,
    };
    let owner = |claimed| match claimed {
        Claimed::Object(object, expects) => Some(Owner {
            object,
            resource: address.as_str().into(),
            file: file.clone(),
            deposed: deposed.is_some(),
            expects,
        }),
        _ => None,
    };
    let (deletes, creates) = (owner(before), owner(after));
    if deletes.is_some() || creates.is_some() || creates_unknown.is_some() {
        planned.changes.push(PlannedChange {
            after: Attributes::value(change.after.as_ref().filter(|_| creates.is_some())),
            creates_first: position("create")
                .zip(position("delete"))
                .is_some_and(|(create, delete)| create < delete),
            deletes,
            creates,
            creates_unknown,
        });
    }
}
