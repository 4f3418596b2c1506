//! The three layouts, read in one pass that keeps only identifying attributes.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::{Value, error::Category, value::RawValue};

use super::{
    Attributes, Claim, Mapping, ResourceType, Unclaimed,
    ordering::Configuration,
    stream::{Malformed, Stream},
};

/// What was read, and the members that tell the layouts and their look-alikes apart.
#[derive(Default)]
pub struct Document {
    pub is_encrypted: bool,
    pub is_log: bool,
    pub has_backend: bool,
    pub version: Option<u64>,
    pub lineage: Option<String>,
    pub has_resources: bool,
    pub format_version: Option<String>,

    /// Of a state, or of a plan's prior state.
    pub instances: Vec<Instance>,
    /// How many resources that lists, ours or not.
    pub resource_count: usize,

    pub is_plan: bool,
    pub resource_changes: Vec<ResourceChange>,
    pub configuration: Option<Configuration>,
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

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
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
    pub after_unknown: Option<Box<RawValue>>,
    pub replace_paths: Option<Vec<Vec<Value>>>,
}

/// An instance as `show -json` has it.
#[derive(Deserialize)]
struct Shown {
    address: String,
    mode: Mode,
    r#type: String,
    deposed_key: Option<IgnoredAny>,
    values: Option<Box<RawValue>>,
    #[serde(default)]
    depends_on: Vec<String>,
}

/// An instance as a raw state has it.
#[derive(Deserialize)]
struct Stored {
    index_key: Option<Key>,
    deposed: Option<IgnoredAny>,
    create_before_destroy: Option<bool>,
    attributes: Option<Box<RawValue>>,
}

/// `0` and `"0"` are different keys.
#[derive(Deserialize)]
#[serde(untagged)]
enum Key {
    Each(Box<str>),
    Count(u64),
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

type Read = Result<(), Malformed>;

impl Document {
    pub fn read(json: &mut Stream<'_>, mapping: &Mapping) -> Result<Self, Malformed> {
        let mut document = Self::default();
        json.object(|json, name| document.member(json, name, mapping))?;
        Ok(document)
    }

    fn member(&mut self, json: &mut Stream<'_>, name: &str, mapping: &Mapping) -> Read {
        let is_set = |json: &mut Stream<'_>| Ok(json.value::<Option<IgnoredAny>>()?.is_some());
        match name {
            "encrypted_data" => self.is_encrypted = is_set(json)?,
            "@level" => self.is_log = is_set(json)?,
            "backend" => self.has_backend = is_set(json)?,
            "version" => self.version = json.value::<Value>()?.as_u64(),
            "lineage" => self.lineage = json.value::<Value>()?.as_str().map(str::to_owned),
            "resources" => self.has_resources = json.array(|json| self.stored(json, mapping))?,
            "format_version" => self.format_version = json.value()?,
            "values" => self.values(json, mapping)?,
            "planned_values" => self.is_plan |= is_set(json)?,
            "resource_changes" => {
                self.is_plan |= json.array(|json| {
                    self.resource_changes.push(json.value()?);
                    Ok(())
                })?;
            }
            "prior_state" => {
                json.object(|json, name| match name {
                    "values" => self.values(json, mapping),
                    _ => json.skip(),
                })?;
            }
            "configuration" => self.configuration = json.value()?,
            "errored" => self.errored = json.value()?,
            _ => json.skip()?,
        }
        Ok(())
    }

    /// A resource of a raw state. It can have a hundred thousand instances, so each is reduced as
    /// it is read, unless a tool has sorted them ahead of the type.
    fn stored(&mut self, json: &mut Stream<'_>, mapping: &Mapping) -> Read {
        let mut module: Option<String> = None;
        let mut mode: Option<Mode> = None;
        let mut type_name: Option<String> = None;
        let mut name: Option<String> = None;
        let mut waiting: Vec<Stored> = Vec::new();
        let mut instances = Vec::new();
        json.object(|json, member| {
            match member {
                "module" => module = json.value()?,
                "mode" => mode = json.value()?,
                "type" => type_name = json.value()?,
                "name" => name = json.value()?,
                "instances" => {
                    json.array(|json| {
                        match &type_name {
                            Some(known) => {
                                instances.extend(json.value::<Stored>()?.reduce(known, mapping))
                            }
                            None => waiting.push(json.value::<Stored>()?.trimmed(mapping)),
                        }
                        Ok(())
                    })?;
                }
                _ => json.skip()?,
            }
            Ok(())
        })?;
        let (Some(mode), Some(type_name), Some(name)) = (mode, type_name, name) else {
            return Err(json.malformed(Category::Data));
        };
        self.resource_count += 1;
        if mode == Mode::Managed {
            let module = module.filter(|path| !path.is_empty()).map(|path| path + ".");
            let block = format!("{}{type_name}.{name}", module.unwrap_or_default());
            instances.extend(waiting.into_iter().filter_map(|it| it.reduce(&type_name, mapping)));
            for instance in &mut instances {
                instance.address = [&*block, &instance.address].concat();
            }
            self.instances.append(&mut instances);
        }
        Ok(())
    }

