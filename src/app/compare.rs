//! Compares two versions of an object.

use std::{collections::BTreeMap, time::Duration};

use similar::TextDiff;

use super::App;
use crate::model::{
    Access, Address, ChangedLine, Comparison, Edition, Error, Fault, FileChange, FileText, Network,
    Row, VersionFile, text,
};

const CONTEXT_LINES: usize = 3;
/// After this long on one file the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_secs(1);

impl App {
    /// What one version consists of, with no secret in its text.
    pub async fn files(&self, object: &Address, version: &str) -> Result<Vec<VersionFile>, Error> {
        let files = self.providers(Access::View)?.of(object)?.files(object, version).await;
        files.map_err(|fault| Error::failed(format!("cannot read version {version}: {fault}")))
    }

    /// The chosen versions, old then new. By default, what staging would change in production.
    pub async fn compare(
        &self,
        address: &Address,
        chosen: Option<[String; 2]>,
    ) -> Result<Comparison, Error> {
        let (providers, object) = (self.providers(Access::View)?, address.object());
        let provider = providers.of(&object)?;
        let unreadable = |fault: Fault| Error::failed(format!("cannot read {object}: {fault}"));
        let row = provider
            .row(&object)
            .await
            .map_err(unreadable)?
            .ok_or_else(|| providers.missing(&object))?;
        let versions = provider.versions(&object).await.map_err(unreadable)?;
        let versions: Vec<_> = versions.into_iter().map(|version| edition(&row, version)).collect();

        let [old, new] = match chosen {
            Some(names) => {
                if let Some(name) =
                    names.iter().find(|name| versions.iter().all(|it| it.version != **name))
                {
                    return Err(Error::failed(format!(
                        "{object} has no version {name}; choose another"
                    )));
                }
                names.map(|name| edition(&row, name))
            }
            None => {
                usual_pair(&versions).map(|pair| pair.map(Edition::clone)).ok_or_else(|| {
                    let has = text::count(versions.len(), "version");
                    Error::failed(format!("{} has {has}, so there is nothing to compare", row.name))
                })?
            }
        };
        let (before, after) = futures::try_join!(
            provider.files(&object, &old.version),
            provider.files(&object, &new.version)
        )
        .map_err(unreadable)?;
        let compared = tokio::task::spawn_blocking(move || differences(&before, &after)).await;
        let (changes, unchanged) =
            compared.map_err(|why| Error::failed(format!("cannot compare: {why}")))?;
        Ok(Comparison { versions, old, new, changes, unchanged })
    }
}

fn edition(row: &Row, version: String) -> Edition {
    let serving = row
        .presences()
        .filter(|(_, there)| there.release().is_some_and(|it| it.version == version));
    Edition { live_on: serving.map(|(network, _)| network).collect(), version }
}

/// Production and staging where they differ; else what is live and the latest; else the last two.
fn usual_pair(versions: &[Edition]) -> Option<[&Edition; 2]> {
    let live = |network| versions.iter().find(|edition| edition.live_on.contains(&network));
    let (production, staging, latest) =
        (live(Network::Production), live(Network::Staging), versions.last());
    let pairs = [
        (production, staging),
        (production.or(staging), latest),
        (versions.iter().nth_back(1), latest),
    ];
    pairs.into_iter().filter_map(|(old, new)| Some([old?, new?])).find(|[old, new]| old != new)
}

/// The files that differ, and how many do not.
fn differences(before: &[VersionFile], after: &[VersionFile]) -> (Vec<FileChange>, usize) {
    let mut pairs = BTreeMap::<&str, (Option<&VersionFile>, Option<&VersionFile>)>::new();
    before.iter().for_each(|file| pairs.entry(&file.name).or_default().0 = Some(file));
    after.iter().for_each(|file| pairs.entry(&file.name).or_default().1 = Some(file));
    let differing =
        pairs.iter().filter(|(_, (old, new))| old.map(|it| &it.digest) != new.map(|it| &it.digest));
    let changes: Vec<_> = differing.map(|(name, (old, new))| change(name, *old, *new)).collect();
    let unchanged = pairs.len() - changes.len();
    (changes, unchanged)
}

fn change(name: &str, old: Option<&VersionFile>, new: Option<&VersionFile>) -> FileChange {
    fn text_of(file: Option<&VersionFile>) -> Result<&str, &'static str> {
        match file.map(|file| &file.content) {
            None => Ok(""),
            Some(FileText::Text(text)) => Ok(text),
            Some(FileText::Withheld(why)) => Err(why),
        }
    }
    let fate = match (old, new) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    };
    let (summary, hunks) = match (text_of(old), text_of(new)) {
        (Err(why), _) | (_, Err(why)) => (format!("{fate}; not shown, since {why}"), Vec::new()),
        (Ok(before), Ok(after)) if before == after && !before.is_empty() => {
            ("changed only in values that are masked".into(), Vec::new())
        }
        (Ok(before), Ok(after)) => (fate.into(), hunks(before, after)),
    };
    FileChange { name: name.into(), summary, hunks }
}

fn hunks(before: &str, after: &str) -> Vec<Vec<ChangedLine>> {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(before, after);
    let lines = |group: Vec<_>| {
        let line = |change: similar::Change<&str>| ChangedLine {
            old: change.old_index().map(|index| index + 1),
            new: change.new_index().map(|index| index + 1),
            text: change.value().trim_end_matches(['\r', '\n']).replace('\t', "    "),
        };
        group.iter().flat_map(|operation| diff.iter_changes(operation)).map(line).collect()
    };
    diff.grouped_ops(CONTEXT_LINES).into_iter().map(lines).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_pair_is_never_one_version_twice() {
        let pair = |staging: &str, production: &str, all: &[&str]| {
            let edition = |version: &&str| Edition {
                version: (*version).into(),
                live_on: [(Network::Staging, staging), (Network::Production, production)]
                    .into_iter()
                    .filter_map(|(network, live)| (live == *version).then_some(network))
                    .collect(),
            };
            let versions: Vec<_> = all.iter().map(edition).collect();
            usual_pair(&versions).map(|[old, new]| format!("{} {}", old.version, new.version))
        };
        let all = ["1", "2", "3"];
        assert_eq!(pair("2", "1", &all).unwrap(), "1 2");
        assert_eq!(pair("1", "1", &all).unwrap(), "1 3");
        assert_eq!(pair("1", "", &all).unwrap(), "1 3");
        assert_eq!(pair("3", "3", &all).unwrap(), "2 3");
        assert_eq!(pair("", "", &all).unwrap(), "2 3");
        assert_eq!(pair("1", "1", &["1"]), None);
    }
}
