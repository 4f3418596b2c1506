//! What a detach does to traffic. Policies run top to bottom, the first to allow or deny decides,
//! and a request that none of them matches is denied.

use super::{
    WhenEmpty,
    lists::Contents,
    object::{ALLOW_ALL, AttachPoint, Class, Key, Object},
    rules::Rules,
};
use crate::model::Caution;

/// The load balancers that take a namespace's list.
pub fn heirs<'a>(namespace: &'a str, contents: &'a Contents) -> impl Iterator<Item = &'a Object> {
    contents.objects().filter(move |object| object.inherits() && object.key.namespace == namespace)
}

pub fn rules_of(policy: &Key, contents: &Contents) -> Rules {
    match contents.objects().find(|object| object.key == *policy) {
        Some(object) if object.rules.is_known() => {
            let mut rules = object.rules;
            rules.lets_the_rest_in &= !object.is_disabled;
            rules
        }
        _ if policy.is_built_in() && policy.name == ALLOW_ALL => Rules::ALLOW_ALL,
        _ => Rules::UNKNOWN,
    }
}

/// A caution for each policy whose going changes which requests are let in.
pub fn cautions(before: &Object, after: &Object, rules: impl Fn(&Key) -> Rules) -> Vec<Caution> {
    let holder = before.key.address();
    let mut cautions: Vec<Caution> = Vec::new();
    for (at, (slot, policy)) in
        before.holds.iter().enumerate().filter(|(_, (_, it))| !after.refers_to(it))
    {
        let later = before
            .holds
            .iter()
            .skip(at + 1)
            .filter(|(slot, it)| *slot == AttachPoint::List && after.refers_to(it));
        let Some(effect) = effect(*slot, rules(policy), later.map(|(_, it)| rules(it)), after)
        else {
            continue;
        };
        let id = format!("traffic:{holder}:{}", policy.address());
        let reason = format!("{holder} loses {} ({}): {effect}.", policy.name, rules(policy));
        match cautions.iter_mut().find(|caution| caution.id == id) {
            Some(same) => same.reason += &format!(" Also, {effect}."),
            None => cautions.push(Caution::new(id, reason)),
        }
    }
    cautions
}

fn effect(
    slot: AttachPoint,
    going: Rules,
    later: impl Iterator<Item = Rules>,
    after: &Object,
) -> Option<String> {
    if slot == AttachPoint::Ddos {
        return going
            .may_deny
            .then(|| "during an attack, requests that it denies are let in".into());
    }
    let admitted = going.may_deny.then_some("requests that it denies may be let in");
    let remaining = after.held_in(AttachPoint::List).count();
    let changed = match after.fallback {
        // The operator has chosen this, and the plan says what it means.
        Some(WhenEmpty::None | WhenEmpty::Namespace) => None,
        None if remaining == 0 && after.key.class == Class::NamespaceList => Some(
            "the list is left empty, which F5 is believed, but not documented, to let everything through",
        ),
        None if !going.may_allow || are_all_let_in(later) => None,
        None if going.lets_the_rest_in => Some(
            "every request that no remaining policy allows is DENIED, which can be all traffic",
        ),
        None => Some("requests that it allows are DENIED unless a later policy allows them"),
    };
    let effects: Vec<_> = changed.into_iter().chain(admitted).collect();
    (!effects.is_empty()).then(|| effects.join("; "))
}

/// Whether every request that reaches these policies is allowed.
fn are_all_let_in(mut policies: impl Iterator<Item = Rules>) -> bool {
    policies
        .find(|rules| rules.may_deny || rules.lets_the_rest_in)
        .is_some_and(|first| !first.may_deny)
}
