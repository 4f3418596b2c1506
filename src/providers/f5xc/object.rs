//! The little that is kept of any F5 object. Unset members may be absent, null or empty.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::WhenEmpty;
use super::rules::Rules;
use crate::model::text;

pub const SHARED: &str = "shared";
/// The one spelling used here for `shared` of F5's own tenant.
pub const BUILT_IN: &str = "ves-io-shared";
pub const F5_TENANT: &str = "ves-io";
pub const ALLOW_ALL: &str = "ves-io-allow-all";
const NEXT_POLICY_SET: &str = "ves-io-next-policy-set";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protocol {
    Http,
    Tcp,
    Udp,
    Cdn,
}

impl Protocol {
    pub const ALL: [Self; 4] = [Self::Http, Self::Tcp, Self::Udp, Self::Cdn];

    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "http",
            Self::Tcp => "tcp",
            Self::Udp => "udp",
            Self::Cdn => "cdn",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|protocol| protocol.name().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Policy,
    LoadBalancer(Protocol),
    NamespaceList,
    Set,
    TransitGateway,
    PolicyGroup,
    Other(String),
}

impl Class {
    pub fn load_balancers() -> Vec<Self> {
        Protocol::ALL.map(Self::LoadBalancer).into()
    }

    /// Everything that can be listed and can refer to a policy.
    pub fn referring() -> Vec<Self> {
        let others =
            [Self::NamespaceList, Self::Policy, Self::Set, Self::TransitGateway, Self::PolicyGroup];
        Self::load_balancers().into_iter().chain(others).collect()
    }

    /// F5's name for it.
    pub fn kind(&self) -> &str {
        match self {
            Self::Policy => "service_policy",
            Self::LoadBalancer(Protocol::Http) => "http_loadbalancer",
            Self::LoadBalancer(Protocol::Tcp) => "tcp_loadbalancer",
            Self::LoadBalancer(Protocol::Udp) => "udp_loadbalancer",
            Self::LoadBalancer(Protocol::Cdn) => "cdn_loadbalancer",
            Self::NamespaceList => "active_service_policies",
            Self::Set => "service_policy_set",
            Self::TransitGateway => "aws_tgw_site",
            Self::PolicyGroup => "unified_policy_group",
            Self::Other(kind) => kind,
        }
    }

    pub fn collection(&self) -> String {
        format!("{}{}", self.kind(), if *self == Self::NamespaceList { "" } else { "s" })
    }

