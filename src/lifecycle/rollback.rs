//! Plans a return to an earlier version.

use super::{Activatable, ObjectPlan, Wanted};
use crate::model::{Fault, Network, Step, VersionId, text};

/// How many versions a blocker offers.
const OFFERED: usize = 10;

pub async fn plan<R: Activatable>(
    plan: &mut ObjectPlan<'_, R>,
    network: Network,
) -> Result<(), Fault> {
    let history = plan.history();
    let version = match choose(plan, network) {
        Ok(version) => version,
        Err(why) => {
            plan.block(&why);
            return Ok(());
        }
    };
    let mut options = plan.options();
    R::keep_scope(plan.object(), network, &mut options);
    if R::serves(plan.snapshot, network, &version, &options) && history.flight(network).is_none() {
        plan.notice(&format!("already has version {version} live on {network}"));
        return Ok(());
    }
    let remark = plan.resource.vet_rollback(plan, network, &version, &mut options).await?;
    let mut summary = format!("Activate {} version {version} on {network}", plan.name());
    summary.extend(history.live(network).map(|live| format!(", in place of {live}")));
    summary.extend(R::scope_remark(&options).into_iter().chain(remark));
    let activates = Some(version.to_string());
    let step = plan.activation(network, Wanted::Existing(version), summary, options);
    plan.add(Step { activates, ..step });
    Ok(())
}

/// The version named, or the one that was live before the one that is live now.
fn choose<R: Activatable>(plan: &ObjectPlan<'_, R>, network: Network) -> Result<VersionId, String> {
    let history = plan.history();
    let known = text::list(plan.versions.iter().rev().take(OFFERED).map(|version| &version.id));
    let named = plan.choices.to_version.as_ref().map(VersionId::new);
    let Some(version) = named.or_else(|| history.previous(network).cloned()) else {
        let why = match history.live(network) {
            Some(_) => "has had no other version live",
            None => "is not live",
        };
        return Err(format!("{why} on {network}; choose a version (--to) from {known}"));
    };
    if !plan.has_version(&version) {
        return Err(format!("has no version {version}; choose one (--to) from {known}"));
    }
    Ok(version)
}
