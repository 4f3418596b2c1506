//! Reads a version's `.tgz`.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Component, Path},
};

use flate2::read::GzDecoder;
use serde::Deserialize;
use serde_json::Value;

use crate::model::as_id;

/// Far above what Akamai accepts, and low enough that a hostile archive cannot stall a scan.
const UNPACKED_LIMIT: u64 = 64 << 20;

/// A child that `bundle.json` asks for.
pub struct Dependency {
    pub id: u64,
    /// Whether it takes whichever version is live, and not a fixed revision.
    pub follows_live: bool,
}

pub fn unpacked(bundle: &[u8]) -> impl Read {
    GzDecoder::new(bundle).take(UNPACKED_LIMIT)
}

/// Whether it unpacks to its end, where gzip checks its own sum.
pub fn is_whole(bundle: &[u8]) -> bool {
    io::copy(&mut unpacked(bundle), &mut io::sink())
        .is_ok_and(|length| (1..UNPACKED_LIMIT).contains(&length))
}

pub fn has_edgekv_tokens(bundle: &[u8]) -> bool {
    let mut archive = tar::Archive::new(unpacked(bundle));
    let mut entries = archive.entries().into_iter().flatten().map_while(Result::ok);
    entries.any(|entry| entry.path().is_ok_and(|path| path.ends_with("edgekv_tokens.js")))
}

pub fn dependencies(bundle: &[u8]) -> io::Result<Vec<Dependency>> {
    #[derive(Deserialize)]
    struct Manifest {
        #[serde(default)]
        dependencies: BTreeMap<String, Wanted>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Wanted {
        edge_worker_id: Value,
        version: Option<String>,
    }
    let dependency = |wanted: Wanted| {
        let id = wanted.edge_worker_id.as_u64().or_else(|| as_id(wanted.edge_worker_id.as_str()?));
        let id = id
            .ok_or_else(|| io::Error::other("bundle.json names a dependency without a valid id"))?;
        Ok(Dependency { id, follows_live: wanted.version.as_deref() == Some("active") })
    };
    for entry in tar::Archive::new(unpacked(bundle)).entries()? {
        let entry = entry?;
        if entry
            .path()?
            .components()
            .filter(|part| *part != Component::CurDir)
            .eq(Path::new("bundle.json").components())
        {
            let manifest: Manifest = serde_json::from_reader(entry)?;
            return manifest.dependencies.into_values().map(dependency).collect();
        }
    }
    Err(io::Error::other("it has no bundle.json"))
}
