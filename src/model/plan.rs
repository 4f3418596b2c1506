//! The ordered steps that would carry out a request, and what stands in their way.

use std::{fmt, time::Duration};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Accepted, Address, Error, Fault, Gap, HoldPoint, Impact, Owner, Question, QuestionId,
    Reference, Restores, Rollback, Step, StepId, Subject, Traffic, Undo, Verb, text,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub format: u32,
    pub created_at: Timestamp,
    pub verb: Verb,
    pub targets: Vec<Subject>,
    /// The accounts that it is bound to.
    pub identities: Vec<Identity>,
    /// Each comes after those that it needs.
    pub steps: Vec<Step>,
    pub blockers: Vec<Blocker>,
    pub cautions: Vec<Caution>,
    /// Worth knowing, and needs no answer.
    pub notices: Vec<String>,
    /// What referred to the targets when it was made, production first.
    pub references: Vec<Reference>,
    #[serde(default)]
    pub impact: Impact,
    /// What its blockers ask the operator.
    #[serde(skip)]
    pub questions: Vec<&'static Question>,
    pub reason: Option<String>,
    pub hold_before: Option<HoldPoint>,
    /// How long the hold lasts, counted from the pause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub soak_seconds: Option<u64>,
    /// What was looked at and is left.
    #[serde(default)]
    pub kept: Vec<Kept>,
    /// What the vendors' reports said of the targets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub traffic: Vec<Traffic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restores: Option<Restores>,
    /// The Terraform resources that own what it touches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<Owner>,
    /// What each of its rollbacks takes back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rollbacks: Vec<Rollback>,
    /// What to run once it is done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub afterwards: Vec<String>,
}

impl Plan {
    /// The targets that the operator named. A retirement has its hostnames first, and adds the rest.
    fn named(&self) -> &[Subject] {
        let hostnames = self.targets.iter().take_while(|it| it.address.as_hostname().is_some());
        match hostnames.count() {
            0 => &self.targets,
            count => &self.targets[..count],
        }
    }

    /// `delete geo-redirect`, or `delete 3 targets`.
    pub fn title(&self) -> String {
        match self.named() {
            // A bare number, such as a version's, does not say whose it is.
            [only] if !only.name.contains(char::is_alphabetic) => {
                format!("{} {}", self.verb, only.address)
            }
            [only] => format!("{} {}", self.verb, only.name),
            many => format!("{} {}", self.verb, text::count(many.len(), "target")),
        }
    }

    /// What the operator types to confirm: the one target's name, or a phrase with their count.
    pub fn phrase(&self) -> String {
        // One key must never confirm, and a name that cannot be typed must not lock anyone out.
        let is_typable = |name: &str| {
            name.len() > 1 && name.trim() == name && name.chars().all(|c| matches!(c, ' '..='~'))
        };
        match self.named() {
            [only] if is_typable(&only.name) => only.name.clone(),
            [only] => only.address.to_string(),
            _ => self.title(),
        }
    }

    /// Whether a run pauses before this step.
    pub fn holds(&self, step: &Step) -> bool {
        self.hold_before.is_some_and(|point| step.is_at(point))
    }

    pub fn soak(&self) -> Option<Duration> {
        self.soak_seconds.map(Duration::from_secs)
    }

    /// Gives its hold a date, and if it has none, one before its deletes.
    pub fn soak_for(&mut self, soak: Duration) -> Result<(), Error> {
        let point = *self.hold_before.get_or_insert(HoldPoint::Delete);
        if point == HoldPoint::Production {
            return Err(Error::usage(
                "a run pauses only once; choose a soak, or a hold before production",
            ));
        }
        let is_empty = self.steps.is_empty() || !self.blockers.is_empty();
        if !is_empty && !self.steps.iter().any(|step| self.holds(step)) {
            return Err(Error::usage(
                "a soak waits before deleting, and this plan deletes nothing; leave it out",
            ));
        }
        self.soak_seconds = Some(soak.as_secs());
        Ok(())
    }

    /// Whether this target, as it was asked for, is blocked or is still called by an unseen user.
    pub fn is_held_up_by(&self, target: &Address) -> bool {
        let object = target.object();
        let blocks = |it: &Blocker| it.version.as_ref().unwrap_or(&it.address).object() == object;
        self.blockers.iter().any(blocks)
            || self.unaccepted().any(|it| it.is_traffic_seen_of(&object))
    }

    pub fn changes_production(&self) -> bool {
        self.steps.iter().any(|step| step.production)
    }

    pub fn first_irreversible(&self) -> Option<&Step> {
        self.steps.iter().find(|step| step.undo != Undo::Reversible)
    }

    pub fn accept(&mut self, accepted: &Accepted) {
        for caution in &mut self.cautions {
            caution.accepted |= accepted.covers(&caution.id);
        }
    }

    pub fn unaccepted(&self) -> impl Iterator<Item = &Caution> {
        self.cautions.iter().filter(|caution| !caution.accepted)
    }

    /// Whether nothing but the confirmation is missing.
    pub fn is_clear(&self) -> bool {
        self.check_clear().is_ok()
    }

    pub fn check_clear(&self) -> Result<(), Error> {
        if let Some(first) = self.blockers.first() {
            let all = text::count(self.blockers.len(), "blocker");
            return Err(Error::refused(format!("the plan has {all}: {}", first.reason)));
        }
        let open: Vec<_> = self.unaccepted().collect();
        if !open.is_empty() {
            let (all, flags) = (text::count(open.len(), "caution"), Caution::flags(open));
            return Err(Error::refused(format!("read the plan's {all}; to go on, add {flags}")));
        }
        Ok(())
    }
}

