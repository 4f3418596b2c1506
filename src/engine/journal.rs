//! A run's `journal.jsonl`: append-only, and on disk before anything depends on it.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::files;
use crate::model::{Error, Event, text};

pub struct Journal {
    path: PathBuf,
    file: File,
    /// After a failed write the file may end in half a line, and nothing may follow that.
    broken: Option<Error>,
}

/// How far a journal has been read.
#[derive(Default)]
pub struct Cursor {
    bytes: u64,
    lines: usize,
}

impl Cursor {
    /// The events after it. A last line that a crash tore, or that is being written, is left.
    pub fn read(&mut self, path: &Path) -> Result<Vec<Event>, Error> {
        let unreadable = |why: String| {
            Error::failed(format!(
                "{} cannot be read: {why}. Put back a good copy, or plan again",
                path.display()
            ))
        };
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.bytes))?;
            file.read_to_end(&mut bytes)
        });
        read.map_err(|why| unreadable(why.to_string()))?;
        let mut events = Vec::new();
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            let number = self.lines + 1;
            match serde_json::from_slice(files::without_bom(line)) {
                Ok(event) => {
                    files::refuse_newer(path, &event)?;
                    let event = files::from_versioned(&event);
                    events.push(event.map_err(|why| unreadable(format!("line {number}: {why}")))?);
                }
                Err(_) if !line.ends_with(b"\n") => break,
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(_) => return Err(unreadable(format!("line {number} is damaged"))),
            }
            self.bytes += line.len() as u64;
            self.lines = number;
        }
        Ok(events)
    }
}

impl Journal {
    /// For the holder of the run's lock only, since it cuts off a torn last line.
    pub fn open(path: PathBuf) -> Result<Self, Error> {
        let mut cursor = Cursor::default();
        cursor.read(&path)?;
        let mend = || {
            let mut file = files::open_appending(&path)?;
            file.set_len(cursor.bytes)?;
            if std::fs::read(&path)?.last().is_some_and(|last| *last != b'\n') {
                file.write_all(b"\n")?;
            }
            Ok(file)
        };
        let file = mend().map_err(|why: io::Error| files::cannot_write(&path, &why))?;
        Ok(Self { path, file, broken: None })
    }

    pub fn append(&mut self, event: &Event) -> Result<(), Error> {
        if self.broken.is_none() {
            self.broken =
                self.try_append(event).err().map(|why| files::cannot_write(&self.path, &why));
        }
        self.broken.clone().map_or(Ok(()), Err)
    }

    fn try_append(&mut self, event: &Event) -> io::Result<()> {
        let line = text::clean_json(&serde_json::to_string(event)?) + "\n";
        self.file.write_all(line.as_bytes())?;
        self.file.sync_data()
    }
}
