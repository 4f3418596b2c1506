//! Hostnames as a kind, and what retiring some of them asks of the properties that list them.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    ActivationState, Properties, SOURCE, Served, bucket, hostnames, kinds::Id, search, standing,
    wire::Hit,
};
use crate::model::{
    Blocker, Cell, Change, Detail, Fault, Field, Found, Gap, Kept, Liveness, Network, Reference,
    Retirement, Row, Sink, State, Subject, Tone, Want, text,
};

/// One hostname, from its rows on each network.
fn row(served: &[Served]) -> Option<Row> {
    let Subject { address, name } = Subject::hostname(&served.first()?.hostname.name);
    let list = |part: fn(&Served) -> Option<&str>| {
        Cell::text(text::list(served.iter().filter_map(part).collect::<BTreeSet<_>>()))
    };
    let cells = [
        list(|it| Some(it.property.name.as_str())),
        list(|it| it.hostname.edge.as_deref()),
        list(|it| Some(it.network.name())),
    ];
    let state = State::new("active", Tone::Good);
    Some(Row { address, name: name.into(), state, networks: None, cells: cells.into() })
}

fn listing(served: &Served) -> Reference {
    Reference {
        hold: Liveness::on(served.network),
        from: served.property.clone(),
        to: Subject::hostname(&served.hostname.name),
        via: "hostname list".into(),
    }
}

pub(super) async fn scan(api: &Properties, sink: Sink<'_, Found>) {
    match hostnames::all_active(api).await {
        Ok(active) => {
            let same = active.chunk_by(|a, b| a.hostname.name == b.hostname.name);
            sink(Found::Rows(same.filter_map(row).collect()));
        }
        Err(fault) => {
            sink(Found::Gap(Gap::new(SOURCE, "hostnames", "Hostnames are unknown", &fault)));
        }
    }
}

pub(super) async fn detail(api: &Properties, name: &str) -> Result<Option<Detail>, Fault> {
    let mut served = hostnames::serving(api, name).await?;
    served.retain(|it| it.hostname.name == name);
    let Some(row) = row(&served) else { return Ok(None) };
    let labels = ["Property", "Edge hostname", "Live on"].into_iter();
    let fields = labels.zip(&row.cells).map(|(label, cell)| Field::new(label, cell.clone()));
    let uses = served.iter().map(|it| Reference {
        from: row.subject(),
        to: it.property.clone(),
        ..listing(it)
    });
    Ok(Some(Detail {
        fields: fields.collect(),
        uses: uses.collect(),
        ..Detail::bare(row.clone(), Vec::new())
    }))
}

pub(super) async fn retire(
    api: &Properties,
    names: &BTreeSet<String>,
) -> Result<Retirement, Fault> {
    let mut out = Retirement::default();
    let mut holders = BTreeSet::new();
    let mut drafts = BTreeMap::new();
    for name in names {
        let (exact, by_wildcard): (Vec<_>, Vec<_>) = hostnames::serving(api, name)
            .await?
            .into_iter()
            .partition(|it| it.hostname.name == *name);
        let hits = match search::versions_with(api, "hostname", name).await {
            Err(Fault::Denied(_)) => Vec::new(),
            hits => hits?,
        };
        let (coming, dormant): (Vec<_>, Vec<_>) =
            hits.iter().partition(|hit| !hit.live_or_coming_on().is_empty());
        holders.extend(exact.iter().filter_map(|it| Id::of(&it.property.address)));
        holders.extend(coming.iter().map(|hit| hit.id));
        let is_listed = !exact.is_empty() || !coming.is_empty();
        if is_listed {
            drafts.extend(dormant.iter().map(|hit| (hit.id, draft(hit, name))));
        } else if let Some(Served { hostname, property, .. }) = by_wildcard.first() {
            let reason = format!(
                "{name} is served by the wildcard {} on {property}, which serves other names \
                 too; delete its record with `unmoor delete`, or retire the wildcard",
                hostname.name
            );
            out.refusals.push(Blocker::new(&Subject::hostname(name).address, reason));
        } else {
            holders.extend(dormant.iter().map(|hit| hit.id));
        }
    }
    for id in &holders {
        drafts.remove(id);
        if let Some(standing) = standing::read(api, (*id).into()).await? {
            retire_from(api, &standing, names, &mut out).await?;
        }
    }
    out.kept.extend(drafts.into_values());
    Ok(out)
}

async fn retire_from(
    api: &Properties,
    standing: &ActivationState,
    names: &BTreeSet<String>,
    out: &mut Retirement,
) -> Result<(), Fault> {
    let (entry, property) = (&standing.entry, standing.entry.subject());
    let served = hostnames::live_or_coming_hostnames(api, standing).await?;
    let latest = match entry.is_bucket() {
        true => bucket::read(api, entry).await?.into_iter().map(|it| it.hostname).collect(),
        false => hostnames::of_version(api, entry, entry.latest_version).await?,
    };
    let all = served.iter().map(|it| &it.hostname).chain(&latest).map(|it| it.name.clone());
    let (going, others): (BTreeSet<_>, BTreeSet<_>) = all.partition(|it| names.contains(it));
    let want = |change| Want { object: property.clone(), change };
    if going.is_empty() {
        return Ok(());
    }
    if others.is_empty() {
        out.wants.push(want(Change::Delete));
        out.served.extend(going);
        return Ok(());
    }
    for network in Network::BOTH {
        let (leaving, staying): (Vec<_>, Vec<_>) = (served.iter())
            .filter(|it| it.network == network)
            .partition(|it| names.contains(&it.hostname.name));
        out.served.extend(leaving.iter().map(|it| it.hostname.name.clone()));
        // A version cannot be without hostnames.
        if staying.is_empty() && !leaving.is_empty() && !entry.is_bucket() {
            out.wants.push(want(Change::Deactivate(network)));
        } else {
            out.wants.extend(leaving.into_iter().map(|it| want(Change::Detach(listing(it)))));
        }
    }
    let others = text::shorten(&text::list(others), 200);
    out.notices.push(format!("{property} stays, since it also has {others}"));
    Ok(())
}

fn draft(hit: &Hit, name: &str) -> Kept {
    Kept {
        address: hit.id.address(),
        reason: format!("it names {name} only in a version that is not live"),
    }
}
