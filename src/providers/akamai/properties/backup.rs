//! Saves a property as the vendor gave it, and reads it back for a restore.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    client::Validation,
    hostnames::Hostname,
    run::Look,
    wire::{Entry, HostnameRow, Hostnames, Items, Tree},
};
use crate::model::{Address, Archive, BackupFile, Fault, Observation, PerNetwork};

const RECORD: &str = "property.json";
const VERSIONS: &str = "versions.json";
const CONTEXT: &str = "context.json";

fn rules_name(version: u64) -> String {
    format!("version {version} rules.json")
}

fn hostnames_name(version: u64) -> String {
    format!("version {version} hostnames.json")
}

/// What a restore needs and no single reply holds.
#[derive(Serialize, Deserialize)]
pub struct Context {
    pub live: PerNetwork<Option<u64>>,
    /// The versions that were saved, oldest first.
    pub versions: Vec<u64>,
}

impl Look<'_> {
    pub async fn back_up(&self) -> Result<Observation, Fault> {
        if self.context.saved.contains(CONTEXT) {
            return Ok(Observation::backed_up(self.context));
        }
        let Some(standing) = self.api.standing(self.at).await? else {
            return Ok(Observation::done("it is already gone"));
        };
        let (at, is_bucket) = (self.at, standing.entry.is_bucket());
        let context = Context {
            live: PerNetwork::from_fn(|n| standing.live(n)),
            versions: standing.notable_versions(),
        };
        let mut reads = vec![
            (RECORD.to_owned(), at.get(&[]), "properties"),
            (VERSIONS.to_owned(), at.get(&["versions"]), "versions"),
            ("activations.json".to_owned(), at.get(&["activations"]), "activations"),
        ];
        for &version in &context.versions {
            reads.push((rules_name(version), at.rules(version, Validation::Skip), "rules"));
            if !is_bucket {
                reads.push((
                    hostnames_name(version),
                    at.get(&["versions", &version.to_string(), "hostnames"]),
                    "hostnames",
                ));
            }
        }
        let file = |name, content| BackupFile { object: self.step.object.clone(), name, content };
        let reads = reads.into_iter().map(|(name, request, member)| async move {
            let reply = self.api.api.raw(request).await?;
            reply.member::<Map<String, Value>>(member)?;
            Ok::<_, Fault>(file(name, reply.body.into()))
        });
        let mut files = futures::future::try_join_all(Vec::from_iter(reads)).await?;
        if is_bucket {
            let pages = self.api.pages(at.get(&["hostnames"])).await?.1;
            files.extend(
                pages
                    .into_iter()
                    .zip(1..)
                    .map(|(page, n)| file(format!("hostnames page {n}.json"), page)),
            );
        }
        files.push(file(CONTEXT.into(), json!(context).to_string().into()));
        Ok(Observation::Save(files))
    }
}

/// A property as a backup has it.
pub struct Saved<'a> {
    archive: &'a Archive,
    object: &'a Address,
    pub entry: Entry,
    pub context: Context,
}

impl<'a> Saved<'a> {
    pub fn read(archive: &'a Archive, object: &'a Address) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Record {
            properties: Items<Entry>,
        }
        let entry = archive.json::<Record>(object, RECORD)?.properties.items.pop();
        let entry = entry
            .ok_or_else(|| Fault::Denied(format!("the backup's {RECORD} for {object} is empty")))?;
        Ok(Self { archive, object, entry, context: archive.json(object, CONTEXT)? })
    }

    pub fn tree(&self, version: u64) -> Result<Tree, Fault> {
        self.archive.json(self.object, &rules_name(version))
    }

    pub fn hostnames(&self, version: u64) -> Result<Vec<Hostname>, Fault> {
        if self.entry.is_bucket() {
            return Ok(Vec::new());
        }
        Ok(self
            .archive
            .json::<Hostnames<HostnameRow>>(self.object, &hostnames_name(version))?
            .sorted())
    }

    /// Without what the vendor only reports.
    pub fn hostnames_to_put(&self, version: u64) -> Result<Value, Fault> {
        let saved: Hostnames<Map<String, Value>> =
            self.archive.json(self.object, &hostnames_name(version))?;
        let mut rows = saved.hostnames.items;
        rows.iter_mut().for_each(|row| row.retain(|name, _| name != "certStatus"));
        Ok(json!(rows))
    }

    /// The request that makes an empty property like it.
    pub fn creation(&self) -> Result<Value, Fault> {
        let versions: Value = self.archive.json(self.object, VERSIONS)?;
        let product = versions.pointer("/versions/items/0/productId").and_then(Value::as_str);
        let product = product.ok_or_else(|| {
            Fault::Denied(format!("the backup names no product for {}", self.object))
        })?;
        let mut body = json!({"propertyName": self.entry.name, "productId": product});
        if self.entry.is_bucket() {
            body["useHostnameBucket"] = true.into();
        }
        Ok(body)
    }

    /// Each saved version with the number that it has in a new property.
    pub fn renumbered(&self) -> impl Iterator<Item = (u64, u64)> + Send {
        self.context.versions.iter().copied().zip(1..)
    }
}
