//! Which property serves which hostname, and through which edge hostname.

use http::Method;
use serde_json::value::RawValue;

use super::{
    ActivationState, Properties, bucket,
    client::request,
    kinds::Id,
    standing,
    wire::{Entry, HostnameRow, Hostnames, Items, id_in},
};
use crate::{
    lifecycle::absence,
    model::{Fault, Network, ServedName, Subject},
    transport::{Incomplete, Pages, Request},
};

const PAGE_SIZE: usize = 999;
const PAGE_LIMIT: usize = 2_000;

pub type Hostname = ServedName;

/// A hostname that is active on one network.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Served {
    pub hostname: Hostname,
    pub network: Network,
    pub property: Subject,
}

fn plain(name: &str) -> String {
    name.trim_end_matches('.').to_lowercase()
}

impl Hostname {
    fn new(name: &str, edge: Option<&str>) -> Self {
        Self { name: plain(name), edge: edge.map(plain) }
    }

    fn of_version(row: &HostnameRow) -> Self {
        Self::new(&row.cname_from, row.cname_to.as_deref())
    }
}

impl Hostnames<HostnameRow> {
    pub fn sorted(&self) -> Vec<Hostname> {
        let mut all: Vec<_> = self.hostnames.items.iter().map(Hostname::of_version).collect();
        all.sort();
        all
    }
}

fn wildcard_over(name: &str) -> Option<String> {
    name.split_once('.').map(|(_, parent)| format!("*.{parent}"))
}

pub(super) fn served(row: &HostnameRow, property: &Subject) -> Vec<Served> {
    let on = |network| {
        let hostname = Hostname::new(&row.cname_from, row.on(network)?);
        Some(Served { hostname, network, property: property.clone() })
    };
    Network::BOTH.into_iter().filter_map(on).collect()
}

/// What a property's live versions serve; nothing if it does not exist.
pub async fn of_property(api: &Properties, id: Id) -> Result<Vec<Served>, Fault> {
    match absence::ask_twice(|| standing::read(api, id.into()), Option::is_none).await? {
        Some(standing) => live(api, &standing).await,
        None => Ok(Vec::new()),
    }
}

/// Every active hostname in the groups that these credentials can read.
pub async fn all_active(api: &Properties) -> Result<Vec<Served>, Fault> {
    active(api, request(Method::GET, &["hostnames"])).await
}

/// The active hostnames that are set up with that edge hostname.
pub async fn served_through(api: &Properties, edge: &str) -> Result<Vec<Served>, Fault> {
    active(api, request(Method::GET, &["hostnames"]).query("cnameTo", edge)).await
}

/// Who serves one name. On each network an exact match beats a wildcard.
pub async fn serving(api: &Properties, name: &str) -> Result<Vec<Served>, Fault> {
    let (name, mut found) = (plain(name), Vec::<Served>::new());
    for pattern in [Some(name.clone()), wildcard_over(&name)].into_iter().flatten() {
        let mut open = Vec::from(Network::BOTH);
        open.retain(|network| !found.iter().any(|served| served.network == *network));
        if !open.is_empty() {
            let listed =
                active(api, request(Method::GET, &["hostnames"]).query("hostname", &pattern))
                    .await?;
            found.extend(
                listed
                    .into_iter()
                    .filter(|s| s.hostname.name == pattern && open.contains(&s.network)),
            );
        }
    }
    Ok(found)
}

pub(super) async fn live(
    api: &Properties,
    standing: &ActivationState,
) -> Result<Vec<Served>, Fault> {
    let (entry, property) = (&standing.entry, standing.entry.subject());
    if entry.is_bucket() {
        let all = bucket::read(api, entry).await?.into_iter();
        return Ok(all.filter(|served| standing.live(served.network).is_some()).collect());
    }
    let mut all = Vec::new();
    for version in standing.notable_versions() {
        let networks =
            Network::BOTH.into_iter().filter(|network| standing.live(*network) == Some(version));
        if networks.clone().next().is_some() {
            let read = || of_version(api, entry, version);
            for hostname in absence::ask_twice(read, Vec::is_empty).await? {
                let on = |network| Served {
                    hostname: hostname.clone(),
                    network,
                    property: property.clone(),
                };
                all.extend(networks.clone().map(on));
            }
        }
    }
    Ok(all)
}

