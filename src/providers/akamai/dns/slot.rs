//! Decides whose change list is open on a zone, which has a slot for only one. A list names no
//! author, so it is ours only if the journal accounts for everything in it.

use std::{collections::BTreeSet, time::Duration};

use super::{
    client::Client,
    task::{Edit, Write},
    wire::{ChangeList, Difference, Diffs},
};
use crate::model::{Attempt, Fault, StepContext, text};

/// A list that was last changed this long after our unanswered request is not its effect.
const LATEST_EFFECT: Duration = Duration::from_secs(120);

pub enum ListOwner {
    Empty,
    Ours { list: ChangeList, staged: BTreeSet<usize> },
    Foreign(ChangeList),
}

/// The writes that may have had an effect, since and including the last that opened a list.
pub struct Round<'a>(Vec<(Write, &'a Attempt)>);

impl<'a> Round<'a> {
    pub fn of(context: &'a StepContext) -> Self {
        let effective = context.writes().filter(|attempt| attempt.may_have_acted());
        let mut writes: Vec<_> =
            effective.filter_map(|it| Some((Write::of(&it.intent)?, it))).collect();
        let opened = writes.iter().rposition(|(write, _)| matches!(write, Write::Open { .. }));
        Self(writes.split_off(opened.unwrap_or(writes.len())))
    }

    /// The entries that the list was opened for.
    pub fn entries(&self) -> &[usize] {
        match self.0.first() {
            Some((Write::Open { entries }, _)) => entries,
            _ => &[],
        }
    }

    pub fn has_begun(&self) -> bool {
        !self.0.is_empty()
    }

    /// Whether the last write has, or may have, left our list in the slot.
    fn expects_a_list(&self) -> bool {
        self.0.last().is_some_and(|(write, attempt)| {
            matches!(write, Write::Open { .. } | Write::Stage { .. }) || attempt.is_unanswered()
        })
    }

    pub fn submission(&self) -> Option<&'a Attempt> {
        self.0
            .iter()
            .rev()
            .find(|(write, _)| matches!(write, Write::Submit { .. }))
            .map(|(_, it)| *it)
    }

    fn staged(&self, counts: fn(&Attempt) -> bool) -> BTreeSet<usize> {
        let entry = |(write, attempt): &(Write, &Attempt)| match write {
            Write::Stage { entry, .. } if counts(attempt) => Some(*entry),
            _ => None,
        };
        self.0.iter().filter_map(entry).collect()
    }

    /// The entries in the list, if it is ours.
    fn claim(
        &self,
        zone: &str,
        list: &ChangeList,
        diffs: &Diffs,
        edit: &Edit,
    ) -> Option<BTreeSet<usize>> {
        let sent = self.staged(|_| true);
        let explain = |entry| {
            sent.iter().copied().find(|at| edit.sets.get(*at).is_some_and(|set| set.is(entry)))
        };
        // A new zone's first list is born with the SOA and NS, and its diff may show them.
        let is_inborn = |entry: &&Difference| {
            edit.sets.is_empty()
                && entry.name == zone
                && entry.operation == "ADD"
                && matches!(entry.r#type.as_str(), "SOA" | "NS")
        };
        let entries = diffs.record_set_diffs.iter().flatten().filter(|entry| !is_inborn(entry));
        let staged: BTreeSet<_> = entries.map(explain).collect::<Option<_>>()?;
        let has_our_tag = self.0.iter().any(|(write, attempt)| match write {
            Write::Stage { tag, .. } | Write::Submit { tag } | Write::Discard { tag } => {
                *tag == list.change_tag
            }
            _ => attempt.operation() == Some(&list.change_tag),
        });
        // Staging changes the tag, and its reply does not say to what.
        let is_ours = has_our_tag
            || match self.0.last()? {
                (Write::Stage { .. }, _) => {
                    !staged.is_empty() && staged.is_superset(&self.staged(Attempt::is_accepted))
                }
                (Write::Open { .. }, attempt) if attempt.is_unanswered() => {
                    list.changed().is_none_or(|at| text::elapsed(attempt.at, at) < LATEST_EFFECT)
                }
                (Write::Submit { .. }, _) => list.stale && staged == sent,
                _ => false,
            };
        (is_ours && diffs.settings_diffs.as_ref().is_none_or(Vec::is_empty)).then_some(staged)
    }
}

pub async fn read(
    client: &Client,
    zone: &str,
    edit: &Edit,
    round: &Round<'_>,
) -> Result<ListOwner, Fault> {
    let list = match round.expects_a_list() {
        true => client.change_list_reply(zone).await?.map(|reply| reply.json()).transpose()?,
        false => client.change_list(zone).await?,
    };
    let Some(list) = list else { return Ok(ListOwner::Empty) };
    if !round.has_begun() {
        return Ok(ListOwner::Foreign(list));
    }
    let Some((diffs, _)) = client.diff(zone).await? else {
        return Err(Fault::Disputed(format!(
            "the change list of {zone} shows, and its diff does not"
        )));
    };
    Ok(match round.claim(zone, &list, &diffs, edit) {
        Some(staged) => ListOwner::Ours { list, staged },
        None => ListOwner::Foreign(list),
    })
}

/// Why a person's draft stands in the way, and what to do.
pub fn occupied(zone: &str, list: &ChangeList) -> String {
    let when =
        list.changed().map(|at| format!(", last changed {}", text::moment(at))).unwrap_or_default();
    format!(
        "{zone} has a change list with somebody's draft in it{when}; it belongs to the same user as these \
         credentials. Have it submitted or discarded in Control Center first; if an unfinished run left it, \
         resume or abandon that run"
    )
}
