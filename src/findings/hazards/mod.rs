//! What will fail or do harm when a Terraform plan is applied, and how `prepare` can prevent it.
//!
//! `prepare` acts only on objects that the plan deletes for good. For the rest, the vendor's
//! refusal to delete may be the only protection.

mod holders;
mod teardown;
mod wanted;

use std::collections::{BTreeMap, HashSet};

use crate::{
    model::{
        Address, Blocker, Capability, Catalog, Finding, Findings, Gap, Holder, Kind, Live, Network,
        Owners, Row, Severity, Subject, Usages, Want, distinct_gaps,
    },
    terraform::{Deletion, Fate, Loss, OtherStates, Planned, Share, Unknown},
};

/// Looks for one sort of trouble in one deletion.
pub type Hazard = fn(&Deletion<'_>, &Context<'_>) -> Vec<Danger>;

const GENERAL: [Hazard; 3] =
    [teardown::still_active, holders::still_referenced, teardown::deactivates_production];

/// What the live estate showed of the objects that a plan deletes.
#[derive(Default)]
pub struct LiveState {
    /// `None` for one that does not exist. One that could not be read is left out, with a gap.
    pub rows: BTreeMap<Address, Option<Row>>,
    /// Why the vendor would refuse these credentials a delete, beyond what the row shows.
    pub refusals: BTreeMap<Address, String>,
    pub usages: Usages,
    pub gaps: Vec<Gap>,
}

/// All that a hazard may look at.
pub struct Context<'a> {
    pub planned: &'a Planned,
    pub live: &'a LiveState,
    states: &'a Owners,
    others: OtherStates<'a>,
    catalog: Catalog,
    /// Of each object that is deleted whole.
    fates: BTreeMap<&'a Address, Fate<'a>>,
}

/// One line of evidence, and what `prepare` can do about it.
pub struct Danger {
    pub rule: &'static str,
    pub severity: Severity,
    pub line: String,
    pub cure: Cure,
}

pub enum Cure {
    /// `prepare` makes these changes, and the operator then runs these commands.
    Clear { wants: Vec<Want>, afterwards: Vec<String> },
    /// Nothing can be prepared until somebody has dealt with this.
    Blocked(String),
    /// The same, where the trouble is this holder.
    HeldBy(Subject, String),
    /// To clear it would do more than the apply, so the whole object is left alone.
    Withheld(String),
    /// The same, where that is unknown until apply.
    Undecided(String, Gap),
    /// It is for a person to decide.
    Manual,
}

impl Cure {
    pub fn by(wants: Vec<Want>) -> Self {
        Self::Clear { wants, afterwards: Vec::new() }
    }
}

#[derive(Default)]
pub struct Assessment {
    hazards: Vec<Finding>,
    pub gaps: Vec<Gap>,
    /// Those in kinds that need a grant of their own. They hold nothing up.
    pub optional_gaps: Vec<Gap>,
    /// What `prepare` does about them.
    pub wants: Vec<Want>,
    /// What it cannot do.
    pub blockers: Vec<Blocker>,
    /// The hazards that it leaves to a person.
    pub notices: Vec<String>,
    /// The commands that its changes make necessary.
    pub afterwards: Vec<String>,
}

/// Whether a deletion cannot be judged without reading its object.
pub fn needs_look(deletion: &Deletion<'_>, kind: &Kind) -> bool {
    let can_be_refused = [Capability::Networked, Capability::Held, Capability::LongRunning];
    can_be_refused.into_iter().any(|it| kind.is(it))
        || deletion.fate.is_wanted() && deletion.change.resource_type.loss != Loss::IfCreatedFirst
}

/// Whether any hazard asks who uses a deleted object, which can take a search of the whole estate.
pub fn needs_users(deletion: &Deletion<'_>) -> bool {
    deletion.claim.share == Share::Whole
        && (!deletion.fate.is_wanted() || deletion.change.resource_type.loss == Loss::WhileInUse)
}

impl<'a> Context<'a> {
    pub fn new(
        planned: &'a Planned,
        deletions: &[Deletion<'a>],
        live: &'a LiveState,
        states: &'a Owners,
        catalog: Catalog,
    ) -> Self {
        let whole = deletions.iter().filter(|it| it.claim.share == Share::Whole);
        let fates = whole.map(|it| (&it.claim.object, it.fate)).collect();
        let others = OtherStates::beside(planned, states);
        Self { planned, live, states, others, catalog, fates }
    }

    /// `None` unless it was read and exists.
    pub fn row(&self, object: &Address) -> Option<&'a Row> {
        self.live.rows.get(object)?.as_ref()
    }

    pub fn subject(&self, object: &Address) -> Subject {
        self.row(object)
            .map_or_else(|| Subject::new(object.clone(), object.segments().join("/")), Row::subject)
    }

    /// Whether it was read, and is neither live on that network nor on its way there.
    pub fn is_known_off(&self, object: &Address, network: Network) -> bool {
        let is_off = |row: &Row| {
            let presence = row.presence(network);
            presence.is_some_and(|it| it.live == Live::Inactive && it.flight.is_none())
        };
        self.live.rows.get(object).is_some_and(|row| row.as_ref().is_none_or(is_off))
    }

    fn kind(&self, object: &Address) -> Option<&'static Kind> {
        self.catalog.kind_of(object).ok()
    }
}

