//! Registers Cloudlets.

use std::sync::Arc;

use async_trait::async_trait;

use super::{CLOUDLETS, Cloudlets, Limits, terraform};
use crate::{
    config::Settings,
    model::Check,
    providers::{
        Connect, Product,
        akamai::{Account, Opened, Service},
    },
};

pub const PRODUCT: Product = Product {
    connect: Connect::Akamai(open),
    kinds: &[&CLOUDLETS],
    rules: &[],
    terraform: &terraform::RESOURCES,
    hazards: &[],
};

fn open(account: &Account, settings: &Settings) -> Opened {
    let account = account.clone();
    let shared = Arc::new(Limits::new(settings.timing));
    Box::new(move |access| {
        Arc::new(Cloudlets::new(&account.host, &shared, account.properties(access), access))
    })
}

#[async_trait]
impl Service for Cloudlets {
    async fn checks(&self) -> Vec<Check> {
        self.examine().await.into()
    }
}
