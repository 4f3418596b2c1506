//! A connection to a vendor: its credentials, its pace and the providers that it gives.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;

use super::{Error, Fault, Identity, Pacing, Provider};

/// Who is asking, in rising order of priority. Only `Run` may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Access {
    Background,
    /// A listing that somebody is waiting for.
    Scan,
    View,
    Run,
}

pub struct Connection {
    pub vendor: &'static str,
    pub link: Link,
}

pub enum Link {
    On(Arc<dyn Vendor>),
    /// There are no credentials; the text says how to set them up.
    Off(&'static str),
    /// There are credentials, or something names them, and they cannot be used.
    Broken(Error),
}

/// One set of credentials.
#[async_trait]
pub trait Vendor: Send + Sync {
    fn name(&self) -> &'static str;

    /// Where the credentials came from, and where they lead.
    fn origin(&self) -> String;

    /// Differs between any two set-ups that may see different objects. It needs no request.
    fn cache_key(&self) -> String {
        self.origin()
    }

    async fn identity(&self) -> Result<Identity, Fault>;

    /// Tries each of its APIs once.
    async fn examine(&self) -> Vec<Check>;

    /// How long the vendor has asked us to stay away.
    fn cool_down(&self) -> Option<Duration>;

    fn pacing(&self) -> Pacing;

    /// The request budgets that have been drawn on.
    fn budgets(&self) -> Vec<Budget> {
        Vec::new()
    }

    /// Whether the vendor is unused so far and its credentials, such as a default kubeconfig, may
    /// be for something unrelated. Overviews, findings and `doctor` skip it until somebody asks for
    /// one of its kinds.
    fn is_on_standby(&self) -> bool {
        false
    }

    /// The other accounts that these credentials may act in.
    async fn switch_keys(&self) -> Result<Vec<SwitchKey>, Fault> {
        Ok(Vec::new())
    }

    /// What a login gave, for a background process that could not prompt for it again. It is secret.
    fn login(&self) -> Option<serde_json::Value> {
        None
    }

    fn adopt_login(&self, _login: &serde_json::Value) {}

    fn providers(&self, access: Access) -> Vec<Arc<dyn Provider>>;
}

pub struct SwitchKey {
    pub key: String,
    /// The account's.
    pub name: String,
}

/// How many requests an API with a rate limit may still be sent without waiting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub name: &'static str,
    pub left: u32,
    pub size: u32,
}

/// One line of `doctor`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub source: &'static str,
    /// What may be read, or what is wrong and what to do about it.
    pub result: Result<String, Fault>,
}
