//! Who refers to a policy: our own scan, together with what F5 says.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;

use super::{
    VENDOR, kinds,
    lists::{Contents, Lists},
    object::{AttachPoint, Class, Key, Object},
};
use crate::model::{Gap, Liveness, OutgoingRefs, Reference, Subject, Usage, Usages, text};

/// When F5 is asked for a policy's referring objects, which takes a call for each policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asking {
    Always,
    WhereNoneIsFound,
}

impl AttachPoint {
    /// No position, since a reference must stay the same one when its neighbours change.
    pub fn via(self) -> &'static str {
        match self {
            Self::List => "its policy list",
            Self::Ddos => "its DDoS policy",
            Self::Other => "its settings",
        }
    }
}

pub async fn of(lists: &Lists, objects: &[Subject], asking: Asking) -> Usages {
    let keys = objects.iter().filter_map(|object| kinds::key(&object.address).ok());
    let (policies, others): (Vec<_>, Vec<_>) = keys.partition(|key| key.class == Class::Policy);
    let (tenant, tenant_gap) = if policies.iter().any(Key::is_shared) {
        lists.namespaces().await
    } else {
        (&[][..], None)
    };
    let own =
        policies.iter().filter(|policy| !policy.is_built_in()).map(|policy| &policy.namespace);
    let namespaces: BTreeSet<_> = tenant.iter().chain(own).collect();
    let classes = Class::referring();
    let contents =
        join_all(namespaces.iter().map(|namespace| lists.contents(namespace, &classes))).await;
    let index = Index::new(&contents);

    let usage = async |policy: &Key| {
        let searched = namespaces
            .iter()
            .zip(&contents)
            .filter(|(it, _)| policy.is_shared() || ***it == policy.namespace);
        let gaps = searched.clone().flat_map(|(_, contents)| &contents.gaps);
        let mut usage = Usage {
            references: index.scanned_references(policy),
            gaps: gaps.chain(tenant_gap.iter().filter(|_| policy.is_shared())).cloned().collect(),
            checked: vec![format!(
                "the load balancers, active list, policies, policy sets, policy groups and sites of {}",
                if policy.is_shared() {
                    text::count(searched.count(), "namespace")
                } else {
                    policy.namespace.clone()
                }
            )],
            ..Usage::default()
        };
        // A built-in's referring objects are F5's own business.
        if !policy.is_built_in() && (asking == Asking::Always || usage.references.is_empty()) {
            ask_vendor(lists, &index, policy, &mut usage).await;
        }
        (policy.address(), usage)
    };
    let mut usages: Usages = join_all(policies.iter().map(usage)).await.into_iter().collect();
    for list in others.iter().filter(|key| key.class == Class::NamespaceList) {
        usages.insert(list.address(), heirs(lists, list).await);
    }
    usages
}

/// Whether it is a policy that any namespace may use, so that finding its users takes a sweep.
pub fn is_shared(object: &Subject) -> bool {
    kinds::key(&object.address).is_ok_and(|key| key.class == Class::Policy && key.is_shared())
}

/// Asks F5 about a shared policy, and sweeps again only if it names anything.
pub async fn recheck(lists: &Lists, object: &Subject) -> Usage {
    let Some(policy) = kinds::key(&object.address).ok().filter(|_| is_shared(object)) else {
        return Usage::default();
    };
    if lists.client.referring(&policy).await.is_ok_and(|referrers| referrers.is_empty()) {
        return Usage::default();
    }
    let mut usages = of(lists, std::slice::from_ref(object), Asking::Always).await;
    usages.remove(&object.address).unwrap_or_default()
}