/// As [`Properties::hostnames_of`], with those of the versions on their way to a network.
pub(super) async fn live_or_coming_hostnames(
    api: &Properties,
    standing: &ActivationState,
) -> Result<Vec<Served>, Fault> {
    let entry = &standing.entry;
    if entry.is_bucket() {
        let mut all = bucket::read(api, entry).await?;
        all.retain(|served| standing.live_or_coming(served.network).next().is_some());
        return Ok(all);
    }
    let mut all = live(api, standing).await?;
    for network in Network::BOTH {
        let mut coming: Vec<_> = standing.live_or_coming(network).collect();
        coming.retain(|version| standing.live(network) != Some(*version));
        for version in coming {
            let served = |hostname| Served { hostname, network, property: entry.subject() };
            all.extend(of_version(api, entry, version).await?.into_iter().map(served));
        }
    }
    all.sort();
    all.dedup();
    Ok(all)
}

pub(super) async fn of_version(
    api: &Properties,
    entry: &Entry,
    version: u64,
) -> Result<Vec<Hostname>, Fault> {
    if entry.is_bucket() {
        return Ok(Vec::new());
    }
    let request = entry.at().get(&["versions", &version.to_string(), "hostnames"]);
    Ok(api.api.get::<Hostnames<HostnameRow>>(request).await?.sorted())
}

async fn active(api: &Properties, request: Request) -> Result<Vec<Served>, Fault> {
    let mut all = Vec::new();
    for row in read_pages(api, request).await?.0 {
        let id = row.property_id.as_ref().and_then(|id| id_in(id, "prp_"));
        let id = id.ok_or_else(|| {
            Fault::Failed(format!("{} is listed without its property", row.cname_from))
        })?;
        all.extend(served(&row, &Subject::new(Id::Property(id).address(), &row.property_name)));
    }
    all.sort();
    all.dedup();
    Ok(all)
}

/// Every row, and each page as it came. The sources disagree on what `offset` counts, so it
/// is taken from the vendor's own link.
pub(super) async fn read_pages(
    api: &Properties,
    request: Request,
) -> Result<(Vec<HostnameRow>, Vec<Vec<u8>>), Fault> {
    let (mut rows, mut pages) = (Vec::new(), Vec::new());
    let (mut offset, mut limit) = (0, PAGE_SIZE);
    let mut tally = Pages::up_to(PAGE_LIMIT);
    loop {
        let reply =
            api.api.raw(request.clone().query("offset", offset).query("limit", limit)).await?;
        let page: Items<HostnameRow> = reply.member("hostnames")?;
        let texts: Items<Box<RawValue>> = reply.member("hostnames")?;
        tally.add(texts.items.iter().map(|text| text.get()), page.total_items);
        pages.push(reply.body.into());
        let is_past_the_end = page.items.is_empty();
        rows.extend(page.items);
        let Some(link) = page.next_link.filter(|link| !link.is_empty() && !is_past_the_end) else {
            tally.check_complete()?;
            return Ok((rows, pages));
        };
        let query = link.split_once('?').unwrap_or_default().1.as_bytes();
        let stated =
            |name| url::form_urlencoded::parse(query).find(|(key, _)| key == name)?.1.parse().ok();
        let next = stated("offset").unwrap_or(rows.len());
        tally.check_progress()?;
        if next <= offset {
            return Err(Incomplete::Repeats.into());
        }
        (offset, limit) = (next, stated("limit").unwrap_or(limit));
    }
}
