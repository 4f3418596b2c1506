//! The three layouts, parsed in one streaming pass that keeps only identifying attributes.

use std::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::ordering::Configuration;
use crate::model::{Claimed, Mapped};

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
    pub resource_changes: Option<Vec<ResourceChange<M>>>,
    pub prior_state: Option<PriorState<M>>,
    pub configuration: Option<Configuration>,
    #[serde(default)]
    pub errored: bool,
}

/// One instance of a managed resource.
pub struct Instance {
    pub address: String,
    pub deposed: bool,
    pub claimed: Claimed,
    pub depends_on: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Managed,
    #[serde(other)]
    Other,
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
    attributes: Option<Attributes<M>>,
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
        let instance = |instance: RawInstance<M>| {
            let claimed = Attributes::claim(instance.attributes.as_ref(), raw.mode, &raw.r#type);
            (claimed != Claimed::Foreign).then(|| {
                let key = instance.index_key.map(|key| key.to_string()).unwrap_or_default();
                let address = format!("{module}{}.{}{key}", raw.r#type, raw.name);
                Instance {
                    address,
                    deposed: instance.deposed.is_some(),
                    claimed,
                    depends_on: Vec::new(),
                }
            })
        };
        Self {
            instances: raw.instances.into_iter().filter_map(instance).collect(),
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
    values: Option<Attributes<M>>,
    #[serde(default)]
    depends_on: Vec<String>,
}

impl<M: Mapped> From<RawShown<M>> for Shown<M> {
    fn from(raw: RawShown<M>) -> Self {
        let claimed = Attributes::claim(raw.values.as_ref(), raw.mode, &raw.r#type);
        let RawShown { address, depends_on, deposed_key, .. } = raw;
        let instance = Instance { address, deposed: deposed_key.is_some(), claimed, depends_on };
        Self(Some(instance).filter(|instance| instance.claimed != Claimed::Foreign), PhantomData)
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
#[serde(bound = "")]
pub struct ResourceChange<M: Mapped> {
    pub address: String,
    pub mode: Mode,
    pub r#type: String,
    pub deposed: Option<IgnoredAny>,
    pub change: Change<M>,
}

#[derive(Deserialize)]
#[serde(bound = "")]
pub struct Change<M: Mapped> {
    pub actions: Vec<String>,
    pub before: Option<Attributes<M>>,
    pub after: Option<Attributes<M>>,
}

/// The identifying attributes, as compact JSON. A resource's type may come after its instances,
/// so they have to wait, and one resource can have a hundred thousand.
pub struct Attributes<M>(Box<str>, PhantomData<M>);

impl<M: Mapped> Attributes<M> {
    pub fn value(attributes: Option<&Self>) -> Value {
        attributes
            .and_then(|attributes| serde_json::from_str(&attributes.0).ok())
            .unwrap_or_default()
    }

    pub fn claim(attributes: Option<&Self>, mode: Mode, resource_type: &str) -> Claimed {
        match mode {
            Mode::Managed => (M::MAPPING.claim)(resource_type, &Self::value(attributes)),
            Mode::Other => Claimed::Foreign,
        }
    }
}

impl<'de, M: Mapped> Deserialize<'de> for Attributes<M> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        reader.deserialize_map(Self(Box::default(), PhantomData))
    }
}

impl<'de, M: Mapped> Visitor<'de> for Attributes<M> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("attributes")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut kept = String::from("{");
        while let Some(name) = map.next_key_seed(AmongNames(M::MAPPING.attributes))? {
            let Some(name) = name else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let comma = if kept.len() > 1 { "," } else { "" };
            kept.extend([comma, "\"", name, "\":", map.next_value::<Box<RawValue>>()?.get()]);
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
