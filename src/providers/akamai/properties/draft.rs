//! One property as it was just read, and its part of a plan.

use std::collections::BTreeSet;

use serde_json::json;

use super::{
    PROPERTIES, Properties, SOURCE, Served, Standing,
    hostnames::Hostname,
    task::{Activate, Operation, Seen, Task, Wanted},
    wire::Remark,
};
use crate::model::{
    Action, Address, Caution, Fault, Network, PlanFragment, Step, StepId, Subject, text,
};

pub struct Draft<'a> {
    pub api: &'a Properties,
    pub standing: &'a Standing,
    pub notify: &'a [String],
    pub out: PlanFragment,
}

pub fn warning_id(message: &str) -> String {
    format!("warning:{message}")
}

/// Says which other property has one of these hostnames on a network.
pub fn taken(
    active: &[Served],
    claims: &BTreeSet<String>,
    network: Network,
    ours: &Address,
) -> Option<String> {
    let is_taken = |s: &&Served| {
        s.network == network && s.property.address != *ours && claims.contains(&s.hostname.name)
    };
    let Served { hostname, property, .. } = active.iter().find(is_taken)?;
    Some(format!("would take {} from {property}, which now serves it on {network}", hostname.name))
}

impl Draft<'_> {
    pub fn subject(&self) -> Subject {
        self.standing.entry.subject()
    }

    pub fn address(&self) -> Address {
        self.standing.entry.id.address()
    }

    pub fn name(&self) -> &str {
        &self.standing.entry.name
    }

    /// `why` goes on from the property's name.
    pub fn block(&mut self, why: &str) {
        self.out.block_once(&self.address(), format!("{} {why}", self.subject()));
    }

    pub fn notice(&mut self, what: &str) {
        self.out.notice_once(format!("{} {what}", self.name()));
    }

    pub fn caution(&mut self, id: String, what: &str) {
        self.out.cautions.push(Caution::new(id, format!("{} {what}", self.subject())));
    }

    pub fn step(&self, action: Action, address: Address, summary: String, task: Task) -> Step {
        Step {
            touches: self.subject().spellings(),
            operation: json!(Operation { place: self.standing.entry.place.clone(), task }),
            ..Step::new(SOURCE, action, address, summary)
        }
    }

    /// A step that changes what a network serves.
    pub fn network_step(
        &self,
        action: Action,
        network: Network,
        summary: String,
        task: Task,
    ) -> Step {
        self.step(action, self.address().on(network), summary, task).on(network)
    }

    pub fn add(&mut self, step: Step) -> StepId {
        let id = step.id.clone();
        self.out.steps.push(step);
        id
    }

    /// Says that a step will wait for whatever is in flight.
    pub fn mention_flight(&mut self, network: Network) {
        if let Some(flight) = self.standing.flight(network) {
            let fate = if flight.activates() { "waited out" } else { "followed, not repeated" };
            self.notice(&format!(
                "has {} in flight on {network} ({}); it is {fate}",
                flight.name(),
                flight.status
            ));
        }
    }

    pub fn activation(&self, network: Network, version: Wanted) -> Activate {
        let seen = Seen::new(self.standing, vec![network]);
        Activate {
            network,
            version,
            notify: self.notify.into(),
            warnings: <_>::default(),
            claims: <_>::default(),
            replaces: None,
            seen,
        }
    }

    /// Makes cautions of the warnings that have ids, and gives those ids.
    pub fn warn(&mut self, warnings: Option<&[Remark]>) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        for warning in warnings.into_iter().flatten() {
            let Some(id) = &warning.message_id else { continue };
            self.caution(
                warning_id(id),
                &format!("gets a warning from Akamai: {}", warning.text()),
            );
            ids.insert(id.clone());
        }
        ids
    }

    /// Activating takes a hostname from whichever property has it, so that is a blocker.
    pub async fn claim(
        &mut self,
        hostnames: &[Hostname],
        network: Network,
    ) -> Result<BTreeSet<String>, Fault> {
        let claims: BTreeSet<_> = hostnames.iter().map(|hostname| hostname.name.clone()).collect();
        let active =
            if claims.is_empty() { Vec::new() } else { self.api.active_hostnames().await? };
        if let Some(why) = taken(&active, &claims, network, &self.address()) {
            self.block(&format!("{why}; make a version without that hostname instead"));
        }
        let ours =
            active.iter().filter(|s| s.network == network && s.property.address == self.address());
        let now: BTreeSet<_> = ours.map(|served| served.hostname.name.clone()).collect();
        if !claims.is_subset(&now) {
            let unread = self.api.listing(&[&PROPERTIES]).await.gaps;
            self.out.cautions.extend(unread.into_iter().map(Into::into));
        }
        if !now.is_subset(&claims) {
            self.notice(&format!(
                "stops serving {} on {network}",
                text::list(now.difference(&claims))
            ));
        }
        Ok(claims)
    }
}
