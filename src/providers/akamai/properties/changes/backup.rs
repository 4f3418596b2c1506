//! A property's files in a backup, as the vendor gave them.

use std::{collections::BTreeSet, fmt::Display};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    content::{self, Object},
    number,
};
use crate::{
    lifecycle::{Download, Saved},
    model::{Accepted, Address, Archive, BackupFile, Fault, Network, PerNetwork, VersionId},
    providers::akamai::properties::{
        Hostname, Properties, Served,
        client::Validation,
        hostnames::{self, served},
        standing::ActivationState,
        wire::{Entry, HostnameRow, Hostnames, Items, Tree},
    },
};

const RECORD: &str = "property.json";
const VERSIONS: &str = "versions.json";
const CONTEXT: &str = "context.json";

pub fn rules_name(version: impl Display) -> String {
    format!("version {version} rules.json")
}

fn hostnames_name(version: u64) -> String {
    format!("version {version} hostnames.json")
}

fn page_name(number: usize) -> String {
    format!("hostnames page {number}.json")
}

/// What a restore needs and no single reply holds.
#[derive(Serialize, Deserialize)]
pub struct Context {
    pub live: PerNetwork<Option<u64>>,
    /// The versions that were saved, oldest first.
    pub versions: Vec<u64>,
}

fn file(entry: &Entry, name: &str, content: impl Into<Vec<u8>>) -> BackupFile {
    BackupFile { object: entry.id.address(), name: name.into(), content: content.into() }
}

pub async fn records(
    api: &Properties,
    standing: &ActivationState,
    kept: &[VersionId],
) -> Result<Vec<BackupFile>, Fault> {
    let entry = &standing.entry;
    let mut files = Vec::new();
    for (name, path, member) in [
        (RECORD, [].as_slice(), "properties"),
        (VERSIONS, &["versions"], "versions"),
        ("activations.json", &["activations"], "activations"),
    ] {
        let reply = api.api.raw(entry.at().get(path)).await?;
        // A restore needs these lists and only `activations` can truly be empty, so any other empty
        // reply is wrong.
        if reply.member::<Items<Value>>(member)?.items.is_empty() && member != "activations" {
            return Err(Fault::Disputed(format!("the reply to {} is empty", reply.to)));
        }
        files.push(file(entry, name, reply.body));
    }
    if entry.is_bucket() {
        let pages = hostnames::read_pages(api, entry.at().get(&["hostnames"])).await?.1;
        let page = |(page, n)| file(entry, &page_name(n), page);
        files.extend(pages.into_iter().zip(1..).map(page));
    }
    let context = Context {
        live: PerNetwork::from_fn(|network| standing.live(network)),
        versions: kept.iter().map(number).collect::<Result<_, _>>()?,
    };
    files.push(file(entry, CONTEXT, json!(context).to_string()));
    Ok(files)
}

pub async fn download(
    api: &Properties,
    entry: &Entry,
    version: u64,
    accepted: &Accepted,
) -> Result<Option<Download>, Fault> {
    let Some(rules) = api.api.find_raw(entry.at().rules(version, Validation::Skip)).await? else {
        return Ok(None);
    };
    let tree: Tree = rules.json()?;
    let mut files = vec![file(entry, &rules_name(version), rules.body)];
    let mut hostnames = None;
    if !entry.is_bucket() {
        match api.api.raw(entry.at().get(&["versions", &version.to_string(), "hostnames"])).await {
            Ok(reply) => {
                hostnames = Some(reply.json::<Hostnames<HostnameRow>>()?.sorted());
                files.push(file(entry, &hostnames_name(version), reply.body));
            }
            Err(fault)
                if accepted.covers(&content::unknown_hostnames(entry, version, &fault).id) => {}
            Err(fault) => {
                return Err(Fault::from(content::unknown_hostnames(entry, version, &fault)));
            }
        }
    }
    Ok(Some(Download { files, digests: content::digests(&tree, hostnames.as_deref()) }))
}

