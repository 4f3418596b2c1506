//! Requests to hostnames, from the Reporting API. It knows CP codes and hostnames but no
//! properties, so a property's traffic is that of its hostnames under its CP codes.

use std::{collections::BTreeSet, time::Duration};

use http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;

use super::{ActivationState, Properties, cache, hostnames, kinds::Id, standing, wire::Phase};
use crate::{
    model::{Address, DAY, Fault, Measurement, Network, Reading, Sample, Window, text},
    transport::Request,
};

pub const REPORT_PATH: &str = "/reporting-api/v2/reports/delivery/traffic/current/data";
const RETENTION: Duration = Duration::from_secs(90 * 24 * 60 * 60);
const ROW_LIMIT: usize = 10_000;

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    metadata: Metadata,
    data: Vec<Bucket>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    start: Option<Timestamp>,
    end: Option<Timestamp>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
struct Bucket {
    hostname: String,
    #[serde(rename = "time1day", with = "jiff::fmt::serde::timestamp::second::required")]
    day: Timestamp,
    #[serde(rename = "edgeHitsSum")]
    hits: f64,
}

/// What to look for in the report.
#[derive(Default)]
struct Site {
    cp_codes: BTreeSet<u64>,
    /// One may begin with `*.`.
    hostnames: BTreeSet<String>,
    /// Some of them are served through a wildcard, and Akamai does not say how those are reported.
    has_wildcard: bool,
}

impl Site {
    fn serves(&self, hostname: &str) -> bool {
        let hostname = hostname.to_lowercase();
        let wildcard = hostname.split_once('.').map(|(_, parent)| format!("*.{parent}"));
        self.hostnames.contains(&hostname)
            || wildcard.is_some_and(|it| self.hostnames.contains(&it))
    }
}

fn unknown(why: &str) -> Fault {
    Fault::Failed(why.into())
}

pub(super) async fn of_hostname(
    api: &Properties,
    name: &str,
    window: Window,
) -> Result<Measurement, Fault> {
    let served = hostnames::serving(api, name).await?;
    let Some(served) = served.iter().max_by_key(|served| served.network) else {
        return Err(unknown("no property that can be read serves it, so no report counts it"));
    };
    let standing = standing_by(api, &served.property.address).await?;
    let version = standing.live(served.network).unwrap_or(standing.entry.latest_version);
    let site = Site {
        cp_codes: cp_codes(api, &standing, version, served.network).await?,
        hostnames: [name.to_owned()].into(),
        has_wildcard: served.hostname.name.starts_with("*."),
    };
    measure(api, &site, window).await
}

/// By what it serves on production, or last served there, or else by its latest version.
pub(super) async fn of_property(
    api: &Properties,
    address: &Address,
    window: Window,
) -> Result<Measurement, Fault> {
    let standing = standing_by(api, address).await?;
    let live = standing.live(Network::Production);
    let last = standing.last_finished(Network::Production).map(|last| last.version);
    let version = live.or(last).unwrap_or(standing.entry.latest_version);
    let mut hostnames = BTreeSet::new();
    if standing.entry.is_bucket() {
        let rows = hostnames::read_pages(api, standing.entry.at().get(&["hostnames"])).await?.0;
        hostnames.extend(rows.into_iter().map(|row| row.cname_from.to_lowercase()));
    } else {
        let listed = hostnames::of_version(api, &standing.entry, version).await?;
        hostnames.extend(listed.into_iter().map(|hostname| hostname.name));
    }
    if live.is_none() && !hostnames.is_empty() {
        // A name that has moved on brings its requests to another property.
        for served in hostnames::all_active(api).await? {
            if served.network == Network::Production && served.property.address != *address {
                hostnames.remove(&served.hostname.name);
            }
        }
    }
    if hostnames.is_empty() {
        return Err(unknown("it has no hostname of its own, and reports count by hostname"));
    }
    let site = Site {
        cp_codes: cp_codes(api, &standing, version, Network::Production).await?,
        has_wildcard: hostnames.iter().any(|name| name.starts_with("*.")),
        hostnames,
    };
    measure(api, &site, window).await
}

