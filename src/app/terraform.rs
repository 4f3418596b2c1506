//! Terraform: who owns what, `check`, `prepare`, and what to run after a change.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use futures::future::join_all;

use super::App;
use crate::{
    findings::hazards::{self, Assessment, Context, LiveState},
    model::{
        Access, Action, Address, Blocker, Choices, Error, Fault, Findings, Gap, Live, Moment,
        Owner, Owners, Plan, PlanFragment, Progress, Reuse, Row, Subject, Tone, Verb, text,
    },
    planner,
    providers::{self, MAPPING},
    terraform::{self, Deletion, OtherStates, Planned, hand_over},
};

/// What `check` makes of a Terraform plan.
pub struct Checked {
    pub hazards: Findings,
    /// The resources of the vendors' providers that it deletes, and that nothing here can judge.
    pub unchecked: Vec<String>,
    /// Whether `prepare` would clear any of the hazards.
    pub can_prepare: bool,
}

impl Checked {
    pub fn unchecked_line(&self) -> Option<String> {
        not_checked(&self.unchecked)
    }
}

fn not_checked(resources: &[String]) -> Option<String> {
    (!resources.is_empty())
        .then(|| format!("The plan also deletes what was not checked: {}", text::list(resources)))
}

impl App {
    pub fn has_states(&self) -> bool {
        !self.settings.states().is_empty()
    }

    pub fn reads_standard_input(&self) -> bool {
        self.settings.states().iter().any(|path| terraform::is_stdin(path))
    }

    /// What the states own. They are read once, and only by operations that use them.
    pub fn owners(&self) -> Result<Arc<Owners>, Error> {
        self.owners
            .get_or_init(|| terraform::read_states(&self.settings.states(), &MAPPING).map(Arc::new))
            .clone()
    }

    /// The `import` block for an object that no state owns, if there are states and it can be imported.
    pub fn import_block(&self, object: &Subject) -> Option<[String; 4]> {
        let is_unowned = self.has_states() && self.owners().ok()?.of(&object.address).is_empty();
        hand_over::import_block(&MAPPING, object, None).filter(|_| is_unowned)
    }

    /// What to tell Terraform after what a run has done so far: commands, blocks and comments.
    pub fn hand_over(progress: &Progress) -> Vec<String> {
        hand_over::after(progress, &MAPPING)
    }

    /// What will fail or hurt in a Terraform plan.
    pub async fn check(&self, path: &Path) -> Result<Checked, Error> {
        let planned = terraform::read_plan(path, &MAPPING)?;
        let assessment = self.assess(&planned).await?;
        Ok(Checked {
            hazards: assessment.findings(),
            unchecked: planned.unchecked,
            can_prepare: !assessment.wants.is_empty(),
        })
    }

    /// Records in a plan who owns what it touches.
    pub(super) async fn annotate(&self, plan: &mut Plan, owners: &Owners) {
        let mut live = hand_over::LiveVersions::new();
        for step in plan.steps.iter().filter(|step| step.action == Action::Cancel) {
            if let Some((object, network)) = step.address.as_activation()
                && !owners.of(&step.address).is_empty()
                && let Ok((Some(row), _)) = self.look(&object).await
                && let Some(release) = row.presence(network).and_then(|it| it.release())
            {
                live.insert(step.address.clone(), release.version.clone());
            }
        }
        hand_over::annotate(plan, owners, &live, Self::CATALOG);
    }

    /// A plan that clears the way for a Terraform plan, and leaves the deleting to Terraform.
    pub async fn plan_preparation(&self, path: &Path, choices: &Choices) -> Result<Plan, Error> {
        let planned = terraform::read_plan(path, &MAPPING)?;
        let Assessment { wants, gaps, blockers, mut notices, mut afterwards, .. } =
            self.assess(&planned).await?;
        notices.extend(not_checked(&planned.unchecked));
        let cautions = gaps.into_iter().map(Into::into).collect();
        let known = PlanFragment { blockers, cautions, notices, ..<_>::default() };
        let mut plan = planner::fulfil(
            Verb::Prepare,
            wants,
            known,
            choices,
            &self.providers(Access::View)?,
            &self.settings,
            Reuse::Since(Moment::now()),
        )
        .await?;
        keep_one_per_holder(&mut plan.blockers);

        // Terraform's own plan says who owns what it deletes, with or without a state.
        let mut owners = Owners::default();
        let stated = self.owners()?;
        let is_new = |owner: &Owner| {
            !stated.of(&owner.object).iter().any(|other| other.resource == owner.resource)
        };
        owners.add(planned.deleted_owners().filter(is_new).chain(stated.all().to_vec()).collect());
        self.annotate(&mut plan, &owners).await;
        // Applying a saved plan asks nothing, and the hazards that were only reported are still in it.
        afterwards.push(
            "# Then plan again, with the same options as before (such as -destroy), and check:"
                .into(),
        );
        afterwards
            .push("terraform plan -out=tfplan && terraform show -json tfplan > plan.json".into());
        afterwards
            .push("# If `unmoor check plan.json` finds nothing: terraform apply tfplan".into());
        self.bind(Plan { afterwards, ..plan }, &[]).await
    }