/// `own` are the products' own hazards.
pub fn assess(deletions: &[Deletion<'_>], context: &Context<'_>, own: &[Hazard]) -> Assessment {
    let mut out = Assessment::default();
    for deletion in deletions {
        let harm = wanted::still_wanted(deletion, context);
        let hazards = GENERAL.iter().chain(own);
        let dangers: Vec<_> = hazards.flat_map(|hazard| hazard(deletion, context)).collect();
        if let Some(evidence) = harm {
            let why = format!("{}; `unmoor check` gives the cure", evidence.summary);
            out.leave_alone(wanted::RULE, deletion, &why);
            out.report(wanted::RULE, Severity::Critical, deletion, evidence.lines(), context);
        }
        out.add(deletion, dangers, context);
    }
    let LiveState { usages, gaps, .. } = context.live;
    let of_users =
        usages.iter().flat_map(|(object, it)| it.gaps.iter().map(move |gap| (Some(object), gap)));
    for (object, gap) in gaps.iter().map(|gap| (gap.about.as_ref(), gap)).chain(of_users) {
        let is_optional = object.is_some_and(|it| context.catalog.has(it, Capability::Optional));
        if is_optional { &mut out.optional_gaps } else { &mut out.gaps }.push(gap.clone());
    }
    out.gaps = distinct_gaps(out.gaps.into_iter().chain(context.planned.gaps()));
    out.optional_gaps = distinct_gaps(out.optional_gaps);
    out.notices.extend(out.optional_gaps.iter().map(|gap| gap.reason.clone()));
    let mut seen = HashSet::new();
    out.afterwards.retain(|command| seen.insert(command.clone()));
    out
}

impl Assessment {
    pub fn findings(&self) -> Findings {
        let mut findings = self.hazards.clone();
        super::sort(&mut findings);
        let optional_gaps = self.optional_gaps.clone();
        Findings { findings, gaps: self.gaps.clone(), optional_gaps, hidden: 0 }
    }

    fn add(&mut self, deletion: &Deletion<'_>, dangers: Vec<Danger>, context: &Context<'_>) {
        let withheld = reason_to_withhold(deletion, &dangers);
        if let Fate::Unknown(other, unknown) = deletion.fate
            && (!dangers.is_empty() || wanted::would_matter(deletion, context))
        {
            self.gaps.push(other.unknown_until_apply(unknown));
        }
        let mut by_rule = BTreeMap::<_, Vec<_>>::new();
        for danger in dangers {
            by_rule.entry((danger.rule, danger.severity)).or_default().push(danger.line.clone());
            if let Cure::Undecided(_, gap) = &danger.cure {
                self.gaps.push(gap.clone());
            }
            if withheld.is_none() {
                self.apply(danger, deletion);
            }
        }
        for ((rule, severity), mut lines) in by_rule {
            if let Some(why) = &withheld {
                self.leave_alone(rule, deletion, why);
                lines.push(format!("`prepare` leaves it alone: {why}"));
            }
            self.report(rule, severity, deletion, lines, context);
        }
    }

    fn apply(&mut self, danger: Danger, deletion: &Deletion<'_>) {
        match danger.cure {
            Cure::Clear { wants, afterwards } => {
                for want in wants {
                    if !self.wants.contains(&want) {
                        self.wants.push(want);
                    }
                }
                self.afterwards.extend(afterwards);
            }
            Cure::Blocked(why) => self.blockers.push(Blocker::new(&deletion.claim.object, why)),
            Cure::HeldBy(subject, why) => {
                let holder = Some(Holder { subject, can_detach: false, can_be_target: false });
                self.blockers.push(Blocker { holder, ..Blocker::new(&deletion.claim.object, why) });
            }
            Cure::Manual | Cure::Withheld(_) | Cure::Undecided(..) => {
                self.leave_alone(danger.rule, deletion, &danger.line)
            }
        }
    }

    fn leave_alone(&mut self, rule: &str, deletion: &Deletion<'_>, why: &str) {
        self.notices.push(format!("Left to you, {rule} at {}: {why}", deletion.change.resource));
    }

    fn report(
        &mut self,
        rule: &'static str,
        severity: Severity,
        deletion: &Deletion<'_>,
        mut evidence: Vec<String>,
        context: &Context<'_>,
    ) {
        for change in &deletion.changes {
            let deposed = if change.deposed { "a deposed " } else { "" };
            evidence.push(format!("The plan deletes {deposed}{}", change.resource));
        }
        let address = deletion.claim.object.clone();
        let name = context.subject(&address.object()).name;
        self.hazards.push(Finding {
            rule,
            address,
            name,
            severity,
            evidence,
            remedy: None,
            since: None,
            by: None,
            group: None,
            traffic: None,
        });
    }
}

/// Why `prepare` must not touch this object, if it would otherwise.
fn reason_to_withhold(deletion: &Deletion<'_>, dangers: &[Danger]) -> Option<String> {
    if dangers.iter().all(|danger| matches!(danger.cure, Cure::Manual)) {
        return None;
    }
    // Where a create overwrites, it ends the same whether or not the old object was cleared away.
    let is_overwritten = deletion.change.resource_type.loss == Loss::IfCreatedFirst;
    match deletion.fate {
        Fate::Unknown(other, unknown) if !is_overwritten => {
            let may = match unknown {
                Unknown::Hostnames => "take its hostnames over",
                _ => "create it again",
            };
            Some(format!("{} may {may}, which is unknown until apply", other.resource))
        }
        Fate::Gone | Fate::Unknown(..) => dangers.iter().find_map(|danger| match &danger.cure {
            Cure::Withheld(why) | Cure::Undecided(why, _) => Some(why.clone()),
            _ => None,
        }),
        _ => Some("the configuration still wants it".into()),
    }
}
