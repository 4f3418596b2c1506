//! The steps that delete a Shoot, and dry runs that find what would refuse them.

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::{
    SOURCE, approval,
    client::{self, Client},
    conventions::Refusal,
    kind,
    shoot::{Deletion, Shoot},
    task::{self, Annotate, Task, Work},
};
use crate::{
    model::{Action, Address, Caution, Change, Fault, PlanFragment, Step, Undo, Want},
    transport::Request,
};

const SIDE_BY_SIDE: usize = 16;

pub async fn expand(client: &Client, wants: &[Want]) -> Result<PlanFragment, Fault> {
    let each: Vec<_> = wants.iter().map(|want| expand_one(client, want)).collect();
    let parts: Vec<_> = stream::iter(each).buffered(SIDE_BY_SIDE).try_collect().await?;
    let mut all = PlanFragment::default();
    parts.into_iter().for_each(|part| all.merge(part));
    Ok(all)
}

async fn expand_one(client: &Client, want: &Want) -> Result<PlanFragment, Fault> {
    let address = &want.object.address;
    if !matches!(want.change, Change::Delete | Change::Confirm) {
        return Err(Fault::Failed(format!("{address} can only be deleted")));
    }
    let went = || Fault::Failed(format!("{address} went a moment ago; plan again"));
    let manifest = client.manifest(address).await?.ok_or_else(went)?;
    let shoot: Shoot = manifest.json()?;
    let spec_sha256 = task::spec_sha256(&manifest);
    let mut draft =
        ShootPlan { client, address, shoot: &shoot, spec_sha256, part: PlanFragment::default() };
    let planned = match shoot.deletion() {
        None if want.change == Change::Confirm => draft.confirm().await,
        Some(_) if want.change == Change::Confirm => Ok(()),
        None => draft.delete().await,
        Some(deletion) => draft.follow(&deletion).await,
    };
    let mut part = draft.part;
    if let Err(Obstacle(why)) = planned {
        part.steps.clear();
        part.block(address, format!("{address} cannot be deleted: {why}"));
    }
    Ok(part)
}

/// Whatever keeps a dry run from passing would also stop the run. That includes a server error,
/// which is how Gardener reports a missing cloud profile, seed or binding.
struct Obstacle(String);

impl From<Fault> for Obstacle {
    fn from(fault: Fault) -> Self {
        Self(fault.to_string())
    }
}

struct ShootPlan<'a> {
    client: &'a Client,
    address: &'a Address,
    shoot: &'a Shoot,
    spec_sha256: String,
    part: PlanFragment,
}

