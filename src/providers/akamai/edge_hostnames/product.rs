//! Registers the Edge Hostnames API, and its Terraform resource.

use std::sync::Arc;

use async_trait::async_trait;

use super::{EDGE_HOSTNAMES, EdgeHostnames, SOURCE, client, subject};
use crate::{
    config::Settings,
    model::Check,
    providers::{
        Connect, Product,
        akamai::{Account, Opened, Service, terraform::TYPE_PREFIXES},
    },
    terraform::{Claim, Loss, ResourceType, Resources},
    transport::{Api, Pacer},
};

pub const PRODUCT: Product = Product {
    connect: Connect::Akamai(open),
    kinds: &[&EDGE_HOSTNAMES],
    rules: &[],
    terraform: &Resources {
        type_prefixes: TYPE_PREFIXES,
        attributes: &["edge_hostname"],
        types: &[ResourceType::new(
            "akamai_edge_hostname",
            "edge-hostname",
            Loss::WhileInUse,
            |it| Ok(Claim::whole(subject(&it.required("edge_hostname")?.to_lowercase()).address)),
        )],
        // An import needs the contract and the group, which the address lacks.
        import: |_| None,
    },
    hazards: &[],
};

fn open(account: &Account, settings: &Settings) -> Opened {
    let (account, timing) = (account.clone(), settings.timing);
    let pacer = Arc::<Pacer>::default();
    Box::new(move |access| {
        let api = Api::new(account.host.clone(), pacer.clone(), access);
        let properties = account.properties(access);
        Arc::new(EdgeHostnames { api, properties, timing })
    })
}

#[async_trait]
impl Service for EdgeHostnames {
    async fn checks(&self) -> Vec<Check> {
        let result = self.api.probe(client::pending()).await;
        vec![Check { source: SOURCE, result: result.map(|_| "may read edge hostnames".into()) }]
    }
}
