//! Remembers what activated versions refer to, since they can no longer change.

use std::{
    collections::BTreeMap,
    fs::DirBuilder,
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use tokio::sync::OnceCell;

use super::{
    Properties,
    client::{At, Validation},
    kinds::Id,
    rules::Contents,
};
use crate::model::{Access, Fault, text};

/// Changes whenever trees are read differently, so that older answers are not reused.
const EDITION: &str = "rule-trees-1";

type Slot = Arc<OnceCell<Arc<Contents>>>;

pub struct Cache {
    dir: PathBuf,
    endpoint: String,
    /// Readers of one version share a request, but a run never waits on a scan's.
    slots: Mutex<BTreeMap<(Id, u64, Access), Slot>>,
}

impl Cache {
    pub fn new(state_dir: &Path, endpoint: &str) -> Self {
        Self { dir: state_dir.join("cache").join(EDITION), endpoint: endpoint.into(), slots: <_>::default() }
    }

    fn slot(&self, key: (Id, u64, Access)) -> Slot {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }

    fn file(&self, account: &str, id: Id, version: u64) -> PathBuf {
        let owner = text::sha256(format!("{account} {}", self.endpoint).as_bytes());
        self.dir.join(owner).join(format!("{id}-{version}"))
    }
}

/// Covers the file's name too, so that one version's answer cannot pass for another's.
fn checksum(file: &Path, json: &str) -> String {
    text::sha256(format!("{:?}{json}", file.file_name()).as_bytes())
}

/// A damaged file counts as none.
fn load(file: &Path) -> Option<Contents> {
    let saved = std::fs::read_to_string(file).ok()?;
    let (_, json) = saved.split_once('\n').filter(|(sum, json)| *sum == checksum(file, json))?;
    serde_json::from_str(json).ok()
}

fn save(file: &Path, contents: &Contents) -> io::Result<()> {
    let (dir, json) = (file.parent().unwrap_or(file), text::clean_json(&serde_json::to_string(contents)?));
    DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
    let mut new = tempfile::NamedTempFile::new_in(dir)?;
    write!(new, "{}\n{json}", checksum(file, &json))?;
    Ok(new.persist(file).map(drop)?)
}

impl Properties {
    /// What a version that may still be edited refers to.
    pub async fn draft_contents(&self, at: At<'_>, version: u64) -> Result<Arc<Contents>, Fault> {
        Ok(Arc::new(Contents::of(&self.tree(at, version, Validation::Skip).await?.rules)))
    }

    /// What a version that is or was live refers to. Its tree is read once, ever.
    pub async fn live_contents(&self, at: At<'_>, version: u64) -> Result<Arc<Contents>, Fault> {
        let cache = &self.shared.cache;
        let read = async || {
            let account = self.account().await.ok().flatten();
            let file = account.map(|account| cache.file(&account, at.id, version));
            if let Some(saved) = file.as_deref().and_then(load) {
                return Ok(Arc::new(saved));
            }
            let contents = self.draft_contents(at, version).await?;
            // A cache that cannot be written only costs requests.
            file.map(|file| save(&file, &contents));
            Ok(contents)
        };
        cache.slot((at.id, version, self.access)).get_or_try_init(read).await.cloned()
    }

    pub(super) async fn contents(
        &self,
        standing: &super::Standing,
        version: u64,
    ) -> Result<Arc<Contents>, Fault> {
        if standing.was_live(version) {
            self.live_contents(standing.entry.at(), version).await
        } else {
            self.draft_contents(standing.entry.at(), version).await
        }
    }
}