/// Something that a plan could have removed, and why it does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    pub address: Address,
    pub reason: String,
}

/// Refuses the plan, whatever is accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blocker {
    pub address: Address,
    pub reason: String,
    /// The one version of it that is blocked, where the others are not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Address>,
    /// The live object that refers to the target, if that is what blocks the plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holder: Option<Holder>,
    /// The question whose answer would lift it, where that is the trouble.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lacks: Option<QuestionId>,
}

impl Blocker {
    pub fn new(address: &Address, reason: impl Into<String>) -> Self {
        Self {
            address: address.clone(),
            reason: reason.into(),
            version: None,
            holder: None,
            lacks: None,
        }
    }
}

/// A live user, and the ways to get it out of the way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    #[serde(flatten)]
    pub subject: Subject,
    pub can_detach: bool,
    pub can_be_target: bool,
}

/// Must be accepted before the plan may run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caution {
    pub id: String,
    pub reason: String,
    pub accepted: bool,
}

impl Caution {
    pub fn new(id: String, reason: String) -> Self {
        Self { id, reason, accepted: false }
    }

    pub fn is_gap(&self) -> bool {
        [Gap::DENIED, Gap::FAILED].iter().any(|class| self.id.starts_with(class))
    }

    /// The flags that would accept them.
    pub fn flags<'a>(cautions: impl IntoIterator<Item = &'a Self>) -> String {
        let flag = |caution: &Self| format!("--accept {}", text::shell_word(&caution.id));
        cautions.into_iter().map(flag).collect::<Vec<_>>().join(" ")
    }
}

impl From<Gap> for Caution {
    fn from(gap: Gap) -> Self {
        Self::new(gap.id, gap.reason)
    }
}

/// The account, tenant or cluster that one vendor's credentials act in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub vendor: String,
    /// The vendor's own id for it, where the credentials can learn that.
    pub account: Option<String>,
    /// Where requests go, with whatever selects the account there.
    pub endpoint: String,
}

impl Identity {
    /// Colleagues reach one account through different endpoints, so ids decide where known.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.vendor == other.vendor
            && match (&self.account, &other.account) {
                (Some(ours), Some(theirs)) => ours == theirs,
                _ => self.endpoint == other.endpoint,
            }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.vendor, self.account.as_ref().unwrap_or(&self.endpoint))
    }
}

/// A provider's part of a plan.
#[derive(Debug, Default)]
pub struct PlanFragment {
    pub steps: Vec<Step>,
    pub blockers: Vec<Blocker>,
    pub cautions: Vec<Caution>,
    pub notices: Vec<String>,
    /// The notices that say what one step does, and are wrong once it is left out.
    pub step_notices: Vec<(StepId, String)>,
    pub questions: Vec<&'static Question>,
    pub rollbacks: Vec<Rollback>,
    /// In a restore, what cannot come back, and why.
    pub lost: Vec<Blocker>,
    pub kept: Vec<Kept>,
}

impl PlanFragment {
    pub fn block(&mut self, address: &Address, reason: impl Into<String>) {
        self.blockers.push(Blocker::new(address, reason));
    }

    /// Blocks the plan until the question is answered.
    pub fn ask(
        &mut self,
        address: &Address,
        question: &'static Question,
        reason: impl Into<String>,
    ) {
        self.blockers
            .push(Blocker { lacks: Some(question.id.clone()), ..Blocker::new(address, reason) });
        self.questions.push(question);
    }

    pub fn block_once(&mut self, address: &Address, reason: String) {
        let blocker = Blocker::new(address, reason);
        if !self.blockers.contains(&blocker) {
            self.blockers.push(blocker);
        }
    }

    pub fn notice_once(&mut self, notice: String) {
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    pub fn notice_of(&mut self, step: &StepId, notice: String) {
        self.step_notices.push((step.clone(), notice.clone()));
        self.notices.push(notice);
    }

    /// Takes a step out, with its notices.
    pub fn remove(&mut self, id: &StepId) -> Option<Step> {
        for (_, notice) in self.step_notices.extract_if(.., |(step, _)| step == id) {
            self.notices.retain(|it| *it != notice);
        }
        self.steps.extract_if(.., |step| step.id == *id).last()
    }

    /// Records that a restore cannot bring the object back. The message is the address, then `why`.
    pub fn lose(&mut self, address: &Address, why: &str) {
        self.lost.push(Blocker::new(address, format!("{address} {why}")));
    }

    /// Merges one object's part of the plan. If planning it failed, blocks the object with a
    /// message of its address followed by `failure`, such as `cannot be restored`.
    pub fn merge_or_block(&mut self, address: &Address, part: Result<Self, Fault>, failure: &str) {
        match part {
            Ok(part) => self.merge(part),
            Err(fault) => self.block(address, format!("{address} {failure}: {fault}")),
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.steps.extend(other.steps);
        self.blockers.extend(other.blockers);
        self.cautions.extend(other.cautions);
        self.notices.extend(other.notices);
        self.step_notices.extend(other.step_notices);
        self.questions.extend(other.questions);
        self.lost.extend(other.lost);
        self.rollbacks.extend(other.rollbacks);
        self.kept.extend(other.kept);
    }
}
