//! A property as one read found it, and the content of its versions as far as it was asked for.

use std::{collections::HashMap, sync::Arc};

use tokio::sync::Mutex;

use super::{Snapshot, unlist};
use crate::{
    lifecycle::Digests,
    model::{Address, Fault, Gap},
    providers::akamai::properties::{
        Hostname, Properties, SOURCE,
        client::Validation,
        hostnames,
        rules::Contents,
        standing::ActivationState,
        wire::{Entry, Tree},
    },
};

/// The part of a version's digests that is its rule tree.
pub const RULES: &str = "rules";

pub struct Object {
    pub standing: ActivationState,
    contents: Mutex<HashMap<u64, Arc<Content>>>,
}

pub struct Content {
    pub tree: Tree,
    /// Listing the hostnames of a version that never had any can answer 500.
    pub hostnames: Result<Vec<Hostname>, Fault>,
}

impl Content {
    pub fn mentions(&self) -> impl Iterator<Item = Address> + use<> {
        Contents::of(&self.tree.rules).mentions.into_iter().map(|mention| mention.to)
    }
}

pub fn snapshot(standing: ActivationState) -> Snapshot {
    Snapshot {
        subject: standing.entry.subject(),
        history: standing.history(),
        object: Object { standing, contents: Mutex::default() },
    }
}

impl Object {
    pub fn entry(&self) -> &Entry {
        &self.standing.entry
    }

    pub async fn content(&self, api: &Properties, version: u64) -> Result<Arc<Content>, Fault> {
        if let Some(known) = self.contents.lock().await.get(&version) {
            return Ok(known.clone());
        }
        let (tree, hostnames) = futures::join!(
            api.tree(self.entry().at(), version, Validation::Skip),
            hostnames::of_version(api, self.entry(), version)
        );
        let content = Arc::new(Content { tree: tree?, hostnames });
        self.contents.lock().await.insert(version, content.clone());
        Ok(content)
    }
}

pub fn digests(tree: &Tree, hostnames: Option<&[Hostname]>) -> Digests {
    Digests::default().with(RULES, tree.digest()).with("hostnames", hostnames.map(unlist::digest))
}

pub fn unknown_hostnames(entry: &Entry, version: u64, fault: &Fault) -> Gap {
    let lost = format!(
        "The hostnames of version {version} of {} are unknown, as they can be when it has none",
        entry.subject()
    );
    Gap::in_object(SOURCE, &entry.id.address(), "hostnames", &lost, fault)
}
