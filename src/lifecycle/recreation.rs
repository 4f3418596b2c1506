//! The steps that bring a deleted object back from its backup: an empty one, then its versions.

use serde_json::json;

use super::{
    Activatable, Fingerprint, Saved, Snapshot, StepView, Upload, Uploading, Version, absence,
    creation::{self, Candidate},
};
use crate::model::{Action, Address, Fault, Intent, Observation, Outcome, StepId, VersionId, text};

/// The objects of that name that have appeared since the backup.
pub async fn new_namesakes<R: Activatable>(
    resource: &R,
    saved: &Saved<R::Object>,
) -> Result<Vec<Candidate<Address>>, Fault> {
    let is_new =
        |it: &Address| *it != saved.snapshot.subject.address && !saved.namesakes.contains(it);
    let namesakes = resource.namesakes(&saved.snapshot).await?;
    Ok(namesakes.into_iter().filter(is_new).map(Candidate::namesake).collect())
}

pub async fn create<R: Activatable>(
    view: &StepView<'_, R>,
    adopts: Option<&Address>,
) -> Result<Observation, Fault> {
    let old = &view.step.object;
    let outcome = match adopts {
        Some(new) => creation::recreated(old, new),
        None => {
            let saved = R::saved(&view.context.archive, old)?;
            let namesakes = new_namesakes(view.resource, &saved).await?;
            let subject = &saved.snapshot.subject;
            let intent = Intent::plain(format!("create {}", subject.name));
            match creation::observe(subject, &namesakes, view.context.writes(), intent) {
                Observation::Done(outcome) => outcome,
                other => return Ok(other),
            }
        }
    };
    // Record the new object's initial versions, so that a later restore can tell them from
    // somebody's work.
    let (resource, new, options) = (view.resource, outcome.renewed.current(old), view.options);
    let get = || resource.get(new, options);
    let Some(snapshot) = absence::find(new, get, || resource.is_listed(new, options)).await? else {
        return Ok(Observation::Changed(format!("{new} was created, and has been deleted again")));
    };
    let born = Fingerprint::read(resource, &snapshot, &resource.versions(&snapshot).await?).await?;
    Ok(Observation::Done(Outcome { outputs: json!(born), ..outcome }))
}

pub async fn upload<R: Activatable>(
    view: &StepView<'_, R>,
    born: Option<Fingerprint>,
) -> Result<Observation, Fault> {
    let context = view.context;
    let saved = R::saved(&context.archive, &view.step.object)?;
    let Some(now) = view.read().await? else { return Ok(view.changed("was deleted")) };
    let present = view.resource.versions(&now).await?;
    let born = born.or_else(|| context.input(&StepId::new(Action::Create, &view.step.object)));
    let uploading = Uploading {
        archive: &context.archive,
        saved: &saved,
        renewed: &context.renewed,
        now: &now,
        present: &present,
        born: born.as_ref(),
        writes: &Vec::from_iter(context.writes().filter(|it| it.may_have_acted()).cloned()),
    };
    Ok(match next_upload(view.resource, &uploading).await? {
        Upload::Due(intent) => Observation::Ready(intent),
        Upload::Invalid(why) => Observation::Failed(why),
        Upload::Occupied { version } => {
            let by = present.iter().find(|it| it.id == version).and_then(|it| it.by.clone());
            view.saved_by(&now, &version, by).await
        }
        Upload::Present => {
            let mut note = format!("it has {}", text::count(present.len(), "version"));
            for old in &saved.versions {
                if let Some(new) = copy_of::<R>(&saved, &present, old).filter(|new| new != old) {
                    note += &format!("; version {old} is now {new}");
                }
            }
            Observation::done(note)
        }
    })
}

/// The oldest saved version that is not in place.
pub async fn next_upload<R: Activatable>(
    resource: &R,
    uploading: &Uploading<'_, R>,
) -> Result<Upload, Fault> {
    for (position, version) in uploading.saved.versions.iter().enumerate() {
        match resource.compare_upload(uploading, position, version).await? {
            Upload::Present => {}
            other => return Ok(other),
        }
    }
    Ok(Upload::Present)
}

/// What a saved version is called in the new object, once it is there.
pub fn copy_of<R: Activatable>(
    saved: &Saved<R::Object>,
    present: &[Version],
    version: &VersionId,
) -> Option<VersionId> {
    let copy = if R::RENUMBERS {
        present.get(saved.versions.iter().position(|it| it == version)?)
    } else {
        present.iter().find(|it| it.id == *version)
    };
    copy.map(|copy| copy.id.clone())
}

pub async fn uploaded_copy<R: Activatable>(
    view: &StepView<'_, R>,
    snapshot: &Snapshot<R::Object>,
    version: &VersionId,
) -> Result<Option<VersionId>, Fault> {
    if !R::RENUMBERS {
        return Ok(Some(version.clone()));
    }
    let saved = R::saved(&view.context.archive, &view.step.object)?;
    Ok(copy_of::<R>(&saved, &view.resource.versions(snapshot).await?, version))
}
