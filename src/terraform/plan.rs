//! What a plan document does to each resource that stands for one of our objects.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
    sync::Arc,
};

use serde_json::{Value, value::RawValue};

use super::{
    Attributes, Claim, Description, Mapping, ResourceType, Share, UNKNOWN, Unclaimed,
    document::{Instance, Mode, ResourceChange},
    input::{self, Layout},
    ordering::Ordering,
    state::{SOURCE, unidentified},
};
use crate::model::{Address, Error, Fault, Gap, Owner};

const ACTIONS: [&str; 6] = ["no-op", "read", "create", "update", "delete", "forget"];

pub struct Planned {
    pub changes: Vec<PlannedChange>,
    /// What it deletes of the vendors' other resource types, which nothing here can judge.
    pub unchecked: Vec<String>,
    /// What it does that this version cannot read.
    unfamiliar: Vec<Gap>,
    /// The positions of the changes that name each object, before or after.
    by_object: BTreeMap<Address, Vec<usize>>,
    file: Arc<str>,
    ordering: Ordering,
}

/// One resource's part.
pub struct PlannedChange {
    pub resource: String,
    /// Its address before a `moved` block.
    pub previous: Option<String>,
    pub deposed: bool,
    pub resource_type: &'static ResourceType,
    pub effect: Effect,
    pub cause: Option<Cause>,
    pub before: Side,
    pub after: Side,
    /// What `after` describes once the values that are unknown until apply are put in.
    eventual: Option<Description>,
}

/// What a plan does not know of a resource until the apply.
#[derive(Clone, Copy)]
pub enum Unknown {
    Object,
    Hostnames,
    References,
}

/// Decided from `actions` alone, since a `forget` carries the same reason as a delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Keep,
    Update,
    Create,
    Delete,
    DeleteThenCreate,
    CreateThenDelete,
    /// It leaves the state, and the object survives.
    Forget,
    CreateAndForget,
}

/// Why a resource is replaced.
pub enum Cause {
    Attributes(Vec<String>),
    Tainted,
    Requested,
    Triggered,
}

/// A resource before or after the apply. It is empty where there is none.
#[derive(Default)]
pub struct Side {
    /// `None` also where the attributes do not say.
    pub claim: Option<Claim>,
    pub description: Description,
    /// Kept only of what is created.
    pub attributes: Value,
}

impl Effect {
    fn of(actions: &[String]) -> Self {
        let position = |action| actions.iter().position(|listed| listed == action);
        match (position("create"), position("delete"), position("forget")) {
            (Some(create), Some(delete), _) if create < delete => Self::CreateThenDelete,
            (Some(_), Some(_), _) => Self::DeleteThenCreate,
            (None, Some(_), _) => Self::Delete,
            (Some(_), None, Some(_)) => Self::CreateAndForget,
            (Some(_), None, None) => Self::Create,
            (None, None, Some(_)) => Self::Forget,
            (None, None, None) if position("update").is_some() => Self::Update,
            (None, None, None) => Self::Keep,
        }
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    pub fn creates(self) -> bool {
        matches!(
            self,
            Self::Create | Self::DeleteThenCreate | Self::CreateThenDelete | Self::CreateAndForget
        )
    }

    pub fn forgets(self) -> bool {
        matches!(self, Self::Forget | Self::CreateAndForget)
    }

    /// Whether the configuration has a resource at this address.
    pub fn is_configured(self) -> bool {
        !matches!(self, Self::Delete | Self::Forget)
    }
}

impl Side {
    /// `None` for one that is none of our business.
    fn read(resource_type: &ResourceType, raw: Option<&RawValue>) -> Option<Self> {
        let attributes: Value =
            raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        let claim = match (resource_type.claim)(Attributes(&attributes)) {
            Ok(claim) => Some(claim),
            Err(Unclaimed::Unidentified) => None,
            Err(Unclaimed::Foreign) => return None,
        };
        let description = (resource_type.describe)(Attributes(&attributes));
        Some(Self { claim, description, attributes })
    }

    pub fn object(&self) -> Option<&Address> {
        self.claim.as_ref().map(|claim| &claim.object)
    }

