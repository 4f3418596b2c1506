//! The three layouts, parsed in one streaming pass that keeps only identifying attributes.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::{Attributes, Claim, Mapped, ResourceType, Unclaimed, ordering::Configuration};

/// The members that tell the layouts, and their look-alikes, apart.
#[derive(Deserialize)]
#[serde(bound = "")]
pub struct Document<M: Mapped> {
    pub encrypted_data: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    pub log_level: Option<IgnoredAny>,
    pub backend: Option<IgnoredAny>,
    pub version: Option<Value>,
    pub resources: Option<Vec<Resource<M>>>,

    pub format_version: Option<String>,
    pub values: Option<Values<M>>,

    pub planned_values: Option<IgnoredAny>,
    pub resource_changes: Option<Vec<ResourceChange>>,
    pub prior_state: Option<PriorState<M>>,
    pub configuration: Option<Configuration>,
    #[serde(default)]
    pub errored: bool,
}

/// One instance of a managed resource.
pub struct Instance {
    pub address: String,
    pub deposed: bool,
    pub is_destroyed_last: bool,
    pub resource_type: &'static ResourceType,
    /// `None` if its attributes do not say.
    pub claim: Option<Claim>,
    pub depends_on: Vec<String>,
}

impl Instance {
    /// `None` for one that turns out to be none of our business.
    fn new(
        address: String,
        resource_type: &'static ResourceType,
        attributes: &Value,
    ) -> Option<Self> {
        let claim = match (resource_type.claim)(Attributes(attributes)) {
            Ok(claim) => Some(claim),
            Err(Unclaimed::Unidentified) => None,
            Err(Unclaimed::Foreign) => return None,
        };
        Some(Self {
            address,
            deposed: false,
            is_destroyed_last: false,
            resource_type,
            claim,
            depends_on: Vec::new(),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Managed,
    #[serde(other)]
    Other,
}

/// Only a managed resource owns anything.
fn owning_type<M: Mapped>(mode: Mode, name: &str) -> Option<&'static ResourceType> {
    M::mapping().resource_type(name).filter(|_| mode == Mode::Managed)
}

/// A resource of a raw state, reduced as soon as it is read.
#[derive(Deserialize)]
#[serde(bound = "", from = "RawResource<M>")]
pub struct Resource<M: Mapped> {
    pub instances: Vec<Instance>,
    mapping: PhantomData<M>,
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct RawResource<M: Mapped> {
    module: Option<String>,
    mode: Mode,
    r#type: String,
    name: String,
    #[serde(default)]
    instances: Vec<RawInstance<M>>,
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct RawInstance<M: Mapped> {
    index_key: Option<Key>,
    deposed: Option<IgnoredAny>,
    create_before_destroy: Option<bool>,
    attributes: Option<Kept<M>>,
}

/// `0` and `"0"` are different keys.
#[derive(Deserialize)]
#[serde(untagged)]
enum Key {
    Count(u64),
    Each(Box<str>),
}

/// As Terraform spells a key in an address.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(index) => write!(f, "[{index}]"),
            Self::Each(key) => write!(f, "[{}]", super::hand_over::string(key)),
        }
    }
}

impl<M: Mapped> From<RawResource<M>> for Resource<M> {
    fn from(raw: RawResource<M>) -> Self {
        let module =
            raw.module.filter(|path| !path.is_empty()).map(|path| path + ".").unwrap_or_default();
        let resource_type = owning_type::<M>(raw.mode, &raw.r#type);
        let reduce = |instance: RawInstance<M>| {
            let resource_type = resource_type?;
            let key = instance.index_key.map(|key| key.to_string()).unwrap_or_default();
            let address = format!("{module}{}.{}{key}", raw.r#type, raw.name);
            Some(Instance {
                deposed: instance.deposed.is_some(),
                is_destroyed_last: instance.create_before_destroy == Some(true),
                ..Instance::new(address, resource_type, &Kept::value(instance.attributes))?
            })
        };
        Self {
            instances: raw.instances.into_iter().filter_map(reduce).collect(),
            mapping: PhantomData,
        }
    }
}

#[derive(Deserialize)]
#[serde(bound = "")]
pub struct PriorState<M: Mapped> {
    pub values: Option<Values<M>>,
}

#[derive(Deserialize)]
#[serde(bound = "")]
pub struct Values<M: Mapped> {
    root_module: Module<M>,
}

#[derive(Deserialize)]
#[serde(bound = "")]
struct Module<M: Mapped> {
    #[serde(default)]
    resources: Vec<Shown<M>>,
    #[serde(default)]
    child_modules: Vec<Module<M>>,
}

/// An instance as `show -json` has it, reduced as soon as it is read.
#[derive(Deserialize)]
#[serde(bound = "", from = "RawShown<M>")]
struct Shown<M: Mapped>(Option<Instance>, PhantomData<M>);

#[derive(Deserialize)]
#[serde(bound = "")]
struct RawShown<M: Mapped> {
    address: String,
    mode: Mode,
    r#type: String,
    deposed_key: Option<IgnoredAny>,
    values: Option<Kept<M>>,
    #[serde(default)]
    depends_on: Vec<String>,
}

impl<M: Mapped> From<RawShown<M>> for Shown<M> {
    fn from(raw: RawShown<M>) -> Self {
        let instance = owning_type::<M>(raw.mode, &raw.r#type)
            .and_then(|known| Instance::new(raw.address, known, &Kept::value(raw.values)));
        let deposed = raw.deposed_key.is_some();
        Self(instance.map(|it| Instance { deposed, depends_on: raw.depends_on, ..it }), PhantomData)
    }
}

impl<M: Mapped> Values<M> {
    pub fn is_empty(&self) -> bool {
        self.root_module.resources.is_empty() && self.root_module.child_modules.is_empty()
    }

    pub fn into_instances(self) -> impl Iterator<Item = Instance> {
        let mut modules = vec![self.root_module];
        let next = move || {
            let module = modules.pop()?;
            modules.extend(module.child_modules);
            Some(module.resources)
        };
        std::iter::from_fn(next).flatten().filter_map(|shown| shown.0)
    }
}

#[derive(Deserialize)]
pub struct ResourceChange {
    pub address: String,
    pub previous_address: Option<String>,
    pub mode: Mode,
    pub r#type: String,
    pub deposed: Option<IgnoredAny>,
    pub action_reason: Option<String>,
    pub change: Change,
}

#[derive(Deserialize)]
pub struct Change {
    pub actions: Vec<String>,
    pub before: Option<Box<RawValue>>,
    pub after: Option<Box<RawValue>>,
    pub replace_paths: Option<Vec<Vec<Value>>>,
}

/// The identifying attributes, as compact JSON. A resource's type may come after its instances,
/// so they have to wait, and one resource can have a hundred thousand.
struct Kept<M>(Box<str>, PhantomData<M>);

impl<M> Kept<M> {
    fn value(attributes: Option<Self>) -> Value {
        attributes.and_then(|kept| serde_json::from_str(&kept.0).ok()).unwrap_or_default()
    }
}

impl<'de, M: Mapped> Deserialize<'de> for Kept<M> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(Self(Box::default(), PhantomData))
    }
}

impl<'de, M: Mapped> Visitor<'de> for Kept<M> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("attributes")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let names = &M::mapping().attributes;
        let mut kept = String::from("{");
        while let Some(name) = map.next_key_seed(AmongNames(names))? {
            let Some(name) = name else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            if let Some(value) = map.next_value::<Option<Box<RawValue>>>()? {
                let comma = if kept.len() > 1 { "," } else { "" };
                kept.extend([comma, "\"", name, "\":", value.get()]);
            }
        }
        Ok(Self((kept + "}").into(), PhantomData))
    }
}

/// Reads a key as one of these names or as none, without copying it: a state has millions.
struct AmongNames(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for AmongNames {
    type Value = Option<&'static str>;

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_str(self)
    }
}

impl Visitor<'_> for AmongNames {
    type Value = Option<&'static str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0.iter().copied().find(|name| *name == key))
    }
}
