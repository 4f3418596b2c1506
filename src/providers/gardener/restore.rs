//! Undoing a run: a confirmation can be taken back, and a deletion cannot.

use super::{
    client::Client,
    plan, run,
    task::{Task, Work},
};
use crate::model::{Blocker, Fault, Past, PlanFragment, Step, Undoing};

pub async fn expand(client: &Client, undoing: &Undoing) -> Result<PlanFragment, Fault> {
    let mut all = PlanFragment::default();
    for Past { step, attempts, .. } in &undoing.steps {
        let (Task { uid, work, .. }, address) = (step.operation()?, &step.object);
        let shoot = client.shoot(address).await?;
        let Some(shoot) = shoot.filter(|it| it.metadata.uid == uid && it.deletion().is_none())
        else {
            let why = "a deleted Shoot cannot come back, nor can its deletion be called off";
            let lost =
                Blocker::new(address, format!("{address}: {why}; the backup has its manifest"));
            if !all.lost.contains(&lost) {
                all.lost.push(lost);
            }
            continue;
        };
        let Some(ours) =
            run::own_confirmation(&shoot, attempts.iter()).filter(|_| work == Work::Confirm)
        else {
            continue;
        };
        all.steps.push(Step {
            undoes: vec![step.id.clone()],
            ..plan::step(&shoot, None, Work::Withdraw(ours))
        });
    }
    Ok(all)
}