    pub fn has(&self, claim: &Claim) -> bool {
        self.claim.as_ref().is_some_and(|own| own.is_same_as(claim))
    }
}

impl PlannedChange {
    /// `None` if neither side is any of our business.
    fn read(listed: ResourceChange, resource_type: &'static ResourceType) -> Option<Self> {
        let side = |raw: &Option<Box<RawValue>>| Side::read(resource_type, raw.as_deref());
        let before = side(&listed.change.before);
        let after = side(&listed.change.after);
        // A general type can turn from one of our objects into something else, or the reverse.
        let effect = match (Effect::of(&listed.change.actions), &before, &after) {
            (effect, Some(_), Some(_)) => effect,
            (effect, Some(_), None) if effect.deletes() => Effect::Delete,
            (effect, None, Some(_)) if effect.creates() => Effect::Create,
            (Effect::Forget, Some(_), None) => Effect::Forget,
            _ => return None,
        };
        let mut after = after.unwrap_or_default();
        let unknown = listed.change.after_unknown.as_deref();
        let eventual =
            unknown.and_then(|raw| serde_json::from_str(raw.get()).ok()).map(|unknown| {
                let mut attributes = after.attributes.clone();
                mark_unknown(&mut attributes, &unknown);
                (resource_type.describe)(Attributes(&attributes))
            });
        if !effect.creates() {
            after.attributes = Value::Null;
        }
        Some(Self {
            cause: Cause::of(&listed),
            resource: listed.address,
            previous: listed.previous_address,
            deposed: listed.deposed.is_some(),
            resource_type,
            effect,
            before: Side { attributes: Value::Null, ..before.unwrap_or_default() },
            after,
            eventual,
        })
    }

    /// A resource that the plan does not list, as under `-target`.
    fn untouched(instance: Instance) -> Self {
        Self {
            resource: instance.address,
            previous: None,
            deposed: instance.deposed,
            resource_type: instance.resource_type,
            effect: Effect::Keep,
            cause: None,
            before: Side { claim: instance.claim.clone(), ..Side::default() },
            after: Side { claim: instance.claim, ..Side::default() },
            eventual: None,
        }
    }

    /// What the apply takes away.
    pub fn deletes(&self) -> Option<&Claim> {
        let claim = self.before.claim.as_ref();
        claim.filter(|claim| self.effect.deletes() && claim.share != Share::Nothing)
    }

    /// A deposed object is the first half of a `create_before_destroy` that did not finish.
    pub fn is_destroyed_last(&self) -> bool {
        self.effect == Effect::CreateThenDelete || self.deposed
    }

    /// The object that it leaves standing, and takes out of the state.
    pub fn forgets(&self) -> Option<&Address> {
        self.before.object().filter(|_| self.effect.forgets())
    }

    pub fn has_unknown_hostnames(&self) -> bool {
        self.eventual.as_ref().is_some_and(|it| it.hostnames != self.after.description.hostnames)
    }

    /// Whether a value that is unknown until apply may turn out to name this object.
    pub fn may_refer_to(&self, object: &Address) -> bool {
        let known = &self.after.description.refers_to;
        let may_be_it = |it: &Address| it.prefix() == object.prefix() && !known.contains(it);
        self.eventual.as_ref().is_some_and(|it| it.is_opaque || it.refers_to.iter().any(may_be_it))
    }

    pub fn unknown_until_apply(&self, unknown: Unknown) -> Gap {
        let resource = &self.resource;
        let fault = Fault::Failed("that is unknown until apply".into());
        let lost = match unknown {
            Unknown::Object => return unidentified(resource, &fault),
            Unknown::Hostnames => format!("Cannot tell which hostnames {resource} will serve"),
            Unknown::References => format!("Cannot tell what {resource} will refer to"),
        };
        Gap::new(SOURCE, format_args!("{SOURCE}:{resource}"), &lost, &fault)
    }
}

/// `unknown` mirrors the value, and is `true` wherever that is missing until the apply.
fn mark_unknown(value: &mut Value, unknown: &Value) {
    match (value, unknown) {
        (value, Value::Bool(true)) => *value = UNKNOWN.into(),
        (Value::Object(members), Value::Object(unknown)) => {
            for (name, unknown) in unknown {
                mark_unknown(members.entry(name).or_insert(Value::Null), unknown);
            }
        }
        (Value::Array(items), Value::Array(unknown)) => {
            items.resize(items.len().max(unknown.len()), Value::Null);
            for (item, unknown) in items.iter_mut().zip(unknown) {
                mark_unknown(item, unknown);
            }
        }
        _ => {}
    }
}

impl Cause {
    fn of(listed: &ResourceChange) -> Option<Self> {
        let spell = |path: &Vec<Value>| {
            let step = |step: &Value| step.as_str().map_or_else(|| step.to_string(), str::to_owned);
            path.iter().map(step).collect::<Vec<_>>().join(".")
        };
        let paths: Vec<_> = listed.change.replace_paths.iter().flatten().map(spell).collect();
        match listed.action_reason.as_deref() {
            _ if !paths.is_empty() => Some(Self::Attributes(paths)),
            Some("replace_because_tainted") => Some(Self::Tainted),
            Some("replace_by_request") => Some(Self::Requested),
            Some("replace_by_triggers") => Some(Self::Triggered),
            _ => None,
        }
    }
}

impl Planned {
    /// The changes that have this very address, before or after.
    pub fn of(&self, object: &Address) -> impl Iterator<Item = &PlannedChange> + use<'_> {
        let positions = self.by_object.get(object).into_iter().flatten();
        positions.filter_map(|position| self.changes.get(*position))
    }

