//! Plans the one edit of a holder that takes every target off it.

use serde_json::json;

use super::{
    VENDOR, WhenEmpty,
    form::{Attachments, Form},
    lists::{Contents, Lists},
    object::{AttachPoint, Class, Key, Object},
    plan::{why_fixed, with_backup},
    task::{Detachment, PolicyFingerprint, Task},
    traffic,
    when_empty::WHEN_EMPTY,
};
use crate::model::{Action, Choices, Fault, Freeing, PlanFragment, Step, text};

/// A policy that the plan deletes.
pub struct Target {
    pub policy: Object,
    pub seen: PolicyFingerprint,
}

pub async fn plan(
    lists: &Lists,
    key: &Key,
    held: &[&Target],
    targets: &[Target],
    choices: &Choices,
) -> Result<PlanFragment, Fault> {
    let (mut draft, address) = (PlanFragment::default(), key.address());
    let policies: Vec<_> = held.iter().map(|target| target.policy.key.clone()).collect();
    let names = text::list(policies.iter().map(|policy| policy.short(&key.namespace)));
    let (holder, form) = match editable(lists, key, &policies).await? {
        Ok(editable) => editable,
        Err(why) => {
            draft.block(&address, why);
            return Ok(draft);
        }
    };
    let mut classes = vec![Class::Policy, Class::NamespaceList];
    classes
        .extend(Class::load_balancers().into_iter().filter(|_| key.class == Class::NamespaceList));
    let contents = lists.contents(&key.namespace, &classes).await;
    let inherited = inherited(key, &contents, targets);
    let Some(edited) = form.without(&policies, WhenEmpty::chosen(&choices.answers)) else {
        let question = format!(
            "{address} has no policy besides {names}. Choose what it gets: --when-empty none filters \
             nothing, and --when-empty namespace applies the list of {}, {inherited}",
            key.namespace
        );
        draft.ask(&address, &WHEN_EMPTY, question);
        return Ok(draft);
    };

    let (before, after) = (form.object(), edited.object());
    draft.cautions =
        traffic::cautions(&before, &after, |policy| traffic::rules_of(policy, &contents));
    draft.notices.extend(changes(&before, &after, &inherited));
    if key.class == Class::NamespaceList {
        let heirs = heirs(key, &contents);
        draft.cautions.iter_mut().for_each(|caution| caution.reason += &format!(" {heirs}."));
        draft.notices.push(heirs);
    }
    let task = Detachment {
        uid: holder.uid,
        policies: held.iter().map(|target| target.seen.clone()).collect(),
        before: Attachments::of(&before),
        after: Attachments::of(&after),
    };
    let frees = |policy: &Key| Freeing {
        holder: address.clone(),
        held: Some(policy.address()),
        network: None,
    };
    draft.steps.extend(with_backup(Step {
        production: true,
        diff: task.before.diff(&task.after),
        targets: policies.iter().map(Key::address).collect(),
        frees: policies.iter().map(frees).collect(),
        operation: json!(Task::Detach(task)),
        ..Step::new(VENDOR, Action::Detach, address.clone(), format!("Take {names} off {address}"))
    }));
    Ok(draft)
}

/// The holder and its form, or why it cannot be edited.
async fn editable(
    lists: &Lists,
    key: &Key,
    policies: &[Key],
) -> Result<Result<(Object, Form), String>, Fault> {
    let address = key.address();
    let (holder, form) =
        match futures::try_join!(lists.client.get(key), Form::read(&lists.client, key)) {
            Ok((Some((holder, _)), Some(form))) => (holder, form),
            Ok(_) => {
                return Ok(Err(format!(
                    "{address} is reported as a user and does not exist; plan again shortly"
                )));
            }
            Err(Fault::Denied(why)) => {
                return Ok(Err(format!("{address} is a user and cannot be edited: {why}")));
            }
            Err(failed) => return Err(failed),
        };
    let listed = form.object();
    let is_editable = |policy: &&Key| {
        listed
            .held_in(AttachPoint::List)
            .chain(listed.held_in(AttachPoint::Ddos))
            .any(|it| it == *policy)
    };
    let unexplained = policies.iter().find(|policy| !is_editable(policy)).map(|policy| {
        format!(
            "F5 says that {address} uses {}, which is neither on its list nor its DDoS policy; \
             look in the F5 console, or plan again if it was just edited",
            policy.address()
        )
    });
    Ok(why_fixed(&holder).or(unexplained).or(form.flaw()).map_or(Ok((holder, form)), Err))
}

/// The namespace's list as it will be once the plan has run.
fn inherited(holder: &Key, contents: &Contents, targets: &[Target]) -> String {
    let list = Key::namespace_list(&holder.namespace);
    let Some(list) = contents.objects().find(|object| object.key == list) else {
        return "which cannot be read".into();
    };
    let stays = |policy: &&Key| !targets.iter().any(|target| target.policy.key == **policy);
    match text::list(
        list.held_in(AttachPoint::List).filter(stays).map(|policy| policy.short(&holder.namespace)),
    ) {
        names if names.is_empty() => "which is empty".into(),
        names => format!("which is {names}"),
    }
}

fn changes(before: &Object, after: &Object, inherited: &str) -> Vec<String> {
    let (address, namespace) = (before.key.address(), &before.key.namespace);
    let mut changes = Vec::new();
    if before.list_text() != after.list_text() {
        let then = match after.fallback {
            Some(WhenEmpty::None) => "no policy, so that nothing is filtered".into(),
            Some(WhenEmpty::Namespace) => format!("the list of {namespace}, {inherited}"),
            None => after.list_text(),
        };
        changes.push(format!("{address} will be left with {then}"));
    }
    if before.held_in(AttachPoint::Ddos).ne(after.held_in(AttachPoint::Ddos)) {
        changes.push(format!("{address} will have no DDoS policy"));
    }
    changes
}

fn heirs(list: &Key, contents: &Contents) -> String {
    let heirs =
        text::list(traffic::heirs(&list.namespace, contents).map(|heir| heir.key.address()));
    let address = list.address();
    match (heirs.is_empty(), contents.gaps.is_empty()) {
        (true, true) => format!("No load balancer inherits {address} at present"),
        (true, false) => format!("It is unknown which load balancers inherit {address}"),
        (false, true) => format!("{address} is inherited by {heirs}"),
        (false, false) => format!("{address} is inherited by {heirs}, and perhaps by others"),
    }
}

pub fn begins_to_inherit(step: &Step) -> bool {
    let Ok(Task::Detach(Detachment { before, after, .. })) = step.operation() else { return false };
    before.fallback.is_none() && after.fallback == Some(WhenEmpty::Namespace)
}