async fn ask_vendor(lists: &Lists, index: &Index<'_>, policy: &Key, usage: &mut Usage) {
    match lists.client.referring(policy).await {
        Ok(referrers) => {
            usage.checked.push("F5's own list of referring objects".into());
            let unseen = referrers.iter().filter(|referrer| !index.refers(referrer, policy));
            usage.references.extend(unseen.filter_map(|referrer| index.explain(referrer, policy)));
        }
        Err(fault) => {
            let lost = format!("What F5 knows to refer to {} is unknown", policy.name);
            usage.gaps.push(Gap::in_object(VENDOR, &policy.address(), "referrers", &lost, &fault));
        }
    }
}

async fn heirs(lists: &Lists, list: &Key) -> Usage {
    let contents = lists.contents(&list.namespace, &Class::load_balancers()).await;
    let heirs = super::traffic::heirs(&list.namespace, &contents);
    let references = heirs.map(|heir| reference(&heir.key, list, "inherited")).collect();
    Usage { references, gaps: contents.gaps, ..Usage::default() }
}

fn reference(holder: &Key, held: &Key, via: &str) -> Reference {
    Reference {
        hold: Liveness::Always,
        from: holder.subject(),
        to: held.subject(),
        via: via.into(),
    }
}

/// Each scanned object once, and the holders of each policy.
struct Index<'a> {
    objects: HashMap<&'a Key, &'a Object>,
    holders: HashMap<&'a Key, Vec<(&'a Key, AttachPoint)>>,
}

impl<'a> Index<'a> {
    fn new(contents: &'a [Contents]) -> Self {
        let objects: HashMap<_, _> =
            contents.iter().flat_map(Contents::objects).map(|it| (&it.key, it)).collect();
        let mut holders = HashMap::<_, Vec<_>>::new();
        for object in objects.values() {
            for (slot, policy) in &object.holds {
                holders.entry(policy).or_default().push((&object.key, *slot));
            }
        }
        Self { objects, holders }
    }

    fn refers(&self, holder: &Key, policy: &Key) -> bool {
        self.objects.get(holder).is_some_and(|holder| holder.refers_to(policy))
    }

    fn scanned_references(&self, policy: &Key) -> Vec<Reference> {
        let found = |(holder, slot): &(&Key, AttachPoint)| match holder.class {
            Class::Set => self.explain(holder, policy),
            _ => Some(reference(holder, policy, slot.via())),
        };
        self.holders.get(policy).into_iter().flatten().filter_map(found).collect()
    }

    /// The reference for a referrer that F5 reports. `None` for a policy set that only mirrors a
    /// holder which the scan has found.
    fn explain(&self, referrer: &Key, policy: &Key) -> Option<Reference> {
        let unseen = |holder| Some(reference(holder, policy, "a reference that only F5 reports"));
        let Some(set) = self.objects.get(referrer).filter(|_| referrer.class == Class::Set) else {
            return unseen(referrer);
        };
        let list = Key::namespace_list(&referrer.namespace);
        let source = set.owner.as_ref().unwrap_or(&list);
        match self.objects.get(source) {
            Some(source)
                if source.refers_to(policy) || source.inherits() && self.refers(&list, policy) =>
            {
                None
            }
            None if matches!(source.class, Class::LoadBalancer(_)) => unseen(source),
            _ => {
                let via = format!(
                    "a set that {} does not explain (it may lag a recent edit)",
                    source.address()
                );
                Some(reference(referrer, policy, &via))
            }
        }
    }
}

/// What each load balancer lists. F5's own policies are taken to exist.
pub async fn outgoing_refs(lists: &Lists) -> OutgoingRefs {
    let (namespaces, _) = lists.namespaces().await;
    let classes = Class::load_balancers();
    let contents =
        join_all(namespaces.iter().map(|namespace| lists.contents(namespace, &classes))).await;
    let mut references = BTreeSet::new();
    for object in contents.iter().flat_map(Contents::objects) {
        let held = object.holds.iter().filter(|(_, policy)| !policy.is_built_in());
        references.extend(held.map(|(slot, policy)| reference(&object.key, policy, slot.via())));
    }
    OutgoingRefs { references: Vec::from_iter(references), ..OutgoingRefs::default() }
}
