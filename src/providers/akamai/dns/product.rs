//! Registers Edge DNS.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Dns, RECORDS, Shared, ZONES, findings, terraform};
use crate::{
    config::Settings,
    model::Check,
    providers::{
        Connect, Product,
        akamai::{Account, Opened, Service, properties::HOSTNAMES},
    },
};

pub const PRODUCT: Product = Product {
    connect: Connect::Akamai(open),
    // Property Manager serves hostnames. They are listed here to be shown beside their records.
    kinds: &[&ZONES, &RECORDS, &HOSTNAMES],
    rules: &[findings::DANGLING_RECORD, terraform::TRUNCATED_TXT],
    terraform: &terraform::RESOURCES,
    hazards: &[terraform::cname_race],
};

fn open(account: &Account, settings: &Settings) -> Opened {
    let account = account.clone();
    let shared = Arc::new(Shared::new(settings, &account.endpoint));
    Box::new(move |access| {
        Arc::new(Dns::new(&account.host, &shared, account.properties(access), access))
    })
}

#[async_trait]
impl Service for Dns {
    async fn checks(&self) -> Vec<Check> {
        vec![self.examine().await]
    }
}
