//! Addresses and columns.

use super::{
    VENDOR,
    object::{BUILT_IN, Class, Key, Protocol},
};
use crate::model::{
    Address, Capability, Column, Dependents, Fault, Kind, Refresh, Shows, Subject, Verb,
};

pub static POLICIES: Kind = Kind {
    name: "service-policies",
    prefix: "service-policy",
    title: "Service policies",
    key: Some('F'),
    noun: "service policy",
    source: VENDOR,
    grammar: "service-policy/NAMESPACE/NAME",
    segments: 2,
    canonical: |segments| (segments.len() == 2).then(|| segments.into()),
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Namespace", Shows::Cell(0), 0),
        Column::new("State", Shows::State, 0),
        Column::new("Rules", Shows::Cell(1), 1),
        Column::new("Users", Shows::Users, 0),
        Column::new("Changed", Shows::Cell(2), 2),
        Column::new("Creator", Shows::Cell(3), 3),
    ],
    verbs: &[Verb::Delete],
    traits: &[Capability::Held, Capability::Metered],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

pub static LOAD_BALANCERS: Kind = Kind {
    name: "load-balancers",
    prefix: "load-balancer",
    title: "Load balancers",
    key: Some('L'),
    noun: "load balancer",
    source: VENDOR,
    grammar: "load-balancer/http/NAMESPACE/NAME, or tcp, udp or cdn for http",
    segments: 3,
    canonical: |segments| match segments {
        [protocol, namespace, name] => {
            Some(vec![Protocol::named(protocol)?.name().into(), namespace.clone(), name.clone()])
        }
        _ => None,
    },
    parent: None,
    columns: &[
        Column::new("Name", Shows::Name, 0),
        Column::new("Namespace", Shows::Cell(0), 0),
        Column::new("Type", Shows::Cell(1), 2),
        Column::new("State", Shows::State, 1),
        Column::new("Policies", Shows::Cell(2), 0),
        Column::new("DDoS policy", Shows::Cell(3), 3),
        Column::new("Domains", Shows::Cell(4), 4),
    ],
    verbs: &[],
    traits: &[Capability::Detachable, Capability::Holder, Capability::Metered],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

pub static NAMESPACE_POLICIES: Kind = Kind {
    name: "namespace-policies",
    prefix: "namespace-policies",
    title: "Namespace policies",
    key: Some('M'),
    noun: "namespace's policy list",
    source: VENDOR,
    grammar: "namespace-policies/NAMESPACE",
    segments: 1,
    canonical: |segments| (segments.len() == 1).then(|| segments.into()),
    parent: None,
    columns: &[
        Column::new("Namespace", Shows::Name, 0),
        Column::new("State", Shows::State, 0),
        Column::new("Policies", Shows::Cell(0), 0),
    ],
    verbs: &[],
    traits: &[Capability::Detachable],
    refresh: Refresh::Periodic,
    dependents: Dependents::Visible,
};

/// For a referrer of a kind that has no table here.
const OTHER: &str = "f5xc-object";

impl Key {
    pub fn address(&self) -> Address {
        let (namespace, name) = (self.namespace.as_str(), self.name.as_str());
        match &self.class {
            Class::Policy => Address::new(POLICIES.prefix, [namespace, name]),
            Class::LoadBalancer(protocol) => {
                Address::new(LOAD_BALANCERS.prefix, [protocol.name(), namespace, name])
            }
            Class::NamespaceList => Address::new(NAMESPACE_POLICIES.prefix, [namespace]),
            // A saved plan could not be read back with an empty segment.
            other => {
                let segments = [other.kind(), namespace, name];
                Address::new(
                    OTHER,
                    segments.map(|segment| if segment.is_empty() { "-" } else { segment }),
                )
            }
        }
    }

    pub fn subject(&self) -> Subject {
        Subject::new(self.address(), &self.name)
    }

    /// A policy as the objects of a namespace would write it.
    pub fn short(&self, from: &str) -> String {
        if [from, BUILT_IN].contains(&self.namespace.as_str()) {
            return self.name.clone();
        }
        format!("{}/{}", self.namespace, self.name)
    }
}

pub fn key(address: &Address) -> Result<Key, Fault> {
    let is = |kind: &Kind| address.prefix() == kind.prefix;
    let key = match address.segments().as_slice() {
        [namespace, name] if is(&POLICIES) => Some(Key::new(Class::Policy, namespace, name)),
        [protocol, namespace, name] if is(&LOAD_BALANCERS) => Protocol::named(protocol)
            .map(|protocol| Key::new(Class::LoadBalancer(protocol), namespace, name)),
        [namespace] if is(&NAMESPACE_POLICIES) => Some(Key::namespace_list(namespace)),
        _ => None,
    };
    key.ok_or_else(|| Fault::Denied(format!("{address} names nothing in F5 XC")))
}