    /// A kind may come with its package, as in `views.http_loadbalancer`.
    fn of(kind: &str) -> Self {
        let known =
            Self::referring().into_iter().find(|it| kind.split('.').any(|part| part == it.kind()));
        known.unwrap_or_else(|| {
            if kind == "namespace" { Self::NamespaceList } else { Self::Other(kind.into()) }
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub class: Class,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(class: Class, namespace: &str, name: &str) -> Self {
        Self { class, namespace: namespace.into(), name: name.into() }
    }

    pub fn namespace_list(namespace: &str) -> Self {
        Self::new(Class::NamespaceList, namespace, namespace)
    }

    /// Reads `{name, namespace?, tenant?}`. Without a namespace it means `home`.
    pub fn referred(class: Class, reference: &Value, home: &str) -> Option<Self> {
        let name = string(reference, "/name")?;
        let namespace = match (string(reference, "/tenant"), string(reference, "/namespace")) {
            (Some(F5_TENANT), Some(SHARED)) => BUILT_IN,
            (None, Some(SHARED)) if [ALLOW_ALL, NEXT_POLICY_SET].contains(&name) => BUILT_IN,
            (_, namespace) => namespace.unwrap_or(home),
        };
        Some(Self::new(class, namespace, name))
    }

    /// Reads a reference that names its own kind. Even one without a name is a referrer.
    pub fn of_any_kind(reference: &Value, home: &str) -> Self {
        let class = Class::of(string(reference, "/kind").unwrap_or_default());
        match Self::referred(class, reference, home) {
            Some(key) if key.class == Class::NamespaceList => Self::namespace_list(&key.namespace),
            Some(key) => key,
            None => Self::new(Class::Other("unknown".into()), home, "unnamed"),
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.namespace == BUILT_IN
    }

    /// Whether objects of every namespace may refer to it.
    pub fn is_shared(&self) -> bool {
        self.namespace == SHARED || self.is_built_in()
    }
}

/// Where in a holder a reference is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AttachPoint {
    List,
    Ddos,
    Other,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub key: Key,
    pub uid: Option<String>,
    /// What generated it.
    pub owner: Option<Key>,
    pub is_disabled: bool,
    pub is_deleting: bool,
    pub changed: Option<Timestamp>,
    pub creator: Option<String>,
    /// The policies that it refers to, in evaluation order.
    pub holds: Vec<(AttachPoint, Key)>,
    /// What a load balancer has instead of a list of its own.
    pub fallback: Option<WhenEmpty>,
    pub domains: Vec<String>,
    pub rules: Rules,
    /// A policy's rules in words. `None` if they are not in the reply.
    pub rule_lines: Option<Vec<String>>,
}

impl Object {
    /// From a list's item or from a read, which keep the same things in different places.
    pub fn new(key: Key, reply: &Value, spec: &Value) -> Self {
        let system = |name: &str| string(reply, &format!("/system_metadata/{name}"));
        let owner = ["/owner_view", "/system_metadata/owner_view"]
            .into_iter()
            .filter_map(|at| reply.pointer(at));
        let owner = owner
            .into_iter()
            .find(|owner| string(owner, "/name").or(string(owner, "/kind")).is_some());
        let changed = system("modification_timestamp").or(system("creation_timestamp"));
        Self {
            uid: string(reply, "/uid").or(system("uid")).map(Into::into),
            owner: owner.map(|owner| Key::of_any_kind(owner, &key.namespace)),
            is_disabled: ["/disabled", "/metadata/disable"]
                .iter()
                .any(|at| reply.pointer(at) == Some(&true.into())),
            is_deleting: system("deletion_timestamp").is_some(),
            changed: changed.and_then(|time| time.parse().ok()),
            creator: system("creator_id").map(Into::into),
            holds: holds(&key, spec),
            fallback: fallback(&key, spec),
            domains: items(spec, "/domains").filter_map(Value::as_str).map(Into::into).collect(),
            rules: Rules::of(spec),
            rule_lines: match key.class {
                Class::Policy => super::detail::rule_lines(spec),
                _ => Some(Vec::new()),
            },
            key,
        }
    }

    pub fn held_in(&self, slot: AttachPoint) -> impl Iterator<Item = &Key> {
        self.holds.iter().filter(move |(at, _)| *at == slot).map(|(_, policy)| policy)
    }

    pub fn refers_to(&self, policy: &Key) -> bool {
        self.holds.iter().any(|(_, held)| held == policy)
    }

    pub fn inherits(&self) -> bool {
        self.fallback == Some(WhenEmpty::Namespace)
    }

    /// Its list as a person reads it.
    pub fn list_text(&self) -> String {
        let names = text::list(
            self.held_in(AttachPoint::List).map(|policy| policy.short(&self.key.namespace)),
        );
        match self.fallback {
            _ if !names.is_empty() => names,
            Some(WhenEmpty::Namespace) => "(the namespace's)".into(),
            Some(WhenEmpty::None) | None => "(none)".into(),
        }
    }
}

/// Where a holder keeps its ordered list.
pub fn list_path(class: &Class) -> &'static str {
    match class {
        Class::NamespaceList => "/service_policies",
        Class::Set => "/policies",
        _ => "/active_service_policies/policies",
    }
}

pub const DDOS_PATH: &str = "/l7_ddos_protection/ddos_policy_custom";

fn holds(holder: &Key, spec: &Value) -> Vec<(AttachPoint, Key)> {
    let mut references: Vec<_> =
        items(spec, list_path(&holder.class)).map(|it| (AttachPoint::List, it)).collect();
    references.extend(spec.pointer(DDOS_PATH).map(|reference| (AttachPoint::Ddos, reference)));
    let elsewhere = [
        "/tgw_security/active_east_west_service_policies/service_policies",
        "/east_west_policy/policies/active_service_policies/service_policies",
        "/internet_policy/policies/active_service_policies/service_policies",
    ];
    let jumps = items(spec, "/rule_list/rules")
        .flat_map(|rule| items(rule, "/spec/goto_policy"))
        .chain(items(spec, "/simple_rules").flat_map(|rule| items(rule, "/goto_policy")));
    references.extend(
        elsewhere
            .into_iter()
            .flat_map(|at| items(spec, at))
            .chain(jumps)
            .map(|it| (AttachPoint::Other, it)),
    );
    let policy = |(slot, reference)| {
        Some((slot, Key::referred(Class::Policy, reference, &holder.namespace)?))
    };
    references.into_iter().filter_map(policy).collect()
}

/// With no member set, the server gives a load balancer its namespace's list.
fn fallback(holder: &Key, spec: &Value) -> Option<WhenEmpty> {
    if !matches!(holder.class, Class::LoadBalancer(_))
        || items(spec, list_path(&holder.class)).next().is_some()
    {
        return None;
    }
    Some(if is_set(spec, "no_service_policies") { WhenEmpty::None } else { WhenEmpty::Namespace })
}

pub fn string<'a>(value: &'a Value, path: &str) -> Option<&'a str> {
    value.pointer(path)?.as_str().filter(|text| !text.is_empty())
}

pub fn items<'a>(value: &'a Value, path: &str) -> std::slice::Iter<'a, Value> {
    value.pointer(path).and_then(Value::as_array).map(|items| items.iter()).unwrap_or_default()
}

/// Whether a member of a `oneof` group is selected. Null and the empty string do not count.
pub fn is_set(value: &Value, member: &str) -> bool {
    value.get(member).is_some_and(|member| !member.is_null() && member != "")
}
