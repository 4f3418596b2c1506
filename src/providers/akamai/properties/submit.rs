//! Watches over activations and deactivations, and the warnings that they must acknowledge.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::{
    Standing,
    client::Validation,
    draft::{taken, warning_id},
    run::{Look, ready, refusal_of, waiting, write_of},
    task::{Activate, Made, Refusal, Seen, Submission, Wanted, Write},
    wire::{Activation, Phase},
};
use crate::model::{Attempt, Fault, Network, Observation, WriteResult, text};

impl Submission {
    fn new(activates: bool, network: Network, version: u64, notify: &[String]) -> Self {
        let (acknowledge, baseline) = <_>::default();
        Self {
            activates,
            network,
            version,
            notify: notify.into(),
            acknowledge,
            fast_fallback: false,
            baseline,
        }
    }

    fn is_like(&self, row: &Activation) -> bool {
        (row.activates(), row.network, row.version) == (self.activates, self.network, self.version)
    }

    /// The engine sends a write again only when this differs.
    fn summary(&self) -> String {
        let verb = if self.activates { "activate" } else { "deactivate" };
        let mut summary = format!("{verb} version {} on {}", self.version, self.network);
        if self.fast_fallback {
            summary += " by fast fallback";
        }
        if !self.acknowledge.is_empty() {
            summary += &format!(", acknowledging {}", text::list(&self.acknowledge));
        }
        summary
    }
}

/// How an operation of ours stands when its effect does not show.
fn without_effect(ours: &Activation) -> Observation {
    match ours.phase() {
        Phase::CameToNothing => {
            Observation::Failed(format!("{} ended as {}", ours.name(), ours.status))
        }
        _ => waiting(ours),
    }
}

