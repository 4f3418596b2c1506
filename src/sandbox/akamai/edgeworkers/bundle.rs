//! Code bundles: gzipped tarballs with a `bundle.json` and a `main.js`.

use std::collections::BTreeMap;
use std::io::{self, Read};

use bytes::Bytes;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use ring::digest;
use serde::Deserialize;
use serde_json::{Map, json};

use super::worker::Bom;

const LARGEST_UNPACKED: u64 = 5 << 20;

type Files = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub version: String,
    /// By alias.
    pub imports: BTreeMap<String, Import>,
    pub tarball: Bytes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    pub edgeworker: u64,
    /// A fixed revision such as `4-1`, or else whatever is active.
    pub revision: Option<String>,
}

/// Why a tarball is not a bundle, as `POST /validations` says it.
pub(super) struct Invalid {
    pub kind: &'static str,
    pub message: String,
}

fn invalid<E: ToString>(kind: &'static str) -> impl Fn(E) -> Invalid {
    move |cause| Invalid { kind, message: cause.to_string() }
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(rename = "edgeworker-version")]
    version: String,
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Dependency {
    edge_worker_id: u64,
    version: String,
}

impl Bundle {
    /// A small working bundle. The same arguments give the same bytes.
    pub fn generate(name: &str, version: &str, imports: BTreeMap<String, Import>) -> Self {
        let mut manifest = json!({"edgeworker-version": version, "description": name});
        let mut code = String::new();
        let mut dependencies = Map::new();
        for (alias, import) in &imports {
            let wanted =
                import.revision.as_ref().map_or("active".into(), |id| format!("revisionId:{id}"));
            dependencies.insert(
                alias.clone(),
                json!({"edgeWorkerId": import.edgeworker, "version": wanted}),
            );
            code += &format!("import {};\n", json!(format!("{alias}/main.js")));
        }
        if !dependencies.is_empty() {
            manifest["dependencies"] = dependencies.into();
        }
        code += &format!(
            "export function onClientResponse(request, response) {{\n  response.setHeader(\"X-Edge-Code\", {});\n}}\n",
            json!(format!("{name}/{version}"))
        );
        let files = Files::from([
            ("bundle.json".into(), format!("{manifest:#}\n").into()),
            ("main.js".into(), code.into()),
        ]);
        Self { version: version.into(), imports, tarball: pack(&files) }
    }

    /// A tarball of any files, by name and text.
    pub fn archive(files: &[(&str, &str)]) -> Bytes {
        pack(&files.iter().map(|(name, text)| ((*name).into(), (*text).into())).collect())
    }

    pub(super) fn parse(tarball: Bytes) -> Result<Self, Invalid> {
        let files = unpack(&tarball)?;
        let (Some(manifest), Some(_)) = (files.get("bundle.json"), files.get("main.js")) else {
            return Err(invalid("MISSING_MANDATORY_FILES")("bundle.json and main.js are required"));
        };
        let manifest: Manifest =
            serde_json::from_slice(manifest).map_err(invalid("INVALID_MANIFEST"))?;
        if manifest.version.is_empty() {
            return Err(invalid("INVALID_MANIFEST")("edgeworker-version is empty"));
        }
        let imports = manifest.dependencies.into_iter().map(|(alias, wanted)| {
            let revision = wanted.version.strip_prefix("revisionId:").map(String::from);
            (alias, Import { edgeworker: wanted.edge_worker_id, revision })
        });
        Ok(Self { version: manifest.version, imports: imports.collect(), tarball })
    }

    /// The tarball's SHA-256, in hexadecimal.
    pub fn checksum(&self) -> String {
        checksum(&self.tarball)
    }

    /// The same files under another modification time in the gzip header.
    pub(super) fn repacked(&self) -> Bytes {
        let mut bytes = self.tarball.to_vec();
        if let Some(time) = bytes.get_mut(4) {
            *time ^= 1;
        }
        bytes.into()
    }
}

impl Bom {
    /// The parent's files, with each import's under `dependencies/`.
    pub(super) fn combined(&self) -> Bytes {
        if self.dependencies.is_empty() { self.bundle.tarball.clone() } else { pack(&self.files()) }
    }

    fn files(&self) -> Files {
        let mut files = unpack(&self.bundle.tarball).unwrap_or_default();
        for (alias, child) in &self.dependencies {
            files.extend(
                child
                    .files()
                    .into_iter()
                    .map(|(path, data)| (format!("dependencies/{alias}/{path}"), data)),
            );
        }
        files
    }
}

pub(super) fn checksum(bytes: &[u8]) -> String {
    digest::digest(&digest::SHA256, bytes)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Empty if a path cannot go into a tarball; writing to memory has no other way to fail.
fn pack(files: &Files) -> Bytes {
    let write = || -> io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, data) in files {
            let mut header = tar::Header::new_gnu();
            header.set_size(data.len() as u64);
            header.set_mode(0o644);
            archive.append_data(&mut header, path, data.as_slice())?;
        }
        archive.into_inner()?.finish()
    };
    write().unwrap_or_default().into()
}

fn unpack(tarball: &[u8]) -> Result<Files, Invalid> {
    if tarball.is_empty() {
        return Err(invalid("EMPTY_TARBALL")("the tarball is empty"));
    }
    let mut plain = Vec::new();
    let mut reader = GzDecoder::new(tarball).take(LARGEST_UNPACKED);
    reader.read_to_end(&mut plain).map_err(invalid("INVALID_GZIP_FORMAT"))?;
    if reader.limit() == 0 {
        return Err(invalid("MAX_UNCOMPRESSED_SIZE_EXCEEDED")("the bundle is too large"));
    }
    let read = || -> io::Result<Files> {
        let mut files = Files::new();
        for entry in tar::Archive::new(plain.as_slice()).entries()? {
            let mut entry = entry?;
            let path = entry.path()?.to_string_lossy().trim_start_matches("./").to_owned();
            if entry.header().entry_type().is_file() {
                entry.read_to_end(files.entry(path).or_default())?;
            }
        }
        Ok(files)
    };
    read().map_err(invalid("INVALID_TAR_ARCHIVE"))
}
