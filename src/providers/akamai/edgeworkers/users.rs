//! Who uses an EdgeWorker or a version: properties, live parents, and a partner's customers.

use futures::{StreamExt, future::join_all, stream};

use super::{
    EdgeWorkers, SIDE_BY_SIDE, SOURCE,
    browse::census,
    client::Client,
    imports::{self, Import},
    kinds::{select, worker_address},
    wire::{Property, Worker},
};
use crate::{
    model::{Address, Fault, Gap, Liveness, Reference, Subject, Usage, Usages, text},
    providers::akamai::properties::{Candidate, Id},
};

/// What every live parent in the account imports.
struct Sweep {
    parents: Vec<(Worker, Vec<Import>)>,
    gaps: Vec<Gap>,
}

pub async fn of(provider: &EdgeWorkers, objects: &[Subject]) -> Usages {
    let ours: Vec<_> =
        objects.iter().filter_map(|object| Some((object, select(&object.address).ok()?))).collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let client = &provider.client;
    // The slow sweep goes first, so that the direct look-ups are as fresh as can be.
    let (sweep, partners) = futures::join!(sweep(provider), client.partner_workers());
    let (sweep, partners) = (&sweep, &partners);
    let usages = ours.into_iter().map(|(object, (id, version))| async move {
        let mut usage = parents(sweep, object, id, version.as_deref());
        let mut candidates = Vec::new();
        if version.is_none() {
            usage.merge(properties(client, object, id, &mut candidates).await);
            usage.merge(customers(client, object, id, partners).await);
        }
        ((object.address.clone(), usage), candidates)
    });
    let (mut usages, candidates): (Usages, Vec<_>) = join_all(usages).await.into_iter().unzip();
    provider.properties.confirm(candidates.concat(), &mut usages).await;
    usages
}

async fn sweep(provider: &EdgeWorkers) -> Sweep {
    let (workers, gaps) = census(&provider.client).await;
    let read = |worker: Worker| async move {
        let imports = match provider.client.standing(worker.id).await {
            Ok(Some(standing)) => imports::of(provider, worker.id, &standing).await,
            Ok(None) => Ok(Vec::new()),
            Err(fault) => Err(fault),
        };
        (worker, imports)
    };
    let mut sweep = Sweep { parents: Vec::new(), gaps };
    for (worker, imports) in
        stream::iter(workers).map(read).buffer_unordered(SIDE_BY_SIDE).collect::<Vec<_>>().await
    {
        match imports {
            Ok(imports) => sweep.parents.push((worker, imports)),
            Err(fault) => sweep.gaps.push(imports::gap(&worker, &fault)),
        }
    }
    sweep
}

fn parents(sweep: &Sweep, object: &Subject, id: u64, version: Option<&str>) -> Usage {
    let is_of_it = |import: &&Import| {
        import.child == id && version.is_none_or(|version| import.may_use(version))
    };
    let references = sweep.parents.iter().flat_map(|(parent, imports)| {
        imports.iter().filter(is_of_it).map(|import| import.reference(parent, object.clone()))
    });
    // What it imports itself has no bearing on who uses it.
    let own = worker_address(id);
    Usage {
        references: references.collect(),
        gaps: sweep.gaps.iter().filter(|gap| gap.about.as_ref() != Some(&own)).cloned().collect(),
        checked: vec![format!(
            "Checked what is imported by {}",
            text::count(sweep.parents.len(), "EdgeWorker")
        )],
        ..Usage::default()
    }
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