impl Look<'_> {
    /// The operation that the vendor's receipt names. While it is open, one request is a poll.
    async fn receipted(&self) -> Result<Option<Activation>, Fault> {
        match self.context.last().and_then(Attempt::operation) {
            Some(id) => self.api.activation(self.at, id).await,
            None => Ok(None),
        }
    }

    /// The operation that our last write seems to have begun, where no receipt names it.
    fn adopted(&self, standing: &Standing) -> Option<Activation> {
        let Write::Submit(sent) = write_of(self.context.last()?)? else { return None };
        standing
            .on(sent.network)
            .find(|row| sent.is_like(row) && !sent.baseline.contains(&row.id))
            .cloned()
    }

    pub async fn deactivate(
        &self,
        network: Network,
        notify: &[String],
        seen: &Seen,
    ) -> Result<Observation, Fault> {
        let receipted = self.receipted().await?;
        if let Some(open) = receipted.as_ref().filter(|row| row.phase().is_open()) {
            return Ok(waiting(open));
        }
        let Some(standing) = self.api.standing(self.at).await? else {
            return Ok(Observation::done("the property is gone"));
        };
        let ours = receipted.or_else(|| self.adopted(&standing));
        // A property whose hostnames went to another is off, whatever its history says.
        let is_denied =
            matches!(self.context.last().and_then(refusal_of), Some(Refusal::NotActive));
        let live =
            standing.live(network).filter(|_| !is_denied || standing.is_surely_live(network));
        // A step that has had its effect is done; the next one meets whatever changed elsewhere.
        if (live.is_some() || standing.flight(network).is_some())
            && let Some(changed) = self.drift(&standing, seen, None).await
        {
            return Ok(changed);
        }
        Ok(match (standing.flight(network), live, ours) {
            (Some(flight), ..) => waiting(flight),
            (None, None, Some(ours)) => Observation::done(format!("{} has finished", ours.name())),
            (None, None, None) => Observation::done(format!("nothing is live on {network}")),
            (None, Some(_), Some(ours)) => without_effect(&ours),
            (None, Some(live), None) => {
                self.submit(Submission::new(false, network, live, notify), &standing)
            }
        })
    }

    pub async fn activate(&self, task: &Activate) -> Result<Observation, Fault> {
        let (network, receipted) = (task.network, self.receipted().await?);
        if let Some(open) = receipted.as_ref().filter(|row| row.phase().is_open()) {
            return Ok(waiting(open));
        }
        let earlier_steps = || Observation::waiting("the version to activate", "not made yet");
        let (version, made) = match &task.version {
            Wanted::Uploaded(_) if !self.context.renewed.has(&self.step.object) => {
                return Ok(earlier_steps());
            }
            Wanted::Existing(version) | Wanted::Uploaded(version) => (Some(*version), None),
            Wanted::MadeBy(edit) => {
                let made = self
                    .context
                    .inputs
                    .get(edit)
                    .and_then(|outputs| Made::deserialize(outputs).ok());
                (made.as_ref().map(|made| made.version), made)
            }
        };
        let Some(standing) = self.api.standing(self.at).await? else {
            return Ok(self.changed("was deleted"));
        };
        if let Some(changed) = self.drift(&standing, &task.seen, version).await {
            return Ok(changed);
        }
        if standing
            .current(network)
            .any(|row| !row.activates() && !task.seen.activations.contains(&row.id))
        {
            return Ok(self.changed(&format!("was taken off {network}")));
        }
        let Some(version) = version else { return Ok(earlier_steps()) };
        if let Some(flight) = standing.flight(network) {
            return Ok(waiting(flight));
        }
        if let Some(made) = made
            && self.api.tree(self.at, version, Validation::Skip).await?.digest() != made.digest
        {
            return Ok(self.changed(&format!(
                "had version {version} edited by {}",
                self.api.author(self.at, version).await
            )));
        }
        if standing.live(network) == Some(version) {
            return Ok(Observation::done(format!("version {version} is live on {network}")));
        }
        if let Some(ours) = receipted.or_else(|| self.adopted(&standing)) {
            return Ok(without_effect(&ours));
        }
        if !task.claims.is_empty()
            && let Some(why) = taken(
                &self.api.active_hostnames().await?,
                &task.claims,
                network,
                &self.at.id.address(),
            )
        {
            return Ok(Observation::Changed(format!("{} {why}", self.at.id.address())));
        }
        let is_offered =
            standing.serving(network).and_then(Activation::falls_back_to) == Some(version);
        let submission = Submission {
            acknowledge: task.warnings.clone(),
            fast_fallback: is_offered && !self.context.writes().any(is_refused_fallback),
            ..Submission::new(true, network, version, &task.notify)
        };
        Ok(self.submit(submission, &standing))
    }

    /// Acknowledges by id, and only what the operator has accepted.
    fn submit(&self, mut submission: Submission, standing: &Standing) -> Observation {
        let mut raised = BTreeMap::new();
        for refusal in self.context.writes().filter_map(refusal_of) {
            if let Refusal::Warnings(warnings) = refusal {
                raised.extend(warnings);
            }
        }
        let open: Vec<_> = raised
            .iter()
            .filter(|(id, _)| !self.context.accepted.covers(&warning_id(id)))
            .collect();
        if !open.is_empty() {
            let said =
                open.iter().map(|(id, text)| format!("{} ({id})", text.trim_end_matches('.')));
            let flags = open
                .iter()
                .map(|(id, _)| format!("--accept {}", text::shell_word(&warning_id(id))));
            let (said, flags) =
                (said.collect::<Vec<_>>().join("; "), flags.collect::<Vec<_>>().join(" "));
            return Observation::NeedsPerson(format!(
                "Akamai warns: {said}. To go on, resume with {flags}"
            ));
        }
        submission.acknowledge.extend(raised.into_keys());
        let like = standing.history.iter().filter(|row| submission.is_like(row));
        submission.baseline = like.map(|row| row.id.clone()).collect::<BTreeSet<_>>();
        ready(submission.summary(), &Write::Submit(submission))
    }
}

/// The offer of a fast fallback may lapse, and an ordinary activation does the same more slowly.
fn is_refused_fallback(attempt: &Attempt) -> bool {
    matches!(attempt.sent, Some(WriteResult::Refused { .. }))
        && refusal_of(attempt).is_none()
        && matches!(write_of(attempt), Some(Write::Submit(sent)) if sent.fast_fallback)
}
