//! Global Traffic Management, which is only read: where its names send visitors.

mod wire;

use futures::future::try_join_all;
use tokio::sync::OnceCell;

use self::wire::{Domain, Items, Status};
use crate::{
    model::Fault,
    transport::{Api, Request},
};

/// A name that GTM answers for. Names are in lower case, without a final dot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GtmProperty {
    pub hostname: String,
    pub domain: String,
    pub targets: Vec<Target>,
}

/// A hostname or an IP address that a GTM property may hand out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub host: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Enabled,
    /// It gets no traffic now, and keeps its reference.
    Disabled,
    /// Handed out when every target is down.
    Backup,
    /// Named in a static record.
    Static,
}

/// It remembers the list of domains, so it is made for one question and then dropped.
pub struct Gtm {
    api: Api,
    domains: OnceCell<Result<Vec<String>, Fault>>,
}

fn get(segments: &[&str]) -> Request {
    Request::get("/config-gtm/v1", segments)
        .header("accept", "application/vnd.config-gtm.v1.6+json")
}

fn plain(name: &str) -> String {
    name.trim_end_matches('.').to_lowercase()
}

impl Gtm {
    pub fn new(api: Api) -> Self {
        Self { api, domains: OnceCell::new() }
    }

    pub async fn domains(&self) -> Result<Vec<String>, Fault> {
        let read = async || {
            let listed: Items<Domain> = self.api.get(get(&["domains"])).await?;
            Ok(listed.items.iter().map(|domain| plain(&domain.name)).collect())
        };
        self.domains.get_or_init(read).await.clone()
    }

    pub async fn properties(&self, domain: &str) -> Result<Vec<GtmProperty>, Fault> {
        let listed: Items<wire::Property> =
            self.api.get(get(&["domains", domain, "properties"])).await?;
        Ok(listed.items.iter().map(|property| property.in_domain(domain)).collect())
    }

    /// The properties of every domain.
    pub async fn all(&self) -> Result<Vec<GtmProperty>, Fault> {
        let domains = self.domains().await?;
        Ok(try_join_all(domains.iter().map(|domain| self.properties(domain))).await?.concat())
    }

    /// The property that answers for a name, in the longest domain that the name is under.
    pub async fn answering(&self, hostname: &str) -> Result<Option<GtmProperty>, Fault> {
        let mut domains = self.domains().await?;
        domains.retain(|domain| hostname == domain || hostname.ends_with(&format!(".{domain}")));
        let Some(domain) = domains.iter().max_by_key(|domain| domain.len()) else {
            return Ok(None);
        };
        Ok(self.properties(domain).await?.into_iter().find(|it| it.hostname == hostname))
    }

    /// Until a domain's last change has spread, its earlier targets may still be handed out.
    pub async fn has_propagated(&self, domain: &str) -> Result<bool, Fault> {
        let status: Status = self.api.get(get(&["domains", domain, "status", "current"])).await?;
        Ok(status.propagation_status.as_deref() == Some("COMPLETE"))
    }
}
