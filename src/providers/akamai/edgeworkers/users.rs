//! Who uses an EdgeWorker, as far as the API can be asked: properties, and a partner's customers.

use futures::future::join_all;

use super::{
    EdgeWorkers, SOURCE,
    client::Client,
    kinds::select,
    wire::{Property, Worker},
};
use crate::{
    model::{Address, Fault, Gap, Liveness, Reference, Subject, Usage, Usages, text},
    providers::akamai::properties::{self, Candidate, Id},
};

pub async fn of(provider: &EdgeWorkers, objects: &[Subject]) -> Usages {
    let ours: Vec<_> = (objects.iter())
        .filter_map(|object| match select(&object.address) {
            Ok((id, None)) => Some((object, id)),
            _ => None,
        })
        .collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let client = &provider.client;
    let partners = &client.partner_workers().await;
    let usages = ours.into_iter().map(|(object, id)| async move {
        let mut candidates = Vec::new();
        let mut usage = properties(client, object, id, &mut candidates).await;
        usage.merge(customers(client, object, id, partners).await);
        ((object.address.clone(), usage), candidates)
    });
    let (mut usages, candidates): (Usages, Vec<_>) = join_all(usages).await.into_iter().unzip();
    properties::users::confirm(&provider.properties, candidates.concat(), &mut usages).await;
    usages
}

fn unknown(object: &Subject, part: &str, fault: &Fault) -> Gap {
    Gap::in_object(
        SOURCE,
        &object.address,
        part,
        &format!("Not all {part} that use {object} are known"),
        fault,
    )
}

async fn properties(
    client: &Client,
    object: &Subject,
    id: u64,
    candidates: &mut Vec<Candidate>,
) -> Usage {
    let listed = match client.properties(id).await {
        Ok(listed) => listed,
        // Nothing can be hurt by removing what is gone.
        Err(_) if matches!(client.worker(id).await, Ok(None)) => return Usage::default(),
        Err(fault) => {
            return Usage { gaps: vec![unknown(object, "properties", &fault)], ..Usage::default() };
        }
    };
    let hidden = match listed.limited_access_to_properties {
        Some(false) => None,
        Some(true) => Some("the API client cannot see every property (limitedAccessToProperties)"),
        None => Some("the reply does not say whether it hides any (no limitedAccessToProperties)"),
    };
    candidates
        .extend(listed.properties.iter().flat_map(|property| candidates_in(property, object)));
    Usage {
        gaps: hidden
            .iter()
            .map(|why| unknown(object, "properties", &Fault::Denied((*why).into())))
            .collect(),
        checked: vec![format!(
            "Akamai lists {} for it",
            text::count(listed.properties.len(), "property")
        )],
        ..Usage::default()
    }
}

/// The reply does not promise that these very versions hold the reference.
fn candidates_in(property: &Property, to: &Subject) -> Vec<Candidate> {
    let address = Id::Property(property.property_id).address();
    let mut versions = vec![
        (Liveness::Staging, property.staging_version),
        (Liveness::Production, property.production_version),
    ];
    versions.retain(|(_, version)| version.is_some());
    if versions.is_empty() {
        versions.push((Liveness::Dormant, property.latest_version));
    }
    let candidate = |(hold, version)| Candidate {
        hold,
        property: Subject::new(address.clone(), &property.property_name),
        to: to.clone(),
        version,
        is_exact: false,
    };
    versions.into_iter().map(candidate).collect()
}

/// A partner's EdgeWorker can serve other accounts, whose properties no list here shows.
async fn customers(
    client: &Client,
    object: &Subject,
    id: u64,
    partners: &Result<Vec<Worker>, Fault>,
) -> Usage {
    let customers = match partners {
        Ok(partners) if partners.iter().any(|partner| partner.id == id) => {
            client.customers(id).await
        }
        Ok(_) => Ok(Vec::new()),
        Err(fault) => Err(fault.clone()),
    };
    let reference = |name: String| Reference {
        hold: Liveness::Always,
        from: Subject::new(
            Address::new("customer", [if name.is_empty() { "unnamed" } else { &name }]),
            name,
        ),
        to: object.clone(),
        via: "another account".into(),
    };
    match customers {
        Ok(customers) => Usage {
            references: customers.into_iter().map(|c| reference(c.customer_name)).collect(),
            ..Usage::default()
        },
        Err(fault) => {
            Usage { gaps: vec![unknown(object, "customers", &fault)], ..Usage::default() }
        }
    }
}