impl ShootPlan<'_> {
    async fn delete(&mut self) -> Result<(), Obstacle> {
        let (shoot, address) = (self.shoot, self.address);
        let last = shoot.status.last_operation.as_ref();
        if let Some(last) = last
            .filter(|it| it.kind == "Migrate" || it.kind == "Restore" && it.state != "Succeeded")
        {
            let (kind, state) = (&last.kind, &last.state);
            return Err(Obstacle(format!(
                "cannot mark shoot for deletion during {kind} operation that is in state {state}; \
                 wait until its control plane has moved"
            )));
        }
        let refusal =
            self.rehearse(client::dry_run_deletion(address, &shoot.metadata.uid)?).await?;
        self.notice(&shoot.portrait());
        let needs_second = refusal == Some(Refusal::NeedsSecondPerson);
        self.add(Work::Backup);
        if !shoot.is_confirmed() {
            self.rehearse_annotation(&Annotate::confirmation()).await?;
            self.add(Work::Confirm);
            if needs_second || approval::binds_caller(self.client, shoot).await? {
                self.notice(&format!("will only be confirmed: {}", approval::hand_over(address)));
            }
        } else if needs_second {
            return Err(Obstacle(format!(
                "you confirmed it already; {}",
                approval::hand_over(address)
            )));
        } else {
            let by = shoot.metadata.annotations.confirmed_by.as_deref().unwrap_or("somebody");
            self.notice(&format!("was already confirmed for deletion by {by}"));
        }
        self.add(Work::Delete { confirmed: shoot.is_confirmed() });

        if let Some(last) = last.filter(|last| !last.is_over() && !last.kind.is_empty()) {
            self.notice(&format!("is busy ({last}); its deletion will be queued behind that"));
        }
        if shoot.is_hibernated()
            && shoot.spec.hibernation.as_ref().is_some_and(|it| !it.schedules.is_empty())
        {
            self.notice("sleeps on a schedule, so it may be in daily use");
        }
        self.warn_if_ignored();
        Ok(())
    }

    /// For a deletion that Terraform will send.
    async fn confirm(&mut self) -> Result<(), Obstacle> {
        self.rehearse(client::dry_run_deletion(self.address, &self.shoot.metadata.uid)?).await?;
        if !self.shoot.is_confirmed() {
            self.rehearse_annotation(&Annotate::confirmation()).await?;
            self.add(Work::Backup);
            self.add(Work::Confirm);
            if approval::binds_caller(self.client, self.shoot).await? {
                self.notice(approval::SECOND_PERSON);
            }
        }
        self.warn_if_ignored();
        Ok(())
    }

    async fn follow(&mut self, deletion: &Deletion<'_>) -> Result<(), Obstacle> {
        self.add(Work::Backup);
        if let Deletion::Failed(last) = deletion {
            self.rehearse_annotation(&Annotate::retry()).await?;
            self.add(Work::Retry { generation: self.shoot.metadata.generation });
            self.notice(&format!(
                "is being deleted, and that failed: {}",
                self.shoot.trouble(last)
            ));
            self.warn_if_ignored();
        } else {
            self.notice("is already being deleted; the run only follows that");
        }
        self.add(Work::Follow);
        Ok(())
    }

    async fn rehearse_annotation(&mut self, change: &Annotate) -> Result<(), Obstacle> {
        self.rehearse(client::annotation(self.address, change)?.query("dryRun", "All"))
            .await
            .map(drop)
    }

    /// A dry run. It passes with a refusal that the run itself deals with.
    async fn rehearse(&mut self, request: Request) -> Result<Option<Refusal>, Obstacle> {
        let reply = self.client.read(request).await?;
        let refusal = Refusal::of(&reply);
        if refusal.is_none() && !reply.status.is_success() {
            return Err(Obstacle(format!(
                "Gardener refused a dry run: {}",
                self.client.api.explain(&reply)
            )));
        }
        Ok(refusal)
    }

    fn warn_if_ignored(&mut self) {
        let address = self.address;
        self.part.cautions.extend(self.shoot.is_ignored().then(|| {
            Caution::new(
                format!("warning:{address}:ignored"),
                format!(
                    "{address} has the annotation shoot.gardener.cloud/ignore, so its deletion may never \
                 progress, and cannot be called off"
                ),
            )
        }));
    }

    fn notice(&mut self, predicate: &str) {
        self.part.notices.push(format!("{} {predicate}", self.address));
    }

    /// Each step needs the one before it.
    fn add(&mut self, work: Work) {
        let needs = Vec::from_iter(self.part.steps.last().map(|step| step.id.clone()));
        self.part
            .steps
            .push(Step { needs, ..step(self.shoot, Some(self.spec_sha256.clone()), work) });
    }
}

pub fn step(shoot: &Shoot, spec_sha256: Option<String>, work: Work) -> Step {
    let (action, order, undo) = match work {
        Work::Backup => (Action::Backup, "Back up the manifest of", Undo::Reversible),
        Work::Confirm => (Action::Confirm, "Confirm the deletion of", Undo::Reversible),
        Work::Delete { .. } => (Action::Delete, "Delete", Undo::Permanent),
        Work::Retry { .. } => (Action::Retry, "Retry the deletion of", Undo::Permanent),
        Work::Withdraw(_) => (Action::Cancel, "Take back the confirmation of", Undo::Reversible),
        Work::Follow => (Action::Delete, "Follow the deletion of", Undo::Permanent),
    };
    let changes = !matches!(work, Work::Backup | Work::Follow);
    let summary = format!("{order} Shoot {} in {}", shoot.metadata.name, shoot.project());
    Step {
        undo,
        production: changes && shoot.is_production(),
        touches: Vec::from_iter(action.writes().then(|| kind::address(shoot))),
        tidy_up: (work == Work::Confirm)
            .then(|| "take back the confirmation, if this run added it".into()),
        operation: json!(Task { uid: shoot.metadata.uid.clone(), spec_sha256, work }),
        ..Step::new(SOURCE, action, kind::address(shoot), summary)
    }
}
