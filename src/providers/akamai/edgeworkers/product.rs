//! Registers EdgeWorkers.

use std::sync::Arc;

use async_trait::async_trait;

use super::{EDGEWORKERS, EdgeWorkers, Shared, VERSIONS, terraform};
use crate::{
    config::Settings,
    model::{Check, Fault},
    providers::{
        Connect, Product,
        akamai::{Account, Opened, Service},
    },
};

pub const PRODUCT: Product = Product {
    connect: Connect::Akamai(open),
    kinds: &[&EDGEWORKERS, &VERSIONS],
    rules: &[],
    terraform: &terraform::RESOURCES,
    hazards: &[],
};

fn open(account: &Account, settings: &Settings) -> Opened {
    let account = account.clone();
    let shared = Arc::new(Shared::new(settings, &account.endpoint));
    Box::new(move |access| {
        Arc::new(EdgeWorkers::new(&account.host, &shared, account.properties(access), access))
    })
}

#[async_trait]
impl Service for EdgeWorkers {
    async fn checks(&self) -> Vec<Check> {
        vec![self.examine().await]
    }

    async fn account_id(&self) -> Result<Option<String>, Fault> {
        self.account().await
    }
}
