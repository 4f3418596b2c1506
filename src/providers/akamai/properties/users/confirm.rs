//! Checks the users that another API's reverse look-up has named against their rule trees.

use std::collections::{BTreeMap, HashSet};

use futures::future::join_all;

use super::unread;
use crate::{
    model::{Fault, Liveness, Network, Reference, Subject, Usages},
    providers::akamai::properties::{At, Id, Properties, cache, rules::Contents},
};

/// A property that a reverse look-up names as a user. That version may not hold the reference.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub property: Subject,
    pub to: Subject,
    pub hold: Liveness,
    pub version: Option<u64>,
    /// The look-up speaks of this very version, so a tree with opaque XML cannot refute it.
    pub is_exact: bool,
}

impl Candidate {
    fn unchecked(&self) -> Reference {
        let via = self.version.map_or("a version".into(), |number| format!("version {number}"));
        Reference { hold: self.hold, from: self.property.clone(), to: self.to.clone(), via }
    }
}

/// Adds the candidates to the usages. A live one is dropped only when its tree was read and
/// lacks the reference. Pass all at once, so that each property is asked about once.
pub async fn confirm(api: &Properties, candidates: Vec<Candidate>, usages: &mut Usages) {
    let mut by_property = BTreeMap::<_, Vec<_>>::new();
    for candidate in candidates {
        by_property.entry(candidate.property.address.clone()).or_default().push(candidate);
    }
    let checks: Vec<_> =
        by_property.values().map(|candidates| confirm_one(api, candidates)).collect();
    let checked = join_all(checks).await;
    for (candidates, (references, fault)) in by_property.values().zip(checked) {
        for reference in references {
            usages.entry(reference.to.address.clone()).or_default().references.push(reference);
        }
        // A denial is already reported as a gap, for the group or for the reverse look-up.
        let Some(fault @ Fault::Failed(_)) = fault else { continue };
        for candidate in candidates {
            usages
                .entry(candidate.to.address.clone())
                .or_default()
                .gaps
                .push(unread(&candidate.property, &fault));
        }
    }
}

/// One property's references, and why there may be more.
async fn confirm_one(
    api: &Properties,
    candidates: &[Candidate],
) -> (Vec<Reference>, Option<Fault>) {
    // A name that merely looks like an id is no id.
    let id = candidates.first().map(|first| &first.property).and_then(|property| {
        Id::of(&property.address).filter(|_| property.address.segments() != [&*property.name])
    });
    let Some(id) = id else {
        return (candidates.iter().map(Candidate::unchecked).collect(), None);
    };
    let mut references = Vec::new();
    for candidate in candidates {
        let checked = match candidate.version.filter(|_| candidate.hold != Liveness::Dormant) {
            Some(version) => check(api, id, version, candidate).await.ok(),
            None => None,
        };
        references.extend(checked.unwrap_or_else(|| Some(candidate.unchecked())));
    }
    let is_held_on = |to: &Subject, network| {
        references.iter().any(|r| r.to == *to && r.hold == Liveness::on(network))
    };
    let mut loose: Vec<_> = candidates.iter().map(|candidate| &candidate.to).collect();
    loose.retain(|to| !Network::BOTH.into_iter().all(|network| is_held_on(to, network)));
    let read = add_from_history(api, id, &loose, &mut references).await;
    (references, super::unless_gone(api, id.into(), read).await.err())
}

/// Bulk search misses an old version on its way back, which only the history shows.
async fn add_from_history(
    api: &Properties,
    id: Id,
    objects: &[&Subject],
    references: &mut Vec<Reference>,
) -> Result<(), Fault> {
    let standing = if objects.is_empty() { None } else { super::current(api, id).await? };
    let Some(standing) = standing else { return Ok(()) };
    let latest = [(Liveness::Dormant, standing.entry.latest_version)];
    let read = super::read_holder(api, &standing, &latest, objects).await?.references;
    references
        .retain(|old| old.hold != Liveness::Dormant || !read.iter().any(|new| new.to == old.to));
    for dormant in references
        .iter_mut()
        .filter(|left| left.hold == Liveness::Dormant && objects.contains(&&left.to))
    {
        dormant.via = "an older version".into();
    }
    references.extend(read);
    Ok(())
}

async fn check(
    api: &Properties,
    id: Id,
    version: u64,
    candidate: &Candidate,
) -> Result<Option<Reference>, Fault> {
    let contents = cache::live_contents(api, id.into(), version).await?;
    let found = contents.reference(&candidate.property, version, candidate.hold, &candidate.to);
    if found.is_none() {
        if candidate.is_exact && contents.has_opaque_xml {
            return Ok(Some(candidate.unchecked()));
        }
        check_includes_are_readable(api, &contents).await?;
    }
    Ok(found)
}

/// The look-up may have matched through one of the tree's includes. The account-wide search
/// covers only readable includes, so an unreadable one is an error.
async fn check_includes_are_readable(api: &Properties, contents: &Contents) -> Result<(), Fault> {
    for include in contents.includes().collect::<HashSet<_>>() {
        api.api.raw(At::from(include).get(&[])).await?;
    }
    Ok(())
}