    async fn assess(&self, planned: &Planned) -> Result<Assessment, Error> {
        let states = self.owners()?;
        let deletions = planned.deletions(OtherStates::beside(planned, &states), Self::CATALOG);
        let live = self.look_at(&deletions).await;
        let context = Context::new(planned, &deletions, &live, &states, Self::CATALOG);
        Ok(hazards::assess(&deletions, &context, &providers::hazards()))
    }

    async fn look_at(&self, deletions: &[Deletion<'_>]) -> LiveState {
        let objects: BTreeSet<_> = (deletions.iter())
            .filter(|deletion| {
                let kind = Self::CATALOG.kind_of(&deletion.claim.object.object());
                kind.is_ok_and(|kind| hazards::needs_look(deletion, kind))
            })
            .map(|deletion| deletion.claim.object.object())
            .collect();
        let mut live = LiveState::default();
        let reads = join_all(objects.iter().map(|object| self.look(object))).await;
        for (object, read) in objects.iter().zip(reads) {
            match read {
                Ok((row, gaps)) => {
                    live.rows.insert(object.clone(), row);
                    live.gaps.extend(gaps);
                }
                Err(fault) => live.gaps.push(unknown(object, &fault)),
            }
        }

        let Ok(providers) = self.providers(Access::View) else { return live };
        let asking = deletions.iter().filter(|deletion| hazards::needs_users(deletion));
        let going: Vec<_> =
            asking.filter_map(|it| live.rows.get(&it.claim.object)?.as_ref()).collect();
        let refusals =
            join_all(going.iter().map(async |row| {
                providers.of(&row.address).map_err(unreachable)?.refusal(row).await
            }));
        for (row, refusal) in going.iter().zip(refusals.await) {
            match refusal {
                Ok(refusal) => live.refusals.extend(refusal.map(|why| (row.address.clone(), why))),
                Err(fault) => live.gaps.push(unknown(&row.address, &fault)),
            }
        }
        live.usages =
            providers.usages(&going.into_iter().map(Row::subject).collect::<Vec<_>>()).await;
        live
    }

    /// The row, and whatever leaves its state in doubt.
    async fn look(&self, object: &Address) -> Result<(Option<Row>, Vec<Gap>), Fault> {
        let providers = self.providers(Access::View).map_err(unreachable)?;
        let provider = providers.of(object).map_err(unreachable)?;
        let row = provider.row(object).await?;
        let is_doubtful = |row: &Row| {
            row.state.tone == Tone::Doubtful
                || row.presences().any(|(_, presence)| presence.live == Live::Unknown)
        };
        if !row.as_ref().is_some_and(is_doubtful) {
            return Ok((row, Vec::new()));
        }
        Ok(provider
            .detail(object)
            .await?
            .map_or((None, Vec::new()), |detail| (Some(detail.row), detail.gaps)))
    }
}

/// The planner can find a holder that a hazard has named already. Its blocker comes last, and
/// says more.
fn keep_one_per_holder(blockers: &mut Vec<Blocker>) {
    let mut seen = BTreeSet::new();
    blockers.reverse();
    blockers.retain(|blocker| {
        let holder = blocker.holder.as_ref().map(|it| it.subject.address.clone());
        holder.is_none_or(|holder| seen.insert((blocker.address.clone(), holder)))
    });
    blockers.reverse();
}

fn unreachable(error: Error) -> Fault {
    Fault::Failed(error.to_string())
}

fn unknown(object: &Address, fault: &Fault) -> Gap {
    let source = App::CATALOG.kind_of(object).map_or("", |kind| kind.source);
    Gap::in_object(source, object, "live", &format!("{object} is unknown"), fault)
}
