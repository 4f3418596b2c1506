//! What an object holds, as digests that a plan can keep without keeping a secret.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Resource, Snapshot, Version};
use crate::model::{Fault, VersionId, text};

/// The same, in whatever order the members come.
pub fn digest(mut value: Value) -> String {
    value.sort_all_objects();
    text::sha256(value.to_string().as_bytes())
}

/// A digest for each part of one version, by the provider's name for the part.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digests(pub BTreeMap<String, String>);

impl Digests {
    pub fn with(mut self, part: &str, digest: impl Into<Option<String>>) -> Self {
        self.0.extend(digest.into().map(|digest| (part.to_owned(), digest)));
        self
    }

    /// A part that only one of them knows is no difference.
    pub fn differ_from(&self, other: &Self) -> bool {
        self.0.iter().any(|(part, ours)| other.0.get(part).is_some_and(|theirs| theirs != ours))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VersionPrint {
    pub version: VersionId,
    #[serde(default, skip_serializing_if = "Digests::is_empty")]
    pub digests: Digests,
    /// Whether it could still be saved over, so that its content must be checked again.
    #[serde(default)]
    pub editable: bool,
}

/// The versions that a backup keeps, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprint(pub Vec<VersionPrint>);

impl Fingerprint {
    /// Only which versions there are.
    pub fn of_names(versions: impl IntoIterator<Item = VersionId>) -> Self {
        let print =
            |version| VersionPrint { version, digests: Digests::default(), editable: false };
        Self(versions.into_iter().map(print).collect())
    }

    /// Versions that were drafts, with what is known of each.
    pub fn with_drafts(mut self, drafts: impl IntoIterator<Item = (VersionId, Digests)>) -> Self {
        for (version, digests) in drafts {
            if let Some(print) = self.0.iter_mut().find(|print| print.version == version) {
                *print = VersionPrint { version, digests, editable: true };
            }
        }
        self
    }

    pub(super) async fn read<R: Resource>(
        resource: &R,
        snapshot: &Snapshot<R::Object>,
        versions: &[Version],
    ) -> Result<Self, Fault> {
        let prints = versions.iter().map(|version| async move {
            let digests = resource.digests(snapshot, version).await?;
            Ok(VersionPrint { version: version.id.clone(), digests, editable: version.is_editable })
        });
        try_join_all(Vec::from_iter(prints)).await.map(Self)
    }

    pub fn digests(&self, version: &VersionId) -> Option<&Digests> {
        self.print(version).map(|print| &print.digests)
    }

    fn print(&self, version: &VersionId) -> Option<&VersionPrint> {
        self.0.iter().find(|print| print.version == *version)
    }

    /// The first of these versions that is new, or whose content is not what it was.
    pub(super) async fn new_work<'v, R: Resource>(
        &self,
        resource: &R,
        snapshot: &Snapshot<R::Object>,
        versions: &'v [Version],
    ) -> Result<Option<&'v Version>, Fault> {
        if let Some(new) = versions.iter().find(|version| self.print(&version.id).is_none()) {
            return Ok(Some(new));
        }
        for version in versions {
            if let Some(print) = self.print(&version.id).filter(|print| print.editable)
                && resource.digests(snapshot, version).await?.differ_from(&print.digests)
            {
                return Ok(Some(version));
            }
        }
        Ok(None)
    }
}
