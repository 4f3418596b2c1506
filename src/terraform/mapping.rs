//! How a product says which Terraform resource stands for which of its objects.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::model::{Address, Expects, Network, Subject};

/// One product's part of Terraform.
pub struct Resources {
    /// What the names of all resource types in its vendor's providers begin with.
    pub type_prefixes: &'static [&'static str],
    /// What its claims read. Nothing else is kept of a state, which may hold secrets.
    pub attributes: &'static [&'static str],
    pub types: &'static [ResourceType],
    /// The resource type and the id by which one of its objects is imported, if it can be.
    pub import: fn(&Subject) -> Option<(&'static str, String)>,
}

/// It is matched by name alone, since a provider's address differs between Terraform and OpenTofu.
pub struct ResourceType {
    pub name: &'static str,
    /// What the addresses of its objects begin with.
    pub prefix: &'static str,
    pub claim: fn(Attributes<'_>) -> Result<Claim, Unclaimed>,
    /// Only for plans, so it sees every attribute.
    pub describe: fn(Attributes<'_>) -> Description,
    pub loss: Loss,
    /// What its provider does on destroying an object that is in use, where that is unusual.
    pub if_in_use: Option<&'static str>,
}

impl ResourceType {
    pub const fn new(
        name: &'static str,
        prefix: &'static str,
        loss: Loss,
        claim: fn(Attributes<'_>) -> Result<Claim, Unclaimed>,
    ) -> Self {
        Self { name, prefix, claim, loss, describe: |_| Description::default(), if_in_use: None }
    }

    pub const fn described(self, describe: fn(Attributes<'_>) -> Description) -> Self {
        Self { describe, ..self }
    }
}

/// When it does harm to delete an object and create it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// While it is live on a network, or something live uses it.
    WhileInUse,
    /// Unless its replacement is created first, since it serves traffic without anything referring
    /// to it.
    WhileAway,
    /// If the create can come first: that takes the object over, and the delete then removes it.
    IfCreatedFirst,
    /// Always. The text names the contents that no configuration can bring back.
    Always(&'static str),
}

/// What a resource manages.
#[derive(Clone, Debug)]
pub struct Claim {
    pub object: Address,
    pub share: Share,
    pub expects: Expects,
}

impl Claim {
    pub fn whole(object: Address) -> Self {
        Self { object, share: Share::Whole, expects: Expects::Nothing }
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.object == other.object && self.share == other.share
    }
}

/// What goes when a resource is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Share {
    Whole,
    /// This part of the object, such as `hostnames`, on one network if it names one.
    Part(&'static str, Option<Network>),
    /// Nothing: the resource only manages what is in the object.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unclaimed {
    /// Its attributes do not say which object it is.
    Unidentified,
    /// A generic resource type, such as `kubernetes_manifest`, that here manages something
    /// unrelated.
    Foreign,
}

/// What one side of a planned change says of its object, as far as that is known before the apply.
#[derive(Debug, Default)]
pub struct Description {
    /// Where the vendor assigns the id, this tells that a create is the same object again.
    pub name: Option<String>,
    pub hostnames: Vec<String>,
    pub refers_to: Vec<Address>,
    /// It has references in a value that cannot be read, so it may refer to anything.
    pub is_opaque: bool,
}

/// Stands in for a value that is unknown until apply. Whatever is read from within it is the same.
pub(super) const UNKNOWN: &str = "(known after apply)";

/// A resource's attributes, or a value within them.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(pub &'a Value);

impl<'a> Attributes<'a> {
    /// An unset value may be null or empty.
    pub fn text(self, name: &str) -> Option<String> {
        match self.member(name) {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub fn required(self, name: &str) -> Result<String, Unclaimed> {
        self.text(name).ok_or(Unclaimed::Unidentified)
    }

    /// A single nested block, which some providers store as a list of one.
    pub fn block(self, name: &str) -> Self {
        let value = self.member(name);
        Self(value.get(0).unwrap_or(value))
    }

    pub fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let value = self.member(name);
        let unknown = (*value == UNKNOWN).then_some(value);
        value.as_array().into_iter().flatten().chain(unknown).map(Self)
    }

    fn member(self, name: &str) -> &'a Value {
        if *self.0 == UNKNOWN { self.0 } else { &self.0[name] }
    }

    /// For an object that is known by its `name` alone.
    pub fn named(self) -> Description {
        Description { name: self.text("name"), ..Description::default() }
    }
}

/// Every product's [`Resources`] together.
pub struct Mapping {
    products: Vec<&'static Resources>,
    types: HashMap<&'static str, (&'static ResourceType, &'static Resources)>,
    /// What any product reads.
    pub(super) attributes: Vec<&'static str>,
}

impl Mapping {
    pub fn new(products: Vec<&'static Resources>) -> Self {
        let mut types = HashMap::new();
        for product in &products {
            types.extend(product.types.iter().map(|it| (it.name, (it, *product))));
        }
        let attributes = products.iter().flat_map(|it| it.attributes).copied();
        let attributes = Vec::from_iter(BTreeSet::from_iter(attributes));
        Self { products, types, attributes }
    }

    pub fn resource_type(&self, name: &str) -> Option<&'static ResourceType> {
        self.types.get(name).map(|(resource_type, _)| *resource_type)
    }

    pub(super) fn attributes_of(&self, type_name: &str) -> &'static [&'static str] {
        self.types.get(type_name).map_or(&[], |(_, product)| product.attributes)
    }

    /// Whether a type belongs to one of the vendors' providers, mapped or not.
    pub fn is_of_a_vendor(&self, type_name: &str) -> bool {
        let mut prefixes = self.products.iter().flat_map(|product| product.type_prefixes);
        prefixes.any(|prefix| type_name.starts_with(prefix))
    }

    pub fn import(&self, object: &Subject) -> Option<(&'static str, String)> {
        self.products.iter().find_map(|product| (product.import)(object))
    }
}
