//! Finds kinds by name or address, and checks typed addresses against their grammars.

use super::{ACTIVATION, ACTIVATIONS, Address, Capability, Dependents, Error, Kind, Scope, text};

/// Every kind that this build knows.
#[derive(Clone, Copy)]
pub struct Catalog(pub &'static [&'static Kind]);

impl Catalog {
    pub fn kinds(self) -> impl Iterator<Item = &'static Kind> {
        [&ACTIVATIONS].into_iter().chain(self.0.iter().copied())
    }

    /// What has to be scanned to fill a scope: itself, or for activations the networked kinds.
    pub fn scopes_behind(self, scope: &Scope) -> Vec<Scope> {
        if *scope.kind != ACTIVATIONS {
            return vec![scope.clone()];
        }
        let is_asked =
            |kind: &Kind| scope.parent.as_ref().is_none_or(|p| p.prefix() == kind.prefix);
        let kinds =
            self.0.iter().copied().filter(|kind| kind.is(Capability::Networked) && is_asked(kind));
        kinds.map(Scope::all).collect()
    }

    /// By its plural or its singular.
    pub fn named(self, name: &str) -> Result<&'static Kind, Error> {
        let is_it = |kind: &&Kind| [kind.name, kind.prefix].contains(&&*name.to_lowercase());
        self.kinds().find(is_it).ok_or_else(|| {
            let known = text::list(self.kinds().map(|kind| kind.name));
            Error::usage(format!("`{name}` is not a kind; the kinds are {known}"))
        })
    }

    pub fn kind_of(self, address: &Address) -> Result<&'static Kind, Error> {
        self.kinds().find(|kind| kind.prefix == address.prefix()).ok_or_else(|| {
            let known = text::list(self.kinds().map(|kind| format!("{}/", kind.prefix)));
            Error::usage(format!("`{address}` names no known kind; an address begins with {known}"))
        })
    }

    pub fn has(self, address: &Address, capability: Capability) -> bool {
        self.kind_of(address).is_ok_and(|kind| kind.is(capability))
    }

    /// Whether the holder can be edited to let go of what it holds.
    pub fn can_detach(self, holder: &Address, held: &Address) -> bool {
        self.has(holder, Capability::Detachable) && !self.has(held, Capability::Endpoint)
    }

    /// Whether a source serves only kinds that are [`Capability::Optional`].
    pub fn is_optional(self, source: &str) -> bool {
        let mut kinds = self.kinds().filter(|kind| kind.source == source).peekable();
        kinds.peek().is_some() && kinds.all(|kind| kind.is(Capability::Optional))
    }

    pub fn is_opaque(self, address: &Address) -> bool {
        self.kind_of(address).is_ok_and(|kind| kind.dependents == Dependents::Unknowable)
    }

    /// The kinds that are listed under objects of this one.
    pub fn children_of(self, kind: &'static Kind) -> impl Iterator<Item = &'static Kind> {
        self.kinds().filter(move |k| k.parent.as_ref().is_some_and(|p| p.prefix == kind.prefix))
    }

    /// An address as a person typed it, checked and spelled canonically. Names stay names.
    pub fn parse(self, input: &str) -> Result<Address, Error> {
        self.canonical(&input.trim().parse()?)
    }

    fn canonical(self, address: &Address) -> Result<Address, Error> {
        if let Some((object, network)) = address.as_activation()
            && object.prefix() != ACTIVATION
        {
            let kind = self.kind_of(&object)?;
            if !kind.is(Capability::Networked) {
                let title = kind.title;
                return Err(Error::usage(format!("{title} have no activations; use `{object}`")));
            }
            return Ok(self.canonical(&object)?.on(network));
        }
        let kind = self.kind_of(address)?;
        let segments = (kind.canonical)(&address.segments()).ok_or_else(|| {
            Error::usage(format!("`{address}` is not a whole address; write {}", kind.grammar))
        })?;
        Ok(Address::new(kind.prefix, segments))
    }
}
