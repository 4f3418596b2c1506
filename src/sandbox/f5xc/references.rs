//! What refers to a policy, and the policy sets that F5 generates for the holders.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{BUILT_IN, Id, Object, POLICY, Referrers, SET, Tenant};
use crate::sandbox::time::Pace;

/// The members under which a spec names service policies.
const MEMBERS: [&str; 5] = [
    "active_service_policies",
    "active_east_west_service_policies",
    "ddos_policy_custom",
    "goto_policy",
    "waf_exclusion_service_policy",
];

/// The policies that a spec names.
pub fn named_by(id: &Id, spec: &Value) -> Vec<Id> {
    let mut found = Vec::new();
    collect(spec, &id.namespace, id.kind == SET, &mut found);
    found
}

fn collect(value: &Value, home: &str, is_inside: bool, found: &mut Vec<Id>) {
    match value {
        Value::Object(_) if is_inside && value["name"].is_string() => {
            found.push(target(value, home))
        }
        Value::Object(members) => {
            for (key, member) in members {
                collect(member, home, is_inside || MEMBERS.contains(&key.as_str()), found);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| collect(item, home, is_inside, found)),
        _ => {}
    }
}

pub fn target(reference: &Value, home: &str) -> Id {
    let namespace = match reference["namespace"].as_str() {
        _ if reference["tenant"] == "ves-io" => BUILT_IN,
        Some("") | None => home,
        Some(namespace) => namespace,
    };
    Id::at(POLICY, namespace, reference["name"].as_str().unwrap_or_default())
}

impl Tenant {
    /// Those added by hand, one for the active list, and one for each load balancer with policies.
    pub(super) fn sets(&self, namespace: &str) -> BTreeMap<Id, Object> {
        let active = self.namespaces.get(namespace).into_iter().flatten().flatten();
        let active: Vec<_> = active.map(|reference| target(reference, namespace)).collect();
        let mut sets = BTreeMap::from_iter(self.generate(
            Id::at(SET, namespace, "ves-io-active"),
            None,
            &active,
        ));
        for (id, object) in self.objects.iter().filter(|(id, _)| id.namespace == namespace) {
            if id.kind == SET {
                sets.insert(id.clone(), object.clone());
            } else if id.is_load_balancer() {
                let name = format!("ves-io-{}-{}", id.kind.replace('_', "-"), id.name);
                sets.extend(self.generate(
                    Id::at(SET, namespace, &name),
                    Some(id),
                    &named_by(id, &object.spec),
                ));
            }
        }
        let lagging = self.lagging.iter().filter(|(id, _)| id.namespace == namespace);
        sets.extend(lagging.map(|(id, (set, _))| (id.clone(), set.clone())));
        sets
    }

    fn generate(&self, id: Id, owner: Option<&Id>, policies: &[Id]) -> Option<(Id, Object)> {
        let entries: Vec<_> = policies.iter().map(|policy| self.reference(policy)).collect();
        let set =
            Object { owner: owner.cloned(), ..Object::new(&id, 0, json!({"policies": entries})) };
        (!policies.is_empty()).then_some((id, set))
    }

    /// Makes an edit, after which the namespace's generated sets stay as they were for a while.
    pub(super) fn with_lag(&mut self, namespace: &str, pace: Pace, edit: impl FnOnce(&mut Self)) {
        let before = self.sets(namespace);
        edit(self);
        let after = self.sets(namespace);
        let is_changed =
            |id: &Id, set: &Object| after.get(id).is_none_or(|now| now.spec != set.spec);
        self.lagging.extend(
            before
                .into_iter()
                .filter(|(id, set)| is_changed(id, set))
                .map(|(id, set)| (id, (set, pace))),
        );
    }

    /// Everything that names the policy, whatever `referring_objects` shows of it.
    pub(super) fn referrers(&self, policy: &Id) -> Vec<Id> {
        let may_refer =
            |namespace: &str| [namespace, "shared", BUILT_IN].contains(&policy.namespace.as_str());
        let sets: Vec<_> = self
            .namespaces
            .keys()
            .filter(|it| may_refer(it))
            .flat_map(|it| self.sets(it))
            .collect();
        let others =
            self.objects.iter().filter(|(id, _)| id.kind != SET && may_refer(&id.namespace));
        let all = others.chain(sets.iter().map(|(id, set)| (id, set)));
        all.filter(|(id, object)| named_by(id, &object.spec).contains(policy))
            .map(|(id, _)| id.clone())
            .collect()
    }

    pub(super) fn reported_referrers(&self, policy: &Id) -> Vec<Value> {
        let is_reported = |id: &&Id| match self.quirks.referrers {
            Referrers::Sets => !id.is_load_balancer(),
            Referrers::Holders => id.kind != SET || self.objects.contains_key(id),
            Referrers::Both => true,
        };
        self.referrers(policy).iter().filter(is_reported).map(|id| self.reference(id)).collect()
    }

    pub(super) fn reference(&self, id: &Id) -> Value {
        let (tenant, namespace) = self.place(id);
        let uid = self.objects.get(id).map_or("", |object| &object.uid);
        json!({"kind": id.kind, "tenant": tenant, "namespace": namespace, "name": id.name, "uid": uid})
    }
}