async fn standing_by(api: &Properties, address: &Address) -> Result<ActivationState, Fault> {
    let standing = standing::read(api, Id::exact(address)?.into()).await?;
    standing.ok_or_else(|| Fault::Failed(format!("{address} does not exist")))
}

/// Those of a version's tree, and of its includes on that network.
async fn cp_codes(
    api: &Properties,
    standing: &ActivationState,
    version: u64,
    network: Network,
) -> Result<BTreeSet<u64>, Fault> {
    let contents = cache::contents_of(api, standing, version).await?;
    let mut codes = contents.cp_codes.clone();
    for include in contents.includes().collect::<BTreeSet<_>>() {
        let Some(entry) = api.entry(include.into()).await? else { continue };
        if let Some(live) = entry.listed_on(network) {
            codes.extend(&cache::live_contents(api, entry.at(), live).await?.cp_codes);
        }
    }
    Ok(codes)
}

/// The codes are always named, since only then is a forbidden one refused and not left out.
async fn measure(api: &Properties, site: &Site, asked: Window) -> Result<Measurement, Fault> {
    if site.cp_codes.is_empty() {
        return Err(unknown("its rules name no CP code, and reports count by CP code"));
    }
    let asked = asked.at_most(RETENTION);
    let codes: Vec<_> = site.cp_codes.iter().map(u64::to_string).collect();
    let body = json!({
        "dimensions": ["hostname", "cpcode", "time1day"],
        "metrics": ["edgeHitsSum"],
        "filters": [{"dimensionName": "cpcode", "operator": "IN_LIST", "expressions": codes}],
        "sortBys": [{"name": "edgeHitsSum", "sortOrder": "DESCENDING"}],
        "limit": ROW_LIMIT,
    });
    let request = Request::new(Method::POST, REPORT_PATH, &[])
        .query("start", asked.since)
        .query("end", asked.until);
    let Report { metadata, data } = api.reports.get(request.json(&body)).await?;
    let window = Window {
        since: metadata.start.unwrap_or(asked.since),
        until: metadata.end.unwrap_or(asked.until),
    };
    let sample = |bucket: &Bucket| Sample {
        at: bucket.day.max(window.since),
        count: bucket.hits.ceil() as u64,
        errors: None,
    };
    let samples = data.iter().filter(|it| site.serves(&it.hostname)).map(sample).collect();
    let is_cut_short = data.len() >= metadata.limit.unwrap_or(ROW_LIMIT).min(ROW_LIMIT);
    let reading = match Reading::seen(samples, DAY) {
        // Quiet days are the first to be cut, so the last of them may be missing.
        _ if is_cut_short
            && !data.iter().any(|it| site.serves(&it.hostname) && it.is_last(window)) =>
        {
            return Err(unknown("the report was cut short; ask about a shorter time"));
        }
        Some(seen) => seen,
        None if site.has_wildcard => {
            return Err(unknown("none is listed, but a wildcard's requests may not be"));
        }
        None => Reading::NoneReported,
    };
    Ok(Measurement { window, reading, unit: "request" })
}

/// When production last went from a version that refers to the object to one that does not.
pub(super) async fn last_departure(
    api: &Properties,
    holder: &Address,
    object: &Address,
    window: Window,
) -> Result<Option<Timestamp>, Fault> {
    let standing = standing_by(api, holder).await?;
    let effective = standing
        .on(Network::Production)
        .filter(|row| matches!(row.phase(), Phase::Finished | Phase::Superseded));
    let effective: Vec<_> = effective.collect();
    for (later, earlier) in effective.iter().zip(effective.iter().skip(1)) {
        let Some(left) = later.update_date.filter(|at| *at >= window.since) else { break };
        if earlier.activates()
            && cache::contents_of(api, &standing, earlier.version).await?.holds(object)
        {
            return Ok(Some(left));
        }
    }
    Ok(None)
}

impl Bucket {
    fn is_last(&self, window: Window) -> bool {
        self.hits > 0.0 && text::elapsed(self.day, window.until) <= DAY
    }
}