pub fn saved(archive: &Archive, address: &Address) -> Result<Saved<Object>, Fault> {
    let Backup { entry, context, .. } = Backup::read(archive, address)?;
    Ok(Saved {
        snapshot: content::snapshot(ActivationState::as_listed(entry.live_nowhere())),
        versions: context.versions.into_iter().map(VersionId::new).collect(),
        live: PerNetwork::from_fn(|network| context.live[network].map(VersionId::new)),
        namesakes: Vec::new(),
    })
}

/// `None` unless the backup has that property.
pub fn saved_name(archive: &Archive, address: &Address) -> Option<String> {
    Backup::read(archive, address).ok().map(|backup| backup.entry.name)
}

/// One property's part of a backup, read back.
pub struct Backup<'a> {
    archive: &'a Archive,
    object: &'a Address,
    pub entry: Entry,
    pub context: Context,
}

impl<'a> Backup<'a> {
    pub fn read(archive: &'a Archive, object: &'a Address) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Record {
            properties: Items<Entry>,
        }
        let entry = archive.json::<Record>(object, RECORD)?.properties.items.pop();
        let entry = entry.ok_or_else(|| {
            Fault::Damaged(format!("the backup's {RECORD} for {object} is empty"))
        })?;
        Ok(Self { archive, object, entry, context: archive.json(object, CONTEXT)? })
    }

    pub fn tree(&self, version: u64) -> Result<Tree, Fault> {
        self.archive.json(self.object, &rules_name(version))
    }

    /// False for a property with a hostname bucket, or if the operator accepted that they were
    /// unreadable.
    pub fn has_hostnames(&self, version: u64) -> bool {
        self.archive.find(self.object, &hostnames_name(version)).is_some()
    }

    pub fn hostnames(&self, version: u64) -> Result<Vec<Hostname>, Fault> {
        if !self.has_hostnames(version) {
            return Ok(Vec::new());
        }
        Ok(self
            .archive
            .json::<Hostnames<HostnameRow>>(self.object, &hostnames_name(version))?
            .sorted())
    }

    fn bucket_rows(&self) -> Result<Vec<HostnameRow>, Fault> {
        let is_saved = |name: &String| self.archive.find(self.object, name).is_some();
        let mut rows = Vec::new();
        for name in (1..).map(page_name).take_while(is_saved) {
            let page: Hostnames<HostnameRow> = self.archive.json(self.object, &name)?;
            rows.extend(page.hostnames.items);
        }
        Ok(rows)
    }

    pub fn bucket(&self) -> Result<Vec<Served>, Fault> {
        let property = self.entry.subject();
        Ok(self.bucket_rows()?.iter().flat_map(|row| served(row, &property)).collect())
    }

    /// What puts these hostnames back in the bucket, as they were on that network.
    pub fn bucket_additions(
        &self,
        network: Network,
        names: &BTreeSet<String>,
    ) -> Result<Vec<Value>, Fault> {
        let mut rows = self.bucket_rows()?;
        rows.retain(|row| {
            row.on(network).is_some() && names.contains(&row.cname_from.to_lowercase())
        });
        let addition = |row: &HostnameRow| {
            row.addition(network).ok_or_else(|| {
                let name = &row.cname_from;
                Fault::Damaged(format!(
                    "the backup lacks the edge hostname or certificate type of {name}"
                ))
            })
        };
        rows.iter().map(addition).collect()
    }

    /// Without what the vendor only reports.
    pub fn hostnames_to_put(&self, version: u64) -> Result<Value, Fault> {
        let saved: Hostnames<Map<String, Value>> =
            self.archive.json(self.object, &hostnames_name(version))?;
        let mut rows = saved.hostnames.items;
        for row in &mut rows {
            row.retain(|name, _| name != "certStatus");
        }
        Ok(json!(rows))
    }

    /// The request that makes an empty property like it.
    pub fn creation(&self) -> Result<Value, Fault> {
        let versions: Value = self.archive.json(self.object, VERSIONS)?;
        let product = versions.pointer("/versions/items/0/productId").and_then(Value::as_str);
        let product = product.ok_or_else(|| {
            Fault::Damaged(format!("the backup names no product for {}", self.object))
        })?;
        let mut body = json!({"propertyName": self.entry.name, "productId": product});
        if self.entry.is_bucket() {
            body["useHostnameBucket"] = true.into();
        }
        Ok(body)
    }
}
