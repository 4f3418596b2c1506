//! EdgeWorkers in Terraform.

use super::kinds::{select, worker_address};
use crate::{
    model::{Address, Subject},
    providers::akamai::{
        terraform::{TYPE_PREFIXES, activation, activation_type, number, version},
        wire_name,
    },
    terraform::{Attributes, Claim, Loss, ResourceType, Resources, Unclaimed},
};

const WORKER: &str = "akamai_edgeworker";
const ACTIVATION: &str = "akamai_edgeworkers_activation";

pub const RESOURCES: Resources = Resources {
    type_prefixes: TYPE_PREFIXES,
    attributes: &["id", "edgeworker_id", "network", "version"],
    types: &[
        ResourceType::new(WORKER, "edgeworker", Loss::WhileInUse, |it| {
            Ok(Claim { expects: version(it), ..Claim::whole(worker(it)?) })
        })
        .described(|it| it.named()),
        activation_type(ACTIVATION, |it| activation(it, &worker(it)?)),
    ],
    import,
};

fn worker(it: Attributes<'_>) -> Result<Address, Unclaimed> {
    number(it, "edgeworker_id", "").map(worker_address)
}

fn import(Subject { address, .. }: &Subject) -> Option<(&'static str, String)> {
    let (id, None) = select(&address.object()).ok()? else { return None };
    Some(match address.as_activation() {
        None => (WORKER, id.to_string()),
        Some((_, network)) => (ACTIVATION, format!("{id}:{}", wire_name(network))),
    })
}