    pub fn deleted_owners(&self) -> impl Iterator<Item = Owner> {
        self.changes.iter().filter_map(|change| {
            let object = change.deletes()?.object.clone();
            let resource = change.resource.as_str().into();
            Some(Owner::new(object, resource, self.file.clone(), change.deposed))
        })
    }

    /// The deletions whose object cannot be told, and the actions that may be deletions.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        let fault = Fault::Failed("the plan deletes it, and its attributes do not say".into());
        let deleted = self.changes.iter().filter(|change| change.effect.deletes());
        deleted
            .filter(|change| change.before.claim.is_none())
            .map(move |change| unidentified(&change.resource, &fault))
            .chain(self.unfamiliar.iter().cloned())
    }

    /// Whether Terraform finishes the one's delete before it begins the other's create.
    pub fn deletes_first(&self, deleted: &PlannedChange, created: &PlannedChange) -> bool {
        !deleted.is_destroyed_last()
            && (deleted.resource == created.resource
                || self.ordering.links(&deleted.resource, &created.resource))
    }

    pub fn depends(&self, dependent: &PlannedChange, on: &PlannedChange) -> bool {
        self.ordering.depends(&dependent.resource, &on.resource)
    }
}

pub fn read_plan(path: &Path, mapping: &Mapping) -> Result<Planned, Error> {
    let document =
        input::read(path, Layout::Plan, mapping).map_err(|why| why.explain(path, Layout::Plan))?;
    let file: Arc<str> = input::name(path).into();
    if document.errored {
        return Err(Error::failed(format!(
            "{file} is a plan that errored, so it is incomplete; run `terraform plan` again"
        )));
    }
    let mut changes = Vec::new();
    let mut unchecked = Vec::new();
    let mut unfamiliar = Vec::new();
    let mut listed_addresses = HashSet::new();
    let listed = document.resource_changes.into_iter();
    for listed in listed.filter(|listed| listed.mode == Mode::Managed) {
        listed_addresses.insert((listed.address.clone(), listed.deposed.is_some()));
        if let Some(resource_type) = mapping.resource_type(&listed.r#type) {
            unfamiliar.extend(unfamiliar_action(&listed));
            changes.extend(PlannedChange::read(listed, resource_type));
        } else if mapping.is_of_a_vendor(&listed.r#type)
            && Effect::of(&listed.change.actions).deletes()
        {
            unchecked.push(listed.address);
        }
    }

    let prior = document.instances;
    let dependencies = prior.iter().map(|it| (it.address.clone(), it.depends_on.clone()));
    let ordering = Ordering::new(document.configuration, dependencies);
    let unlisted = prior
        .into_iter()
        .filter(|it| !listed_addresses.contains(&(it.address.clone(), it.deposed)));
    changes.extend(unlisted.map(PlannedChange::untouched));
    Ok(Planned { by_object: index(&changes), changes, unchecked, unfamiliar, file, ordering })
}

fn unfamiliar_action(listed: &ResourceChange) -> Option<Gap> {
    let action = listed.change.actions.iter().find(|action| !ACTIONS.contains(&action.as_str()))?;
    let fault = Fault::Failed(format!("its action `{action}` is unfamiliar; upgrade unmoor"));
    let lost = format!("What the plan does to {} is unknown", listed.address);
    Some(Gap::new(SOURCE, format_args!("{SOURCE}:{}", listed.address), &lost, &fault))
}

fn index(changes: &[PlannedChange]) -> BTreeMap<Address, Vec<usize>> {
    let mut by_object = BTreeMap::<_, Vec<_>>::new();
    for (position, change) in changes.iter().enumerate() {
        let before = change.before.object();
        let after = change.after.object().filter(|after| Some(*after) != before);
        for object in before.into_iter().chain(after) {
            by_object.entry(object.clone()).or_default().push(position);
        }
    }
    by_object
}