    fn values(&mut self, json: &mut Stream<'_>, mapping: &Mapping) -> Read {
        let mut has_root = false;
        let is_set = json.object(|json, name| match name {
            "root_module" => {
                has_root = true;
                self.module(json, mapping)
            }
            _ => json.skip(),
        })?;
        if is_set && !has_root { Err(json.malformed(Category::Data)) } else { Ok(()) }
    }

    fn module(&mut self, json: &mut Stream<'_>, mapping: &Mapping) -> Read {
        let members = json.object(|json, name| match name {
            "resources" => {
                let resources = json.array(|json| {
                    self.resource_count += 1;
                    self.instances.extend(json.value::<Shown>()?.reduce(mapping));
                    Ok(())
                });
                resources.map(drop)
            }
            "child_modules" => json.array(|json| self.module(json, mapping)).map(drop),
            _ => json.skip(),
        });
        members.map(drop)
    }
}

impl Stored {
    /// Small enough to keep until its type is known.
    fn trimmed(self, mapping: &Mapping) -> Self {
        let kept = Only(&mapping.attributes).of(self.attributes.as_deref());
        Self { attributes: serde_json::value::to_raw_value(&kept).ok(), ..self }
    }

    /// The returned address is only the instance key, since the resource's name may come later in
    /// the file.
    fn reduce(self, type_name: &str, mapping: &Mapping) -> Option<Instance> {
        let instance = Instance::of(type_name, self.attributes.as_deref(), mapping)?;
        Some(Instance {
            address: self.index_key.map(|key| key.to_string()).unwrap_or_default(),
            deposed: self.deposed.is_some(),
            is_destroyed_last: self.create_before_destroy == Some(true),
            ..instance
        })
    }
}

impl Shown {
    fn reduce(self, mapping: &Mapping) -> Option<Instance> {
        let instance = Instance::of(&self.r#type, self.values.as_deref(), mapping)?;
        (self.mode == Mode::Managed).then(|| Instance {
            address: self.address,
            deposed: self.deposed_key.is_some(),
            depends_on: self.depends_on,
            ..instance
        })
    }
}

impl Instance {
    /// `None` for one that is none of our business.
    fn of(type_name: &str, attributes: Option<&RawValue>, mapping: &Mapping) -> Option<Self> {
        let resource_type = mapping.resource_type(type_name)?;
        let kept = Only(mapping.attributes_of(type_name)).of(attributes);
        let claim = match (resource_type.claim)(Attributes(&kept)) {
            Ok(claim) => Some(claim),
            Err(Unclaimed::Unidentified) => None,
            Err(Unclaimed::Foreign) => return None,
        };
        Some(Self {
            address: String::new(),
            deposed: false,
            is_destroyed_last: false,
            resource_type,
            claim,
            depends_on: Vec::new(),
        })
    }
}

/// Reads these members of an object, and skips the rest.
struct Only<'a>(&'a [&'static str]);

impl Only<'_> {
    /// Null for anything but an object.
    fn of(self, attributes: Option<&RawValue>) -> Value {
        attributes.and_then(|raw| raw.deserialize_map(self).ok()).unwrap_or_default()
    }
}

/// A member's name, uncopied: a state has millions.
#[derive(Deserialize)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Only<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("attributes")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut kept = serde_json::Map::with_capacity(self.0.len());
        while let Some(Name(name)) = map.next_key()? {
            if self.0.contains(&&*name) {
                kept.insert(name.into_owned(), map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(kept.into())
    }
}
