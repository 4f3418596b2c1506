//! Registers Property Manager.

use std::sync::Arc;

use async_trait::async_trait;

use super::{INCLUDES, PROPERTIES, Properties, terraform};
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
    kinds: &[&PROPERTIES, &INCLUDES],
    rules: &[],
    terraform: &terraform::RESOURCES,
    hazards: &[terraform::already_inactive],
};

fn open(account: &Account, _settings: &Settings) -> Opened {
    let account = account.clone();
    Box::new(move |access| Arc::new(account.properties(access)))
}

#[async_trait]
impl Service for Properties {
    async fn checks(&self) -> Vec<Check> {
        vec![self.examine().await]
    }

    async fn account_id(&self) -> Result<Option<String>, Fault> {
        self.account().await
    }
}
