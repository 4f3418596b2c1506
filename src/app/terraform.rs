//! Terraform: who owns what, `check`, `prepare`, and what to run after a change.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use futures::future::join_all;

use super::App;
use crate::{
    findings::hazards::{self, Assessment, Looks},
    model::{
        Access, Address, Capability, Choices, Error, Fault, Findings, Gap, Kind, Live, Mapped,
        Mapping, Moment, Owner, Owners, Plan, PlanFragment, Progress, Reuse, Row, Subject, Tone,
        Verb,
    },
    planner,
    providers::terraform::Resources,
    terraform::{self, Planned, hand_over},
};

pub(super) const MAPPING: &Mapping = Resources::MAPPING;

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
            .get_or_init(|| {
                terraform::read_states::<Resources>(&self.settings.states()).map(Arc::new)
            })
            .clone()
    }

    /// The `import` block for an object that no state owns, if there are states and it can be imported.
    pub fn import_block(&self, object: &Subject) -> Option<[String; 4]> {
        let is_unowned = self.has_states() && self.owners().ok()?.of(&object.address).is_empty();
        hand_over::import_block(MAPPING, object, None).filter(|_| is_unowned)
    }

    /// What to tell Terraform after what a run has done so far: commands, blocks and comments.
    pub fn hand_over(progress: &Progress) -> Vec<String> {
        hand_over::after(progress, MAPPING)
    }

    /// What will fail or hurt in a Terraform plan.
    pub async fn check(&self, path: &Path) -> Result<Findings, Error> {
        Ok(self.assess(&terraform::read_plan::<Resources>(path)?).await.findings())
    }

    /// A plan that clears the way for a Terraform plan, and leaves the deleting to Terraform.
    pub async fn plan_preparation(&self, path: &Path, choices: &Choices) -> Result<Plan, Error> {
        let planned = terraform::read_plan::<Resources>(path)?;
        let Assessment { wants, gaps, blockers, notices, mut afterwards, .. } =
            self.assess(&planned).await;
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

        // Terraform's own plan says who owns what it deletes, with or without a state.
        let mut owners = Owners::default();
        let stated = self.owners()?;
        let is_new = |owner: &&Owner| {
            !stated.of(&owner.object).iter().any(|other| other.resource == owner.resource)
        };
        owners.add(planned.deletions().filter(is_new).chain(stated.all()).cloned().collect());
        hand_over::annotate(&mut plan, &owners);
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

    async fn assess(&self, planned: &Planned) -> Assessment {
        let has_hazards = |kind: &Kind| {
            [Capability::Networked, Capability::Held, Capability::LongRunning]
                .iter()
                .any(|it| kind.is(*it))
        };
        let deleted: BTreeSet<_> = planned.deletions().map(|owner| owner.object.clone()).collect();
        let mut objects: BTreeSet<_> = deleted.iter().map(Address::object).collect();
        objects.retain(|object| Self::CATALOG.kind_of(object).is_ok_and(has_hazards));

        let mut looks = Looks::default();
        for (object, look) in
            objects.iter().zip(join_all(objects.iter().map(|object| self.look(object))).await)
        {
            match look {
                Ok((row, gaps)) => {
                    looks.rows.insert(object.clone(), row);
                    looks.gaps.extend(gaps);
                }
                Err(fault) => {
                    let source = Self::CATALOG.kind_of(object).map_or("", |kind| kind.source);
                    looks.gaps.push(Gap::in_object(
                        source,
                        object,
                        "live",
                        &format!("{object} is unknown"),
                        &fault,
                    ));
                }
            }
        }
        let going = looks.rows.values().flatten().filter(|row| deleted.contains(&row.address));
        if let Ok(providers) = self.providers(Access::View) {
            looks.usages = providers.usages(&going.map(Row::subject).collect::<Vec<_>>()).await;
        }
        hazards::assess(planned, &looks, MAPPING, Self::CATALOG)
    }

    /// The row, and whatever leaves its state in doubt.
    async fn look(&self, object: &Address) -> Result<(Option<Row>, Vec<Gap>), Fault> {
        let unreachable = |error: Error| Fault::Failed(error.to_string());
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
