//! The GTM properties that hand out an edge hostname. Akamai's delete does not look for them.

use super::{SOURCE, name_of};
use crate::{
    model::{Address, Fault, Gap, Liveness, Reference, Subject, Usage, Usages, text},
    providers::akamai::gtm::{Gtm, GtmProperty, Role},
};

pub async fn in_gtm(gtm: &Gtm, objects: &[Subject]) -> Usages {
    let ours: Vec<_> = objects.iter().filter_map(|it| Some((it, name_of(&it.address)?))).collect();
    if ours.is_empty() {
        return Usages::new();
    }
    let mut common = Usage::default();
    let mut properties = Vec::new();
    if let Err(fault) = read(gtm, &mut properties, &mut common).await {
        common.gaps.push(Gap::new(SOURCE, "gtm", "What GTM hands out is unknown", &fault));
    }
    let usage = |(object, name): (&Subject, String)| {
        let references = properties.iter().filter_map(|it| reference(it, object, &name)).collect();
        let caveat =
            format!("DNS that is hosted elsewhere was not seen, and may still lead to {name}");
        (object.address.clone(), Usage { references, caveats: vec![caveat], ..common.clone() })
    };
    ours.into_iter().map(usage).collect()
}

async fn read(
    gtm: &Gtm,
    properties: &mut Vec<GtmProperty>,
    usage: &mut Usage,
) -> Result<(), Fault> {
    let domains = gtm.domains().await?;
    for domain in &domains {
        properties.extend(gtm.properties(domain).await?);
        if !gtm.has_propagated(domain).await? {
            let lost = format!("{domain} may still hand out its earlier targets");
            let fault = Fault::Failed("its last change has not yet spread".into());
            usage.gaps.push(Gap::new(SOURCE, format_args!("gtm:{domain}"), &lost, &fault));
        }
    }
    usage.checked.push(format!("the targets of {}", text::count(domains.len(), "GTM domain")));
    Ok(())
}

fn reference(property: &GtmProperty, to: &Subject, name: &str) -> Option<Reference> {
    let via = match property.targets.iter().find(|target| target.host == name)?.role {
        Role::Enabled => "a GTM target",
        Role::Disabled => "a disabled GTM target",
        Role::Backup => "GTM's backup",
        Role::Static => "a static record in GTM",
    };
    let from = Subject::new(Address::new("gtm", [&property.hostname]), &property.hostname);
    Some(Reference { hold: Liveness::Always, from, to: to.clone(), via: via.into() })
}
