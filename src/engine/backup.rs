//! A run's `backup/` folder and its manifest of checksums.

use std::{
    io,
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::files;
use crate::model::{Address, Archive, BackupFile, Error, FORMAT, text};

const MANIFEST: &str = "manifest.json";

pub struct Backup {
    dir: PathBuf,
    manifest: Manifest,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    object: Address,
    name: String,
    /// Relative to the backup folder.
    path: String,
    sha256: String,
}

impl Backup {
    /// Opens the backup, and checks that it still has every file that the journal says was saved.
    pub fn open<'a>(
        dir: PathBuf,
        mut saved: impl Iterator<Item = &'a String>,
    ) -> Result<Self, Error> {
        let damaged = |why: String| damaged(&dir, &why);
        let (path, unreadable) = (dir.join(MANIFEST), |why| damaged(format!("{MANIFEST}: {why}")));
        let document = read_manifest(&path).map_err(unreadable)?;
        files::refuse_newer(&path, &document)?;
        let manifest: Manifest = files::from_versioned(&document).map_err(unreadable)?;
        if let Some(name) =
            saved.find(|name| !manifest.files.iter().any(|entry| entry.name == **name))
        {
            return Err(damaged(format!("{MANIFEST} does not list {name}")));
        }
        for entry in &manifest.files {
            if !Path::new(&entry.path).components().all(|part| matches!(part, Component::Normal(_)))
            {
                return Err(damaged(format!(
                    "{MANIFEST} names {}, which is outside it",
                    entry.path
                )));
            }
            let content = std::fs::read(dir.join(&entry.path));
            if !content.is_ok_and(|content| text::sha256(&content) == entry.sha256) {
                return Err(damaged(format!("{} is missing or altered", entry.path)));
            }
        }
        Ok(Self { dir, manifest })
    }

    /// A restore's copy, which has had its manifest from the start.
    pub fn open_source(dir: PathBuf) -> Result<Self, Error> {
        if !dir.join(MANIFEST).exists() {
            return Err(damaged(&dir, &format!("{MANIFEST} is missing")));
        }
        Self::open(dir, [].iter())
    }

    /// Everything in it, for a restore.
    pub fn archive(&self) -> Result<Archive, Error> {
        let read = |entry: &Entry| {
            let content = std::fs::read(self.dir.join(&entry.path))?;
            Ok(BackupFile { object: entry.object.clone(), name: entry.name.clone(), content })
        };
        let files = self.manifest.files.iter().map(read).collect::<io::Result<Vec<_>>>();
        Ok(Archive(
            files
                .map_err(|why| Error::failed(format!("cannot read {}: {why}", self.dir.display())))?
                .into(),
        ))
    }

    pub fn save(&mut self, new: &[BackupFile]) -> Result<(), Error> {
        self.try_save(new).map_err(|why| files::cannot_write(&self.dir, &why))
    }

    fn try_save(&mut self, new: &[BackupFile]) -> io::Result<()> {
        files::create_dir(&self.dir)?;
        for file in new {
            let sha256 = text::sha256(&file.content);
            let folder = file_name(file.object.as_str(), file.object.as_str().as_bytes());
            // The content is part of the name, so a file that the manifest lists is never overwritten.
            let name = file_name(&file.name, format!("{sha256}{}", file.name).as_bytes());
            let path = format!("{folder}/{name}");
            files::create_dir(&self.dir.join(folder))?;
            files::write(&self.dir.join(&path), &file.content)?;
            self.manifest
                .files
                .retain(|entry| entry.object != file.object || entry.name != file.name);
            self.manifest.files.push(Entry {
                object: file.object.clone(),
                name: file.name.clone(),
                path,
                sha256,
            });
        }
        files::write(&self.dir.join(MANIFEST), &serde_json::to_vec_pretty(&self.manifest)?)
    }
}

fn damaged(dir: &Path, why: &str) -> Error {
    Error::refused(format!(
        "the backup in {} is damaged: {why}. Put back a good copy, or abandon the run and plan again",
        dir.display()
    ))
}

fn read_manifest(path: &Path) -> Result<Value, String> {
    match std::fs::read(path) {
        Ok(bytes) => {
            serde_json::from_slice(files::without_bom(&bytes)).map_err(|why| why.to_string())
        }
        Err(why) if why.kind() == io::ErrorKind::NotFound => {
            Ok(json!(Manifest { format: FORMAT, files: Vec::new() }))
        }
        Err(why) => Err(why.to_string()),
    }
}

/// A name that a person can recognise, that stays in its folder, and that differs when `identity` does.
fn file_name(label: &str, identity: &[u8]) -> String {
    let (stem, extension) = match label.rsplit_once('.') {
        Some((stem, extension @ ("json" | "tgz" | "txt"))) => (stem, format!(".{extension}")),
        _ => (label, String::new()),
    };
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
    let stem: String = stem.chars().take(80).map(plain).collect();
    format!("{}-{:.12}{extension}", stem.trim_start_matches(['.', '-']), text::sha256(identity))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hostile_names_stay_apart_and_inside_the_backup() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("backup");
        let names = ["../../x.tgz", "..", "a/b", "a-b", "A-b", "\x1b[2J", &"long".repeat(200)]
            .map(String::from);
        let file = |name: &String| BackupFile {
            object: Address::new("thing", [".."]),
            name: name.clone(),
            content: b"same".to_vec(),
        };
        Backup::open(path.clone(), [].iter()).unwrap().save(&names.each_ref().map(file)).unwrap();

        let backup = Backup::open(path.clone(), names.iter()).unwrap();
        let folder = path.join(&backup.manifest.files[0].path).parent().unwrap().to_owned();
        assert_eq!(folder.parent(), Some(path.as_path()));
        assert_eq!(folder.read_dir().unwrap().count(), names.len());
    }
}
