//! The backup step. It is done only when it holds every version that the plan saw, as the plan
//! saw it.

use futures::future::try_join_all;

use super::{Digests, Download, Fingerprint, Resource, Retention, Snapshot, StepView};
use crate::model::{Fault, Observation, VersionId};

/// Versions are saved a few at a time, which bounds the memory that a thousand of them take.
const BATCH: usize = 64;

pub async fn observe<R: Resource>(
    view: &StepView<'_, R>,
    keeps: Option<Fingerprint>,
) -> Result<Observation, Fault> {
    let saved = &view.context.saved;
    let is_saved = |version: &VersionId| saved.contains(&R::version_file(version));
    let is_whole = |keeps: &Fingerprint| keeps.0.iter().all(|print| is_saved(&print.version));
    if !saved.is_empty() && keeps.as_ref().is_some_and(is_whole) {
        return Ok(Observation::backed_up(view.context));
    }
    let Some(snapshot) = view.read().await? else {
        return Ok(Observation::done("it is already gone"));
    };
    let keeps = match keeps {
        Some(keeps) => keeps,
        None => all_worth_keeping(view, &snapshot).await?,
    };

    let mut files = Vec::new();
    if saved.is_empty() {
        let kept: Vec<_> = keeps.0.iter().map(|print| print.version.clone()).collect();
        files = view.resource.back_up(&snapshot, &kept).await?;
    }
    let unsaved: Vec<_> = keeps.0.iter().filter(|print| !is_saved(&print.version)).collect();
    for batch in unsaved.chunks(BATCH) {
        let downloads: Vec<_> = batch
            .iter()
            .map(|print| download(view, &snapshot, &print.version, &print.digests))
            .collect();
        for (print, download) in batch.iter().zip(try_join_all(downloads).await?) {
            match download {
                Some(download) if download.digests.differ_from(&print.digests) => {
                    return Ok(view.saved_by(&snapshot, &print.version, None).await);
                }
                Some(download) => files.extend(download.files),
                None => {}
            }
        }
        if !files.is_empty() {
            break;
        }
    }
    Ok(if files.is_empty() {
        Observation::backed_up(view.context)
    } else {
        Observation::Save(files)
    })
}

async fn all_worth_keeping<R: Resource>(
    view: &StepView<'_, R>,
    snapshot: &Snapshot<R::Object>,
) -> Result<Fingerprint, Fault> {
    let mut versions = view.resource.versions(snapshot).await?;
    versions.retain(|version| version.retention != Retention::Never);
    Ok(Fingerprint::of_names(versions.into_iter().map(|version| version.id)))
}

/// Downloads a version, and tries once more if it is missing or differs from the plan. `None` if
/// the list of versions confirms that it has been deleted.
async fn download<R: Resource>(
    view: &StepView<'_, R>,
    snapshot: &Snapshot<R::Object>,
    version: &VersionId,
    expected: &Digests,
) -> Result<Option<Download>, Fault> {
    let resource = view.resource;
    let first = resource.download(snapshot, version, view.context).await?;
    if first.as_ref().is_some_and(|download| !download.digests.differ_from(expected)) {
        return Ok(first);
    }
    let second = resource.download(snapshot, version, view.context).await?;
    if second.is_none() && resource.versions(snapshot).await?.iter().any(|it| it.id == *version) {
        return Err(Fault::Disputed(format!(
            "version {version} of {} is listed, but cannot be downloaded",
            view.address()
        )));
    }
    Ok(second)
}
