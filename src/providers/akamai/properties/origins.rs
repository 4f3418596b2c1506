//! Which live properties and includes fetch from which origin, and which properties serve names
//! that they do not list.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join_all};

use super::{
    INCLUDES, Id, PROPERTIES, Properties, SOURCE, Served, cache, listing, search,
    wire::{Entry, Hit, Phase},
};
use crate::model::{Fault, Gap, Liveness, Network, Reference, Subject};

/// Up to this many live trees are read in place of a search, which sees only one spelling of a name.
const FEW_TREES: usize = 20;

/// A version that is live on a network, or on its way there.
#[derive(Clone)]
struct Release {
    id: Id,
    holder: Subject,
    version: u64,
    network: Network,
    /// Whether it has gone live, so that its tree can no longer change.
    has_landed: bool,
}

pub struct Origin {
    pub hostname: String,
    release: Release,
}

impl Origin {
    pub fn reference(&self, to: &Subject) -> Reference {
        Reference {
            hold: Liveness::on(self.release.network),
            from: self.release.holder.clone(),
            to: to.clone(),
            via: via(&self.hostname, self.release.version),
        }
    }
}

pub fn via(hostname: &str, version: u64) -> String {
    format!("origin {hostname} in version {version}")
}

fn releases(hit: &Hit) -> impl Iterator<Item = Release> {
    Network::BOTH.into_iter().filter_map(|network| {
        let has_landed = hit.status(network) == "ACTIVE";
        let release = Release {
            id: hit.id,
            holder: Subject::new(hit.id.address(), &hit.property_name),
            version: hit.version()?,
            network,
            has_landed,
        };
        (has_landed || Phase::of(hit.status(network)).is_open()).then_some(release)
    })
}

/// Whether it can stand between the quotes of a JSONPath, and means one host.
fn is_searchable(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// The origins in use: at least those with these names, where `*.NAME` is any beneath it.
pub async fn among(api: &Properties, names: &BTreeSet<String>) -> (Vec<Origin>, Vec<Gap>) {
    let (releases, mut gaps) = match searched_releases(api, names).await {
        Ok(releases) => (releases, Vec::new()),
        Err(_) => listed_releases(api).await,
    };
    let trees = join_all(releases.iter().map(async |release| match release.has_landed {
        true => cache::live_contents(api, release.id.into(), release.version).await,
        false => cache::draft_contents(api, release.id.into(), release.version).await,
    }));
    let mut origins = Vec::new();
    for (release, tree) in releases.iter().zip(trees.await) {
        match tree {
            Ok(contents) => {
                origins.extend(contents.origins.iter().map(|hostname| Origin {
                    hostname: hostname.clone(),
                    release: release.clone(),
                }))
            }
            Err(fault) => {
                let holder = &release.holder;
                let lost = format!("The origins of {holder} are unknown");
                gaps.push(Gap::in_object(SOURCE, &holder.address, "rules", &lost, &fault));
            }
        }
    }
    (origins, gaps)
}

async fn searched_releases(
    api: &Properties,
    names: &BTreeSet<String>,
) -> Result<Vec<Release>, Fault> {
    // `$.name` matches every rule tree, so an empty result means that bulk search is not
    // working.
    let everything = search::matching(api, "$.name").await?;
    if everything.is_empty() {
        return Err(Fault::Failed("bulk search found no rule tree at all".into()));
    }
    if everything.len() <= FEW_TREES + names.len() || !names.iter().all(|it| is_searchable(it)) {
        return Ok(everything.iter().flat_map(releases).collect());
    }
    let searches = names.iter().map(async |name| {
        search::matching(api, &format!("$..behaviors[?(@.options.hostname == '{name}')]")).await
    });
    Ok(try_join_all(searches).await?.iter().flatten().flat_map(releases).collect())
}

async fn listed_releases(api: &Properties) -> (Vec<Release>, Vec<Gap>) {
    let listing = listing::read(api, &[&PROPERTIES, &INCLUDES]).await;
    if listing.entries.is_empty() && !listing.gaps.is_empty() && api.is_absent().await {
        return (Vec::new(), Vec::new());
    }
    let mut releases = Vec::new();
    for entry in &listing.entries {
        releases.extend(Network::BOTH.into_iter().filter_map(|network| {
            let version = entry.listed_on(network)?;
            let holder = entry.subject();
            Some(Release { id: entry.id, holder, version, network, has_landed: true })
        }));
    }
    (releases, listing.gaps)
}

/// The edge hostnames of the properties that serve unlisted names on production.
pub(super) async fn catch_alls(
    api: &Properties,
    entries: &[Entry],
    served: &[Served],
) -> Result<Vec<String>, Fault> {
    let searches = async {
        let search = search::matching(api, "$..behaviors[?(@.name == 'instantConfig')]");
        futures::try_join!(search::matching(api, "$.name"), search)
    };
    // Whatever bulk search does not cover is read.
    let (covered, hits) =
        if entries.is_empty() { <_>::default() } else { searches.await.unwrap_or_default() };
    let ids = |hits: &[Hit]| hits.iter().map(|hit| hit.id).collect::<BTreeSet<_>>();
    let (covered, hits) = (ids(&covered), ids(&hits));
    let mut reads = Vec::new();
    for entry in entries.iter().filter(|it| hits.contains(&it.id) || !covered.contains(&it.id)) {
        reads.extend(entry.listed_on(Network::Production).map(|version| async move {
            let contents = cache::live_contents(api, entry.at(), version).await?;
            Ok::<_, Fault>(contents.serves_unlisted.then(|| entry.id.address()))
        }));
    }
    let open: BTreeSet<_> = try_join_all(reads).await?.into_iter().flatten().collect();
    let is_open =
        |it: &&Served| it.network == Network::Production && open.contains(&it.property.address);
    Ok(served.iter().filter(is_open).filter_map(|it| it.hostname.edge.clone()).collect())
}

/// Whether its version on production serves any name that is aimed at its edge hostnames.
pub async fn serves_unlisted(api: &Properties, id: Id) -> Result<bool, Fault> {
    let entry = api.entry(id.into()).await?;
    match entry.and_then(|entry| entry.listed_on(Network::Production)) {
        Some(version) => Ok(cache::live_contents(api, id.into(), version).await?.serves_unlisted),
        None => Ok(false),
    }
}
