//! The API's reads.

use http::{Method, StatusCode};
use serde::de::DeserializeOwned;

use super::{
    Properties,
    kinds::Id,
    listing,
    wire::{Activation, Entry, Groups, Items, Place, Tree, Version},
};
use crate::{
    model::{Fault, Kind},
    transport::{Reply, Request},
};

pub fn request(method: Method, path: &[&str]) -> Request {
    Request::new(method, "/papi/v1", path).header("papi-use-prefixes", true)
}

/// How a property or an include is asked for. One that is in several groups needs its place.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub id: Id,
    pub place: Option<&'a Place>,
}

impl From<Id> for At<'_> {
    fn from(id: Id) -> Self {
        Self { id, place: None }
    }
}

impl Entry {
    pub(super) fn at(&self) -> At<'_> {
        At { id: self.id, place: Some(&self.place) }
    }
}

impl Place {
    pub(super) fn narrow(&self, request: Request) -> Request {
        request.query("contractId", &self.contract_id).query("groupId", &self.group_id)
    }
}

impl At<'_> {
    pub(super) fn request(self, method: Method, rest: &[&str]) -> Request {
        let request =
            request(method, &[&[self.id.kind().name, &self.id.to_string()], rest].concat());
        self.place.into_iter().fold(request, |request, place| place.narrow(request))
    }

    pub(super) fn get(self, rest: &[&str]) -> Request {
        self.request(Method::GET, rest)
    }

    pub(super) fn rules(self, version: u64, validation: Validation) -> Request {
        let request = self.get(&["versions", &version.to_string(), "rules"]);
        request.query("validateRules", validation == Validation::Full)
    }
}

/// Validation is slow, and only it gives a tree's errors and warnings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Validation {
    Skip,
    Full,
}

fn items<T: DeserializeOwned>(reply: &Reply, member: &str) -> Result<Vec<T>, Fault> {
    Ok(reply.member::<Items<T>>(member)?.items)
}

impl Properties {
    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        request: Request,
        member: &str,
    ) -> Result<Vec<T>, Fault> {
        items(&self.api.raw(request).await?, member)
    }

    pub(super) async fn groups(&self) -> Result<Groups, Fault> {
        let read = self.api.get(request(Method::GET, &["groups"]));
        let groups =
            self.shared.cache.groups.get((), self.asker.access, self.asker.own(), read).await?;
        self.shared.account.set(self.remember(&groups)).ok();
        Ok(groups)
    }

    /// Whether the host says that it has no such API, which is not the same as refusing it.
    pub(super) async fn is_absent(&self) -> bool {
        matches!(self.api.find::<Groups>(request(Method::GET, &["groups"])).await, Ok(None))
    }

    /// Keeps the groups' names, and gives the account.
    fn remember(&self, groups: &Groups) -> Option<String> {
        if let Ok(mut names) = self.shared.group_names.lock() {
            names.extend(
                groups
                    .groups
                    .items
                    .iter()
                    .map(|group| (group.group_id.clone(), group.group_name.clone())),
            );
        }
        groups.account_id.clone()
    }

    /// Its id, until the groups have been read.
    pub(super) fn group_name(&self, entry: &Entry) -> String {
        let id = &entry.place.group_id;
        self.shared
            .group_names
            .lock()
            .ok()
            .and_then(|names| names.get(id).cloned())
            .unwrap_or_else(|| id.clone())
    }

    /// `None` if these credentials cannot learn it here.
    pub async fn account(&self) -> Result<Option<String>, Fault> {
        let read = async || match self.api.find::<Groups>(request(Method::GET, &["groups"])).await {
            Err(Fault::Denied(_)) => Ok(None),
            groups => Ok(groups?.and_then(|groups| self.remember(&groups))),
        };
        self.shared.account.get_or_try_init(read).await.cloned()
    }

    pub(super) async fn entries(&self, kind: &Kind, place: &Place) -> Result<Vec<Entry>, Fault> {
        self.list(place.narrow(request(Method::GET, &[kind.name])), kind.name).await
    }

    /// `None` if it does not exist. A deleted one may answer 403, so a listing decides.
    pub(super) async fn entry(&self, at: At<'_>) -> Result<Option<Entry>, Fault> {
        let (reply, kind) = (self.api.read(at.get(&[])).await?, at.id.kind());
        let is_it = |entry: &Entry| entry.id == at.id;
        let is_gone = match (reply.status, at.place) {
            (StatusCode::NOT_FOUND, None) => true,
            (StatusCode::NOT_FOUND | StatusCode::FORBIDDEN, Some(place)) => {
                !self.entries(kind, place).await?.iter().any(is_it)
            }
            (StatusCode::FORBIDDEN, None) => {
                let listing = listing::read(self, &[kind]).await;
                listing.gaps.is_empty() && !listing.entries.iter().any(is_it)
            }
            _ => false,
        };
        if is_gone {
            return Ok(None);
        }
        let found = items(&self.api.success(reply)?, kind.name)?.into_iter().find(is_it);
        found.map(Some).ok_or_else(|| {
            Fault::Failed(format!("asked for {}, the API answered without it", at.id))
        })
    }

    /// Newest first.
    pub(super) async fn versions(&self, at: At<'_>) -> Result<Vec<Version>, Fault> {
        let mut versions: Vec<Version> = self.list(at.get(&["versions"]), "versions").await?;
        versions.sort_by_key(|version| std::cmp::Reverse(version.property_version));
        Ok(versions)
    }

    /// Who last edited a version, for a message.
    pub(super) async fn editor(&self, at: At<'_>, version: u64) -> Option<String> {
        let found = self.list::<Version>(at.get(&["versions", &version.to_string()]), "versions");
        found.await.ok()?.pop()?.updated_by_user
    }

    pub(super) async fn tree(
        &self,
        at: At<'_>,
        version: u64,
        validation: Validation,
    ) -> Result<Tree, Fault> {
        self.api.get(at.rules(version, validation)).await
    }

    pub(super) async fn activations(&self, at: At<'_>) -> Result<Vec<Activation>, Fault> {
        self.list(at.get(&["activations"]), "activations").await
    }
}
